/* Finds how a dataset is stored, and the quickest way to its blocks. */
#include "array.h"

#include <string.h>

#include "bounds.h"

enum {
    RUN_VALUES = 1 << 16, /* in a block of an array without chunks */
    SPARSEST_INDEX = 16   /* bytes of the file for each extent, at least */
};

hid_t lr_number_type(lr_number number) {
#define NATIVE_TYPE(name, type) H5T_NATIVE_##name,
    const hid_t types[] = {LR_FOR_NUMBER_TYPES(NATIVE_TYPE)};
    return types[number];
}

/* Whether the values are stored as they lie in memory. If not, HDF5 converts them. */
static bool choose_number(hid_t type, lr_number *number) {
    for (*number = LR_NUMBER_INT8; *number <= LR_NUMBER_DOUBLE; (*number)++)
        if (H5Tequal(type, lr_number_type(*number)) > 0)
            return true;
    if (H5Tget_class(type) == H5T_FLOAT)
        *number = H5Tget_size(type) <= sizeof(float) ? LR_NUMBER_FLOAT : LR_NUMBER_DOUBLE;
    else
        *number = H5Tget_sign(type) == H5T_SGN_NONE ? LR_NUMBER_UINT64 : LR_NUMBER_INT64;
    return false;
}

static linrail_status read_shape(lr_array *array) {
    array->shape[1] = 1;
    if (array->rank == 1)
        return lr_h5_length(array->file, array->dataset, &array->shape[0]);
    LR_SCOPED space = H5Dget_space(array->dataset);
    hsize_t shape[H5S_MAX_RANK] = {0};
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    if (rank != 2)
        return LR_H5_REFUSE(array->file, "%s has %d dimensions, but a matrix has 2",
                            array->name.text, rank);
    if (shape[0] >= INT32_MAX || shape[1] >= INT32_MAX)
        return LR_H5_REFUSE(array->file, "%s claims 2^31 rows or columns, or more",
                            array->name.text);
    array->shape[0] = (int64_t)shape[0];
    array->shape[1] = (int64_t)shape[1];
    return lr_h5_check_size(array->file, array->dataset);
}

/* Notes the filters. One that we do not know leaves the array to HDF5, if that knows it. */
static linrail_status read_pipeline(lr_array *array, hid_t list) {
    int count = H5Pget_nfilters(list);
    for (int step = 0; step < count; step++) {
        char name[64] = "";
        unsigned width = 0;
        size_t parameters = 1;
        int filter = H5Pget_filter2(list, (unsigned)step, NULL, &parameters, &width, sizeof name,
                                    name, NULL);
        LR_TRY(lr_h5_check(array->file, array->name.text));
        if (!lr_knows_filter(filter) && H5Zfilter_avail(filter) <= 0)
            return LR_H5_REFUSE(array->file,
                                "%s is compressed by filter %d (%.*s), which this HDF5 lacks; save "
                                "it with gzip or LZF, or set HDF5_PLUGIN_PATH",
                                array->name.text, filter, (int)strcspn(name, ";"), name);
        if (step >= LR_MOST_FILTERS || !lr_knows_filter(filter) ||
            (filter == H5Z_FILTER_SHUFFLE && width != array->pipeline.value_bytes))
            array->route = LR_BY_LIBRARY;
        else
            array->pipeline.filters[array->pipeline.count++] = filter;
    }
    return LINRAIL_OK;
}

static linrail_status find_extents(lr_array *array) {
    int64_t count = lr_divide_up(array->shape[0], array->block_shape[0]) * array->blocks_across;
    if (count > array->file->size / SPARSEST_INDEX)
        return LINRAIL_OK;
    array->extents = lr_h5_allocate(array->file, count, sizeof *array->extents);
    if (!array->extents)
        return LINRAIL_OUT_OF_MEMORY;
    memset(array->extents, 0, (size_t)count * sizeof *array->extents);
    if (lr_index_chunks(array))
        array->route = LR_BY_ADDRESSES;
    return LINRAIL_OK;
}

static linrail_status describe_chunks(lr_array *array, hid_t list, bool is_native) {
    hsize_t shape[2] = {1, 1};
    unsigned options = 0;
    int rank = H5Pget_chunk(list, array->rank, shape);
    H5Pget_chunk_opts(list, &options);
    if (rank != array->rank || shape[0] == 0 || shape[1] == 0 || shape[0] > UINT32_MAX / shape[1])
        return LR_H5_REFUSE(array->file, "the chunks of %s have an impossible shape",
                            array->name.text);
    array->block_shape[0] = (int64_t)shape[0];
    array->block_shape[1] = (int64_t)shape[1];
    array->blocks_across = lr_divide_up(array->shape[1], array->block_shape[1]);
    array->route = is_native && options == 0 ? LR_BY_RAW_CHUNKS : LR_BY_LIBRARY;
    LR_TRY(read_pipeline(array, list));
    if (array->route == LR_BY_LIBRARY)
        return lr_h5_check_chunks(array->file, array->dataset);
    return find_extents(array);
}

static void describe_runs(lr_array *array, bool is_plain) {
    array->block_shape[1] = lr_max(array->shape[1], 1);
    array->block_shape[0] = lr_max(lr_min(RUN_VALUES / array->block_shape[1], array->shape[0]), 1);
    array->blocks_across = 1;
    if (!is_plain || H5Dget_storage_size(array->dataset) == 0)
        return;
    haddr_t address = H5Dget_offset(array->dataset);
    if (address < (haddr_t)array->file->size) {
        array->address = (int64_t)address;
        array->route = LR_CONTIGUOUS;
    }
}

linrail_status lr_open_array(const lr_h5 *file, hid_t parent, const char *name, int rank,
                             lr_array *array) {
    array->file = file;
    array->rank = rank;
    LR_TRY(lr_h5_member(file, parent, name, H5I_DATASET, &array->dataset));
    array->name = lr_h5_path(array->dataset);
    LR_SCOPED type = H5Dget_type(array->dataset);
    H5T_class_t class = H5Tget_class(type);
    if (class != H5T_INTEGER && class != H5T_FLOAT && class != H5T_ENUM)
        return LR_H5_REFUSE(file, "%s must hold real numbers", array->name.text);
    LR_TRY(read_shape(array));
    bool is_native = choose_number(type, &array->number);
    array->pipeline.value_bytes = (int64_t)H5Tget_size(lr_number_type(array->number));
    LR_SCOPED list = H5Dget_create_plist(array->dataset);
    H5D_layout_t layout = H5Pget_layout(list);
    if (layout == H5D_CHUNKED)
        LR_TRY(describe_chunks(array, list, is_native));
    else
        describe_runs(array, is_native && layout == H5D_CONTIGUOUS);
    return lr_h5_check(file, array->name.text);
}

void lr_close_array(lr_array *array) {
    lr_h5_drop(&array->dataset);
    if (array->extents)
        lr_h5_free(array->file, array->extents);
}
