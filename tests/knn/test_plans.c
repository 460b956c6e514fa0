/* Storage, reports, wrong calls, bad values, and searches that are disturbed. */
#include <math.h>

#include "support/bad_rows.h"
#include "support/neighbors.h"
#include "support/plan_errands.h"

static const linrail_knn_options DEFAULTS = {0};

static linrail_status fit(void *plan, const linrail_rows *x) {
    return linrail_knn_fit(plan, x);
}

static linrail_status search_30_rows(void *plan, const linrail_rows *x) {
    linrail_neighbors found = {sizeof found, 30, 2, .indices = SCRATCH(int32_t, 60)};
    linrail_rows nothing = {.struct_size = sizeof nothing}; /* NULL would mean the points */
    return linrail_knn_search(plan, x ? x : &nothing, &found);
}

static void check_storage(linrail_context *context, const table *x, linrail_metric metric) {
    linrail_knn_options options = {.metric = metric};
    table queries = table_rows(x, 9, 20);
    linrail_knn *dense = fitted_knn(context, options, x, AS_DENSE);
    linrail_neighbors own = nearest(context, dense, NULL, AS_DENSE, 4);
    linrail_neighbors theirs = nearest(context, dense, &queries, AS_DENSE, 4);
    assert_are_nearest(x, NULL, metric, &own);
    assert_are_nearest(x, &queries, metric, &theirs);
    for (int form = 0; form < STORAGE_COUNT; form++) {
        begin_case("%d columns, metric %d, storage %d", (int)x->columns, metric, form);
        linrail_knn *plan = fitted_knn(context, options, x, listed_storage(form));
        linrail_neighbors found = nearest(context, plan, NULL, AS_DENSE, 4);
        assert_same_neighbors(&found, &own);
        found = nearest(context, plan, &queries, listed_storage((4 * form + 9) % STORAGE_COUNT), 4);
        assert_same_neighbors(&found, &theirs);
        end_case();
    }
}

static void every_storage_gives_the_same_bits(void **state) {
    table narrow = factor_table(150, 37, 0.5, 1);
    table wide = factor_table(50, 5000, 0.003, 2);
    for (int metric = 0; metric <= LINRAIL_COSINE; metric++) {
        check_storage(*state, &narrow, metric);
        check_storage(*state, &wide, metric);
    }
}

static void neighbors_go_to_any_memory_and_distances_are_optional(void **state) {
    table x = bell_table(2100, 5, 3);
    linrail_knn *plan = fitted_knn(*state, DEFAULTS, &x, AS_DENSE);
    linrail_neighbors expected = nearest(*state, plan, NULL, AS_DENSE, 7);
    for (site where = IN_HOST; where <= IN_DEVICE; where++) {
        linrail_neighbors view = blank_neighbors(*state, x.rows, 7, where);
        assert_ok(*state,
                  linrail_nearest_neighbors(*state, NULL, stored(*state, &x, AS_CSR), &view, NULL));
        linrail_neighbors found = neighbors_in_host(*state, &view);
        assert_same_neighbors(&found, &expected);
        linrail_neighbors bare = blank_neighbors(*state, x.rows, 7, where);
        bare.distances = NULL;
        assert_ok(*state, linrail_knn_search(plan, NULL, &bare));
        view.indices = bare.indices;
        found = neighbors_in_host(*state, &view);
        assert_same_neighbors(&found, &expected);
    }
}

static void a_plan_keeps_a_copy_and_takes_other_points(void **state) {
    static const int shapes[][2] = {{40, 9}, {2500, 40}, {30, 4000}, {2200, 3}, {3, 5}};
    linrail_knn *plan = new_knn(*state, DEFAULTS);
    for (size_t at = 0; at < LR_COUNT(shapes); at++) {
        table x = factor_table(shapes[at][0], shapes[at][1], at == 2 ? 0.002 : 1, at);
        const linrail_rows *rows =
            stored(*state, &x, (storage){.is_sparse = at == 2, .value_site = IN_DEVICE});
        assert_ok(*state, fit(plan, rows));
        if (rows->dense)
            deposit(*state, tested_memory(), rows->dense->values, SCRATCH(double, table_size(&x)),
                    8 * table_size(&x));
        for (int64_t k = 2; k < lr_min(x.rows, 30); k *= 10) {
            linrail_neighbors found = nearest(*state, plan, NULL, AS_DENSE, k);
            assert_are_nearest(&x, NULL, LINRAIL_EUCLIDEAN, &found);
        }
    }
}

static void queries_beyond_all_range_are_refused_and_change_nothing(void **state) {
    table x = bell_table(2100, 6, 4);
    table queries = affine_table(&x, 1e250, 0);
    queries.rows = 3;
    linrail_knn *plan = fitted_knn(*state, DEFAULTS, &x, AS_DENSE);
    linrail_neighbors before = nearest(*state, plan, NULL, AS_DENSE, 3);
    linrail_neighbors far = blank_neighbors(*state, 3, 3, IN_HOST);
    assert_invalid(*state, linrail_knn_search(plan, stored(*state, &queries, AS_DENSE), &far),
                   "too far");
    linrail_neighbors after = nearest(*state, plan, NULL, AS_DENSE, 3);
    assert_same_neighbors(&after, &before);
}

static void the_report_names_the_screening(void **state) {
    table x = factor_table(3000, 20, 1, 5);
    table queries = table_rows(&x, 0, 2500);
    for (int variant = 0; variant < 2; variant++) {
        linrail_knn_options options = {.metric = variant, .skip_screening = variant};
        linrail_knn *plan = fitted_knn(*state, options, &x, AS_DENSE);
        nearest(*state, plan, &queries, AS_DENSE, 6);
        linrail_report report = knn_report(plan);
        assert_ran_as_asked(&report);
        assert_true(has_stage(&report, "setup") && has_stage(&report, "knn") &&
                    has_stage(&report, "download"));
        assert_int_equal(integer_figure(&report, "points"), 3000);
        assert_int_equal(integer_figure(&report, "columns"), 20);
        assert_int_equal(integer_figure(&report, "queries"), 2500);
        assert_int_equal(integer_figure(&report, "k"), 6);
        assert_string_equal(text_figure(&report, "metric"), variant ? "cosine" : "euclidean");
        const char *screening = variant ? "none" : testing_gpu() ? "float16" : "float32";
        assert_string_equal(text_figure(&report, "screening"), screening);
        assert_string_equal(knn_result(plan).screening, screening);
        assert_in_range(integer_figure(&report, "unscreened_queries"), variant ? 2500 : 0,
                        variant ? 2500 : 25);
    }
}

static void a_value_that_is_not_finite_is_refused_with_its_place(void **state) {
    table x = factor_table(30, 11, 0.9, 6);
    const double values[] = {NAN, INFINITY, -INFINITY};
    for (int at = 0; at < 3; at++) {
        linrail_knn *plan = fitted_knn(*state, (linrail_knn_options){.metric = at % 2}, &x, AS_CSR);
        check_refused_value(*state, &x, values[at], "row %d, column %d", search_30_rows, plan);
        linrail_neighbors found = nearest(*state, plan, NULL, AS_DENSE, 3);
        assert_are_nearest(&x, NULL, at % 2, &found);
        check_refused_value(*state, &x, values[at], "row %d, column %d", fit, plan);
        assert_int_equal(knn_report(plan).status, LINRAIL_INVALID_INPUT);
        assert_string_not_equal(linrail_context_message(*state), "");
    }
}

static void a_row_of_zeros_has_no_cosine(void **state) {
    for (int variant = 0; variant < 3; variant++) {
        table x = factor_table(30, variant == 2 ? 5000 : 4, variant == 2 ? 0.003 : 1, 7);
        storage form = {.is_sparse = variant > 0, .has_zeros = variant == 1};
        linrail_knn *plan =
            fitted_knn(*state, (linrail_knn_options){.metric = LINRAIL_COSINE}, &x, form);
        for (int64_t column = 0; column < x.columns; column++)
            table_row(&x, 27)[column] = 0;
        assert_invalid(*state, search_30_rows(plan, stored(*state, &x, form)), "row 27");
        assert_invalid(*state, fit(plan, stored(*state, &x, form)), "row 27");
    }
}

static void malformed_rows_are_refused(void **state) {
    table x = factor_table(30, 11, 0.9, 8);
    linrail_knn *plan = new_knn(*state, DEFAULTS);
    check_malformed_rows(*state, &x, fit, plan);
    check_malformed_rows(*state, &x, search_30_rows, plan);
}

static void too_many_neighbors_are_refused_with_the_most(void **state) {
    table x = bell_table(18, 3, 9);
    table queries = bell_table(2, 3, 9);
    linrail_knn *plan = fitted_knn(*state, DEFAULTS, &x, AS_DENSE);
    linrail_neighbors own = blank_neighbors(*state, 18, 18, IN_HOST);
    linrail_neighbors theirs = blank_neighbors(*state, 2, 19, IN_HOST);
    assert_invalid(*state, linrail_knn_search(plan, NULL, &own), "17");
    assert_invalid(*state, linrail_knn_search(plan, stored(*state, &queries, AS_CSR), &theirs),
                   "18");
}

static void wrong_calls_are_refused(void **state) {
    table x = bell_table(30, 3, 10);
    table wider = bell_table(30, 4, 10);
    linrail_knn *plan = NULL;
    linrail_knn_options options = {sizeof options, .metric = 2};
    assert_invalid(*state, linrail_knn_create(*state, &options, &plan), "metric");
    options = (linrail_knn_options){sizeof options, .expected_queries = -1};
    assert_invalid(*state, linrail_knn_create(*state, &options, &plan), "expected_queries");
    plan = new_knn(*state, DEFAULTS);
    assert_invalid(*state, search_30_rows(plan, stored(*state, &x, AS_DENSE)), "fit");
    assert_int_equal(knn_result(plan).points, 0);
    assert_null(knn_report(plan).device);
    assert_ok(*state, fit(plan, stored(*state, &x, AS_DENSE)));
    assert_invalid(*state, search_30_rows(plan, stored(*state, &wider, AS_DENSE)), "columns");
    linrail_neighbors sound = blank_neighbors(*state, 30, 2, IN_HOST);
    linrail_neighbors views[] = {sound, sound, sound, sound, sound};
    views[0].rows = 29;
    views[1].k = 0;
    views[2].indices = NULL;
    views[3].memory = 2;
    views[4].struct_size = 0;
    for (size_t at = 0; at < LR_COUNT(views); at++)
        assert_status(*state, linrail_knn_search(plan, NULL, &views[at]), LINRAIL_INVALID_INPUT);
    assert_ok(*state, linrail_knn_search(plan, NULL, &sound));
}

static void null_pointers_are_refused(void **state) {
    table x = bell_table(30, 3, 11);
    linrail_knn *plan = fitted_knn(*state, DEFAULTS, &x, AS_DENSE);
    linrail_knn *other = NULL;
    linrail_knn_result result = {.struct_size = sizeof result};
    linrail_report report = {.struct_size = sizeof report};
    const linrail_status statuses[] = {linrail_knn_create(NULL, NULL, &other),
                                       linrail_knn_create(*state, NULL, NULL),
                                       linrail_knn_fit(NULL, NULL),
                                       linrail_knn_search(NULL, NULL, NULL),
                                       linrail_knn_search(plan, NULL, NULL),
                                       linrail_knn_get_result(NULL, &result),
                                       linrail_knn_get_result(plan, NULL),
                                       linrail_knn_report(NULL, &report),
                                       linrail_knn_report(plan, NULL),
                                       linrail_nearest_neighbors(NULL, NULL, NULL, NULL, NULL),
                                       linrail_nearest_neighbors(*state, NULL, NULL, NULL, NULL)};
    for (size_t at = 0; at < LR_COUNT(statuses); at++)
        assert_int_equal(statuses[at], LINRAIL_INVALID_INPUT);
    linrail_knn_destroy(NULL);
}

/* Screened with duplicates, a mixed source by cosine, and points that stay sparse. */
static void check_each_route(linrail_context *context, void (*check)(errand, linrail_context *)) {
    for (int route = 0; route < 3; route++) {
        begin_case("route %d", route);
        table x = route == 0   ? factor_table(testing_gpu() ? 3000 : 600, 6, 1, 1)
                  : route == 1 ? factor_table(40, 20, 0.8, 2)
                               : factor_table(20, 5000, 0.002, 3);
        for (int64_t row = 0; row < x.rows / 2; row++)
            copy_table_row(&x, row, 0);
        linrail_knn_options options = {sizeof options, .metric = route == 1};
        storage form = listed_storage((const int[]){3, 19, 14}[route]);
        check(knn_errand(&options, stored(context, &x, form)), context);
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
    check_failing_reads(knn_errand(NULL, stored(*state, &x, listed_storage(19))), *state);
}

static void the_thread_count_changes_no_bit(void **state) {
    table x = factor_table(2500, 20, 0.7, 13);
    check_thread_counts(knn_errand(NULL, stored(*state, &x, AS_CSR)));
}

/* All pairs would take 200 MB in half precision. */
static void no_block_of_all_pairs_is_held(void **state) {
    table x = factor_table(10000, 8, 1, 14);
    linrail_context *context = limited_context(100 << 20);
    linrail_neighbors found = blank_neighbors(*state, x.rows, 5, IN_HOST);
    linrail_knn_result result = {.struct_size = sizeof result};
    assert_ok(context, linrail_nearest_neighbors(context, NULL, stored(*state, &x, AS_DENSE),
                                                 &found, &result));
    assert_int_equal(result.k, found.k);
    assert_are_nearest(&x, NULL, LINRAIL_EUCLIDEAN, &found);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(every_storage_gives_the_same_bits),
        cmocka_unit_test(neighbors_go_to_any_memory_and_distances_are_optional),
        cmocka_unit_test(a_plan_keeps_a_copy_and_takes_other_points),
        cmocka_unit_test(queries_beyond_all_range_are_refused_and_change_nothing),
        cmocka_unit_test(the_report_names_the_screening),
        cmocka_unit_test(a_value_that_is_not_finite_is_refused_with_its_place),
        cmocka_unit_test(a_row_of_zeros_has_no_cosine),
        cmocka_unit_test(malformed_rows_are_refused),
        cmocka_unit_test(too_many_neighbors_are_refused_with_the_most),
        cmocka_unit_test(wrong_calls_are_refused),
        cmocka_unit_test(null_pointers_are_refused),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(a_memory_limit_gives_a_clean_failure_or_the_same_bits),
        cmocka_unit_test(work_can_be_cancelled),
        cmocka_unit_test(each_read_may_fail),
        cmocka_unit_test(the_thread_count_changes_no_bit),
        cmocka_unit_test(no_block_of_all_pairs_is_held),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
