/* Every method against closed forms and LAPACK, on matrices of awkward shapes and values. */
#include <math.h>

#include "support/components.h"

static bool has_large_means(const plain_pca *expected) {
    for (int64_t column = 0; column < expected->x.columns; column++)
        if (pow(expected->columns[column].mean, 2) > 100 * expected->columns[column].variance)
            return true;
    return false;
}

/* Only sparse-gram may give way, and then with a warning. */
static void assert_method(linrail_pca *plan, linrail_pca_method wanted, bool suits_sparse_gram) {
    linrail_pca_method ran = pca_result(plan).method;
    linrail_report report = pca_report(plan);
    assert_in_range(ran, LINRAIL_PCA_DENSE_GRAM, LINRAIL_PCA_OPERATOR);
    if (wanted == LINRAIL_PCA_SPARSE_GRAM && ran == LINRAIL_PCA_DENSE_GRAM && !suits_sparse_gram)
        assert_true(has_warning(&report, "in place of sparse-gram"));
    else if (wanted != LINRAIL_PCA_AUTO)
        assert_int_equal(ran, wanted);
}

/* Each method fits the matrix in dense and in sparse form, with one plan for both. */
static void check_methods(linrail_context *context, const table *x, linrail_pca_options options) {
    plain_pca expected = plain_pca_of(x, options);
    for (options.method = 0; options.method <= LINRAIL_PCA_OPERATOR; options.method++) {
        for (int is_sparse = 0; is_sparse <= 1; is_sparse++) {
            begin_case("%d x %d from %g, %s, %s, %d components, scale %d, clip %g", (int)x->rows,
                       (int)x->columns, x->values[0], is_sparse ? "sparse" : "dense",
                       linrail_pca_method_name(options.method), (int)options.components,
                       options.scale, options.clip);
            linrail_pca *plan = new_pca(context, options);
            assert_fits(context, plan, &expected, (storage){.is_sparse = is_sparse});
            linrail_pca_result result = pca_result(plan);
            int64_t most = lr_min(50, lr_min(x->rows - 1, x->columns));
            assert_int_equal(result.components, options.components ? options.components : most);
            assert_method(plan, options.method, is_sparse && !has_large_means(&expected));
            end_case();
        }
    }
}

/* The same as it is, scaled, and scaled and clipped. */
static void check_transforms(linrail_context *context, const table *x, int64_t components) {
    for (int variant = 0; variant < 3; variant++)
        check_methods(context, x,
                      (linrail_pca_options){.components = components,
                                            .scale = variant > 0,
                                            .clip = variant == 2 ? 1.5 : 0});
}

static void points_on_a_cross_have_a_closed_form(void **state) {
    /* (7, -2) +- 10 (0.6, -0.8) and +- 5 (0.8, 0.6) */
    table x = {4, 2, (double[]){13, -10, 1, 6, 11, 1, 3, -5}};
    const double loadings[] = {-0.6, 0.8, 0.8, 0.6};
    const double scores[] = {-10, 0, 10, 0, 0, 5, 0, -5};
    for (int method = 0; method <= LINRAIL_PCA_OPERATOR; method++) {
        linrail_pca *plan = new_pca(*state, (linrail_pca_options){.method = method});
        assert_ok(*state, linrail_pca_fit(plan, stored(*state, &x, AS_DENSE)));
        linrail_pca_result result = pca_result(plan);
        table found = pca_scores(*state, plan, AS_DENSE);
        for (int at = 0; at < 8; at++) {
            assert_near(result.loadings[at / 2], loadings[at / 2], 1e-14);
            assert_near(found.values[at], scores[at], 1e-13);
        }
        assert_near(result.variances[0], 200.0 / 3, 1e-12);
        assert_near(result.variances[1], 50.0 / 3, 1e-12);
        assert_near(result.ratios[0], 0.8, 1e-14);
        assert_near(result.centers[1], -2, 1e-14);
    }
}

static void small_and_lopsided_shapes(void **state) {
    static const int shapes[][3] = {{2, 1, 0},    {2, 9, 0},     {3, 2, 0},    {300, 1, 0},
                                    {9, 9, 0},    {20, 70, 0},   {63, 64, 7},  {65, 63, 63},
                                    {129, 65, 0}, {200, 129, 1}, {12, 450, 0}, {2, 700, 1}};
    for (size_t at = 0; at < LR_COUNT(shapes); at++) {
        table x = factor_table(shapes[at][0], shapes[at][1], 0.7, at);
        check_methods(*state, &x,
                      (linrail_pca_options){.components = shapes[at][2], .scale = (int)at % 2});
    }
}

/* Beyond the factors, the spectrum is that of noise, whose gaps are small. */
static void many_columns_take_an_iteration(void **state) {
    table x = factor_table(testing_gpu() ? 3000 : 420, testing_gpu() ? 705 : 385, 0.1, 1);
    check_methods(
        *state, &x,
        (linrail_pca_options){.components = testing_gpu() ? 50 : 8, .scale = 1, .clip = 4});
}

static void many_components_of_many_columns(void **state) {
    table x = factor_table(testing_gpu() ? 500 : 150, 330, 0.3, 2);
    plain_pca expected = plain_pca_of(&x, (linrail_pca_options){0});
    const int64_t counts[] = {65, 130, lr_min(x.rows - 1, x.columns)};
    for (size_t at = 0; at < LR_COUNT(counts); at++)
        assert_fits(*state, new_pca(*state, (linrail_pca_options){.components = counts[at]}),
                    &expected, (storage){.is_sparse = at % 2});
}

static void rows_of_several_slabs(void **state) {
    table x = factor_table(2 * 65536 + 3, testing_gpu() ? 70 : 3, 0.5, 3);
    for (int64_t row = 100000; row < x.rows; row++)
        table_row(&x, row)[1] += 30; /* the first slab says little of the means */
    check_methods(*state, &x, (linrail_pca_options){.components = 2, .scale = 1, .clip = 1.5});
}

static void a_very_wide_matrix_gets_no_gram_matrix(void **state) {
    table x = factor_table(testing_gpu() ? 100 : 16, 60000, 0.005, 4);
    linrail_pca_options options = {.components = 3};
    plain_pca expected = plain_pca_of(&x, options);
    linrail_pca *plan = new_pca(*state, options);
    assert_fits(*state, plan, &expected, AS_CSR);
    assert_int_equal(pca_result(plan).method, LINRAIL_PCA_OPERATOR);
}

static void clipping_needs_no_scaling(void **state) {
    table x = factor_table(200, 20, 0.3, 5);
    const double clips[] = {0.01, 2, 1e6, INFINITY};
    for (size_t at = 0; at < LR_COUNT(clips); at++)
        check_methods(*state, &x, (linrail_pca_options){.components = 6, .clip = clips[at]});
}

static void zeros_above_the_ceiling_are_clipped(void **state) {
    table x = factor_table(300, 21, 0.9, 6);
    for (int64_t at = 0; at < table_size(&x); at++)
        if (x.values[at] != 0 && at % 3 != 0)
            x.values[at] -= 40;
    linrail_pca_options options = {.components = 5, .scale = 1, .clip = 1.5};
    assert_at_most(plain_pca_of(&x, options).ceilings[1], -10);
    check_transforms(*state, &x, 5);
}

static void large_means_cancel_nothing(void **state) {
    table x = factor_table(500, 24, 1, 7);
    x = affine_table(&x, 0.5, 1e8);
    check_methods(*state, &x, (linrail_pca_options){.components = 8});
    check_methods(*state, &x, (linrail_pca_options){.components = 8, .scale = 1});
}

static void one_large_mean_among_sparse_columns(void **state) {
    table x = factor_table(400, 130, 0.02, 8);
    uint64_t seed = 8;
    for (int64_t row = 0; row < x.rows; row++)
        table_row(&x, row)[77] = 2 * bell_draw(&seed) - 1e8;
    check_methods(*state, &x, (linrail_pca_options){.components = 4});
}

/* Each variance is right in its own digits, and is that of its scores. */
static void check_small_components(linrail_context *context, const table *x, storage form) {
    linrail_pca_options options = {.components = 6};
    plain_pca expected = plain_pca_of(x, options);
    linrail_pca *plan = new_pca(context, options);
    assert_fits(context, plan, &expected, form);
    table scores = pca_scores(context, plan, AS_DENSE);
    for (int64_t component = 0; component < options.components; component++) {
        double exact = pow(expected.singular_values[component], 2);
        double squares = 0;
        for (int64_t row = 0; row < x->rows; row++)
            squares += pow(table_row(&scores, row)[component], 2);
        assert_near(pca_result(plan).variances[component] * (double)(x->rows - 1), exact,
                    1e-6 * exact);
        assert_near(squares, exact, 1e-6 * exact);
    }
    assert_int_equal(pca_report(plan).warning_count, 0);
}

static void small_components_survive_dominant_columns(void **state) {
    for (int variant = 0; variant < 8; variant++) {
        begin_case("variant %d", variant);
        bool is_sparse = variant & 1;
        table x = factor_table(450, variant & 2 ? 340 : 20, is_sparse ? 0.1 : 1, 12);
        uint64_t seed = 12;
        for (int64_t row = 0; row < x.rows; row++) {
            double time = (variant & 4 ? 1e8 : 1e7) * bell_draw(&seed);
            table_row(&x, row)[10] = 1.7e9 + time;
            table_row(&x, row)[3] += variant & 4 ? 0 : time / 3;
            table_row(&x, row)[7] *= 1e4;
        }
        check_small_components(*state, &x, (storage){.is_sparse = is_sparse});
        end_case();
    }
}

static void components_lost_in_rounding_give_a_warning(void **state) {
    table x = bell_table(200, 8, 13);
    for (int64_t row = 0; row < x.rows; row++)
        table_row(&x, row)[2] *= 1e20;
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){.components = 3});
    assert_ok(*state, linrail_pca_fit(plan, stored(*state, &x, AS_DENSE)));
    linrail_report report = pca_report(plan);
    assert_true(has_warning(&report, "only the first 1 components are reliable"));
}

static void constant_columns_stay_zero(void **state) {
    table x = factor_table(301, 12, 0.6, 9);
    fill_table_column(&x, 0, 0.1);
    fill_table_column(&x, 5, 0);
    fill_table_column(&x, 11, -1e9 / 3);
    check_transforms(*state, &x, 9);
    check_transforms(*state, &x, 12);
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){.scale = 1});
    assert_ok(*state, linrail_pca_fit(plan, stored(*state, &x, AS_CSR)));
    linrail_report report = pca_report(plan);
    assert_true(has_warning(&report, "constant"));
}

static void a_matrix_without_variance_gives_zeros(void **state) {
    for (int variant = 0; variant < 4; variant++) {
        table x = zero_table(30, variant < 2 ? 7 : 400);
        x = affine_table(&x, 0, variant % 2 ? 0.1 : 0);
        check_transforms(*state, &x, 3);
    }
}

static void more_components_than_the_rank(void **state) {
    for (int64_t columns = 30; columns < 500; columns += 370) {
        table x = factor_table(40, columns, 0.5, 10);
        for (int64_t row = 4; row < x.rows; row++)
            copy_table_row(&x, row, row % 4);
        check_methods(*state, &x, (linrail_pca_options){.components = 10});
    }
}

/* Rows +-w_j e_j give the eigenvalues 2 w_j^2. */
static void eigenvalues_may_repeat(void **state) {
    for (int64_t columns = 20; columns < 500; columns += 320) {
        table x = zero_table(2 * columns, columns);
        for (int64_t row = 0; row < x.rows; row++)
            table_row(&x, row)[row / 2] = (row % 2 ? -1 : 1) * (row / 2 % 100 < 2 ? 3 : 1);
        check_methods(*state, &x, (linrail_pca_options){.components = 11});
    }
}

static void columns_of_very_different_sizes(void **state) {
    for (int64_t columns = 25; columns < 500; columns += 310) {
        table x = factor_table(90, columns, 0.5, 11);
        for (int64_t at = 0; at < table_size(&x); at++)
            x.values[at] *= pow(10, 12.0 * (double)(at % columns) / (double)(columns - 1) - 6);
        check_transforms(*state, &x, 12);
    }
}

static void huge_and_tiny_matrices(void **state) {
    for (int variant = 0; variant < 4; variant++) {
        table x = factor_table(40, variant < 2 ? 10 : 330, 0.5, 12);
        x = affine_table(&x, variant % 2 ? 1e80 : 1e-80, 0);
        check_transforms(*state, &x, 4);
    }
}

static void a_loose_tolerance_takes_fewer_products(void **state) {
    table x = factor_table(400, 600, 0.05, 13);
    linrail_pca_result results[2];
    for (int is_loose = 0; is_loose <= 1; is_loose++) {
        linrail_pca *plan = new_pca(*state, (linrail_pca_options){.components = 6,
                                                                  .method = LINRAIL_PCA_OPERATOR,
                                                                  .tolerance = is_loose * 1e-3});
        assert_ok(*state, linrail_pca_fit(plan, stored(*state, &x, AS_CSR)));
        results[is_loose] = pca_result(plan);
    }
    assert_in_range(results[1].products, 1, results[0].products - 1);
    assert_at_most(results[0].residual, 1e-12);
    assert_at_most(results[1].residual, 1e-3);
    for (int at = 0; at < 6; at++)
        assert_at_most(spread(results[0].variances[at], results[1].variances[at]), 1 + 1e-3);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(points_on_a_cross_have_a_closed_form),
        cmocka_unit_test(small_and_lopsided_shapes),
        cmocka_unit_test(many_columns_take_an_iteration),
        cmocka_unit_test(many_components_of_many_columns),
        cmocka_unit_test(rows_of_several_slabs),
        cmocka_unit_test(a_very_wide_matrix_gets_no_gram_matrix),
        cmocka_unit_test(clipping_needs_no_scaling),
        cmocka_unit_test(zeros_above_the_ceiling_are_clipped),
        cmocka_unit_test(large_means_cancel_nothing),
        cmocka_unit_test(one_large_mean_among_sparse_columns),
        cmocka_unit_test(small_components_survive_dominant_columns),
        cmocka_unit_test(components_lost_in_rounding_give_a_warning),
        cmocka_unit_test(constant_columns_stay_zero),
        cmocka_unit_test(a_matrix_without_variance_gives_zeros),
        cmocka_unit_test(more_components_than_the_rank),
        cmocka_unit_test(eigenvalues_may_repeat),
        cmocka_unit_test(columns_of_very_different_sizes),
        cmocka_unit_test(huge_and_tiny_matrices),
        cmocka_unit_test(a_loose_tolerance_takes_fewer_products),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
