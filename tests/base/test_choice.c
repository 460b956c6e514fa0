/* What `auto` chooses, for machines and cards that the tests put in place of the real ones. */
#include <string.h>

#include "backend/choice.h"
#include "backend/devices.h"
#include "support/iterative.h"
#include "support/solver.h"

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

static void destroy_triangular(void *plan) {
    linrail_triangular_destroy(plan);
}

static bool gpu_substitutes(linrail_context *context, model a) {
    linrail_triangular *plan = NULL;
    linrail_report report = {.struct_size = sizeof report};
    linrail_sparse lower =
        new_solver(context, a, (sparse_form){0}, (linrail_direct_options){0}).view;
    linrail_triangular_options options = {.struct_size = sizeof options,
                                          .triangle = LINRAIL_TRIANGLE_LOWER};
    assert_ok(context, linrail_triangular_create(context, &options, &plan));
    defer(destroy_triangular, plan);
    assert_ok(context, linrail_triangular_analyze(plan, &lower));
    assert_ok(context, linrail_triangular_report(plan, &report));
    return strcmp(report.device, "cpu") != 0;
}

static void a_long_chain_of_rows_stays_on_the_cpu(void **state) {
    (void)state;
    assert_true(gpu_substitutes(machine_with(&SERVER_CARD), cubic_mesh_model(LINRAIL_FLOAT64, 35)));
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

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_weak_card_gets_arithmetic_in_float32_alone),
        cmocka_unit_test(a_weak_card_gets_large_fronts_only_with_single_precision_factors),
        cmocka_unit_test(a_weak_card_still_gets_what_is_bound_by_memory),
        cmocka_unit_test(a_long_chain_of_rows_stays_on_the_cpu),
        cmocka_unit_test(a_cold_context_starts_the_gpu_only_for_a_long_job),
    };
    return RUN_ON_GPU(tests);
}
