/* The checks that the tests of L D L^T and LU share. */
#ifndef TESTS_SUPPORT_PIVOTED_H
#define TESTS_SUPPORT_PIVOTED_H

#include "support/facts.h"
#include "support/indefinite.h"
#include "support/solver.h"

/* L D L^T for either symmetry, and LU for a general matrix. */
linrail_direct_method pivoted_method(linrail_symmetry symmetry);

/* The matrix has no zero eigenvalue and this many negative ones. With -1, none may be reported. */
void assert_inertia(const solver *s, int64_t negative);

/* Checks the determinant's logarithm and sign as closely as the factors' precision allows. */
void assert_determinant(const solver *s, const facts *expected);

/* Checks the inertia, and unless pivots were perturbed, the determinant. */
void assert_facts(const solver *s, const facts *expected);

/* The latest solve owed nothing to the safe path, which could otherwise hide a broken fast one. */
void assert_took_the_fast_path(const solver *s);

/* The solver's matrix is found singular, or is solved with a warning that it is. Only Cholesky may
 * then give an inertia. */
void assert_is_no_plain_success(const solver *s);

/* Runs `check` as one case for each shape in each type and each symmetry that the type has. It
 * gets the positive definite shape, of which it makes a variant. */
void check_variants(linrail_context *context, const shape *shapes, size_t count,
                    void (*check)(linrail_context *context, const model *pattern,
                                  linrail_symmetry symmetry));

#endif
