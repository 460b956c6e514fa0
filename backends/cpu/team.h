/* The words of backends/shared/ that need no scalar type. A team is one lane. */
#ifndef LR_CPU_TEAM_H
#define LR_CPU_TEAM_H

#include "backend/row_programs.h"
#include "base/context.h"
#include "vectorized.h"

#define ROW_FUNCTION ALWAYS_INLINE

typedef struct row_team {
    int32_t lane;
    int32_t lanes;
    void *scratch;
} row_team;

#define team_sync(team) ((void)(team))
#define team_total(team, count) ((void)(team), (count))
#define team_sum(team, value) ((void)(team), (value))
#define team_most(team, value) ((void)(team), (value))

/* Rows that wait for others run in order, on one thread. */
#define await_row(team, flag) ((void)(team), (void)(flag))
#define publish_row(team, flag) ((void)(team), (void)(flag))
#define load_published(address) (*(address))

ROW_FUNCTION int64_t team_place(row_team team, bool keeps, int64_t *next) {
    (void)team;
    int64_t place = *next;
    *next += keeps;
    return place;
}

ROW_FUNCTION void raise_fact(int64_t *fact, int64_t value) {
    int64_t seen = __atomic_load_n(fact, __ATOMIC_RELAXED);
    while (value > seen && !__atomic_compare_exchange_n(fact, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
}

ROW_FUNCTION void add_fact(int64_t *fact, int64_t value) {
    __atomic_fetch_add(fact, value, __ATOMIC_RELAXED);
}

typedef void row_range(const void *job, int64_t first, int64_t end);

/* Shares the rows among the threads. */
void lr_run_rows(lr_device *device, lr_rows rows, row_range *run, const void *job);

#define DEFINE_PROGRAM(name, job_type)                                                             \
    static void name##_range(const void *given, int64_t first, int64_t end) {                      \
        _Alignas(16) char scratch[LR_MOST_SCRATCH];                                                \
        const job_type job = *(const job_type *)given;                                             \
        for (int64_t row = first; row < end; row++)                                                \
            name((row_team){0, 1, scratch}, row, &job);                                            \
    }                                                                                              \
    static void run_##name(lr_device *device, lr_rows rows, const job_type *job) {                 \
        lr_run_rows(device, rows, name##_range, job);                                              \
    }

#define LIST_PROGRAM(name, job_type) .name = run_##name,

#endif
