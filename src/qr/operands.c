/* The caller's views, checked against a QR plan. */
#include <inttypes.h>

#include "qr/plan.h"
#include "sparse/view.h"

linrail_status lr_import_held(const linrail_qr *plan, const char *name, const linrail_dense *view,
                              int64_t rows, int64_t columns, lr_held *held) {
    linrail_context *context = plan->context;
    linrail_dense ours;
    LR_TRY(lr_import_dense(context, name, view, &ours));
    if (ours.scalar != (int32_t)plan->scalar)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "%s is %s, but the plan is for %s", name,
                       linrail_scalar_name(ours.scalar), linrail_scalar_name(plan->scalar));
    rows = rows < 0 ? ours.rows : rows;
    columns = columns < 0 ? ours.columns : columns;
    if (ours.rows != rows || ours.columns != columns)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%s is %" PRId64 " x %" PRId64 ", and must be %" PRId64 " x %" PRId64, name,
                       ours.rows, ours.columns, rows, columns);
    held->block = (lr_dense){ours.values, rows, columns, ours.leading_dimension,
                             ours.layout == LINRAIL_ROW_MAJOR};
    bool is_empty = rows == 0 || columns == 0;
    return lr_device_holding(context, name, is_empty ? NULL : ours.values, ours.memory,
                             &held->holder);
}

linrail_status lr_import_factor(const linrail_qr *plan, const char *name, const linrail_dense *view,
                                int64_t rows, int64_t columns, lr_held *held) {
    bool is_lq = plan->options.lq;
    LR_TRY(lr_import_held(plan, name, view, is_lq ? columns : rows, is_lq ? rows : columns, held));
    held->block = is_lq ? lr_transposed(held->block) : held->block;
    return LINRAIL_OK;
}

linrail_status lr_import_r(const linrail_qr *plan, const linrail_dense *view, lr_held *r) {
    const char *name = plan->options.lq ? "l" : "r";
    LR_TRY(lr_import_factor(plan, name, view, -1, -1, r));
    int64_t rows = r->block.rows == plan->m ? plan->m : plan->k;
    return lr_import_factor(plan, name, view, rows, plan->n, r);
}

static uintptr_t end_of(const linrail_qr *plan, const lr_dense *block) {
    int64_t last = lr_offset_of(block, block->rows - 1, block->columns - 1);
    return (uintptr_t)block->values + (uintptr_t)(last + 1) * linrail_scalar_size(plan->scalar);
}

/* Blocks of one matrix may interleave, each in its own stretch of every line. */
static bool lie_apart(const linrail_qr *plan, const lr_dense *low, const lr_dense *high) {
    if ((uintptr_t)low->values > (uintptr_t)high->values)
        return lie_apart(plan, high, low);
    if (end_of(plan, low) <= (uintptr_t)high->values)
        return true;
    uintptr_t distance = (uintptr_t)high->values - (uintptr_t)low->values;
    int64_t shift = (int64_t)(distance / linrail_scalar_size(plan->scalar)) % low->pitch;
    return low->pitch == high->pitch && shift >= lr_line_length(low) &&
           shift + lr_line_length(high) <= low->pitch;
}

linrail_status lr_check_overlap(const linrail_qr *plan, const lr_held *a, const lr_held *r,
                                bool may_be_one, bool *is_one) {
    const lr_dense *first = &a->block;
    const lr_dense *second = &r->block;
    *is_one = false;
    if (first->rows * first->columns == 0 || second->rows * second->columns == 0 ||
        lie_apart(plan, first, second))
        return LINRAIL_OK;
    *is_one = may_be_one && first->values == second->values && a->holder == r->holder &&
              (second->rows == 1 || lr_offset_of(first, 1, 0) == lr_offset_of(second, 1, 0)) &&
              (second->columns == 1 || lr_offset_of(first, 0, 1) == lr_offset_of(second, 0, 1));
    if (*is_one)
        return LINRAIL_OK;
    return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                   "an output overlaps another matrix; use separate memory%s",
                   may_be_one ? ", or the input's own layout and leading dimension" : "");
}
