#include "problem/scalars.h"

bool scalar_is_complex(linrail_scalar scalar) {
    return scalar == LINRAIL_COMPLEX128 || scalar == LINRAIL_COMPLEX64;
}

bool scalar_is_single(linrail_scalar scalar) {
    return scalar == LINRAIL_FLOAT32 || scalar == LINRAIL_COMPLEX64;
}

linrail_scalar scalar_type(bool is_complex, bool is_single) {
    if (is_complex)
        return is_single ? LINRAIL_COMPLEX64 : LINRAIL_COMPLEX128;
    return is_single ? LINRAIL_FLOAT32 : LINRAIL_FLOAT64;
}

double complex scalar_load(const void *values, linrail_scalar scalar, int64_t position) {
    if (scalar == LINRAIL_FLOAT64)
        return ((const double *)values)[position];
    if (scalar == LINRAIL_FLOAT32)
        return ((const float *)values)[position];
    if (scalar == LINRAIL_COMPLEX128)
        return ((const double complex *)values)[position];
    return ((const float complex *)values)[position];
}

void scalar_store(void *values, linrail_scalar scalar, int64_t position, double complex value) {
    if (scalar == LINRAIL_FLOAT64)
        ((double *)values)[position] = creal(value);
    else if (scalar == LINRAIL_FLOAT32)
        ((float *)values)[position] = (float)creal(value);
    else if (scalar == LINRAIL_COMPLEX128)
        ((double complex *)values)[position] = value;
    else
        ((float complex *)values)[position] = (float complex)value;
}
