/* The members of lr_cpu_slab. */
#ifndef LR_CPU_SLAB_KERNELS_H
#define LR_CPU_SLAB_KERNELS_H

#include "backend/slab_kernels.h"

int64_t lr_cpu_tidy_bytes(lr_device *device, const lr_slab *slab, int64_t longest_row);
void lr_cpu_tidy(lr_device *device, const lr_slab *slab, int64_t longest_row, int64_t *facts,
                 void *work);
int64_t lr_cpu_moments_bytes(lr_device *device, const lr_moments_job *job);
void lr_cpu_add_moments(lr_device *device, const lr_moments_job *job);

#endif
