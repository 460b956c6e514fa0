#include "sparse/operands.h"

#include <inttypes.h>

#include "sparse/view.h"

static linrail_status import_operand(linrail_context *context, const linrail_sparse *matrix,
                                     const char *name, const linrail_dense *theirs,
                                     lr_operand *ours) {
    linrail_dense *view = &ours->view;
    LR_TRY(lr_import_dense(context, name, theirs, view));
    if (view->rows != matrix->rows)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%s has %" PRId64 " rows, but the matrix has %" PRId64, name, view->rows,
                       matrix->rows);
    if (view->scalar != matrix->scalar)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "%s is %s, but the matrix is %s", name,
                       linrail_scalar_name(view->scalar), linrail_scalar_name(matrix->scalar));
    bool is_empty = view->rows == 0 || view->columns == 0;
    return lr_device_holding(context, name, is_empty ? NULL : view->values, view->memory,
                             &ours->holder);
}

/* Views that share a layout and leading dimension may interleave, as blocks of one matrix do. */
static bool overlap_in_part(const linrail_dense *a, const linrail_dense *b) {
    if (a->rows == 0 || a->columns == 0 || a->memory != b->memory)
        return false;
    if ((uintptr_t)a->values > (uintptr_t)b->values)
        return overlap_in_part(b, a);
    int64_t distance =
        (int64_t)(((uintptr_t)b->values - (uintptr_t)a->values) / linrail_scalar_size(a->scalar));
    int64_t last = (a->rows - 1) * lr_row_stride(a) + (a->columns - 1) * lr_column_stride(a);
    if (distance > last)
        return false;
    bool is_alike = (a->rows == 1 || lr_row_stride(a) == lr_row_stride(b)) &&
                    (a->columns == 1 || lr_column_stride(a) == lr_column_stride(b));
    if (!is_alike || distance == 0)
        return !is_alike;
    int64_t length = a->layout == LINRAIL_ROW_MAJOR ? a->columns : a->rows;
    int64_t shift = distance % a->leading_dimension;
    return shift < length || shift + length > a->leading_dimension;
}

linrail_status lr_import_operands(linrail_context *context, const linrail_sparse *matrix,
                                  const linrail_dense *given_b, const linrail_dense *given_x,
                                  lr_operand *b, lr_operand *x) {
    LR_TRY(import_operand(context, matrix, "b", given_b, b));
    LR_TRY(import_operand(context, matrix, "x", given_x, x));
    if (b->view.columns != x->view.columns)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "b has %" PRId64 " columns, but x has %" PRId64, b->view.columns,
                       x->view.columns);
    if (overlap_in_part(&b->view, &x->view))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "x overlaps b; pass the same view for both, or separate memory");
    return LINRAIL_OK;
}
