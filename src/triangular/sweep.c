#include "triangular/sweep.h"

static const lr_triangular_kernels *kernels_of(const lr_builder *builder) {
    return builder->device->triangular[builder->scalar];
}

linrail_status lr_rank_rows(lr_builder *builder, lr_store *store, const lr_triangle *lower,
                            bool is_color, lr_ranking *ranking) {
    int32_t size = lower->pattern.size;
    int32_t *ranks = LR_STORED(&builder->scratch, int32_t, (int64_t)size + 1);
    LR_TRY(lr_store_check(&builder->scratch));
    lr_ranking_job job = {*lower, is_color, ranks, lr_fresh_facts(builder) + LR_FACT_TOTAL};
    kernels_of(builder)->rank_rows(builder->device, &job);
    LR_TRY(lr_read_facts(builder));
    *ranking = (lr_ranking){.count = (int32_t)builder->found[LR_FACT_TOTAL]};
    if (!is_color && kernels_of(builder)->chunk_rows(builder->device, size, ranking->count) == 0)
        return LINRAIL_OK;
    int32_t *order = LR_STORED(store, int32_t, size);
    int64_t *starts = is_color ? LR_STORED(store, int64_t, (int64_t)ranking->count + 1) : NULL;
    LR_TRY(lr_store_check(store));
    ranking->order = order;
    ranking->starts = starts;
    lr_sorting sorting = {size, ranking->count, ranks, .sorted_items = order};
    return lr_group(builder, sorting, starts);
}

linrail_status lr_place_rows(lr_builder *builder, lr_store *store, const lr_ranking *ranking,
                             lr_sweep *sweep) {
    int32_t size = sweep->triangle.pattern.size;
    sweep->levels = ranking->count;
    sweep->color_starts = ranking->starts;
    if (ranking->starts || !ranking->order)
        return LINRAIL_OK;
    int32_t *chunks = LR_STORED(&builder->scratch, int32_t, size);
    int32_t *rows = LR_STORED(store, int32_t, size);
    int32_t *places = LR_STORED(store, int32_t, size);
    LR_TRY(lr_store_check(&builder->scratch));
    LR_TRY(lr_store_check(store));
    sweep->rows = rows;
    sweep->places = places;

    sweep->chunk_rows = kernels_of(builder)->chunk_rows(builder->device, size, ranking->count);
    lr_numbering_job job = {.from = ranking->order, .to = chunks, .divisor = sweep->chunk_rows};
    builder->graph->divide_numbers(builder->device, lr_each(size), &job);
    lr_sorting sorting = {size, lr_divide_up(size, sweep->chunk_rows), chunks, ranking->order,
                          .sorted_items = rows};
    LR_TRY(lr_group(builder, sorting, NULL));
    builder->graph->invert_order(builder->device, lr_each(size),
                                 &(lr_numbering_job){.from = rows, .to = places});
    return LINRAIL_OK;
}

linrail_status lr_plan_sweep(lr_builder *builder, lr_store *store, bool is_unit, lr_sweep *sweep) {
    int32_t size = sweep->triangle.pattern.size;
    sweep->terms = (lr_csr){size, size, .starts = LR_STORED(store, int64_t, (int64_t)size + 1)};
    sweep->diagonal = is_unit ? NULL : lr_take_values(builder, store, size);
    LR_TRY(lr_store_check(store));
    builder->graph->count_terms(builder->device, lr_each(size), &(lr_sweep_job){.sweep = *sweep});
    LR_TRY(lr_total_rows(builder, &sweep->terms));
    return lr_take_entries(builder, store, &sweep->terms);
}

void lr_fill_sweep(const lr_builder *builder, const lr_sweep *sweep, const void *values,
                   const void *diagonal) {
    builder->values->fill_terms(builder->device, lr_rows_of(&sweep->terms),
                                &(lr_sweep_job){*sweep, values, diagonal});
}
