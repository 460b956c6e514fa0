/* Matrices and vectors as the tests know them, apart from any way of storing them. Their memory
 * lasts until the case or the test ends. */
#ifndef TESTS_SUPPORT_MODELS_H
#define TESTS_SUPPORT_MODELS_H

#include "support/numbers.h"

typedef struct triplet {
    int32_t row;
    int32_t column;
    double complex value;
} triplet;

/* The lower triangle of a Hermitian matrix, without duplicates. Entry i < order is diagonal i. */
typedef struct model {
    linrail_scalar scalar;
    int32_t order;
    int64_t count;
    int64_t capacity;
    triplet *entries;
    uint64_t seed;
} model;

/* These have random values and a dominant diagonal, and so are positive definite. */
model diagonal_model(linrail_scalar scalar, int32_t order);
model tridiagonal_model(linrail_scalar scalar, int32_t order);
model dense_model(linrail_scalar scalar, int32_t order);
model arrow_model(linrail_scalar scalar, int32_t order); /* its last row is full */
model square_mesh_model(linrail_scalar scalar, int32_t side);
model cubic_mesh_model(linrail_scalar scalar, int32_t side);
/* Dense blocks of 3/4 `size`, `size` and 5/4 `size` rows, joined only by a last one of `size`. */
model clover_model(linrail_scalar scalar, int32_t size);
/* `leaves` rows that each touch a few rows of a last dense block. */
model burr_model(linrail_scalar scalar, int32_t leaves);
/* Many components: meshes of growing size, with lone rows among them. */
model islands_model(linrail_scalar scalar, int32_t islands);
/* About `degree` entries left of the diagonal in each row. */
model random_model(linrail_scalar scalar, int32_t order, int32_t degree, uint64_t seed);

/* The same pattern with other values. */
model redrawn(const model *a);

/* The lower triangle of a CSR view in host memory that has its whole diagonal. */
model model_of(const linrail_sparse *view);

/* A dense matrix, by columns and without gaps. */
typedef struct block {
    linrail_scalar scalar;
    int32_t rows;
    int32_t columns;
    double complex *values;
} block;

block zero_block(linrail_scalar scalar, int32_t rows, int32_t columns);
block random_block(const model *a, int32_t columns);

static inline int64_t block_size(const block *b) {
    return (int64_t)b->rows * b->columns;
}

static inline double complex *block_column(const block *b, int32_t column) {
    return b->values + (int64_t)column * b->rows;
}

#endif
