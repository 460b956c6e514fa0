/* The factored sparse approximate inverse, M^-1 = G^H G: two products, and no substitution. */
#include "precond/preconditioner.h"

typedef struct fsai {
    lr_weighing_job weighing;
    lr_fsai_job job;
    lr_transposition adjoint;
    lr_layout layouts[2]; /* of G, and of G^H */
    void *between;
} fsai;

static linrail_status refresh(lr_preconditioner *m) {
    const lr_builder *builder = m->system->builder;
    const fsai *state = m->state;
    int64_t width = state->job.factor.longest;
    lr_rows rows = lr_rows_of(&state->job.factor);
    rows.scratch_bytes = (int32_t)(width * (width + 3) / 2 * (int64_t)builder->value_size);
    builder->values->find_root(builder->device, lr_each(rows.count), &state->weighing);
    builder->values->fill_fsai_row(builder->device, rows, &state->job);
    lr_fill_transposition(builder, &state->adjoint);
    lr_fill_layout(builder, &state->layouts[0]);
    lr_fill_layout(builder, &state->layouts[1]);
    return LINRAIL_OK;
}

static linrail_status find_pattern(lr_builder *builder, lr_store *store, fsai *state) {
    lr_fsai_job *job = &state->job;
    lr_rows rows = lr_each(job->matrix.rows);
    builder->graph->count_fsai_row(builder->device, rows, job);
    LR_TRY(lr_total_rows(builder, &job->factor));
    LR_TRY(lr_take_entries(builder, store, &job->factor));
    builder->values->find_root(builder->device, rows, &state->weighing);
    builder->values->list_fsai_row(builder->device, lr_rows_of(&job->factor), job);
    state->adjoint.from = job->factor;
    return lr_plan_transposition(builder, store, &state->adjoint);
}

static linrail_status build(lr_preconditioner *m) {
    lr_builder *builder = m->system->builder;
    lr_store *store = &m->store;
    fsai *state = m->state;
    const lr_csr *matrix = &m->system->layout.matrix;
    int32_t size = matrix->rows;
    state->weighing = (lr_weighing_job){*matrix, .roots = LR_STORED(store, double, size)};
    state->job = (lr_fsai_job){
        .matrix = *matrix,
        .roots = state->weighing.roots,
        .factor = {size, size, .starts = LR_STORED(store, int64_t, (int64_t)size + 1)},
        .least_pivot = LR_FSAI_WIDTH * lr_epsilon(builder->scalar)};
    state->between = lr_take_values(builder, store, size);
    LR_TRY(lr_store_check(store));
    LR_TRY(find_pattern(builder, store, state));
    LR_TRY(lr_plan_layout(builder, store, &state->job.factor, &state->layouts[0]));
    LR_TRY(lr_plan_layout(builder, store, &state->adjoint.to, &state->layouts[1]));
    lr_add_effort(&m->effort, 2, lr_product_effort(builder, &state->job.factor, 2));
    return refresh(m);
}

static void apply(const lr_preconditioner *m, const void *r, void *z, const int32_t *halt) {
    const lr_builder *builder = m->system->builder;
    const fsai *state = m->state;
    lr_multiply(builder, &state->layouts[0], (lr_product){r, state->between, .halt = halt});
    lr_multiply(builder, &state->layouts[1], (lr_product){state->between, z, .halt = halt});
}

const lr_preconditioner_type lr_fsai = {sizeof(fsai), build, refresh, apply};
