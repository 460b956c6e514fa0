#include "slab/gather.h"

typedef struct gathering {
    lr_device *device;
    lr_slab whole;
    int64_t entries; /* so far */
} gathering;

static linrail_status ignore_slab(void *data, const lr_slab *slab) {
    (void)data;
    (void)slab;
    return LINRAIL_OK;
}

linrail_status lr_stream_measure(lr_stream *stream, const char *stage) {
    return lr_stream_pass(stream, stage, ignore_slab, NULL);
}

static linrail_status add_dense(void *data, const lr_slab *slab) {
    const gathering *run = data;
    double *first = run->whole.values + slab->first_row * slab->columns;
    lr_densifying_job job = {.slab = *slab,
                             .to = {first, slab->rows, slab->columns, slab->columns}};
    run->device->slab_programs->densify_row(run->device, lr_rows_of(slab), &job);
    return LINRAIL_OK;
}

static linrail_status add_sparse(void *data, const lr_slab *slab) {
    gathering *run = data;
    lr_appending_job job = {*slab, run->whole, run->entries};
    run->entries += slab->entries;
    if (run->entries > run->whole.entries)
        return LR_FAIL(run->device->context, LINRAIL_INVALID_INPUT,
                       "the source gave more entries than in its pass before; it must not change");
    run->device->slab_programs->append_row(run->device, lr_rows_of(slab), &job);
    return LINRAIL_OK;
}

linrail_status lr_gather_stream(lr_stream *stream, const char *stage, bool is_dense,
                                lr_store *store, lr_slab *whole) {
    lr_device *device = stream->device;
    *whole = (lr_slab){.rows = stream->rows,
                       .columns = stream->columns,
                       .entries = is_dense ? stream->rows * stream->columns : stream->entries};
    whole->values = LR_STORED(store, double, whole->entries);
    if (!is_dense) {
        whole->indices = LR_STORED(store, int32_t, whole->entries);
        whole->starts = LR_STORED(store, int64_t, whole->rows + 1);
    }
    LR_TRY(lr_store_check(store));
    if (!is_dense)
        device->services->zero(device, whole->starts, sizeof(int64_t));
    gathering run = {device, *whole, 0};
    LR_TRY(lr_stream_pass(stream, stage, is_dense ? add_dense : add_sparse, &run));
    whole->entries = is_dense ? whole->entries : run.entries;
    return LINRAIL_OK;
}
