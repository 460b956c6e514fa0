/* Values of any of the four scalar types, seen as double complex. */
#ifndef CLI_SCALARS_H
#define CLI_SCALARS_H

#include <complex.h>
#include <stdbool.h>

#include <linrail/matrix.h>

bool scalar_is_complex(linrail_scalar scalar);
bool scalar_is_single(linrail_scalar scalar);
linrail_scalar scalar_type(bool is_complex, bool is_single);

double complex scalar_load(const void *values, linrail_scalar scalar, int64_t position);

/* A real type keeps the real part. */
void scalar_store(void *values, linrail_scalar scalar, int64_t position, double complex value);

#endif
