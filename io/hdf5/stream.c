/* All memory is taken, and all failures are recorded, on the calling thread. So a batch that was
 * read ahead for a pass that is then abandoned leaves no trace in the context. */
#include "stream.h"

enum {
    FEWEST_ENTRIES = 1 << 12,
    MOST_ENTRIES = 1 << 25,
    MOST_WORKSPACE_BYTES = 1 << 28,
    ROOM_PER_ENTRY = 256, /* two batches take a tenth of the room at most */
    NO_FAULT = -1
};

int64_t lr_end_of_lines(const int64_t *offsets, int64_t lines, int64_t first, int64_t entries) {
    int64_t low = first + 1;
    int64_t high = lr_min(lines, first + entries);
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (offsets[middle] - offsets[first] <= entries)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* A block that two batches share is decoded twice, so batches span several. */
static int64_t choose_batch_entries(const lr_stream *stream) {
    const lr_stored_matrix *matrix = &stream->matrix;
    int64_t spanned = matrix->values.block_shape[0] * matrix->values.shape[1];
    if (matrix->offsets)
        spanned = 4 * lr_max(spanned, matrix->indices.block_shape[0]);
    int64_t wanted = lr_min(lr_max(spanned, LR_BATCH_ENTRIES), MOST_ENTRIES);
    return lr_max(lr_min(wanted, lr_h5_room(stream->file) / ROOM_PER_ENTRY), FEWEST_ENTRIES);
}

static int64_t end_of_batch(const lr_stream *stream, int64_t first) {
    const lr_stored_matrix *matrix = &stream->matrix;
    if (matrix->offsets)
        return lr_end_of_lines(matrix->offsets, matrix->lines, first, stream->batch_entries);
    int64_t end = first + lr_max(stream->batch_entries / matrix->line_length, 1);
    int64_t aligned = end - end % matrix->values.block_shape[0];
    return end >= matrix->lines ? matrix->lines : aligned > first ? aligned : end;
}

static linrail_status equip_hands(lr_stream *stream) {
    const lr_h5 *file = stream->file;
    const lr_stored_matrix *matrix = &stream->matrix;
    int64_t block = lr_max(lr_block_bytes(&matrix->values), lr_block_bytes(&matrix->indices));
    int64_t capacity = lr_workspace_capacity(block);
    int64_t affordable = lr_min(MOST_WORKSPACE_BYTES, lr_h5_room(file) / 8) / (2 * capacity);
    int64_t threads = lr_min(file->access.core->threads(file->access.context), LR_LARGEST_CREW);
    stream->hand_count = (int)lr_max(lr_min(threads, affordable), 1);
    stream->batch_entries = choose_batch_entries(stream);
    stream->hands = lr_h5_allocate(file, stream->hand_count, sizeof *stream->hands);
    stream->buffers = lr_h5_allocate(file, 2 * capacity, (size_t)stream->hand_count);
    if (!stream->hands || !stream->buffers) {
        lr_rest_stream(stream);
        return LINRAIL_OUT_OF_MEMORY;
    }
    for (int hand = 0; hand < stream->hand_count; hand++) {
        unsigned char *own = stream->buffers + 2 * capacity * hand;
        stream->hands[hand].space = (lr_workspace){own, own + capacity, 0, capacity};
    }
    return LINRAIL_OK;
}

static void free_batch(const lr_stream *stream, lr_batch *batch) {
    lr_h5_free(stream->file, batch->indices);
    lr_h5_free(stream->file, batch->values);
    *batch = (lr_batch){0};
}

static linrail_status reserve_batch(const lr_stream *stream, lr_batch *batch, int64_t entries) {
    if (batch->values && entries <= batch->capacity)
        return LINRAIL_OK;
    free_batch(stream, batch);
    const lr_array *values = &stream->matrix.values;
    int64_t capacity =
        lr_max(entries, lr_min(stream->batch_entries, values->shape[0] * values->shape[1]));
    batch->values = lr_h5_allocate(stream->file, capacity, lr_value_size(stream));
    batch->indices =
        lr_h5_allocate(stream->file, stream->matrix.offsets ? capacity : 0, sizeof(int32_t));
    batch->capacity = capacity;
    if (batch->values && batch->indices)
        return LINRAIL_OK;
    free_batch(stream, batch);
    return LINRAIL_OUT_OF_MEMORY;
}

/* The blocks of the indices come first, and then those of the values. */
static bool serve_task(void *data, int hand, int64_t task) {
    lr_stream *stream = data;
    lr_hand *own = &stream->hands[hand];
    int64_t index_blocks = lr_count_blocks(&stream->requests[0]);
    bool is_of_values = task >= index_blocks;
    if (lr_serve_block(&stream->requests[is_of_values], is_of_values ? task - index_blocks : task,
                       own->space, &own->fault))
        return true;
    own->faulty_task = task;
    return false;
}

static linrail_status start_loading(lr_stream *stream, lr_batch *batch, int64_t first_line) {
    const lr_stored_matrix *matrix = &stream->matrix;
    int64_t end_line = end_of_batch(stream, first_line);
    int64_t first = matrix->offsets ? matrix->offsets[first_line] : first_line;
    int64_t end = matrix->offsets ? matrix->offsets[end_line] : end_line;
    LR_TRY(reserve_batch(stream, batch, (end - first) * matrix->values.shape[1]));
    batch->first_line = first_line;
    batch->end_line = end_line;
    lr_number number = stream->scalar == LINRAIL_FLOAT32 ? LR_NUMBER_FLOAT : LR_NUMBER_DOUBLE;
    stream->requests[0] =
        (lr_request){&matrix->indices, first,           matrix->offsets ? end : first,
                     batch->indices,   LR_NUMBER_INT32, matrix->line_length};
    stream->requests[1] = (lr_request){&matrix->values, first, end, batch->values, number, 0};
    for (int hand = 0; hand < stream->hand_count; hand++)
        stream->hands[hand].faulty_task = NO_FAULT;
    stream->loading = batch;
    /* A forked child has fewer threads than were equipped. */
    int threads = stream->file->access.core->threads(stream->file->access.context);
    lr_start_crew(&stream->crew, (int)lr_min(stream->hand_count, threads),
                  lr_count_blocks(&stream->requests[0]) + lr_count_blocks(&stream->requests[1]),
                  serve_task, stream);
    return LINRAIL_OK;
}

static void abandon_loading(lr_stream *stream) {
    if (!stream->loading)
        return;
    lr_dismiss_crew(&stream->crew);
    stream->loading->end_line = stream->loading->first_line;
    stream->loading = NULL;
}

/* Tasks are begun in order, so the first fault is the same at any thread count. */
static const lr_block_fault *first_fault(const lr_stream *stream) {
    const lr_hand *first = NULL;
    for (const lr_hand *hand = stream->hands; hand < stream->hands + stream->hand_count; hand++)
        if (hand->faulty_task != NO_FAULT && (!first || hand->faulty_task < first->faulty_task))
            first = hand;
    return first ? &first->fault : NULL;
}

static linrail_status record_fault(const lr_stream *stream, const lr_block_fault *fault) {
    const lr_hdf5_access *access = &stream->file->access;
    const lr_stored_matrix *matrix = &stream->matrix;
    if (fault->outcome == LR_READ_FAILED) {
        access->core->fail(access->context, LINRAIL_IO_ERROR, "cannot read %s: %s", access->path,
                           fault->text);
        return LINRAIL_IO_ERROR;
    }
    if (fault->outcome == LR_BAD_BLOCK)
        return LR_H5_REFUSE(stream->file, "%s; copy or download the file again", fault->text);
    int64_t line = 0;
    while (matrix->offsets[line + 1] <= fault->row)
        line++;
    bool by_genes = matrix->storage == LR_STORED_CSC;
    return LR_H5_REFUSE(stream->file,
                        "%s gives %s %" PRId64 " the %s index %s, which is out of the range 0 to "
                        "%" PRId64 " (counting from 0); the file is damaged",
                        matrix->indices.name.text, by_genes ? "gene" : "cell", line,
                        by_genes ? "cell" : "gene", fault->text, matrix->line_length - 1);
}

/* The batch is left empty if it has to be read again: after a fork, or in double precision. */
static linrail_status finish_loading(lr_stream *stream) {
    lr_batch *batch = stream->loading;
    bool is_complete = lr_finish_crew(&stream->crew);
    const lr_block_fault *fault = is_complete ? first_fault(stream) : NULL;
    stream->loading = NULL;
    if (fault || !is_complete)
        batch->end_line = batch->first_line;
    if (!fault || fault->outcome != LR_NEEDS_DOUBLE)
        return fault ? record_fault(stream, fault) : LINRAIL_OK;
    stream->scalar = LINRAIL_FLOAT64;
    free_batch(stream, &stream->batches[0]);
    free_batch(stream, &stream->batches[1]);
    return LINRAIL_OK;
}

static lr_batch *find_batch(lr_stream *stream, int64_t first_line) {
    for (lr_batch *batch = stream->batches; batch < stream->batches + 2; batch++)
        if (batch->first_line == first_line && batch->end_line > first_line)
            return batch;
    return NULL;
}

linrail_status lr_fetch_batch(lr_stream *stream, int64_t first_line, const lr_batch **result) {
    if (!stream->hands)
        LR_TRY(equip_hands(stream));
    if (stream->loading && stream->loading->first_line == first_line)
        LR_TRY(finish_loading(stream));
    abandon_loading(stream);
    lr_batch *batch = NULL;
    while (!(batch = find_batch(stream, first_line))) {
        LR_TRY(start_loading(stream, &stream->batches[0], first_line));
        LR_TRY(finish_loading(stream));
    }
    *result = batch;
    if (batch->end_line == stream->matrix.lines || find_batch(stream, batch->end_line))
        return LINRAIL_OK;
    return start_loading(stream, &stream->batches[batch == stream->batches], batch->end_line);
}

void lr_rest_stream(lr_stream *stream) {
    abandon_loading(stream);
    free_batch(stream, &stream->batches[0]);
    free_batch(stream, &stream->batches[1]);
    lr_h5_free(stream->file, stream->hands);
    lr_h5_free(stream->file, stream->buffers);
    stream->hands = NULL;
    stream->buffers = NULL;
}
