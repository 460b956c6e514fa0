#include "slab/kernels.h"

const lr_slab_kernels lr_cpu_slab = {.tidy_bytes = lr_cpu_tidy_bytes,
                                     .tidy = lr_cpu_tidy,
                                     .moments_bytes = lr_cpu_moments_bytes,
                                     .add_moments = lr_cpu_add_moments};
