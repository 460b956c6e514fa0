/* The public writers, and the text or bytes of each format. */
#include <stdio.h>

#include "base/scalar.h"
#include "decimal.h"
#include "document.h"
#include "market.h"
#include "npy.h"
#include "sparse/view.h"

enum {
    NPY_HEADER_BYTES = 128 /* holds any shape, and keeps the values aligned */
};

/* A dense matrix in the order in which a file lists it. */
typedef struct dense_listing {
    linrail_dense matrix;
    bool by_rows;
    char separator;
} dense_listing;

typedef struct sparse_listing {
    linrail_sparse matrix;
    linrail_symmetry symmetry; /* of the file */
} sparse_listing;

static linrail_status check_on_host(const lr_task *task, bool is_on_host) {
    if (is_on_host)
        return LINRAIL_OK;
    return LR_FAIL(task->context, LINRAIL_INVALID_INPUT,
                   "the matrix for %s is in device memory; copy it to the host first", task->path);
}

static void start_market_header(lr_document *document, const char *format, linrail_scalar scalar,
                                linrail_symmetry symmetry, const int64_t *sizes, int size_count) {
    char *text = document->header;
    text += snprintf(text, LR_HEADER_CAPACITY, "%%%%MatrixMarket matrix %s %s %s\n", format,
                     lr_is_complex(scalar) ? "complex" : "real",
                     lr_market_symmetry_name((lr_market_symmetry)symmetry));
    for (int size = 0; size < size_count; size++) {
        text = lr_format_count(text, (uint64_t)sizes[size]);
        *text++ = size + 1 < size_count ? ' ' : '\n';
    }
    document->header_size = (int)(text - document->header);
}

/* Ends the line too. */
static char *format_market_value(char *text, lr_value value, linrail_scalar scalar) {
    text = lr_format_real(text, value.real, lr_is_single(scalar), false);
    if (lr_is_complex(scalar)) {
        *text++ = ' ';
        text = lr_format_real(text, value.imaginary, lr_is_single(scalar), false);
    }
    *text++ = '\n';
    return text;
}

static int64_t line_of_entry(const linrail_sparse *matrix, int64_t entry) {
    int64_t first = 0;
    for (int64_t last = lr_line_count(matrix) - 1; first < last;) {
        int64_t middle = first + (last - first) / 2;
        if (lr_line_start(matrix, middle + 1) <= entry)
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

static char *format_entries(const void *data, int64_t begin, int64_t end, char *text) {
    const sparse_listing *listing = data;
    const linrail_sparse *matrix = &listing->matrix;
    int64_t line = line_of_entry(matrix, begin);
    for (int64_t entry = begin; entry < end; entry++) {
        while (lr_line_start(matrix, line + 1) <= entry)
            line++;
        int64_t index = lr_entry_index(matrix, entry);
        int64_t row = matrix->format == LINRAIL_CSR ? line : index;
        int64_t column = matrix->format == LINRAIL_CSR ? index : line;
        bool reflects = listing->symmetry != LINRAIL_GENERAL && row < column;
        text = lr_format_count(text, (uint64_t)(reflects ? column : row) + 1);
        *text++ = ' ';
        text = lr_format_count(text, (uint64_t)(reflects ? row : column) + 1);
        *text++ = ' ';
        lr_value value = lr_load_value(matrix->values, matrix->scalar, entry);
        text = format_market_value(
            text, reflects ? lr_mirror_value(value, listing->symmetry) : value, matrix->scalar);
    }
    return text;
}

static bool has_both_triangles(const linrail_sparse *matrix) {
    bool before = false;
    bool after = false;
    for (int64_t line = 0, entry = 0; line < matrix->rows && !(before && after); line++) {
        for (int64_t end = lr_line_start(matrix, line + 1); entry < end; entry++) {
            before |= lr_entry_index(matrix, entry) < line;
            after |= lr_entry_index(matrix, entry) > line;
        }
    }
    return before && after;
}

static linrail_symmetry file_symmetry(const linrail_sparse *matrix) {
    if (matrix->symmetry == LINRAIL_GENERAL || has_both_triangles(matrix))
        return LINRAIL_GENERAL;
    return lr_is_complex(matrix->scalar) ? matrix->symmetry : LINRAIL_SYMMETRIC;
}

static linrail_status check_sparse_name(lr_task *task) {
    static const char *const dense_endings[] = {".npy", ".csv", ".tsv"};
    for (size_t ending = 0; ending < LR_COUNT(dense_endings); ending++)
        if (lr_has_extension(task->path, dense_endings[ending]))
            return LR_FAIL(task->context, LINRAIL_INVALID_INPUT,
                           "a sparse matrix cannot be written as %s; end its name in .mtx",
                           dense_endings[ending]);
    return LINRAIL_OK;
}

static linrail_status write_sparse(lr_task *task, const linrail_sparse *theirs) {
    sparse_listing listing;
    linrail_sparse *matrix = &listing.matrix;
    LR_TRY(lr_task_check(task));
    LR_TRY(check_sparse_name(task));
    LR_TRY(lr_import_sparse(task->context, "matrix", theirs, matrix));
    LR_TRY(check_on_host(task, matrix->index_memory == LINRAIL_MEMORY_HOST &&
                                   matrix->value_memory == LINRAIL_MEMORY_HOST));
    LR_TRY(lr_check_pattern(task->context, matrix));
    int64_t sizes[] = {matrix->rows, matrix->columns, lr_line_start(matrix, lr_line_count(matrix))};
    if (sizes[2] > 0 && !matrix->values)
        return LR_FAIL(task->context, LINRAIL_INVALID_INPUT, "matrix.values is NULL");
    listing.symmetry = file_symmetry(matrix);
    lr_document document = {.item_count = sizes[2],
                            .item_capacity =
                                2 * LR_INDEX_TEXT_CAPACITY + LR_VALUE_TEXT_CAPACITY + 3,
                            .format = format_entries,
                            .data = &listing};
    start_market_header(&document, "coordinate", matrix->scalar, listing.symmetry, sizes, 3);
    return lr_write_document(task, &document);
}

/* Where the file's value number `item` lies in the view. */
static int64_t listed_position(const dense_listing *listing, int64_t item) {
    const linrail_dense *matrix = &listing->matrix;
    int64_t row = listing->by_rows ? item / matrix->columns : item % matrix->rows;
    int64_t column = listing->by_rows ? item % matrix->columns : item / matrix->rows;
    return row * lr_row_stride(matrix) + column * lr_column_stride(matrix);
}

static lr_value listed_value(const dense_listing *listing, int64_t item) {
    return lr_load_value(listing->matrix.values, listing->matrix.scalar,
                         listed_position(listing, item));
}

static char *format_array(const void *data, int64_t begin, int64_t end, char *text) {
    const dense_listing *listing = data;
    for (int64_t item = begin; item < end; item++)
        text = format_market_value(text, listed_value(listing, item), listing->matrix.scalar);
    return text;
}

/* Every number gets a point, or else 1,5 could be two columns or one. */
static char *format_cells(const void *data, int64_t begin, int64_t end, char *text) {
    const dense_listing *listing = data;
    for (int64_t item = begin; item < end; item++) {
        text = lr_format_value(text, listed_value(listing, item), listing->matrix.scalar, true);
        *text++ = (char)((item + 1) % listing->matrix.columns == 0 ? '\n' : listing->separator);
    }
    return text;
}

static char *copy_values(const void *data, int64_t begin, int64_t end, char *text) {
    const dense_listing *listing = data;
    size_t size = linrail_scalar_size(listing->matrix.scalar);
    int64_t length = listing->by_rows ? listing->matrix.columns : listing->matrix.rows;
    while (begin < end) {
        int64_t run = lr_min(end - begin, length - begin % length);
        const char *values = listing->matrix.values;
        text = mempcpy(text, values + (size_t)listed_position(listing, begin) * size,
                       (size_t)run * size);
        begin += run;
    }
    return text;
}

/* One column in column-major layout is how the reader gives a vector, so it is written as one. */
static void start_npy_header(lr_document *document, const linrail_dense *matrix) {
    static const char start[] = LR_NPY_MAGIC "\x01\x00\x76\x00"; /* version 1.0, 118 more bytes */
    bool by_columns = matrix->layout == LINRAIL_COLUMN_MAJOR;
    bool is_vector = by_columns && matrix->columns == 1;
    char second_dimension[24] = "";
    if (!is_vector)
        snprintf(second_dimension, sizeof second_dimension, " %" PRId64, matrix->columns);
    char *text = mempcpy(document->header, start, sizeof start - 1);
    text += snprintf(text, NPY_HEADER_BYTES,
                     "{'descr': '%c%c%zu', 'fortran_order': %s, 'shape': (%" PRId64 ",%s), }",
                     LR_NPY_NATIVE_ORDER, lr_is_complex(matrix->scalar) ? 'c' : 'f',
                     linrail_scalar_size(matrix->scalar),
                     by_columns && !is_vector ? "True" : "False", matrix->rows, second_dimension);
    memset(text, ' ', (size_t)(document->header + NPY_HEADER_BYTES - text));
    document->header[NPY_HEADER_BYTES - 1] = '\n';
    document->header_size = NPY_HEADER_BYTES;
}

static char table_separator(const char *path) {
    if (lr_has_extension(path, ".csv"))
        return ',';
    return lr_has_extension(path, ".tsv") ? '\t' : ' ';
}

static linrail_status write_dense(lr_task *task, const linrail_dense *theirs) {
    dense_listing listing = {0};
    linrail_dense *matrix = &listing.matrix;
    LR_TRY(lr_task_check(task));
    LR_TRY(lr_import_dense(task->context, "matrix", theirs, matrix));
    LR_TRY(check_on_host(task, matrix->memory == LINRAIL_MEMORY_HOST));
    lr_document document = {.item_count = matrix->rows * matrix->columns,
                            .item_capacity = LR_VALUE_TEXT_CAPACITY + 1,
                            .data = &listing};
    if (lr_has_extension(task->path, ".npy")) {
        listing.by_rows = matrix->layout == LINRAIL_ROW_MAJOR;
        document.item_capacity = (int64_t)linrail_scalar_size(matrix->scalar);
        document.format = copy_values;
        start_npy_header(&document, matrix);
    } else if (lr_has_extension(task->path, ".mtx")) {
        int64_t sizes[] = {matrix->rows, matrix->columns};
        document.format = format_array;
        start_market_header(&document, "array", matrix->scalar, LINRAIL_GENERAL, sizes, 2);
    } else {
        listing.by_rows = true;
        listing.separator = table_separator(task->path);
        document.format = format_cells;
    }
    return lr_write_document(task, &document);
}

linrail_status linrail_write_sparse(linrail_context *context, const char *path,
                                    const linrail_sparse *matrix) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    lr_task task = lr_task_begin(context, "write", path);
    return lr_task_end(&task, write_sparse(&task, matrix));
}

linrail_status linrail_write_dense(linrail_context *context, const char *path,
                                   const linrail_dense *matrix) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    lr_task task = lr_task_begin(context, "write", path);
    return lr_task_end(&task, write_dense(&task, matrix));
}
