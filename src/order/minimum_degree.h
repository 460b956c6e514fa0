#ifndef LR_ORDER_MINIMUM_DEGREE_H
#define LR_ORDER_MINIMUM_DEGREE_H

#include "backend/sparse_kernels.h"

/* Whether the workspace stays within 32-bit indices. */
bool lr_fits_minimum_degree(const lr_graph *graph);

/* Approximate minimum degree: order[k] is the vertex to eliminate k-th. */
linrail_status lr_minimum_degree(linrail_context *context, const lr_graph *graph, int32_t *order);

#endif
