/* A Krylov plan's life, and its report. */
#include "krylov/plan.h"

#include "direct/owner.h"
#include "precond/amg/hierarchy.h"

enum {
    DEFAULT_ITERATIONS = 20000,
    DEFAULT_RESTART = 40,
    LONGEST_RESTART = 10000
};

static linrail_status check_tolerance(linrail_context *context, const char *name, double value) {
    if (value >= 0 && value < INFINITY)
        return LINRAIL_OK;
    return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                   "options.%s is %g; it must be finite and not negative", name, value);
}

static linrail_status check_ranges(linrail_context *context, const linrail_krylov_options *ours) {
    const struct {
        const char *name;
        int64_t value;
        int64_t last;
    } fields[] = {{"method", ours->method, LINRAIL_KRYLOV_BICGSTAB},
                  {"preconditioner", ours->preconditioner, LINRAIL_PRECONDITIONER_DIRECT},
                  {"max_iterations", ours->max_iterations, INT64_MAX},
                  {"restart", ours->restart, LONGEST_RESTART},
                  {"callback_memory", ours->callback_memory, LINRAIL_MEMORY_DEVICE},
                  {"smoother", ours->smoother, LINRAIL_SMOOTHER_L1_JACOBI},
                  {"smoother_degree", ours->smoother_degree, LR_MOST_SMOOTHER_DEGREE},
                  {"block_size", ours->block_size, LR_MOST_NULL_VECTORS},
                  {"expected_columns", ours->expected_columns, INT64_MAX}};
    for (size_t field = 0; field < LR_COUNT(fields); field++)
        LR_TRY(lr_check_range(context, "options", fields[field].name, fields[field].value,
                              fields[field].last));
    LR_TRY(check_tolerance(context, "relative_tolerance", ours->relative_tolerance));
    if (ours->relative_tolerance >= 1) /* x = 0 would pass as a solution */
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "options.relative_tolerance is %g; it must be below 1, such as 1e-10",
                       ours->relative_tolerance);
    return check_tolerance(context, "absolute_tolerance", ours->absolute_tolerance);
}

/* A supplied preconditioner names its own kind. */
static linrail_status settle_kind(linrail_context *context, linrail_krylov_options *ours) {
    const linrail_direct *direct = ours->direct_preconditioner;
    int32_t supplied = LINRAIL_PRECONDITIONER_AUTO;
    if (direct || ours->apply_preconditioner)
        supplied = direct ? LINRAIL_PRECONDITIONER_DIRECT : LINRAIL_PRECONDITIONER_CALLBACK;
    if (ours->preconditioner == LINRAIL_PRECONDITIONER_AUTO)
        ours->preconditioner = supplied;
    bool is_built_in = ours->preconditioner < LINRAIL_PRECONDITIONER_CALLBACK;
    if ((direct && ours->apply_preconditioner) ||
        supplied != (is_built_in ? LINRAIL_PRECONDITIONER_AUTO : ours->preconditioner))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "give exactly one preconditioner: a built-in one, apply_preconditioner or "
                       "direct_preconditioner");
    if (direct && lr_direct_owner(direct) != context)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "options.direct_preconditioner belongs to another context");
    if (ours->preconditioner == LINRAIL_PRECONDITIONER_ILU0_MATCHED &&
        lr_needs_hermitian(ours->method))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "ilu0-matched is not symmetric, so it needs GMRES or BiCGStab");
    return LINRAIL_OK;
}

void lr_forget_solve(linrail_krylov *plan) {
    plan->result =
        (linrail_krylov_result){.iterations = -1, .trial_iterations = -1, .relative_residual = NAN};
    plan->history.kept = 0;
    plan->journal.ledger.warning_count = 0;
    lr_stage_forget(&plan->journal.ledger, "solve");
}

linrail_status linrail_krylov_create(linrail_context *context,
                                     const linrail_krylov_options *options,
                                     linrail_krylov **created) {
    if (created)
        *created = NULL;
    LR_TRY(lr_begin_creating(context, created));
    linrail_krylov_options ours;
    LR_TRY(lr_import_struct(context, "options", options, &ours, sizeof ours));
    LR_TRY(check_ranges(context, &ours));
    LR_TRY(settle_kind(context, &ours));
    ours.max_iterations = ours.max_iterations > 0 ? ours.max_iterations : DEFAULT_ITERATIONS;
    ours.restart = ours.restart > 0 ? ours.restart : DEFAULT_RESTART;
    *created = lr_allocate(context, 1, sizeof **created);
    if (!*created)
        return LINRAIL_OUT_OF_MEMORY;
    **created = (linrail_krylov){.context = context,
                                 .journal.context = context,
                                 .options = ours,
                                 .asked_method = ours.method};
    lr_forget_solve(*created);
    return LINRAIL_OK;
}

void lr_krylov_clear(linrail_krylov *plan) {
    plan->options.method = plan->asked_method;
    plan->is_set_up = false;
    plan->has_method = false;
    plan->has_values = false;
    plan->apply_operator = NULL;
    plan->exponent = 0;
    plan->reason[0] = '\0';
    plan->journal.ledger.stage_count = 0;

    lr_forget_solve(plan);
    lr_drop_recording(plan);
    lr_release_preconditioner(&plan->preconditioner);
    lr_buffer_release(&plan->transit);
    lr_buffer_release(&plan->callback_vectors);
    lr_store_release(&plan->store);
    lr_builder_close(&plan->builder);
}

void linrail_krylov_destroy(linrail_krylov *plan) {
    if (!plan)
        return;
    lr_krylov_clear(plan);
    lr_free(plan->context, plan->history.values);
    lr_free(plan->context, plan);
}

static linrail_krylov_result result_of(const linrail_krylov *plan) {
    const lr_preconditioner *m = &plan->preconditioner;
    linrail_krylov_result result = plan->result;
    result.method = plan->options.method;
    result.preconditioner = m->system ? (int32_t)m->kind : plan->options.preconditioner;
    result.history = plan->history.kept > 0 ? plan->history.values : NULL;
    result.history_length = plan->history.kept;
    result.shift = plan->has_values ? m->shift : NAN;
    result.levels = plan->has_values ? m->levels : -1;
    return result;
}

linrail_status linrail_krylov_get_result(const linrail_krylov *plan,
                                         linrail_krylov_result *result) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    linrail_krylov_result ours = result_of(plan);
    return lr_give_struct(result, &ours, sizeof ours);
}

linrail_status linrail_krylov_report(linrail_krylov *plan, linrail_report *report) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    linrail_krylov_result result = result_of(plan);
    const linrail_figure figures[] = {
        lr_text_figure("method", linrail_krylov_method_name(result.method)),
        lr_text_figure("preconditioner", linrail_preconditioner_name(result.preconditioner)),
        lr_text_figure("preconditioner_reason", plan->reason[0] ? plan->reason : NULL),
        lr_count_figure("iterations", result.iterations),
        lr_count_figure("trial_iterations", result.trial_iterations),
        lr_real_figure("relative_residual", result.relative_residual),
        lr_real_figure("shift", result.shift),
        lr_count_figure("levels", result.levels),
        lr_real_figure("operator_complexity",
                       plan->has_values ? plan->preconditioner.operator_complexity : NAN)};
    return lr_journal_report(&plan->journal, plan->view.scalar, figures, LR_COUNT(figures), report);
}

linrail_status linrail_iterate(linrail_context *context, const linrail_krylov_options *options,
                               const linrail_sparse *a, const linrail_dense *b,
                               const linrail_dense *x, linrail_krylov_result *result) {
    linrail_krylov *plan = NULL;
    LR_TRY(lr_begin_one_call(context, result));
    LR_TRY(linrail_krylov_create(context, options, &plan));
    plan->options.expected_columns = lr_columns_claimed(b);
    linrail_status status = linrail_krylov_setup(plan, a);
    if (status == LINRAIL_OK)
        status = linrail_krylov_solve(plan, b, x);
    plan->history.kept = 0;
    linrail_krylov_get_result(plan, result);
    lr_journal_pass_warnings(&plan->journal);
    linrail_krylov_destroy(plan);
    return status;
}
