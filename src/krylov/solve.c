/* The solve of all columns, and its verdict. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "krylov/plan.h"

static linrail_status enter_with_operands(linrail_krylov *plan, const linrail_dense *b,
                                          const linrail_dense *x, lr_run *run) {
    LR_TRY(lr_journal_enter(&plan->journal));
    if (!plan->has_values)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                       "the plan needs a successful linrail_krylov_setup or "
                       "linrail_krylov_set_values first");
    *run = (lr_run){.plan = plan};
    return lr_import_operands(plan->context, &plan->view, b, x, &run->b, &run->x);
}

/* A bad later column must be found before X, which may be B, is written. */
static linrail_status check_columns(lr_run *run) {
    linrail_krylov *plan = run->plan;
    double largest = 0;
    for (int64_t column = 0; column < run->b.view.columns; column++) {
        if (column > 0)
            LR_TRY(lr_load_checked(plan, &run->b, "b", column, plan->b, &largest));
        if (plan->options.use_initial_guess)
            LR_TRY(lr_load_checked(plan, &run->x, "the initial guess", column, plan->b, &largest));
    }
    return LINRAIL_OK;
}

static double relative(const lr_run *run, double residual) {
    return residual > 0 ? residual / run->b_norm : 0;
}

static void take_figures(const lr_run *run) {
    linrail_krylov_result *result = &run->plan->result;
    lr_history *history = &run->plan->history;
    result->iterations = lr_max(result->iterations, run->now.iterations);

    if (run->column == 0 || relative(run, run->residual) > result->relative_residual) {
        int64_t length = history->length - history->kept;
        memmove(history->values, history->values + history->kept, (size_t)length * sizeof(double));
        history->kept = length;
        result->trial_iterations = run->rung_start;
        result->relative_residual = relative(run, run->residual);
    }
}

static const char *cause_of_breakdown(const lr_run *run) {
    bool is_gmres = run->plan->options.method == LINRAIL_KRYLOV_GMRES;
    switch (run->now.halt) {
    case LR_MATRIX_INDEFINITE:
        return "the matrix is indefinite or singular, since a direction has no positive curvature; "
               "use MINRES (the method minres)";
    case LR_PRECONDITIONER_INDEFINITE:
        return "the preconditioner is indefinite or singular; use another, or GMRES (the method "
               "gmres)";
    case LR_NAN_APPEARED:
        return "a NaN or an infinity appeared; check the preconditioner and any callback, and "
               "whether the solution is within range";
    case LR_RECURRENCE_LOST:
        return is_gmres ? "the matrix or the preconditioner is singular"
                        : "the recurrence divides by zero or diverges, even when restarted; use "
                          "GMRES (the method gmres)";
    default:
        return NULL;
    }
}

static linrail_status explain(const lr_run *run) {
    const linrail_krylov *plan = run->plan;
    char who[96];
    int length =
        snprintf(who, sizeof who, "%s with the preconditioner %s", lr_method_of(plan)->name,
                 linrail_preconditioner_name(plan->preconditioner.kind));
    if (run->b.view.columns > 1)
        snprintf(who + length, sizeof who - (size_t)length, ", on column %" PRId64 ",",
                 run->column + plan->view.index_base);
    if (cause_of_breakdown(run))
        return LR_FAIL(plan->context, LINRAIL_BREAKDOWN,
                       "%s broke down after %" PRId64 " iterations: %s", who, run->now.iterations,
                       cause_of_breakdown(run));
    const char *remedy = "rounding allows no less; ask for a larger tolerance";
    if (run->now.halt == LR_BASIS_IS_FULL)
        remedy = "it stagnates; restart less often, or use a stronger preconditioner";
    if (run->now.iterations >= plan->options.max_iterations)
        remedy = "allow more iterations, or use a stronger preconditioner or a direct method";
    return LR_FAIL(
        plan->context, LINRAIL_NOT_CONVERGED,
        "%s reached a relative residual of %.2e, not %.2e, in %" PRId64 " iterations: %s", who,
        relative(run, run->residual), relative(run, run->target), run->now.iterations, remedy);
}

/* A column that does not converge leaves the others to be solved; the worst is reported. */
static linrail_status solve_columns(lr_run *run) {
    linrail_krylov *plan = run->plan;
    lr_run worst = {0};
    LR_TRY(check_columns(run));
    for (; run->column < run->b.view.columns; run->column++) {
        plan->history.length = plan->history.kept;
        LR_TRY(
            lr_progress(plan->context, "solve", (double)run->column / (double)run->b.view.columns));
        LR_TRY(lr_solve_column(run));
        LR_TRY(lr_synchronize(plan->journal.choice.device));
        take_figures(run);
        if (run->residual <= run->target)
            continue;
        if (cause_of_breakdown(run))
            return explain(run);
        if (relative(run, run->residual) > relative(&worst, worst.residual))
            worst = *run;
    }
    return worst.plan ? explain(&worst) : LINRAIL_OK;
}

static void watch_aggregates(linrail_krylov *plan) {
    const int64_t many_iterations = 50;
    int64_t iterations = plan->result.iterations;
    if (plan->options.preconditioner != LINRAIL_PRECONDITIONER_AMG)
        return;
    bool has_measure = plan->fresh_iterations > 0 || plan->preconditioner.levels == 1;
    if (!plan->is_refreshed)
        plan->fresh_iterations = iterations;
    else if (has_measure && iterations > lr_max(many_iterations, 3 * plan->fresh_iterations))
        lr_warn(&plan->journal.ledger,
                "AMG's aggregates are from earlier values, and now take many more "
                "iterations; set the plan up again");
}

static linrail_status solve(linrail_krylov *plan, const linrail_dense *b, const linrail_dense *x) {
    lr_run run;
    LR_TRY(enter_with_operands(plan, b, x, &run));
    lr_forget_solve(plan);
    plan->cannot_record = false;
    run.stage = lr_stage_begin(plan->context, "solve", plan->journal.choice.device->name);
    bool is_empty = run.b.view.rows == 0 || run.b.view.columns == 0;
    if (is_empty)
        plan->result = (linrail_krylov_result){0};
    linrail_status status = is_empty ? LINRAIL_OK : solve_columns(&run);
    lr_stage_add(plan->context, &plan->journal.ledger, run.stage);
    watch_aggregates(plan);
    return status;
}

linrail_status linrail_krylov_solve(linrail_krylov *plan, const linrail_dense *b,
                                    const linrail_dense *x) {
    return LR_PLAN_CALL(plan, solve(plan, b, x));
}

static linrail_status precondition(linrail_krylov *plan, const linrail_dense *r,
                                   const linrail_dense *z) {
    lr_run run;
    LR_TRY(enter_with_operands(plan, r, z, &run));
    lr_device *device = plan->journal.choice.device;
    const lr_pass *pass = &plan->pass;
    bool is_identity = plan->preconditioner.kind == LINRAIL_PRECONDITIONER_NONE;
    for (int64_t column = 0; column < run.b.view.columns && pass->rows > 0; column++) {
        LR_TRY(lr_load_column(&run.b, column, device, pass->r, &plan->transit));
        LR_TRY(lr_precondition(plan, pass->r, pass->z, NULL));
        lr_scale_exactly(plan, pass->z, pass->rows, is_identity ? 0 : plan->exponent);
        LR_TRY(lr_store_column(&run.x, column, device, pass->z, &plan->transit));
    }
    return lr_synchronize(device);
}

linrail_status linrail_krylov_precondition(linrail_krylov *plan, const linrail_dense *r,
                                           const linrail_dense *z) {
    return LR_PLAN_CALL(plan, precondition(plan, r, z));
}
