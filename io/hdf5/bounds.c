#include "bounds.h"

#include "objects.h"

enum {
    LARGEST_VALUE = 16 << 20,
    BYTES_ON_TRUST = 32 << 20,
    CHUNKS_ON_TRUST = 1 << 14,
    DECLARED_PER_WRITTEN = 16,
    CHUNK_PER_DATASET = 4,
    BEST_COMPRESSION = 1 << 14, /* deflate reaches 1032 */
    HEAP_ID_BYTES = 8           /* beside an address: a length and an index */
};

/* A dataset without chunks counts as one. Products are reals, which cannot overflow. */
typedef struct chunk_grid {
    bool is_chunked;
    int rank;
    hsize_t shape[H5S_MAX_RANK];
    hsize_t chunk_shape[H5S_MAX_RANK];
    double value_bytes;
    double values;
    double chunk_values;
    double chunks;
} chunk_grid;

/* In the file, a value of variable length is a pointer into a heap. */
static double stored_size(hid_t type, size_t address_bytes) {
    H5T_class_t class = H5Tget_class(type);
    double size = (double)H5Tget_size(type);
    if (class == H5T_VLEN || H5Tis_variable_str(type) > 0)
        return (double)(HEAP_ID_BYTES + address_bytes);
    if (class == H5T_ARRAY) {
        LR_SCOPED item = H5Tget_super(type);
        return size / (double)H5Tget_size(item) * stored_size(item, address_bytes);
    }
    for (int field = 0; class == H5T_COMPOUND && field < H5Tget_nmembers(type); field++) {
        LR_SCOPED member = H5Tget_member_type(type, (unsigned)field);
        size += stored_size(member, address_bytes) - (double)H5Tget_size(member);
    }
    return size;
}

static chunk_grid grid_of(const lr_h5 *file, hid_t dataset) {
    LR_SCOPED file_list = H5Fget_create_plist(file->root);
    LR_SCOPED list = H5Dget_create_plist(dataset);
    LR_SCOPED space = H5Dget_space(dataset);
    LR_SCOPED type = H5Dget_type(dataset);
    size_t address_bytes = 0;
    H5Pget_sizes(file_list, &address_bytes, NULL);
    chunk_grid grid = {.is_chunked = H5Pget_layout(list) == H5D_CHUNKED,
                       .value_bytes = stored_size(type, address_bytes),
                       .values = 1,
                       .chunk_values = 1,
                       .chunks = 1};
    grid.rank = H5Sget_simple_extent_dims(space, grid.shape, NULL);
    if (grid.is_chunked)
        H5Pget_chunk(list, grid.rank, grid.chunk_shape);
    for (int axis = 0; axis < grid.rank; axis++) {
        hsize_t step = grid.is_chunked ? grid.chunk_shape[axis] : grid.shape[axis];
        hsize_t steps = step == 0 ? 0 : grid.shape[axis] / step + (grid.shape[axis] % step != 0);
        grid.values *= (double)grid.shape[axis];
        grid.chunk_values *= (double)step;
        grid.chunks *= (double)steps;
    }
    return grid;
}

static double count_written(hid_t dataset, const chunk_grid *grid) {
    if (!grid->is_chunked)
        return H5Dget_storage_size(dataset) > 0;
    LR_SCOPED space = H5Dget_space(dataset);
    hsize_t count = 0;
    H5Dget_num_chunks(dataset, space, &count);
    return (double)count;
}

static linrail_status check_grid(const lr_h5 *file, hid_t dataset, const chunk_grid *grid) {
    lr_h5_name path = lr_h5_path(dataset);
    LR_TRY(lr_h5_check(file, path.text));
    double bytes = grid->values * grid->value_bytes;
    double chunk_bytes = grid->chunk_values * grid->value_bytes;
    if (grid->value_bytes > LARGEST_VALUE)
        return LR_H5_REFUSE(file, "each value of %s takes %.0f bytes; at most %d MiB can be read",
                            path.text, grid->value_bytes, LARGEST_VALUE >> 20);
    if (bytes > (double)file->size * BEST_COMPRESSION)
        return LR_H5_REFUSE(file,
                            "%s claims %.0f values, which a file of %" PRId64
                            " bytes cannot hold; the file is damaged",
                            path.text, grid->values, file->size);
    if (chunk_bytes > BYTES_ON_TRUST && chunk_bytes > CHUNK_PER_DATASET * bytes)
        return LR_H5_REFUSE(file,
                            "%s has %.0f values in chunks of %.0f; save it with smaller chunks",
                            path.text, grid->values, grid->chunk_values);
    if (grid->chunks <= CHUNKS_ON_TRUST && bytes <= BYTES_ON_TRUST)
        return LINRAIL_OK;
    /* HDF5 may visit every place in an index to count, so the file's size speaks first. */
    double needed = grid->chunks / DECLARED_PER_WRITTEN;
    bool is_hollow = needed > (double)file->size || needed > count_written(dataset, grid);
    if (is_hollow && !*lr_h5_trouble())
        return LR_H5_REFUSE(file,
                            "%s claims %.0f values, but nearly all were never written; the file "
                            "is unfinished or damaged",
                            path.text, grid->values);
    return lr_h5_check(file, path.text);
}

linrail_status lr_h5_check_size(const lr_h5 *file, hid_t dataset) {
    chunk_grid grid = grid_of(file, dataset);
    return check_grid(file, dataset, &grid);
}

/* The filters that were applied last, as far as we know them. */
typedef struct known_filters {
    lr_pipeline pipeline;
    int first_step; /* 0 if they are all */
    bool spares_edges;
} known_filters;

static known_filters filters_of(hid_t dataset) {
    LR_SCOPED list = H5Dget_create_plist(dataset);
    unsigned options = 0;
    H5Pget_chunk_opts(list, &options);
    int count = H5Pget_nfilters(list);
    known_filters known = {.pipeline.value_bytes = 1, .spares_edges = options != 0};
    for (int step = 0; step < count; step++) {
        unsigned width = 0;
        size_t parameters = 1;
        int filter = H5Pget_filter2(list, (unsigned)step, NULL, &parameters, &width, 0, NULL, NULL);
        if (filter == H5Z_FILTER_SHUFFLE && width > 0)
            known.pipeline.value_bytes = width;
        if (lr_knows_filter(filter) && known.pipeline.count < LR_MOST_FILTERS) {
            known.pipeline.filters[known.pipeline.count++] = filter;
        } else {
            known.pipeline.count = 0;
            known.first_step = step + 1;
        }
    }
    return known;
}

static bool is_on_edge(const chunk_grid *grid, const hsize_t *start) {
    for (int axis = 0; axis < grid->rank; axis++)
        if (grid->shape[axis] - start[axis] < grid->chunk_shape[axis])
            return true;
    return false;
}

static const char *find_fault(hid_t dataset, const chunk_grid *grid, const known_filters *known,
                              const hsize_t *start, lr_workspace space) {
    uint32_t skipped = 0;
    lr_read_raw_chunk(dataset, start, &skipped, &space);
    if (space.size == 0)
        return NULL;
    if (known->spares_edges && is_on_edge(grid, start))
        skipped = UINT32_MAX;
    if (space.size > space.capacity)
        return LR_OVERSIZED_CHUNK;
    const char *fault = lr_undo_filters(&known->pipeline, skipped >> known->first_step, &space);
    bool is_whole = (double)space.size == grid->chunk_values * grid->value_bytes;
    return fault || is_whole || known->first_step > 0 ? fault : "it has the wrong size";
}

static bool advance(const chunk_grid *grid, hsize_t *start) {
    for (int axis = grid->rank - 1; axis >= 0; axis--) {
        start[axis] += grid->chunk_shape[axis];
        if (start[axis] < grid->shape[axis])
            return true;
        start[axis] = 0;
    }
    return false;
}

static linrail_status try_chunks(const lr_h5 *file, hid_t dataset, const chunk_grid *grid,
                                 const known_filters *known, lr_workspace space) {
    lr_h5_name path = lr_h5_path(dataset);
    LR_TRY(lr_h5_check(file, path.text));
    hsize_t start[H5S_MAX_RANK] = {0};
    do {
        const char *fault = find_fault(dataset, grid, known, start, space);
        if (fault)
            return LR_H5_REFUSE(file,
                                "%s is damaged in the block that starts at %s %" PRIu64
                                ": %s; copy or download the file again",
                                path.text, grid->rank == 1 ? "entry" : "row", (uint64_t)start[0],
                                fault);
    } while (advance(grid, start));
    return LINRAIL_OK;
}

linrail_status lr_h5_check_chunks(const lr_h5 *file, hid_t dataset) {
    chunk_grid grid = grid_of(file, dataset);
    LR_TRY(check_grid(file, dataset, &grid));
    if (!grid.is_chunked || grid.chunks == 0)
        return LINRAIL_OK;
    known_filters known = filters_of(dataset);
    if (known.pipeline.count == 0)
        return LINRAIL_OK;
    int64_t capacity = lr_workspace_capacity((int64_t)(grid.chunk_values * grid.value_bytes));
    unsigned char *buffers = lr_h5_allocate(file, capacity, 2);
    if (!buffers)
        return LINRAIL_OUT_OF_MEMORY;
    linrail_status status = try_chunks(file, dataset, &grid, &known,
                                       (lr_workspace){buffers, buffers + capacity, 0, capacity});
    lr_h5_free(file, buffers);
    return status;
}

void lr_read_raw_chunk(hid_t dataset, const hsize_t *start, uint32_t *skipped_filters,
                       lr_workspace *space) {
    hsize_t size = 0;
    H5Dget_chunk_storage_size(dataset, start, &size);
    if (size > 0 && size <= (hsize_t)space->capacity) {
#if H5_VERSION_GE(2, 0, 0)
        H5Dread_chunk1(dataset, H5P_DEFAULT, start, skipped_filters, space->bytes);
#else
        H5Dread_chunk(dataset, H5P_DEFAULT, start, skipped_filters, space->bytes);
#endif
    }
    space->size = *lr_h5_trouble() ? 0 : (int64_t)(size > UINT32_MAX ? UINT32_MAX : size);
    lr_h5_forgive();
}
