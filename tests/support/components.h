/* PCA plans, and LAPACK's SVD of the explicit Z to hold them against. */
#ifndef TESTS_SUPPORT_COMPONENTS_H
#define TESTS_SUPPORT_COMPONENTS_H

#include "support/outcomes.h"
#include "support/storage.h"

typedef struct plain_pca {
    table x;
    table z;
    bool is_scaled;
    const column_facts *columns; /* of x */
    double *centers;
    double *ceilings;
    double *singular_values; /* the largest first */
    table vectors;           /* the right singular vectors, as rows */
} plain_pca;

/* Reads `scale` and `clip`. */
plain_pca plain_pca_of(const table *x, linrail_pca_options options);

/* Checks all of a result. A vector is compared with LAPACK's as far as its gap determines it. */
void assert_is_pca(const plain_pca *expected, const linrail_pca_result *result);

/* The scores are Z V, for the result's own centers, scales, ceilings and loadings. */
void assert_are_scores(const table *x, const linrail_pca_result *result, const table *scores);

/* Until the case or the test ends. `struct_size` is filled in. */
linrail_pca *new_pca(linrail_context *context, linrail_pca_options options);

linrail_pca_result pca_result(const linrail_pca *plan);
linrail_report pca_report(linrail_pca *plan);
table pca_scores(linrail_context *context, linrail_pca *plan, storage form);

/* Fits the expected matrix in this form, and checks the result and the scores. */
void assert_fits(linrail_context *context, linrail_pca *plan, const plain_pca *expected,
                 storage form);

#endif
