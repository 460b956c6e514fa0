/* The four recurrences, as sequences of products and fused passes. The passes, and the scalar steps
 * between them, are in backends/shared/passes/. */
#include "backend/staging.h"
#include "krylov/plan.h"

#define RUN(name, pass) lr_passes(plan)->name(plan->journal.choice.device, pass)

/* A diagonal preconditioner is applied within the passes. */
static linrail_status precondition(linrail_krylov *plan, void *r, void *z) {
    return plan->pass.is_diagonal ? LINRAIL_OK : lr_precondition(plan, r, z, plan->pass.halt);
}

static linrail_status multiply(linrail_krylov *plan, void *x, void *y, void *against) {
    return lr_apply_operator(plan, x, y, against, plan->pass.halt);
}

/* For passes that run after the halt. */
static lr_pass unhalted(const linrail_krylov *plan) {
    lr_pass pass = plan->pass;
    pass.halt = NULL;
    return pass;
}

static void take_step(linrail_krylov *plan) {
    lr_pass pass = unhalted(plan);
    RUN(take_step, &pass);
}

static linrail_status cg_begin(linrail_krylov *plan) {
    if (plan->pass.is_diagonal)
        RUN(cg_weigh, &plan->pass);
    return LINRAIL_OK;
}

static linrail_status cg_iterate(linrail_krylov *plan, int64_t turn) {
    (void)turn;
    const lr_pass *pass = &plan->pass;
    LR_TRY(precondition(plan, pass->r, pass->z));
    if (!pass->is_diagonal)
        RUN(cg_weigh, pass);
    RUN(cg_direct, pass);
    LR_TRY(multiply(plan, pass->p, pass->q, pass->p));
    RUN(cg_update, pass);
    return LINRAIL_OK;
}

static linrail_status minres_begin(linrail_krylov *plan) {
    lr_device *device = plan->journal.choice.device;
    const lr_pass *pass = &plan->pass;
    void *earlier[] = {pass->s, pass->p, pass->t};
    for (size_t vector = 0; vector < LR_COUNT(earlier); vector++)
        device->services->zero(device, earlier[vector], (size_t)lr_vector_bytes(plan));
    lr_copy(device, pass->w, device, pass->r, lr_vector_bytes(plan));
    LR_TRY(precondition(plan, pass->w, pass->z));
    RUN(minres_weigh, pass);
    return LINRAIL_OK;
}

static linrail_status minres_iterate(linrail_krylov *plan, int64_t turn) {
    (void)turn;
    const lr_pass *pass = &plan->pass;
    LR_TRY(multiply(plan, pass->z, pass->q, pass->z));
    RUN(minres_lanczos, pass);
    LR_TRY(precondition(plan, pass->w, pass->z));
    RUN(minres_weigh, pass);
    RUN(minres_update, pass);
    return LINRAIL_OK;
}

static linrail_status gmres_begin(linrail_krylov *plan) {
    (void)plan;
    return LINRAIL_OK;
}

static void gmres_orthogonalize(linrail_krylov *plan, lr_pass pass) {
    lr_arnoldi *arnoldi = &pass.arnoldi;
    for (arnoldi->first = 0; arnoldi->first <= arnoldi->column; arnoldi->first += LR_MOST_SUMS)
        RUN(gmres_project, &pass);
    RUN(gmres_subtract, &pass);
}

static linrail_status gmres_iterate(linrail_krylov *plan, int64_t turn) {
    lr_pass pass = plan->pass;
    lr_arnoldi *arnoldi = &pass.arnoldi;
    int64_t offset = turn * arnoldi->stride * (int64_t)plan->builder.value_size;
    void *z = pass.is_diagonal ? pass.z : (char *)arnoldi->preconditioned + offset;
    arnoldi->column = (int32_t)turn;
    RUN(gmres_normalize, &pass);
    LR_TRY(precondition(plan, (char *)arnoldi->basis + offset, z));
    LR_TRY(multiply(plan, z, pass.q, z));
    gmres_orthogonalize(plan, pass);
    arnoldi->is_second_round = true;
    pass.halt = &pass.iteration->now.skips_second_round;
    gmres_orthogonalize(plan, pass);
    return LINRAIL_OK;
}

static void gmres_settle(linrail_krylov *plan) {
    lr_pass pass = unhalted(plan);
    lr_pass once = pass;
    once.rows = 1;
    RUN(gmres_back_substitute, &once);
    RUN(gmres_settle, &pass);
}

static linrail_status bicgstab_begin(linrail_krylov *plan) {
    RUN(bicgstab_begin, &plan->pass);
    return LINRAIL_OK;
}

static linrail_status bicgstab_iterate(linrail_krylov *plan, int64_t turn) {
    (void)turn;
    const lr_pass *pass = &plan->pass;
    RUN(bicgstab_direct, pass);
    LR_TRY(precondition(plan, pass->p, pass->s));
    LR_TRY(multiply(plan, pass->s, pass->q, pass->w));
    RUN(bicgstab_half, pass);
    LR_TRY(precondition(plan, pass->r, pass->z));
    LR_TRY(multiply(plan, pass->z, pass->t, pass->r));
    RUN(bicgstab_full, pass);
    return LINRAIL_OK;
}

static void bicgstab_settle(linrail_krylov *plan) {
    lr_pass pass = unhalted(plan);
    RUN(bicgstab_settle, &pass);
}

static const lr_method METHODS[] = {
    [LINRAIL_KRYLOV_AUTO] = {.name = "auto"},
    [LINRAIL_KRYLOV_CG] = {"cg", 4, 1, 8, 2, cg_begin, cg_iterate, take_step},
    [LINRAIL_KRYLOV_MINRES] = {"minres", 7, 1, 17, 3, minres_begin, minres_iterate, take_step},
    [LINRAIL_KRYLOV_GMRES] = {"gmres", 3, 1, 50, 9, gmres_begin, gmres_iterate, gmres_settle},
    [LINRAIL_KRYLOV_BICGSTAB] = {"bicgstab", 7, 2, 19, 3, bicgstab_begin, bicgstab_iterate,
                                 bicgstab_settle}};

const lr_method *lr_method_of(const linrail_krylov *plan) {
    return &METHODS[plan->options.method];
}

const char *linrail_krylov_method_name(linrail_krylov_method method) {
    return (size_t)method < LR_COUNT(METHODS) ? METHODS[method].name : NULL;
}
