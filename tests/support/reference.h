/* Answers that owe nothing to the library. */
#ifndef TESTS_SUPPORT_REFERENCE_H
#define TESTS_SUPPORT_REFERENCE_H

#include <linrail/direct.h>

#include "support/models.h"

/* A X, summed in long double and rounded to double. */
block product(const model *a, const block *x);

/* |b - op(A) x| / (|op(A)| |x| + |b|) in the infinity norm and long double; the worst column. */
double backward_error(const model *a, linrail_operation operation, const block *b, const block *x);

/* The same for A X = B scaled to a unit diagonal, which a few large rows cannot dominate. */
double scaled_backward_error(const model *a, const block *b, const block *x);

typedef struct fill {
    int64_t nonzeros;
    double flops;
} fill;

/* Counts L entry by entry, where permutation[k] is the row that is eliminated k-th. */
fill count_fill(const model *a, const int32_t *permutation);

typedef struct dense_figures {
    double log_determinant;
    double condition; /* in the 1-norm, of the matrix scaled to a unit diagonal */
} dense_figures;

/* From LAPACK's dense Cholesky factorization. */
dense_figures lapack_figures(const model *a);

#endif
