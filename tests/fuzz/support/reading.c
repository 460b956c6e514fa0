#include "reading.h"

#include <math.h>

#include "base/context.h"
#include "base/utf8.h"
#include "sparse/view.h"

enum {
    MOST_VALUES = 1 << 20 /* that are looked at in one pass over a source */
};

typedef struct number {
    double real;
    double imaginary;
} number;

static number number_at(const void *values, int32_t scalar, int64_t position) {
    const float *narrow = values;
    const double *wide = values;
    switch (scalar) {
    case LINRAIL_FLOAT32:
        return (number){narrow[position], 0};
    case LINRAIL_FLOAT64:
        return (number){wide[position], 0};
    case LINRAIL_COMPLEX64:
        return (number){narrow[2 * position], narrow[2 * position + 1]};
    default:
        return (number){wide[2 * position], wide[2 * position + 1]};
    }
}

/* A digest of a matrix is the sum of these, whatever its storage and order. Zeros add nothing. */
static uint64_t digest_entry(int64_t row, int64_t column, number value, bool must_be_finite) {
    REQUIRE(!must_be_finite || (isfinite(value.real) && isfinite(value.imaginary)));
    number unsigned_zeros = {value.real + 0.0, value.imaginary + 0.0};
    uint64_t bits[2];
    memcpy(bits, &unsigned_zeros, sizeof bits);
    uint64_t mixed = bits[0] + 0x9e3779b97f4a7c15U * (bits[1] ^ bits[1] >> 31);
    return (mixed ^ mixed >> 29) * (((uint64_t)row << 33) + 2 * (uint64_t)column + 1);
}

static uint64_t digest_dense(const linrail_dense *matrix, bool is_from_text) {
    REQUIRE(matrix->rows >= 0 && matrix->columns >= 0);
    uint64_t digest = 0;
    for (int64_t item = 0; item < matrix->rows * matrix->columns; item++) {
        int64_t row = item / matrix->columns;
        int64_t column = item % matrix->columns;
        int64_t at = row * lr_row_stride(matrix) + column * lr_column_stride(matrix);
        digest +=
            digest_entry(row, column, number_at(matrix->values, matrix->scalar, at), is_from_text);
    }
    return digest;
}

static uint64_t digest_row(const linrail_sparse *matrix, int64_t row, bool is_canonical) {
    uint64_t digest = 0;
    int64_t previous = -1;
    REQUIRE(lr_line_start(matrix, row) <= lr_line_start(matrix, row + 1));
    for (int64_t at = lr_line_start(matrix, row); at < lr_line_start(matrix, row + 1); at++) {
        int64_t column = lr_entry_index(matrix, at);
        REQUIRE(column >= 0 && column < matrix->columns && (column > previous || !is_canonical));
        previous = column;
        number value = number_at(matrix->values, matrix->scalar, at);
        digest += digest_entry(row, column, value, is_canonical);
        if (matrix->symmetry == LINRAIL_GENERAL)
            continue;
        REQUIRE(column <= row && matrix->rows == matrix->columns);
        REQUIRE(column < row || matrix->symmetry != LINRAIL_HERMITIAN || value.imaginary == 0);
        value.imaginary *= matrix->symmetry == LINRAIL_HERMITIAN ? -1 : 1;
        digest += column < row ? digest_entry(column, row, value, true) : 0;
    }
    return digest;
}

/* An HDF5 file's entries are served as they are stored, and the others sorted and finite. */
static uint64_t digest_sparse(const linrail_sparse *matrix, bool is_canonical) {
    REQUIRE(matrix->rows >= 0 && matrix->columns >= 0 && matrix->format == LINRAIL_CSR);
    REQUIRE(lr_line_start(matrix, 0) == 0);
    uint64_t digest = 0;
    for (int64_t row = 0; row < matrix->rows; row++)
        digest += digest_row(matrix, row, is_canonical);
    return digest;
}

typedef struct summary {
    linrail_status status;
    int64_t rows;
    int64_t columns;
    uint64_t digest;
} summary;

typedef enum form {
    AS_STORED,
    AS_SPARSE,
    AS_DENSE
} form;

/* Also writes the matrix to `copy`, unless that is NULL. */
static summary read_in_form(const char *path, const linrail_read_options *options, form wanted,
                            const char *copy) {
    linrail_context *context = fuzz_context();
    linrail_sparse sparse = {.struct_size = sizeof sparse};
    linrail_dense dense = {.struct_size = sizeof dense};
    summary result = {0};
    result.status = wanted == AS_SPARSE ? linrail_read_sparse(context, path, options, &sparse)
                    : wanted == AS_DENSE
                        ? linrail_read_dense(context, path, options, &dense)
                        : linrail_read_matrix(context, path, options, &sparse, &dense);
    REQUIRE((sparse.offsets != NULL) + (dense.values != NULL) == check_outcome(result.status));
    result.rows = sparse.rows + dense.rows;
    result.columns = sparse.columns + dense.columns;
    result.digest = sparse.offsets ? digest_sparse(&sparse, true) : digest_dense(&dense, true);
    if (copy && sparse.offsets)
        result.status = linrail_write_sparse(context, copy, &sparse);
    linrail_sparse_free(context, &sparse);
    linrail_dense_free(context, &dense);
    check_account_is_empty();
    return result;
}

static void check_agreement(summary first, summary second) {
    if (first.status == LINRAIL_OUT_OF_MEMORY || second.status == LINRAIL_OUT_OF_MEMORY)
        return;
    REQUIRE(first.status == second.status && first.digest == second.digest);
    REQUIRE(first.rows == second.rows && first.columns == second.columns);
}

void read_matrix_file(const char *path, const linrail_read_options *options) {
    summary stored = read_in_form(path, options, AS_STORED, NULL);
    if (stored.status != LINRAIL_OK)
        return;
    check_agreement(stored, read_in_form(path, options, AS_DENSE, NULL));
    fuzz_path copy = scratch_path("copy.mtx");
    bool is_copied = options->precision == LINRAIL_PRECISION_DOUBLE;
    summary sparse = read_in_form(path, options, AS_SPARSE, is_copied ? copy.text : NULL);
    check_agreement(stored, sparse);
    if (is_copied && sparse.status == LINRAIL_OK)
        check_agreement(stored, read_in_form(copy.text, NULL, AS_STORED, NULL));
}

static void check_names(const char *const *names, int64_t count) {
    REQUIRE(names && count > 0);
    for (int64_t name = 0; name < count; name++) {
        REQUIRE(names[name]);
        for (const char *text = names[name]; *text;) {
            size_t length = lr_next_character(text, SIZE_MAX).length;
            REQUIRE(length > 0);
            text += length;
        }
    }
}

static summary pass_over(const linrail_rows *matrix) {
    summary result = {0};
    for (int64_t values = 0; result.rows < matrix->rows && values < MOST_VALUES;) {
        linrail_chunk chunk = {sizeof chunk, matrix->dense, matrix->sparse};
        lr_clear_failure(fuzz_context());
        if (matrix->source)
            result.status = matrix->source->read(matrix->source->data, result.rows, &chunk);
        if (!check_outcome(result.status))
            return (summary){.status = result.status};
        const linrail_sparse *sparse = chunk.sparse;
        REQUIRE(!sparse != !chunk.dense);
        int64_t rows = sparse ? sparse->rows : chunk.dense->rows;
        REQUIRE(rows > 0 && result.rows + rows <= matrix->rows);
        REQUIRE((sparse ? sparse->columns : chunk.dense->columns) == matrix->columns);
        result.digest += sparse ? digest_sparse(sparse, !matrix->source)
                                : digest_dense(chunk.dense, !matrix->source);
        result.rows += rows;
        values += sparse ? lr_line_start(sparse, rows) : rows * matrix->columns;
    }
    return result;
}

static void check_counts(const linrail_counts *counts) {
    const linrail_rows *matrix = counts->matrix;
    check_names(counts->cell_names, matrix->rows);
    check_names(counts->feature_names, matrix->columns);
    REQUIRE(!counts->is_gene || memchr(counts->is_gene, 1, (size_t)matrix->columns));
    summary first = pass_over(matrix);
    if (matrix->source)
        check_agreement(first, pass_over(matrix));
}

linrail_counts_file *read_counts_file(const char *path, const linrail_counts_options *options) {
    linrail_counts_file *file = NULL;
    linrail_status status = linrail_counts_open(fuzz_context(), path, options, &file);
    REQUIRE(check_outcome(status) == (file != NULL));
    if (file)
        check_counts(linrail_counts_of(file));
    return file;
}

void fuzz_plain_file(const char *name, fuzz_bytes input) {
    int flags = take_below(&input, 256);
    int framing = take_below(&input, 16);
    fuzz_path path = save_framed(name, input, framing < FRAMINGS ? framing : 0);
    linrail_read_options options = {.struct_size = sizeof options,
                                    .precision = (flags & 3) % 3,
                                    .zero_based = flags >> 2 & 1,
                                    .as_complex = flags >> 3 & 1};
    linrail_counts_options of_counts = {.struct_size = sizeof of_counts,
                                        .genome = flags & 1 ? "hg" : NULL,
                                        .cells_are_rows = flags >> 1 & 1};
    if (flags & 16)
        linrail_counts_close(read_counts_file(path.text, &of_counts));
    else
        read_matrix_file(path.text, &options);
    check_account_is_empty();
}
