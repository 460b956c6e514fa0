/* The QR of many matrices, each of which one thread copies, scales and factors in its cache. */
#include <string.h>

#include "typed/householder.h"
#include "typed/lanes.h"

enum {
    MOST_ENTRIES = (4 << 20) / sizeof(scalar), /* of a matrix */
    MOST_LANE_ENTRIES = IS_COMPLEX ? 1024 : 2500,
    MOST_LANE_ROWS = 128,
    PRODUCTS_PER_TASK = 1 << 16
};

typedef struct batch_plan {
    const lr_batch_job *job;
    bool uses_lanes;
    int64_t task_size; /* in matrices */
    int64_t tasks;
    int64_t workers;
    /* A worker's scratch holds A, and at these offsets the rest. */
    int64_t r_offset;
    int64_t largest_offset;
    int64_t work_offset;
    int64_t scratch_bytes;
} batch_plan;

static batch_plan plan_for(const lr_device *device, const lr_batch_job *job) {
    int64_t m = job->a.rows;
    int64_t n = job->a.columns;
    int64_t k = lr_min(m, n);
    batch_plan plan = {.job = job, .task_size = lr_divide_up(PRODUCTS_PER_TASK, m * n * k)};
    plan.uses_lanes = m * n <= MOST_LANE_ENTRIES && m <= MOST_LANE_ROWS;
    if (plan.uses_lanes)
        plan.task_size = lr_round_up(plan.task_size, BATCH_LANES);
    plan.tasks = lr_divide_up(job->count, plan.task_size);
    plan.workers = workers_for(device, plan.tasks);
    plan.r_offset = bytes_of_scalars(m * n);
    plan.largest_offset = plan.r_offset + bytes_of_scalars(k * n);
    plan.work_offset = plan.largest_offset + lr_round_up(n * (int64_t)sizeof(double), CACHE_LINE);
    plan.scratch_bytes =
        plan.uses_lanes ? lr_lane_bytes(m, n) : plan.work_offset + lr_householder_bytes(m, n, 1);
    return plan;
}

static void factor_member(const batch_plan *plan, int64_t index, char *scratch) {
    const lr_batch_job *job = plan->job;
    lr_dense given = member_of(&job->a, index);
    int64_t k = lr_min(given.rows, given.columns);
    lr_dense a = packed_matrix(scratch, given.rows, given.columns);
    lr_dense r = packed_matrix(scratch + plan->r_offset, k, given.columns);
    double *largest = (double *)(scratch + plan->largest_offset);
    memset(largest, 0, (size_t)given.columns * sizeof *largest);
    int64_t ignored = 0; /* since R will show it */
    lr_survey_serially(&(lr_dense_survey){.block = given, .largest = largest, .fault = &ignored});
    lr_copy_serially(&(lr_dense_copy){.to = a, .from = given, .largest = largest});
    lr_householder_serially(&(householder_job){.a = a,
                                               .r = block_of(&r),
                                               .r_step = 1,
                                               .wants_q = job->q.values != NULL,
                                               .work = scratch + plan->work_offset});
    lr_copy_serially(&(lr_dense_copy){.to = r, .from = r, .largest = largest, .unscales = true});
    if (!lr_is_finite(&r))
        raise_fact(job->fault, 1);
    if (job->r.values)
        lr_copy_serially(&(lr_dense_copy){.to = member_of(&job->r, index), .from = r});
    if (job->q.values) {
        lr_dense q = packed_matrix(scratch, given.rows, k);
        lr_copy_serially(&(lr_dense_copy){.to = member_of(&job->q, index), .from = q});
    }
}

static void factor_members(const void *given, int64_t task, int worker) {
    const batch_plan *plan = given;
    char *scratch = (char *)plan->job->work + worker * plan->scratch_bytes;
    int64_t end = lr_min((task + 1) * plan->task_size, plan->job->count);
    int64_t step = plan->uses_lanes ? BATCH_LANES : 1;
    for (int64_t index = task * plan->task_size; index < end; index += step) {
        if (plan->uses_lanes)
            lr_factor_in_lanes(plan->job, index, scratch);
        else
            factor_member(plan, index, scratch);
    }
}

int64_t lr_batch_bytes(lr_device *device, const lr_batch_job *job) {
    if (job->a.rows * job->a.columns > MOST_ENTRIES)
        return -1;
    batch_plan plan = plan_for(device, job);
    return plan.workers * plan.scratch_bytes;
}

void lr_factor_batch(lr_device *device, const lr_batch_job *job) {
    batch_plan plan = plan_for(device, job);
    lr_run_all_tasks(device, plan.workers, plan.tasks, factor_members, &plan);
}
