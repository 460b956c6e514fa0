#ifndef LR_ORDER_DISSECTION_DISSECT_H
#define LR_ORDER_DISSECTION_DISSECT_H

#include <math.h>

#include "backend/sparse_kernels.h"
#include "base/integers.h"

#define LR_ORDERED_SHARE 0.7 /* of an analysis, for reports of progress */

/* A vertex with more neighbors than this, ten times the average, is a hub. */
static inline int64_t lr_hub_degree(const lr_graph *graph) {
    return 10 * graph->starts[graph->size] / lr_max(graph->size, 1);
}

/* AMD orders vertices with more neighbors than this last. So does dissection, if they are hubs. */
static inline int64_t lr_dense_degree(int32_t size) {
    return (int64_t)(10 * sqrt(size));
}

/* Nested dissection: order[k] is the vertex to eliminate k-th. */
linrail_status lr_dissect(linrail_context *context, const lr_graph *graph, int32_t *order);

#endif
