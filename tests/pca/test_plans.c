/* Reports, wrong calls, bad values, and fits that are disturbed. */
#include <math.h>

#include "support/bad_rows.h"
#include "support/components.h"
#include "support/plan_errands.h"

static linrail_status fit(void *plan, const linrail_rows *x) {
    return linrail_pca_fit(plan, x);
}

static linrail_pca *fitted(linrail_context *context, const table *x, linrail_pca_options options) {
    linrail_pca *plan = new_pca(context, options);
    assert_ok(context, linrail_pca_fit(plan, stored(context, x, AS_CSR)));
    return plan;
}

static void the_report_has_the_stages_and_figures(void **state) {
    static const char *const names[] = {"auto", "dense-gram", "sparse-gram", "operator"};
    table x = factor_table(50, 20, 0.5, 1);
    for (int method = 1; method <= LINRAIL_PCA_OPERATOR; method++) {
        linrail_pca *plan =
            fitted(*state, &x, (linrail_pca_options){.components = 2, .method = method});
        pca_scores(*state, plan, AS_DENSE);
        assert_ok(*state, linrail_pca_project(plan, stored(*state, &x, AS_DENSE),
                                              blank_table(*state, 50, 2, AS_DENSE)));
        linrail_pca_result result = pca_result(plan);
        linrail_report report = pca_report(plan);
        assert_ran_as_asked(&report);
        assert_int_equal(report.warning_count, 0);
        assert_true(has_stage(&report, "pca") && has_stage(&report, "project") &&
                    has_stage(&report, "download"));
        assert_int_equal(integer_figure(&report, "rows"), 50);
        assert_int_equal(integer_figure(&report, "columns"), 20);
        assert_int_equal(integer_figure(&report, "components"), 2);
        assert_int_equal(integer_figure(&report, "products"), result.products);
        assert_string_equal(text_figure(&report, "method"), names[method]);
        assert_near(real_figure(&report, "residual"), result.residual, 0);
        assert_near(real_figure(&report, "explained_variance"), result.ratios[0] + result.ratios[1],
                    1e-15);
    }
    assert_null(linrail_pca_method_name(4));
    assert_null(linrail_pca_method_name(-1));
}

static void the_context_reports_reads_and_the_warnings_of_one_call(void **state) {
    (void)state;
    linrail_context *context = new_context((linrail_context_options){.device = tested_device()});
    table x = factor_table(50, 6, 1, 2);
    fill_table_column(&x, 2, 4);
    linrail_pca_options options = {sizeof options, .scale = 1};
    linrail_pca_result result = {.struct_size = sizeof result};
    assert_ok(context, linrail_principal_components(
                           context, &options, stored(context, &x, (storage){.chunk_rows = 9}),
                           blank_table(context, 50, 2, AS_DENSE), &result));
    assert_int_equal(result.components, 2);
    assert_int_equal(result.constant_columns, 1);
    assert_null(result.loadings);
    linrail_report report = report_of_context(context);
    assert_true(has_stage(&report, "read"));
    assert_true(has_warning(&report, "constant"));
}

static void a_warning_lasts_until_the_next_fit(void **state) {
    table x = factor_table(50, 6, 1, 3);
    table flat = table_rows(&x, 0, 50);
    fill_table_column(&flat, 2, 4);
    linrail_pca *plan = fitted(*state, &flat, (linrail_pca_options){.scale = 1});
    pca_scores(*state, plan, AS_DENSE);
    assert_int_equal(pca_report(plan).warning_count, 1);
    assert_ok(*state, linrail_pca_fit(plan, stored(*state, &x, AS_DENSE)));
    assert_int_equal(pca_report(plan).warning_count, 0);
}

static void auto_takes_the_cpu_for_a_small_job(void **state) {
    (void)state;
    linrail_context *context = new_context((linrail_context_options){0});
    table x = factor_table(50, 6, 1, 4);
    assert_string_equal(pca_report(fitted(context, &x, (linrail_pca_options){0})).device, "cpu");
}

static void bad_options_are_refused(void **state) {
    static const struct {
        linrail_pca_options options;
        const char *words;
    } cases[] = {{{.components = -1}, "components"},
                 {{.method = 4}, "method"},
                 {{.method = -1}, "method"},
                 {{.clip = -1}, "clip"},
                 {{.clip = NAN}, "clip"},
                 {{.tolerance = -1}, "tolerance"},
                 {{.tolerance = NAN}, "tolerance"}};
    for (size_t at = 0; at < LR_COUNT(cases); at++) {
        linrail_pca_options options = cases[at].options;
        options.struct_size = sizeof options;
        linrail_pca *plan = NULL;
        assert_invalid(*state, linrail_pca_create(*state, &options, &plan), cases[at].words);
        assert_null(plan);
    }
}

static void too_many_components_are_refused_with_the_most(void **state) {
    table few_rows = factor_table(18, 40, 1, 5);
    table few_columns = factor_table(40, 13, 1, 5);
    table one_row = factor_table(1, 13, 1, 5);
    table no_columns = zero_table(9, 0);
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){.components = 18});
    assert_invalid(*state, fit(plan, stored(*state, &few_rows, AS_DENSE)), "17");
    assert_invalid(*state, fit(plan, stored(*state, &few_columns, AS_CSR)), "13");
    plan = new_pca(*state, (linrail_pca_options){0});
    assert_invalid(*state, fit(plan, stored(*state, &one_row, AS_DENSE)), "row");
    assert_invalid(*state, fit(plan, stored(*state, &no_columns, AS_CSR)), "column");
}

static linrail_status project_30_rows(void *plan, const linrail_rows *x) {
    linrail_dense scores = {sizeof scores, 30, 2, .values = SCRATCH(double, 60)};
    return linrail_pca_project(plan, x, &scores);
}

static void a_value_that_is_not_finite_is_refused_with_its_place(void **state) {
    table x = factor_table(30, 11, 0.6, 6);
    const double values[] = {NAN, INFINITY, -INFINITY};
    for (int at = 0; at < 3; at++) {
        linrail_pca_options options = {.components = 2, .method = 1 + at, .clip = at};
        linrail_pca *plan = fitted(*state, &x, options);
        check_refused_value(*state, &x, values[at], "row %d, column %d", project_30_rows, plan);
        check_refused_value(*state, &x, values[at], "row %d, column %d", fit, plan);
        plain_pca expected = plain_pca_of(&x, options);
        assert_fits(*state, plan, &expected, AS_DENSE);
    }
}

static void a_bad_value_is_found_in_a_late_slab(void **state) {
    table x = bell_table(70000, 3, 7);
    table_row(&x, 69001)[2] = NAN;
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){0});
    for (int is_sparse = 0; is_sparse <= 1; is_sparse++)
        assert_invalid(*state, fit(plan, stored(*state, &x, (storage){.is_sparse = is_sparse})),
                       "row 69001, column 2");
    linrail_report report = pca_report(plan);
    assert_int_equal(report.status, LINRAIL_INVALID_INPUT);
    assert_contains(report.message, "row 69001");
    assert_int_equal(pca_result(plan).components, 0);
    assert_contains(linrail_context_message(*state), "row 69001");
}

static void extreme_magnitudes_are_refused(void **state) {
    const double factors[] = {1e101, 1e300, 1e-102, 1e-300};
    table x = bell_table(20, 5, 8);
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){0});
    for (int variant = 0; variant < 8; variant++) {
        table y = affine_table(&x, factors[variant / 2], 0);
        assert_invalid(*state, fit(plan, stored(*state, &y, (storage){.is_sparse = variant % 2})),
                       "magnitude");
    }
}

static void malformed_rows_are_refused(void **state) {
    table x = factor_table(30, 11, 0.9, 9);
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){.components = 2});
    check_malformed_rows(*state, &x, fit, plan);
    check_malformed_rows(*state, &x, project_30_rows, plan);
}

static void outputs_must_fit(void **state) {
    table x = factor_table(30, 11, 0.9, 10);
    table narrow = factor_table(30, 10, 0.9, 10);
    const linrail_rows *rows = stored(*state, &x, AS_DENSE);
    linrail_pca *plan = fitted(*state, &x, (linrail_pca_options){.components = 2});
    const linrail_dense *wrong[] = {
        blank_table(*state, 29, 2, AS_DENSE), NULL,
        blank_table(*state, 30, 2, (storage){.scalar = LINRAIL_FLOAT32}),
        blank_table(*state, 30, 12, AS_DENSE)};
    for (size_t at = 0; at < LR_COUNT(wrong); at++) {
        assert_status(*state, linrail_pca_get_scores(plan, wrong[at]), LINRAIL_INVALID_INPUT);
        assert_status(*state, linrail_pca_project(plan, rows, wrong[at]), LINRAIL_INVALID_INPUT);
        assert_status(*state, linrail_principal_components(*state, NULL, rows, wrong[at], NULL),
                      LINRAIL_INVALID_INPUT);
    }
    assert_invalid(*state, project_30_rows(plan, stored(*state, &narrow, AS_CSR)), "columns");
    assert_ok(*state, project_30_rows(plan, rows));
}

static void scores_need_a_fit(void **state) {
    table x = factor_table(30, 11, 0.9, 11);
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){.components = 2});
    assert_invalid(*state, linrail_pca_get_scores(plan, blank_table(*state, 30, 2, AS_DENSE)),
                   "fit");
    assert_invalid(*state, project_30_rows(plan, stored(*state, &x, AS_DENSE)), "fit");
    linrail_pca_result result = pca_result(plan);
    assert_memory_equal(&result, &(linrail_pca_result){.struct_size = sizeof result},
                        sizeof result);
    assert_null(pca_report(plan).device);
}

static void null_pointers_are_refused(void **state) {
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){0});
    linrail_pca *other = NULL;
    linrail_pca_result result = {.struct_size = sizeof result};
    linrail_report report = {.struct_size = sizeof report};
    const linrail_status statuses[] = {
        linrail_pca_create(NULL, NULL, &other),
        linrail_pca_create(*state, NULL, NULL),
        linrail_pca_fit(NULL, NULL),
        linrail_pca_get_scores(NULL, NULL),
        linrail_pca_project(NULL, NULL, NULL),
        linrail_pca_get_result(NULL, &result),
        linrail_pca_get_result(plan, NULL),
        linrail_pca_report(NULL, &report),
        linrail_pca_report(plan, NULL),
        linrail_principal_components(NULL, NULL, NULL, NULL, NULL),
        linrail_principal_components(*state, NULL, NULL, NULL, NULL)};
    for (size_t at = 0; at < LR_COUNT(statuses); at++)
        assert_int_equal(statuses[at], LINRAIL_INVALID_INPUT);
    linrail_pca_destroy(NULL);
}

/* The last of them iterates on a Gram matrix. */
static void check_each_route(linrail_context *context, void (*check)(errand, linrail_context *)) {
    static const int routes[][3] = {{LINRAIL_PCA_DENSE_GRAM, 3, 12},
                                    {LINRAIL_PCA_SPARSE_GRAM, 14, 12},
                                    {LINRAIL_PCA_OPERATOR, 19, 12},
                                    {LINRAIL_PCA_SPARSE_GRAM, 13, 330}};
    for (size_t at = 0; at < LR_COUNT(routes); at++) {
        begin_case("route %zu", at);
        table x = factor_table(25, routes[at][2], 0.5, at);
        linrail_pca_options options = {sizeof options, 2, 1, routes[at][0], .clip = 2};
        check(projection_errand(&options, stored(context, &x, listed_storage(routes[at][1]))),
              context);
        end_case();
    }
}

static void each_allocation_may_fail(void **state) {
    check_each_route(*state, check_failing_allocations);
}

static void a_memory_limit_gives_a_clean_failure_or_the_same_bits(void **state) {
    check_each_route(*state, check_memory_limits);
}

static void work_can_be_cancelled(void **state) {
    check_each_route(*state, check_cancellation);
}

static void each_read_may_fail(void **state) {
    table x = factor_table(40, 12, 0.5, 12);
    check_failing_reads(projection_errand(NULL, stored(*state, &x, listed_storage(19))), *state);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(the_report_has_the_stages_and_figures),
        cmocka_unit_test(the_context_reports_reads_and_the_warnings_of_one_call),
        cmocka_unit_test(a_warning_lasts_until_the_next_fit),
        cmocka_unit_test(auto_takes_the_cpu_for_a_small_job),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(too_many_components_are_refused_with_the_most),
        cmocka_unit_test(a_value_that_is_not_finite_is_refused_with_its_place),
        cmocka_unit_test(a_bad_value_is_found_in_a_late_slab),
        cmocka_unit_test(extreme_magnitudes_are_refused),
        cmocka_unit_test(malformed_rows_are_refused),
        cmocka_unit_test(outputs_must_fit),
        cmocka_unit_test(scores_need_a_fit),
        cmocka_unit_test(null_pointers_are_refused),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(a_memory_limit_gives_a_clean_failure_or_the_same_bits),
        cmocka_unit_test(work_can_be_cancelled),
        cmocka_unit_test(each_read_may_fail),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
