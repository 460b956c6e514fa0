/* Reports, the order of calls, and runs that are disturbed. */
#include "support/plan_errands.h"
#include "support/workflows.h"

static const linrail_cells_options SMALL = {sizeof SMALL, .genes = 20, .components = 3, .k = 4};

static void assert_figures(linrail_cells *plan, const char *recipe, const char *score) {
    linrail_cells_result result = cells_result(plan);
    linrail_report report = cells_report(plan);
    assert_int_equal(integer_figure(&report, "cells"), 60);
    assert_int_equal(integer_figure(&report, "genes"), 90);
    assert_int_equal(integer_figure(&report, "selected_genes"), 20);
    assert_int_equal(integer_figure(&report, "other_features"), 0);
    assert_int_equal(integer_figure(&report, "empty_cells"), 0);
    assert_int_equal(integer_figure(&report, "components"), 3);
    assert_int_equal(integer_figure(&report, "k"), 4);
    assert_int_equal(integer_figure(&report, "unscreened_queries"), result.knn->unscreened_queries);
    assert_string_equal(text_figure(&report, "recipe"), recipe);
    assert_string_equal(text_figure(&report, "gene_score"), score);
    assert_string_equal(text_figure(&report, "pca_method"),
                        linrail_pca_method_name(result.pca->method));
    assert_string_equal(text_figure(&report, "screening"), result.knn->screening);
    assert_near(real_figure(&report, "residual"), result.pca->residual, 0);
    const double *ratios = result.pca->ratios;
    assert_near(real_figure(&report, "explained_variance"), ratios[0] + ratios[1] + ratios[2],
                1e-15);
}

static void the_report_has_the_stages_and_figures(void **state) {
    static const char *const stages[] = {"normalize", "genes", "pca", "knn", "graph"};
    static const char *const recipes[] = {"seurat", "scanpy", "cudacell"};
    static const char *const scores[] = {"vst", "seurat", "dispersion"};
    table counts = count_table(60, 90, 1);
    linrail_cells_options options = SMALL;
    for (; options.recipe < 3; options.recipe++) {
        linrail_cells *plan = finished_cells(*state, options, &counts, AS_CSR);
        assert_figures(plan, recipes[options.recipe], scores[options.recipe]);
        cells_scores(*state, plan);
        assert_ok(*state, linrail_cells_project(plan, counts_of(*state, &counts, AS_CSR),
                                                blank_table(*state, 60, 3, AS_DENSE)));
        linrail_report report = cells_report(plan);
        assert_ran_as_asked(&report);
        assert_int_equal(report.warning_count, 0);
        assert_int_equal(report.stage_count, 7);
        assert_true(has_stage(&report, "download") && has_stage(&report, "project"));
        for (size_t at = 0; at < LR_COUNT(stages); at++) {
            assert_string_equal(report.stages[at]->name, stages[at]);
            assert_string_equal(report.stages[at]->device, report.device);
        }
    }
    assert_null(linrail_recipe_name(3));
    assert_null(linrail_gene_score_name(4));
}

static void assert_has_no_run(linrail_context *context, linrail_cells *plan, const table *counts) {
    const linrail_dense *scores = blank_table(context, counts->rows, 3, AS_DENSE);
    linrail_neighbors neighbors = blank_neighbors(context, counts->rows, 4, IN_HOST);
    assert_invalid(context, linrail_cells_get_scores(plan, scores), "run");
    assert_invalid(context, linrail_cells_get_neighbors(plan, &neighbors), "run");
    assert_invalid(context, linrail_cells_get_graph(plan, sparse_output(context)), "run");
    assert_invalid(context, linrail_cells_project(plan, counts_of(context, counts, AS_CSR), scores),
                   "run");
    assert_null(cells_result(plan).pca);
    assert_null(cells_result(plan).knn);
}

static void results_need_a_whole_run_of_the_latest_counts(void **state) {
    table counts = count_table(60, 90, 2);
    table others = count_table(85, 70, 3);
    linrail_cells *plan = new_cells(*state, SMALL);
    assert_has_no_run(*state, plan, &counts);
    assert_int_equal(cells_result(plan).cells, 0);
    assert_null(cells_report(plan).device);
    assert_ok(*state, linrail_cells_run(plan, counts_of(*state, &counts, AS_CSR)));
    assert_ok(*state, linrail_cells_select_genes(plan, counts_of(*state, &others, AS_CSR)));
    assert_has_no_run(*state, plan, &others);
    assert_ok(*state, linrail_cells_run(plan, counts_of(*state, &others, AS_DENSE)));
    assert_workflow_of(*state, plan, &others);
    assert_ok(*state, linrail_cells_normalize(plan, counts_of(*state, &counts, AS_CSR),
                                              sparse_output(*state)));
    assert_has_no_run(*state, plan, &counts);
    assert_null(cells_result(plan).selected);
}

static void outputs_must_fit(void **state) {
    table counts = count_table(60, 90, 4);
    linrail_cells *plan = finished_cells(*state, SMALL, &counts, AS_CSR);
    linrail_counts *view = counts_of(*state, &counts, AS_CSR);
    for (int variant = 0; variant < 2; variant++) {
        const linrail_dense *scores = blank_table(*state, 59 + variant, 3 + variant, AS_DENSE);
        linrail_neighbors neighbors = blank_neighbors(*state, 59 + variant, 4 + variant, IN_HOST);
        assert_status(*state, linrail_cells_get_scores(plan, scores), LINRAIL_INVALID_INPUT);
        assert_status(*state, linrail_cells_project(plan, view, scores), LINRAIL_INVALID_INPUT);
        assert_status(*state, linrail_cells_get_neighbors(plan, &neighbors), LINRAIL_INVALID_INPUT);
    }
    assert_workflow_of(*state, plan, &counts);
}

static void null_pointers_are_refused(void **state) {
    table counts = count_table(60, 90, 5);
    linrail_cells *plan = finished_cells(*state, SMALL, &counts, AS_CSR);
    linrail_cells *idle = new_cells(*state, SMALL);
    linrail_counts *view = counts_of(*state, &counts, AS_CSR);
    linrail_cells_result result = {.struct_size = sizeof result};
    linrail_report report = {.struct_size = sizeof report};
    const linrail_status statuses[] = {linrail_cells_create(NULL, NULL, &(linrail_cells *){NULL}),
                                       linrail_cells_create(*state, NULL, NULL),
                                       linrail_cells_run(NULL, view),
                                       linrail_cells_run(idle, NULL),
                                       linrail_cells_normalize(NULL, view, NULL),
                                       linrail_cells_normalize(idle, view, NULL),
                                       linrail_cells_select_genes(NULL, view),
                                       linrail_cells_select_genes(idle, NULL),
                                       linrail_cells_get_scores(NULL, NULL),
                                       linrail_cells_get_scores(plan, NULL),
                                       linrail_cells_get_neighbors(NULL, NULL),
                                       linrail_cells_get_neighbors(plan, NULL),
                                       linrail_cells_get_graph(NULL, NULL),
                                       linrail_cells_get_graph(plan, NULL),
                                       linrail_cells_project(NULL, view, NULL),
                                       linrail_cells_project(plan, view, NULL),
                                       linrail_cells_get_result(NULL, &result),
                                       linrail_cells_get_result(plan, NULL),
                                       linrail_cells_report(NULL, &report),
                                       linrail_cells_report(plan, NULL)};
    for (size_t at = 0; at < LR_COUNT(statuses); at++)
        assert_int_equal(statuses[at], LINRAIL_INVALID_INPUT);
    linrail_cells_destroy(NULL);
}

static void check_each_recipe(linrail_context *context, void (*check)(errand, linrail_context *)) {
    static const int forms[] = {14, 19, 3};
    table counts = count_table(30, 50, 6);
    linrail_cells_options options = SMALL;
    for (; options.recipe < 3; options.recipe++) {
        begin_case("recipe %d", options.recipe);
        storage form = listed_storage(forms[options.recipe]);
        check(cells_errand(&options, stored(context, &counts, form)), context);
        end_case();
    }
}

static void each_allocation_may_fail(void **state) {
    check_each_recipe(*state, check_failing_allocations);
}

static void a_memory_limit_gives_a_clean_failure_or_the_same_bits(void **state) {
    check_each_recipe(*state, check_memory_limits);
}

static void work_can_be_cancelled(void **state) {
    check_each_recipe(*state, check_cancellation);
}

static void each_read_may_fail(void **state) {
    table counts = count_table(30, 50, 7);
    check_failing_reads(cells_errand(&SMALL, stored(*state, &counts, listed_storage(19))), *state);
}

static void neither_threads_nor_the_cuts_of_a_source_change_a_bit(void **state) {
    table counts = count_table(2100, 200, 8);
    linrail_cells_options options = {sizeof options, .genes = 70, .components = 6};
    for (; options.recipe < 3; options.recipe++) {
        begin_case("recipe %d", options.recipe);
        storage form = {.is_sparse = options.recipe != 1};
        errand whole = cells_errand(&options, stored(*state, &counts, form));
        check_thread_counts(whole);
        form.chunk_rows = 1 + 300 * options.recipe;
        assert_int_equal(digest_of(cells_errand(&options, stored(*state, &counts, form)), *state),
                         digest_of(whole, *state));
        end_case();
    }
}

/* Gives the same chunk again and again. */
typedef struct repeater {
    const linrail_sparse *chunk;
    int passes;
} repeater;

static int repeat_chunk(void *data, int64_t first_row, linrail_chunk *chunk) {
    repeater *source = data;
    source->passes += first_row == 0;
    chunk->sparse = source->chunk;
    return 0;
}

/* As CSR the counts take over 200 MB. */
static void counts_that_do_not_fit_are_read_again_for_the_same_bits(void **state) {
    table part = count_table(250, 9000, 9);
    part = affine_table(&part, 1, 1);
    repeater data = {stored(*state, &part, AS_CSR)->sparse, 0};
    linrail_source source = {sizeof source, repeat_chunk, &data};
    linrail_rows rows = {sizeof rows, .source = &source, 8 * part.rows, part.columns};
    linrail_counts counts = {sizeof counts, .matrix = &rows};
    table scores[2];
    for (int is_limited = 0; is_limited <= 1; is_limited++) {
        linrail_context *context = is_limited ? limited_context(200 << 20) : *state;
        linrail_cells *plan = new_cells(context, SMALL);
        data.passes = 0;
        assert_ok(context, linrail_cells_run(plan, &counts));
        assert_int_equal(data.passes > 1, is_limited);
        scores[is_limited] = cells_scores(context, plan);
        linrail_report report = report_of_context(context);
        assert_true(has_stage(&report, "read"));
    }
    assert_same_table(&scores[0], &scores[1]);
}

static void one_call_gives_what_a_plan_gives(void **state) {
    table counts = count_table(60, 90, 1);
    linrail_cells *plan = finished_cells(*state, SMALL, &counts, AS_CSR);
    const linrail_counts *input = counts_of(*state, &counts, AS_CSR);
    linrail_cells_options options = {sizeof options, .genes = SMALL.genes};
    const linrail_dense *scores = blank_table(*state, 60, SMALL.components, AS_DENSE);
    linrail_neighbors neighbors = blank_neighbors(*state, 60, SMALL.k, IN_HOST);
    linrail_sparse graph = {.struct_size = sizeof graph};
    linrail_cells_result result = {.struct_size = sizeof result};
    assert_ok(*state,
              linrail_embed_cells(*state, &options, input, scores, &neighbors, &graph, &result));
    int64_t entries = ((const int64_t *)graph.offsets)[60];
    linrail_sparse_free(*state, &graph);
    table found[] = {table_in(*state, scores), cells_scores(*state, plan)};
    linrail_neighbors planned = cells_neighbors(*state, plan);
    assert_same_table(&found[0], &found[1]);
    assert_same_neighbors(&neighbors, &planned);
    assert_int_equal(entries, cells_result(plan).graph_entries);
    assert_int_equal(result.graph_entries, entries);
    assert_int_equal(result.selected_genes, SMALL.genes);
    assert_true(!result.options && !result.totals && !result.pca);
    assert_ok(*state, linrail_embed_cells(*state, NULL, input, NULL, NULL, NULL, NULL));
    assert_status(*state, linrail_embed_cells(*state, NULL, NULL, NULL, NULL, NULL, &result),
                  LINRAIL_INVALID_INPUT);
    assert_int_equal(result.cells, 0);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(the_report_has_the_stages_and_figures),
        cmocka_unit_test(results_need_a_whole_run_of_the_latest_counts),
        cmocka_unit_test(outputs_must_fit),
        cmocka_unit_test(null_pointers_are_refused),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(a_memory_limit_gives_a_clean_failure_or_the_same_bits),
        cmocka_unit_test(work_can_be_cancelled),
        cmocka_unit_test(each_read_may_fail),
        cmocka_unit_test(neither_threads_nor_the_cuts_of_a_source_change_a_bit),
        cmocka_unit_test(counts_that_do_not_fit_are_read_again_for_the_same_bits),
        cmocka_unit_test(one_call_gives_what_a_plan_gives),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
