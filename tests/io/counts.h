/* What the tests of counts share. */
#ifndef TESTS_IO_COUNTS_H
#define TESTS_IO_COUNTS_H

#include <linrail/counts_io.h>

#include "files.h"

#define OPTIONS(...) (&(linrail_counts_options){sizeof(linrail_counts_options), __VA_ARGS__})

static inline linrail_counts_file *open_counts(const char *path,
                                               const linrail_counts_options *options) {
    linrail_counts_file *file = NULL;
    assert_ok(context, linrail_counts_open(context, path, options, &file));
    return file;
}

static inline double value_at(const void *values, int32_t scalar, int64_t position) {
    return scalar == LINRAIL_FLOAT32 ? ((const float *)values)[position]
                                     : ((const double *)values)[position];
}

/* Adds the rows from `first` on that one call gives to a row-major table. Gives their number, or 0
 * if the source fails. */
static inline int64_t add_chunk(const linrail_rows *matrix, int64_t first, double *table) {
    linrail_chunk chunk = {sizeof chunk, matrix->dense, matrix->sparse};
    if (matrix->source && matrix->source->read(matrix->source->data, first, &chunk) != 0)
        return 0;
    const linrail_sparse *sparse = chunk.sparse;
    const linrail_dense *dense = chunk.dense;
    int64_t rows = sparse ? sparse->rows : dense ? dense->rows : 0;
    for (int64_t row = 0; row < rows; row++) {
        double *line = table + (first + row) * matrix->columns;
        for (int64_t column = 0; !sparse && column < dense->columns; column++)
            line[column] += value_at(dense->values, dense->scalar,
                                     row * lr_row_stride(dense) + column * lr_column_stride(dense));
        if (!sparse)
            continue;
        for (int64_t at = lr_line_start(sparse, row); at < lr_line_start(sparse, row + 1); at++)
            line[lr_entry_index(sparse, at)] += value_at(sparse->values, sparse->scalar, at);
    }
    return rows;
}

static inline double *new_table(const linrail_counts_file *file) {
    const linrail_rows *matrix = linrail_counts_of(file)->matrix;
    double *table = calloc((size_t)(matrix->rows * matrix->columns), sizeof *table);
    assert_non_null(table);
    return table;
}

/* Adds the rows from `first` on. Gives the number of chunks, or 0 if the source fails. */
static inline int add_rest(const linrail_counts_file *file, int64_t first, double *table) {
    const linrail_rows *matrix = linrail_counts_of(file)->matrix;
    int chunks = 0;
    for (int64_t rows = 0; first < matrix->rows; first += rows, chunks++) {
        rows = add_chunk(matrix, first, table);
        if (rows == 0)
            return 0;
    }
    return chunks;
}

static inline double *whole_table(const linrail_counts_file *file) {
    double *table = new_table(file);
    assert_true(add_rest(file, 0, table) > 0);
    return table;
}

/* Also frees `table`. */
static inline void assert_holds(const linrail_counts_file *file, double *table) {
    const linrail_rows *matrix = linrail_counts_of(file)->matrix;
    double *own = whole_table(file);
    assert_memory_equal(own, table, (size_t)(matrix->rows * matrix->columns) * sizeof *own);
    free(own);
    free(table);
}

static inline void assert_counts_refused(const char *path, const linrail_counts_options *options,
                                         const char *cause) {
    int64_t used = context->host_memory.used;
    linrail_counts_file *file = (linrail_counts_file *)&used;
    assert_status(context, linrail_counts_open(context, path, options, &file),
                  LINRAIL_INVALID_INPUT);
    assert_null(file);
    assert_contains(linrail_context_message(context), cause);
    assert_int_equal(context->host_memory.used, used);
}

/* Runs `attempt` with its first allocation refused, then its second, and so on until it passes. */
static inline void refuse_each_allocation(linrail_status (*attempt)(const void *),
                                          const void *data) {
    lr_account *account = &context->host_memory;
    for (int64_t refused = 1;; refused++) {
        account->requests = 0;
        account->first_refused = account->last_refused = refused;
        linrail_status status = attempt(data);
        bool was_refused = account->requests >= refused;
        account->first_refused = account->last_refused = 0;
        assert_status(context, status, was_refused ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK);
        if (!was_refused)
            return;
    }
}

#endif
