#include "slab/stream.h"

struct lr_kept_slab {
    struct lr_kept_slab *next;
    lr_owned_slab owned;
};

int64_t lr_stream_budget(lr_device *device, int64_t reserved, int64_t host_limit) {
    int64_t half = (lr_account_room(lr_device_account(device)) - reserved) / 2;
    return device->is_host ? lr_min(half, host_limit) : half;
}

void lr_stream_release(lr_stream *stream) {
    while (stream->kept) {
        struct lr_kept_slab *first = stream->kept;
        stream->kept = first->next;
        lr_store_release(&first->owned.store);
        lr_free(stream->device->context, first);
    }
    stream->is_kept = false;
    stream->budget = 0;
}

static linrail_status visit_slab(lr_stream *stream, const lr_slab *slab) {
    double done = (double)slab->first_row / (double)stream->rows;
    LR_TRY(lr_progress(stream->device->context, stream->stage, done));
    return stream->visit(stream->visit_data, slab);
}

/* The rows so far foretell the whole, so that a matrix that is too large takes no room at all. */
static linrail_status keep(lr_stream *stream, lr_owned_slab *owned) {
    stream->kept_bytes += owned->bytes;
    double share = (double)(owned->slab.first_row + owned->slab.rows) / (double)stream->rows;
    if ((double)stream->kept_bytes > share * (double)stream->budget) {
        lr_stream_release(stream);
        return LINRAIL_OK;
    }
    struct lr_kept_slab *kept = lr_allocate(stream->device->context, 1, sizeof *kept);
    if (!kept)
        return LINRAIL_OUT_OF_MEMORY;
    *kept = (struct lr_kept_slab){NULL, *owned};
    owned->store.arrays = NULL;
    *stream->kept_end = kept;
    stream->kept_end = &kept->next;
    return LINRAIL_OK;
}

static linrail_status receive(lr_stream *stream, lr_owned_slab *owned) {
    stream->entries += owned->slab.entries;
    stream->has_dense_slabs |= !owned->slab.starts;
    if (stream->edit)
        LR_TRY(stream->edit(stream->edit_data, &owned->slab));
    LR_TRY(visit_slab(stream, &owned->slab));
    return keep(stream, owned);
}

linrail_status lr_stream_emit(lr_stream *stream, lr_owned_slab *owned) {
    linrail_status status = receive(stream, owned);
    lr_store_release(&owned->store);
    *owned = (lr_owned_slab){.store = {.device = stream->device}};
    return status;
}

linrail_status lr_stream_pass(lr_stream *stream, const char *stage, lr_slab_visitor *visit,
                              void *data) {
    stream->stage = stage;
    stream->visit = visit;
    stream->visit_data = data;
    if (stream->is_kept) {
        for (const struct lr_kept_slab *kept = stream->kept; kept; kept = kept->next)
            LR_TRY(visit_slab(stream, &kept->owned.slab));
        return LINRAIL_OK;
    }
    stream->entries = 0;
    stream->kept_bytes = 0;
    stream->kept_end = &stream->kept;
    linrail_status status = stream->produce(stream);
    if (status != LINRAIL_OK)
        lr_stream_release(stream);
    stream->is_kept = stream->kept != NULL;
    return status;
}

linrail_status lr_stream_edit(lr_stream *stream, lr_slab_visitor *edit, void *data) {
    stream->edit = edit;
    stream->edit_data = data;
    for (const struct lr_kept_slab *kept = stream->kept; kept; kept = kept->next)
        LR_TRY(edit(data, &kept->owned.slab));
    return LINRAIL_OK;
}

lr_slab lr_slab_part(const lr_slab *slab, int64_t first, int64_t rows) {
    lr_slab part = *slab;
    part.first_row += first;
    part.rows = rows;
    if (slab->starts) {
        part.starts += first;
    } else {
        part.values += first * slab->columns;
        part.entries = rows * slab->columns;
    }
    return part;
}
