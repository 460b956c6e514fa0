#include "slab/input.h"

#include <inttypes.h>
#include <math.h>

#include "backend/staging.h"
#include "sparse/view.h"

static linrail_status check_real(const lr_input *input, const char *name, int32_t scalar) {
    if (scalar == LINRAIL_FLOAT64 || scalar == LINRAIL_FLOAT32)
        return LINRAIL_OK;
    return LR_FAIL(input->context, LINRAIL_INVALID_INPUT, "%s is %s, and must be real", name,
                   linrail_scalar_name(scalar));
}

static linrail_status take_dense(lr_input *input, const char *name, const linrail_dense *view) {
    lr_input_chunk *chunk = &input->chunk;
    LR_TRY(lr_import_dense(input->context, name, view, &chunk->dense));
    LR_TRY(check_real(input, name, chunk->dense.scalar));
    chunk->is_dense = true;
    chunk->rows = chunk->dense.rows;
    return lr_device_holding(input->context, name, chunk->dense.values, chunk->dense.memory,
                             &chunk->value_holder);
}

static linrail_status fetch_offsets(lr_input *input, const char *name) {
    linrail_sparse *view = &input->chunk.sparse;
    lr_device *holder = NULL;
    LR_TRY(lr_device_holding(input->context, name, view->offsets, view->index_memory, &holder));
    if (!holder->is_host) {
        int64_t bytes = (lr_line_count(view) + 1) * (int64_t)lr_index_size(view->offset_type);
        void *offsets = lr_pool_allocate(&input->copies, bytes, 1);
        LR_TRY(offsets ? lr_fetch(holder, offsets, view->offsets, bytes) : LINRAIL_OUT_OF_MEMORY);
        view->offsets = offsets;
    }
    return lr_check_offsets(input->context, view);
}

static linrail_status take_sparse(lr_input *input, const char *name, const linrail_sparse *view) {
    linrail_context *context = input->context;
    lr_input_chunk *chunk = &input->chunk;
    linrail_sparse *ours = &chunk->sparse;
    LR_TRY(lr_import_sparse(context, name, view, ours));
    LR_TRY(check_real(input, name, ours->scalar));
    LR_TRY(fetch_offsets(input, name));
    chunk->is_dense = false;
    chunk->rows = ours->rows;
    input->index_base = ours->index_base;
    bool is_empty = lr_line_start(ours, lr_line_count(ours)) == 0;
    if (!is_empty && !ours->values)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "%s.values is NULL", name);
    LR_TRY(lr_device_holding(context, name, is_empty ? NULL : ours->indices, ours->index_memory,
                             &chunk->index_holder));
    LR_TRY(lr_device_holding(context, name, is_empty ? NULL : ours->values, ours->value_memory,
                             &chunk->value_holder));
    bool is_plain = ours->format == LINRAIL_CSR && ours->symmetry == LINRAIL_GENERAL;
    return is_plain ? LINRAIL_OK : lr_rewrite_by_rows(&input->copies, chunk);
}

static int64_t columns_of(const lr_input_chunk *chunk) {
    return chunk->is_dense ? chunk->dense.columns : chunk->sparse.columns;
}

static linrail_status take_source(lr_input *input, const linrail_rows *rows) {
    linrail_context *context = input->context;
    LR_TRY(lr_import_struct(context, "source", rows->source, &input->source, sizeof input->source));
    if (!input->source.read)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "source.read is NULL");
    input->rows = rows->rows;
    input->columns = rows->columns;
    LR_TRY(lr_check_range(context, input->name, "rows", rows->rows, INT32_MAX - 1));
    return lr_check_range(context, input->name, "columns", rows->columns, INT32_MAX - 1);
}

linrail_status lr_input_open(linrail_context *context, const char *name, const linrail_rows *rows,
                             lr_input *input) {
    *input = (lr_input){.context = context, .name = name, .copies = {.context = context}};
    linrail_rows ours;
    LR_TRY(lr_import_struct(context, name, rows, &ours, sizeof ours));
    if ((ours.sparse != NULL) + (ours.dense != NULL) + (ours.source != NULL) != 1)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%s is NULL, or does not set exactly one of sparse, dense and source", name);
    if (ours.source) {
        LR_TRY(take_source(input, &ours));
    } else {
        LR_TRY(ours.dense ? take_dense(input, name, ours.dense)
                          : take_sparse(input, name, ours.sparse));
        input->rows = input->chunk.rows;
        input->columns = columns_of(&input->chunk);
    }
    if (input->columns == 0)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "%s has no columns", name);
    return LINRAIL_OK;
}

void lr_input_close(lr_input *input) {
    lr_pool_release(&input->copies);
}

static linrail_status call_source(lr_input *input, int64_t first, linrail_chunk *chunk) {
    linrail_context *context = input->context;
    if (lr_gpu_is_usable(context))
        LR_TRY(lr_synchronize(&context->devices->gpu));
    linrail_stage stage = lr_stage_begin(context, "read", lr_cpu(context)->name);
    int refusal = input->source.read(input->source.data, first, chunk);
    lr_stage_add(context, &context->ledger, stage);
    if (refusal != 0)
        lr_record_failure(context, LINRAIL_IO_ERROR,
                          "the source failed at row %" PRId64 ", with the code %d", first, refusal);
    return lr_failure(context);
}

linrail_status lr_input_read(lr_input *input, int64_t first) {
    if (!input->source.read)
        return LINRAIL_OK;
    const char *name = "the source's chunk";
    linrail_chunk given = {.struct_size = sizeof given};
    LR_TRY(call_source(input, first, &given));
    lr_pool_release(&input->copies);
    if (!given.dense == !given.sparse)
        return LR_FAIL(input->context, LINRAIL_INVALID_INPUT,
                       "%s at row %" PRId64 " must set exactly one of dense and sparse", name,
                       first);
    LR_TRY(given.dense ? take_dense(input, name, given.dense)
                       : take_sparse(input, name, given.sparse));
    const lr_input_chunk *chunk = &input->chunk;
    int64_t left = input->rows - first;
    if (chunk->rows > 0 && chunk->rows <= left && columns_of(chunk) == input->columns)
        return LINRAIL_OK;
    return LR_FAIL(input->context, LINRAIL_INVALID_INPUT,
                   "%s at row %" PRId64 " is %" PRId64 " x %" PRId64
                   "; it must have from 1 to %" PRId64 " rows, and %" PRId64 " columns",
                   name, first, chunk->rows, columns_of(chunk), left, input->columns);
}

double lr_input_entries(const lr_input *input) {
    const double usual_length = 1500;
    if (input->source.read)
        return (double)input->rows * fmin((double)input->columns, usual_length);
    if (input->chunk.is_dense)
        return (double)input->rows * (double)input->columns;
    return (double)lr_line_start(&input->chunk.sparse, input->rows);
}

bool lr_input_is_on_gpu(const lr_input *input) {
    return input->chunk.value_holder && !input->chunk.value_holder->is_host;
}
