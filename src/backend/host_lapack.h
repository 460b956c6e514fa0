/* Dense symmetric problems in host memory, which the CPU back end hands to LAPACK on one thread.
 * Each reads the upper triangle of its matrix. */
#ifndef LR_BACKEND_HOST_LAPACK_H
#define LR_BACKEND_HOST_LAPACK_H

#include "backend/pca_kernels.h"

/* Puts R^-1 in the upper triangle of G = R^T R. False if G is not positive definite. */
bool lr_invert_cholesky_factor(lr_panel gram);

typedef struct lr_dense_eigenproblem {
    lr_panel matrix;  /* is overwritten */
    lr_panel vectors; /* its columns say how many pairs are wanted; it may lie over the matrix */
    double *values;   /* falling */
    /* Finds only these pairs, by inverse iteration. That is faster for a few, but less sure. */
    bool selects;
} lr_dense_eigenproblem;

/* If LAPACK fails, the values are NaN. */
linrail_status lr_solve_dense_eigenproblem(linrail_context *context,
                                           const lr_dense_eigenproblem *problem);

#endif
