/* Writes counts as CSR, a piece at a time: as float32, or again as float64 once a value needs it.
 */
#include <stdio.h>

#include "h5ad.h"
#include "sparse/view.h"

enum {
    PIECE_ENTRIES = 1 << 19
};

typedef struct counts_writer {
    lr_h5ad *h5ad;
    const lr_feature_set *set;
    char path[64];
    bool is_single;
    bool has_rounded;
    lr_element_type index_type;
    int64_t *offsets;
    int64_t written; /* entries */
    int64_t waiting; /* in the two arrays below */
    int32_t *indices;
    void *values;
} counts_writer;

static void append_entries(counts_writer *writer, int64_t count, const int32_t *indices,
                           const void *values) {
    lr_element_type type = writer->is_single ? LR_ELEMENT_FLOAT32 : LR_ELEMENT_FLOAT64;
    lr_append(writer->h5ad, writer->path, "data", type, type, count, values);
    lr_append(writer->h5ad, writer->path, "indices", LR_ELEMENT_INT32, writer->index_type, count,
              indices);
    writer->written += count;
}

static void flush(counts_writer *writer) {
    append_entries(writer, writer->waiting, writer->indices, writer->values);
    writer->waiting = 0;
}

static inline void add_entry(counts_writer *writer, int64_t feature, double value) {
    int32_t column = writer->set->positions[feature];
    if (column < 0)
        return;
    writer->indices[writer->waiting] = column;
    if (writer->is_single) {
        ((float *)writer->values)[writer->waiting] = (float)value;
        writer->has_rounded |= (float)value != value;
    } else {
        ((double *)writer->values)[writer->waiting] = value;
    }
    if (++writer->waiting == PIECE_ENTRIES)
        flush(writer);
}

static void add_sparse_rows(counts_writer *writer, const linrail_sparse *rows, int64_t *ends) {
    bool is_ready = writer->set->count == rows->columns && rows->index_base == 0 &&
                    (rows->scalar == LINRAIL_FLOAT32) == writer->is_single && writer->waiting == 0;
    if (is_ready) {
        for (int64_t row = 0; row < rows->rows; row++)
            ends[row] = writer->written + lr_line_start(rows, row + 1);
        append_entries(writer, lr_line_start(rows, rows->rows), rows->indices, rows->values);
        return;
    }
    for (int64_t row = 0; row < rows->rows && !writer->has_rounded; row++) {
        int64_t end = lr_line_start(rows, row + 1);
        for (int64_t entry = lr_line_start(rows, row); entry < end; entry++)
            add_entry(writer, lr_entry_index(rows, entry),
                      lr_load_value(rows->values, rows->scalar, entry).real);
        ends[row] = writer->written + writer->waiting;
    }
}

static void add_dense_rows(counts_writer *writer, const linrail_dense *rows, int64_t *ends) {
    int64_t row_stride = lr_row_stride(rows);
    int64_t column_stride = lr_column_stride(rows);
    const linrail_context *context = writer->h5ad->task->context;
    for (int64_t row = 0; row < rows->rows && !writer->has_rounded && !lr_should_stop(context);
         row++) {
        for (int64_t column = 0; column < rows->columns; column++) {
            int64_t position = row * row_stride + column * column_stride;
            double value = lr_load_value(rows->values, rows->scalar, position).real;
            if (value != 0)
                add_entry(writer, column, value);
        }
        ends[row] = writer->written + writer->waiting;
    }
}

static linrail_status write_rows(counts_writer *writer, double until) {
    lr_task *task = writer->h5ad->task;
    const linrail_rows *matrix = &writer->h5ad->file->rows;
    double from = task->done;
    for (int64_t row = 0; row < matrix->rows && !writer->has_rounded;) {
        linrail_chunk chunk = {sizeof chunk, matrix->dense, matrix->sparse};
        if (matrix->source && matrix->source->read(matrix->source->data, row, &chunk) != 0)
            return lr_failure(task->context);
        if (chunk.sparse)
            add_sparse_rows(writer, chunk.sparse, writer->offsets + row + 1);
        else if (chunk.dense)
            add_dense_rows(writer, chunk.dense, writer->offsets + row + 1);
        row += chunk.sparse ? chunk.sparse->rows : chunk.dense ? chunk.dense->rows : matrix->rows;
        if (!writer->has_rounded)
            task->done = from + (until - from) * (double)row / (double)matrix->rows;
        LR_TRY(lr_task_poll(task));
    }
    flush(writer);
    return lr_task_poll(task);
}

static int64_t most_entries(const linrail_counts_file *file) {
    const linrail_rows *matrix = &file->rows;
    if (matrix->sparse)
        return lr_line_start(matrix->sparse, matrix->rows);
    return matrix->source ? file->stored.entries : matrix->rows * matrix->columns;
}

linrail_status lr_write_counts(lr_h5ad *h5ad, const char *parent, const char *name,
                               const lr_feature_set *set, double until) {
    lr_pool *pool = &h5ad->task->pool;
    int64_t cells = h5ad->file->rows.rows;
    int64_t entries = most_entries(h5ad->file);
    counts_writer writer = {.h5ad = h5ad,
                            .set = set,
                            .is_single = true,
                            .index_type = lr_index_element(entries),
                            .offsets = LR_ZEROS(pool, int64_t, cells + 1),
                            .indices = LR_NEW(pool, int32_t, lr_min(entries, PIECE_ENTRIES)),
                            .values = LR_NEW(pool, double, lr_min(entries, PIECE_ENTRIES))};
    LR_TRY(lr_failure(pool->context));
    snprintf(writer.path, sizeof writer.path, "%s/%s", parent, name);
    lr_element matrix = {parent, name, LR_ELEMENT_CSR, 2, {cells, set->count}, NULL};
    lr_put(h5ad, matrix);
    LR_TRY(write_rows(&writer, until));
    if (writer.has_rounded) {
        writer.is_single = writer.has_rounded = false;
        writer.written = 0;
        lr_put_again(h5ad, matrix);
        LR_TRY(write_rows(&writer, until));
    }
    lr_append(h5ad, writer.path, "indptr", LR_ELEMENT_INT64, writer.index_type, cells + 1,
              writer.offsets);
    lr_free(pool->context, writer.offsets);
    lr_free(pool->context, writer.indices);
    lr_free(pool->context, writer.values);
    return lr_failure(pool->context);
}
