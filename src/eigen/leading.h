/* The leading eigenpairs of a symmetric positive semidefinite matrix, to a checked residual. */
#ifndef LR_EIGEN_LEADING_H
#define LR_EIGEN_LEADING_H

#include "backend/devices.h"
#include "backend/pca_kernels.h"

/* out = A x, on the device. The panels do not overlap. */
typedef linrail_status lr_apply_symmetric(void *data, lr_panel x, lr_panel out);

/* Its largest eigenvalue lies between 1e-20 and 1e20, or is zero. */
typedef struct lr_symmetric {
    lr_device *device;
    int64_t size;
    lr_panel matrix;           /* all of it, on the device, which stays as it is; or no values, */
    lr_apply_symmetric *apply; /* and this instead */
    void *data;
    double flops_per_vector; /* of `apply` */
    double
        least_norm; /* a product's rounding is that of a matrix of this norm, if that is larger */
} lr_symmetric;

/* Set the first four fields. Both arrays lie in host memory. */
typedef struct lr_eigenpairs {
    int64_t count; /* from 1 to the size */
    /* Each |A v - lambda v| is at most tolerance * lambda, or within the products' rounding. */
    double tolerance;
    double *values;  /* falling, and not negative */
    double *vectors; /* size x count, row-major without gaps; orthonormal */

    double residual; /* the largest, as measured on A itself, over the largest value; or 0 */
    double rounding; /* the residual that rounding alone may leave */
    int64_t products;
    double flops;
    bool is_full; /* LAPACK took the whole matrix on the host: it was small, or iteration stalled */
} lr_eigenpairs;

/* A finite matrix always succeeds; an operator may give LINRAIL_NOT_CONVERGED. Progress is of the
 * stage "pca". */
linrail_status lr_leading_eigenpairs(const lr_symmetric *a, lr_eigenpairs *pairs);

#endif
