#include "precond/factors.h"

static const double FIRST_SHIFT = 1e-3;
static const double LAST_SHIFT = 1e6;

static linrail_status plan_sweeps(lr_preconditioner *m, const lr_ranking *ranking,
                                  lr_incomplete_factors *factors) {
    lr_builder *builder = m->system->builder;
    factors->lower.triangle = (lr_triangle){lr_pattern_of(&factors->job.matrix), .is_lower = true};
    LR_TRY(lr_place_rows(builder, &m->store, ranking, &factors->lower));
    factors->upper = factors->lower;
    factors->upper.triangle.is_lower = false;
    LR_TRY(lr_plan_sweep(builder, &m->store, true, &factors->lower));
    return lr_plan_sweep(builder, &m->store, false, &factors->upper);
}

linrail_status lr_plan_factors(lr_preconditioner *m, const lr_csr *matrix, bool is_colored,
                               lr_incomplete_factors *factors) {
    lr_builder *builder = m->system->builder;
    lr_store *store = &m->store;
    lr_incomplete_job *job = &factors->job;
    lr_ranking ranking;
    lr_triangle lower = {lr_pattern_of(matrix), .is_lower = true};
    LR_TRY(lr_rank_rows(builder, store, &lower, is_colored, &ranking));
    factors->coloring = (lr_transposition){*matrix, .order = is_colored ? ranking.order : NULL};
    if (is_colored)
        LR_TRY(lr_plan_transposition(builder, store, &factors->coloring));
    int64_t size = matrix->rows;
    job->matrix = is_colored ? factors->coloring.to : *matrix;
    job->order = is_colored ? NULL : ranking.order;
    job->factors = lr_take_values(builder, store, matrix->entries);
    job->pivots = lr_take_values(builder, store, size);
    job->ready = LR_STORED(store, int32_t, size + 1);
    factors->between = lr_take_values(builder, store, size + 1);
    factors->solved = lr_take_values(builder, store, size + 1);
    LR_TRY(lr_store_check(store));
    m->levels = ranking.count;
    m->effort = lr_product_effort(builder, matrix, 12);
    m->effort.kernels = 4;
    m->effort.hops = 2.0 * ranking.count;
    return plan_sweeps(m, &ranking, factors);
}

static linrail_status try_shift(lr_builder *builder, lr_incomplete_job *job) {
    lr_device *device = builder->device;
    lr_rows rows = lr_rows_of(&job->matrix);
    rows.ticket = job->ready + rows.count;
    device->services->zero(device, job->ready, (size_t)(rows.count + 1) * sizeof *job->ready);
    job->facts = lr_fresh_facts(builder);
    builder->values->factor_row(device, rows, job);
    LR_TRY(lr_read_facts(builder));
    return lr_progress(device->context, "setup", 0.5);
}

/* A shift in proportion to the diagonal is a plain shift of the matrix scaled to a unit one. */
linrail_status lr_factor_incompletely(lr_preconditioner *m, bool is_definite,
                                      lr_incomplete_factors *factors) {
    lr_builder *builder = m->system->builder;
    lr_incomplete_job *job = &factors->job;
    if (factors->coloring.order)
        lr_fill_transposition(builder, &factors->coloring);
    job->is_definite = is_definite;
    job->least_pivot = 64 * lr_epsilon(builder->scalar);
    job->shift = 0;
    LR_TRY(try_shift(builder, job));
    while (builder->found[LR_FACT_FAULT] > 0) {
        if (job->shift > LAST_SHIFT)
            return LR_FAIL(builder->device->context, LINRAIL_BREAKDOWN,
                           "%s loses a pivot even with a shift of %.0e; use another preconditioner",
                           linrail_preconditioner_name(m->kind), job->shift);
        job->shift = job->shift > 0 ? 2 * job->shift : FIRST_SHIFT;
        LR_TRY(try_shift(builder, job));
    }
    m->shift = job->shift;
    lr_fill_sweep(builder, &factors->lower, job->factors, NULL);
    lr_fill_sweep(builder, &factors->upper, job->factors, job->pivots);
    return LINRAIL_OK;
}

void lr_apply_factors(const lr_preconditioner *m, const lr_incomplete_factors *factors,
                      const void *r, lr_strided z, const int32_t *halt) {
    const lr_builder *builder = m->system->builder;
    const lr_triangular_kernels *kernels = builder->device->triangular[builder->scalar];
    const int32_t *order = factors->coloring.order;
    lr_strided between = {factors->between, 1, 0, NULL};
    lr_substitution job = {.b = {(void *)r, 1, 0, order}, .width = 1, .halt = halt};
    /* Where places are rows, the first sweep's work is its result. */
    job.x = factors->lower.rows ? between : job.x;
    job.solved = factors->lower.rows ? factors->solved : factors->between;
    kernels->solve(builder->device, &factors->lower, &job);
    job.b = between;
    job.x = z;
    job.x.rows = order ? order : z.rows;
    job.solved = factors->solved;
    kernels->solve(builder->device, &factors->upper, &job);
}
