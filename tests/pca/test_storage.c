/* The ways of storing rows and scores, projection, and what may not change a bit. */
#include <math.h>

#include "support/components.h"
#include "support/plan_errands.h"

static void every_storage_gives_the_components(void **state) {
    table x = factor_table(150, 67, 0.3, 1);
    for (int64_t column = 0; column < x.columns; column++) {
        table_row(&x, 0)[column] = table_row(&x, 149)[column] = 0;
        table_row(&x, 70)[column] = 1;
    }
    linrail_pca_options options = {.components = 5, .scale = 1, .clip = 3};
    plain_pca expected = plain_pca_of(&x, options);
    for (options.method = 0; options.method <= LINRAIL_PCA_OPERATOR; options.method++) {
        for (int form = 0; form < STORAGE_COUNT; form++) {
            begin_case("%s, storage %d", linrail_pca_method_name(options.method), form);
            assert_fits(*state, new_pca(*state, options), &expected, listed_storage(form));
            end_case();
        }
    }
}

static void one_triangle_stands_for_both(void **state) {
    table x = factor_table(40, 40, 0.4, 2);
    for (int64_t row = 0; row < x.rows; row++)
        for (int64_t column = 0; column < row; column++)
            table_row(&x, column)[row] = table_row(&x, row)[column];
    linrail_pca_options options = {.components = 4};
    plain_pca expected = plain_pca_of(&x, options);
    for (int variant = 0; variant < 8; variant++) {
        begin_case("variant %d", variant);
        storage form = listed_storage(variant & 4 ? 13 : 7);
        form.is_by_columns = variant & 1;
        form.triangle = variant & 2 ? 1 : -1;
        assert_fits(*state, new_pca(*state, options), &expected, form);
        end_case();
    }
}

/* Thousands of entries in a row, unsorted and with duplicates. */
static void long_rows_in_any_order(void **state) {
    table x = factor_table(7, 5000, 0.8, 3);
    linrail_pca_options options = {.components = 2, .method = LINRAIL_PCA_OPERATOR, .clip = 1};
    plain_pca expected = plain_pca_of(&x, options);
    for (int form = 10; form < 16; form++)
        assert_fits(*state, new_pca(*state, options), &expected, listed_storage(form));
}

static void scores_go_to_any_layout_and_memory(void **state) {
    table x = factor_table(131, 9, 0.8, 4);
    const linrail_rows *rows = stored(*state, &x, AS_DENSE);
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){.components = 5});
    assert_ok(*state, linrail_pca_fit(plan, rows));
    table expected = pca_scores(*state, plan, AS_DENSE);
    for (int variant = 0; variant < 12; variant++) {
        begin_case("variant %d", variant);
        storage form = {
            .is_by_columns = variant & 1, .gap = variant & 2, .value_site = variant / 4};
        table scores = pca_scores(*state, plan, form);
        assert_same_table(&scores, &expected);
        const linrail_dense *view = blank_table(*state, x.rows, 5, form);
        assert_ok(*state, linrail_pca_project(plan, rows, view));
        scores = table_in(*state, view);
        assert_same_table(&scores, &expected);
        view = blank_table(*state, x.rows, 5, form);
        assert_ok(*state, linrail_principal_components(*state, NULL, rows, view, NULL));
        scores = table_in(*state, view);
        assert_same_table(&scores, &expected);
        end_case();
    }
}

static void assert_projects(linrail_context *context, linrail_pca *plan, const table *x,
                            storage form, storage output) {
    linrail_pca_result result = pca_result(plan);
    const linrail_dense *view = blank_table(context, x->rows, result.components, output);
    assert_ok(context, linrail_pca_project(plan, stored(context, x, form), view));
    table scores = table_in(context, view);
    assert_are_scores(x, &result, &scores);
}

/* The new rows pass the ceilings more often, and a column of negative mean has its zeros clipped.
 */
static void new_rows_get_the_fitted_transform(void **state) {
    table x = factor_table(100, 70, 0.4, 5);
    for (int64_t row = 0; row < x.rows; row++)
        table_row(&x, row)[3] -= 50;
    table others = factor_table(77, 70, 0.6, 6);
    others = affine_table(&others, 2, 0);
    table one = table_rows(&others, 4, 1);
    for (int method = 1; method <= LINRAIL_PCA_OPERATOR; method++) {
        linrail_pca *plan = new_pca(
            *state,
            (linrail_pca_options){.components = 6, .scale = 1, .clip = 2, .method = method});
        assert_ok(*state, linrail_pca_fit(plan, stored(*state, &x, AS_CSR)));
        table before = pca_scores(*state, plan, AS_DENSE);
        for (int form = 0; form < STORAGE_COUNT; form++) {
            begin_case("%s, storage %d", linrail_pca_method_name(method), form);
            assert_projects(*state, plan, &others, listed_storage(form), AS_DENSE);
            assert_projects(*state, plan, &one, listed_storage(form), AS_DENSE);
            end_case();
        }
        table after = pca_scores(*state, plan, AS_DENSE);
        assert_same_table(&after, &before);
    }
}

static void new_rows_may_fill_several_slabs(void **state) {
    table x = factor_table(50, 4, 0.7, 7);
    table others = factor_table(70001, 4, 0.7, 8);
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){.components = 3});
    assert_ok(*state, linrail_pca_fit(plan, stored(*state, &x, AS_DENSE)));
    assert_projects(*state, plan, &others, AS_CSR, (storage){.is_by_columns = true, .gap = 1});
    assert_projects(*state, plan, &others, listed_storage(3),
                    (storage){.gap = 1, .value_site = IN_DEVICE});
}

static void assert_equal_scores(linrail_context *context, table *x, int64_t period) {
    for (int64_t row = period; row < x->rows; row++)
        copy_table_row(x, row, row - period);
    for (int variant = 0; variant < 4; variant++) {
        begin_case("%d rows, variant %d", (int)x->rows, variant);
        linrail_pca *plan = new_pca(
            context, (linrail_pca_options){.components = 5, .scale = 1, .method = 1 + variant / 2});
        assert_ok(context,
                  linrail_pca_fit(plan, stored(context, x, (storage){.is_sparse = variant % 2})));
        table scores = pca_scores(context, plan, AS_DENSE);
        table earlier = table_rows(&scores, 0, x->rows - period);
        table later = table_rows(&scores, period, x->rows - period);
        assert_same_table(&earlier, &later);
        end_case();
    }
}

static void equal_rows_get_equal_scores(void **state) {
    table wide = factor_table(611, 131, 0.5, 9);
    table tall = factor_table(65536 + 7, 6, 0.5, 10);
    assert_equal_scores(*state, &wide, 37);
    assert_equal_scores(*state, &tall, 37);
}

static void a_plan_fits_other_shapes(void **state) {
    static const int shapes[][2] = {{40, 9}, {70, 400}, {3, 5}, {300, 66}, {40, 9}};
    linrail_pca *plan = new_pca(*state, (linrail_pca_options){.scale = 1});
    for (size_t at = 0; at < LR_COUNT(shapes); at++) {
        table x = factor_table(shapes[at][0], shapes[at][1], 0.5, at);
        plain_pca expected = plain_pca_of(&x, (linrail_pca_options){.scale = 1});
        assert_fits(*state, plan, &expected, (storage){.is_sparse = at % 2});
        assert_int_equal(pca_result(plan).components, lr_min(50, lr_min(x.rows - 1, x.columns)));
    }
}

static void check_cuts(linrail_context *context, const table *x, int32_t least_rows) {
    for (int variant = 0; variant < 8; variant++) {
        begin_case("%d rows, variant %d", (int)x->rows, variant);
        linrail_pca_options options = {sizeof options, 2, 1, variant / 2, .clip = 2};
        storage form = {.is_sparse = variant % 2};
        uint64_t whole = digest_of(pca_errand(&options, stored(context, x, form)), context);
        for (form.chunk_rows = least_rows; form.chunk_rows < 4 * x->rows; form.chunk_rows *= 40)
            assert_int_equal(digest_of(pca_errand(&options, stored(context, x, form)), context),
                             whole);
        end_case();
    }
}

static void the_cuts_of_a_source_change_no_bit(void **state) {
    table small = factor_table(300, 70, 0.2, 11);
    table tall = factor_table(70000, 3, 0.6, 12);
    check_cuts(*state, &small, 1);
    check_cuts(*state, &tall, 3000);
}

static void the_thread_count_changes_no_bit(void **state) {
    table tall = factor_table(5000, 70, 0.2, 13);
    table wide = factor_table(200, 400, 0.1, 14);
    for (int variant = 0; variant < 6; variant++) {
        begin_case("variant %d", variant);
        linrail_pca_options options = {sizeof options, 4, 1, 1 + variant / 2, .clip = 3};
        storage form = {.is_sparse = variant > 0};
        check_thread_counts(
            pca_errand(&options, stored(*state, variant % 2 ? &wide : &tall, form)));
        end_case();
    }
}

/* The rows take 64 MiB as they are, and more as CSR. */
static void rows_that_do_not_fit_are_read_again_for_the_same_bits(void **state) {
    table x = bell_table(1 << 20, 8, 15);
    for (int is_sparse = 0; is_sparse <= 1; is_sparse++) {
        begin_case("sparse: %d", is_sparse);
        linrail_pca_options options = {sizeof options, 1, 1, 1 + is_sparse, .clip = 2};
        const linrail_rows *rows =
            stored(*state, &x, (storage){.is_sparse = is_sparse, .chunk_rows = 50000});
        uint64_t kept = digest_of(pca_errand(&options, rows), *state);
        int32_t passes = chunks_of(rows)->passes;
        assert_int_equal(passes, 1);
        assert_int_equal(digest_of(pca_errand(&options, rows), limited_context(60 << 20)), kept);
        assert_true(chunks_of(rows)->passes > 2 * passes);
        end_case();
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(every_storage_gives_the_components),
        cmocka_unit_test(one_triangle_stands_for_both),
        cmocka_unit_test(long_rows_in_any_order),
        cmocka_unit_test(scores_go_to_any_layout_and_memory),
        cmocka_unit_test(new_rows_get_the_fitted_transform),
        cmocka_unit_test(new_rows_may_fill_several_slabs),
        cmocka_unit_test(equal_rows_get_equal_scores),
        cmocka_unit_test(a_plan_fits_other_shapes),
        cmocka_unit_test(the_cuts_of_a_source_change_no_bit),
        cmocka_unit_test(the_thread_count_changes_no_bit),
        cmocka_unit_test(rows_that_do_not_fit_are_read_again_for_the_same_bits),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
