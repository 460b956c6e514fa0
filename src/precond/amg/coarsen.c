/* From aggregates to the prolongator P, and to the next level's matrix P^H A P. */
#include "precond/amg/hierarchy.h"

enum {
    /* How many times A's entries A P and P^H A P may have. A graph without geometry would fill them
     * in, and gets an unsmoothed P. */
    MOST_PRODUCT_GROWTH = 6,
    MOST_COARSE_GROWTH = 2
};

static const double DAMPING = 4.0 / 3;
static const double FILTERED_SHARE = 0.1;

/* One constant vector needs no orthonormalization, and stays a constant on the next level. */
static bool is_constant(const lr_level *level) {
    return !level->null_space && level->vectors == 1;
}

static linrail_status list_members(lr_builder *builder, lr_store *store, lr_level *level) {
    lr_prolongation_job *factors = &level->down.factors;
    int64_t nodes = factors->matrix.rows / level->block;
    int64_t count = level->down.aggregate_count;
    int32_t *keys = LR_STORED(&builder->scratch, int32_t, nodes);
    int32_t *members = LR_STORED(store, int32_t, nodes);
    int64_t *starts = LR_STORED(store, int64_t, count + 2);
    factors->coarse_null_space =
        lr_take_values(builder, store, count * level->vectors * level->vectors);
    LR_TRY(lr_store_check(&builder->scratch));
    LR_TRY(lr_store_check(store));
    factors->members = members;
    factors->member_starts = starts;
    lr_numbering_job job = {.from = factors->aggregates, .to = keys, .divisor = 1, .count = count};
    builder->graph->divide_numbers(builder->device, lr_each(nodes), &job);
    return lr_group(builder, (lr_sorting){nodes, count + 1, keys, .sorted_items = members}, starts);
}

static linrail_status plan_factors(lr_builder *builder, lr_store *store, lr_level *level) {
    const lr_csr *matrix = &level->layout.matrix;
    lr_prolongation_job *factors = &level->down.factors;
    *factors = (lr_prolongation_job){
        .matrix = *matrix,
        .weights = level->weighing.weights,
        .block = level->block,
        .vectors = level->vectors,
        .aggregates = factors->aggregates,
        .damping = DAMPING,
        .threshold = is_constant(level) ? FILTERED_SHARE : 0,
        .smoother = *matrix,
        .tentative = {.rows = matrix->rows,
                      .columns = level->down.aggregate_count * level->vectors,
                      .entries = (int64_t)matrix->rows * level->vectors,
                      .longest = level->vectors,
                      .starts = LR_STORED(store, int64_t, (int64_t)matrix->rows + 1)},
        .null_space = level->null_space,
        .least_share = sqrt(lr_epsilon(builder->scalar))};
    LR_TRY(lr_take_entries(builder, store, &factors->smoother));
    LR_TRY(lr_take_entries(builder, store, &factors->tentative));
    return is_constant(level) ? LINRAIL_OK : list_members(builder, store, level);
}

static void fill_factors(const lr_builder *builder, const lr_level *level) {
    const lr_prolongation_job *factors = &level->down.factors;
    lr_rows aggregates = {.count = level->down.aggregate_count, .entries = factors->matrix.rows};
    builder->values->start_tentative(builder->device, lr_each(factors->matrix.rows), factors);
    if (!is_constant(level))
        builder->values->orthonormalize(builder->device, aggregates, factors);
    builder->values->fill_smoother(builder->device, lr_rows_of(&factors->matrix), factors);
}

static void drop_matrix(lr_store *store, lr_csr *matrix) {
    lr_store_drop(store, matrix->starts);
    lr_store_drop(store, matrix->indices);
    lr_store_drop(store, matrix->values);
    *matrix = (lr_csr){0};
}

static bool is_too_full(const lr_level *level, const lr_multiplication *job, int64_t growth) {
    int64_t allowed = growth * level->vectors / level->block * level->layout.matrix.entries;
    return level->down.factors.damping > 0 &&
           job->product.entries > lr_max(allowed, level->layout.matrix.entries);
}

/* Gives up, and leaves `rap` without values, where the products grow too full. */
static linrail_status multiply_out(lr_builder *builder, lr_store *store, lr_level *level) {
    lr_coarsening *down = &level->down;
    const lr_csr *matrix = &level->layout.matrix;
    builder->values->filter_row(builder->device, lr_rows_of(matrix), &down->factors);
    fill_factors(builder, level);
    down->p = (lr_multiplication){.left = down->factors.smoother, .right = down->factors.tentative};
    LR_TRY(lr_plan_multiplication(builder, store, &down->p));
    LR_TRY(lr_fill_multiplication(builder, store, &down->p));
    const lr_csr *p = &down->p.product;
    down->ap = (lr_multiplication){.left = *matrix, .right = *p, .wanted = p->starts};
    LR_TRY(lr_plan_multiplication(builder, store, &down->ap));
    if (is_too_full(level, &down->ap, MOST_PRODUCT_GROWTH))
        return LINRAIL_OK;
    LR_TRY(lr_fill_multiplication(builder, store, &down->ap));
    down->r = (lr_transposition){.from = *p};
    LR_TRY(lr_plan_transposition(builder, store, &down->r));
    lr_fill_transposition(builder, &down->r);
    down->rap = (lr_multiplication){.left = down->r.to, .right = down->ap.product};
    LR_TRY(lr_plan_multiplication(builder, store, &down->rap));
    if (is_too_full(level, &down->rap, MOST_COARSE_GROWTH))
        return LINRAIL_OK;
    return lr_fill_multiplication(builder, store, &down->rap);
}

linrail_status lr_plan_coarsening(lr_builder *builder, lr_store *store, lr_level *level) {
    lr_coarsening *down = &level->down;
    LR_TRY(plan_factors(builder, store, level));
    LR_TRY(multiply_out(builder, store, level));
    if (!down->rap.product.values) {
        drop_matrix(store, &down->p.product);
        drop_matrix(store, &down->ap.product);
        drop_matrix(store, &down->r.to);
        drop_matrix(store, &down->rap.product);
        down->factors.damping = 0;
        LR_TRY(multiply_out(builder, store, level));
    }
    LR_TRY(lr_plan_layout(builder, store, &down->p.product, &down->prolongator));
    LR_TRY(lr_plan_layout(builder, store, &down->r.to, &down->restrictor));
    lr_fill_layout(builder, &down->prolongator);
    lr_fill_layout(builder, &down->restrictor);
    lr_store_release(&builder->scratch);
    return LINRAIL_OK;
}

linrail_status lr_refresh_coarsening(lr_builder *builder, lr_store *store, lr_level *level) {
    lr_coarsening *down = &level->down;
    fill_factors(builder, level);
    LR_TRY(lr_fill_multiplication(builder, store, &down->p));
    LR_TRY(lr_fill_multiplication(builder, store, &down->ap));
    lr_fill_transposition(builder, &down->r);
    lr_fill_layout(builder, &down->prolongator);
    lr_fill_layout(builder, &down->restrictor);
    return lr_fill_multiplication(builder, store, &down->rap);
}
