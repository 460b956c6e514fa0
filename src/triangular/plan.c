/* A triangular plan's life, and its report. */
#include "triangular/plan.h"

#include "sparse/operands.h"

const char *linrail_triangle_name(linrail_triangle triangle) {
    static const char *const names[] = {"auto", "lower", "upper"};
    return (size_t)triangle < LR_COUNT(names) ? names[triangle] : NULL;
}

linrail_status linrail_triangular_create(linrail_context *context,
                                         const linrail_triangular_options *options,
                                         linrail_triangular **created) {
    if (created)
        *created = NULL;
    LR_TRY(lr_begin_creating(context, created));
    linrail_triangular_options ours;
    LR_TRY(lr_import_struct(context, "options", options, &ours, sizeof ours));
    LR_TRY(lr_check_range(context, "options", "triangle", ours.triangle, LINRAIL_TRIANGLE_UPPER));
    LR_TRY(lr_check_range(context, "options", "reserved", ours.reserved, 0));
    LR_TRY(
        lr_check_range(context, "options", "expected_columns", ours.expected_columns, INT64_MAX));
    *created = lr_allocate(context, 1, sizeof **created);
    if (!*created)
        return LINRAIL_OUT_OF_MEMORY;
    **created = (linrail_triangular){
        .context = context, .journal.context = context, .options = ours, .pool.context = context};
    return LINRAIL_OK;
}

void lr_triangular_clear(linrail_triangular *plan) {
    plan->is_analyzed = false;
    plan->has_values = false;
    plan->journal.ledger.stage_count = 0;
    plan->awaited.name = NULL;
    if (plan->timer && lr_gpu_is_ours(plan->context))
        plan->journal.choice.device->services->release_timer(plan->journal.choice.device,
                                                             plan->timer);
    plan->timer = NULL;
    lr_buffer_release(&plan->transit);
    lr_buffer_release(&plan->work);
    lr_store_release(&plan->store);
    lr_builder_close(&plan->builder);
    lr_resident_release(&plan->resident);
    lr_pool_release(&plan->pool);
}

void linrail_triangular_destroy(linrail_triangular *plan) {
    if (!plan)
        return;
    lr_triangular_clear(plan);
    lr_free(plan->context, plan);
}

static linrail_triangular_result result_of(const linrail_triangular *plan) {
    if (!plan->is_analyzed)
        return (linrail_triangular_result){.levels = -1};
    return (linrail_triangular_result){.triangle = plan->is_lower ? LINRAIL_TRIANGLE_LOWER
                                                                  : LINRAIL_TRIANGLE_UPPER,
                                       .levels = plan->sweeps[0].levels};
}

linrail_status linrail_triangular_get_result(const linrail_triangular *plan,
                                             linrail_triangular_result *result) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    linrail_triangular_result ours = result_of(plan);
    return lr_give_struct(result, &ours, sizeof ours);
}

linrail_status linrail_triangular_report(linrail_triangular *plan, linrail_report *report) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    linrail_triangular_result result = result_of(plan);
    const char *triangle = linrail_triangle_name(result.triangle);
    const linrail_figure figures[] = {
        lr_text_figure("triangle", plan->is_analyzed ? triangle : NULL),
        lr_count_figure("levels", result.levels)};
    return lr_journal_report(&plan->journal, plan->view.scalar, figures, LR_COUNT(figures), report);
}

linrail_status linrail_trisolve(linrail_context *context, const linrail_triangular_options *options,
                                const linrail_sparse *t, const linrail_dense *b,
                                const linrail_dense *x, linrail_triangular_result *result) {
    linrail_triangular *plan = NULL;
    LR_TRY(lr_begin_one_call(context, result));
    LR_TRY(linrail_triangular_create(context, options, &plan));
    plan->options.expected_columns = lr_columns_claimed(b);
    plan->options.asynchronous = false;
    linrail_status status = linrail_triangular_analyze(plan, t);
    if (status == LINRAIL_OK)
        status = linrail_triangular_solve(plan, LINRAIL_PLAIN, b, x);
    linrail_triangular_get_result(plan, result);
    linrail_triangular_destroy(plan);
    return status;
}
