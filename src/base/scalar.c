#include "base/scalar.h"

#include <complex.h>
#include <float.h>
#include <math.h>

#include "base/integers.h"

bool lr_is_complex(linrail_scalar scalar) {
    return scalar == LINRAIL_COMPLEX128 || scalar == LINRAIL_COMPLEX64;
}

bool lr_is_single(linrail_scalar scalar) {
    return scalar == LINRAIL_FLOAT32 || scalar == LINRAIL_COMPLEX64;
}

double lr_epsilon(linrail_scalar scalar) {
    return lr_is_single(scalar) ? FLT_EPSILON : DBL_EPSILON;
}

double lr_flop_weight(linrail_scalar scalar) {
    return lr_is_complex(scalar) ? 4 : 1;
}

size_t linrail_scalar_size(linrail_scalar scalar) {
    static const size_t sizes[LR_SCALAR_TYPES] = {8, 4, 16, 8};
    return (size_t)scalar < LR_SCALAR_TYPES ? sizes[scalar] : 0;
}

const char *linrail_scalar_name(linrail_scalar scalar) {
    static const char *const names[] = {"float64", "float32", "complex128", "complex64"};
    return (size_t)scalar < LR_SCALAR_TYPES ? names[scalar] : NULL;
}

const char *linrail_precision_name(linrail_precision precision) {
    static const char *const names[] = {"auto", "double", "single"};
    return (size_t)precision < LR_COUNT(names) ? names[precision] : NULL;
}

double lr_magnitude_at(linrail_scalar scalar, const void *values, int64_t entry) {
    if (scalar == LINRAIL_FLOAT64)
        return fabs(((const double *)values)[entry]);
    if (scalar == LINRAIL_FLOAT32)
        return fabsf(((const float *)values)[entry]);
    if (scalar == LINRAIL_COMPLEX128)
        return cabs(((const double complex *)values)[entry]);
    return cabs(((const float complex *)values)[entry]);
}
