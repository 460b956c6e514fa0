/* Analysis: the plan takes a pattern, and the route that any values beside it call for. */
#include <inttypes.h>

#include "direct/plan.h"
#include "order/ordering.h"
#include "sparse/view.h"

static linrail_status import_permutation(linrail_direct *plan, lr_pool *scratch) {
    const linrail_sparse *view = &plan->view;
    bool *is_taken = LR_ZEROS(scratch, bool, view->rows);
    if (!is_taken)
        return LINRAIL_OUT_OF_MEMORY;
    int64_t base = view->index_base;
    for (int64_t step = 0; step < view->rows; step++) {
        int64_t row = lr_load_index(plan->options.permutation, view->index_type, step);
        bool is_in_range = row >= base && row < view->rows + base;
        if (!is_in_range || is_taken[row - base])
            return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                           "entry %" PRId64 " of the permutation is %" PRId64 ", which %s; it must "
                           "hold each row from %" PRId64 " to %" PRId64 " once",
                           step + base, row, is_in_range ? "came before" : "is no row", base,
                           view->rows - 1 + base);
        is_taken[row - base] = true;
        plan->order[step] = (int32_t)(row - base);
    }
    plan->has_order = true;
    plan->result.ordering = LINRAIL_ORDERING_GIVEN;
    return LINRAIL_OK;
}

static linrail_status take_pattern(linrail_direct *plan, const linrail_sparse *view) {
    LR_TRY(lr_progress(plan->context, "analyze", 0));
    LR_TRY(lr_pattern_create(&plan->pattern_pool, view, &plan->pattern));
    plan->order = LR_NEW(&plan->pattern_pool, int32_t, plan->size);
    if (!plan->order)
        return LINRAIL_OUT_OF_MEMORY;
    if (plan->options.ordering != LINRAIL_ORDERING_GIVEN)
        return LINRAIL_OK;
    lr_pool scratch = {.context = plan->context};
    linrail_status status = import_permutation(plan, &scratch);
    lr_pool_release(&scratch);
    return status;
}

/* The values are looked at where they lie. They may be mere placeholders, so any fault of theirs is
 * left for the factorization to find. */
static linrail_status preview_values(linrail_direct *plan, const linrail_sparse *view,
                                     linrail_stage *stage) {
    linrail_context *context = plan->context;
    if (!view->values || plan->pattern.stored_entries == 0 ||
        plan->options.method == LINRAIL_DIRECT_CHOLESKY)
        return LINRAIL_OK;
    lr_resident preview = plan->resident;
    LR_TRY(
        lr_device_holding(context, "a.values", view->values, view->value_memory, &preview.device));
    if (lr_resident_bytes(&preview, view->value_memory) >
        lr_account_room(lr_device_account(preview.device)))
        return LINRAIL_OK; /* nor will the factorization fit, which it says with its figures */
    linrail_status status = lr_resident_load(&preview, preview.device, view->values);
    lr_stage_add(context, &plan->journal.ledger, *stage);
    if (status == LINRAIL_OK)
        status = lr_follow_values(plan, &preview);
    *stage = lr_stage_begin(context, stage->name, stage->device);
    lr_resident_release(&preview);
    lr_buffer_release(&plan->host_values);
    if (status != LINRAIL_INVALID_INPUT && status != LINRAIL_SINGULAR)
        return status;
    lr_clear_failure(context);
    return LINRAIL_OK;
}

static linrail_status analyze_view(linrail_direct *plan, const linrail_sparse *view) {
    linrail_context *context = plan->context;
    plan->view = lr_without_arrays(*view);
    plan->size = (int32_t)view->rows;
    plan->resident = (lr_resident){.pattern = &plan->pattern, .scalar = view->scalar};
    plan->route = lr_first_route(plan);
    plan->result.matchings = 0;
    lr_device *gpu = NULL;
    if (view->index_memory == LINRAIL_MEMORY_DEVICE ||
        (view->values && view->value_memory == LINRAIL_MEMORY_DEVICE))
        LR_TRY(lr_require_gpu(context, &gpu)); /* its start is a stage of its own */
    linrail_stage stage = lr_stage_begin(context, "analyze", lr_cpu(context)->name);
    linrail_status status = take_pattern(plan, view);
    if (status == LINRAIL_OK)
        status = preview_values(plan, view, &stage);
    lr_stage_add(context, &plan->journal.ledger, stage);
    LR_TRY(status);
    LR_TRY(lr_progress(context, "analyze", 0.05));
    return lr_plan_shape(plan);
}

static linrail_status analyze(linrail_direct *plan, const linrail_sparse *a) {
    LR_TRY(lr_plan_enter(plan, LR_PLAN_EMPTY));
    linrail_sparse view;
    LR_TRY(lr_import_square(plan->context, "a", a, &view));
    lr_plan_rewind(plan, LR_PLAN_EMPTY);
    linrail_status status = analyze_view(plan, &view);
    lr_plan_rewind(plan, status == LINRAIL_OK ? LR_PLAN_ANALYZED : LR_PLAN_EMPTY);
    return status;
}

linrail_status linrail_direct_analyze(linrail_direct *plan, const linrail_sparse *a) {
    return LR_PLAN_CALL(plan, analyze(plan, a));
}

static linrail_status get_permutation(linrail_direct *plan, void *permutation) {
    LR_TRY(lr_plan_enter(plan, LR_PLAN_ANALYZED));
    if (!permutation && plan->size > 0)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT, "permutation is NULL");
    lr_export_order(&plan->view, plan->order, permutation);
    return LINRAIL_OK;
}

linrail_status linrail_direct_get_permutation(linrail_direct *plan, void *permutation) {
    return LR_PLAN_CALL(plan, get_permutation(plan, permutation));
}
