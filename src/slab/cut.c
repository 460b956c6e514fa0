/* Builds slabs from pieces of the input's chunks. Arrays travel as they are, and the device
 * converts them. A finished slab waits until the next one has its memory, so that the kernels of
 * the first and the upload of the second overlap. */
#include "slab/reader.h"

#include "backend/flow.h"
#include "backend/staging.h"
#include "sparse/view.h"

typedef struct draft {
    lr_owned_slab owned;
    int64_t capacity; /* entries */
    int64_t longest_row;
} draft;

typedef struct cutter {
    lr_reader *reader;
    lr_device *device;
    const lr_input_chunk *chunk;
    draft growing;
    bool is_dense;   /* the growing slab */
    int64_t *starts; /* its own, in host memory */
    draft finished;
    lr_store scratch;
} cutter;

/* Rows of the chunk that join the growing slab. */
typedef struct piece {
    int64_t first;
    int64_t rows;
    int64_t entries;
    bool ends_slab;
} piece;

static int64_t chunk_start(const cutter *cut, int64_t row) {
    const lr_input_chunk *chunk = cut->chunk;
    return chunk->is_dense ? row * chunk->dense.columns : lr_line_start(&chunk->sparse, row);
}

/* Enters as many rows as fit in the slab's starts. */
static piece measure_piece(cutter *cut, int64_t first) {
    const lr_slab *slab = &cut->growing.owned.slab;
    piece next = {.first = first};
    int64_t most = lr_min(cut->chunk->rows - first, LR_SLAB_ROWS - slab->rows);
    for (; next.rows < most; next.rows++) {
        int64_t length =
            chunk_start(cut, first + next.rows + 1) - chunk_start(cut, first + next.rows);
        int64_t row = slab->rows + next.rows;
        if (row > 0 && slab->entries + next.entries + length > LR_SLAB_ENTRIES)
            break;
        next.entries += length;
        cut->starts[row + 1] = slab->entries + next.entries;
        cut->growing.longest_row = lr_max(cut->growing.longest_row, length);
    }
    next.ends_slab = first + next.rows < cut->chunk->rows ||
                     slab->first_row + slab->rows + next.rows == cut->reader->input.rows;
    return next;
}

/* A slab that will grow further gets the room that its rows so far suggest. */
static int64_t capacity_for(const cutter *cut, const piece *next) {
    const lr_slab *slab = &cut->growing.owned.slab;
    int64_t needed = slab->entries + next->entries;
    if (next->ends_slab)
        return needed;
    int64_t rows = lr_min(LR_SLAB_ROWS, cut->reader->input.rows - slab->first_row);
    int64_t likely = needed * rows / (slab->rows + next->rows);
    int64_t ample = cut->is_dense ? likely : lr_max(likely + likely / 8, needed + needed / 2);
    return lr_max(needed, lr_min(ample, LR_SLAB_ENTRIES));
}

static void *regrow(lr_store *store, const void *old, int64_t used, int64_t capacity, size_t size) {
    void *array = lr_store_take(store, capacity, size);
    if (array)
        lr_copy(store->device, array, store->device, old, used * (int64_t)size);
    lr_store_drop(store, old);
    return array;
}

static linrail_status make_room(cutter *cut, const piece *next) {
    draft *growing = &cut->growing;
    lr_slab *slab = &growing->owned.slab;
    lr_store *store = &growing->owned.store;
    if (slab->values && slab->entries + next->entries <= growing->capacity)
        return LINRAIL_OK;
    int64_t capacity = capacity_for(cut, next);
    slab->values = regrow(store, slab->values, slab->entries, capacity, sizeof(double));
    if (!cut->is_dense)
        slab->indices = regrow(store, slab->indices, slab->entries, capacity, sizeof(int32_t));
    growing->capacity = capacity;
    growing->owned.bytes = capacity * (cut->is_dense ? 8 : 12);
    return lr_store_check(store);
}

static linrail_status emit_finished(cutter *cut) {
    lr_device *device = cut->device;
    const lr_slab *slab = &cut->finished.owned.slab;
    int64_t longest = cut->finished.longest_row;
    if (slab->rows == 0)
        return LINRAIL_OK;
    void *work = lr_store_take(&cut->scratch, device->slab->tidy_bytes(device, slab, longest), 1);
    LR_TRY(lr_store_check(&cut->scratch));
    device->slab->tidy(device, slab, longest, cut->reader->facts, work);
    lr_store_drop(&cut->scratch, work);
    return lr_stream_emit(&cut->reader->stream, &cut->finished.owned);
}

/* Once the piece has all its memory, its uploads need not wait for the slab before. */
static linrail_status begin_uploads(cutter *cut) {
    LR_TRY(lr_store_check(&cut->scratch));
    lr_begin_flows(cut->device->context);
    return emit_finished(cut);
}

/* One of a sparse chunk's two arrays, on its way into a slab. */
typedef struct passage {
    const char *from;
    lr_device *holder;
    int64_t bytes;
    bool is_converted;
    void *landing; /* on the device; NULL if the conversion reads it where it lies */
} passage;

static passage plan_passage(cutter *cut, const piece *next, const void *array, lr_device *holder,
                            size_t size, void *unconverted) {
    passage way = {(const char *)array + (size_t)chunk_start(cut, next->first) * size, holder,
                   next->entries * (int64_t)size, !unconverted, unconverted};
    if (way.is_converted && holder != cut->device)
        way.landing = lr_store_take(&cut->scratch, way.bytes, 1);
    return way;
}

/* Gives the conversion's input, or NULL if it needs none. */
static linrail_status pass(cutter *cut, const passage *way, const void **input) {
    *input = NULL;
    if (way->is_converted)
        *input = way->landing ? way->landing : way->from;
    if (!way->landing)
        return LINRAIL_OK;
    return lr_transfer_bytes(cut->device, way->landing, way->holder, way->from, way->bytes);
}

static linrail_status bring_sparse(cutter *cut, const piece *next, lr_slab to) {
    const lr_input_chunk *chunk = cut->chunk;
    const linrail_sparse *view = &chunk->sparse;
    bool has_our_indices = view->index_type == LINRAIL_INDEX32 && view->index_base == 0;
    passage indices =
        plan_passage(cut, next, view->indices, chunk->index_holder, lr_index_size(view->index_type),
                     has_our_indices ? to.indices : NULL);
    passage values = plan_passage(cut, next, view->values, chunk->value_holder,
                                  linrail_scalar_size(view->scalar),
                                  view->scalar == LINRAIL_FLOAT64 ? to.values : NULL);
    LR_TRY(begin_uploads(cut));
    lr_entry_conversion job = {
        .index_type = view->index_type, .index_base = view->index_base, .to = to};
    const void *singles = NULL;
    LR_TRY(pass(cut, &indices, &job.indices));
    LR_TRY(pass(cut, &values, &singles));
    job.values = singles;
    if (job.indices || job.values)
        cut->device->slab_programs->convert_entry(cut->device, lr_single_lanes(next->entries),
                                                  &job);
    return LINRAIL_OK;
}

static void convert_dense(lr_device *device, lr_dense from, linrail_scalar scalar, double *to) {
    lr_dense rows = {to, from.rows, from.columns, from.columns, true};
    if (scalar == LINRAIL_FLOAT64)
        device->dense[scalar]->copy(device, &(lr_dense_copy){.to = rows, .from = from});
    else
        device->slab_programs->widen_entry(device, lr_single_lanes(from.rows * from.columns),
                                           &(lr_widening_job){from, to});
}

static linrail_status bring_dense(cutter *cut, const piece *next, lr_slab to) {
    const linrail_dense *view = &cut->chunk->dense;
    lr_dense whole = lr_block_of_view(view);
    lr_dense from = lr_part_of(whole, view->scalar, next->first, next->rows, 0, view->columns);
    if (cut->chunk->value_holder == cut->device) {
        convert_dense(cut->device, from, view->scalar, to.values);
        return LINRAIL_OK;
    }
    int64_t size = (int64_t)linrail_scalar_size(view->scalar);
    bool is_ours = view->scalar == LINRAIL_FLOAT64 && from.is_row_major;
    lr_dense landed = from;
    landed.pitch = lr_line_length(&from);
    landed.values = is_ours ? to.values : lr_store_take(&cut->scratch, next->entries * size, 1);
    LR_TRY(begin_uploads(cut));
    lr_lines_copy copy = {landed.values,     from.values,     landed.pitch * size,
                          from.pitch * size, lr_lines(&from), landed.pitch * size};
    LR_TRY(lr_transfer(cut->device, cut->chunk->value_holder, copy));
    if (!is_ours)
        convert_dense(cut->device, landed, view->scalar, to.values);
    return LINRAIL_OK;
}

static linrail_status append(cutter *cut, const piece *next) {
    LR_TRY(make_room(cut, next));
    lr_slab *slab = &cut->growing.owned.slab;
    lr_slab to = {.columns = slab->columns,
                  .indices = cut->is_dense ? NULL : slab->indices + slab->entries,
                  .values = slab->values + slab->entries};
    if (next->entries > 0)
        LR_TRY(cut->is_dense ? bring_dense(cut, next, to) : bring_sparse(cut, next, to));
    lr_store_release(&cut->scratch);
    slab->rows += next->rows;
    slab->entries += next->entries;
    return LINRAIL_OK;
}

static draft empty_draft(const cutter *cut, int64_t first_row) {
    lr_slab slab = {.first_row = first_row, .columns = cut->reader->input.columns};
    return (draft){.owned = {.slab = slab, .store = {.device = cut->device}}};
}

static linrail_status finish_slab(cutter *cut) {
    lr_owned_slab *owned = &cut->growing.owned;
    lr_slab *slab = &owned->slab;
    if (slab->rows == 0)
        return LINRAIL_OK;
    LR_TRY(emit_finished(cut));
    if (!cut->is_dense) {
        slab->starts = lr_store_copy(&owned->store, lr_cpu(cut->device->context), cut->starts,
                                     slab->rows + 1, sizeof(int64_t));
        owned->bytes += (slab->rows + 1) * (int64_t)sizeof(int64_t);
        LR_TRY(lr_store_check(&owned->store));
    }
    cut->finished = cut->growing;
    cut->growing = empty_draft(cut, slab->first_row + slab->rows);
    return cut->device->is_host ? emit_finished(cut) : LINRAIL_OK;
}

static linrail_status cut_chunk(cutter *cut) {
    if (cut->is_dense != cut->chunk->is_dense)
        LR_TRY(finish_slab(cut));
    cut->is_dense = cut->chunk->is_dense;
    for (int64_t first = 0; first < cut->chunk->rows;) {
        piece next = measure_piece(cut, first);
        if (next.rows > 0)
            LR_TRY(append(cut, &next));
        if (next.ends_slab)
            LR_TRY(finish_slab(cut));
        first += next.rows;
    }
    return LINRAIL_OK;
}

static linrail_status cut_all(cutter *cut) {
    lr_input *input = &cut->reader->input;
    cut->starts[0] = 0;
    for (int64_t first = 0; first < input->rows; first += input->chunk.rows) {
        LR_TRY(lr_input_read(input, first));
        LR_TRY(cut_chunk(cut));
    }
    return emit_finished(cut);
}

linrail_status lr_cut_slabs(lr_reader *reader) {
    lr_device *device = reader->stream.device;
    cutter cut = {.reader = reader,
                  .device = device,
                  .chunk = &reader->input.chunk,
                  .scratch = {.device = device}};
    cut.growing = empty_draft(&cut, 0);
    int64_t most_rows = lr_min(LR_SLAB_ROWS, reader->input.rows);
    cut.starts = lr_allocate(device->context, most_rows + 1, sizeof(int64_t));
    linrail_status status = cut.starts ? cut_all(&cut) : LINRAIL_OUT_OF_MEMORY;
    device->context->reads_ahead = false;
    lr_store_release(&cut.growing.owned.store);
    lr_store_release(&cut.finished.owned.store);
    lr_store_release(&cut.scratch);
    lr_free(device->context, cut.starts);
    return status;
}
