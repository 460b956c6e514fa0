/* What `auto` chooses, for machines and cards that the tests put in place of the real ones. */
#include <string.h>

#include "backend/choice.h"
#include "backend/devices.h"
#include "pca/cost.h"
#include "support/iterative.h"
#include "support/neighbors.h"
#include "support/solver.h"
#include "support/triangular.h"

/* Both cards do 30 Tflop/s in float32. */
static const lr_device_rates SERVER_CARD = {15e12, 30e12, 1e12};
static const lr_device_rates CONSUMER_CARD = {30e12 / 64, 30e12, 1e12};

/* Sixteen cores of 3 Tflop/s together, beside a card that has been started unless it is NULL. */
static linrail_context *machine_with(const lr_device_rates *card) {
    linrail_context *context = new_context((linrail_context_options){.threads = 16});
    lr_cpu(context)->rates = (lr_device_rates){3e12, 6e12, 0};
    context->devices->blas_share_of_peak = 1;
    lr_device *gpu = NULL;
    if (card) {
        assert_ok(context, lr_require_gpu(context, &gpu));
        gpu->rates = *card;
    }
    return context;
}

static bool gpu_gets(const lr_device_rates *card, lr_job job) {
    linrail_context *context = machine_with(card);
    lr_choice choice;
    assert_ok(context, lr_choose_device(context, &job, &choice));
    return !choice.device->is_host;
}

static void a_weak_card_gets_arithmetic_in_float32_alone(void **state) {
    (void)state;
    lr_job products = {.flops = 1e12, .memory_bytes = 1e9, .input_bytes = 1e8};
    assert_true(gpu_gets(&SERVER_CARD, products));
    assert_false(gpu_gets(&CONSUMER_CARD, products));
    products.scalar = LINRAIL_COMPLEX128;
    assert_false(gpu_gets(&CONSUMER_CARD, products));
    products.scalar = LINRAIL_FLOAT32;
    assert_true(gpu_gets(&CONSUMER_CARD, products));
}

static bool gpu_factors(const lr_device_rates *card, model a, linrail_direct_options options) {
    solver s = new_solver(machine_with(card), a, (sparse_form){0}, options);
    assert_ok(s.context, analyze(&s));
    return strcmp(report_of(&s).device, "cpu") != 0;
}

/* A first row that is full makes the factor dense. */
static model fan_model(int32_t order) {
    model a = diagonal_model(LINRAIL_FLOAT64, order);
    for (int32_t row = 1; row < order; row++)
        put_entry(&a, row, 0, 1e-6);
    return a;
}

static void a_weak_card_gets_large_fronts_only_with_single_precision_factors(void **state) {
    (void)state;
    model a = fan_model(8000);
    linrail_direct_options options = {.ordering = LINRAIL_ORDERING_NATURAL};
    assert_true(gpu_factors(&SERVER_CARD, a, options));
    assert_false(gpu_factors(&CONSUMER_CARD, a, options));
    options.factor_precision = LINRAIL_PRECISION_SINGLE;
    assert_true(gpu_factors(&CONSUMER_CARD, a, options));
}

static void a_weak_card_still_gets_what_is_bound_by_memory(void **state) {
    (void)state;
    assert_true(gpu_factors(&CONSUMER_CARD, square_mesh_model(LINRAIL_FLOAT64, 100),
                            (linrail_direct_options){0}));
    assert_true(gpu_gets(&CONSUMER_CARD, (lr_job){.memory_bytes = 1e10, .input_bytes = 1e8}));
}

static linrail_report triangular_choice(linrail_context *context, model a, int64_t columns) {
    linrail_triangular_options options = {.triangle = LINRAIL_TRIANGLE_LOWER,
                                          .expected_columns = columns};
    linrail_triangular *plan = new_triangular(context, options);
    linrail_sparse lower = sparse_view(context, &a, (sparse_form){0});
    linrail_report report = {.struct_size = sizeof report};
    assert_ok(context, linrail_triangular_analyze(plan, &lower));
    assert_ok(context, linrail_triangular_report(plan, &report));
    return report;
}

static bool is_on_gpu(linrail_report report) {
    return strcmp(report.device, "cpu") != 0;
}

static bool gpu_substitutes(linrail_context *context, model a) {
    return is_on_gpu(triangular_choice(context, a, 0));
}

static void a_long_chain_of_rows_stays_on_the_cpu(void **state) {
    (void)state;
    assert_true(gpu_substitutes(machine_with(&SERVER_CARD), cubic_mesh_model(LINRAIL_FLOAT64, 46)));
    assert_false(
        gpu_substitutes(machine_with(&SERVER_CARD), tridiagonal_model(LINRAIL_FLOAT64, 100000)));
}

static void a_cold_context_starts_the_gpu_only_for_a_long_job(void **state) {
    (void)state;
    linrail_context *context = machine_with(NULL);
    model a = cubic_mesh_model(LINRAIL_FLOAT64, 20);
    solver s = new_solver(context, a, (sparse_form){0}, (linrail_direct_options){0});
    assert_ok(context, analyze(&s));
    assert_false(gpu_substitutes(context, a));
    iterative iteration =
        new_iterative(context, a, (sparse_form){0}, usual_pairing(LINRAIL_PRECONDITIONER_JACOBI));
    assert_ok(context, set_up_matrix(&iteration));
    assert_false(context->devices->gpu_tried);
    assert_false(gpu_gets(NULL, (lr_job){.flops = 1e11}));
    assert_true(gpu_gets(NULL, (lr_job){.flops = 1e14}));
}

static bool cold_gpu_iterates(model a, linrail_krylov_method method) {
    linrail_context *context = machine_with(NULL);
    linrail_krylov_options options = {.struct_size = sizeof options,
                                      .method = method,
                                      .preconditioner = LINRAIL_PRECONDITIONER_NONE};
    iterative s = new_iterative(context, a, (sparse_form){0}, options);
    assert_ok(context, set_up_matrix(&s));
    return context->devices->gpu_tried;
}

/* On sixteen cores these meshes take CG about 0.09 and 0.24 s, and GMRES 0.14 and 0.32 s. */
static void a_cold_gpu_iterates_only_on_a_mesh_that_repays_it(void **state) {
    (void)state;
    const linrail_krylov_method methods[] = {LINRAIL_KRYLOV_AUTO, LINRAIL_KRYLOV_CG,
                                             LINRAIL_KRYLOV_GMRES};
    model small = cubic_mesh_model(LINRAIL_FLOAT64, 62);
    model large = cubic_mesh_model(LINRAIL_FLOAT64, 85);
    for (size_t index = 0; index < LR_COUNT(methods); index++) {
        assert_false(cold_gpu_iterates(small, methods[index]));
        assert_true(cold_gpu_iterates(large, methods[index]));
    }
}

static linrail_report direct_choice(linrail_context *context, model a, int64_t columns) {
    linrail_direct_options options = {.expected_columns = columns};
    solver s = new_solver(context, a, (sparse_form){0}, options);
    assert_ok(context, analyze(&s));
    return report_of(&s);
}

static linrail_report krylov_choice(linrail_context *context, model a, int64_t columns) {
    linrail_krylov_options options = usual_pairing(LINRAIL_PRECONDITIONER_JACOBI);
    options.expected_columns = columns;
    iterative s = new_iterative(context, a, (sparse_form){0}, options);
    linrail_report report = {.struct_size = sizeof report};
    assert_ok(context, set_up_matrix(&s));
    assert_ok(context, linrail_krylov_report(s.plan, &report));
    return report;
}

typedef linrail_report (*solver_choice)(linrail_context *context, model a, int64_t columns);

static const solver_choice SOLVERS[] = {direct_choice, krylov_choice, triangular_choice};

static void one_column_is_the_default(void **state) {
    (void)state;
    linrail_context *context = machine_with(&SERVER_CARD);
    model a = cubic_mesh_model(LINRAIL_FLOAT64, 25);
    for (size_t kind = 0; kind < LR_COUNT(SOLVERS); kind++) {
        const char *usual = SOLVERS[kind](context, a, 0).device_reason;
        assert_string_equal(SOLVERS[kind](context, a, 1).device_reason, usual);
        assert_string_not_equal(SOLVERS[kind](context, a, 8).device_reason, usual);
    }
}

static void many_columns_repay_the_start_of_a_gpu(void **state) {
    (void)state;
    model a = cubic_mesh_model(LINRAIL_FLOAT64, 30);
    linrail_context *context = machine_with(NULL);
    for (size_t kind = 0; kind < LR_COUNT(SOLVERS); kind++)
        assert_false(is_on_gpu(SOLVERS[kind](context, a, 3)));
    assert_false(context->devices->gpu_tried);
    assert_true(is_on_gpu(direct_choice(machine_with(NULL), a, 10000)));
    assert_true(is_on_gpu(krylov_choice(machine_with(NULL), a, 100)));
}

/* Their copies and waits cost more than the CPU's arithmetic. */
static void many_short_columns_stay_on_the_cpu(void **state) {
    (void)state;
    linrail_context *context = machine_with(&SERVER_CARD);
    model a = square_mesh_model(LINRAIL_FLOAT64, 15);
    for (size_t kind = 0; kind < LR_COUNT(SOLVERS); kind++)
        assert_false(is_on_gpu(SOLVERS[kind](context, a, INT64_MAX)));
    a = cubic_mesh_model(LINRAIL_FLOAT64, 46);
    assert_true(is_on_gpu(triangular_choice(context, a, 1)));
    assert_false(is_on_gpu(triangular_choice(context, a, 16)));
}

/* A CPU on which one column of a small mesh takes far less than a GPU's start. */
static linrail_context *one_core(void) {
    linrail_context *context = new_context((linrail_context_options){.threads = 1});
    lr_cpu(context)->rates = (lr_device_rates){8e10, 16e10, 0};
    context->devices->blas_share_of_peak = 1;
    return context;
}

static linrail_status call_once(linrail_context *context, size_t kind, model a, int32_t columns) {
    block sides = random_block(&a, columns);
    linrail_sparse matrix = sparse_view(context, &a, (sparse_form){0});
    linrail_dense b = dense_view(context, &sides, (dense_form){0});
    linrail_triangular_options lower = {sizeof lower, .triangle = LINRAIL_TRIANGLE_LOWER};
    if (SOLVERS[kind] == direct_choice)
        return linrail_solve(context, NULL, &matrix, &b, &b, NULL);
    if (SOLVERS[kind] == krylov_choice)
        return linrail_iterate(context, NULL, &matrix, &b, &b, NULL);
    return linrail_trisolve(context, &lower, &matrix, &b, &b, NULL);
}

static bool gpu_takes_one_call(size_t kind, model a, int32_t columns) {
    linrail_context *context = one_core();
    lr_device *gpu = NULL;
    linrail_report report = {.struct_size = sizeof report};
    assert_ok(context, lr_require_gpu(context, &gpu));
    gpu->rates = SERVER_CARD;
    assert_ok(context, call_once(context, kind, a, columns));
    assert_ok(context, linrail_context_report(context, &report));
    return report.peak_device_bytes > 0;
}

/* Near the size where the devices are even, one column goes to the CPU and many to the GPU. */
static void one_call_counts_its_own_columns(void **state) {
    (void)state;
    const int32_t sides[] = {28, 18, 101};
    for (size_t kind = 0; kind < LR_COUNT(SOLVERS); kind++) {
        model a = square_mesh_model(LINRAIL_FLOAT64, sides[kind]);
        assert_false(gpu_takes_one_call(kind, a, 1));
        assert_true(gpu_takes_one_call(kind, a, 64));
    }
}

static bool gpu_searches(linrail_context *context, int64_t points, int64_t queries) {
    table x = bell_table(points, 10, 1);
    linrail_knn_options options = {.expected_queries = queries};
    return is_on_gpu(knn_report(fitted_knn(context, options, &x, AS_DENSE)));
}

static void neighbors_are_priced_by_their_queries(void **state) {
    (void)state;
    linrail_context *cold = machine_with(NULL);
    assert_false(gpu_searches(cold, 200000, 1));
    assert_false(gpu_searches(cold, 1000, 100000));
    assert_false(cold->devices->gpu_tried);
    assert_true(gpu_searches(machine_with(NULL), 200000, 0));
    assert_true(gpu_searches(machine_with(NULL), 1000, 10000000));
    assert_false(gpu_searches(machine_with(&SERVER_CARD), 1000, 0));
    assert_true(gpu_searches(machine_with(&SERVER_CARD), 1000, 100000));
}

static bool cold_gpu_finds_components(double rows, double columns, double entries) {
    lr_job job = {.cpu_slowness = 2};
    lr_add_pca_work(&job, (lr_pca_size){rows, columns, entries}, 50);
    return gpu_gets(NULL, job);
}

/* Sixteen cores take about 0.13 s for the narrower of a pair, and over 0.8 s for the wider. */
static void wide_matrices_are_priced_by_their_columns(void **state) {
    (void)state;
    assert_false(cold_gpu_finds_components(2000, 9000, 2e5));
    assert_true(cold_gpu_finds_components(2000, 81000, 2e5));
    assert_false(cold_gpu_finds_components(250, 7000, 250 * 7000));
    assert_true(cold_gpu_finds_components(250, 81000, 250 * 81000));
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_weak_card_gets_arithmetic_in_float32_alone),
        cmocka_unit_test(a_weak_card_gets_large_fronts_only_with_single_precision_factors),
        cmocka_unit_test(a_weak_card_still_gets_what_is_bound_by_memory),
        cmocka_unit_test(a_long_chain_of_rows_stays_on_the_cpu),
        cmocka_unit_test(a_cold_context_starts_the_gpu_only_for_a_long_job),
        cmocka_unit_test(a_cold_gpu_iterates_only_on_a_mesh_that_repays_it),
        cmocka_unit_test(one_column_is_the_default),
        cmocka_unit_test(many_columns_repay_the_start_of_a_gpu),
        cmocka_unit_test(many_short_columns_stay_on_the_cpu),
        cmocka_unit_test(one_call_counts_its_own_columns),
        cmocka_unit_test(neighbors_are_priced_by_their_queries),
        cmocka_unit_test(wide_matrices_are_priced_by_their_columns),
    };
    return RUN_ON_GPU(tests);
}
