#include "sparse/operands.h"

#include <inttypes.h>
#include <stddef.h>

#include "backend/held.h"
#include "backend/staging.h"
#include "sparse/view.h"

linrail_status lr_import_operand(linrail_context *context, const linrail_sparse *matrix,
                                 const char *name, const linrail_dense *theirs, lr_operand *ours) {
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

static bool overlap_in_part(const linrail_dense *b, const linrail_dense *x) {
    lr_dense first = lr_block_of_view(b);
    lr_dense second = lr_block_of_view(x);
    return b->memory == x->memory && lr_overlap_of(b->scalar, &first, &second) == LR_TANGLED;
}

linrail_status lr_import_operands(linrail_context *context, const linrail_sparse *matrix,
                                  const linrail_dense *given_b, const linrail_dense *given_x,
                                  lr_operand *b, lr_operand *x) {
    LR_TRY(lr_import_operand(context, matrix, "b", given_b, b));
    LR_TRY(lr_import_operand(context, matrix, "x", given_x, x));
    if (b->view.columns != x->view.columns)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "b has %" PRId64 " columns, but x has %" PRId64, b->view.columns,
                       x->view.columns);
    if (overlap_in_part(&b->view, &x->view))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "x overlaps b; pass the same view for both, or separate memory");
    return LINRAIL_OK;
}

int64_t lr_columns_claimed(const linrail_dense *theirs) {
    bool has_shape = theirs && theirs->struct_size >= offsetof(linrail_dense, values);
    return has_shape ? lr_max(0, theirs->columns) : 0;
}

lr_strided lr_columns_from(const lr_operand *side, int64_t first) {
    const linrail_dense *view = &side->view;
    int64_t offset = first * lr_column_stride(view) * (int64_t)linrail_scalar_size(view->scalar);
    return (lr_strided){(char *)view->values + offset, lr_row_stride(view), lr_column_stride(view),
                        NULL};
}

/* A column with gaps is packed on the device that holds it. */
static linrail_status ferry(const lr_operand *side, int64_t column, lr_device *device, void *vector,
                            lr_buffer *transit, bool is_inbound) {
    lr_device *holder = side->holder;
    int64_t bytes = side->view.rows * (int64_t)linrail_scalar_size(side->view.scalar);
    lr_strided callers = lr_columns_from(side, column);
    lr_strided packed = {holder == device ? vector : callers.values, 1, 0, NULL};
    bool moves = holder == device || callers.row_stride != 1;
    if (holder != device && moves) {
        LR_TRY(lr_buffer_reserve(transit, holder, bytes, "packing a column"));
        packed.values = transit->memory;
    }
    lr_move move = {.rows = side->view.rows,
                    .columns = 1,
                    .to = is_inbound ? packed : callers,
                    .from = is_inbound ? callers : packed};
    if (holder != device && !is_inbound)
        lr_copy(holder, packed.values, device, vector, bytes);
    if (moves)
        holder->vector[side->view.scalar]->move(holder, &move);
    if (holder != device && is_inbound)
        lr_copy(device, vector, holder, packed.values, bytes);
    return holder == device ? LINRAIL_OK : lr_synchronize(holder);
}

linrail_status lr_load_column(const lr_operand *side, int64_t column, lr_device *device,
                              void *vector, lr_buffer *transit) {
    return ferry(side, column, device, vector, transit, true);
}

linrail_status lr_store_column(const lr_operand *side, int64_t column, lr_device *device,
                               void *vector, lr_buffer *transit) {
    return ferry(side, column, device, vector, transit, false);
}
