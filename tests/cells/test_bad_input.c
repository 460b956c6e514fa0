/* Counts that are wrong, degenerate or too few, and calls that are wrong. */
#include <math.h>
#include <stdio.h>

#include "support/bad_rows.h"
#include "support/workflows.h"

static const linrail_cells_options SMALL = {.genes = 20, .components = 2};

static linrail_status run(void *plan, const linrail_rows *x) {
    return linrail_cells_run(plan, &(linrail_counts){sizeof(linrail_counts), .matrix = x});
}

static linrail_status project_30_cells(void *plan, const linrail_rows *x) {
    linrail_dense scores = {sizeof scores, 30, 2, .values = SCRATCH(double, 60)};
    return linrail_cells_project(plan, &(linrail_counts){sizeof(linrail_counts), .matrix = x},
                                 &scores);
}

static void assert_finite(const double *values, int64_t count) {
    for (int64_t at = 0; at < count; at++)
        assert_true(isfinite(values[at]));
}

/* For counts whose scores the specification leaves open. */
static void assert_sound(linrail_context *context, linrail_cells *plan, const table *counts) {
    linrail_cells_result result = cells_result(plan);
    assert_finite(result.totals, result.cells);
    assert_finite(result.means, result.features);
    assert_finite(result.variances, result.features);
    assert_finite(result.scores, result.features);
    assert_later_steps_of(context, plan, counts);
}

static void a_bad_count_is_refused_by_cell_and_gene(void **state) {
    table counts = count_table(30, 40, 1);
    const double values[] = {-1, NAN, INFINITY, -INFINITY};
    for (int at = 0; at < 4; at++) {
        linrail_cells *plan = finished_cells(*state, SMALL, &counts, AS_CSR);
        check_refused_value(*state, &counts, values[at], "cell %d, gene %d", project_30_cells,
                            plan);
        check_refused_value(*state, &counts, values[at], "cell %d, gene %d", run, plan);
        assert_int_equal(cells_report(plan).status, LINRAIL_INVALID_INPUT);
        assert_null(cells_result(plan).pca);
        assert_string_not_equal(linrail_context_message(*state), "");
    }
}

/* Each name stands twice. */
static const char *const *names_of(const char *kind, int count) {
    enum {
        CAPACITY = 32
    };
    const char **names = SCRATCH(const char *, count);
    for (int at = 0; at < count; at++) {
        char *name = SCRATCH(char, CAPACITY);
        snprintf(name, CAPACITY, "%s-%d.", kind, at / 2);
        names[at] = name;
    }
    return names;
}

static void each_step_gives_the_names_of_a_bad_count(void **state) {
    table counts = count_table(30, 40, 2);
    table_row(&counts, 29)[38] = -2;
    linrail_cells *plan = new_cells(*state, SMALL);
    for (int step = 0; step < 3; step++) {
        linrail_counts *view = counts_of(*state, &counts, listed_storage(step == 1 ? 13 : 0));
        view->cell_names = names_of("ACGT", 30);
        view->feature_names = names_of("CD", 40);
        linrail_status status = step == 0 ? linrail_cells_run(plan, view)
                                : step == 1
                                    ? linrail_cells_select_genes(plan, view)
                                    : linrail_cells_normalize(plan, view, sparse_output(*state));
        assert_invalid(*state, status, "ACGT-14.");
        assert_contains(linrail_context_message(*state), "CD-19.");
    }
}

static void repeated_names_are_kept(void **state) {
    table counts = count_table(100, 120, 3);
    linrail_counts *view = counts_of(*state, &counts, AS_CSR);
    view->cell_names = names_of("ACGT", 100);
    view->feature_names = names_of("CD", 120);
    linrail_cells *plan = new_cells(*state, SMALL);
    assert_ok(*state, linrail_cells_run(plan, view));
    assert_workflow_of(*state, plan, &counts);
}

static void scaled_data_gets_a_hint(void **state) {
    table scaled = bell_table(30, 40, 4);
    linrail_cells *plan = new_cells(*state, SMALL);
    assert_invalid(*state, run(plan, stored(*state, &scaled, AS_DENSE)), "scaled");
}

static void log_normalized_data_gets_a_warning_and_counts_do_not(void **state) {
    table counts = count_table(100, 200, 5);
    table logs = plain_normalized(&counts, 1e4, true);
    linrail_cells *plan = finished_cells(*state, SMALL, &logs, AS_CSR);
    linrail_report report = cells_report(plan);
    assert_true(has_warning(&report, "log-normalized"));
    table fractions = affine_table(&counts, 0.7, 0);
    table few = table_rows(&counts, 1, 15); /* without a burst, so all below 20 */
    const table *sound[] = {&counts, &fractions, &few};
    for (size_t at = 0; at < LR_COUNT(sound); at++) {
        assert_ok(*state, run(plan, stored(*state, sound[at], AS_CSR)));
        report = cells_report(plan);
        assert_false(has_warning(&report, "log-normalized"));
    }
}

/* The factors round nothing, since the knots of vst's loess depend on which means are equal. */
static void fractions_and_extreme_sizes_are_counts_too(void **state) {
    const double factors[] = {0.375, 0x1p40, 0x1p-40, 0x1p1006};
    table counts = count_table(80, 100, 6);
    for (int variant = 0; variant < 11; variant++) {
        begin_case("variant %d", variant);
        table y = affine_table(&counts, factors[variant / 3], 0);
        linrail_cells_options options = SMALL;
        options.recipe = 2 - variant % 3; /* the last lacks vst, whose variances would overflow */
        assert_workflow_of(*state, finished_cells(*state, options, &y, AS_CSR), &y);
        end_case();
    }
}

static void overflow_is_refused_or_avoided(void **state) {
    table counts = count_table(30, 40, 7);
    linrail_cells *plan = new_cells(*state, SMALL);
    table_row(&counts, 7)[3] = 1e200;
    linrail_status status = run(plan, stored(*state, &counts, AS_CSR));
    if (status == LINRAIL_OK)
        assert_sound(*state, plan, &counts);
    else
        assert_status(*state, status, LINRAIL_INVALID_INPUT);
    table_row(&counts, 7)[3] = table_row(&counts, 7)[4] = 1e308;
    assert_invalid(*state, run(plan, stored(*state, &counts, AS_CSR)), "cell 7");
}

static void empty_cells_and_constant_genes_stay_zero_with_warnings(void **state) {
    table counts = count_table(100, 80, 8);
    for (int64_t gene = 0; gene < 80; gene++)
        table_row(&counts, 0)[gene] = table_row(&counts, 50)[gene] = table_row(&counts, 99)[gene] =
            0;
    fill_table_column(&counts, 0, 0);
    fill_table_column(&counts, 79, 0);
    for (int variant = 0; variant < 6; variant++) {
        begin_case("variant %d", variant);
        linrail_cells_options options = {.recipe = variant / 2, .components = 5};
        linrail_cells *plan = finished_cells(
            *state, options, &counts, (storage){.is_sparse = variant % 2, .has_zeros = true});
        assert_workflow_of(*state, plan, &counts);
        assert_int_equal(cells_result(plan).pca->constant_columns, 2);
        linrail_report report = cells_report(plan);
        assert_int_equal(integer_figure(&report, "empty_cells"), 3);
        assert_int_equal(report.warning_count, 2);
        assert_true(has_warning(&report, "constant"));
        end_case();
    }
}

/* Equal cells; one count in each gene, so that all means are equal; and one count in all. */
static void degenerate_counts_give_no_nan(void **state) {
    for (int variant = 0; variant < 9; variant++) {
        begin_case("variant %d", variant);
        table counts = variant < 3 ? count_table(40, 40, 9) : zero_table(40, 40);
        for (int64_t cell = 0; cell < 40; cell++) {
            if (variant < 3)
                copy_table_row(&counts, cell, 0);
            else if (variant < 6 || cell == 5)
                table_row(&counts, cell)[cell] = 1;
        }
        linrail_cells_options options = {.recipe = variant % 3, .components = 3};
        assert_sound(*state, finished_cells(*state, options, &counts, AS_CSR), &counts);
        end_case();
    }
}

static void defaults_shrink_to_fit(void **state) {
    static const int shapes[][2] = {{2, 2}, {3, 30}, {12, 5}, {16, 3}, {60, 12}};
    for (int recipe = 0; recipe < 3; recipe++) {
        linrail_cells *plan = new_cells(*state, (linrail_cells_options){.recipe = recipe});
        for (size_t at = 0; at < LR_COUNT(shapes); at++) {
            begin_case("recipe %d, shape %zu", recipe, at);
            table counts = count_table(shapes[at][0], shapes[at][1], at);
            assert_ok(*state, run(plan, stored(*state, &counts, AS_CSR)));
            const linrail_cells_options *applied = cells_result(plan).options;
            assert_int_equal(applied->genes, counts.columns);
            assert_int_equal(applied->components, lr_min(counts.rows - 1, counts.columns));
            assert_int_equal(applied->k, lr_min(counts.rows - 1, 15));
            assert_sound(*state, plan, &counts);
            end_case();
        }
    }
}

static void given_numbers_do_not_shrink(void **state) {
    table counts = count_table(24, 60, 10);
    const linrail_rows *rows = stored(*state, &counts, AS_CSR);
    assert_invalid(*state, run(new_cells(*state, (linrail_cells_options){.k = 24}), rows), "23");
    assert_invalid(*state, run(new_cells(*state, (linrail_cells_options){.components = 24}), rows),
                   "23");
    assert_invalid(
        *state,
        run(new_cells(*state, (linrail_cells_options){.genes = 13, .components = 15}), rows), "13");
    assert_invalid(
        *state, run(new_cells(*state, (linrail_cells_options){.minimum_mean = 1e9}), rows), "mean");
    linrail_cells *plan =
        finished_cells(*state, (linrail_cells_options){.genes = 61}, &counts, AS_CSR);
    assert_int_equal(cells_result(plan).selected_genes, 60);
    linrail_report report = cells_report(plan);
    assert_true(has_warning(&report, "60"));
}

static void one_cell_or_no_gene_is_too_few(void **state) {
    table one = count_table(1, 40, 11);
    table counts = count_table(30, 40, 11);
    linrail_cells *plan = new_cells(*state, (linrail_cells_options){0});
    assert_invalid(*state, run(plan, stored(*state, &one, AS_CSR)), "cell");
    linrail_counts *view = counts_of(*state, &counts, AS_CSR);
    view->is_gene = SCRATCH(uint8_t, 40);
    assert_invalid(*state, linrail_cells_run(plan, view), "gene");
}

static void malformed_counts_are_refused(void **state) {
    table counts = count_table(30, 40, 12);
    linrail_cells *plan = new_cells(*state, SMALL);
    check_malformed_rows(*state, &counts, run, plan);
    check_malformed_rows(*state, &counts, project_30_cells, plan);
    table fewer = count_table(30, 39, 12);
    assert_invalid(*state, project_30_cells(plan, stored(*state, &fewer, AS_CSR)), "40");
}

static void bad_options_are_refused(void **state) {
    static const linrail_cells_options cases[] = {
        {.recipe = 3},        {.recipe = -1},           {.gene_score = 4}, {.scaling = 3},
        {.genes = -1},        {.components = -1},       {.k = -1},         {.target_sum = -1},
        {.target_sum = NAN},  {.target_sum = INFINITY}, {.clip = -1},      {.clip = NAN},
        {.minimum_mean = NAN}};
    for (size_t at = 0; at < LR_COUNT(cases); at++) {
        begin_case("case %zu", at);
        linrail_cells_options options = cases[at];
        options.struct_size = sizeof options;
        linrail_cells *plan = NULL;
        assert_status(*state, linrail_cells_create(*state, &options, &plan), LINRAIL_INVALID_INPUT);
        assert_null(plan);
        end_case();
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_count_is_refused_by_cell_and_gene),
        cmocka_unit_test(each_step_gives_the_names_of_a_bad_count),
        cmocka_unit_test(repeated_names_are_kept),
        cmocka_unit_test(scaled_data_gets_a_hint),
        cmocka_unit_test(log_normalized_data_gets_a_warning_and_counts_do_not),
        cmocka_unit_test(fractions_and_extreme_sizes_are_counts_too),
        cmocka_unit_test(overflow_is_refused_or_avoided),
        cmocka_unit_test(empty_cells_and_constant_genes_stay_zero_with_warnings),
        cmocka_unit_test(degenerate_counts_give_no_nan),
        cmocka_unit_test(defaults_shrink_to_fit),
        cmocka_unit_test(given_numbers_do_not_shrink),
        cmocka_unit_test(one_cell_or_no_gene_is_too_few),
        cmocka_unit_test(malformed_counts_are_refused),
        cmocka_unit_test(bad_options_are_refused),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
