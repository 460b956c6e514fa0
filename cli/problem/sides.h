/* Right-hand sides and solutions, in host memory and without gaps. New ones lie in the arena. */
#ifndef CLI_SIDES_H
#define CLI_SIDES_H

#include <complex.h>
#include <stdbool.h>

#include <linrail/matrix.h>

/* Zeros in the shape, type and layout of `pattern`. */
linrail_dense sides_like(const linrail_dense *pattern);

/* The same in another shape. */
linrail_dense sides_shaped(const linrail_dense *pattern, int64_t rows, int64_t columns);

double complex sides_entry(const linrail_dense *sides, int64_t row, int64_t column);

/* Copies `from` to the top left of `to`, whatever their types and layouts. */
void sides_assign(const linrail_dense *to, const linrail_dense *from);

/* A row-major copy of type `scalar`. */
linrail_dense sides_converted(const linrail_dense *b, linrail_scalar scalar);

/* op(A) times a vector of ones, for a matrix as the readers give it. */
linrail_dense sides_for_ones(const linrail_sparse *a, linrail_operation operation);

/* The first row with an entry that is not finite, counted from zero; or -1. */
int64_t sides_first_not_finite(const linrail_dense *sides);

bool sides_are_zero(const linrail_dense *sides);

/* The least 2-norm of a column that is not zero; infinite if there is none. */
double sides_least_norm(const linrail_dense *sides);

/* The largest distance of an entry from 1. */
double sides_distance_from_ones(const linrail_dense *x);

/* `b`, or a copy that suits a matrix of type `scalar`: in its precision, complex if either is. */
linrail_dense sides_suited_to(const linrail_dense *b, linrail_scalar scalar);

/* Suited sides as the plan takes them. To a real matrix a complex column is two real ones, which
 * keeps the factor at a quarter of the work and half the memory. */
linrail_dense sides_seen_as(const linrail_dense *suited, linrail_scalar scalar);

#endif
