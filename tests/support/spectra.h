/* What LAPACK says of a rectangular block, and blocks with known singular values. */
#ifndef TESTS_SUPPORT_SPECTRA_H
#define TESTS_SUPPORT_SPECTRA_H

#include "support/blocks.h"

/* R with a real diagonal that is not negative, computed in the given type. */
block lapack_r(const block *a, linrail_scalar computed_in);

/* The least-squares X, or for a wide A the least X. */
block lapack_solution(const block *a, const block *b);

/* The largest first. */
const double *singular_values(const block *a);

/* Of `count` values that fall evenly, on a logarithmic scale, from 1 to 1 / condition. */
double graded_value(double condition, int32_t index, int32_t count);

/* U S V^H with graded singular values and random U and V, rounded to the type. */
block graded_block(linrail_scalar scalar, int32_t rows, int32_t columns, double condition,
                   uint64_t seed);

#endif
