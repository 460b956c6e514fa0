/* What eliminating a graph's vertices in a given order leads to, without forming L. */
#ifndef LR_ORDER_ELIMINATION_H
#define LR_ORDER_ELIMINATION_H

#include "backend/sparse_kernels.h"
#include "order/forest.h"

/* The steps are a postorder of the elimination tree, which leaves the fill as it was. */
typedef struct lr_elimination {
    int32_t size;
    int32_t *order;   /* the vertex at each step */
    int32_t *parent;  /* a later step, or -1 */
    int32_t *first;   /* the first step of each subtree */
    int32_t *counts;  /* entries in each column of L, with the diagonal */
    lr_forest forest; /* of `parent` */
    int64_t nonzeros;
    double flops; /* the sum of the squared counts */
} lr_elimination;

linrail_status lr_eliminate(lr_pool *pool, const lr_graph *graph, const int32_t *order,
                            lr_elimination *elimination);

void lr_invert_order(const linrail_context *context, const int32_t *order, int32_t size,
                     int32_t *step);

#endif
