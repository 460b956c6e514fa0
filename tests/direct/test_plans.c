/* A plan's life: its reuse, its memory, its options and its report. */
#include <math.h>
#include <string.h>

#include "support/solver.h"

static model mesh(void) {
    return cubic_mesh_model(LINRAIL_FLOAT64, 9);
}

static void new_values_give_what_a_new_plan_gives(void **state) {
    solver reused = factored_solver(*state, mesh(), (linrail_direct_options){0});
    assert_solves(&reused, 4);
    replace_matrix(&reused, redrawn(&reused.a), (sparse_form){0});
    assert_ok(*state, factor(&reused));
    assert_agrees_with_lapack(&reused);
    solver fresh = factored_solver(*state, reused.a, (linrail_direct_options){0});
    block b = random_block(&fresh.a, 1);
    block x = solve(&reused, &b);
    block fresh_x = solve(&fresh, &b);
    assert_same_bits(&x, &fresh_x);
}

static void analyzing_again_replaces_the_pattern_and_the_type(void **state) {
    solver s = factored_solver(*state, mesh(), (linrail_direct_options){0});
    const model next[] = {dense_model(LINRAIL_FLOAT32, 5), cubic_mesh_model(LINRAIL_COMPLEX128, 11),
                          diagonal_model(LINRAIL_FLOAT64, 0), arrow_model(LINRAIL_COMPLEX64, 90)};
    for (size_t matrix = 0; matrix < LR_COUNT(next); matrix++) {
        replace_matrix(&s, next[matrix], (sparse_form){.stored = matrix % 3});
        analyze_and_factor(&s);
        assert_fill_is_counted(&s);
        assert_solves(&s, 2);
    }
}

static void the_plan_keeps_its_own_pattern_and_values(void **state) {
    solver s = new_solver(*state, mesh(), (sparse_form){0}, (linrail_direct_options){0});
    assert_ok(*state, analyze_without_values(&s));
    memset((void *)s.view.offsets, 0xff, (size_t)(s.a.order + 1) * sizeof(int32_t));
    memset((void *)s.view.indices, 0xff, (size_t)s.a.count * sizeof(int32_t));
    assert_ok(*state, factor(&s));
    memset((void *)s.view.values, 0xff, (size_t)s.a.count * sizeof(double));
    assert_solves(&s, 1);
}

static void plans_of_one_context_do_not_disturb_each_other(void **state) {
    solver first = factored_solver(*state, mesh(), (linrail_direct_options){0});
    solver second =
        factored_solver(*state, clover_model(LINRAIL_COMPLEX64, 40), (linrail_direct_options){0});
    assert_solves(&first, 2);
    assert_ok(*state, factor(&first));
    assert_solves(&second, 2);
}

static void check_repeats(linrail_context *context, linrail_memory memory, int32_t columns) {
    solver s = new_solver(context, mesh(), (sparse_form){.value_memory = memory},
                          (linrail_direct_options){0});
    block b = random_block(&s.a, columns);
    linrail_dense b_view = dense_view(context, &b, (dense_form){.memory = memory});
    linrail_dense x_view = blank_view(context, &b, (dense_form){LINRAIL_ROW_MAJOR, memory, 1});
    analyze_and_factor(&s);
    assert_ok(context, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &b_view, &x_view));
    int64_t requests = requests_so_far(context);
    assert_ok(context, factor(&s));
    assert_ok(context, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &b_view, &x_view));
    assert_ok(context, linrail_direct_solve(s.plan, LINRAIL_TRANSPOSE, &b_view, &x_view));
    assert_int_equal(report_of(&s).status, LINRAIL_OK);
    assert_int_equal(requests_so_far(context), requests);
}

static void repeated_calls_allocate_nothing(void **state) {
    check_repeats(*state, LINRAIL_MEMORY_HOST, 1);
    check_repeats(*state, LINRAIL_MEMORY_HOST, 40);
    check_repeats(*state, tested_memory(), 9);
}

static void check_prediction(linrail_context *context, model a) {
    lr_account *account = tested_account(context);
    solver s = new_solver(context, a, (sparse_form){0}, (linrail_direct_options){0});
    assert_ok(context, analyze(&s));
    int64_t predicted = result_of(&s).predicted_bytes;
    int64_t used_by_analysis = account->used;
    account->peak = used_by_analysis;
    assert_ok(context, factor(&s));
    assert_solves(&s, 1);
    assert_int_equal(account->peak - used_by_analysis, predicted);
}

static void the_predicted_memory_is_what_is_taken(void **state) {
    const shape shapes[] = {SHAPE(cubic_mesh, 12), SHAPE(dense, 150), SHAPE(tridiagonal, 500)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_prediction);
}

static void figures_are_unmeasured_until_their_stage_has_run(void **state) {
    solver s = new_solver(*state, mesh(), (sparse_form){0}, (linrail_direct_options){0});
    assert_int_equal(result_of(&s).factor_nonzeros, -1);
    assert_null(report_of(&s).device);
    assert_ok(*state, analyze(&s));
    assert_true(isnan(result_of(&s).log_determinant));
    assert_true(isnan(result_of(&s).condition_estimate));
    assert_int_equal(result_of(&s).positive_eigenvalues, -1);
    assert_ok(*state, factor(&s));
    assert_true(isnan(result_of(&s).backward_error));
    assert_int_equal(result_of(&s).failed_row, -1);
    assert_solves(&s, 1);
    assert_ok(*state, factor(&s));
    assert_true(isnan(result_of(&s).backward_error));
}

static void skipping_refinement_still_measures_the_error(void **state) {
    solver s = factored_solver(*state, mesh(), (linrail_direct_options){.skip_refinement = 1});
    block b = random_block(&s.a, 3);
    block x = solve(&s, &b);
    assert_int_equal(result_of(&s).refinement_steps, 0);
    /* The library's residual carries rounding errors as large as itself. */
    double error = backward_error(&s.a, LINRAIL_PLAIN, &b, &x);
    assert_at_most(spread(result_of(&s).backward_error, error), 4);
}

static void skipping_the_check_measures_and_judges_nothing(void **state) {
    linrail_direct_options options = {.skip_check = 1, .max_backward_error = 1e-30};
    solver s = factored_solver(*state, mesh(), options);
    assert_solves(&s, 1);
    assert_true(isnan(result_of(&s).backward_error));
    assert_null(stage_of(&s, "refine"));
}

static void skipping_the_condition_estimate(void **state) {
    solver s = factored_solver(*state, mesh(), (linrail_direct_options){.skip_condition = 1});
    assert_solves(&s, 1);
    assert_true(isnan(result_of(&s).condition_estimate));
    assert_null(stage_of(&s, "condition"));
}

static void an_unreachable_bound_is_inaccurate_but_gives_the_best_solution(void **state) {
    for (int32_t skip = 0; skip <= 1; skip++) {
        linrail_direct_options options = {.max_backward_error = 1e-30, .skip_refinement = skip};
        solver s = factored_solver(*state, mesh(), options);
        block b = random_block(&s.a, 2);
        linrail_dense view = dense_view(*state, &b, (dense_form){0});
        assert_status(*state, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &view, &view),
                      LINRAIL_INACCURATE);
        assert_contains(linrail_context_message(*state), "backward error");
        assert_int_equal(report_of(&s).status, LINRAIL_INACCURATE);
        assert_int_equal(result_of(&s).refinement_steps > 0, !skip);
        block x = block_of(*state, &view);
        assert_at_most(backward_error(&s.a, LINRAIL_PLAIN, &b, &x), 1e-15);
    }
}

static void a_solution_that_overflows_is_no_success(void **state) {
    model a = diagonal_model(LINRAIL_FLOAT32, 3);
    a.entries[1].value = 1e-30;
    solver s = factored_solver(*state, a, (linrail_direct_options){0});
    block b = random_block(&a, 2);
    block_column(&b, 1)[1] = 1e30;
    linrail_dense view = dense_view(*state, &b, (dense_form){0});
    assert_status(*state, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &view, &view),
                  LINRAIL_INACCURATE);
}

static void the_report_accounts_for_every_stage(void **state) {
    solver s = factored_solver(*state, mesh(), (linrail_direct_options){0});
    assert_solves(&s, 1);
    const char *names[] = {"analyze", "factor", "condition", "solve", "refine"};
    for (size_t stage = 0; stage < LR_COUNT(names); stage++)
        assert_non_null(stage_of(&s, names[stage]));
    linrail_report report = report_of(&s);
    assert_contains(report.device, testing_gpu() ? "cuda" : "cpu");
    assert_string_equal(stage_of(&s, "factor")->device, report.device);
    assert_string_equal(report.precision, "double");
    assert_at_most(fabs(stage_of(&s, "factor")->flops - result_of(&s).flops), 0);
    int64_t peak = testing_gpu() ? report.peak_device_bytes : report.peak_host_bytes;
    assert_true(peak >= result_of(&s).predicted_bytes);
    int64_t value_bytes = s.a.count * (int64_t)sizeof(double);
    assert_int_equal(stage_of(&s, "factor")->bytes_to_device >= value_bytes, testing_gpu());
}

static void the_report_has_the_keys_that_scripts_rely_on(void **state) {
    solver s = factored_solver(*state, arrow_model(LINRAIL_FLOAT32, 10),
                               (linrail_direct_options){.ordering = LINRAIL_ORDERING_AMD});
    linrail_report report = report_of(&s);
    size_t capacity = linrail_report_json(&report, NULL, 0) + 1;
    char *json = SCRATCH(char, (int64_t)capacity);
    linrail_report_json(&report, json, capacity);
    const char *parts[] = {"\"method\": \"cholesky\"",
                           "\"ordering\": \"amd\"",
                           "\"factor_nonzeros\": 19,",
                           "\"flops\": 37,",
                           "\"executed_flops\": ",
                           "\"predicted_bytes\": ",
                           "\"backward_error\": null",
                           "\"condition_estimate\": ",
                           "\"refinement_steps\": ",
                           "\"pivoting\": null",
                           "\"factor_precision\": \"single\"",
                           "\"matchings\": 0",
                           "\"delayed_pivots\": ",
                           "\"gmres_iterations\": ",
                           "\"structural_rank\": null",
                           "\"determinant_sign\": {\"real\": 1,",
                           "\"perturbed_pivots\": 0",
                           "\"precision\": \"single\"",
                           "\"inertia\": {\"positive\": 10,"};
    for (size_t part = 0; part < LR_COUNT(parts); part++)
        assert_contains(json, parts[part]);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(new_values_give_what_a_new_plan_gives),
        cmocka_unit_test(analyzing_again_replaces_the_pattern_and_the_type),
        cmocka_unit_test(the_plan_keeps_its_own_pattern_and_values),
        cmocka_unit_test(plans_of_one_context_do_not_disturb_each_other),
        cmocka_unit_test(repeated_calls_allocate_nothing),
        cmocka_unit_test(the_predicted_memory_is_what_is_taken),
        cmocka_unit_test(figures_are_unmeasured_until_their_stage_has_run),
        cmocka_unit_test(skipping_refinement_still_measures_the_error),
        cmocka_unit_test(skipping_the_check_measures_and_judges_nothing),
        cmocka_unit_test(skipping_the_condition_estimate),
        cmocka_unit_test(an_unreachable_bound_is_inaccurate_but_gives_the_best_solution),
        cmocka_unit_test(a_solution_that_overflows_is_no_success),
        cmocka_unit_test(the_report_accounts_for_every_stage),
        cmocka_unit_test(the_report_has_the_keys_that_scripts_rely_on),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
