/* Copies between devices. Pageable host memory passes through a small pinned ring, filled by
 * several threads while the device drains it, and every byte is counted for the report. */
#ifndef LR_BACKEND_STAGING_H
#define LR_BACKEND_STAGING_H

#include "backend/device.h"

linrail_status lr_staging_open(lr_device *gpu);
void lr_staging_close(lr_device *gpu);

/* On return a source in host memory may be reused, and a target in host memory is filled. A failure
 * is kept until the GPU is synchronized. */
void lr_copy(lr_device *target, void *to, lr_device *source, const void *from, int64_t bytes);

/* Brings a kernel's results to host memory, with any failure so far. */
linrail_status lr_fetch(lr_device *device, void *to, const void *from, int64_t bytes);

#endif
