#include "sparse/builder.h"

#include "backend/staging.h"

enum {
    SLICED_ROWS_PER_UNIT = 256, /* fewer would leave a thread for each row too few threads */
    PADDING_SHARE = 5           /* slices may add a fifth to the entries */
};

linrail_status lr_builder_open(lr_builder *builder, lr_device *device, linrail_scalar scalar) {
    *builder = (lr_builder){.device = device,
                            .scalar = scalar,
                            .value_size = linrail_scalar_size(scalar),
                            .graph = device->graph_programs,
                            .values = device->value_programs[scalar],
                            .scratch.device = device,
                            .own.device = device};
    builder->facts = LR_STORED(&builder->own, int64_t, LR_FACTS);
    return lr_store_check(&builder->own);
}

void lr_builder_close(lr_builder *builder) {
    lr_store_release(&builder->scratch);
    lr_store_release(&builder->own);
    *builder = (lr_builder){0};
}

int64_t *lr_fresh_facts(lr_builder *builder) {
    builder->device->services->zero(builder->device, builder->facts, sizeof builder->found);
    return builder->facts;
}

linrail_status lr_read_facts(lr_builder *builder) {
    return lr_fetch(builder->device, builder->found, builder->facts, sizeof builder->found);
}

static linrail_status reserve_work(lr_builder *builder, int64_t bytes) {
    if (bytes <= builder->work_bytes)
        return LINRAIL_OK;
    lr_store_drop(&builder->own, builder->work);
    builder->own.failed = false;
    builder->work = LR_STORED(&builder->own, char, bytes);
    builder->work_bytes = builder->work ? bytes : 0;
    return lr_store_check(&builder->own);
}

static linrail_status scan(lr_builder *builder, int64_t *counts, int64_t length) {
    lr_device *device = builder->device;
    LR_TRY(reserve_work(builder, device->integer->scan_bytes(device, length)));
    device->integer->scan(device, counts, length, builder->work);
    return LINRAIL_OK;
}

/* Adds to the facts, so that a caller may read others with them. */
static linrail_status measure(lr_builder *builder, lr_csr *matrix) {
    lr_matrix_job job = {.matrix = *matrix, .facts = builder->facts};
    builder->graph->measure_rows(builder->device, lr_each(matrix->rows), &job);
    LR_TRY(lr_read_facts(builder));
    matrix->entries = builder->found[LR_FACT_TOTAL];
    matrix->longest = builder->found[LR_FACT_LARGEST];
    return LINRAIL_OK;
}

linrail_status lr_total_rows(lr_builder *builder, lr_csr *matrix) {
    LR_TRY(scan(builder, matrix->starts, matrix->rows));
    lr_fresh_facts(builder);
    return measure(builder, matrix);
}

linrail_status lr_take_entries(const lr_builder *builder, lr_store *store, lr_csr *matrix) {
    matrix->indices = LR_STORED(store, int32_t, matrix->entries);
    matrix->values = lr_take_values(builder, store, matrix->entries);
    return lr_store_check(store);
}

linrail_status lr_group(lr_builder *builder, lr_sorting sorting, int64_t *starts) {
    lr_device *device = builder->device;
    lr_store *scratch = &builder->scratch;
    int32_t *numbers = sorting.items ? NULL : LR_STORED(scratch, int32_t, sorting.count);
    sorting.sorted_keys = LR_STORED(scratch, int32_t, sorting.count);
    LR_TRY(lr_store_check(scratch));
    LR_TRY(reserve_work(builder, device->integer->sort_bytes(device, &sorting)));
    if (numbers) {
        builder->graph->number_in_order(device, lr_each(sorting.count),
                                        &(lr_numbering_job){.to = numbers});
        sorting.items = numbers;
    }
    device->integer->sort(device, &sorting, builder->work);
    lr_numbering_job job = {.from = sorting.sorted_keys, .count = sorting.count, .starts = starts};
    if (starts)
        builder->graph->find_starts(device, lr_each(sorting.range + 1), &job);
    lr_store_drop(scratch, sorting.sorted_keys);
    lr_store_drop(scratch, numbers);
    return LINRAIL_OK;
}

/* A permutation knows its row starts before the sort, and needs them to list its entries. */
static linrail_status start_permutation(lr_builder *builder, lr_transposition *job) {
    lr_rows rows = lr_each(job->from.rows);
    int32_t *places = LR_STORED(&builder->scratch, int32_t, rows.count);
    LR_TRY(lr_store_check(&builder->scratch));
    builder->graph->invert_order(builder->device, rows,
                                 &(lr_numbering_job){.from = job->order, .to = places});
    job->places = places;
    job->to.longest = job->from.longest;
    builder->graph->count_permuted(builder->device, rows, job);
    return scan(builder, job->to.starts, rows.count);
}

linrail_status lr_plan_transposition(lr_builder *builder, lr_store *store, lr_transposition *job) {
    const lr_csr *from = &job->from;
    job->to = (lr_csr){.rows = from->columns, .columns = from->rows, .entries = from->entries};
    job->to.starts = LR_STORED(store, int64_t, (int64_t)job->to.rows + 1);
    LR_TRY(lr_take_entries(builder, store, &job->to));
    job->keys = LR_STORED(&builder->scratch, int32_t, from->entries);
    job->items = LR_STORED(&builder->scratch, int32_t, from->entries);
    LR_TRY(lr_store_check(&builder->scratch));
    if (job->order)
        LR_TRY(start_permutation(builder, job));
    builder->graph->list_entries(builder->device, lr_rows_of(from), job);
    lr_sorting sorting = {.count = from->entries,
                          .range = job->to.rows,
                          .keys = job->keys,
                          .items = job->items,
                          .sorted_items = job->to.indices};
    LR_TRY(lr_group(builder, sorting, job->order ? NULL : job->to.starts));
    lr_store_drop(&builder->scratch, job->keys);
    lr_store_drop(&builder->scratch, job->items);
    if (job->order)
        return LINRAIL_OK;
    lr_fresh_facts(builder);
    return measure(builder, &job->to);
}

void lr_fill_transposition(const lr_builder *builder, const lr_transposition *job) {
    builder->values->gather_transposed(builder->device, lr_rows_of(&job->to), job);
}

static linrail_status reserve_multiplication(lr_builder *builder, lr_multiplication *job) {
    lr_device *device = builder->device;
    int64_t bytes = device->integer->multiplication_bytes(device, job, builder->value_size);
    LR_TRY(reserve_work(builder, bytes));
    job->work = builder->work;
    return LINRAIL_OK;
}

linrail_status lr_plan_multiplication(lr_builder *builder, lr_store *store,
                                      lr_multiplication *job) {
    job->product = (lr_csr){.rows = job->left.rows, .columns = job->right.columns};
    job->product.starts = LR_STORED(store, int64_t, (int64_t)job->left.rows + 1);
    LR_TRY(lr_store_check(store));
    LR_TRY(reserve_multiplication(builder, job));
    builder->device->integer->count_product(builder->device, job);
    return lr_total_rows(builder, &job->product);
}

linrail_status lr_fill_multiplication(lr_builder *builder, lr_store *store,
                                      lr_multiplication *job) {
    if (!job->product.values)
        LR_TRY(lr_take_entries(builder, store, &job->product));
    LR_TRY(reserve_multiplication(builder, job));
    builder->device->algebra[builder->scalar]->multiply(builder->device, job);
    return LINRAIL_OK;
}

linrail_status lr_plan_layout(lr_builder *builder, lr_store *store, const lr_csr *matrix,
                              lr_layout *layout) {
    lr_device *device = builder->device;
    *layout = (lr_layout){.matrix = *matrix};
    if (!device->product[builder->scalar]->wants_slices ||
        matrix->rows < SLICED_ROWS_PER_UNIT * device->units ||
        matrix->longest > 4 * lr_average_length(matrix))
        return LINRAIL_OK;
    lr_csr slices = {.rows = (int32_t)lr_divide_up(matrix->rows, LR_SLICE_ROWS)};
    slices.starts = LR_STORED(store, int64_t, (int64_t)slices.rows + 1);
    LR_TRY(lr_store_check(store));
    lr_slicing_job job = {{*matrix, .slice_starts = slices.starts}, lr_fresh_facts(builder)};
    builder->graph->measure_slice(device, (lr_rows){.count = slices.rows, .entries = matrix->rows},
                                  &job);
    LR_TRY(scan(builder, slices.starts, slices.rows));
    LR_TRY(measure(builder, &slices));
    if (slices.entries > matrix->entries + matrix->entries / PADDING_SHARE)
        return LINRAIL_OK;
    layout->slice_starts = slices.starts;
    layout->has_offsets = !builder->found[LR_FACT_FAULT] && matrix->rows == matrix->columns;
    layout->slice_indices = lr_store_take(store, slices.entries,
                                          layout->has_offsets ? sizeof(int16_t) : sizeof(int32_t));
    layout->slice_values = lr_take_values(builder, store, slices.entries);
    return lr_store_check(store);
}

void lr_fill_layout(const lr_builder *builder, const lr_layout *layout) {
    if (layout->slice_starts)
        builder->values->fill_slice(builder->device,
                                    lr_each(lr_round_up(layout->matrix.rows, LR_SLICE_ROWS)),
                                    &(lr_slicing_job){.layout = *layout});
}
