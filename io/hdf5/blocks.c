/* Reads one block of an array, and converts the part of it that was asked for. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "array.h"
#include "bounds.h"

typedef struct block_place {
    int64_t number;
    hsize_t start[2];
    hsize_t shape[2]; /* without what lies beyond the array */
} block_place;

static bool report(const lr_array *array, const block_place *place, const char *cause,
                   lr_block_fault *fault) {
    fault->outcome = LR_BAD_BLOCK;
    snprintf(fault->text, sizeof fault->text,
             "%.100s is damaged in the block that starts at %s %" PRId64 ": %.200s",
             array->name.text, array->rank == 1 ? "entry" : "row", (int64_t)place->start[0], cause);
    return false;
}

static bool read_by_library(const lr_array *array, const block_place *place, lr_workspace *space,
                            lr_block_fault *fault) {
    const hsize_t origin[2] = {0, 0};
    const hsize_t whole[2] = {(hsize_t)array->block_shape[0], (hsize_t)array->block_shape[1]};
    lr_h5_enter();
    hid_t stored = H5Dget_space(array->dataset);
    hid_t wanted = H5Screate_simple(array->rank, whole, NULL);
    H5Sselect_hyperslab(stored, H5S_SELECT_SET, place->start, NULL, place->shape, NULL);
    H5Sselect_hyperslab(wanted, H5S_SELECT_SET, origin, NULL, place->shape, NULL);
    memset(space->bytes, 0, (size_t)lr_block_bytes(array));
    H5Dread(array->dataset, lr_number_type(array->number), wanted, stored, H5P_DEFAULT,
            space->bytes);
    lr_h5_drop(&stored);
    lr_h5_drop(&wanted);
    bool is_sound = !*lr_h5_trouble() || report(array, place, lr_h5_trouble(), fault);
    lr_h5_leave();
    return is_sound;
}

/* The size is 0 if HDF5 has no such chunk to give. */
static lr_extent fetch_raw_chunk(const lr_array *array, const block_place *place,
                                 lr_workspace *space) {
    lr_extent extent = {0};
    lr_h5_enter();
    lr_read_raw_chunk(array->dataset, place->start, &extent.skipped_filters, space);
    lr_h5_leave();
    extent.size = (uint32_t)space->size;
    return extent;
}

static bool read_bytes(const lr_array *array, const block_place *place, int64_t address,
                       lr_workspace *space, lr_block_fault *fault) {
    int64_t got = lr_h5_read_at(array->file, address, space->bytes, space->size);
    if (got >= 0)
        return got == space->size || report(array, place, "the file is truncated", fault);
    char buffer[128];
    fault->outcome = LR_READ_FAILED;
    snprintf(fault->text, sizeof fault->text, "%s", strerror_r(errno, buffer, sizeof buffer));
    return false;
}

static bool load_block(const lr_array *array, const block_place *place, lr_workspace *space,
                       lr_block_fault *fault) {
    if (array->route == LR_CONTIGUOUS) {
        int64_t row_bytes = array->shape[1] * array->pipeline.value_bytes;
        space->size = (int64_t)place->shape[0] * row_bytes;
        return read_bytes(array, place, array->address + (int64_t)place->start[0] * row_bytes,
                          space, fault);
    }
    lr_extent extent = {0};
    if (array->route == LR_BY_ADDRESSES)
        extent = array->extents[place->number];
    else if (array->route == LR_BY_RAW_CHUNKS)
        extent = fetch_raw_chunk(array, place, space);
    if (extent.size == 0)
        return read_by_library(array, place, space, fault);
    if (extent.size > space->capacity)
        return report(array, place, LR_OVERSIZED_CHUNK, fault);
    space->size = extent.size;
    if (array->route == LR_BY_ADDRESSES && !read_bytes(array, place, extent.address, space, fault))
        return false;
    const char *cause = lr_undo_filters(&array->pipeline, extent.skipped_filters, space);
    if (!cause && space->size != lr_block_bytes(array))
        cause = "it has the wrong size";
    return !cause || report(array, place, cause, fault);
}

typedef struct converters {
    void (*to_float)(const void *source, int64_t count, float *target);
    void (*to_double)(const void *source, int64_t count, double *target);
    void (*to_index)(const void *source, int64_t count, int32_t *target);
    /* Whether integers, once `shift` is added, lie in [0, bound). */
    bool (*lie_within)(const void *source, int64_t count, uint32_t shift, uint32_t bound);
} converters;

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-signed-char-misuse) */
#define DEFINE_COPY(function, from, to)                                                            \
    static void function(const void *source, int64_t count, to *target) {                          \
        for (int64_t next = 0; next < count; next++)                                               \
            target[next] = (to)((const from *)source)[next];                                       \
    }

/* The sum's two halves are tested apart, which needs no vector comparison of 64 bits. */
#define DEFINE_CONVERTERS(name, type)                                                              \
    DEFINE_COPY(name##_to_float, type, float)                                                      \
    DEFINE_COPY(name##_to_double, type, double)                                                    \
    DEFINE_COPY(name##_to_index, type, int32_t)                                                    \
    static bool name##_lie_within(const void *source, int64_t count, uint32_t shift,               \
                                  uint32_t bound) {                                                \
        uint32_t misfits = 0;                                                                      \
        for (int64_t next = 0; next < count; next++) {                                             \
            uint64_t sum = (uint64_t)((const type *)source)[next] + shift;                         \
            misfits |= (uint32_t)(sum >> 32) | ((uint32_t)sum >= bound);                           \
        }                                                                                          \
        return misfits == 0;                                                                       \
    }
LR_FOR_NUMBER_TYPES(DEFINE_CONVERTERS)
/* NOLINTEND(bugprone-macro-parentheses,bugprone-signed-char-misuse) */

#define LIST_CONVERTERS(name, type)                                                                \
    {name##_to_float, name##_to_double, name##_to_index, name##_lie_within},
static const converters converters_of[] = {LR_FOR_NUMBER_TYPES(LIST_CONVERTERS)};

static bool convert_indices(const lr_request *request, const unsigned char *source, int64_t count,
                            int64_t position, lr_block_fault *fault) {
    const converters *convert = &converters_of[request->array->number];
    int64_t value_bytes = request->array->pipeline.value_bytes;
    uint32_t bound = (uint32_t)request->index_bound;
    if (convert->lie_within(source, count, 0, bound)) {
        convert->to_index(source, count, (int32_t *)request->target + position);
        return true;
    }
    int64_t culprit = 0;
    while (convert->lie_within(source + culprit * value_bytes, 1, 0, bound))
        culprit++;
    double index = 0;
    convert->to_double(source + culprit * value_bytes, 1, &index);
    fault->outcome = LR_BAD_INDEX;
    fault->row = request->first_row + position + culprit;
    snprintf(fault->text, sizeof fault->text, "%.0f", index);
    return false;
}

/* Converts values that lie side by side, to the target from `position` on. */
static bool convert_run(const lr_request *request, const unsigned char *source, int64_t count,
                        int64_t position, lr_block_fault *fault) {
    const uint32_t exact_in_float = 1 << 24;
    lr_number stored = request->array->number;
    const converters *convert = &converters_of[stored];
    if (request->number == LR_NUMBER_INT32)
        return convert_indices(request, source, count, position, fault);
    if (request->number == LR_NUMBER_DOUBLE) {
        convert->to_double(source, count, (double *)request->target + position);
        return true;
    }
    uint32_t shift = stored == LR_NUMBER_UINT64 ? 0 : exact_in_float;
    if (stored < LR_NUMBER_FLOAT &&
        !convert->lie_within(source, count, shift, shift + exact_in_float + 1)) {
        fault->outcome = LR_NEEDS_DOUBLE;
        return false;
    }
    convert->to_float(source, count, (float *)request->target + position);
    return true;
}

int64_t lr_count_blocks(const lr_request *request) {
    const lr_array *array = request->array;
    if (request->end_row == request->first_row)
        return 0;
    int64_t height = array->block_shape[0];
    return (lr_divide_up(request->end_row, height) - request->first_row / height) *
           array->blocks_across;
}

bool lr_serve_block(const lr_request *request, int64_t number, lr_workspace space,
                    lr_block_fault *fault) {
    const lr_array *array = request->array;
    number += request->first_row / array->block_shape[0] * array->blocks_across;
    int64_t top = number / array->blocks_across * array->block_shape[0];
    int64_t left = number % array->blocks_across * array->block_shape[1];
    int64_t height = lr_min(array->block_shape[0], array->shape[0] - top);
    int64_t width = lr_min(array->block_shape[1], array->shape[1] - left);
    block_place place = {number, {(hsize_t)top, (hsize_t)left}, {(hsize_t)height, (hsize_t)width}};
    if (!load_block(array, &place, &space, fault))
        return false;
    int64_t first = lr_max(top, request->first_row);
    int64_t end = lr_min(top + height, request->end_row);
    int64_t rows_per_run = array->block_shape[1] == array->shape[1] ? end - first : 1;
    int64_t row_bytes = array->block_shape[1] * array->pipeline.value_bytes;
    for (int64_t row = first; row < end; row += rows_per_run)
        if (!convert_run(request, space.bytes + (row - top) * row_bytes, rows_per_run * width,
                         (row - request->first_row) * array->shape[1] + left, fault))
            return false;
    return true;
}
