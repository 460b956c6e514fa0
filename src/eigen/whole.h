/* The route for a matrix that LAPACK takes whole, on the host. */
#ifndef LR_EIGEN_WHOLE_H
#define LR_EIGEN_WHOLE_H

#include "eigen/solver.h"

linrail_status lr_solve_whole(lr_eigensolver *solver);

#endif
