/* A dataset's shape, chunks and filters, and what is written of it. */
#include <zlib.h>

#include "maker.h"

enum {
    FILTER_LZF = 32000,
    CHUNK_CAPACITY = 1 << 12
};

typedef struct extent {
    int rank;
    hsize_t shape[3];
    hsize_t chunk[3]; /* zeros without chunks */
} extent;

static extent take_extent(maker *making, int rows, int columns) {
    extent size = {1 + (columns > 0), {(hsize_t)rows, (hsize_t)lr_max(columns, 1), 1}, {0}};
    int departure = take_departure(making, 3);
    if (departure == 1)
        size.rank = take_below(&making->input, 4);
    for (int axis = 0; departure > 1 && axis < size.rank; axis++)
        size.shape[axis] = (hsize_t)take_integer(making, (int64_t)size.shape[axis]) % (1ULL << 40);
    return size;
}

static void add_filter(maker *making, hid_t list, bool is_plain) {
    switch (take_below(&making->input, 6)) {
    case 0:
        H5Pset_deflate(list, 1);
        break;
    case 1:
        H5Pset_filter(list, FILTER_LZF, H5Z_FLAG_OPTIONAL, 0, NULL);
        break;
    case 2:
        H5Pset_shuffle(list);
        break;
    case 3:
        if (is_plain)
            H5Pset_fletcher32(list);
        break;
    case 4:
        H5Pset_chunk_opts(list, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
        break;
    default:
        H5Pset_filter(list, 40000, H5Z_FLAG_OPTIONAL, 0, NULL); /* nobody has it */
    }
}

/* More filters than the reader knows would leave their bytes to HDF5, which trusts them. */
static hid_t take_storage(maker *making, extent *size, bool is_plain) {
    hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    int storage = take_below(&making->input, 8);
    if (storage == 1)
        H5Pset_layout(list, H5D_COMPACT);
    if (storage == 2 && take_departure(making, 1))
        H5Pset_external(list, "absent.bin", 0, H5F_UNLIMITED);
    if (storage < 3 || size->rank == 0)
        return list;
    for (int axis = 0; axis < size->rank; axis++) {
        int64_t length = take_integer(making, 1 + take_below(&making->input, 12));
        size->chunk[axis] = (hsize_t)lr_min(lr_max(length, 1), INT32_MAX);
    }
    H5Pset_chunk(list, size->rank, size->chunk);
    for (int filter = 3; filter < storage; filter++)
        add_filter(making, list, is_plain);
    return list;
}

/* Chunks beyond the first few would only slow the writing down. */
static void write_corner(hid_t dataset, const extent *size, hid_t given, const void *values) {
    hsize_t corner[3] = {0};
    hsize_t room = MOST_VALUES;
    for (int axis = size->rank - 1; axis >= 0; axis--) {
        corner[axis] = size->shape[axis] < room ? size->shape[axis] : room;
        if (corner[axis] == 0)
            return;
        room /= corner[axis];
    }
    hid_t stored = H5Dget_space(dataset);
    hid_t wanted = H5Screate_simple(size->rank, corner, NULL);
    if (size->rank > 0)
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, (hsize_t[3]){0}, NULL, corner, NULL);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_buffer(transfer, 1 << 15, NULL, NULL); /* the usual MiB is slow under ASan */
    H5Dwrite(dataset, given, wanted, stored, transfer, values);
    H5Pclose(transfer);
    H5Sclose(stored);
    H5Sclose(wanted);
}

/* The input's bytes, or a sound deflate stream of zeros, of any length. */
static void write_raw_chunk(maker *making, hid_t dataset, const extent *size, bool is_plain) {
    static const uint8_t zeros[1 << 16];
    uint8_t packed[CHUNK_CAPACITY];
    hsize_t start[3] = {size->chunk[0] * (hsize_t)take_below(&making->input, 3)};
    uint32_t skipped = (uint32_t)take_departure(making, 15);
    fuzz_bytes bytes = {packed, 0};
    if (is_plain && take_below(&making->input, 2)) {
        bytes = take_bytes(&making->input, (size_t)take_below(&making->input, 100));
    } else {
        uLongf made = sizeof packed;
        uLong length = (uLong)take_below(&making->input, 256) << take_below(&making->input, 9);
        REQUIRE(compress(packed, &made, zeros, length) == Z_OK);
        bytes.size = made;
        skipped = is_plain ? skipped : 0;
    }
    if (bytes.size > 0 && start[0] < size->shape[0])
        H5Dwrite_chunk(dataset, H5P_DEFAULT, skipped, start, bytes.size, bytes.data);
}

static bool has_only_deflate(hid_t list) {
    return H5Pget_nfilters(list) == 1 &&
           H5Pget_filter2(list, 0, NULL, NULL, NULL, 0, NULL, NULL) == H5Z_FILTER_DEFLATE;
}

static bool has_unknown_filter(hid_t list) {
    return H5Pget_filter_by_id2(list, 40000, NULL, NULL, NULL, 0, NULL, NULL) >= 0;
}

/* Stored bytes of variable length are addresses, and so part of HDF5's own structure. */
static void fill_dataset(maker *making, hid_t dataset, hid_t list, const extent *size, hid_t given,
                         const void *values, bool is_plain) {
    double bytes = (double)H5Tget_size(given);
    double chunks = 1;
    for (int axis = 0; axis < size->rank; axis++) {
        bytes *= (double)(size->chunk[0] ? size->chunk[axis] : size->shape[axis]);
        chunks *= size->chunk[0] ? 1 + (double)size->shape[axis] / (double)size->chunk[axis] : 1;
    }
    if (chunks > 1 << 17)
        return; /* the index alone would be slow to write */
    int departure = take_departure(making, 3);
    if (departure != 1 && bytes < 1 << 16 && H5Pget_external_count(list) == 0)
        write_corner(dataset, size, given, values);
    bool may_be_raw = H5Pget_nfilters(list) > 0 && !has_unknown_filter(list) &&
                      (is_plain || has_only_deflate(list));
    if (departure > 1 && may_be_raw)
        write_raw_chunk(making, dataset, size, is_plain);
}

void put_dataset(maker *making, const char *path, hid_t stored, hid_t given, const void *values,
                 int rows, int columns) {
    bool is_plain = H5Tis_variable_str(stored) <= 0 && H5Tdetect_class(stored, H5T_VLEN) <= 0 &&
                    H5Tget_class(stored) != H5T_COMPOUND;
    extent size = take_extent(making, rows, columns);
    hid_t list = take_storage(making, &size, is_plain);
    if (take_departure(making, 1) && H5Tget_class(stored) != H5T_COMPOUND)
        H5Pset_fill_value(list, given, values);
    const hsize_t unlimited[3] = {H5S_UNLIMITED, H5S_UNLIMITED, H5S_UNLIMITED};
    bool can_grow = size.chunk[0] > size.shape[0] || size.chunk[1] > size.shape[1] ||
                    size.chunk[2] > size.shape[2];
    hid_t space = H5Screate_simple(size.rank, size.shape, can_grow ? unlimited : NULL);
    hid_t dataset = H5Dcreate2(making->file, path, stored, space, H5P_DEFAULT, list, H5P_DEFAULT);
    if (dataset >= 0) {
        fill_dataset(making, dataset, list, &size, given, values, is_plain);
        H5Dclose(dataset);
    }
    H5Sclose(space);
    H5Pclose(list);
    H5Tclose(stored);
    H5Tclose(given);
}
