/* The seam's kernels for sparse triangular solves. All arrays lie on the device. */
#ifndef LR_BACKEND_TRIANGULAR_KERNELS_H
#define LR_BACKEND_TRIANGULAR_KERNELS_H

#include "backend/vector_kernels.h"

/* A triangle's rows in an order in which each needs only earlier ones. A row's place in that order
 * is its slot. */
typedef struct lr_sweep {
    int32_t size;
    int32_t levels;
    int64_t term_count; /* entries off the diagonal */
    const int32_t *rows;
    const int64_t *starts; /* of each slot's terms */
    const int32_t *needs;  /* for each term, the slot of its unknown */
    /* The matrix's entry for each term, and then for each slot's diagonal; -1 for a 1. */
    const int64_t *sources;
    void *values; /* laid out like `sources` */
} lr_sweep;

typedef struct lr_triangular_kernels {
    bool wants_levels; /* rows sorted by level, rather than in their own order */
    /* Fills the sweep's values from the matrix's. */
    void (*gather)(lr_device *device, const lr_sweep *sweep, const void *matrix_values);
    /* Solves for one column, with the sweep's values or their conjugates. `work` has room for
     * size + 1 values. */
    void (*solve)(lr_device *device, const lr_sweep *sweep, bool conjugates, lr_strided b,
                  lr_strided x, void *work);
} lr_triangular_kernels;

#endif
