/* The irreducible diagonal blocks of a matrix whose perfect matching is put on the diagonal. */
#ifndef LR_MATCH_BLOCKS_H
#define LR_MATCH_BLOCKS_H

#include "match/assignment.h"

/* A row has entries only in the columns of its own block and of earlier ones. */
typedef struct lr_blocks {
    int32_t count;
    int32_t *of_row;
    int32_t *rows;   /* block by block */
    int32_t *starts; /* in `rows` */
} lr_blocks;

linrail_status lr_find_blocks(lr_pool *pool, const lr_assignment *problem, lr_blocks *blocks);

static inline int32_t lr_first_row_of_block(const lr_blocks *blocks, int32_t row) {
    return blocks->rows[blocks->starts[blocks->of_row[row]]];
}

#endif
