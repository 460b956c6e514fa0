/* Cards that lack something: a kernel, room, the vendor's libraries, or a view of host memory. */
#include <stdlib.h>
#include <string.h>

#include "backend/devices.h"
#include "backend/direct_kernels.h"
#include "faults/mock.h"
#include "support/blocks.h"
#include "support/outcomes.h"
#include "support/solver.h"
#include "support/storage.h"

static lr_device *gpu_of(linrail_context *context) {
    lr_device *gpu = NULL;
    assert_ok(context, lr_require_gpu(context, &gpu));
    return gpu;
}

/* Its CPU is so slow that `auto` wants the GPU for anything. */
static linrail_context *eager_context(int64_t room) {
    linrail_context *context = new_context((linrail_context_options){.device_memory_limit = room});
    lr_cpu(context)->rates = (lr_device_rates){1, 1, 0};
    gpu_of(context);
    return context;
}

static void assert_solves_on(linrail_context *context, model a, const char *device,
                             const char *reason) {
    solver s =
        factored_solver(context, a, (linrail_direct_options){.ordering = LINRAIL_ORDERING_NATURAL});
    assert_solves(&s, 1);
    assert_contains(report_of(&s).device, device);
    assert_contains(report_of(&s).device_reason, reason);
}

static void a_type_that_the_card_cannot_factor(void **state) {
    (void)state;
    model a = square_mesh_model(LINRAIL_COMPLEX128, 8);
    linrail_context *automatic = eager_context(0);
    gpu_of(automatic)->direct[a.scalar] = NULL;
    assert_solves_on(automatic, a, "cpu", "cannot factor in complex128");
    linrail_context *insistent = new_context((linrail_context_options){.device = tested_device()});
    gpu_of(insistent)->direct[a.scalar] = NULL;
    solver s = new_solver(insistent, a, (sparse_form){0}, (linrail_direct_options){0});
    assert_status(insistent, analyze(&s), LINRAIL_DEVICE_UNAVAILABLE);
    assert_contains(linrail_context_message(insistent), "use the CPU");
}

static model wide_band(void) {
    return square_mesh_model(LINRAIL_FLOAT64, 90);
}

/* Half way from the least that will do to what resident factors take. */
static int64_t room_for_hybrid_memory(model a) {
    int64_t sum = 0;
    for (int64_t room = 0; room <= 1; room++) {
        linrail_context *context = new_context(
            (linrail_context_options){.device = tested_device(), .device_memory_limit = room});
        solver s = new_solver(context, a, (sparse_form){0},
                              (linrail_direct_options){.ordering = LINRAIL_ORDERING_NATURAL});
        assert_ok(context, analyze(&s));
        sum += result_of(&s).predicted_bytes;
    }
    return sum / 2;
}

static void auto_weighs_a_card_without_room_for_the_factors(void **state) {
    (void)state;
    model a = wide_band();
    assert_solves_on(eager_context(1000), a, "cpu", "has room for");
    assert_solves_on(eager_context(room_for_hybrid_memory(a)), a, "cuda",
                     "no room for the factors");
}

static double predicted_gpu_ms(int64_t room, int64_t columns) {
    linrail_direct_options options = {.ordering = LINRAIL_ORDERING_NATURAL,
                                      .expected_columns = columns};
    solver s = new_solver(eager_context(room), wide_band(), (sparse_form){0}, options);
    assert_ok(s.context, analyze(&s));
    return strtod(report_of(&s).device_reason + strlen("predicted"), NULL);
}

static void many_columns_make_hybrid_memory_dearer(void **state) {
    (void)state;
    int64_t room = room_for_hybrid_memory(wide_band());
    double excess_of_one = predicted_gpu_ms(room, 1) - predicted_gpu_ms(0, 1);
    double excess_of_many = predicted_gpu_ms(room, 10000) - predicted_gpu_ms(0, 10000);
    assert_true(excess_of_one > 0);
    assert_true(excess_of_many > 100 * excess_of_one);
}

/* The mock's factors are the CPU's, whose diagonal tiles are not inverted. */
static void solve_with_plain_tiles(lr_device *host, const lr_factors *factors, int32_t tile,
                                   const lr_front_solve *job) {
    (void)tile;
    host->direct[LINRAIL_FLOAT64]->solve(host, factors, job);
}

static void the_host_solves_for_a_card_that_cannot_read_its_memory(void **state) {
    (void)state;
    static const lr_inverse_tile_kernels plain = {.solve = solve_with_plain_tiles};
    model a = wide_band();
    linrail_context *context = limited_context(room_for_hybrid_memory(a));
    gpu_of(context)->maps_pinned_memory = false;
    if (find_mock())
        lr_cpu(context)->inverse_tile[a.scalar] = &plain;
    solver s = factored_solver(
        context, a,
        (linrail_direct_options){.ordering = LINRAIL_ORDERING_NATURAL, .skip_refinement = 1});
    assert_solves(&s, 3);
    assert_int_equal(result_of(&s).solve_route, LINRAIL_SOLVE_ON_HOST);
}

static void destroy_qr(void *plan) {
    linrail_qr_destroy(plan);
}

/* Factors a pinned matrix, and checks that R^T R = A^T A. */
static linrail_report report_of_qr(linrail_context *context) {
    block a = tame_block(LINRAIL_FLOAT64, 60, 20, 1);
    block square = zero_block(a.scalar, a.columns, a.columns);
    linrail_dense from = dense_view(context, &a, (dense_form){0});
    linrail_dense to = blank_view(context, &square, (dense_form){0});
    from.values = put_at(context, IN_PINNED, from.values, block_size(&a) * (int64_t)sizeof(double));
    linrail_qr_options options = {sizeof options, .keep_q = 1};
    linrail_qr *plan = NULL;
    assert_ok(context, linrail_qr_create(context, &options, a.rows, a.columns, a.scalar, &plan));
    defer(destroy_qr, plan);
    assert_ok(context, linrail_qr_factor(plan, &from, &to));
    block r = block_of(context, &to);
    block found = multiplied(LINRAIL_TRANSPOSE, &r, &r);
    block expected = multiplied(LINRAIL_TRANSPOSE, &a, &a);
    assert_at_most(distance_between(&found, &expected), 1e-13 * one_norm(&expected));
    linrail_report report = {.struct_size = sizeof report};
    assert_ok(context, linrail_qr_report(plan, &report));
    return report;
}

static void auto_takes_qr_to_a_card_that_has_room(void **state) {
    (void)state;
    assert_contains(report_of_qr(eager_context(0)).device, "cuda");
    linrail_report report = report_of_qr(eager_context(1000));
    assert_string_equal(report.device, "cpu");
    assert_contains(report.device_reason, "too large");
}

static void qr_without_the_vendors_libraries(void **state) {
    (void)state;
    set_faults(require_mock(), (mock_faults){.lacks_dense_libraries = true});
    linrail_report report = report_of_qr(eager_context(0));
    assert_string_equal(report.device, "cpu");
    assert_contains(report.device_reason, MOCK_FAILURE);
}

static void unset_variable(void *name) {
    unsetenv(name);
}

static void qr_warns_of_a_variable_that_lowers_precision(void **state) {
    static char name[] = "NVIDIA_TF32_OVERRIDE";
    defer(unset_variable, name);
    for (int is_on = 0; is_on <= 1; is_on++) {
        setenv(name, is_on ? "1" : "0", 1);
        linrail_report report = report_of_qr(*state);
        assert_int_equal(has_warning(&report, name), is_on);
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_type_that_the_card_cannot_factor),
        cmocka_unit_test(auto_weighs_a_card_without_room_for_the_factors),
        cmocka_unit_test(many_columns_make_hybrid_memory_dearer),
        cmocka_unit_test(the_host_solves_for_a_card_that_cannot_read_its_memory),
        cmocka_unit_test(auto_takes_qr_to_a_card_that_has_room),
        cmocka_unit_test(qr_without_the_vendors_libraries),
        cmocka_unit_test(qr_warns_of_a_variable_that_lowers_precision),
    };
    return RUN_ON_GPU(tests);
}
