/* Gathers a part of a front from the matrix and from the children's updates. */
#ifndef LR_CPU_TYPED_ASSEMBLE_H
#define LR_CPU_TYPED_ASSEMBLE_H

#include "typed/fronts.h"

#define lr_assemble TYPED(lr_assemble)

/* A front with the places of its update matrix and of its children's, in each half. */
typedef struct open_front {
    const lr_factors *factors;
    const lr_front *front;
    scalar *update[2];
    const scalar *child_updates[2];
} open_front;

/* The CPU's panels have no gap. */
static inline block front_block(const open_front *open, int half, lr_span rows, lr_span columns) {
    const lr_front *front = open->front;
    if (columns.first < front->pivots)
        return panel_block(open->factors, front, half, rows.first, columns.first);
    int32_t column = columns.first - front->pivots;
    int64_t start = lr_update_column(front->updates, TILE, column) + rows.first - front->pivots;
    return (block){open->update[half] + start, front->updates - column};
}

/* Fills a block of each half, on or below the diagonal and within one column of tiles. */
void lr_assemble(const open_front *open, lr_span rows, lr_span columns);

#endif
