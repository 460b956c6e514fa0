/* The solve of one column: cycles of the method, each judged by a recomputed residual. */
#include <inttypes.h>

#include "backend/staging.h"
#include "krylov/plan.h"

enum {
    MOST_IDLE_CYCLES = 3
};

linrail_status lr_load_checked(linrail_krylov *plan, const lr_operand *side, const char *name,
                               int64_t column, void *vector, double *largest) {
    lr_device *device = plan->journal.choice.device;
    lr_summary parts[LR_PARTS];
    LR_TRY(lr_load_column(side, column, device, vector, &plan->transit));
    device->vector[plan->view.scalar]->summarize(device, vector, plan->view.rows, 1,
                                                 plan->summaries);
    LR_TRY(lr_fetch(device, parts, plan->summaries, sizeof parts));
    lr_summary whole = parts[0];
    for (int part = 1; part < LR_PARTS; part++)
        whole = lr_combine_summaries(whole, parts[part]);
    *largest = whole.largest;
    if (whole.largest < INFINITY)
        return LINRAIL_OK;
    int32_t base = plan->view.index_base;
    return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                   "%s is NaN or infinite in row %" PRId64 ", column %" PRId64, name,
                   whole.largest_row + base, column + base);
}

/* From the plan's x to the caller's. */
static int solution_exponent(const lr_run *run) {
    return run->plan->exponent - run->exponent;
}

static void keep_if_best(lr_run *run) {
    linrail_krylov *plan = run->plan;
    lr_device *device = plan->journal.choice.device;
    if (run->residual >= run->kept_residual)
        return;
    run->kept_residual = run->residual;
    if (run->residual > run->target)
        lr_copy(device, plan->kept, device, plan->pass.x, lr_vector_bytes(plan));
}

/* x first makes the trip to the caller's scale, so that any overflow or underflow there counts. */
static linrail_status verify(lr_run *run) {
    linrail_krylov *plan = run->plan;
    lr_scale_exactly(plan, plan->pass.x, plan->view.rows, solution_exponent(run));
    lr_scale_exactly(plan, plan->pass.x, plan->view.rows, -solution_exponent(run));
    LR_TRY(lr_recompute_residual(plan));
    LR_TRY(lr_norm(plan, plan->pass.r, &run->residual));
    keep_if_best(run);
    return LINRAIL_OK;
}

/* Each preconditioner starts from the caller's guess, so its result does not depend on those that
 * `auto` tried before. A guess whose residual overflows is no use. */
static linrail_status start_over(lr_run *run) {
    linrail_krylov *plan = run->plan;
    lr_device *device = plan->journal.choice.device;
    run->rung_start = run->now.iterations;
    run->now.halt = LR_RUNNING;

    if (plan->options.use_initial_guess && run->b_norm > 0) {
        LR_TRY(lr_load_column(&run->x, run->column, device, plan->pass.x, &plan->transit));
        lr_scale_exactly(plan, plan->pass.x, plan->view.rows, -solution_exponent(run));
        LR_TRY(verify(run));
        if (run->residual < INFINITY)
            return LINRAIL_OK;
    }
    device->services->zero(device, plan->pass.x, (size_t)lr_vector_bytes(plan));
    lr_copy(device, plan->pass.r, device, plan->b, lr_vector_bytes(plan));
    run->residual = run->b_norm;
    keep_if_best(run);
    return LINRAIL_OK;
}

static bool is_finished(const lr_run *run) {
    return run->residual <= run->target || run->now.halt == LR_MATRIX_INDEFINITE ||
           run->now.iterations >= run->plan->options.max_iterations;
}

/* Runs cycles with one preconditioner, until it finishes, is stuck, or `auto` wants another. */
static linrail_status run_cycles(lr_run *run, bool *is_stuck) {
    double least = run->residual;
    int idle_cycles = 0;
    *is_stuck = false;
    while (!is_finished(run) && !run->wants_change && !*is_stuck) {
        double before = run->residual;
        LR_TRY(lr_run_cycle(run));
        LR_TRY(verify(run));
        if (run->residual == INFINITY)
            run->now.halt = LR_NAN_APPEARED;
        double progress = run->now.halt == LR_BASIS_IS_FULL ? 0.9999 : 0.9;
        idle_cycles = run->residual < progress * least ? 0 : idle_cycles + 1;
        least = fmin(least, run->residual);
        bool would_repeat = run->residual == before && !run->wants_change;
        *is_stuck =
            would_repeat || idle_cycles == MOST_IDLE_CYCLES || run->now.halt > LR_RECURRENCE_LOST;
    }
    return LINRAIL_OK;
}

static linrail_status iterate(lr_run *run) {
    LR_TRY(start_over(run));
    LR_TRY(lr_record_residual(run, run->residual));
    for (;;) {
        bool is_stuck = false;
        bool has_changed = false;
        LR_TRY(run_cycles(run, &is_stuck));
        if (is_finished(run))
            return LINRAIL_OK;
        LR_TRY(lr_change_rung(run, is_stuck, &has_changed));
        if (has_changed)
            LR_TRY(start_over(run));
        else if (is_stuck)
            return LINRAIL_OK;
    }
}

static linrail_status take_side(lr_run *run) {
    linrail_krylov *plan = run->plan;
    const linrail_krylov_options *options = &plan->options;
    double largest = 0;
    LR_TRY(lr_load_checked(plan, &run->b, "b", run->column, plan->b, &largest));
    run->exponent = largest > 0 ? lr_centering_exponent(ilogb(largest)) : 0;
    lr_scale_exactly(plan, plan->b, plan->view.rows, run->exponent);
    LR_TRY(lr_norm(plan, plan->b, &run->b_norm));
    double relative = options->relative_tolerance;
    if (relative == 0 && options->absolute_tolerance == 0)
        relative = lr_is_single(plan->view.scalar) ? 1e-5 : 1e-8;
    double absolute = ldexp(options->absolute_tolerance, run->exponent);
    run->target = fmin(fmax(relative * run->b_norm, absolute), 0x1p500);
    return LINRAIL_OK;
}

linrail_status lr_solve_column(lr_run *run) {
    linrail_krylov *plan = run->plan;
    run->now = (lr_standing){0};
    run->kept_residual = INFINITY;
    LR_TRY(take_side(run));
    LR_TRY(iterate(run));
    void *solution = run->residual <= run->target ? plan->pass.x : plan->kept;
    run->residual = run->kept_residual;
    lr_scale_exactly(plan, solution, plan->view.rows, solution_exponent(run));
    return lr_store_column(&run->x, run->column, plan->journal.choice.device, solution,
                           &plan->transit);
}
