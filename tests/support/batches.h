/* Matrices of one shape that follow one another in memory. */
#ifndef TESTS_SUPPORT_BATCHES_H
#define TESTS_SUPPORT_BATCHES_H

#include "support/qr_plans.h"

typedef struct batch_view {
    int32_t count;
    linrail_dense first;
    linrail_dense whole; /* side by side, or in row-major one below another */
} batch_view;

/* Different tame blocks of the case's shape. */
block *tame_matrices(const qr_case *c, int32_t count);

batch_view view_batch(const qr_case *c, const block *matrices, int32_t count, dense_form form);
batch_view blank_batch(const qr_case *c, int32_t rows, int32_t columns, int32_t count,
                       dense_form form);

/* Reads the matrices back, and fails if the gaps have been written to. */
const block *matrices_in(linrail_context *context, const batch_view *view);

#endif
