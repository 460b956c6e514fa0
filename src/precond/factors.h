/* Incomplete factors without fill, and the two sweeps that apply them. */
#ifndef LR_PRECOND_FACTORS_H
#define LR_PRECOND_FACTORS_H

#include "precond/preconditioner.h"
#include "triangular/sweep.h"

typedef struct lr_incomplete_factors {
    lr_transposition coloring; /* without an order, the rows keep their own */
    lr_incomplete_job job;
    lr_sweep lower;
    lr_sweep upper;
    void *between;
    void *solved;
} lr_incomplete_factors;

/* The matrix's pattern must be symmetric, with the whole diagonal. */
linrail_status lr_plan_factors(lr_preconditioner *m, const lr_csr *matrix, bool is_colored,
                               lr_incomplete_factors *factors);

/* Factors the matrix's latest values, with the least of a series of shifts that keeps the pivots.
 */
linrail_status lr_factor_incompletely(lr_preconditioner *m, bool is_definite,
                                      lr_incomplete_factors *factors);

/* z = (L U)^-1 r. Unless the factors are colored, z may name the row of each unknown. */
void lr_apply_factors(const lr_preconditioner *m, const lr_incomplete_factors *factors,
                      const void *r, lr_strided z, const int32_t *halt);

#endif
