/* The QR of small matrices side by side, one in each lane of a vector. */
#ifndef LR_CPU_TYPED_LANES_H
#define LR_CPU_TYPED_LANES_H

#include "typed/dense_jobs.h"

#define lr_lane_bytes TYPED(lr_lane_bytes)
#define lr_factor_in_lanes TYPED(lr_factor_in_lanes)

enum {
    BATCH_LANES = 32 / sizeof(real)
};

int64_t lr_lane_bytes(int64_t rows, int64_t columns);

/* Does the job for up to BATCH_LANES matrices from `first` on. */
void lr_factor_in_lanes(const lr_batch_job *job, int64_t first, void *scratch);

#endif
