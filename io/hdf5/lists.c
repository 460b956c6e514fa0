#include "lists.h"

#include <stdlib.h>
#include <string.h>

#include "bounds.h"

enum {
    SLICE_BYTES = 1 << 20,
    CHUNKS_PER_SLICE = 256,
    BLOCK_BYTES = 1 << 16,
    TEXT_ON_TRUST = 32 << 20
};

typedef struct text_block {
    struct text_block *earlier;
    size_t room;
    char text[];
} text_block;

/* Strings of variable length lie uncompressed in the file, so they can outgrow it only by naming
 * the same bytes over and over, as a fill value does. */
typedef struct text_heap {
    const lr_h5 *file;
    hid_t transfer;
    text_block *latest;
    int64_t allowance;
    void *sink;
} text_heap;

/* HDF5 leaks its chunk if a read fails midway. So after a refusal, which has been recorded, the
 * slice's other strings pass one at a time through this uncounted place, and are never read. */
static void *discard_text(text_heap *heap, size_t size) {
    free(heap->sink);
    heap->sink = malloc(size + 1);
    return heap->sink;
}

static void *allocate_text(size_t size, void *data) {
    text_heap *heap = data;
    heap->allowance -= (int64_t)size;
    if (heap->allowance < 0)
        return NULL;
    if (heap->sink)
        return discard_text(heap, size);
    if (!heap->latest || heap->latest->room < size) {
        size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
        text_block *block = lr_h5_allocate(heap->file, 1, sizeof *block + room);
        if (!block)
            return discard_text(heap, size);
        *block = (text_block){heap->latest, room};
        heap->latest = block;
    }
    heap->latest->room -= size;
    return heap->latest->text + heap->latest->room;
}

static void leave_text(void *text, void *data) {
    (void)text;
    (void)data;
}

static void free_text(text_heap *heap) {
    free(heap->sink);
    heap->sink = NULL;
    while (heap->latest) {
        text_block *block = heap->latest;
        heap->latest = block->earlier;
        lr_h5_free(heap->file, block);
    }
}

linrail_status lr_h5_check_list(const lr_h5 *file, hid_t dataset, int64_t *length) {
    LR_TRY(lr_h5_length(file, dataset, length));
    if (*length > lr_h5_most_names(file) + 1)
        return LR_H5_REFUSE(file,
                            "%s claims %" PRId64 " items, which cannot be; the file is damaged",
                            lr_h5_path(dataset).text, *length);
    return lr_h5_check_chunks(file, dataset);
}

/* In rows, and of whole chunks, since one that two slices share is inflated twice. */
static int64_t slice_length(hid_t dataset, int64_t row_bytes) {
    LR_SCOPED list = H5Dget_create_plist(dataset);
    int64_t length = SLICE_BYTES / lr_max(row_bytes, 1) + 1;
    hsize_t chunk = 0;
    if (H5Pget_layout(list) != H5D_CHUNKED || H5Pget_chunk(list, 1, &chunk) < 1 || chunk == 0)
        return length;
    return (int64_t)chunk * lr_min(lr_divide_up(length, (int64_t)chunk), CHUNKS_PER_SLICE);
}

hid_t lr_h5_select_rows(hid_t space, int64_t first, int64_t count) {
    hsize_t start[H5S_MAX_RANK] = {(hsize_t)first};
    hsize_t shape[H5S_MAX_RANK] = {0};
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    shape[0] = (hsize_t)count;
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, shape, NULL);
    return H5Screate_simple(rank, shape, NULL);
}

static linrail_status read_slice(text_heap *heap, hid_t dataset, hid_t type, int64_t first,
                                 int64_t count, void *values) {
    LR_SCOPED stored = H5Dget_space(dataset);
    LR_SCOPED wanted = lr_h5_select_rows(stored, first, count);
    H5Dread(dataset, type, wanted, stored, heap->transfer, values);
    if (heap->allowance < 0)
        return LR_H5_REFUSE(heap->file,
                            "the strings of %s take far more than the whole file, so they repeat "
                            "one that is stored once; the file is damaged",
                            lr_h5_path(dataset).text);
    return lr_h5_check(heap->file, lr_h5_path(dataset).text);
}

linrail_status lr_h5_read_list(const lr_h5 *file, hid_t dataset, hid_t type, lr_slice_taker take,
                               void *data) {
    LR_SCOPED space = H5Dget_space(dataset);
    LR_SCOPED transfer = H5Pcreate(H5P_DATASET_XFER);
    hsize_t shape[H5S_MAX_RANK] = {0};
    H5Sget_simple_extent_dims(space, shape, NULL);
    int64_t total = H5Sget_simple_extent_npoints(space);
    int64_t length = total > 0 ? (int64_t)shape[0] : 0;
    int64_t row_bytes = length > 0 ? total / length * (int64_t)H5Tget_size(type) : 0;
    int64_t slice = lr_min(slice_length(dataset, row_bytes), length);
    text_heap heap = {file, transfer, NULL, TEXT_ON_TRUST + file->size, NULL};
    H5Pset_vlen_mem_manager(transfer, allocate_text, &heap, leave_text, NULL);
    void *values = lr_h5_allocate(file, slice, (size_t)row_bytes);
    linrail_status status = lr_h5_check(file, lr_h5_path(dataset).text);
    for (int64_t first = 0; status == LINRAIL_OK && first < length; first += slice) {
        int64_t count = lr_min(slice, length - first);
        memset(values, 0, (size_t)(count * row_bytes));
        status = read_slice(&heap, dataset, type, first, count, values);
        if (status == LINRAIL_OK)
            take(data, first, count, values);
        free_text(&heap);
    }
    lr_h5_free(file, values);
    return lr_h5_check(file, lr_h5_path(dataset).text);
}

typedef struct value_list {
    char *values;
    size_t size;
} value_list;

static void copy_slice(void *data, int64_t first, int64_t count, const void *values) {
    const value_list *list = data;
    memcpy(list->values + (size_t)first * list->size, values, (size_t)count * list->size);
}

linrail_status lr_h5_read_values(const lr_h5 *file, hid_t dataset, hid_t type, void *values) {
    return lr_h5_read_list(file, dataset, type, copy_slice,
                           &(value_list){values, H5Tget_size(type)});
}

linrail_status lr_h5_read_integers(const lr_h5 *file, hid_t dataset, const char *field,
                                   int64_t *count, int64_t **values) {
    LR_TRY(lr_h5_check_list(file, dataset, count));
    LR_SCOPED stored = lr_h5_value_type(dataset, field);
    if (H5Tget_class(stored) != H5T_INTEGER)
        return LR_H5_REFUSE(file, "%s must hold integers", lr_h5_path(dataset).text);
    *values = lr_h5_allocate(file, *count, sizeof **values);
    if (!*values)
        return LINRAIL_OUT_OF_MEMORY;
    LR_SCOPED type = lr_h5_field_type(field, H5T_NATIVE_INT64);
    return lr_h5_read_values(file, dataset, type, *values);
}
