/* Checks a stored matrix's shape and offsets, and serves its rows as a source. */
#include "input.h"

#include "bounds.h"

static linrail_status set_shape(lr_hdf5_input *input, hid_t object, int64_t cells,
                                int64_t features) {
    if (lr_min(cells, features) < 0 || lr_max(cells, features) > lr_h5_most_names(&input->file))
        return LR_H5_REFUSE(&input->file,
                            "%s claims %" PRId64 " cells and %" PRId64
                            " features, which cannot be; the file is damaged",
                            lr_h5_path(object).text, cells, features);
    input->cells = cells;
    input->features = features;
    return LINRAIL_OK;
}

static void choose_scalar(lr_stream *stream) {
    bool is_double = stream->matrix.values.number == LR_NUMBER_DOUBLE;
    stream->scalar = is_double ? LINRAIL_FLOAT64 : LINRAIL_FLOAT32;
}

linrail_status lr_open_dense(lr_hdf5_input *input, hid_t parent, const char *name) {
    lr_stored_matrix *matrix = &input->stream.matrix;
    LR_TRY(lr_open_array(&input->file, parent, name, 2, &matrix->values));
    matrix->lines = matrix->values.shape[0];
    matrix->line_length = matrix->values.shape[1];
    choose_scalar(&input->stream);
    return set_shape(input, matrix->values.dataset, matrix->lines, matrix->line_length);
}

static linrail_status check_offsets(const lr_h5 *file, const lr_stored_matrix *matrix,
                                    const char *name, int64_t count) {
    const char *noun = matrix->storage == LR_STORED_CSC ? "gene" : "cell";
    const int64_t *offsets = matrix->offsets;
    if (count != matrix->lines + 1)
        return LR_H5_REFUSE(file,
                            "%s has %" PRId64 " offsets, but %" PRId64 " %ss need %" PRId64
                            "; the file is damaged",
                            name, count, matrix->lines, noun, matrix->lines + 1);
    if (offsets[0] != 0)
        return LR_H5_REFUSE(file,
                            "the offsets in %s start at %" PRId64 ", and not at 0; the file "
                            "is damaged",
                            name, offsets[0]);
    for (int64_t line = 0; line < matrix->lines; line++)
        if (offsets[line + 1] < offsets[line])
            return LR_H5_REFUSE(file,
                                "the offsets in %s fall from %" PRId64 " to %" PRId64
                                " at %s %" PRId64 " (counting from 0); the file is damaged",
                                name, offsets[line], offsets[line + 1], noun, line);
    int64_t end = offsets[matrix->lines];
    if (end != matrix->values.shape[0] || end != matrix->indices.shape[0])
        return LR_H5_REFUSE(file,
                            "the offsets in %s end at %" PRId64 ", but there are %" PRId64
                            " values and %" PRId64 " indices; the file is damaged",
                            name, end, matrix->values.shape[0], matrix->indices.shape[0]);
    return LINRAIL_OK;
}

linrail_status lr_open_sparse(lr_hdf5_input *input, hid_t group, lr_storage storage, int64_t cells,
                              int64_t features) {
    const lr_h5 *file = &input->file;
    lr_stored_matrix *matrix = &input->stream.matrix;
    LR_TRY(set_shape(input, group, cells, features));
    matrix->storage = storage;
    matrix->lines = storage == LR_STORED_CSC ? features : cells;
    matrix->line_length = storage == LR_STORED_CSC ? cells : features;
    LR_TRY(lr_open_array(file, group, "data", 1, &matrix->values));
    LR_TRY(lr_open_array(file, group, "indices", 1, &matrix->indices));
    if (matrix->indices.number >= LR_NUMBER_FLOAT)
        return LR_H5_REFUSE(file, "%s must hold integers", matrix->indices.name.text);
    choose_scalar(&input->stream);
    LR_SCOPED offsets = H5I_INVALID_HID;
    int64_t count = 0;
    LR_TRY(lr_h5_member(file, group, "indptr", H5I_DATASET, &offsets));
    LR_TRY(lr_h5_read_integers(file, offsets, NULL, &count, &matrix->offsets));
    return check_offsets(file, matrix, lr_h5_path(offsets).text, count);
}

linrail_status lr_adopt_labels(const lr_hdf5_input *input, const char *place, lr_strings strings,
                               bool are_of_cells, const char ***labels) {
    int64_t expected = are_of_cells ? input->cells : input->features;
    if (strings.count != expected)
        return LR_H5_REFUSE(&input->file,
                            "%s has %" PRId64 " rows, but the matrix has %" PRId64
                            " %s; the file is damaged",
                            place, strings.count, expected, are_of_cells ? "cells" : "features");
    *labels = strings.items;
    return LINRAIL_OK;
}

/* Shows rows [first, end) of a batch, for which `offsets` are those of the whole matrix. */
static linrail_status show_sparse(lr_hdf5_input *input, const lr_batch *batch,
                                  const int64_t *offsets, int64_t first, int64_t end) {
    if (end - first >= input->chunk_capacity) {
        int64_t capacity = lr_min(2 * (end - first), input->cells) + 1;
        lr_h5_free(&input->file, input->chunk_offsets);
        input->chunk_offsets = lr_h5_allocate(&input->file, capacity, sizeof(int64_t));
        input->chunk_capacity = input->chunk_offsets ? capacity : 0;
        if (!input->chunk_offsets)
            return LINRAIL_OUT_OF_MEMORY;
    }
    for (int64_t row = first; row <= end; row++)
        input->chunk_offsets[row - first] = offsets[row] - offsets[first];
    size_t skipped = (size_t)(offsets[first] - offsets[batch->first_line]);
    input->sparse =
        (linrail_sparse){.struct_size = sizeof input->sparse,
                         .rows = end - first,
                         .columns = input->features,
                         .offsets = input->chunk_offsets,
                         .indices = batch->indices + skipped,
                         .values = (char *)batch->values + skipped * lr_value_size(&input->stream),
                         .scalar = input->stream.scalar,
                         .offset_type = LINRAIL_INDEX64};
    return LINRAIL_OK;
}

static linrail_status show_rows(lr_hdf5_input *input, int64_t first, linrail_chunk *chunk) {
    lr_stream *stream = &input->stream;
    if (first < 0 || first >= input->cells)
        return LR_H5_REFUSE(&input->file, "there is no row %" PRId64, first);
    if (stream->matrix.storage == LR_STORED_CSC) {
        const lr_bands *bands = &input->bands;
        LR_TRY(lr_fetch_band(stream, &input->bands, first));
        chunk->sparse = &input->sparse;
        return show_sparse(
            input, &bands->band, bands->offsets, first,
            lr_end_of_lines(bands->offsets, bands->band.end_line, first, LR_BATCH_ENTRIES));
    }
    const lr_batch *batch = NULL;
    LR_TRY(lr_fetch_batch(stream, first, &batch));
    if (stream->matrix.storage == LR_STORED_CSR) {
        chunk->sparse = &input->sparse;
        return show_sparse(input, batch, stream->matrix.offsets, first, batch->end_line);
    }
    input->dense = (linrail_dense){.struct_size = sizeof input->dense,
                                   .rows = batch->end_line - first,
                                   .columns = input->features,
                                   .values = batch->values,
                                   .leading_dimension = input->features,
                                   .scalar = stream->scalar,
                                   .layout = LINRAIL_ROW_MAJOR};
    chunk->dense = &input->dense;
    return LINRAIL_OK;
}

int lr_read_chunk(void *data, int64_t first_row, linrail_chunk *chunk) {
    return (int)show_rows(data, first_row, chunk);
}
