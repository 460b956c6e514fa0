/* Transposes a CSC matrix. One pass over the file counts each row's entries, and then each band of
 * rows takes another. A thread looks at every index of a batch, and picks out its own rows. */
#include <string.h>

#include "stream.h"

enum {
    BAND_BYTES = 1 << 29,
    ENTRIES_PER_THREAD = 1 << 16
};

typedef struct dealing {
    const lr_stream *stream;
    const lr_batch *batch;
    const lr_bands *bands;
    const lr_batch *band; /* without arrays, entries are only counted */
    int64_t rows_per_task;
} dealing;

static inline void copy_value(void *target, int64_t to, const void *source, int64_t from,
                              bool is_single) {
    if (is_single)
        ((float *)target)[to] = ((const float *)source)[from];
    else
        ((double *)target)[to] = ((const double *)source)[from];
}

static bool deal_rows(void *data, int hand, int64_t task) {
    (void)hand;
    const dealing *work = data;
    const lr_batch batch = *work->batch;
    const lr_batch band = *work->band;
    const int64_t *starts = work->stream->matrix.offsets;
    const int64_t *row_starts = work->bands->offsets;
    int64_t *places = work->bands->places;
    bool is_single = work->stream->scalar == LINRAIL_FLOAT32;
    int64_t first_row = band.first_line + task * work->rows_per_task;
    uint64_t row_count = (uint64_t)lr_min(work->rows_per_task, band.end_line - first_row);
    int64_t entry = 0;
    for (int64_t column = batch.first_line; column < batch.end_line; column++) {
        for (int64_t end = starts[column + 1] - starts[batch.first_line]; entry < end; entry++) {
            int64_t row = batch.indices[entry];
            if ((uint64_t)(row - first_row) >= row_count)
                continue;
            int64_t place = places[row]++;
            if (!band.values || place >= row_starts[row + 1])
                continue;
            place -= row_starts[band.first_line];
            band.indices[place] = (int32_t)column;
            copy_value(band.values, place, batch.values, entry, is_single);
        }
    }
    return true;
}

static linrail_status refuse_change(const lr_stream *stream) {
    return LR_H5_REFUSE(stream->file, "the file changed while it was being read");
}

static linrail_status deal_all(lr_stream *stream, const lr_bands *bands, const lr_batch *band) {
    const lr_stored_matrix *matrix = &stream->matrix;
    const lr_hdf5_access *access = &stream->file->access;
    linrail_scalar scalar = stream->scalar;
    int64_t rows = band->end_line - band->first_line;
    dealing work = {.stream = stream, .bands = bands, .band = band};
    for (int64_t line = 0; line < matrix->lines; line = work.batch->end_line) {
        LR_TRY(
            lr_h5_progress(stream->file, (double)band->first_line / (double)matrix->line_length));
        LR_TRY(lr_fetch_batch(stream, line, &work.batch));
        if (band->values && stream->scalar != scalar)
            return refuse_change(stream);
        int64_t entries = matrix->offsets[work.batch->end_line] - matrix->offsets[line];
        int64_t hands = lr_min(lr_min(access->core->threads(access->context), LR_LARGEST_CREW),
                               entries / ENTRIES_PER_THREAD + 1);
        work.rows_per_task = lr_divide_up(rows, hands);
        lr_crew crew;
        lr_start_crew(&crew, (int)hands, lr_divide_up(rows, work.rows_per_task), deal_rows, &work);
        lr_finish_crew(&crew);
    }
    return LINRAIL_OK;
}

static linrail_status count_rows(lr_stream *stream, lr_bands *bands) {
    int64_t rows = stream->matrix.line_length;
    bands->offsets = lr_h5_allocate(stream->file, rows + 1, sizeof(int64_t));
    bands->places = lr_h5_allocate(stream->file, rows, sizeof(int64_t));
    if (!bands->offsets || !bands->places)
        return LINRAIL_OUT_OF_MEMORY;
    memset(bands->places, 0, (size_t)rows * sizeof(int64_t));
    LR_TRY(deal_all(stream, bands, &(lr_batch){.end_line = rows}));
    bands->offsets[0] = 0;
    int64_t longest = 1;
    for (int64_t row = 0; row < rows; row++) {
        bands->offsets[row + 1] = bands->offsets[row] + bands->places[row];
        longest = lr_max(longest, bands->places[row]);
    }
    lr_batch *band = &bands->band;
    int64_t affordable = lr_min(BAND_BYTES, lr_h5_room(stream->file) / 4) /
                         (int64_t)(sizeof(int32_t) + lr_value_size(stream));
    band->capacity = lr_max(lr_min(affordable, lr_max(bands->offsets[rows], rows)), longest);
    band->indices = lr_h5_allocate(stream->file, band->capacity, sizeof(int32_t));
    band->values = lr_h5_allocate(stream->file, band->capacity, lr_value_size(stream));
    return band->indices && band->values ? LINRAIL_OK : LINRAIL_OUT_OF_MEMORY;
}

static linrail_status fill_band(lr_stream *stream, lr_bands *bands, int64_t first) {
    if (!bands->offsets)
        LR_TRY(count_rows(stream, bands));
    int64_t rows = stream->matrix.line_length;
    int64_t end = lr_end_of_lines(bands->offsets, rows, first, bands->band.capacity);
    bands->band.first_line = first;
    bands->band.end_line = end;
    size_t bytes = (size_t)(end - first) * sizeof(int64_t);
    memcpy(bands->places + first, bands->offsets + first, bytes);
    LR_TRY(deal_all(stream, bands, &bands->band));
    if (memcmp(bands->places + first, bands->offsets + first + 1, bytes) != 0)
        return refuse_change(stream);
    if (end - first == rows)
        lr_rest_stream(stream);
    return LINRAIL_OK;
}

linrail_status lr_fetch_band(lr_stream *stream, lr_bands *bands, int64_t row) {
    if (row >= bands->band.first_line && row < bands->band.end_line)
        return LINRAIL_OK;
    linrail_status status = fill_band(stream, bands, row);
    if (status != LINRAIL_OK)
        lr_free_bands(stream->file, bands);
    return status;
}

void lr_free_bands(const lr_h5 *file, lr_bands *bands) {
    lr_h5_free(file, bands->offsets);
    lr_h5_free(file, bands->places);
    lr_h5_free(file, bands->band.indices);
    lr_h5_free(file, bands->band.values);
    *bands = (lr_bands){0};
}
