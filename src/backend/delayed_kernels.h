/* The safe path: multifrontal L D L^T and LU with threshold pivoting, on the host. It follows the
 * same tree of fronts as the fast path, but a front may eliminate fewer columns than it is offered,
 * and passes the others on to its parent. So its memory is its own, and grows as needed. */
#ifndef LR_BACKEND_DELAYED_KERNELS_H
#define LR_BACKEND_DELAYED_KERNELS_H

#include "backend/direct_kernels.h"

typedef struct lr_delayed_factors lr_delayed_factors;

typedef struct lr_delayed_findings {
    int64_t
        nonzeros; /* these two count what was done, as linrail_direct_result's do, but are not */
    double flops; /* weighted for complex numbers */
    int64_t delayed_pivots;
    int64_t zero_pivots;     /* in columns that were zero throughout */
    int32_t first_zero_step; /* a column step */
    /* Of the scaled and permuted matrix, leaving out zero pivots, as in lr_factors. */
    double log_determinant;
    double half_turns;
} lr_delayed_findings;

typedef struct lr_delayed_kernels {
    /* Of `analysis` it reads `kind`, `matrix`, `rows`, `columns`, `children`, `front_of`,
     * `update_rows`, `positions`, and the fields of `fronts` up to `first_update`. These must
     * outlive the factors. `*factors` is NULL or an earlier result, whose memory is used again;
     * after a failure it can be used or destroyed. The bits do not depend on the thread count. */
    linrail_status (*factor)(lr_device *host, const lr_factors *analysis, int32_t front_count,
                             lr_delayed_factors **factors, lr_delayed_findings *findings);
    /* As lr_direct_kernels' solve, for factors without zero pivots. */
    linrail_status (*solve)(lr_device *host, lr_delayed_factors *factors, bool adjoint,
                            int32_t width, void *x);
    /* Accepts NULL. */
    void (*destroy)(lr_device *host, lr_delayed_factors *factors);
} lr_delayed_kernels;

#endif
