#include "problem/permutation.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>

#include "process/arena.h"
#include "process/failure.h"

static int base_of(const double *rows, int64_t count) {
    for (int64_t position = 0; position < count; position++)
        if (rows[position] == 0)
            return 0;
    return 1;
}

/* The plan would notice a repeated row too, but could not name it as the file does. */
static linrail_status convert(const char *path, const linrail_dense *file, const linrail_sparse *a,
                              int32_t *order) {
    if (file->rows * file->columns != a->rows || (file->rows != 1 && file->columns != 1))
        return FAIL(LINRAIL_INVALID_INPUT,
                    "the permutation in %s is %" PRId64 " x %" PRId64
                    ", but must list the matrix's %" PRId64 " rows",
                    path, file->rows, file->columns, a->rows);
    const double *rows = file->values;
    int base = base_of(rows, a->rows);
    bool *is_taken = arena_allocate(a->rows, sizeof *is_taken);
    for (int64_t position = 0; position < a->rows; position++) {
        double row = rows[position] - base;
        bool is_row = row >= 0 && row < (double)a->rows && row == floor(row);
        if (!is_row || is_taken[(int64_t)row])
            return FAIL(LINRAIL_INVALID_INPUT,
                        "entry %" PRId64 " of the permutation in %s is %.15g; list each row from "
                        "%d to %" PRId64 " once",
                        position + 1, path, rows[position], base, a->rows - 1 + base);
        is_taken[(int64_t)row] = true;
        order[position] = (int32_t)row + a->index_base;
    }
    return LINRAIL_OK;
}

linrail_status read_permutation(linrail_context *context, const char *path, const linrail_sparse *a,
                                const void **permutation) {
    linrail_read_options options = {.struct_size = sizeof options,
                                    .precision = LINRAIL_PRECISION_DOUBLE};
    linrail_dense file = {.struct_size = sizeof file};
    TRY(checked(context, linrail_read_dense(context, path, &options, &file)));
    int32_t *order = arena_allocate(a->rows, sizeof *order);
    *permutation = order;
    linrail_status status =
        file.scalar == LINRAIL_FLOAT64
            ? convert(path, &file, a, order)
            : FAIL(LINRAIL_INVALID_INPUT, "the permutation in %s holds complex numbers", path);
    linrail_dense_free(context, &file);
    return status;
}
