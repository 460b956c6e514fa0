/* The public reader of counts. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "counts.h"
#include "sparse/view.h"

static linrail_status import_options(lr_task *task, const linrail_counts_options *options,
                                     linrail_counts_file *file) {
    linrail_counts_options *ours = &file->options;
    LR_TRY(lr_import_struct(task->context, "options", options, ours, sizeof *ours));
    LR_TRY(lr_check_range(task->context, "options", "reserved", ours->reserved, 0));
    if (ours->layer && ours->raw)
        return LR_FAIL(task->context, LINRAIL_INVALID_INPUT,
                       "both a layer and raw are asked for; choose one");
    if (ours->layer)
        ours->layer = lr_keep_name(&file->store, ours->layer, strlen(ours->layer));
    if (ours->genome)
        ours->genome = lr_keep_name(&file->store, ours->genome, strlen(ours->genome));
    return lr_failure(task->context);
}

void lr_note_input(const lr_task *task, linrail_counts_file *file) {
    if (stat(task->path, &file->inputs[file->input_count]) == 0)
        file->input_count++;
}

/* HDF5's signature stands at the start, or after a user block of 512 bytes times a power of two. */
static bool is_hdf5(int descriptor) {
    static const char signature[] = "\x89HDF\r\n\x1a\n";
    char start[sizeof signature - 1];
    for (off_t offset = 0; pread(descriptor, start, sizeof start, offset) == sizeof start;
         offset = lr_max(2 * offset, 512))
        if (memcmp(start, signature, sizeof start) == 0)
            return true;
    return false;
}

/* Until the last chunk, the plug-in's threads go on with the next one. */
static int read_stored(void *data, int64_t first_row, linrail_chunk *chunk) {
    linrail_counts_file *file = data;
    int refusal = file->stored.source.read(file->stored.source.data, first_row, chunk);
    int64_t rows = chunk->sparse ? chunk->sparse->rows : 0;
    rows = chunk->dense ? chunk->dense->rows : rows;
    file->context->reads_ahead = refusal == 0 && first_row + rows < file->stored.cells;
    return refusal;
}

static linrail_status open_hdf5(lr_task *task, linrail_counts_file *file) {
    lr_note_input(task, file);
    LR_TRY(lr_load_hdf5(task, &file->plugin));
    file->access.path = lr_keep_name(&file->store, task->path, strlen(task->path));
    if (!file->access.path)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(file->plugin->open(&file->access, &file->options, &file->input, &file->stored));
    file->format = file->stored.is_h5ad ? "h5ad" : "10x-hdf5";
    file->labels = file->stored.labels;
    file->source = (linrail_source){sizeof file->source, read_stored, file};
    file->rows.source = &file->source;
    file->rows.rows = file->stored.cells;
    file->rows.columns = file->stored.features;
    return LINRAIL_OK;
}

static linrail_status read_any_format(lr_task *task, linrail_counts_file *file) {
    struct stat facts;
    if (stat(task->path, &facts) != 0)
        return lr_fail_system(task, "open", errno);
    if (S_ISREG(facts.st_mode))
        file->access.descriptor = open(task->path, O_RDONLY | O_CLOEXEC);
    if (file->access.descriptor >= 0 && is_hdf5(file->access.descriptor))
        return open_hdf5(task, file);
    if (file->options.layer || file->options.raw)
        return LR_REFUSE(task, LR_NO_LINE, "this is not an h5ad file, so it has no %s",
                         file->options.raw ? "raw" : "layers");
    if (S_ISDIR(facts.st_mode))
        return lr_read_10x_folder(task, file);
    LR_TRY(lr_read_plain_counts(task, file));
    return lr_read_tables_beside(task, file);
}

static linrail_status open_counts(lr_task *task, const linrail_counts_options *options,
                                  linrail_counts_file *file) {
    LR_TRY(import_options(task, options, file));
    LR_TRY(read_any_format(task, file));
    lr_labels *labels = &file->labels;
    if (file->rows.rows == 0 || file->rows.columns == 0)
        return LR_REFUSE(task, LR_NO_LINE, "the matrix has no %s",
                         file->rows.rows == 0 ? "cells" : "genes");
    if (!labels->cells)
        labels->cells = lr_number_names(&file->store, "cell", file->rows.rows);
    if (!labels->features)
        labels->features = lr_number_names(&file->store, "feature", file->rows.columns);
    LR_TRY(lr_task_poll(task));
    file->counts.matrix = &file->rows;
    file->counts.cell_names = labels->cells;
    file->counts.feature_names = labels->features;
    LR_TRY(lr_infer_genomes(task, file));
    LR_TRY(lr_mark_genes(task, file));
    task->done = 1;
    return lr_task_poll(task);
}

static linrail_status new_file(lr_task *task, linrail_counts_file **address) {
    if (!address)
        return LR_FAIL(task->context, LINRAIL_INVALID_INPUT, "the address for the file is NULL");
    *address = NULL;
    LR_TRY(lr_task_check(task));
    linrail_counts_file *file = lr_allocate(task->context, 1, sizeof *file);
    if (!file)
        return LINRAIL_OUT_OF_MEMORY;
    *file = (linrail_counts_file){.context = task->context,
                                  .store.pool.context = task->context,
                                  .rows.struct_size = sizeof file->rows,
                                  .counts.struct_size = sizeof file->counts,
                                  .access = {.core = &lr_services_for_hdf5,
                                             .context = task->context,
                                             .descriptor = -1,
                                             .store = &file->store}};
    *address = file;
    return LINRAIL_OK;
}

linrail_status linrail_counts_open(linrail_context *context, const char *path,
                                   const linrail_counts_options *options,
                                   linrail_counts_file **file) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    lr_task task = lr_task_begin(context, "read", path);
    linrail_status status = new_file(&task, file);
    if (status == LINRAIL_OK)
        status = open_counts(&task, options, *file);
    if (status != LINRAIL_OK && file) {
        linrail_counts_close(*file);
        *file = NULL;
    }
    return lr_task_end(&task, status);
}

void linrail_counts_close(linrail_counts_file *file) {
    if (!file)
        return;
    if (file->input)
        file->plugin->close(file->input);
    if (file->access.descriptor >= 0)
        close(file->access.descriptor);
    linrail_sparse_free(file->context, &file->contents.sparse);
    linrail_dense_free(file->context, &file->contents.dense);
    lr_pool_release(&file->store.pool);
    lr_free(file->context, file);
}

const linrail_counts *linrail_counts_of(const linrail_counts_file *file) {
    return file ? &file->counts : NULL;
}

const char *linrail_counts_format(const linrail_counts_file *file) {
    return file ? file->format : NULL;
}
