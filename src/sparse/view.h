/* Checks and accessors for the caller's matrix views. */
#ifndef LR_SPARSE_VIEW_H
#define LR_SPARSE_VIEW_H

#include "base/arguments.h"
#include <linrail/matrix.h>

/* Copy a caller's view and check its fields, but not the arrays. `name` is for messages. The dense
 * copy has its leading dimension filled in. */
linrail_status lr_import_sparse(linrail_context *context, const char *name,
                                const linrail_sparse *theirs, linrail_sparse *ours);
linrail_status lr_import_square(linrail_context *context, const char *name,
                                const linrail_sparse *theirs, linrail_sparse *ours);
linrail_status lr_import_dense(linrail_context *context, const char *name,
                               const linrail_dense *theirs, linrail_dense *ours);

/* Check the offsets, and then the indices too, of an imported view that has them in host memory. */
linrail_status lr_check_offsets(linrail_context *context, const linrail_sparse *matrix);
linrail_status lr_check_pattern(linrail_context *context, const linrail_sparse *matrix);

/* The same for a block of a larger matrix's lines, which messages number as that matrix does. */
linrail_status lr_check_block_offsets(linrail_context *context, const linrail_sparse *matrix,
                                      int64_t first_line);
linrail_status lr_check_block_pattern(linrail_context *context, const linrail_sparse *matrix,
                                      int64_t first_line);

static inline size_t lr_index_size(int32_t index_type) {
    return index_type == LINRAIL_INDEX64 ? sizeof(int64_t) : sizeof(int32_t);
}

static inline int64_t lr_load_index(const void *array, int32_t index_type, int64_t position) {
    return index_type == LINRAIL_INDEX64 ? ((const int64_t *)array)[position]
                                         : ((const int32_t *)array)[position];
}

static inline void lr_store_index(void *array, int32_t index_type, int64_t position,
                                  int64_t value) {
    if (index_type == LINRAIL_INDEX64)
        ((int64_t *)array)[position] = value;
    else
        ((int32_t *)array)[position] = (int32_t)value;
}

/* What a plan may keep of a view. */
static inline linrail_sparse lr_without_arrays(linrail_sparse view) {
    view.offsets = NULL;
    view.indices = NULL;
    view.values = NULL;
    return view;
}

/* A line is a row of a CSR matrix or a column of a CSC matrix. */
static inline int64_t lr_line_count(const linrail_sparse *matrix) {
    return matrix->format == LINRAIL_CSR ? matrix->rows : matrix->columns;
}

/* These two count from zero, whatever the view's base. */
static inline int64_t lr_line_start(const linrail_sparse *matrix, int64_t line) {
    return lr_load_index(matrix->offsets, matrix->offset_type, line) - matrix->index_base;
}

static inline int64_t lr_entry_index(const linrail_sparse *matrix, int64_t entry) {
    return lr_load_index(matrix->indices, matrix->index_type, entry) - matrix->index_base;
}

/* Entry (i, j) of an imported dense view is value i * row_stride + j * column_stride. */
static inline int64_t lr_row_stride(const linrail_dense *matrix) {
    return matrix->layout == LINRAIL_ROW_MAJOR ? matrix->leading_dimension : 1;
}

static inline int64_t lr_column_stride(const linrail_dense *matrix) {
    return matrix->layout == LINRAIL_ROW_MAJOR ? 1 : matrix->leading_dimension;
}

#endif
