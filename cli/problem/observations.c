#include "problem/observations.h"

#include "arguments/common.h"
#include "problem/inputs.h"
#include "problem/scalars.h"
#include "process/arena.h"
#include "process/failure.h"
#include "report/units.h"

linrail_status require_double(const char *subcommand) {
    if (common.precision != LINRAIL_PRECISION_SINGLE)
        return LINRAIL_OK;
    return FAIL(LINRAIL_INVALID_INPUT, "%s always computes in double; drop --precision single",
                subcommand);
}

static linrail_status read_file(job *work, observations *x) {
    linrail_read_options options = requested_reading();
    x->sparse.struct_size = sizeof x->sparse;
    x->dense.struct_size = sizeof x->dense;
    TRY(checked(work->context,
                linrail_read_matrix(work->context, x->path, &options, &x->sparse, &x->dense)));
    bool is_sparse = x->sparse.offsets;
    if (scalar_is_complex(is_sparse ? x->sparse.scalar : x->dense.scalar))
        return FAIL(LINRAIL_INVALID_INPUT, "%s holds complex numbers, but must be real", x->path);
    x->view = (linrail_rows){.struct_size = sizeof x->view,
                             .sparse = is_sparse ? &x->sparse : NULL,
                             .dense = is_sparse ? NULL : &x->dense,
                             .rows = is_sparse ? x->sparse.rows : x->dense.rows,
                             .columns = is_sparse ? x->sparse.columns : x->dense.columns};
    return LINRAIL_OK;
}

linrail_status observations_read(job *work, observations *x, observations *other) {
    TRY(read_file(work, x));
    work->account.title =
        arena_format("%s: %s x %s, %s", x->path, count_text(x->view.rows),
                     count_text(x->view.columns), x->view.sparse ? "sparse" : "dense");
    if (!other->path)
        return LINRAIL_OK;
    TRY(read_file(work, other));
    if (other->view.columns != x->view.columns)
        return FAIL(LINRAIL_INVALID_INPUT, "%s has %s columns, but %s has %s; the two must match",
                    other->path, count_text(other->view.columns), x->path,
                    count_text(x->view.columns));
    return LINRAIL_OK;
}

void observations_free(job *work, observations *x) {
    linrail_sparse_free(work->context, &x->sparse);
    linrail_dense_free(work->context, &x->dense);
}

linrail_dense new_table(int64_t rows, int64_t columns) {
    return (linrail_dense){.struct_size = sizeof(linrail_dense),
                           .rows = rows,
                           .columns = columns,
                           .values = arena_allocate(rows * columns, sizeof(double)),
                           .layout = LINRAIL_ROW_MAJOR};
}
