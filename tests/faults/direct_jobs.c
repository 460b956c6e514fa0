/* Direct solves, orderings and triangular solves. */
#include "faults/jobs.h"
#include "faults/mock.h"
#include "support/pivoted.h"
#include "support/triangular.h"

typedef enum direct_route {
    CHOLESKY,
    LDL,
    LU,
    WITH_GMRES,
    DELAYED,
    MIXED_PRECISION
} direct_route;

typedef struct linear_system {
    linrail_sparse a;
    linrail_dense b;
    linrail_dense x;
    linrail_direct_options options;
    int variant;
    int64_t room; /* on the GPU, for hybrid memory */
} linear_system;

static linear_system *new_system(linrail_context *context, model a, linrail_memory memory) {
    linear_system *made = SCRATCH(linear_system, 1);
    block b = random_block(&a, 2);
    made->a = sparse_view(context, &a, (sparse_form){.has_duplicates = true});
    made->b = dense_view(context, &b, (dense_form){LINRAIL_ROW_MAJOR, memory, 0});
    made->x = blank_view(context, &b, (dense_form){.memory = memory});
    made->options.struct_size = sizeof made->options;
    return made;
}

static model model_for(direct_route way) {
    model mesh = square_mesh_model(way == LDL ? LINRAIL_COMPLEX128 : LINRAIL_FLOAT64, 12);
    switch (way) {
    case LDL:
        return paired_variant(&mesh, LINRAIL_HERMITIAN);
    case LU:
        return with_rows_shuffled(&mesh);
    case WITH_GMRES:
    case DELAYED:
        return trap_model(LINRAIL_FLOAT64, 45, way == DELAYED ? 19 : 15);
    default:
        return mesh;
    }
}

static linrail_status factor_and_solve(errand *work) {
    const linear_system *own = work->options;
    LR_TRY(linrail_direct_factor(work->plan, own->a.values, own->a.value_memory));
    LR_TRY(linrail_direct_solve(work->plan, LINRAIL_PLAIN, &own->b, &own->x));
    digest_dense(work, &own->x);
    return LINRAIL_OK;
}

static linrail_status create_and_analyze(errand *work, linrail_context *context) {
    const linear_system *own = work->options;
    linrail_direct *plan = work->plan;
    if (!plan)
        LR_TRY(linrail_direct_create(context, &own->options, &plan));
    work->plan = plan;
    return linrail_direct_analyze(plan, &own->a);
}

static linrail_status run_direct(errand *work, linrail_context *context) {
    LR_TRY(create_and_analyze(work, context));
    return factor_and_solve(work);
}

static void destroy_direct(void *plan) {
    linrail_direct_destroy(plan);
}

static errand direct_errand(linrail_context *context, int way) {
    linear_system *made = new_system(context, model_for(way), LINRAIL_MEMORY_HOST);
    if (way == WITH_GMRES || way == DELAYED)
        made->options.ordering = LINRAIL_ORDERING_NATURAL;
    if (way == WITH_GMRES)
        made->options.pivoting = LINRAIL_PIVOTING_STATIC;
    if (way == MIXED_PRECISION)
        made->options.factor_precision = LINRAIL_PRECISION_SINGLE;
    return (errand){run_direct, destroy_direct, .options = made};
}

static linrail_direct_result result_from(const errand *work) {
    return result_of(&(solver){.plan = work->plan});
}

static linrail_status within_room(errand *work, linrail_context *context, int64_t room,
                                  linrail_status (*run)(errand *, linrail_context *)) {
    lr_account *account = &context->device_memory;
    int64_t limit = account->limit;
    account->limit = account->used + room;
    linrail_status status = run(work, context);
    account->limit = limit;
    return status;
}

/* The room is beside what the context holds without this plan, so each run makes a new one. */
static linrail_status run_hybrid(errand *work, linrail_context *context) {
    const linear_system *own = work->options;
    end_errand(work);
    LR_TRY(within_room(work, context, own->room, run_direct));
    assert_true(result_from(work).predicted_host_bytes > 0);
    return LINRAIL_OK;
}

static int64_t predicted_within(errand work, linrail_context *context, int64_t room) {
    errand *trial = begin_errand(work);
    assert_ok(context, within_room(trial, context, room, create_and_analyze));
    int64_t bytes = result_from(trial).predicted_bytes;
    end_errand(trial);
    return bytes;
}

/* The room is half way from the least that will do to what resident factors take. The mock
 * gets a smaller mesh, since the CPU does its work. */
static errand hybrid_errand(linrail_context *context, int side) {
    model a = square_mesh_model(LINRAIL_FLOAT64, find_mock() ? side * 2 / 3 : side);
    linear_system *made = new_system(context, a, LINRAIL_MEMORY_HOST);
    made->options.ordering = LINRAIL_ORDERING_NATURAL;
    made->options.skip_condition = 1;
    errand work = {run_hybrid, destroy_direct, .options = made};
    int64_t least = predicted_within(work, context, 1);
    int64_t whole = predicted_within(work, context, INT32_MAX);
    made->room = least + (whole - least) / 2;
    return work;
}

static linrail_status run_order(errand *work, linrail_context *context) {
    const linear_system *own = work->options;
    int32_t *permutation = SCRATCH(int32_t, own->a.rows);
    LR_TRY(linrail_order(context, &own->a, own->variant, permutation, NULL));
    digest_bytes(work, permutation, own->a.rows * (int64_t)sizeof *permutation);
    return LINRAIL_OK;
}

static errand order_errand(linrail_context *context, int ordering) {
    linear_system *made =
        new_system(context, square_mesh_model(LINRAIL_FLOAT32, 30), LINRAIL_MEMORY_HOST);
    made->variant = ordering;
    return (errand){run_order, destroy_nothing, .options = made};
}

/* The asynchronous solve's X lies on the GPU, so it is seen through a solve that waits. */
static linrail_status run_triangular(errand *work, linrail_context *context) {
    const linear_system *own = work->options;
    linrail_triangular_options options = {sizeof options, .asynchronous = own->variant};
    linrail_triangular *plan = work->plan;
    if (!plan)
        LR_TRY(linrail_triangular_create(context, &options, &plan));
    work->plan = plan;
    linrail_dense seen = own->x;
    seen.memory = LINRAIL_MEMORY_HOST;
    seen.values = scratch(seen.rows * seen.columns, linrail_scalar_size(seen.scalar));
    LR_TRY(linrail_triangular_analyze(plan, &own->a));
    LR_TRY(linrail_triangular_set_values(plan, own->a.values, own->a.value_memory));
    LR_TRY(linrail_triangular_solve(plan, LINRAIL_PLAIN, &own->b, &own->x));
    LR_TRY(linrail_triangular_wait(plan));
    LR_TRY(linrail_triangular_solve(plan, LINRAIL_CONJUGATE_TRANSPOSE, &own->x, &seen));
    digest_dense(work, &seen);
    LR_TRY(linrail_trisolve(context, NULL, &own->a, &own->b, &seen, NULL));
    digest_dense(work, &seen);
    return LINRAIL_OK;
}

static void destroy_triangular(void *plan) {
    linrail_triangular_destroy(plan);
}

static errand triangular_errand(linrail_context *context, int is_asynchronous) {
    model mesh = square_mesh_model(LINRAIL_COMPLEX64, 10);
    linear_system *made = new_system(context, triangle_of(&mesh, is_asynchronous),
                                     is_asynchronous ? LINRAIL_MEMORY_DEVICE : LINRAIL_MEMORY_HOST);
    made->variant = is_asynchronous;
    return (errand){run_triangular, destroy_triangular, .options = made};
}

const job direct_jobs[] = {
    {"Cholesky", direct_errand, CHOLESKY, FOR_BOTH | SWEPT_BY_ITS_AREA},
    {"L D L^T", direct_errand, LDL, FOR_BOTH | SWEPT_BY_ITS_AREA},
    {"LU", direct_errand, LU, FOR_BOTH | SWEPT_BY_ITS_AREA},
    {"static pivots with GMRES", direct_errand, WITH_GMRES,
     FOR_BOTH | SWEPT_BY_ITS_AREA | LONG_TO_SWEEP},
    {"delayed pivots", direct_errand, DELAYED, FOR_BOTH | SWEPT_BY_ITS_AREA},
    {"mixed precision", direct_errand, MIXED_PRECISION, FOR_BOTH},
    {"hybrid memory", hybrid_errand, 90, FOR_GPU},
    {"nested dissection", order_errand, LINRAIL_ORDERING_ND, FOR_CPU | SWEPT_BY_ITS_AREA},
    {"minimum degree", order_errand, LINRAIL_ORDERING_AMD, FOR_CPU | SWEPT_BY_ITS_AREA},
    {"triangular", triangular_errand, false, FOR_BOTH},
    {"asynchronous triangular", triangular_errand, true, FOR_GPU | HAS_DATA_ON_THE_DEVICE},
    {0}};
