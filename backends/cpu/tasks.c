#include "tasks.h"

#include <omp.h>
#include <sched.h>

#include "base/context.h"
#include "base/integers.h"
#include "blas.h"

enum {
    SPINS_BEFORE_YIELDING = 2000
};

static void run_tasks(lr_device *device, int64_t workers, int64_t first, int64_t end, bool may_stop,
                      lr_task_function *run, const void *job) {
    _Atomic int64_t next = first;
    lr_blas_begin_serial();
#pragma omp parallel num_threads(lr_threads_for(device->context, lr_min(workers, end - first), 1))
    {
        int worker = omp_get_thread_num();
        omp_set_num_threads(1); /* an OpenMP BLAS looks here; it lasts until the region ends */
        while (worker < workers && !(may_stop && lr_should_stop(device->context))) {
            int64_t task = next++;
            if (task >= end)
                break;
            run(job, task, worker);
        }
    }
    lr_blas_end_serial();
}

void lr_run_tasks(lr_device *device, int64_t workers, int64_t first, int64_t end,
                  lr_task_function *run, const void *job) {
    run_tasks(device, workers, first, end, true, run, job);
}

void lr_run_all_tasks(lr_device *device, int64_t workers, int64_t count, lr_task_function *run,
                      const void *job) {
    run_tasks(device, workers, 0, count, false, run, job);
}

void lr_await_count(const int32_t *counter, int32_t count) {
    for (int64_t spins = 0; __atomic_load_n(counter, __ATOMIC_ACQUIRE) < count; spins++)
        if (spins >= SPINS_BEFORE_YIELDING)
            sched_yield();
}
