/* Copies of strided lines between host and GPU, on lanes of their own, so that both directions and
 * the kernels overlap. Pageable memory passes through a pinned ring that several threads serve. */
#ifndef LR_BACKEND_COURIER_H
#define LR_BACKEND_COURIER_H

#include "backend/device.h"

typedef struct lr_courier {
    char *ring; /* LR_STAGING_SLOTS slots for each direction */
    int next_up;
    int next_down;
    lr_lines_copy awaited[LR_STAGING_SLOTS]; /* from a slot to the caller, once it has arrived */
} lr_courier;

/* Takes the ring on first need. */
linrail_status lr_courier_open(lr_device *gpu);
void lr_courier_close(lr_device *gpu);

/* Joins LR_UP_LANE. Pageable memory has been read on return, and pinned memory once the GPU has
 * been synchronized. */
void lr_send(lr_device *gpu, lr_lines_copy copy);

/* Joins LR_DOWN_LANE. The host memory is filled once lr_collect has returned. */
void lr_request(lr_device *gpu, lr_lines_copy copy);
linrail_status lr_collect(lr_device *gpu);

#endif
