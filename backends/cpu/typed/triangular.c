/* Substitution in the rows' own order, which reads memory in one pass. */
#include "backend/triangular_kernels.h"
#include "base/context.h"
#include "typed/scalar.h"

enum {
    VALUES_PER_THREAD = 1 << 15
};

static void gather(lr_device *device, const lr_sweep *sweep, const void *matrix_values) {
    int64_t count = sweep->term_count + sweep->size;
    scalar *values = sweep->values;
#pragma omp parallel for num_threads(lr_threads_for(device->context, count, VALUES_PER_THREAD))
    for (int64_t term = 0; term < count; term++) {
        int64_t source = sweep->sources[term];
        values[term] = source < 0 ? 1 : ((const scalar *)matrix_values)[source];
    }
}

/* A complex divisor is brought to size 1 first, since its square may not be in range. */
static scalar divide(scalar value, scalar divisor) {
    if (!IS_COMPLEX)
        return value / divisor;
    real size = (real)magnitude(divisor);
    return value * conjugate(divisor / size) / size;
}

static void solve(lr_device *device, const lr_sweep *sweep, bool conjugates, lr_strided b,
                  lr_strided x, void *work) {
    (void)device;
    const scalar *values = sweep->values;
    scalar *solved = work;
    for (int32_t slot = 0; slot < sweep->size; slot++) {
        int64_t row = sweep->rows[slot];
        scalar given = ((const scalar *)b.values)[row * b.row_stride];
        /* conj(T) x = b is T conj(x) = conj(b). */
        scalar remainder = conjugates ? conjugate(given) : given;
        for (int64_t term = sweep->starts[slot]; term < sweep->starts[slot + 1]; term++)
            remainder -= values[term] * solved[sweep->needs[term]];
        solved[slot] = divide(remainder, values[sweep->term_count + slot]);
        ((scalar *)x.values)[row * x.row_stride] =
            conjugates ? conjugate(solved[slot]) : solved[slot];
    }
}

const lr_triangular_kernels TYPED(lr_cpu_triangular) = {.gather = gather, .solve = solve};
