/* Matrices that Cholesky cannot factor. */
#ifndef TESTS_SUPPORT_INDEFINITE_H
#define TESTS_SUPPORT_INDEFINITE_H

#include "support/models.h"

/* These three draw new values of the given symmetry on the pattern of a positive definite model. */

/* The diagonal is dominant and has any signs, so every order of pivots will do. */
model signed_variant(const model *pattern, linrail_symmetry symmetry);
/* Most rows have a zero diagonal and one dominant entry elsewhere, which a matching finds. */
model paired_variant(const model *pattern, linrail_symmetry symmetry);
/* The same zeros, and nothing is dominant. It may be ill-conditioned or singular. */
model wild_variant(const model *pattern, linrail_symmetry symmetry);

/* A general matrix: A's rows in a random order, which leaves the pattern unsymmetric. */
model with_rows_shuffled(const model *a);

/* diag(rows) A diag(columns). Unless A is general, the two must be equal. */
model scaled_model(const model *a, const double *rows, const double *columns);

/* Hermitian, of order 3 `traps` and with `traps` negative eigenvalues. Each trap is a singular
 * 2 x 2 block of ones, tied to its own row of a last dense block by an entry between 2^-depth and
 * 1/2. No matching avoids the zero pivots in the natural order. The condition is about 4^depth. */
model trap_model(linrail_scalar scalar, int32_t traps, int32_t depth);

/* A paired variant whose pairs and wild scaling depend on the seed, so that no matching for one
 * seed will do for another. */
model upheaved_variant(const model *pattern, linrail_symmetry symmetry, uint64_t seed);

/* Ones plus 2^-30 on the diagonal: positive definite, but singular in single precision. */
model fragile_model(linrail_scalar scalar, int32_t order);

#endif
