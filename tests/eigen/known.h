/* Symmetric matrices with known eigenvalues, and what the eigensolver must give for them. */
#ifndef TESTS_EIGEN_KNOWN_H
#define TESTS_EIGEN_KNOWN_H

#include <float.h>

#include "backend/store.h"
#include "eigen/leading.h"
#include "panels.h"

typedef double spectrum(int64_t index, int64_t size); /* falling */

typedef struct known {
    linrail_context *context;
    int64_t size;
    double *values;
    twin matrix;
} known;

/* A = H A H, with H = I - 2 u u^T for a random unit u. */
static inline void reflect(lr_panel a, uint64_t *seed) {
    int64_t size = a.rows;
    double *u = random_reals(seed, size);
    double *w = SCRATCH(double, size);
    double square = 0;
    double form = 0;
    for (int64_t row = 0; row < size; row++) {
        for (int64_t column = 0; column < size; column++)
            w[row] += *at(a, row, column) * u[column];
        square += u[row] * u[row];
        form += u[row] * w[row];
    }
    for (int64_t row = 0; row < size; row++)
        w[row] = 2 * (w[row] - form / square * u[row]) / square;
    for (int64_t row = 0; row < size; row++)
        for (int64_t column = row; column < size; column++) {
            *at(a, row, column) -= u[row] * w[column] + w[row] * u[column];
            *at(a, column, row) = *at(a, row, column);
        }
}

/* Without reflections it is diagonal, so that its products have exact zeros. */
static inline known known_matrix(linrail_context *context, spectrum *value_at, int64_t size,
                                 int reflections) {
    uint64_t seed = 1;
    known a = {.context = context, .size = size, .values = SCRATCH(double, size)};
    lr_panel host = blank_panel(size, size);
    const int32_t *places = random_permutation(&seed, (int32_t)size);
    for (int64_t index = 0; index < size; index++) {
        a.values[index] = value_at(index, size);
        memset(at(host, places[index], 0), 0, (size_t)size * sizeof(double));
        *at(host, places[index], places[index]) = a.values[index];
    }
    for (int round = 0; round < reflections; round++)
        reflect(host, &seed);
    a.matrix = twin_of(context, host);
    return a;
}

static inline void assert_aligned(lr_panel panel) {
    assert_true((uintptr_t)panel.values % 16 == 0 && panel.pitch % 2 == 0);
    assert_true(panel.columns > 0 && panel.columns <= panel.pitch);
}

static inline linrail_status apply_known(void *data, lr_panel x, lr_panel out) {
    const known *a = data;
    lr_device *device = device_of(a->context);
    assert_aligned(x);
    assert_aligned(out);
    lr_store store = {.device = device};
    lr_panel_product job = {.c = out, .weight = 1, .a = a->matrix.device, .b = x};
    job.work = lr_store_take(&store, device->pca->multiply_bytes(device, &job), 1);
    if (job.work)
        device->pca->multiply(device, &job);
    lr_store_release(&store);
    return job.work ? LINRAIL_OK : LINRAIL_OUT_OF_MEMORY;
}

static inline lr_symmetric symmetric_of(known *a, bool is_operator) {
    lr_symmetric matrix = {.device = device_of(a->context), .size = a->size};
    if (!is_operator) {
        matrix.matrix = a->matrix.device;
        return matrix;
    }
    matrix.apply = apply_known;
    matrix.data = a;
    matrix.flops_per_vector = 2 * (double)(a->size * a->size);
    return matrix;
}

static inline lr_eigenpairs wanted_pairs(int64_t size, int64_t count, double tolerance) {
    return (lr_eigenpairs){.count = count,
                           .tolerance = tolerance,
                           .values = SCRATCH(double, count),
                           .vectors = scratch(size * count, sizeof(double))};
}

static inline void assert_orthonormal(lr_panel vectors) {
    long double error = 0;
    for (int64_t one = 0; one < vectors.columns; one++)
        for (int64_t other = 0; other <= one; other++) {
            double sum = 0;
            for (int64_t row = 0; row < vectors.rows; row++)
                sum += *at(vectors, row, one) * *at(vectors, row, other);
            error = worse(error, fabs(sum - (one == other)));
        }
    assert_at_most((double)error, 1e-13);
}

static inline double residual_of(lr_panel a, lr_panel vectors, int64_t pair, double value) {
    double squares = 0;
    for (int64_t row = 0; row < a.rows; row++) {
        double sum = -value * *at(vectors, row, pair);
        for (int64_t column = 0; column < a.rows; column++)
            sum += *at(a, row, column) * *at(vectors, column, pair);
        squares += sum * sum;
    }
    return sqrt(squares);
}

/* Orthonormal vectors with small residuals and the right values span the right space. */
static inline void check_pairs(const known *a, const lr_eigenpairs *pairs) {
    lr_panel vectors = {pairs->vectors, a->size, pairs->count, pairs->count};
    double rounding = 128 * DBL_EPSILON * a->values[0];
    long double largest = 0;
    assert_orthonormal(vectors);
    for (int64_t pair = 0; pair < pairs->count; pair++) {
        double value = pairs->values[pair];
        double bound = pairs->tolerance * a->values[pair] + rounding;
        assert_true(value >= 0 && (pair == 0 || value <= pairs->values[pair - 1]));
        assert_at_most(fabs(value - a->values[pair]), bound);
        double residual = residual_of(a->matrix.host, vectors, pair, value);
        assert_at_most(residual, bound);
        largest = worse(largest, residual);
    }
    assert_at_most(fabs(pairs->residual * pairs->values[0] - (double)largest), rounding / 4);
}

#endif
