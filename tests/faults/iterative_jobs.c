/* Krylov methods, with preconditioners of our own and of the caller's. */
#include <stdlib.h>

#include "faults/jobs.h"
#include "support/iterative.h"

enum {
    SIDE = 26 /* enough for two levels of multigrid */
};

typedef struct iteration_problem {
    linrail_sparse a;
    linrail_dense b;
    linrail_dense x;
    linrail_krylov_options options;
} iteration_problem;

/* The first may rest on the second. */
typedef struct plans {
    linrail_krylov *krylov;
    linrail_direct *direct;
} plans;

static void destroy_plans(void *object) {
    plans *both = object;
    if (!both)
        return;
    linrail_krylov_destroy(both->krylov);
    linrail_direct_destroy(both->direct);
    free(both);
}

static plans *plans_of(errand *work) {
    if (!work->plan)
        work->plan = calloc(1, sizeof(plans));
    if (!work->plan)
        abort();
    return work->plan;
}

static linrail_status solve_and_digest(errand *work, linrail_krylov *plan) {
    const iteration_problem *own = work->options;
    LR_TRY(linrail_krylov_solve(plan, &own->b, &own->x));
    digest_dense(work, &own->x);
    LR_TRY(linrail_krylov_precondition(plan, &own->b, &own->x));
    digest_dense(work, &own->x);
    return LINRAIL_OK;
}

static linrail_status run_iteration(errand *work, linrail_context *context) {
    const iteration_problem *own = work->options;
    plans *both = plans_of(work);
    linrail_krylov_options options = own->options;
    options.direct_preconditioner = both->direct;
    if (!both->krylov)
        LR_TRY(linrail_krylov_create(context, &options, &both->krylov));
    LR_TRY(linrail_krylov_setup(both->krylov, &own->a));
    LR_TRY(linrail_krylov_set_values(both->krylov, own->a.values, own->a.value_memory));
    return solve_and_digest(work, both->krylov);
}

static linrail_status run_with_direct(errand *work, linrail_context *context) {
    const iteration_problem *own = work->options;
    plans *both = plans_of(work);
    if (!both->direct)
        LR_TRY(linrail_direct_create(context, NULL, &both->direct));
    LR_TRY(linrail_direct_analyze(both->direct, &own->a));
    LR_TRY(linrail_direct_factor(both->direct, own->a.values, own->a.value_memory));
    return run_iteration(work, context);
}

/* A diagonal of four distinct values, for A and for M^-1. */
static int apply_diagonal(void *data, const linrail_dense *x, const linrail_dense *y,
                          void *stream) {
    (void)data;
    (void)stream;
    for (int64_t row = 0; row < x->rows; row++)
        ((double *)y->values)[row] = (double)(1 + row % 4) * ((const double *)x->values)[row];
    return 0;
}

static linrail_status run_operator(errand *work, linrail_context *context) {
    const iteration_problem *own = work->options;
    plans *both = plans_of(work);
    if (!both->krylov)
        LR_TRY(linrail_krylov_create(context, &own->options, &both->krylov));
    LR_TRY(linrail_krylov_setup_operator(both->krylov, own->a.rows, LINRAIL_FLOAT64, apply_diagonal,
                                         NULL));
    return solve_and_digest(work, both->krylov);
}

static errand errand_for(linrail_context *context, int32_t side, linrail_krylov_options options) {
    iteration_problem *made = SCRATCH(iteration_problem, 1);
    model a = laplacian_model(LINRAIL_FLOAT64, side);
    block b = random_block(&a, 1);
    made->a = sparse_view(context, &a, (sparse_form){.stored = BOTH_TRIANGLES});
    made->b = dense_view(context, &b, (dense_form){0});
    made->x = blank_view(context, &b, (dense_form){0});
    made->options = options;
    made->options.struct_size = sizeof options;
    made->options.relative_tolerance = 1e-4;
    return (errand){run_iteration, destroy_plans, .options = made};
}

/* The methods take turns. */
static errand built_in_errand(linrail_context *context, int preconditioner) {
    linrail_krylov_options options =
        pairing(LINRAIL_KRYLOV_CG + preconditioner % 4, preconditioner);
    if (!is_valid_pairing(options))
        options = usual_pairing(preconditioner);
    return errand_for(context, preconditioner == LINRAIL_PRECONDITIONER_AMG ? SIDE : 10, options);
}

static errand supplied_errand(linrail_context *context, int is_direct) {
    linrail_krylov_options options = {.method = LINRAIL_KRYLOV_GMRES,
                                      .apply_preconditioner = is_direct ? NULL : apply_diagonal};
    errand work = errand_for(context, 6, options);
    work.run = is_direct ? run_with_direct : run_operator;
    return work;
}

#define BUILT_IN(kind)                                                                             \
    {                                                                                              \
        "iterating with " #kind, built_in_errand, LINRAIL_PRECONDITIONER_##kind,                   \
            FOR_BOTH | SWEPT_BY_ITS_AREA                                                           \
    }

const job iterative_jobs[] = {BUILT_IN(AUTO),
                              BUILT_IN(NONE),
                              BUILT_IN(JACOBI),
                              BUILT_IN(IC0),
                              BUILT_IN(ILU0),
                              BUILT_IN(IC0_COLOR),
                              BUILT_IN(ILU0_COLOR),
                              BUILT_IN(FSAI),
                              BUILT_IN(AMG),
                              BUILT_IN(ILU0_MATCHED),
                              {"iterating with callbacks", supplied_errand, false, FOR_BOTH},
                              {"iterating with a direct plan", supplied_errand, true, FOR_BOTH},
                              {0}};
