/* Gigabytes of host memory for a GPU to write to. Pinning them takes longer than most work, so each
 * chunk is pinned when it is first copied to, while the GPU is busy. */
#ifndef LR_BACKEND_DEPOT_H
#define LR_BACKEND_DEPOT_H

#include "backend/devices.h"

typedef struct lr_depot {
    lr_device *gpu;
    char *memory;
    int64_t bytes;
    uint8_t *states; /* of each chunk */
    lr_buffer storage;
} lr_depot;

/* What a depot of so many bytes is charged. */
int64_t lr_depot_bytes(int64_t bytes);

linrail_status lr_depot_open(lr_depot *depot, lr_device *gpu, int64_t bytes, const char *purpose);

/* Waits for the GPU. Accepts a zeroed or closed depot. */
void lr_depot_close(lr_depot *depot);

/* Starts a copy between the depot and the GPU, and counts it. A failure is kept until the GPU is
 * synchronized. */
void lr_depot_copy(lr_depot *depot, lr_lane lane, bool to_depot, lr_lines_copy copy);

#endif
