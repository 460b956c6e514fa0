#include "problem/inputs.h"

#include "arguments/common.h"
#include "problem/scalars.h"
#include "problem/sides.h"
#include "process/arena.h"
#include "process/failure.h"
#include "report/units.h"

static int32_t index_base = 1;

static const choice index_bases[] = {{"0", 0}, {"1", 1}, {0}};

const option input_options[] = {
    {.name = "--index-base",
     .help = "where Matrix Market files start counting;\ndefault: 1",
     .parse = parse_choice,
     .target = &index_base,
     .choices = index_bases},
    {0},
};

linrail_read_options requested_reading(void) {
    return (linrail_read_options){.struct_size = sizeof(linrail_read_options),
                                  .precision = common.precision,
                                  .zero_based = index_base == 0};
}

linrail_status read_square_matrix(job *work, const char *path, const linrail_read_options *options,
                                  linrail_sparse *a) {
    a->struct_size = sizeof *a;
    TRY(checked(work->context, linrail_read_sparse(work->context, path, options, a)));
    if (a->rows != a->columns)
        return FAIL(LINRAIL_INVALID_INPUT, "%s has %s rows and %s columns, but must be square",
                    path, count_text(a->rows), count_text(a->columns));
    int64_t entries = ((const int64_t *)a->offsets)[a->rows] - a->index_base;
    work->account.title =
        arena_format("%s: %s rows, %s stored entries, %s", path, count_text(a->rows),
                     count_text(entries), linrail_scalar_name(a->scalar));
    return LINRAIL_OK;
}

static linrail_status check_fit(const char *path, const linrail_dense *file,
                                const linrail_sparse *a) {
    if (file->rows != a->rows)
        return FAIL(LINRAIL_INVALID_INPUT, "%s has %s rows, but the matrix has %s; %s", path,
                    count_text(file->rows), count_text(a->rows),
                    file->columns == a->rows ? "store each vector as a column"
                                             : "the two must match");
    if (scalar_is_complex(file->scalar) && !scalar_is_complex(a->scalar))
        return FAIL(LINRAIL_INVALID_INPUT, "%s holds complex numbers, but the system is real",
                    path);
    return LINRAIL_OK;
}

linrail_status read_columns_for(job *work, const char *path, const linrail_sparse *a,
                                linrail_dense *columns) {
    linrail_read_options options = requested_reading();
    linrail_dense file = {.struct_size = sizeof file};
    TRY(checked(work->context, linrail_read_dense(work->context, path, &options, &file)));
    linrail_status status = check_fit(path, &file, a);
    if (status == LINRAIL_OK)
        *columns = sides_converted(&file, a->scalar);
    linrail_dense_free(work->context, &file);
    return status;
}
