/* One value of any scalar type, so that readers and writers are compiled once. */
#ifndef LR_IO_VALUE_H
#define LR_IO_VALUE_H

#include <math.h>
#include <stdbool.h>

#include <linrail/matrix.h>

typedef struct lr_value {
    double real;
    double imaginary;
} lr_value;

static inline lr_value lr_load_value(const void *values, linrail_scalar scalar, int64_t position) {
    const double *doubles = values;
    const float *floats = values;
    switch (scalar) {
    case LINRAIL_FLOAT64:
        return (lr_value){doubles[position], 0};
    case LINRAIL_FLOAT32:
        return (lr_value){floats[position], 0};
    case LINRAIL_COMPLEX128:
        return (lr_value){doubles[2 * position], doubles[2 * position + 1]};
    default:
        return (lr_value){floats[2 * position], floats[2 * position + 1]};
    }
}

static inline void lr_store_value(void *values, linrail_scalar scalar, int64_t position,
                                  lr_value value) {
    double *doubles = values;
    float *floats = values;
    switch (scalar) {
    case LINRAIL_FLOAT64:
        doubles[position] = value.real;
        break;
    case LINRAIL_FLOAT32:
        floats[position] = (float)value.real;
        break;
    case LINRAIL_COMPLEX128:
        doubles[2 * position] = value.real;
        doubles[2 * position + 1] = value.imaginary;
        break;
    default:
        floats[2 * position] = (float)value.real;
        floats[2 * position + 1] = (float)value.imaginary;
    }
}

/* Whether the value is finite once it is rounded to `scalar`. */
static inline bool lr_value_fits(lr_value value, linrail_scalar scalar) {
    const double rounds_to_float_infinity = 0x1.ffffffp127;
    bool is_single = scalar == LINRAIL_FLOAT32 || scalar == LINRAIL_COMPLEX64;
    double bound = is_single ? rounds_to_float_infinity : INFINITY;
    return fabs(value.real) < bound && fabs(value.imaginary) < bound;
}

static inline bool lr_value_is_zero(lr_value value) {
    return value.real == 0 && value.imaginary == 0;
}

/* What a symmetric or Hermitian matrix holds across the diagonal from `value`. */
static inline lr_value lr_mirror_value(lr_value value, linrail_symmetry symmetry) {
    bool conjugates = symmetry == LINRAIL_HERMITIAN && value.imaginary != 0;
    return (lr_value){value.real, conjugates ? -value.imaginary : value.imaginary};
}

#endif
