/* Counts from Matrix Market, .npy and text tables, which are held in memory. */
#include "base/scalar.h"
#include "counts.h"
#include "foreign.h"
#include "gzip.h"
#include "market.h"
#include "npy.h"
#include "table.h"

enum {
    SHORTEST_BARCODE = 12
};

static bool holds_barcode(const char *name) {
    for (; *name; name++)
        if (strspn(name, "ACGT") >= SHORTEST_BARCODE)
            return true;
    return false;
}

static void warn_of_transposition(lr_task *task, const lr_labels *labels) {
    const char *gene = labels->features ? labels->features[0] : "";
    if (holds_barcode(gene) && !(labels->cells && holds_barcode(labels->cells[0])))
        lr_task_warn(task,
                     "the gene %s is named like a cell; the table seems transposed, which "
                     "--cells-are-rows (cells_are_rows) governs",
                     lr_quote((lr_span){gene, gene + strlen(gene)}).text);
}

static linrail_status read_named_table(lr_task *task, lr_text text, linrail_counts_file *file) {
    lr_table table;
    LR_TRY(lr_read_sparse_table(task, text, &table, &file->contents.sparse));
    const linrail_sparse *matrix = &file->contents.sparse;
    lr_labels *labels = &file->labels;
    LR_TRY(lr_read_row_names(task, &table, task->transposes ? matrix->columns : matrix->rows,
                             &file->store, task->transposes ? &labels->features : &labels->cells));
    LR_TRY(lr_read_column_names(task, text, &table, &file->store,
                                task->transposes ? &labels->cells : &labels->features));
    warn_of_transposition(task, labels);
    return LINRAIL_OK;
}

static linrail_status read_contents(lr_task *task, linrail_counts_file *file) {
    lr_bytes bytes = {0};
    LR_TRY(lr_load_file(task, &bytes));
    LR_TRY(lr_unpack_gzip(task, &bytes));
    if (lr_bytes_match(&bytes, 0, LR_NPY_MAGIC)) {
        file->format = "npy";
        return lr_read_npy(task, &bytes, &file->contents.dense);
    }
    LR_TRY(lr_refuse_foreign_bytes(task, &bytes));
    lr_text text;
    LR_TRY(lr_decode_text(task, &bytes, &text));
    if (lr_seek_banner(&text)) {
        file->format = "matrix-market";
        return lr_read_market(task, text, &file->contents);
    }
    LR_TRY(lr_refuse_foreign_text(task, text));
    file->format = "table";
    return read_named_table(task, text, file);
}

static void transpose_view(linrail_dense *matrix) {
    int64_t rows = matrix->rows;
    matrix->rows = matrix->columns;
    matrix->columns = rows;
    matrix->layout = matrix->layout == LINRAIL_ROW_MAJOR ? LINRAIL_COLUMN_MAJOR : LINRAIL_ROW_MAJOR;
}

linrail_status lr_read_plain_counts(lr_task *task, linrail_counts_file *file) {
    linrail_sparse *sparse = &file->contents.sparse;
    linrail_dense *dense = &file->contents.dense;
    task->expects_names = true;
    task->unfolds = true;
    task->transposes = !file->options.cells_are_rows;
    lr_note_input(task, file);
    LR_TRY(read_contents(task, file));
    lr_pool_release(&task->pool);
    if (lr_is_complex(sparse->offsets ? sparse->scalar : dense->scalar))
        return LR_REFUSE(task, LR_NO_LINE, "the values are complex, so they are not counts");
    if (dense->values && task->transposes)
        transpose_view(dense);
    file->rows.sparse = dense->values ? NULL : sparse;
    file->rows.dense = dense->values ? dense : NULL;
    file->rows.rows = dense->values ? dense->rows : sparse->rows;
    file->rows.columns = dense->values ? dense->columns : sparse->columns;
    return LINRAIL_OK;
}
