#include "sparse/resident.h"

#include "backend/staging.h"
#include "base/arguments.h"

enum {
    MOST_REBALANCINGS = 12 /* each halves the exponents that are left */
};

static const lr_sparse_kernels *kernels_of(const lr_resident *resident) {
    return resident->device->sparse[resident->scalar];
}

static int64_t value_bytes(const lr_resident *resident, int64_t count) {
    return count * (int64_t)linrail_scalar_size(resident->scalar);
}

static int64_t scale_bytes(const lr_resident *resident) {
    return 2 * (int64_t)sizeof(double) * resident->pattern->graph.size;
}

static int64_t lay_out(lr_resident *resident, char *memory) {
    lr_arena arena = {.device = resident->device, .memory = memory};
    const lr_pattern *pattern = resident->pattern;
    int64_t size = pattern->graph.size;
    lr_matrix *matrix = &resident->matrix;
    matrix->pattern.size = pattern->graph.size;
    matrix->pattern.starts = LR_SHARE(&arena, pattern->graph.starts, size + 1);
    matrix->pattern.neighbors = LR_SHARE(&arena, pattern->graph.neighbors, pattern->entries);
    matrix->entries = pattern->entries;
    matrix->values = LR_TAKE(&arena, char, value_bytes(resident, pattern->entries));
    lr_value_map *map = &resident->map;
    *map = pattern->map;
    if (map->sources) {
        map->sources = LR_SHARE(&arena, map->sources, pattern->entries);
        map->duplicates = LR_SHARE(&arena, map->duplicates, map->duplicate_count);
    }
    resident->scaling.rows = LR_TAKE(&arena, double, 2 * size);
    resident->scaling.columns = memory ? resident->scaling.rows + size : NULL;
    resident->scaling.excess = LR_TAKE(&arena, double, size);
    resident->matched_scales = LR_TAKE(&arena, double, 2 * size);
    resident->next_scales = LR_TAKE(&arena, double, 2 * size);
    resident->findings = LR_TAKE(&arena, lr_survey, 1);
    return arena.bytes;
}

static int64_t storage_bytes(const lr_resident *resident) {
    lr_resident measured = *resident;
    return lay_out(&measured, NULL);
}

int64_t lr_resident_bytes(const lr_resident *resident, linrail_memory memory) {
    bool crosses = resident->device->is_host != (memory == LINRAIL_MEMORY_HOST);
    int64_t incoming = value_bytes(resident, resident->pattern->stored_entries);
    return storage_bytes(resident) + (crosses && resident->pattern->needs_map ? incoming : 0);
}

static linrail_status copy_values(lr_resident *resident, lr_device *holder, const void *values) {
    lr_device *device = resident->device;
    int64_t bytes = value_bytes(resident, resident->pattern->stored_entries);
    if (!resident->pattern->needs_map) {
        if (values != resident->matrix.values)
            lr_copy(device, resident->matrix.values, holder, values, bytes);
        return LINRAIL_OK;
    }
    if (holder != device) {
        LR_TRY(lr_buffer_reserve(&resident->incoming, device, bytes, "the matrix's values"));
        lr_copy(device, resident->incoming.memory, holder, values, bytes);
        values = resident->incoming.memory;
    }
    kernels_of(resident)->gather_values(device, &resident->matrix, &resident->map, values);
    return LINRAIL_OK;
}

static linrail_status survey(lr_resident *resident) {
    const double tolerance = lr_symmetry_tolerance(resident->scalar);
    lr_device *device = resident->device;
    device->services->zero(device, resident->findings, sizeof *resident->findings);
    kernels_of(resident)->survey(device, &resident->matrix, resident->scaling,
                                 resident->pattern->is_mirrored, tolerance, resident->findings);
    return lr_fetch(device, &resident->survey, resident->findings, sizeof resident->survey);
}

linrail_status lr_resident_reserve(lr_resident *resident) {
    if (resident->storage.memory)
        return LINRAIL_OK;
    LR_TRY(lr_buffer_reserve(&resident->storage, resident->device, storage_bytes(resident),
                             "the matrix"));
    lay_out(resident, resident->storage.memory);
    return LINRAIL_OK;
}

linrail_status lr_resident_load(lr_resident *resident, lr_device *holder, const void *values) {
    lr_device *device = resident->device;
    LR_TRY(lr_resident_reserve(resident));
    LR_TRY(copy_values(resident, holder, values));
    if (holder != device && !holder->is_host)
        LR_TRY(lr_synchronize(holder));
    kernels_of(resident)->scale_by_diagonal(device, &resident->matrix, resident->scaling);
    return survey(resident);
}

linrail_status lr_resident_check_finite(const lr_resident *resident, int32_t index_base) {
    int64_t mark = (int64_t)resident->survey.most[LR_NONFINITE_MARK];
    if (mark == 0)
        return LINRAIL_OK;
    const lr_graph *graph = &resident->pattern->graph;
    int64_t entry = resident->pattern->entries - mark;
    return LR_FAIL(resident->device->context, LINRAIL_INVALID_INPUT,
                   "the matrix is NaN or infinite in row %d, column %d",
                   lr_row_of_entry(graph, entry) + index_base,
                   graph->neighbors[entry] + index_base);
}

linrail_status lr_values_holder(linrail_context *context, const lr_pattern *pattern,
                                const void *values, linrail_memory memory, lr_device **holder) {
    LR_TRY(lr_check_range(context, "values", "memory", memory, LINRAIL_MEMORY_DEVICE));
    bool has_entries = pattern->stored_entries > 0;
    if (!values && has_entries)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "values is NULL");
    return lr_device_holding(context, "values", has_entries ? values : NULL, memory, holder);
}

void lr_resident_set_matched_scales(lr_resident *resident, const double *scales) {
    lr_device *device = resident->device;
    lr_copy(device, resident->matched_scales, lr_cpu(device->context), scales,
            scale_bytes(resident));
}

/* Ruiz's iteration. It always starts from the matched scalings, so equal values give equal bits. */
linrail_status lr_resident_rebalance(lr_resident *resident, bool is_symmetric) {
    lr_device *device = resident->device;
    double *moved = resident->findings->most;
    const double *from = resident->matched_scales;
    double has_moved = 1;
    for (int round = 0; round < MOST_REBALANCINGS && has_moved > 0; round++) {
        device->services->zero(device, moved, sizeof *moved);
        kernels_of(resident)->rebalance(device, &resident->matrix, is_symmetric, from,
                                        resident->scaling, moved);
        LR_TRY(lr_fetch(device, &has_moved, moved, sizeof has_moved));
        lr_copy(device, resident->next_scales, device, resident->scaling.rows,
                has_moved > 0 ? scale_bytes(resident) : 0);
        from = resident->next_scales;
    }
    return survey(resident);
}

linrail_status lr_resident_on_host(const lr_resident *resident, lr_buffer *buffer,
                                   lr_matrix *matrix) {
    lr_device *device = resident->device;
    *matrix = resident->matrix;
    if (device->is_host)
        return LINRAIL_OK;
    int64_t bytes = value_bytes(resident, matrix->entries);
    LR_TRY(lr_buffer_reserve(buffer, lr_cpu(device->context), bytes, "the matrix's values"));
    matrix->pattern = resident->pattern->graph;
    matrix->values = buffer->memory;
    return lr_fetch(device, buffer->memory, resident->matrix.values, bytes);
}

void lr_resident_release(lr_resident *resident) {
    lr_buffer_release(&resident->storage);
    lr_buffer_release(&resident->incoming);
}
