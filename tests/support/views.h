/* Stores the tests' matrices in each of the ways that a caller may. A zeroed form is the plainest:
 * for a sparse matrix, the lower triangle as CSR in host memory. A general one is stored whole. */
#ifndef TESTS_SUPPORT_VIEWS_H
#define TESTS_SUPPORT_VIEWS_H

#include "support/devices.h"
#include "support/models.h"

typedef enum triangles {
    LOWER_TRIANGLE,
    UPPER_TRIANGLE,
    BOTH_TRIANGLES
} triangles;

typedef struct sparse_form {
    triangles stored;
    linrail_symmetry symmetry; /* with one triangle, LINRAIL_GENERAL becomes the model's own */
    linrail_sparse_format format;
    linrail_index_type offset_type;
    linrail_index_type index_type;
    int32_t index_base;
    linrail_memory index_memory;
    linrail_memory value_memory;
    bool is_shuffled;
    bool has_duplicates;
    bool has_stray_zeros;     /* stored zeros that have no mirror image */
    bool omits_zero_diagonal; /* the pattern then depends on the values */
} sparse_form;

typedef struct dense_form {
    linrail_layout layout;
    linrail_memory memory;
    int32_t gap; /* values between one column (or row) and the next; they hold NaN */
} dense_form;

/* Models of one pattern give views of one pattern. */
linrail_sparse sparse_view(linrail_context *context, const model *a, sparse_form form);

/* Overwrites entry (row, column), counted from zero, of a CSR view in host memory. */
void overwrite_entry(const linrail_sparse *view, int32_t row, int32_t column, double complex value);

linrail_dense dense_view(linrail_context *context, const block *b, dense_form form);

/* A view of b's shape, full of NaN. */
linrail_dense blank_view(linrail_context *context, const block *b, dense_form form);

/* Reads a view back, and fails if its gaps have been written to. */
block block_of(linrail_context *context, const linrail_dense *view);

void assert_same_bits(const block *one, const block *other);

#endif
