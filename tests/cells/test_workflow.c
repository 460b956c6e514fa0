/* The recipes, options and steps of the workflow, against their plain versions. */
#include <math.h>
#include <string.h>

#include "support/workflows.h"

static void assert_applied(const linrail_cells_options *applied, linrail_gene_score score,
                           linrail_scaling scaling, double clip, int64_t components) {
    assert_int_equal(applied->gene_score, score);
    assert_int_equal(applied->scaling, scaling);
    assert_true(applied->clip == clip);
    assert_int_equal(applied->components, components);
}

static void check_run(linrail_context *context, const table *counts, linrail_cells_options options,
                      storage form) {
    assert_workflow_of(context, finished_cells(context, options, counts, form), counts);
}

static void each_recipe_with_its_defaults(void **state) {
    table counts = count_table(testing_gpu() ? 600 : 130, 2100, 1);
    const linrail_cells_options *applied[3];
    for (int recipe = 0; recipe < 3; recipe++) {
        linrail_cells *plan =
            finished_cells(*state, (linrail_cells_options){.recipe = recipe}, &counts, AS_CSR);
        assert_workflow_of(*state, plan, &counts);
        applied[recipe] = cells_result(plan).options;
        assert_int_equal(applied[recipe]->recipe, recipe);
        assert_int_equal(cells_result(plan).selected_genes, 2000);
        assert_int_equal(applied[recipe]->k, 15);
        assert_true(applied[recipe]->target_sum == 1e4);
    }
    assert_applied(applied[0], LINRAIL_SCORE_VST, LINRAIL_SCALING_UNIT, 10, 50);
    assert_applied(applied[1], LINRAIL_SCORE_BINNED, LINRAIL_SCALING_NONE, INFINITY, 50);
    assert_applied(applied[2], LINRAIL_SCORE_DISPERSION, LINRAIL_SCALING_UNIT, INFINITY, 30);
}

static void each_score_with_each_scaling_and_without_the_log(void **state) {
    table counts = count_table(300, 200, 2);
    fill_table_column(&counts, 17, 0);
    for (int variant = 0; variant < 12; variant++) {
        begin_case("variant %d", variant);
        linrail_cells_options options = {.gene_score = 1 + variant / 4,
                                         .scaling = 1 + variant % 2,
                                         .skip_log = variant / 2 % 2,
                                         .genes = 70,
                                         .components = 6};
        linrail_cells *plan = finished_cells(*state, options, &counts, AS_CSR);
        assert_applied(cells_result(plan).options, options.gene_score, options.scaling,
                       options.scaling == LINRAIL_SCALING_UNIT ? 10 : INFINITY, 6);
        assert_int_equal(cells_result(plan).options->skip_log, options.skip_log);
        assert_int_equal(cells_result(plan).selected_genes, 70);
        assert_workflow_of(*state, plan, &counts);
        end_case();
    }
}

static void options_override_a_recipe(void **state) {
    table counts = count_table(testing_gpu() ? 5000 : 400, 150, 3);
    for (int recipe = 0; recipe < 3; recipe++) {
        linrail_cells_options options = {.recipe = recipe,
                                         .skip_screening = recipe == 1,
                                         .genes = 40,
                                         .components = 9,
                                         .k = 4,
                                         .target_sum = 37.5,
                                         .clip = recipe == 0 ? INFINITY : 2,
                                         .minimum_mean = 0.05};
        linrail_cells *plan = finished_cells(*state, options, &counts, AS_CSR);
        linrail_cells_result result = cells_result(plan);
        assert_true(result.options->target_sum == 37.5 && result.options->clip == options.clip &&
                    result.options->minimum_mean == 0.05);
        assert_int_equal(result.selected_genes, 40);
        assert_int_equal(result.pca->components, 9);
        assert_int_equal(result.knn->k, 4);
        if (options.skip_screening)
            assert_string_equal(result.knn->screening, "none");
        assert_workflow_of(*state, plan, &counts);
    }
}

static void a_minimum_mean_may_leave_fewer_genes(void **state) {
    table counts = count_table(200, 150, 4);
    linrail_cells *plan = finished_cells(
        *state, (linrail_cells_options){.genes = 100, .minimum_mean = 2}, &counts, AS_CSR);
    assert_in_range(cells_result(plan).selected_genes, 2, 49);
    assert_workflow_of(*state, plan, &counts);
}

static void every_storage_gives_the_results(void **state) {
    table counts = count_table(90, 130, 5);
    for (int form = 0; form < STORAGE_COUNT; form++) {
        for (int recipe = 0; recipe < 3; recipe++) {
            begin_case("storage %d, recipe %d", form, recipe);
            check_run(*state, &counts,
                      (linrail_cells_options){.recipe = recipe, .genes = 30, .components = 5},
                      listed_storage(form));
            end_case();
        }
    }
}

/* On the CPU, the neighbors of so many cells would take too long. */
static void cells_of_several_slabs(void **state) {
    table counts = count_table(66000, 24, 6);
    for (int recipe = 0; recipe < 3; recipe++) {
        begin_case("recipe %d", recipe);
        linrail_cells *plan =
            new_cells(*state, (linrail_cells_options){.recipe = recipe, .genes = 12, .k = 5});
        linrail_counts *view = counts_of(*state, &counts, (storage){.is_sparse = recipe != 1});
        assert_ok(*state,
                  (testing_gpu() ? linrail_cells_run : linrail_cells_select_genes)(plan, view));
        linrail_cells_result result = cells_result(plan);
        assert_genes_of(&counts, &result);
        if (testing_gpu())
            assert_later_steps_of(*state, plan, &counts);
        end_case();
    }
}

static void as_many_features_as_a_genome_has(void **state) {
    table counts = count_table(30, 36601, 7);
    for (int recipe = 1; recipe < 3; recipe++)
        check_run(*state, &counts,
                  (linrail_cells_options){.recipe = recipe, .genes = 100, .components = 5},
                  listed_storage(recipe == 1 ? 10 : 13));
}

/* Every gene stands three times, so that 31 genes end within a tie. */
static void ties_go_by_position_and_exactly_n_genes_are_taken(void **state) {
    table base = count_table(150, 100, 8);
    int32_t *columns = SCRATCH(int32_t, 300);
    for (int32_t gene = 0; gene < 300; gene++)
        columns[gene] = gene % 100;
    table counts = table_columns(&base, columns, 300);
    for (int score = 1; score <= LINRAIL_SCORE_DISPERSION; score++) {
        linrail_cells *plan =
            new_cells(*state, (linrail_cells_options){.gene_score = score, .genes = 31});
        assert_ok(*state, linrail_cells_select_genes(plan, counts_of(*state, &counts, AS_CSR)));
        linrail_cells_result result = cells_result(plan);
        assert_int_equal(result.selected_genes, 31);
        for (int32_t gene = 0; gene < 200; gene++) {
            assert_near(result.scores[gene], result.scores[gene + 100], 0);
            assert_true(result.ranks[gene] < result.ranks[gene + 100]);
        }
        for (int at = 0; at < 31; at++)
            assert_in_range(result.ranks[result.selected[at]], 0, 30);
    }
}

static table normalized_by(linrail_context *context, linrail_cells *plan, const table *shape,
                           const linrail_counts *counts) {
    linrail_sparse *csr = sparse_output(context);
    assert_ok(context, linrail_cells_normalize(plan, counts, csr));
    assert_is_sorted_csr(csr, shape->rows, shape->columns);
    table y = zero_table(shape->rows, shape->columns);
    const int64_t *offsets = csr->offsets;
    for (int64_t cell = 0; cell < y.rows; cell++) {
        for (int64_t at = offsets[cell]; at < offsets[cell + 1]; at++) {
            double value = ((const double *)csr->values)[at];
            assert_true(value > 0);
            table_row(&y, cell)[((const int32_t *)csr->indices)[at]] = value;
        }
    }
    return y;
}

static void assert_close_tables(const table *found, const table *expected, double share) {
    for (int64_t at = 0; at < table_size(expected); at++)
        assert_near(found->values[at], expected->values[at], share * fabs(expected->values[at]));
}

static void normalization_alone(void **state) {
    table small = count_table(70, 90, 9);
    table tall = count_table(66000, 5, 9);
    for (int form = 0; form <= STORAGE_COUNT; form++) {
        begin_case("storage %d", form);
        const table *counts = form < STORAGE_COUNT ? &small : &tall;
        linrail_cells_options options = {.skip_log = form % 2, .target_sum = form % 3 * 50};
        linrail_cells *plan = new_cells(*state, options);
        table y = normalized_by(*state, plan, counts,
                                counts_of(*state, counts, listed_storage(form % STORAGE_COUNT)));
        table expected =
            plain_normalized(counts, form % 3 ? options.target_sum : 1e4, !options.skip_log);
        assert_close_tables(&y, &expected, 1e-15);
        linrail_cells_result result = cells_result(plan);
        assert_near(result.totals[69], total_of(counts, 69), 0);
        assert_int_equal(result.selected_genes, 0);
        assert_null(result.pca);
        end_case();
    }
}

static void the_steps_alone_equal_the_whole(void **state) {
    table counts = count_table(300, 200, 10);
    linrail_cells_options options = {.genes = 60, .components = 8};
    linrail_cells *whole = finished_cells(*state, options, &counts, AS_CSR);
    linrail_cells *steps = new_cells(*state, options);
    table y = normalized_by(*state, steps, &counts, counts_of(*state, &counts, AS_CSR));
    assert_ok(*state, linrail_cells_select_genes(steps, counts_of(*state, &counts, AS_CSR)));
    linrail_cells_result genes = cells_result(steps);
    assert_null(genes.pca);
    assert_null(genes.knn);
    assert_memory_equal(genes.scores, cells_result(whole).scores, 200 * sizeof(double));
    assert_memory_equal(genes.selected, cells_result(whole).selected, 60 * sizeof(int32_t));
    y = table_columns(&y, genes.selected, 60);
    linrail_pca *pca =
        new_pca(*state, (linrail_pca_options){.components = 8, .scale = 1, .clip = 10});
    assert_ok(*state, linrail_pca_fit(pca, stored(*state, &y, AS_CSR)));
    table scores = pca_scores(*state, pca, AS_DENSE);
    table theirs = cells_scores(*state, whole);
    for (int64_t at = 0; at < table_size(&scores); at++)
        assert_near(scores.values[at], theirs.values[at], 1e-9);
    linrail_knn *knn = fitted_knn(*state, (linrail_knn_options){0}, &theirs, AS_DENSE);
    linrail_neighbors alone = nearest(*state, knn, NULL, AS_DENSE, 15);
    linrail_neighbors together = cells_neighbors(*state, whole);
    assert_same_neighbors(&alone, &together);
}

static table projected(linrail_context *context, linrail_cells *plan, const linrail_counts *counts,
                       int64_t cells, storage form) {
    const linrail_dense *view =
        blank_table(context, cells, cells_result(plan).pca->components, form);
    assert_ok(context, linrail_cells_project(plan, counts, view));
    return table_in(context, view);
}

static void new_cells_are_projected(void **state) {
    table counts = count_table(200, 150, 11);
    table others = count_table(41, 150, 12);
    for (int64_t gene = 0; gene < 150; gene++)
        table_row(&others, 40)[gene] = 0;
    linrail_cells *plan = finished_cells(
        *state, (linrail_cells_options){.genes = 50, .components = 7, .clip = 3}, &counts, AS_CSR);
    for (int form = 0; form < STORAGE_COUNT; form++) {
        begin_case("storage %d", form);
        storage output = {.is_by_columns = form % 2, .gap = form % 4, .value_site = form % 3};
        table scores =
            projected(*state, plan, counts_of(*state, &others, listed_storage(form)), 41, output);
        linrail_cells_result result = cells_result(plan);
        table y = selected_values(&others, &result);
        assert_are_scores(&y, result.pca, &scores);
        end_case();
    }
    table own = cells_scores(*state, plan);
    table again = projected(*state, plan, counts_of(*state, &counts, AS_CSR), 200, AS_DENSE);
    assert_same_table(&again, &own);
    assert_workflow_of(*state, plan, &counts);
}

static void a_projection_drops_only_the_last_ones_warnings(void **state) {
    table counts = count_table(200, 150, 11);
    memset(table_row(&counts, 199), 0, 150 * sizeof *counts.values);
    linrail_cells *plan = finished_cells(
        *state, (linrail_cells_options){.genes = 50, .components = 7}, &counts, AS_CSR);
    linrail_report report = {.struct_size = sizeof report};
    assert_ok(*state, linrail_cells_report(plan, &report));
    int32_t of_the_run = report.warning_count;
    for (int64_t empty = 0; empty <= 20; empty++) {
        table others = count_table(20, 150, 12);
        if (empty < 20)
            memset(table_row(&others, empty), 0, 150 * sizeof *others.values);
        projected(*state, plan, counts_of(*state, &others, AS_CSR), 20, AS_DENSE);
        assert_ok(*state, linrail_cells_report(plan, &report));
        assert_int_equal(report.warning_count, of_the_run + (empty < 20));
    }
    assert_true(has_warning(&report, "empty cells"));
}

/* Every fourth feature is an antibody with far more counts than any gene. */
static void check_other_features(linrail_context *context, int recipe, storage form) {
    table counts = count_table(120, 160, 13);
    uint8_t *is_gene = SCRATCH(uint8_t, 160);
    int32_t *genes = SCRATCH(int32_t, 120);
    for (int32_t gene = 0; gene < 120; gene++) {
        genes[gene] = gene + gene / 3 + 1;
        is_gene[genes[gene]] = 1 + gene % 2;
    }
    for (int64_t at = 0; at < table_size(&counts); at += 4)
        counts.values[at] *= 1000;
    table alone = table_columns(&counts, genes, 120);
    linrail_cells_options options = {.recipe = recipe, .genes = 40, .components = 5};
    linrail_cells_result expected = cells_result(finished_cells(context, options, &alone, form));
    linrail_counts *view = counts_of(context, &counts, form);
    view->is_gene = is_gene;
    linrail_cells *plan = new_cells(context, options);
    assert_ok(context, linrail_cells_run(plan, view));
    linrail_cells_result result = cells_result(plan);
    assert_int_equal(result.features, 160);
    assert_int_equal(result.genes, 120);
    assert_memory_equal(result.totals, expected.totals, 120 * sizeof(double));
    for (int64_t at = 0; at < 120; at++) {
        int64_t other = at / 3 * 4;
        assert_near(result.scores[genes[at]], expected.scores[at], 1e-10);
        assert_int_equal(result.selected[at % 40], genes[expected.selected[at % 40]]);
        assert_int_equal(result.ranks[other], -1);
        assert_true(!result.means[other] && !result.variances[other] && !result.scores[other]);
    }
    linrail_report report = cells_report(plan);
    assert_int_equal(integer_figure(&report, "other_features"), 40);
    assert_true(has_warning(&report, "40"));
    for (int64_t at = 0; at < table_size(&counts); at += 4)
        counts.values[at] = 0;
    assert_later_steps_of(context, plan, &counts);
    view->is_gene = NULL;
    is_gene[1] = 0; /* the plan has its own copy */
    table own = cells_scores(context, plan);
    table again = projected(context, plan, view, 120, AS_DENSE);
    assert_same_table(&again, &own);
    is_gene[1] = 1;
    view->is_gene = is_gene;
    table y = normalized_by(context, plan, &counts, view);
    table plain = plain_normalized(&counts, 1e4, true);
    assert_close_tables(&y, &plain, 1e-15);
}

static void other_features_are_left_out_before_totals(void **state) {
    for (int variant = 0; variant < 6; variant++) {
        begin_case("variant %d", variant);
        check_other_features(*state, variant / 2, (storage){.is_sparse = variant % 2});
        end_case();
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(each_recipe_with_its_defaults),
        cmocka_unit_test(each_score_with_each_scaling_and_without_the_log),
        cmocka_unit_test(options_override_a_recipe),
        cmocka_unit_test(a_minimum_mean_may_leave_fewer_genes),
        cmocka_unit_test(every_storage_gives_the_results),
        cmocka_unit_test(cells_of_several_slabs),
        cmocka_unit_test(as_many_features_as_a_genome_has),
        cmocka_unit_test(ties_go_by_position_and_exactly_n_genes_are_taken),
        cmocka_unit_test(normalization_alone),
        cmocka_unit_test(the_steps_alone_equal_the_whole),
        cmocka_unit_test(new_cells_are_projected),
        cmocka_unit_test(a_projection_drops_only_the_last_ones_warnings),
        cmocka_unit_test(other_features_are_left_out_before_totals),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
