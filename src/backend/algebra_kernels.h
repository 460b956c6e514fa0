/* The seam's kernels that build one sparse matrix from others. All arrays lie on the device. */
#ifndef LR_BACKEND_ALGEBRA_KERNELS_H
#define LR_BACKEND_ALGEBRA_KERNELS_H

#include "backend/sparse_kernels.h"

/* Compressed rows, sorted and without duplicates. */
typedef struct lr_csr {
    int32_t rows;
    int32_t columns;
    int64_t entries;
    int64_t longest; /* no row has more entries */
    int64_t *starts;
    int32_t *indices;
    void *values;
} lr_csr;

LR_INLINE lr_graph lr_pattern_of(const lr_csr *matrix) {
    lr_graph pattern = {matrix->rows, matrix->starts, matrix->indices};
    return pattern;
}

LR_INLINE int64_t lr_row_length(const lr_csr *matrix, int64_t row) {
    return matrix->starts[row + 1] - matrix->starts[row];
}

LR_INLINE int64_t lr_average_length(const lr_csr *matrix) {
    return lr_divide_up(matrix->entries, lr_max(1, matrix->rows));
}

/* The entry at (row, column), or -1. */
LR_INLINE int64_t lr_entry_at(const lr_csr *matrix, int64_t row, int64_t column) {
    lr_graph pattern = lr_pattern_of(matrix);
    return lr_find_entry(&pattern, (int32_t)row, (int32_t)column);
}

/* A stable sort of items by keys in [0, range). */
typedef struct lr_sorting {
    int64_t count;
    int64_t range;
    const int32_t *keys;
    const int32_t *items;
    int32_t *sorted_keys;
    int32_t *sorted_items;
} lr_sorting;

/* product = left right. An entry of `left` with a negative index is absent. */
typedef struct lr_multiplication {
    lr_csr left;
    lr_csr right;
    lr_csr product;
    const int64_t *wanted; /* optional row starts: where their row is empty, so is the product's */
    void *work;
} lr_multiplication;

/* Each `work` has the room that the function before it asks for. */
typedef struct lr_integer_kernels {
    int64_t (*scan_bytes)(lr_device *device, int64_t length);
    /* Replaces counts[0, length] by their running totals before each. */
    void (*scan)(lr_device *device, int64_t *counts, int64_t length, void *work);
    int64_t (*sort_bytes)(lr_device *device, const lr_sorting *sorting);
    void (*sort)(lr_device *device, const lr_sorting *sorting, void *work);
    int64_t (*multiplication_bytes)(lr_device *device, const lr_multiplication *job,
                                    size_t value_size);
    /* Writes the length of each of the product's rows to its `starts`. */
    void (*count_product)(lr_device *device, const lr_multiplication *job);
} lr_integer_kernels;

typedef struct lr_algebra_kernels {
    /* Fills in the product's indices and values. */
    void (*multiply)(lr_device *device, const lr_multiplication *job);
} lr_algebra_kernels;

#endif
