#include "backend/held.h"

lr_dense lr_part_of(lr_dense block, linrail_scalar scalar, int64_t row, int64_t rows,
                    int64_t column, int64_t columns) {
    int64_t offset = lr_offset_of(&block, row, column) * (int64_t)linrail_scalar_size(scalar);
    return (lr_dense){(char *)block.values + offset, rows, columns, block.pitch,
                      block.is_row_major};
}

lr_dense lr_block_of_view(const linrail_dense *view) {
    return (lr_dense){view->values, view->rows, view->columns, view->leading_dimension,
                      view->layout == LINRAIL_ROW_MAJOR};
}

static bool is_empty(const lr_dense *block) {
    return block->rows == 0 || block->columns == 0;
}

linrail_status lr_hold_view(linrail_context *context, const char *name, const linrail_dense *view,
                            lr_held *held) {
    held->block = lr_block_of_view(view);
    return lr_device_holding(context, name, is_empty(&held->block) ? NULL : view->values,
                             view->memory, &held->holder);
}

static uintptr_t end_of(linrail_scalar scalar, const lr_dense *block) {
    int64_t last = lr_offset_of(block, block->rows - 1, block->columns - 1);
    return (uintptr_t)block->values + (uintptr_t)(last + 1) * linrail_scalar_size(scalar);
}

static bool lie_apart(linrail_scalar scalar, const lr_dense *low, const lr_dense *high) {
    if ((uintptr_t)low->values > (uintptr_t)high->values)
        return lie_apart(scalar, high, low);
    if (end_of(scalar, low) <= (uintptr_t)high->values)
        return true;
    uintptr_t distance = (uintptr_t)high->values - (uintptr_t)low->values;
    int64_t shift = (int64_t)(distance / linrail_scalar_size(scalar)) % low->pitch;
    return low->pitch == high->pitch && shift >= lr_line_length(low) &&
           shift + lr_line_length(high) <= low->pitch;
}

lr_overlap lr_overlap_of(linrail_scalar scalar, const lr_dense *first, const lr_dense *second) {
    if (is_empty(first) || is_empty(second) || lie_apart(scalar, first, second))
        return LR_APART;
    bool is_aligned =
        first->values == second->values &&
        (second->rows == 1 || lr_offset_of(first, 1, 0) == lr_offset_of(second, 1, 0)) &&
        (second->columns == 1 || lr_offset_of(first, 0, 1) == lr_offset_of(second, 0, 1));
    return is_aligned ? LR_ALIGNED : LR_TANGLED;
}
