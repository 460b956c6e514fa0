/* The block of a subspace iteration: locked eigenvectors V, and active columns X orthogonal to
 * them. Both stand in the order of falling values. */
#ifndef LR_EIGEN_BLOCK_H
#define LR_EIGEN_BLOCK_H

#include "eigen/solver.h"

typedef struct lr_eigenblock {
    lr_eigensolver *solver;
    int64_t width;   /* of V and X together; even */
    lr_panel locked; /* has room for all wanted vectors, and zeros there */
    lr_panel active;
    lr_panel images; /* A X, whenever the values are new */
    lr_panel spare;
    double *small; /* on the device: width + 2 rows of the width */
    /* These lie on the host, and the last two have an entry for each column of V and then of X. */
    double *staged; /* twice as large as `small` */
    double *values;
    double *residuals; /* as of the last Rayleigh-Ritz step */
} lr_eigenblock;

/* Gives this width to a block that has an even number of columns, or none. The new columns are
 * random, and all become active. */
linrail_status lr_widen_block(lr_eigenblock *block, int64_t width);

/* x -= V V^T x */
void lr_deflate(lr_eigenblock *block, lr_panel x);

/* Makes each active column orthogonal to all before it, and of norm one: to rounding, or else to
 * about 1e-11. Columns that depend on earlier ones become random. */
linrail_status lr_orthonormalize(lr_eigenblock *block, bool to_rounding);

/* Takes the active columns' Rayleigh quotients as their values. */
linrail_status lr_estimate_values(lr_eigenblock *block);

/* Turns the active columns into Ritz vectors, and measures their residuals. */
linrail_status lr_rayleigh_ritz(lr_eigenblock *block);

/* Locks the first active columns. */
void lr_lock_columns(lr_eigenblock *block, int64_t count);

/* Writes the result, whose last pairs are still active. */
linrail_status lr_deliver_pairs(lr_eigenblock *block);

static inline void lr_swap_panels(lr_panel *one, lr_panel *other) {
    lr_panel first = *one;
    *one = *other;
    *other = first;
}

#endif
