#include "sparse/intake.h"

#include "backend/staging.h"
#include "sparse/view.h"

static const void *on_device(lr_builder *builder, lr_device *holder, const void *array,
                             int64_t count, int32_t type) {
    if (holder == builder->device)
        return array;
    return lr_store_copy(&builder->scratch, holder, array, count, lr_index_size(type));
}

/* Leaves LR_FACT_FAULT among the facts found, unless the view is in form. */
static linrail_status try_as_stored(lr_builder *builder, lr_store *store, linrail_sparse view,
                                    lr_device *holder, lr_csr *matrix) {
    lr_device *device = builder->device;
    view.offsets = on_device(builder, holder, view.offsets, view.rows + 1, view.offset_type);
    matrix->starts = LR_STORED(store, int64_t, view.rows + 1);
    LR_TRY(lr_store_check(&builder->scratch));
    LR_TRY(lr_store_check(store));
    builder->graph->import_starts(device, lr_each(view.rows + 1),
                                  &(lr_import_job){view, *matrix, lr_fresh_facts(builder)});
    LR_TRY(lr_read_facts(builder));
    matrix->entries = builder->found[LR_FACT_TOTAL];
    matrix->longest = builder->found[LR_FACT_LARGEST];
    builder->found[LR_FACT_FAULT] |= !view.indices;
    if (builder->found[LR_FACT_FAULT])
        return LINRAIL_OK;
    view.indices = on_device(builder, holder, view.indices, matrix->entries, view.index_type);
    matrix->indices = LR_STORED(store, int32_t, matrix->entries);
    LR_TRY(lr_store_check(&builder->scratch));
    LR_TRY(lr_store_check(store));
    builder->graph->import_indices(device, lr_rows_of(matrix),
                                   &(lr_import_job){view, *matrix, builder->facts});
    builder->graph->check_mirrors(device, lr_rows_of(matrix),
                                  &(lr_matrix_job){.matrix = *matrix, .facts = builder->facts});
    return lr_read_facts(builder);
}

static linrail_status take_by_host(lr_pool *pool, lr_store *store, const linrail_sparse *view,
                                   lr_intake *intake) {
    lr_device *host = lr_cpu(pool->context);
    lr_pattern *form = &intake->form;
    lr_csr *matrix = &intake->matrix;
    lr_store_drop(store, matrix->starts);
    lr_store_drop(store, matrix->indices);
    LR_TRY(lr_pattern_create(pool, view, form));
    const int64_t *starts = form->graph.starts;
    matrix->entries = form->entries;
    matrix->longest = 0;
    for (int32_t row = 0; row < matrix->rows; row++)
        matrix->longest = lr_max(matrix->longest, starts[row + 1] - starts[row]);
    matrix->starts = lr_store_copy(store, host, starts, view->rows + 1, sizeof(int64_t));
    matrix->indices =
        lr_store_copy(store, host, form->graph.neighbors, form->entries, sizeof(int32_t));
    form->graph = (lr_graph){0};
    lr_value_map *map = &form->map;
    if (map->sources) {
        map->sources = lr_store_copy(store, host, map->sources, form->entries, sizeof(int64_t));
        map->duplicates =
            lr_store_copy(store, host, map->duplicates, map->duplicate_count, sizeof(lr_duplicate));
    }
    return lr_store_check(store);
}

linrail_status lr_take_pattern(lr_builder *builder, lr_store *store, const linrail_sparse *view,
                               lr_intake *intake) {
    linrail_context *context = builder->device->context;
    lr_device *holder = NULL;
    LR_TRY(lr_device_holding(context, "offsets", view->offsets, view->index_memory, &holder));
    LR_TRY(lr_device_holding(context, "indices", view->indices, view->index_memory, &holder));
    *intake = (lr_intake){.matrix = {(int32_t)view->rows, (int32_t)view->columns}};
    lr_csr *matrix = &intake->matrix;
    LR_TRY(try_as_stored(builder, store, *view, holder, matrix));
    lr_store_release(&builder->scratch);
    intake->form = (lr_pattern){.entries = matrix->entries,
                                .stored_entries = matrix->entries,
                                .needs_map = view->format == LINRAIL_CSC};
    if (builder->found[LR_FACT_FAULT]) {
        lr_pool pool = {.context = context};
        linrail_status status = take_by_host(&pool, store, view, intake);
        lr_pool_release(&pool);
        LR_TRY(status);
    }
    matrix->values = lr_take_values(builder, store, matrix->entries);
    return lr_store_check(store);
}

linrail_status lr_load_values(const lr_builder *builder, lr_store *store, lr_intake *intake,
                              lr_device *holder, const void *values) {
    lr_device *device = builder->device;
    int64_t count = intake->form.stored_entries;
    int64_t bytes = count * (int64_t)builder->value_size;
    if (!intake->form.needs_map) {
        lr_copy(device, intake->matrix.values, holder, values, bytes);
        return LINRAIL_OK;
    }
    if (holder != device) {
        store->failed = false; /* an earlier call may have found no room */
        if (!intake->incoming)
            intake->incoming = lr_take_values(builder, store, count);
        LR_TRY(lr_store_check(store));
        lr_copy(device, intake->incoming, holder, values, bytes);
        values = intake->incoming;
    }
    lr_matrix matrix = lr_matrix_of(&intake->matrix);
    device->sparse[builder->scalar]->gather_values(device, &matrix, &intake->form.map, values);
    return LINRAIL_OK;
}

linrail_status lr_bring_to_host(const lr_builder *builder, lr_store *host, const lr_csr *matrix,
                                lr_csr *copy) {
    lr_device *device = builder->device;
    *copy = *matrix;
    if (device->is_host)
        return LINRAIL_OK;
    copy->starts =
        lr_store_copy(host, device, matrix->starts, (int64_t)matrix->rows + 1, sizeof(int64_t));
    copy->indices = lr_store_copy(host, device, matrix->indices, matrix->entries, sizeof(int32_t));
    copy->values =
        lr_store_copy(host, device, matrix->values, matrix->entries, builder->value_size);
    LR_TRY(lr_store_check(host));
    return lr_synchronize(device);
}
