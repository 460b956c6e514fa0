/* Large copies between the caller's memory and a plan's device, in either direction. */
#ifndef LR_SLAB_TRANSFER_H
#define LR_SLAB_TRANSFER_H

#include "backend/flow.h"
#include "backend/slab_kernels.h"

/* Copies lines from one device to another, or bytes on one. A copy to the GPU follows the kernels
 * before the latest lr_begin_flows, and precedes all later ones. A copy to the host follows all
 * kernels, and is complete on return. */
linrail_status lr_transfer(lr_device *target, lr_device *source, lr_lines_copy copy);
linrail_status lr_transfer_bytes(lr_device *target, void *to, lr_device *source, const void *from,
                                 int64_t bytes);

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
