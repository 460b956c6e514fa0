#ifndef LR_TRIANGULAR_SWEEP_H
#define LR_TRIANGULAR_SWEEP_H

#include "backend/triangular_kernels.h"
#include "sparse/pattern.h"

typedef struct lr_sweep_form {
    bool is_lower;      /* the triangle that is solved with, after any transposition */
    bool is_transposed; /* whether its entries are the matrix's mirror entries */
    bool is_unit;
    bool by_levels;
    bool may_be_padded; /* by the mirror images of entries in the other triangle */
} lr_sweep_form;

/* Builds a sweep's lists in host memory. It has no values yet. */
linrail_status lr_build_sweep(lr_pool *pool, const lr_pattern *pattern, lr_sweep_form form,
                              lr_sweep *sweep);

#endif
