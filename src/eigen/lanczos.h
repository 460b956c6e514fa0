/* A start for subspace iteration that often leaves it only the check. It needs a fifth of the
 * flops, but many more small steps, so it is for the host alone. */
#ifndef LR_EIGEN_LANCZOS_H
#define LR_EIGEN_LANCZOS_H

#include "eigen/solver.h"

/* Gives at least `width` Ritz vectors in the solver's store, of which the wanted ones have
 * converged. Gives no columns if the method does not suit the problem, or may have missed a pair.
 */
linrail_status lr_try_lanczos(lr_eigensolver *solver, int64_t width, lr_panel *vectors);

#endif
