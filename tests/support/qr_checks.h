/* Whether blocks are the factors of A = Q R. All checks fail on NaN. */
#ifndef TESTS_SUPPORT_QR_CHECKS_H
#define TESTS_SUPPORT_QR_CHECKS_H

#include "support/spectra.h"

enum {
    RATIO_LIMIT = 30 /* as in LAPACK's own tests */
};

/* Zeros below a diagonal that is real and not negative. */
void assert_is_triangular(const block *r);

/* The triangle, and LAPACK's ratios |R - Q^H A| / (m |A| eps) and |I - Q^H Q| / (m eps). */
void assert_are_factors(const block *a, const block *q, const block *r);

/* The triangle, and R^H R = A^H A relative to the columns' norms, which holds at any rank. Of a
 * matrix with thousands of columns, only the first k rows of that product are compared. */
void assert_is_r_of(const block *a, const block *r);

/* The triangle, and each column against LAPACK's R. A's leading square must be well conditioned. */
void assert_is_lapacks_r(const block *a, const block *r);

/* |found - expected| is at most this many epsilons of |expected|. */
void assert_is_near(const block *found, const block *expected, double epsilons);

#endif
