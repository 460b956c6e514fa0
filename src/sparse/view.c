#include "sparse/view.h"

#include <inttypes.h>

#include "base/context.h"
#include "base/integers.h"

enum {
    ENTRIES_PER_THREAD = 1 << 16
};

static linrail_status check_present(linrail_context *context, const char *name, const void *view) {
    return view ? LINRAIL_OK : LR_FAIL(context, LINRAIL_INVALID_INPUT, "%s is NULL", name);
}

linrail_status lr_import_sparse(linrail_context *context, const char *name,
                                const linrail_sparse *theirs, linrail_sparse *ours) {
    LR_TRY(check_present(context, name, theirs));
    LR_TRY(lr_import_struct(context, name, theirs, ours, sizeof *ours));
    LR_TRY(lr_check_range(context, name, "rows", ours->rows, INT32_MAX - 1));
    LR_TRY(lr_check_range(context, name, "columns", ours->columns, INT32_MAX - 1));
    LR_TRY(lr_check_range(context, name, "scalar", ours->scalar, LINRAIL_COMPLEX64));
    LR_TRY(lr_check_range(context, name, "format", ours->format, LINRAIL_CSC));
    LR_TRY(lr_check_range(context, name, "symmetry", ours->symmetry, LINRAIL_HERMITIAN));
    LR_TRY(lr_check_range(context, name, "index_base", ours->index_base, 1));
    LR_TRY(lr_check_range(context, name, "offset_type", ours->offset_type, LINRAIL_INDEX64));
    LR_TRY(lr_check_range(context, name, "index_type", ours->index_type, LINRAIL_INDEX64));
    LR_TRY(lr_check_range(context, name, "index_memory", ours->index_memory, 1));
    LR_TRY(lr_check_range(context, name, "value_memory", ours->value_memory, 1));
    if (!ours->offsets)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "%s.offsets is NULL", name);
    if (ours->symmetry != LINRAIL_GENERAL && ours->rows != ours->columns)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%s is %" PRId64 " x %" PRId64 ", so it cannot be symmetric", name,
                       ours->rows, ours->columns);
    return LINRAIL_OK;
}

linrail_status lr_import_square(linrail_context *context, const char *name,
                                const linrail_sparse *theirs, linrail_sparse *ours) {
    LR_TRY(lr_import_sparse(context, name, theirs, ours));
    if (ours->rows != ours->columns)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the matrix is %" PRId64 " x %" PRId64 ", and must be square", ours->rows,
                       ours->columns);
    return LINRAIL_OK;
}

linrail_status lr_import_dense(linrail_context *context, const char *name,
                               const linrail_dense *theirs, linrail_dense *ours) {
    LR_TRY(check_present(context, name, theirs));
    LR_TRY(lr_import_struct(context, name, theirs, ours, sizeof *ours));
    LR_TRY(lr_check_range(context, name, "rows", ours->rows, INT32_MAX - 1));
    LR_TRY(lr_check_range(context, name, "columns", ours->columns, INT32_MAX - 1));
    LR_TRY(lr_check_range(context, name, "scalar", ours->scalar, LINRAIL_COMPLEX64));
    LR_TRY(lr_check_range(context, name, "layout", ours->layout, LINRAIL_ROW_MAJOR));
    LR_TRY(lr_check_range(context, name, "memory", ours->memory, LINRAIL_MEMORY_DEVICE));
    LR_TRY(lr_check_range(context, name, "reserved", ours->reserved, 0));
    int64_t length = ours->layout == LINRAIL_ROW_MAJOR ? ours->columns : ours->rows;
    if (ours->leading_dimension == 0)
        ours->leading_dimension = length;
    if (ours->leading_dimension < length)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%s.leading_dimension is %" PRId64 "; it must be at least %" PRId64, name,
                       ours->leading_dimension, length);
    if (!ours->values && ours->rows > 0 && ours->columns > 0)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "%s.values is NULL", name);
    return LINRAIL_OK;
}

static const char *line_word(const linrail_sparse *matrix) {
    return matrix->format == LINRAIL_CSR ? "row" : "column";
}

linrail_status lr_check_block_offsets(linrail_context *context, const linrail_sparse *matrix,
                                      int64_t first_line) {
    int64_t previous = lr_load_index(matrix->offsets, matrix->offset_type, 0);
    if (previous != matrix->index_base)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the first offset is %" PRId64 ", but index_base is %d; check index_base "
                       "and offset_type",
                       previous, matrix->index_base);
    for (int64_t line = 0; line < lr_line_count(matrix); line++) {
        int64_t next = lr_load_index(matrix->offsets, matrix->offset_type, line + 1);
        if (next < previous)
            return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                           "%s %" PRId64 " starts at offset %" PRId64 " but ends at %" PRId64
                           "; offsets must not decrease (is offset_type right?)",
                           line_word(matrix), first_line + line + matrix->index_base, previous,
                           next);
        previous = next;
    }
    if (previous > matrix->index_base && !matrix->indices)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "the matrix has entries but no indices");
    return LINRAIL_OK;
}

linrail_status lr_check_block_pattern(linrail_context *context, const linrail_sparse *matrix,
                                      int64_t first_line) {
    LR_TRY(lr_check_block_offsets(context, matrix, first_line));
    int64_t entries = lr_line_start(matrix, lr_line_count(matrix));
    int64_t base = matrix->index_base;
    int64_t last = (matrix->format == LINRAIL_CSR ? matrix->columns : matrix->rows) - 1 + base;
    int64_t first_bad = entries;
    int threads = lr_threads_for(context, entries, ENTRIES_PER_THREAD);
#pragma omp parallel for num_threads(threads) reduction(min : first_bad)
    for (int64_t entry = 0; entry < entries; entry++) {
        int64_t index = lr_load_index(matrix->indices, matrix->index_type, entry);
        if (index < base || index > last)
            first_bad = lr_min(first_bad, entry);
    }
    if (first_bad == entries)
        return LINRAIL_OK;
    int64_t line = 0;
    while (lr_line_start(matrix, line + 1) <= first_bad)
        line++;
    return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                   "entry %" PRId64 ", in %s %" PRId64 ", has index %" PRId64
                   "; indices must be from %" PRId64 " to %" PRId64,
                   first_bad + base, line_word(matrix), first_line + line + base,
                   lr_load_index(matrix->indices, matrix->index_type, first_bad), base, last);
}

linrail_status lr_check_offsets(linrail_context *context, const linrail_sparse *matrix) {
    return lr_check_block_offsets(context, matrix, 0);
}

linrail_status lr_check_pattern(linrail_context *context, const linrail_sparse *matrix) {
    return lr_check_block_pattern(context, matrix, 0);
}

void linrail_sparse_free(linrail_context *context, linrail_sparse *matrix) {
    if (!context || !matrix)
        return;
    lr_free(context, matrix->offsets);
    lr_free(context, matrix->indices);
    lr_free(context, matrix->values);
    *matrix = (linrail_sparse){.struct_size = matrix->struct_size};
}

void linrail_dense_free(linrail_context *context, linrail_dense *matrix) {
    if (!context || !matrix)
        return;
    lr_free(context, matrix->values);
    *matrix = (linrail_dense){.struct_size = matrix->struct_size};
}
