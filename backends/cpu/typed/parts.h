/* Sums over rows that are cut into a fixed number of parts, so the threads do not change them. */
#ifndef LR_CPU_TYPED_PARTS_H
#define LR_CPU_TYPED_PARTS_H

#include "typed/words.h"

typedef void part_function(const void *job, int64_t first, int64_t end, wide *sums);

/* `work` is about the number of values that the rows read. */
static inline void sum_over_parts(lr_device *device, int64_t rows, int64_t work, part_function *run,
                                  const void *job, int count, wide *totals) {
    const int64_t work_per_part = 1 << 13;
    int64_t parts = lr_max(1, lr_min(LR_PARTS, work / work_per_part));
    wide sums[LR_PARTS][LR_MOST_SUMS];
#pragma omp parallel for num_threads(lr_threads_for(device->context, parts, 2))
    for (int64_t part = 0; part < parts; part++)
        run(job, rows * part / parts, rows * (part + 1) / parts, sums[part]);
    for (int sum = 0; sum < count; sum++) {
        totals[sum] = 0;
        for (int64_t part = 0; part < parts; part++)
            totals[sum] += sums[part][sum];
    }
}

static inline bool is_halted(const int32_t *halt) {
    return halt && *halt;
}

#endif
