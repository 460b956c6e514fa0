/* Runs a list of tasks, each of which may wait for earlier ones, on the context's threads. */
#ifndef LR_CPU_TASKS_H
#define LR_CPU_TASKS_H

#include "backend/device.h"

typedef void lr_task_function(const void *job, int64_t task, int worker);

/* At most `workers` threads take the tasks [first, end) in order. On cancellation they take no
 * more, and finish those that they have. */
void lr_run_tasks(lr_device *device, int64_t workers, int64_t first, int64_t end,
                  lr_task_function *run, const void *job);

/* The same for the tasks [0, count), which a cancellation does not cut short. */
void lr_run_all_tasks(lr_device *device, int64_t workers, int64_t count, lr_task_function *run,
                      const void *job);

/* A counter orders the writes before an increment ahead of the reads after a wait. */
void lr_await_count(const int32_t *counter, int32_t count);

static inline void lr_increase(int32_t *counter, int32_t count) {
    __atomic_fetch_add(counter, count, __ATOMIC_RELEASE);
}

static inline void lr_increment(int32_t *counter) {
    lr_increase(counter, 1);
}

#endif
