/* Tables of indices, in the formats of dense matrices but as integers. */
#include <stdio.h>
#include <string.h>

#include "decimal.h"
#include "document.h"
#include "npy.h"

typedef struct index_table {
    const int32_t *indices;
    int64_t rows;
    int64_t columns;
    char separator;
} index_table;

static char *format_index(char *text, int64_t index, char ending) {
    if (index < 0)
        *text++ = '-';
    text = lr_format_count(text, (uint64_t)imaxabs(index));
    *text++ = ending;
    return text;
}

static char *format_rows(const void *data, int64_t begin, int64_t end, char *text) {
    const index_table *table = data;
    for (int64_t item = begin; item < end; item++) {
        bool ends_row = (item + 1) % table->columns == 0;
        text = format_index(text, table->indices[item], (char)(ends_row ? '\n' : table->separator));
    }
    return text;
}

static char *format_columns(const void *data, int64_t begin, int64_t end, char *text) {
    const index_table *table = data;
    for (int64_t item = begin; item < end; item++) {
        int64_t position = item % table->rows * table->columns + item / table->rows;
        text = format_index(text, table->indices[position], '\n');
    }
    return text;
}

static char *copy_indices(const void *data, int64_t begin, int64_t end, char *text) {
    const index_table *table = data;
    return mempcpy(text, table->indices + begin, (size_t)(end - begin) * sizeof(int32_t));
}

/* Version 1.0, with 118 (0x76) bytes of padded text. */
static int format_npy_header(char *header, const index_table *table) {
    char text[118];
    snprintf(text, sizeof text,
             "{'descr': '%ci4', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64 "), }",
             LR_NPY_NATIVE_ORDER, table->rows, table->columns);
    return snprintf(header, LR_HEADER_CAPACITY, LR_NPY_MAGIC "\x01%c\x76%c%-117s\n", 0, 0, text);
}

static linrail_status write_indices(lr_task *task, index_table table) {
    LR_TRY(lr_task_check(task));
    if (table.rows < 0 || table.rows > INT32_MAX || table.columns < 0 || table.columns > INT32_MAX)
        return LR_FAIL(task->context, LINRAIL_INVALID_INPUT,
                       "the indices are %" PRId64 " x %" PRId64 "; each must be from 0 to 2^31 - 1",
                       table.rows, table.columns);
    lr_document document = {.item_count = table.rows * table.columns,
                            .item_capacity = LR_INDEX_TEXT_CAPACITY + 2,
                            .format = format_rows,
                            .data = &table};
    if (document.item_count > 0 && !table.indices)
        return LR_FAIL(task->context, LINRAIL_INVALID_INPUT, "indices is NULL");
    if (lr_has_extension(task->path, ".npy")) {
        document.format = copy_indices;
        document.header_size = format_npy_header(document.header, &table);
    } else if (lr_has_extension(task->path, ".mtx")) {
        document.format = format_columns;
        document.header_size =
            snprintf(document.header, LR_HEADER_CAPACITY,
                     "%%%%MatrixMarket matrix array integer general\n%" PRId64 " %" PRId64 "\n",
                     table.rows, table.columns);
    } else if (lr_has_extension(task->path, ".csv")) {
        table.separator = ',';
    } else if (lr_has_extension(task->path, ".tsv")) {
        table.separator = '\t';
    }
    return lr_write_document(task, &document);
}

linrail_status linrail_write_indices(linrail_context *context, const char *path, int64_t rows,
                                     int64_t columns, const int32_t *indices) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    lr_task task = lr_task_begin(context, "write", path);
    return lr_task_end(&task, write_indices(&task, (index_table){indices, rows, columns, ' '}));
}
