/* M is the diagonal. MINRES, which needs a definite M, gets its magnitudes. */
#include "precond/preconditioner.h"

static linrail_status refresh(lr_preconditioner *m) {
    const lr_system *system = m->system;
    const lr_builder *builder = system->builder;
    lr_weighing_job *job = m->state;
    lr_rows rows = lr_each(job->matrix.rows);
    bool has_zeros = system->traits.zero_row >= 0;
    job->is_definite = has_zeros || lr_needs_hermitian(system->options->method);
    if (has_zeros)
        builder->values->find_root(builder->device, rows, job);
    builder->values->weigh_jacobi(builder->device, rows, job);
    return LINRAIL_OK;
}

static linrail_status build(lr_preconditioner *m) {
    const lr_builder *builder = m->system->builder;
    lr_weighing_job *job = m->state;
    job->matrix = m->system->layout.matrix;
    job->roots = LR_STORED(&m->store, double, job->matrix.rows);
    job->weights = lr_take_values(builder, &m->store, job->matrix.rows);
    LR_TRY(lr_store_check(&m->store));
    m->weights = job->weights;
    m->effort = (lr_effort){.flops = lr_flop_weight(builder->scalar) * job->matrix.rows,
                            .bytes = 2.0 * (double)builder->value_size * job->matrix.rows};
    return refresh(m);
}

static void apply(const lr_preconditioner *m, const void *r, void *z, const int32_t *halt) {
    (void)halt;
    const lr_builder *builder = m->system->builder;
    builder->values->scale_entry(builder->device, lr_each(m->system->layout.matrix.rows),
                                 &(lr_scaling_job){m->weights, 1, r, z});
}

const lr_preconditioner_type lr_jacobi = {sizeof(lr_weighing_job), build, refresh, apply};
