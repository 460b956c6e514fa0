/* Facts about the four scalar types, for code that is compiled once. */
#ifndef LR_BASE_SCALAR_H
#define LR_BASE_SCALAR_H

#include <stdbool.h>

#include <linrail/matrix.h>

enum {
    LR_SCALAR_TYPES = 4
};

bool lr_is_complex(linrail_scalar scalar);
bool lr_is_single(linrail_scalar scalar);

/* The gap between 1 and the next number. */
double lr_epsilon(linrail_scalar scalar);

/* Of one of the values in a host array. */
double lr_magnitude_at(linrail_scalar scalar, const void *values, int64_t entry);

/* Real flops in one flop of this type. */
double lr_flop_weight(linrail_scalar scalar);

#endif
