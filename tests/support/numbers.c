#include "support/numbers.h"

#include <math.h>

#include "support/cleanup.h"

/* SplitMix64, which gives unrelated streams even for neighboring seeds. */
int32_t random_below(uint64_t *seed, int32_t bound) {
    *seed += 0x9e3779b97f4a7c15U;
    uint64_t bits = *seed;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return (int32_t)((bits ^ (bits >> 31)) % (uint64_t)bound);
}

int32_t *random_permutation(uint64_t *seed, int32_t order) {
    int32_t *permutation = SCRATCH(int32_t, order);
    for (int32_t next = 0; next < order; next++) {
        int32_t position = random_below(seed, next + 1);
        permutation[next] = permutation[position];
        permutation[position] = next;
    }
    return permutation;
}

const double *random_scales(uint64_t *seed, int32_t order, int32_t least, int32_t most) {
    double *scales = SCRATCH(double, order);
    for (int32_t row = 0; row < order; row++)
        scales[row] = ldexp(1, least + random_below(seed, most - least + 1));
    return scales;
}

static double random_part(uint64_t *seed) {
    return (2 * random_below(seed, 256) - 255) / 256.0;
}

double complex random_value(uint64_t *seed, linrail_scalar scalar) {
    double real = random_part(seed);
    return lr_is_complex(scalar) ? real + I * random_part(seed) : real;
}

double complex load_value(const void *values, linrail_scalar scalar, int64_t position) {
    switch (scalar) {
    case LINRAIL_FLOAT64:
        return ((const double *)values)[position];
    case LINRAIL_FLOAT32:
        return ((const float *)values)[position];
    case LINRAIL_COMPLEX128:
        return ((const double complex *)values)[position];
    default:
        return ((const float complex *)values)[position];
    }
}

void store_value(void *values, linrail_scalar scalar, int64_t position, double complex value) {
    if (scalar == LINRAIL_FLOAT64)
        ((double *)values)[position] = creal(value);
    else if (scalar == LINRAIL_FLOAT32)
        ((float *)values)[position] = (float)creal(value);
    else if (scalar == LINRAIL_COMPLEX128)
        ((double complex *)values)[position] = value;
    else
        ((float complex *)values)[position] = (float complex)value;
}

long double worse(long double a, long double b) {
    return isnan(a) || a > b ? a : b;
}

double spread(double a, double b) {
    return a > 0 && b > 0 ? (double)worse(a / b, b / a) : NAN;
}
