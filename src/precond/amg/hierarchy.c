/* Builds the levels, and renews their values. */
#include "precond/amg/hierarchy.h"

enum {
    MOST_INVERTED_ROWS = 160
};

static void weigh(const lr_builder *builder, const lr_level *level) {
    const lr_csr *matrix = &level->layout.matrix;
    builder->values->find_root(builder->device, lr_each(matrix->rows), &level->weighing);
    builder->values->weigh_smoother(builder->device, lr_rows_of(matrix), &level->weighing);
}

static linrail_status furnish(lr_preconditioner *m, int32_t depth, lr_level *level) {
    const lr_builder *builder = m->system->builder;
    lr_store *store = &m->store;
    int32_t size = level->layout.matrix.rows;
    level->weighing = (lr_weighing_job){.matrix = level->layout.matrix,
                                        .roots = LR_STORED(store, double, size),
                                        .weights = lr_take_values(builder, store, size),
                                        .strongest = LR_STORED(store, float, size)};
    level->spare = lr_take_values(builder, store, size);
    if (depth > 0) {
        level->b = lr_take_values(builder, store, size);
        level->x = lr_take_values(builder, store, size);
    }
    LR_TRY(lr_store_check(store));
    lr_choose_smoother(m->system, depth, level);
    weigh(builder, level);
    return LINRAIL_OK;
}

/* The steps go back and forth between two arrays, and end in the inverse's. */
static void invert(const lr_builder *builder, const lr_hierarchy *hierarchy) {
    lr_inversion_job job = hierarchy->coarsest;
    void *arrays[] = {job.inverse.values, hierarchy->spare_inverse};
    lr_rows entries = lr_each(job.inverse.entries);
    int32_t size = job.inverse.rows;
    job.to = arrays[size % 2];
    builder->values->spread_dense(builder->device, entries, &job);
    for (job.step = 0; job.step < size; job.step++) {
        job.from = job.to;
        job.to = arrays[(size - 1 - job.step) % 2];
        builder->values->eliminate_entry(builder->device, entries, &job);
    }
}

static linrail_status plan_inverse(lr_preconditioner *m, const lr_level *level) {
    const lr_builder *builder = m->system->builder;
    lr_hierarchy *hierarchy = m->state;
    int32_t size = level->layout.matrix.rows;
    int64_t entries = (int64_t)size * size;
    hierarchy->coarsest = (lr_inversion_job){
        .matrix = level->layout.matrix,
        .roots = level->weighing.roots,
        .inverse = {size, size, entries, size, LR_STORED(&m->store, int64_t, size + 1)},
        .is_definite = lr_needs_hermitian(m->system->options->method),
        .least_pivot = pow(lr_epsilon(builder->scalar), 2.0 / 3)};
    hierarchy->spare_inverse = lr_take_values(builder, &m->store, entries);
    LR_TRY(lr_take_entries(builder, &m->store, &hierarchy->coarsest.inverse));
    invert(builder, hierarchy);
    return LINRAIL_OK;
}

/* Leaves the hierarchy as it is where the level would hardly shrink. */
static linrail_status add_level(lr_preconditioner *m, lr_level *level) {
    lr_builder *builder = m->system->builder;
    lr_hierarchy *hierarchy = m->state;
    LR_TRY(lr_aggregate(builder, &m->store, level));
    int64_t coarse_rows = (int64_t)level->down.aggregate_count * level->vectors;
    if (coarse_rows == 0 || 5 * coarse_rows > 4 * (int64_t)level->layout.matrix.rows)
        return LINRAIL_OK;
    LR_TRY(lr_plan_coarsening(builder, &m->store, level));
    lr_level *next = level + 1;
    next->block = level->vectors;
    next->vectors = level->vectors;
    next->null_space = level->down.factors.coarse_null_space;
    LR_TRY(lr_plan_layout(builder, &m->store, &level->down.rap.product, &next->layout));
    lr_fill_layout(builder, &next->layout);
    hierarchy->count++;
    return LINRAIL_OK;
}

/* The finest level is never inverted, however small: this is no direct solver. */
static linrail_status build(lr_preconditioner *m) {
    const lr_system *system = m->system;
    lr_hierarchy *hierarchy = m->state;
    int32_t block = (int32_t)lr_max(1, system->options->block_size);
    hierarchy->levels[0] = (lr_level){.layout = system->layout,
                                      .block = block,
                                      .vectors = system->null_space ? system->null_vectors : block,
                                      .null_space = system->null_space};
    hierarchy->count = 1;
    int64_t entries = 0;
    for (int32_t depth = 0; depth < hierarchy->count; depth++) {
        lr_level *level = &hierarchy->levels[depth];
        entries += level->layout.matrix.entries;
        LR_TRY(lr_progress(m->store.device->context, "setup", 1 - 0.8 / (1 + depth)));
        LR_TRY(furnish(m, depth, level));
        if (depth > 0 && level->layout.matrix.rows <= MOST_INVERTED_ROWS)
            LR_TRY(plan_inverse(m, level));
        else if (depth + 1 < LR_MOST_LEVELS)
            LR_TRY(add_level(m, level));
    }
    m->levels = hierarchy->count;
    m->operator_complexity = (double)entries / (double)system->layout.matrix.entries;
    m->effort = lr_cycle_effort(system->builder, hierarchy);
    return LINRAIL_OK;
}

static linrail_status refresh(lr_preconditioner *m) {
    lr_builder *builder = m->system->builder;
    lr_hierarchy *hierarchy = m->state;
    for (int32_t depth = 0; depth < hierarchy->count; depth++) {
        lr_level *level = &hierarchy->levels[depth];
        if (depth > 0)
            lr_fill_layout(builder, &level->layout);
        weigh(builder, level);
        if (depth + 1 < hierarchy->count)
            LR_TRY(lr_refresh_coarsening(builder, &m->store, level));
    }
    if (hierarchy->coarsest.inverse.values)
        invert(builder, hierarchy);
    return LINRAIL_OK;
}

const lr_preconditioner_type lr_multigrid = {sizeof(lr_hierarchy), build, refresh, lr_apply_cycle};
