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
    return lr_hold_view(context, name, &ours, held);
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

linrail_status lr_check_overlap(const linrail_qr *plan, const lr_held *a, const lr_held *r,
                                bool may_be_one, bool *is_one) {
    lr_overlap overlap = lr_overlap_of(plan->scalar, &a->block, &r->block);
    *is_one = may_be_one && overlap == LR_ALIGNED && a->holder == r->holder;
    if (overlap == LR_APART || *is_one)
        return LINRAIL_OK;
    return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                   "an output overlaps another matrix; use separate memory%s",
                   may_be_one ? ", or the input's own layout and leading dimension" : "");
}
