/* The tree of fronts: which columns are eliminated together, and which rows they update. */
#ifndef LR_DIRECT_FRONTS_H
#define LR_DIRECT_FRONTS_H

#include "backend/direct_kernels.h"
#include "order/elimination.h"

/* The arrays are those of lr_factors, in host memory. */
typedef struct lr_front_tree {
    int32_t size;
    int32_t front_count;
    int64_t update_row_count;
    double executed_flops;
    int32_t *order;
    int32_t *step;
    int32_t *front_of;
    lr_front *fronts;
    int32_t *children;
    int32_t *first_descendant; /* of each front */
    int32_t *update_rows;
    int32_t *positions;
} lr_front_tree;

/* Groups columns into fronts, with explicit zeros where `shape` finds those cheaper than another
 * front, and reorders them to match. Leaves the rows to lr_find_front_rows. */
linrail_status lr_group_fronts(lr_pool *pool, const lr_elimination *elimination,
                               const lr_front_shape *shape, lr_front_tree *tree);

linrail_status lr_find_front_rows(lr_pool *pool, const lr_graph *graph, lr_front_tree *tree);

/* The sum of the squared lengths of a front's pivot columns. */
double lr_front_flops(double pivots, double updates);

#endif
