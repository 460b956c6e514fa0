#ifndef LR_ORDER_DISSECTION_DISSECT_H
#define LR_ORDER_DISSECTION_DISSECT_H

#include "backend/sparse_kernels.h"

#define LR_ORDERED_SHARE 0.7 /* of an analysis, for reports of progress */

/* Vertices with more neighbors than this are ordered last, as they are by AMD. */
static inline int64_t lr_dense_degree(int32_t size) {
    return (int64_t)(10 * sqrt(size));
}

/* Nested dissection: order[k] is the vertex to eliminate k-th. */
linrail_status lr_dissect(linrail_context *context, const lr_graph *graph, int32_t *order);

#endif
