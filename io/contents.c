#include "contents.h"

#include <string.h>

#include "base/sort.h"
#include "sparse/view.h"

linrail_scalar lr_result_scalar(const lr_task *task, bool is_complex, bool is_single) {
    if (task->options.precision != LINRAIL_PRECISION_AUTO)
        is_single = task->options.precision == LINRAIL_PRECISION_SINGLE;
    if (is_complex || task->options.as_complex)
        return is_single ? LINRAIL_COMPLEX64 : LINRAIL_COMPLEX128;
    return is_single ? LINRAIL_FLOAT32 : LINRAIL_FLOAT64;
}

const char *lr_misfit_cause(lr_value value) {
    return lr_value_fits(value, LINRAIL_COMPLEX128)
               ? "overflows single precision; use double precision"
               : "overflows double precision";
}

linrail_status lr_check_shape(lr_task *task, int64_t line, const char *source, int64_t rows,
                              int64_t columns, int64_t entries) {
    const int64_t rows_on_trust = task->expects_names ? 1 << 20 : 1 << 25;
    const int64_t rows_per_entry = 1000;
    bool by_columns = task->expects_names && columns > rows;
    int64_t count = by_columns ? columns : rows;
    if (count <= rows_on_trust || count / rows_per_entry <= entries)
        return LINRAIL_OK;
    return LR_REFUSE(task, line,
                     "%s claims %" PRId64 " %s for only %" PRId64
                     " entries; nearly all would be empty, so it is taken to be wrong",
                     source, count, by_columns ? "columns" : "rows", entries);
}

linrail_status lr_new_dense(lr_task *task, int64_t rows, int64_t columns, linrail_scalar scalar,
                            linrail_layout layout, linrail_dense *matrix) {
    *matrix = (linrail_dense){.struct_size = sizeof *matrix,
                              .rows = rows,
                              .columns = columns,
                              .leading_dimension = layout == LINRAIL_ROW_MAJOR ? columns : rows,
                              .scalar = scalar,
                              .layout = layout};
    matrix->values = lr_allocate(task->context, rows * columns, linrail_scalar_size(scalar));
    return matrix->values ? LINRAIL_OK : LINRAIL_OUT_OF_MEMORY;
}

linrail_status lr_new_sparse(lr_task *task, int64_t rows, int64_t columns, linrail_scalar scalar,
                             linrail_sparse *matrix) {
    *matrix = (linrail_sparse){.struct_size = sizeof *matrix,
                               .rows = rows,
                               .columns = columns,
                               .scalar = scalar,
                               .index_base = !task->options.zero_based,
                               .offset_type = LINRAIL_INDEX64};
    matrix->offsets = lr_allocate(task->context, rows + 1, sizeof(int64_t));
    return matrix->offsets ? LINRAIL_OK : LINRAIL_OUT_OF_MEMORY;
}

linrail_status lr_allocate_entries(lr_task *task, linrail_sparse *matrix) {
    int64_t *offsets = (int64_t *)matrix->offsets;
    lr_counts_to_starts(offsets, matrix->rows);
    int64_t count = offsets[matrix->rows];
    matrix->indices = lr_allocate(task->context, count, sizeof(int32_t));
    matrix->values = lr_allocate(task->context, count, linrail_scalar_size(matrix->scalar));
    return matrix->indices && matrix->values ? LINRAIL_OK : LINRAIL_OUT_OF_MEMORY;
}

void lr_finish_sparse(linrail_sparse *matrix) {
    int64_t *offsets = (int64_t *)matrix->offsets;
    for (int64_t row = 0, rows = matrix->rows; row <= rows; row++)
        offsets[row] += matrix->index_base;
}

int64_t lr_rows_per_range(int64_t rows, int64_t entries) {
    return lr_max(1, LR_POLL_INTERVAL / (1 + entries / lr_max(rows, 1)));
}

static int64_t dense_position(const linrail_dense *matrix, int64_t row, int64_t column) {
    return row * lr_row_stride(matrix) + column * lr_column_stride(matrix);
}

/* Counts each row's nonzeros or, once there are arrays for them, copies them. */
static bool compress_rows(void *data, lr_range *range) {
    const linrail_dense *dense = &((lr_contents *)data)->dense;
    const linrail_sparse *sparse = &((lr_contents *)data)->sparse;
    int64_t *offsets = (int64_t *)sparse->offsets;
    int32_t *indices = (int32_t *)sparse->indices;
    for (int64_t row = range->begin; row < range->end; row++) {
        int64_t entry = indices ? offsets[row] : 0;
        for (int32_t column = 0; column < dense->columns; column++) {
            lr_value value =
                lr_load_value(dense->values, dense->scalar, dense_position(dense, row, column));
            if (lr_value_is_zero(value))
                continue;
            if (indices) {
                indices[entry] = column + sparse->index_base;
                lr_store_value((void *)sparse->values, sparse->scalar, entry, value);
            }
            entry++;
        }
        if (!indices)
            offsets[row] = entry;
    }
    return true;
}

linrail_status lr_make_sparse(lr_task *task, lr_contents *contents) {
    const linrail_dense *dense = &contents->dense;
    if (!dense->values)
        return LINRAIL_OK;
    int64_t grain = lr_rows_per_range(dense->rows, dense->rows * dense->columns);
    LR_TRY(lr_new_sparse(task, dense->rows, dense->columns, dense->scalar, &contents->sparse));
    LR_TRY(lr_run_ranges(task, dense->rows, grain, 0.9, compress_rows, contents));
    LR_TRY(lr_allocate_entries(task, &contents->sparse));
    LR_TRY(lr_run_ranges(task, dense->rows, grain, 1, compress_rows, contents));
    lr_finish_sparse(&contents->sparse);
    return LINRAIL_OK;
}

static bool clear_values(void *data, lr_range *range) {
    const linrail_dense *dense = data;
    size_t size = linrail_scalar_size(dense->scalar);
    memset((char *)dense->values + (size_t)range->begin * size, 0,
           (size_t)(range->end - range->begin) * size);
    return true;
}

static bool expand_rows(void *data, lr_range *range) {
    const linrail_sparse *sparse = &((lr_contents *)data)->sparse;
    const linrail_dense *dense = &((lr_contents *)data)->dense;
    for (int64_t row = range->begin; row < range->end; row++) {
        int64_t end = lr_line_start(sparse, row + 1);
        for (int64_t entry = lr_line_start(sparse, row); entry < end; entry++) {
            int64_t column = lr_entry_index(sparse, entry);
            lr_value value = lr_load_value(sparse->values, sparse->scalar, entry);
            if (sparse->symmetry != LINRAIL_GENERAL)
                lr_store_value(dense->values, dense->scalar, dense_position(dense, column, row),
                               lr_mirror_value(value, sparse->symmetry));
            lr_store_value(dense->values, dense->scalar, dense_position(dense, row, column), value);
        }
    }
    return true;
}

linrail_status lr_make_dense(lr_task *task, lr_contents *contents) {
    const linrail_sparse *sparse = &contents->sparse;
    if (!sparse->offsets)
        return LINRAIL_OK;
    LR_TRY(lr_new_dense(task, sparse->rows, sparse->columns, sparse->scalar, LINRAIL_COLUMN_MAJOR,
                        &contents->dense));
    LR_TRY(lr_run_ranges(task, sparse->rows * sparse->columns, LR_POLL_INTERVAL, 0, clear_values,
                         &contents->dense));
    int64_t grain = lr_rows_per_range(sparse->rows, lr_line_start(sparse, sparse->rows));
    return lr_run_ranges(task, sparse->rows, grain, 1, expand_rows, contents);
}
