#include "support/workflows.h"

#include <math.h>

static void destroy_plan(void *plan) {
    linrail_cells_destroy(plan);
}

linrail_cells *new_cells(linrail_context *context, linrail_cells_options options) {
    linrail_cells *plan = NULL;
    options.struct_size = sizeof options;
    assert_ok(context, linrail_cells_create(context, &options, &plan));
    defer(destroy_plan, plan);
    return plan;
}

linrail_counts *counts_of(linrail_context *context, const table *counts, storage form) {
    linrail_counts view = {sizeof view, .matrix = stored(context, counts, form)};
    return scratch_copy(&view, 1, sizeof view);
}

linrail_cells *finished_cells(linrail_context *context, linrail_cells_options options,
                              const table *counts, storage form) {
    linrail_cells *plan = new_cells(context, options);
    assert_ok(context, linrail_cells_run(plan, counts_of(context, counts, form)));
    return plan;
}

linrail_cells_result cells_result(const linrail_cells *plan) {
    linrail_cells_result result = {.struct_size = sizeof result};
    assert_int_equal(linrail_cells_get_result(plan, &result), LINRAIL_OK);
    return result;
}

linrail_report cells_report(linrail_cells *plan) {
    linrail_report report = {.struct_size = sizeof report};
    assert_int_equal(linrail_cells_report(plan, &report), LINRAIL_OK);
    return report;
}

table cells_scores(linrail_context *context, linrail_cells *plan) {
    linrail_cells_result result = cells_result(plan);
    const linrail_dense *view = blank_table(context, result.cells, result.options->components,
                                            (storage){.value_site = IN_DEVICE});
    assert_ok(context, linrail_cells_get_scores(plan, view));
    return table_in(context, view);
}

linrail_neighbors cells_neighbors(linrail_context *context, linrail_cells *plan) {
    linrail_cells_result result = cells_result(plan);
    linrail_neighbors view = blank_neighbors(context, result.cells, result.options->k, IN_DEVICE);
    assert_ok(context, linrail_cells_get_neighbors(plan, &view));
    return neighbors_in_host(context, &view);
}

static void assert_totals(const table *counts, const linrail_cells_result *result) {
    int64_t empty_cells = 0;
    for (int64_t cell = 0; cell < counts->rows; cell++) {
        double total = total_of(counts, cell);
        assert_near(result->totals[cell], total, 1e-14 * total);
        empty_cells += total == 0;
    }
    assert_int_equal(result->empty_cells, empty_cells);
}

/* Ranks follow the result's own scores, since rounding may part scores that are equal in theory. */
static void assert_ranks_and_selection(const linrail_cells_result *result, const double *plain) {
    int32_t *order = SCRATCH(int32_t, result->genes);
    for (int32_t gene = 0; gene < result->genes; gene++) {
        assert_in_range(result->ranks[gene], 0, result->genes - 1);
        order[result->ranks[gene]] = gene;
    }
    bool *is_selected = SCRATCH(bool, result->genes);
    int64_t count = 0;
    double previous = INFINITY;
    for (int64_t rank = 0; rank < result->genes; rank++) {
        int32_t gene = order[rank];
        double score = isnan(plain[gene]) ? -INFINITY : result->scores[gene];
        assert_int_equal(result->ranks[gene], rank);
        assert_true(score < previous || (score == previous && gene > order[rank - 1]));
        previous = score;
        is_selected[gene] =
            count < result->options->genes && result->means[gene] >= result->options->minimum_mean;
        count += is_selected[gene];
    }
    assert_int_equal(result->selected_genes, count);
    const int32_t *next = result->selected;
    for (int32_t gene = 0; gene < result->genes; gene++)
        if (is_selected[gene])
            assert_int_equal(*next++, gene);
}

void assert_genes_of(const table *counts, const linrail_cells_result *result) {
    const linrail_cells_options *options = result->options;
    assert_int_equal(result->cells, counts->rows);
    assert_int_equal(result->features, counts->columns);
    assert_int_equal(result->genes, counts->columns);
    assert_totals(counts, result);
    bool is_vst = options->gene_score == LINRAIL_SCORE_VST;
    bool is_binned = options->gene_score == LINRAIL_SCORE_BINNED;
    table values =
        is_vst ? *counts
               : plain_normalized(counts, options->target_sum, !is_binned && !options->skip_log);
    const column_facts *genes = facts_of_columns(&values);
    const double *plain = (is_vst      ? plain_vst
                           : is_binned ? plain_binned
                                       : plain_dispersion)(&values);
    for (int64_t gene = 0; gene < counts->columns; gene++) {
        double score = isnan(plain[gene]) ? 0 : plain[gene];
        assert_near(result->means[gene], genes[gene].mean, 1e-12 * genes[gene].mean);
        assert_near(result->variances[gene], genes[gene].variance, 1e-11 * genes[gene].variance);
        assert_near(result->scores[gene], score, 1e-9 * (is_binned + fabs(score)));
    }
    assert_ranks_and_selection(result, plain);
}

table selected_values(const table *counts, const linrail_cells_result *result) {
    table y = plain_normalized(counts, result->options->target_sum, !result->options->skip_log);
    return table_columns(&y, result->selected, result->selected_genes);
}

static void assert_graph_is_copied(linrail_context *context, linrail_cells *plan,
                                   const linrail_sparse *graph) {
    int64_t entries = cells_result(plan).graph_entries;
    int64_t *offsets = SCRATCH(int64_t, graph->rows + 1);
    int32_t *indices = SCRATCH(int32_t, entries);
    double *values = SCRATCH(double, entries);
    assert_int_equal(linrail_cells_copy_graph(plan, offsets, NULL, values), LINRAIL_INVALID_INPUT);
    assert_ok(context, linrail_cells_copy_graph(plan, offsets, indices, values));
    assert_int_equal(offsets[graph->rows], entries);
    assert_memory_equal(offsets, graph->offsets, (size_t)(graph->rows + 1) * sizeof *offsets);
    assert_memory_equal(indices, graph->indices, (size_t)entries * sizeof *indices);
    assert_memory_equal(values, graph->values, (size_t)entries * sizeof *values);
}

void assert_later_steps_of(linrail_context *context, linrail_cells *plan, const table *counts) {
    linrail_cells_result result = cells_result(plan);
    table y = selected_values(counts, &result);
    plain_pca expected = plain_pca_of(
        &y, (linrail_pca_options){.scale = result.options->scaling == LINRAIL_SCALING_UNIT,
                                  .clip = result.options->clip});
    assert_int_equal(result.pca->components, result.options->components);
    assert_is_pca(&expected, result.pca);
    table scores = cells_scores(context, plan);
    assert_are_scores(&y, result.pca, &scores);
    linrail_neighbors neighbors = cells_neighbors(context, plan);
    assert_are_nearest(&scores, NULL, LINRAIL_EUCLIDEAN, &neighbors);
    linrail_sparse *graph = sparse_output(context);
    assert_ok(context, linrail_cells_get_graph(plan, graph));
    assert_are_connectivities(&neighbors, graph);
    assert_graph_is_copied(context, plan, graph);
}

void assert_workflow_of(linrail_context *context, linrail_cells *plan, const table *counts) {
    linrail_cells_result result = cells_result(plan);
    assert_genes_of(counts, &result);
    assert_later_steps_of(context, plan, counts);
}
