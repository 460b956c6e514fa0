#ifndef LR_ORDER_ORDERING_H
#define LR_ORDER_ORDERING_H

#include "order/elimination.h"
#include <linrail/order.h>

/* Orders a graph in any way but LINRAIL_ORDERING_GIVEN. LINRAIL_ORDERING_AUTO is replaced by the
 * way that it took. */
linrail_status lr_find_ordering(lr_pool *pool, const lr_graph *graph, int32_t *ordering,
                                lr_elimination *elimination);

/* Writes an order in the index type and base of `view`. NULL is the natural order. */
void lr_export_order(const linrail_sparse *view, const int32_t *order, void *permutation);

#endif
