#ifndef LR_ORDER_DISSECTION_LEAF_H
#define LR_ORDER_DISSECTION_LEAF_H

#include "order/dissection/graph.h"

/* Reorders vertices[0, count) of the graph by minimum degree. Their other neighbors, which lie in
 * separators and come later, count toward the degrees. */
linrail_status lr_order_leaf(linrail_context *context, const lr_weighted_graph *graph,
                             int32_t *vertices, int32_t count);

#endif
