/* Model problems for iterative solves. All their values are exact in every type. */
#ifndef TESTS_SUPPORT_PROBLEMS_H
#define TESTS_SUPPORT_PROBLEMS_H

#include "support/models.h"

/* The 5-point and 27-point stencils, with Dirichlet boundaries. */
model laplacian_model(linrail_scalar scalar, int32_t side);
model hex27_model(linrail_scalar scalar, int32_t side);

/* The 5-point stencil with a wind; a general matrix. */
model convection_model(linrail_scalar scalar, int32_t side);

/* A plane lattice of springs, `height` by 8 `height` nodes of two unknowns, held at one end. */
model truss_model(linrail_scalar scalar, int32_t height);
block rigid_body_modes(const model *truss, int32_t height);

/* About `degree` entries left of the diagonal in each row, at any distance, in linear time. */
model scattered_model(linrail_scalar scalar, int32_t order, int32_t degree);

/* A chain, and in it a row of about 1,000 entries in every 4,000 and of 40 in every 50. */
model uneven_model(linrail_scalar scalar, int32_t order);

/* A square mesh whose first, middle and last rows each touch a third of all rows. */
model hub_model(linrail_scalar scalar, int32_t side);

/* The Laplacian of a Hermitian model's graph, plus `shift` on the diagonal. */
model graph_laplacian(const model *pattern, double shift);

/* A general matrix with an unsymmetric pattern, as dominant as the Hermitian one it is made of. */
model unsymmetric_variant(const model *a);

/* P A P^T for a random permutation. */
model with_unknowns_shuffled(const model *a);

/* 2^exponent times the matrix or the block. */
model magnified_model(const model *a, int exponent);
block magnified_block(const block *b, int exponent);

/* A X for a random X, rounded to the matrix's type. */
block consistent_block(const model *a, int32_t columns);

#endif
