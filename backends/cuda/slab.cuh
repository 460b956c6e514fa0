/* The parts of the slab kernels' table. */
#pragma once

#include "runtime.cuh"

#include "backend/slab_kernels.h"

/* slab_tidy.cu */
int64_t tidy_bytes(lr_device *device, const lr_slab *slab, int64_t longest_row);
void tidy_slab(lr_device *device, const lr_slab *slab, int64_t longest_row, int64_t *facts,
               void *work);
