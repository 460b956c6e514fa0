/* A Krylov plan settles its method, and takes the vectors that it works on. */
#include "krylov/plan.h"

enum {
    VECTOR_ALIGNMENT = 32 /* in values */
};

static void take_basis(linrail_krylov *plan) {
    lr_store *store = &plan->store;
    int64_t capacity = lr_min(plan->options.restart, plan->options.max_iterations);
    capacity = lr_max(1, lr_min(capacity, plan->view.rows));
    int64_t stride = lr_round_up(plan->view.rows, VECTOR_ALIGNMENT);
    plan->pass.arnoldi =
        (lr_arnoldi){.stride = stride,
                     .basis = lr_take_values(&plan->builder, store, stride * capacity),
                     .triangle = LR_STORED(store, lr_pair, capacity * (capacity + 1) / 2),
                     .projections = LR_STORED(store, lr_pair, capacity),
                     .cosines = LR_STORED(store, lr_pair, capacity),
                     .sines = LR_STORED(store, double, capacity),
                     .reduced_side = LR_STORED(store, lr_pair, capacity + 1),
                     .capacity = (int32_t)capacity};
}

/* The method for `auto`, once the matrix's traits are known. */
static linrail_krylov_method suited_method(const linrail_krylov *plan) {
    const lr_traits *traits = &plan->system.traits;
    int32_t kind = plan->options.preconditioner;
    if (!traits->is_hermitian || kind >= LINRAIL_PRECONDITIONER_ILU0_MATCHED)
        return LINRAIL_KRYLOV_GMRES;
    if (traits->nonpositive_row < 0)
        return LINRAIL_KRYLOV_CG;
    bool stays_definite = kind == LINRAIL_PRECONDITIONER_AUTO || lr_is_diagonal(kind);
    return stays_definite ? LINRAIL_KRYLOV_MINRES : LINRAIL_KRYLOV_GMRES;
}

linrail_status lr_prepare_method(linrail_krylov *plan) {
    lr_pass *pass = &plan->pass;
    void **vectors[] = {&pass->r, &pass->z, &pass->q, &pass->p, &pass->w, &pass->s, &pass->t};
    if (plan->has_method)
        return LINRAIL_OK;
    if (plan->options.method == LINRAIL_KRYLOV_AUTO)
        plan->options.method = suited_method(plan);
    for (int vector = 0; vector < lr_method_of(plan)->vectors; vector++)
        *vectors[vector] = lr_take_values(&plan->builder, &plan->store, pass->rows);
    if (plan->options.method == LINRAIL_KRYLOV_GMRES)
        take_basis(plan);
    linrail_status status = lr_store_check(&plan->store);
    plan->has_method = status == LINRAIL_OK;
    plan->is_set_up &= plan->has_method;
    return status;
}

linrail_status lr_take_common_vectors(linrail_krylov *plan) {
    const int64_t partials = (int64_t)LR_MOST_SUMS * LR_MOST_PARTIALS + 1;
    lr_device *device = plan->journal.choice.device;
    lr_store *store = &plan->store;
    lr_pass *pass = &plan->pass;
    *pass = (lr_pass){.rows = plan->view.rows,
                      .iteration = LR_STORED(store, lr_iteration, 1),
                      .partials = LR_STORED(store, lr_pair, device->is_host ? 1 : partials)};
    void **common[] = {&plan->b, &plan->kept, &pass->x, &pass->best};
    for (size_t vector = 0; vector < LR_COUNT(common); vector++)
        *common[vector] = lr_take_values(&plan->builder, store, pass->rows);
    plan->summaries = LR_STORED(store, lr_summary, LR_PARTS);
    LR_TRY(lr_store_check(store));
    device->services->zero(device, pass->iteration, sizeof *pass->iteration);
    device->services->zero(device, pass->partials, sizeof(lr_pair));
    pass->halt = &pass->iteration->now.halt;
    return LINRAIL_OK;
}

linrail_status lr_take_second_basis(linrail_krylov *plan, linrail_preconditioner kind) {
    lr_arnoldi *arnoldi = &plan->pass.arnoldi;
    if (!arnoldi->basis || arnoldi->preconditioned || lr_is_diagonal(kind))
        return LINRAIL_OK;
    plan->store.failed = false; /* `auto` may have found no room before */
    arnoldi->preconditioned =
        lr_take_values(&plan->builder, &plan->store, arnoldi->stride * arnoldi->capacity);
    return lr_store_check(&plan->store);
}
