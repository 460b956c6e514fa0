/* Neighbors against brute force, on points that try to defeat screening, tiles and ties. */
#include <math.h>

#include "support/neighbors.h"

/* Enough for a GPU to screen. */
static int64_t many(void) {
    return testing_gpu() ? 9001 : 2101;
}

/* Checks a search with and without screening. Returns the result of the one with. */
static linrail_knn_result check_search(linrail_context *context, const table *points,
                                       const table *queries, int64_t k, linrail_metric metric,
                                       storage form) {
    begin_case("%d x %d from %g, %d queries, k = %d, metric %d, %s", (int)points->rows,
               (int)points->columns, points->values[0], queries ? (int)queries->rows : 0, (int)k,
               metric, form.is_sparse ? "sparse" : "dense");
    linrail_knn *plain = fitted_knn(
        context, (linrail_knn_options){.metric = metric, .skip_screening = 1}, points, form);
    linrail_neighbors unscreened = nearest(context, plain, queries, form, k);
    assert_are_nearest(points, queries, metric, &unscreened);
    assert_string_equal(knn_result(plain).screening, "none");
    assert_int_equal(knn_result(plain).unscreened_queries, unscreened.rows);
    linrail_knn *plan = fitted_knn(context, (linrail_knn_options){.metric = metric}, points, form);
    linrail_neighbors screened = nearest(context, plan, queries, form, k);
    assert_same_neighbors(&screened, &unscreened);
    linrail_knn_result result = knn_result(plan);
    assert_in_range(result.unscreened_queries, 0, screened.rows);
    end_case();
    return result;
}

static linrail_knn_result check_points(linrail_context *context, const table *points, int64_t k) {
    return check_search(context, points, NULL, k, LINRAIL_EUCLIDEAN, AS_DENSE);
}

static void assert_mostly_screened(linrail_knn_result result) {
    assert_at_most((double)result.unscreened_queries, (double)result.queries / 10);
}

static void points_on_a_line_have_a_closed_form(void **state) {
    table x = {5, 2, (double[]){0, 0, 3, 4, 6, 8, 3, 4, 30, 40}};
    const int32_t indices[] = {1, 3, 2, 3, 0, 2, 1, 3, 0, 1, 0, 2, 2, 1, 3};
    const double distances[] = {5, 5, 10, 0, 5, 5, 5, 5, 10, 0, 5, 5, 40, 45, 45};
    linrail_neighbors found = blank_neighbors(*state, 5, 3, IN_HOST);
    assert_ok(*state,
              linrail_nearest_neighbors(*state, NULL, stored(*state, &x, AS_DENSE), &found, NULL));
    assert_memory_equal(found.indices, indices, sizeof indices);
    assert_memory_equal(found.distances, distances, sizeof distances);
}

static void cosines_have_a_closed_form(void **state) {
    table x = {4, 2, (double[]){2, 0, 0, 1e-3, -7, 0, 30, 40}};
    const double distances[] = {0.4, 1, 2, 0.2, 1, 1, 1, 1.6, 2, 0.2, 0.4, 1.6};
    const int32_t indices[] = {3, 1, 2, 3, 0, 2, 1, 3, 0, 1, 0, 2};
    linrail_knn_options options = {sizeof options, .metric = LINRAIL_COSINE};
    linrail_neighbors found = blank_neighbors(*state, 4, 3, IN_HOST);
    assert_ok(*state, linrail_nearest_neighbors(*state, &options, stored(*state, &x, AS_CSR),
                                                &found, NULL));
    assert_memory_equal(found.indices, indices, sizeof indices);
    for (int at = 0; at < 12; at++)
        assert_near(found.distances[at], distances[at], 1e-15);
}

static void every_width_is_screened_and_exact(void **state) {
    static const int widths[] = {1, 2, 7, 16, 31, 32, 33, 50, 64, 65, 129, 300};
    for (size_t at = 0; at < LR_COUNT(widths); at++) {
        table x = factor_table(many() + (int64_t)at, widths[at], 1, at);
        linrail_knn_result result = check_points(*state, &x, 15);
        if (widths[at] > 2)
            assert_mostly_screened(result);
    }
}

static void few_points_with_any_k(void **state) {
    static const int counts[] = {2, 3, 33, 64, 65, 130, 300};
    for (size_t at = 0; at < LR_COUNT(counts); at++) {
        table x = bell_table(counts[at], 5, at);
        check_points(*state, &x, 1);
        check_points(*state, &x, counts[at] / 2);
        check_points(*state, &x, counts[at] - 1);
        check_search(*state, &x, &x, counts[at], LINRAIL_COSINE, AS_CSR);
    }
}

static void many_points_with_any_k(void **state) {
    table x = bell_table(2101, 10, 1);
    const int64_t counts[] = {1, 32, 33, 65, 200, testing_gpu() ? x.rows - 1 : 500};
    for (size_t at = 0; at < LR_COUNT(counts); at++)
        check_points(*state, &x, counts[at]);
}

static void duplicates_by_the_thousand_go_by_position(void **state) {
    table x = bell_table(many() + 1000, 12, 2);
    for (int64_t row = 7; row < x.rows; row++)
        if (row % 5 > 0)
            copy_table_row(&x, row, row % 2);
    check_points(*state, &x, 15);
    check_search(*state, &x, NULL, 15, LINRAIL_COSINE, AS_DENSE);
    for (int value = 0; value <= 1; value++) {
        table same = zero_table(many(), 3);
        same = affine_table(&same, 0, 0.1 * value);
        check_search(*state, &same, NULL, 15, LINRAIL_EUCLIDEAN, (storage){.is_sparse = !value});
    }
}

/* Each row holds the digits of a different number. */
static table lattice(int64_t rows, int64_t columns, int32_t side) {
    table x = zero_table(rows, columns);
    uint64_t seed = 3;
    const int32_t *numbers = random_permutation(&seed, (int32_t)rows);
    for (int64_t row = 0; row < rows; row++)
        for (int32_t column = 0, rest = numbers[row]; rest > 0; column++, rest /= side)
            table_row(&x, row)[column] = rest % side;
    return x;
}

/* With steps of 0.1, squares differ in their last bits, and some of their roots do not. */
static void lattices_are_full_of_ties(void **state) {
    static const int shapes[][2] = {{1, 10000}, {2, 100}, {4, 10}, {40, 2}};
    for (size_t at = 0; at < LR_COUNT(shapes); at++) {
        table x = lattice(many(), shapes[at][0], shapes[at][1]);
        check_points(*state, &x, 15);
        table tenths = affine_table(&x, 0.1, 0.3);
        check_points(*state, &tenths, 15);
    }
}

static void points_that_are_all_equally_far_apart(void **state) {
    table x = zero_table(300, 300);
    for (int64_t row = 0; row < x.rows; row++)
        table_row(&x, row)[row] = 3;
    check_points(*state, &x, 15);
    check_search(*state, &x, NULL, 15, LINRAIL_COSINE, AS_CSR);
}

static void tight_clusters_far_from_the_origin_and_from_one_another(void **state) {
    static const int cluster_counts[] = {1, 2, 9, 200};
    for (size_t at = 0; at < LR_COUNT(cluster_counts); at++) {
        table x = bell_table(many(), at % 2 ? 40 : 20, at);
        table centers = bell_table(cluster_counts[at], x.columns, 4);
        for (int64_t entry = 0; entry < table_size(&x); entry++)
            x.values[entry] =
                1e-4 * x.values[entry] + 1e4 * centers.values[entry % table_size(&centers)] + 1e8;
        linrail_knn_result result = check_points(*state, &x, 15);
        if (cluster_counts[at] == 1)
            assert_mostly_screened(result);
    }
}

/* Around each center, distances differ by less than float32 can tell. */
static void near_ties_on_a_sphere(void **state) {
    table x = bell_table(many(), 24, 5);
    for (int64_t row = 0; row < x.rows; row++) {
        double *point = table_row(&x, row);
        double squares = 0;
        for (int column = 0; column < 24; column++)
            squares += point[column] * point[column];
        double radius = row < x.rows - 40 ? 1 + 1e-12 * (double)(row * 7919 % x.rows) : 1e-9;
        for (int column = 0; column < 24; column++)
            point[column] *= radius / sqrt(squares);
    }
    check_points(*state, &x, 50);
}

static void one_huge_outlier(void **state) {
    const double sizes[] = {1e3, 1e7, -1e30, 1e200};
    for (size_t at = 0; at < LR_COUNT(sizes); at++) {
        table x = bell_table(many(), 9, 6);
        table_row(&x, x.rows - 1)[4] = sizes[at];
        check_points(*state, &x, 5);
    }
}

static void rows_and_columns_of_very_different_sizes(void **state) {
    for (int by_rows = 0; by_rows <= 1; by_rows++) {
        table x = bell_table(many(), 13, 7);
        for (int64_t at = 0; at < table_size(&x); at++)
            x.values[at] *= pow(10, (double)((by_rows ? at / 13 : at) % 13 - 6));
        check_points(*state, &x, 15);
        check_search(*state, &x, NULL, 15, LINRAIL_COSINE, AS_DENSE);
    }
}

static void huge_and_tiny_magnitudes(void **state) {
    const double factors[] = {1e200, 1e-200, 1e40, 1e-40};
    table x = factor_table(many(), 8, 1, 8);
    for (size_t at = 0; at < LR_COUNT(factors); at++) {
        table y = affine_table(&x, factors[at], 0);
        table queries = table_rows(&y, 5, 70);
        assert_mostly_screened(check_points(*state, &y, 5));
        check_search(*state, &y, &queries, 5, LINRAIL_EUCLIDEAN, AS_CSR);
        check_search(*state, &y, &queries, 5, LINRAIL_COSINE, AS_DENSE);
    }
}

/* Whatever samples the points at a stride, or meets the nearest last, does worst here. */
static void sorted_and_periodic_orders(void **state) {
    static const int periods[] = {0, 2, 8, 32, 64, 128};
    for (size_t at = 0; at < LR_COUNT(periods); at++) {
        table x = bell_table(many(), 6, 9);
        for (int64_t row = 0; row < x.rows; row++)
            table_row(&x, row)[0] += periods[at] ? 20.0 * (double)(row % periods[at]) : (double)row;
        check_points(*state, &x, 15);
    }
}

static void cosine_at_several_widths(void **state) {
    static const int widths[] = {1, 2, 30, 60, 90};
    for (size_t at = 0; at < LR_COUNT(widths); at++) {
        table x = factor_table(widths[at] == 1 ? 70 : many(), widths[at], 1, at);
        for (int64_t row = 0; row < x.rows && widths[at] == 1; row++)
            x.values[row] = copysign(1, x.values[row]);
        check_search(*state, &x, NULL, 15, LINRAIL_COSINE, AS_DENSE);
    }
}

static void queries_near_and_far(void **state) {
    const double factors[] = {1, 0, 30, 1e6, 1e30, 1e100};
    table x = factor_table(many(), 36, 1, 10);
    table own = table_rows(&x, 100, 1);
    check_search(*state, &x, &own, 15, LINRAIL_EUCLIDEAN, AS_DENSE);
    for (size_t at = 0; at < LR_COUNT(factors); at++) {
        table queries = factor_table(at == 0 ? many() + 500 : 257, 36, 1, 11);
        queries = affine_table(&queries, factors[at], 0);
        check_search(*state, &x, &queries, 15, LINRAIL_EUCLIDEAN, AS_DENSE);
        if (factors[at] > 1)
            check_search(*state, &x, &queries, 15, LINRAIL_COSINE, AS_DENSE);
    }
}

static void queries_of_several_batches(void **state) {
    table x = bell_table(testing_gpu() ? 2500 : 100, 4, 12);
    table queries = bell_table(testing_gpu() ? 280001 : 140001, 4, 13);
    for (int64_t row = 0; row < 1200 && testing_gpu(); row++)
        copy_table_row(&x, 2 * row, 1);
    check_search(*state, &x, &queries, 3, LINRAIL_EUCLIDEAN, AS_DENSE);
}

static void points_of_several_batches(void **state) {
    table x = bell_table(testing_gpu() ? 220001 : 70001, 5, 14);
    for (int64_t row = 0; row < 3000; row++)
        copy_table_row(&x, x.rows - 1 - 20 * row, 0);
    table queries = table_rows(&x, x.rows - 100, 100);
    check_search(*state, &x, testing_gpu() ? NULL : &queries, 15, LINRAIL_EUCLIDEAN, AS_DENSE);
}

/* Many pairs share no column, and for Euclidean distances some rows are empty. */
static void very_sparse_and_wide_points(void **state) {
    table x = factor_table(testing_gpu() ? 700 : 200, 6000, 0.002, 15);
    table queries = factor_table(33, 6000, 0.004, 16);
    for (int64_t row = 0; row < 20; row++)
        copy_table_row(&x, 150 + row, row % 2);
    check_search(*state, &x, NULL, 9, LINRAIL_COSINE, AS_CSR);
    check_search(*state, &x, &queries, 9, LINRAIL_COSINE, listed_storage(13));
    for (int64_t column = 0; column < x.columns; column++)
        table_row(&x, 0)[column] = table_row(&x, x.rows - 1)[column] = 0;
    check_search(*state, &x, NULL, 9, LINRAIL_EUCLIDEAN, listed_storage(14));
    check_search(*state, &x, &queries, 70, LINRAIL_EUCLIDEAN, AS_CSR);
    table huge = affine_table(&x, 1e200, 0);
    check_search(*state, &huge, NULL, 9, LINRAIL_EUCLIDEAN, AS_CSR);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(points_on_a_line_have_a_closed_form),
        cmocka_unit_test(cosines_have_a_closed_form),
        cmocka_unit_test(every_width_is_screened_and_exact),
        cmocka_unit_test(few_points_with_any_k),
        cmocka_unit_test(many_points_with_any_k),
        cmocka_unit_test(duplicates_by_the_thousand_go_by_position),
        cmocka_unit_test(lattices_are_full_of_ties),
        cmocka_unit_test(points_that_are_all_equally_far_apart),
        cmocka_unit_test(tight_clusters_far_from_the_origin_and_from_one_another),
        cmocka_unit_test(near_ties_on_a_sphere),
        cmocka_unit_test(one_huge_outlier),
        cmocka_unit_test(rows_and_columns_of_very_different_sizes),
        cmocka_unit_test(huge_and_tiny_magnitudes),
        cmocka_unit_test(sorted_and_periodic_orders),
        cmocka_unit_test(cosine_at_several_widths),
        cmocka_unit_test(queries_near_and_far),
        cmocka_unit_test(queries_of_several_batches),
        cmocka_unit_test(points_of_several_batches),
        cmocka_unit_test(very_sparse_and_wide_points),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
