/* A dense matrix that passes to or from a device in chunks, wherever it lies. While the device
 * works on one chunk, the next and the one before are under way. */
#ifndef LR_BACKEND_FLOW_H
#define LR_BACKEND_FLOW_H

#include "backend/held.h"

/* Set the fields down to `buffer`, and open it. */
typedef struct lr_flow {
    lr_device *device;
    linrail_scalar scalar;
    lr_held whole;
    bool by_rows;
    int64_t step;   /* rows or columns in a chunk */
    bool is_staged; /* chunks pass through the buffer even if the device holds the matrix */
    bool may_stay;  /* if there is room, all chunks get a place, and are sent only once */
    lr_buffer *buffer;

    int64_t chunks;
    int64_t places;
    int64_t sent;
} lr_flow;

linrail_status lr_flow_open(lr_flow *flow);

/* A chunk on the device, in the matrix's layout. It lasts until the call after the next. Chunks are
 * taken in order, in as many passes as needed. */
lr_dense lr_flow_take(lr_flow *flow, int64_t chunk);

/* Starts on the chunks of about so many bytes, if they have places. */
void lr_flow_send_ahead(lr_flow *flow, int64_t bytes);

/* Where the device is to write a chunk, and the call that follows the writing. */
lr_dense lr_flow_room(const lr_flow *flow, int64_t chunk);
void lr_flow_give(lr_flow *flow, int64_t chunk);

/* Lets copies begin once the GPU's earlier work is done. */
void lr_begin_flows(linrail_context *context);

/* Waits until all chunks have arrived and no memory of the caller's is in use. */
linrail_status lr_end_flows(linrail_context *context);

/* Copies lines from one device to another, or bytes on one. A copy to the GPU follows the kernels
 * before the latest lr_begin_flows, and precedes all later ones. A copy to the host follows all
 * kernels, and is complete on return. */
linrail_status lr_transfer(lr_device *target, lr_device *source, lr_lines_copy copy);
linrail_status lr_transfer_bytes(lr_device *target, void *to, lr_device *source, const void *from,
                                 int64_t bytes);

#endif
