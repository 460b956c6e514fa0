/* The stream of chosen genes' normalized counts. */
#include "cells/plan.h"

#include "backend/algebra_kernels.h"
#include "backend/staging.h"

static linrail_status fill_slab(const lr_cells_call *call, const lr_slab *counts,
                                lr_owned_slab *owned) {
    lr_store *store = &owned->store;
    lr_device *device = store->device;
    const linrail_cells_options *options = &call->plan->applied;
    lr_selection_job job = {.slab = *counts,
                            .places = call->places,
                            .map = {call->totals, options->target_sum, !options->skip_log},
                            .to = {.first_row = counts->first_row,
                                   .rows = counts->rows,
                                   .columns = call->selected.columns,
                                   .starts = LR_STORED(store, int64_t, counts->rows + 1)}};
    void *work = lr_store_take(store, device->integer->scan_bytes(device, counts->rows), 1);
    LR_TRY(lr_store_check(store));
    device->slab_programs->count_selected(device, lr_rows_of(counts), &job);
    device->integer->scan(device, job.to.starts, counts->rows, work);
    lr_store_drop(store, work);
    LR_TRY(lr_fetch(device, &job.to.entries, job.to.starts + counts->rows, sizeof(int64_t)));
    job.to.indices = LR_STORED(store, int32_t, job.to.entries);
    job.to.values = LR_STORED(store, double, job.to.entries);
    LR_TRY(lr_store_check(store));
    device->slab_programs->copy_selected(device, lr_rows_of(counts), &job);
    owned->slab = job.to;
    owned->bytes = 12 * job.to.entries + 8 * (counts->rows + 1);
    return LINRAIL_OK;
}

static linrail_status select_slab(void *data, const lr_slab *counts) {
    lr_cells_call *call = data;
    if (!call->has_totals)
        LR_TRY(lr_total_slab(call, counts));
    lr_owned_slab owned = {.store = {.device = call->store.device}};
    linrail_status status = fill_slab(call, counts, &owned);
    if (status == LINRAIL_OK)
        status = lr_stream_emit(&call->selected, &owned);
    lr_store_release(&owned.store);
    return status;
}

/* Once the selection is kept, the counts are not needed again. */
static linrail_status produce(lr_stream *stream) {
    lr_cells_call *call = stream->origin;
    LR_TRY(lr_stream_pass(&call->reader.stream, stream->stage, select_slab, call));
    if (stream->kept)
        lr_stream_release(&call->reader.stream);
    return call->has_totals ? LINRAIL_OK : lr_check_totals(call, false);
}

linrail_status lr_select_features(lr_cells_call *call, const int32_t *features, int64_t count,
                                  bool keeps_places, int64_t reserved_bytes) {
    lr_device *device = call->store.device;
    int64_t columns = call->reader.input.columns;
    int32_t *places = LR_NEW(&call->pool, int32_t, columns);
    if (!places)
        return LINRAIL_OUT_OF_MEMORY;
    memset(places, -1, (size_t)columns * sizeof *places);
    for (int32_t place = 0; place < count; place++)
        places[features[place]] = keeps_places ? features[place] : place;
    call->places =
        lr_store_copy(&call->store, lr_cpu(device->context), places, columns, sizeof *places);
    call->selected =
        (lr_stream){.device = device,
                    .rows = call->reader.input.rows,
                    .columns = keeps_places ? columns : count,
                    .produce = produce,
                    .origin = call,
                    .budget = lr_stream_budget(device, reserved_bytes, LR_MOST_KEPT_ON_HOST)};
    return lr_store_check(&call->store);
}
