/* Seeded random numbers, and values of any scalar type held as double complex. */
#ifndef TESTS_SUPPORT_NUMBERS_H
#define TESTS_SUPPORT_NUMBERS_H

#include <complex.h>
#include <stdint.h>

#include "base/scalar.h"

/* Each draw advances `*seed`. */
int32_t random_below(uint64_t *seed, int32_t bound);
int32_t *random_permutation(uint64_t *seed, int32_t order);

/* Powers of two with exponents from `least` to `most`. */
const double *random_scales(uint64_t *seed, int32_t order, int32_t least, int32_t most);

/* Parts in (-1, 1), never zero, of so few bits that every type holds them and their sums. */
double complex random_value(uint64_t *seed, linrail_scalar scalar);

double complex load_value(const void *values, linrail_scalar scalar, int64_t position);
void store_value(void *values, linrail_scalar scalar, int64_t position, double complex value);

/* The larger of the two, or NaN if either is. */
long double worse(long double a, long double b);

/* The larger of a / b and b / a; NaN unless both are positive. */
double spread(double a, double b);

#endif
