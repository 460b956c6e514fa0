/* One cycle of a method. The host hands the device iterations in batches, and looks at them only
 * in between. The batches follow from sizes and residuals alone, so they repeat. */
#include <string.h>

#include "backend/staging.h"
#include "krylov/plan.h"

enum {
    FIRST_HISTORY_CAPACITY = 1024,
    KERNELS_PER_RECORDING = 24,
    LONGEST_RECORDED_RESTART = 64
};

static const double SHORTEST_BATCH_SECONDS = 100e-6;
static const double EARLY_BATCH_SECONDS = 300e-6;
static const double LONGEST_BATCH_SECONDS = 0.05;

linrail_status lr_record_residual(lr_run *run, double residual) {
    linrail_context *context = run->plan->context;
    lr_history *history = &run->plan->history;
    if (history->length == history->capacity) {
        int64_t capacity = lr_max(FIRST_HISTORY_CAPACITY, 2 * history->capacity);
        double *values = lr_allocate(context, capacity, sizeof *values);
        if (!values)
            return LINRAIL_OUT_OF_MEMORY;
        if (history->values)
            memcpy(values, history->values, (size_t)history->length * sizeof *values);
        lr_free(context, history->values);
        history->values = values;
        history->capacity = capacity;
    }
    history->values[history->length++] = residual > 0 ? residual / run->b_norm : 0;
    return LINRAIL_OK;
}

void lr_drop_recording(linrail_krylov *plan) {
    lr_device *device = plan->journal.choice.device;
    if (plan->recording && lr_gpu_is_ours(plan->context))
        device->services->release_recording(device, plan->recording);
    plan->recording = NULL;
}

/* How many iterations a recording holds, or 0 for none. GMRES's differ through its cycle. */
static int64_t recorded_iterations(const linrail_krylov *plan) {
    int64_t restart = plan->pass.arnoldi.capacity;
    if (plan->journal.choice.device->is_host || lr_calls_back(plan) ||
        restart > LONGEST_RECORDED_RESTART)
        return 0;
    double kernels = lr_iteration_effort(plan, plan->preconditioner.effort).kernels;
    return restart > 0 ? restart : lr_max(1, KERNELS_PER_RECORDING / (int64_t)kernels);
}

static linrail_status launch_iterations(linrail_krylov *plan, int64_t turn, int64_t count) {
    for (int64_t end = turn + count; turn < end; turn++)
        LR_TRY(lr_method_of(plan)->iterate(plan, turn));
    return LINRAIL_OK;
}

/* Built-in operators cannot fail to launch, and without a recording the iterations still run. */
static void record(linrail_krylov *plan, int64_t count) {
    lr_device *device = plan->journal.choice.device;
    device->services->begin_recording(device);
    launch_iterations(plan, 0, count);
    plan->recording = device->services->end_recording(device);
    plan->cannot_record = !plan->recording;
}

/* The recording is made while the device works through the first iterations that it could hold. */
static linrail_status launch_batch(linrail_krylov *plan, int64_t turn, int64_t count) {
    lr_device *device = plan->journal.choice.device;
    int64_t unit = recorded_iterations(plan);
    if (unit > 0 && count >= unit && !plan->recording && !plan->cannot_record) {
        LR_TRY(launch_iterations(plan, turn, unit));
        record(plan, unit);
        turn += unit;
        count -= unit;
    }
    for (; plan->recording && count >= unit; turn += unit, count -= unit)
        device->services->replay(device, plan->recording);
    return launch_iterations(plan, turn, count);
}

/* Most of what seems to be left, since iterations behind a halt still cost their launches. */
static int64_t choose_batch(const lr_run *run, int64_t turn) {
    const linrail_krylov *plan = run->plan;
    if (lr_calls_back(plan))
        return 1;
    double seconds = lr_iteration_seconds(plan);
    double done = (double)(run->now.iterations - run->rung_start);
    double wanted =
        fmin(0.8 * lr_iterations_left(run), fmax(done / 2, EARLY_BATCH_SECONDS / seconds));
    wanted = fmax(SHORTEST_BATCH_SECONDS / seconds, fmin(wanted, LONGEST_BATCH_SECONDS / seconds));
    int64_t count = (int64_t)ceil(fmin(wanted, LR_HISTORY_RING));
    int64_t unit = recorded_iterations(plan);
    int64_t restart = plan->pass.arnoldi.capacity;
    if (restart > 0)
        count = lr_min(count, restart - turn);
    else if (unit > 0)
        count = lr_min(lr_round_up(count, unit), LR_HISTORY_RING / unit * unit);
    if (plan->ladder.count > 1) /* so that `auto` gets to look before the iterations run out */
        count = lr_min(count, run->now.limit / 4 + 1);
    return lr_min(count, run->now.limit - run->now.iterations);
}

static linrail_status catch_up(lr_run *run) {
    linrail_krylov *plan = run->plan;
    lr_iteration seen;
    LR_TRY(lr_fetch(plan->journal.choice.device, &seen, plan->pass.iteration, sizeof seen));
    for (int64_t done = run->now.iterations + 1; done <= seen.now.iterations; done++)
        LR_TRY(lr_record_residual(run, seen.history[done % LR_HISTORY_RING]));
    lr_effort effort = lr_iteration_effort(plan, plan->preconditioner.effort);
    run->stage.flops += effort.flops * (double)(seen.now.iterations - run->now.iterations);
    run->now = seen.now;
    double share = log(seen.now.best / run->b_norm) / log(run->target / run->b_norm);
    double done = (double)run->column + fmin(1, fmax(0, share));
    return lr_progress(plan->context, "solve", done / (double)run->b.view.columns);
}

/* A recurrence is not followed beyond the digits that its first residual has. A later cycle aims
 * below the target, which the recomputed residual has just missed. */
static lr_standing first_standing(const lr_run *run) {
    const linrail_krylov *plan = run->plan;
    double share = run->now.halt == LR_REACHED_TARGET ? 0.5 : 1;
    return (lr_standing){
        .is_best = true,
        .skips_second_round = true,
        .iterations = run->now.iterations,
        .limit = plan->options.max_iterations,
        .target = fmax(share * run->target, lr_epsilon(plan->view.scalar) * run->residual),
        .residual = run->residual,
        .best = run->residual,
        .rho = {INFINITY, 0},
        .lanczos = {.norm = INFINITY, .cosine = -1}};
}

linrail_status lr_run_cycle(lr_run *run) {
    linrail_krylov *plan = run->plan;
    lr_device *device = plan->journal.choice.device;
    const lr_pass *pass = &plan->pass;
    int64_t first = run->now.iterations;
    run->now = first_standing(run);
    lr_copy(device, &pass->iteration->now, lr_cpu(plan->context), &run->now, sizeof run->now);
    LR_TRY(lr_method_of(plan)->begin(plan));
    while (!run->now.halt && !run->wants_change) {
        int64_t turn = run->now.iterations - first;
        LR_TRY(launch_batch(plan, turn, choose_batch(run, turn)));
        LR_TRY(catch_up(run));
        run->wants_change = lr_wants_change(run);
    }
    lr_method_of(plan)->settle(plan);
    if (!run->now.is_best)
        lr_copy(device, pass->x, device, pass->best, lr_vector_bytes(plan));
    return LINRAIL_OK;
}
