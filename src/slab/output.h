/* Results on a plan's device, delivered to the caller's memory. */
#ifndef LR_SLAB_OUTPUT_H
#define LR_SLAB_OUTPUT_H

#include "backend/flow.h"
#include "backend/slab_kernels.h"

/* Checks an output for float64 values of the given shape. */
linrail_status lr_import_output(linrail_context *context, const char *name,
                                const linrail_dense *view, int64_t rows, int64_t columns,
                                lr_held *output);

/* Fills such an output, and waits for that. */
linrail_status lr_deliver(lr_device *device, lr_dense from, const lr_held *output);

/* Fills the arrays of `to`, which lie in host memory, from a sparse slab. */
linrail_status lr_fetch_slab(lr_device *device, const lr_slab *slab, const lr_slab *to);

/* A sparse slab as CSR in host memory, for linrail_sparse_free. `matrix` needs only its size. */
linrail_status lr_check_sparse_output(linrail_context *context, const char *name,
                                      linrail_sparse *matrix);
linrail_status lr_deliver_sparse(lr_device *device, const lr_slab *slab, linrail_sparse *matrix);

#endif
