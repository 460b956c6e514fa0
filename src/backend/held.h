/* Dense blocks where they lie, on any device. */
#ifndef LR_BACKEND_HELD_H
#define LR_BACKEND_HELD_H

#include "backend/dense_kernels.h"
#include "backend/devices.h"

typedef struct lr_held {
    lr_dense block;
    lr_device *holder;
} lr_held;

lr_dense lr_part_of(lr_dense block, linrail_scalar scalar, int64_t row, int64_t rows,
                    int64_t column, int64_t columns);

static inline lr_dense lr_transposed(lr_dense block) {
    return (lr_dense){block.values, block.columns, block.rows, block.pitch, !block.is_row_major};
}

static inline lr_dense lr_packed(void *values, int64_t rows, int64_t columns) {
    return (lr_dense){values, rows, columns, rows, false};
}

/* These two take a view that was imported. The second checks where it lies. */
lr_dense lr_block_of_view(const linrail_dense *view);
linrail_status lr_hold_view(linrail_context *context, const char *name, const linrail_dense *view,
                            lr_held *held);

typedef enum lr_overlap {
    LR_APART,
    LR_ALIGNED, /* the second block's entries lie where the first's of the same row and column do */
    LR_TANGLED
} lr_overlap;

/* Blocks of one matrix that interleave, each in its own stretch of every line, lie apart. */
lr_overlap lr_overlap_of(linrail_scalar scalar, const lr_dense *first, const lr_dense *second);

#endif
