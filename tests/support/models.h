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

/* A matrix without duplicates; unless it is LINRAIL_GENERAL, its lower triangle. Entry i < order is
 * diagonal i, which may be zero. A real symmetric matrix is LINRAIL_HERMITIAN. */
typedef struct model {
    linrail_scalar scalar;
    linrail_symmetry symmetry;
    int32_t order;
    int64_t count;
    int64_t capacity;
    triplet *entries;
    uint64_t seed;
} model;

model zero_model(linrail_scalar scalar, linrail_symmetry symmetry, int32_t order);

/* Adds an entry that the model lacks, or sets a diagonal one. */
void put_entry(model *a, int32_t row, int32_t column, double complex value);

/* Whether a stored entry stands for a second one too, and that one. */
bool has_mirror_image(const model *a, triplet stored);
triplet mirror_image(const model *a, triplet stored);

/* The same matrix as a general one, with both of its triangles. */
model written_out(const model *a);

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

/* Sets every diagonal entry to `on`, and every other stored one to `off`. */
model with_constants(model a, double on, double complex off);

/* The matrix of a CSR view in host memory, as the readers give it. */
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
