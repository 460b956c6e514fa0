/* The problem that both PCG examples solve: A x = ones, for the 5-point Laplacian on a square. */
#ifndef EXAMPLES_POISSON_H
#define EXAMPLES_POISSON_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __CUDACC__
#define ON_EITHER_DEVICE __host__ __device__
#else
#define ON_EITHER_DEVICE
#endif

enum {
    GRID = 64,
    ROWS = GRID * GRID,
    MOST_ITERATIONS = 100 /* too few without the preconditioner */
};

static const double TOLERANCE = 1e-8;

/* A lower triangle in CSR, with the diagonal last in each row. */
typedef struct lower_factor {
    int32_t offsets[ROWS + 1];
    int32_t indices[3 * ROWS];
    double values[3 * ROWS];
} lower_factor;

/* One entry of A x. */
static inline ON_EITHER_DEVICE double poisson_product(const double *x, int row) {
    double south = row >= GRID ? x[row - GRID] : 0;
    double west = row % GRID > 0 ? x[row - 1] : 0;
    double east = row % GRID < GRID - 1 ? x[row + 1] : 0;
    double north = row < ROWS - GRID ? x[row + GRID] : 0;
    return 4 * x[row] - south - west - east - north;
}

static inline void append_entry(lower_factor *l, int row, int column, double value) {
    int32_t entry = l->offsets[row + 1]++;
    l->indices[entry] = column;
    l->values[entry] = value;
}

/* Appends L[row, column] = A[row, column] / L[column, column], and returns its square. */
static inline double eliminate(lower_factor *l, int row, int column) {
    double value = -1 / l->values[l->offsets[column + 1] - 1];
    append_entry(l, row, column, value);
    return value * value;
}

/* IC(0). Neighbors on this grid have no neighbor in common, so only the diagonal is updated. */
static inline void incomplete_cholesky(lower_factor *l) {
    l->offsets[0] = 0;
    for (int row = 0; row < ROWS; row++) {
        double pivot = 4;
        l->offsets[row + 1] = l->offsets[row];
        if (row >= GRID)
            pivot -= eliminate(l, row, row - GRID);
        if (row % GRID > 0)
            pivot -= eliminate(l, row, row - 1);
        append_entry(l, row, row, sqrt(pivot));
    }
}

/* The iteration's own residual drifts from b - A x, so the verdict rests on a recomputed one. */
static inline int judge_solution(const double *x, int iterations) {
    double squares = 0;
    for (int row = 0; row < ROWS; row++)
        squares += pow(1 - poisson_product(x, row), 2);
    double residual = sqrt(squares / ROWS);
    printf("%d iterations, relative residual %.2e\n", iterations, residual);
    return residual <= TOLERANCE ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
