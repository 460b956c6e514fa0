/* The single-cell workflow. Operands come with cells as their rows. */
#include "entries.h"
#include "values.h"

static const char *const *names_view(SEXP names, int64_t count) {
    if (TYPEOF(names) != STRSXP || XLENGTH(names) != count)
        return NULL;
    const SEXP *strings = STRING_PTR_RO(names);
    const char **texts = (const char **)R_alloc((size_t)count, sizeof *texts);
    for (int64_t name = 0; name < count; name++)
        texts[name] = CHAR(strings[name]);
    return texts;
}

static linrail_counts counts_view(SEXP operand) {
    linrail_counts counts = {.struct_size = sizeof counts, .matrix = rows_view(operand)};
    const int *dim = INTEGER_RO(element(operand, "dim"));
    SEXP is_gene = element(operand, "is_gene");
    if (is_gene != R_NilValue && XLENGTH(is_gene) != dim[1])
        refuse("`is_gene` must have one value for each of the %d features", dim[1]);
    counts.is_gene = is_gene == R_NilValue ? NULL : RAW(is_gene);
    counts.cell_names = names_view(element(operand, "row_names"), dim[0]);
    counts.feature_names = names_view(element(operand, "column_names"), dim[1]);
    return counts;
}

static linrail_cells_result result_of(const handle *plan) {
    linrail_cells_result result = {.struct_size = sizeof result};
    linrail_cells_get_result(plan->cells, &result);
    return result;
}

SEXP cells_parameters(SEXP owner) {
    const linrail_cells_options *applied = result_of(handle_of(owner, CELLS)).options;
    record fields = begin_record(11);
    add(&fields, "recipe", text_or_na(linrail_recipe_name(applied->recipe)));
    add_number(&fields, "target_sum", applied->target_sum);
    add(&fields, "log", Rf_ScalarLogical(!applied->skip_log));
    add(&fields, "gene_score", text_or_na(linrail_gene_score_name(applied->gene_score)));
    add_number(&fields, "genes", (double)applied->genes);
    add_number(&fields, "minimum_mean", applied->minimum_mean);
    add(&fields, "scale", Rf_ScalarLogical(applied->scaling == LINRAIL_SCALING_UNIT));
    add_number(&fields, "clip", applied->clip);
    add_number(&fields, "components", (double)applied->components);
    add_number(&fields, "k", (double)applied->k);
    add(&fields, "screening", Rf_ScalarLogical(!applied->skip_screening));
    return end_record(&fields);
}

SEXP cells_normalize(SEXP owner, SEXP matrix) {
    handle *plan = handle_of(owner, CELLS);
    linrail_counts counts = counts_view(matrix);
    linrail_sparse_free(plan->context, &plan->delivered);
    begin_call(plan);
    linrail_status status = linrail_cells_normalize(plan->cells, &counts, &plan->delivered);
    end_call(plan);
    return conclude(plan, status, status == LINRAIL_OK ? take_delivered(plan) : R_NilValue);
}

SEXP cells_run(SEXP owner, SEXP matrix, SEXP whole) {
    handle *plan = handle_of(owner, CELLS);
    linrail_counts counts = counts_view(matrix);
    bool is_whole = Rf_asLogical(whole);
    begin_call(plan);
    linrail_status status = is_whole ? linrail_cells_run(plan->cells, &counts)
                                     : linrail_cells_select_genes(plan->cells, &counts);
    end_call(plan);
    return conclude(plan, status, R_NilValue);
}

SEXP cells_statistics(SEXP owner) {
    linrail_cells_result result = result_of(handle_of(owner, CELLS));
    record fields = begin_record(6);
    add(&fields, "totals", copy_numbers(result.totals, result.cells));
    add(&fields, "means", copy_numbers(result.means, result.features));
    add(&fields, "variances", copy_numbers(result.variances, result.features));
    add(&fields, "scores", copy_numbers(result.scores, result.features));
    add(&fields, "ranks", copy_positions(result.ranks, result.features));
    add(&fields, "selected", copy_positions(result.selected, result.selected_genes));
    return end_record(&fields);
}

static span span_of(SEXP vector) {
    size_t length = (size_t)XLENGTH(vector);
    return TYPEOF(vector) == INTSXP ? (span){INTEGER(vector), length * sizeof(int)}
                                    : (span){REAL(vector), length * sizeof(double)};
}

static void touch_results(const linrail_cells_result *result, SEXP scores, SEXP neighbors,
                          const sparse_slots *graph, int64_t *offsets, int threads) {
    size_t entries = (size_t)result->graph_entries;
    size_t starts = (size_t)result->cells + 1;
    const span arrays[] = {span_of(scores),
                           {graph->values, entries * sizeof *graph->values},
                           span_of(element(neighbors, "distances")),
                           {graph->indices, entries * sizeof *graph->indices},
                           span_of(element(neighbors, "indices")),
                           {offsets, starts * sizeof *offsets},
                           {graph->starts, starts * sizeof *graph->starts}};
    touch_arrays(arrays, sizeof arrays / sizeof *arrays, threads);
}

SEXP cells_embedding(SEXP owner) {
    handle *plan = handle_of(owner, CELLS);
    linrail_cells_result result = result_of(plan);
    if (!result.knn)
        refuse("the plan has no results, since its latest run failed");
    int threads = copying_threads(plan);
    linrail_dense scores;
    record fields = begin_record(4);
    SEXP score_matrix = add(
        &fields, "scores", new_output(result.cells, result.pca->components, plan->scalar, &scores));
    add(&fields, "model", pca_model(result.pca));
    SEXP neighbors = add(&fields, "neighbors", new_neighbors(result.cells, result.knn->k));
    /* The scores' array serves the neighbors first, which saves touching fresh pages. */
    linrail_neighbors found = neighbors_scratch(result.cells, result.knn->k, score_matrix);
    sparse_slots graph;
    add(&fields, "graph", new_sparse(result.cells, result.cells, result.graph_entries, &graph));
    int64_t *offsets = (int64_t *)R_alloc((size_t)result.cells + 1, sizeof *offsets);
    touch_results(&result, score_matrix, neighbors, &graph, offsets, threads);
    begin_call(plan);
    linrail_status status = linrail_cells_get_neighbors(plan->cells, &found);
    if (status == LINRAIL_OK) {
        fill_neighbors(neighbors, &found, threads);
        status = linrail_cells_get_scores(plan->cells, &scores);
    }
    if (status == LINRAIL_OK)
        status = linrail_cells_copy_graph(plan->cells, offsets, graph.indices, graph.values);
    end_call(plan);
    if (status == LINRAIL_OK)
        fill_starts(&graph, offsets, result.cells);
    return conclude(plan, status, end_record(&fields));
}

SEXP cells_project(SEXP owner, SEXP matrix) {
    handle *plan = handle_of(owner, CELLS);
    linrail_counts counts = counts_view(matrix);
    const linrail_pca_result *model = result_of(plan).pca;
    int64_t cells = INTEGER_ELT(element(matrix, "dim"), 0);
    linrail_dense scores;
    SEXP result = PROTECT(new_output(cells, model ? model->components : 0, plan->scalar, &scores));
    begin_call(plan);
    linrail_status status = linrail_cells_project(plan->cells, &counts, &scores);
    end_call(plan);
    UNPROTECT(1);
    return conclude(plan, status, result);
}
