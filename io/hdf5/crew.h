/* Threads that do numbered tasks while their starter goes on. OpenMP cannot serve: a second team
 * would spin on the cores on which the first computes. These end when the tasks run out. */
#ifndef LR_HDF5_CREW_H
#define LR_HDF5_CREW_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    LR_LARGEST_CREW = 64
};

/* `hand` numbers the thread. After a false result no more tasks are begun. */
typedef bool lr_crew_work(void *data, int hand, int64_t task);

typedef struct lr_crew {
    lr_crew_work *work;
    void *data;
    int64_t task_count;
    _Atomic int64_t next_task;
    atomic_int next_hand;
    int thread_count;
    pthread_t threads[LR_LARGEST_CREW];
    pid_t process;
} lr_crew;

/* Starts `hands - 1` threads, or as many as the system gives. */
void lr_start_crew(lr_crew *crew, int hands, int64_t task_count, lr_crew_work *work, void *data);

/* Works as the last hand until all is done. False in a child that was forked meanwhile. */
bool lr_finish_crew(lr_crew *crew);

/* Waits only for the tasks that have begun. */
void lr_dismiss_crew(lr_crew *crew);

#endif
