/* The workflow's results, under the names and in the forms that scanpy gives its own. */
#include <stdio.h>

#include "h5ad.h"

static void put_scalar(lr_h5ad *writer, const char *parent, const char *name, lr_element_type type,
                       const void *value) {
    lr_put(writer, (lr_element){parent, name, type, 0, {0}, value});
}

static void put_text(lr_h5ad *writer, const char *parent, const char *name, const char *text) {
    put_scalar(writer, parent, name, LR_ELEMENT_STRING, &text);
}

static void put_count(lr_h5ad *writer, const char *parent, const char *name, int64_t count) {
    put_scalar(writer, parent, name, LR_ELEMENT_INT64, &count);
}

static void put_real(lr_h5ad *writer, const char *parent, const char *name, double real) {
    put_scalar(writer, parent, name, LR_ELEMENT_FLOAT64, &real);
}

static void put_flag(lr_h5ad *writer, const char *parent, const char *name, bool flag) {
    put_scalar(writer, parent, name, LR_ELEMENT_BOOLEAN, &flag);
}

static void put_reals(lr_h5ad *writer, const char *parent, const char *name, int64_t count,
                      const double *reals) {
    lr_put(writer, (lr_element){parent, name, LR_ELEMENT_FLOAT64, 1, {count}, reals});
}

static void put_dictionary(lr_h5ad *writer, const char *parent, const char *name) {
    put_scalar(writer, parent, name, LR_ELEMENT_DICTIONARY, NULL);
}

/* One item for each row of var, and for the loadings one row. */
typedef struct gene_columns {
    bool *is_selected;
    int32_t *ranks;
    double *means;
    double *variances;
    double *dispersions;
    double *scores;
    double *loadings;
} gene_columns;

static linrail_status gather_genes(lr_h5ad *writer, const linrail_cells_result *result,
                                   gene_columns *columns) {
    lr_pool *pool = &writer->task->pool;
    const lr_feature_set *set = &writer->variables;
    int64_t components = result->pca->components;
    *columns = (gene_columns){.is_selected = LR_ZEROS(pool, bool, set->count),
                              .ranks = LR_NEW(pool, int32_t, set->count),
                              .means = LR_NEW(pool, double, set->count),
                              .variances = LR_NEW(pool, double, set->count),
                              .dispersions = LR_NEW(pool, double, set->count),
                              .scores = LR_NEW(pool, double, set->count),
                              .loadings = LR_ZEROS(pool, double, set->count *components)};
    LR_TRY(lr_failure(pool->context));
    bool is_binned = result->options->gene_score == LINRAIL_SCORE_BINNED;
    for (int64_t row = 0; row < set->count; row++) {
        int32_t feature = set->features[row];
        double mean = result->means[feature];
        double variance = result->variances[feature];
        columns->ranks[row] = result->ranks[feature];
        columns->means[row] = is_binned ? log1p(mean) : mean;
        columns->variances[row] = variance;
        columns->dispersions[row] = variance > 0 && mean > 0 ? log(variance / mean) : 0;
        columns->scores[row] = result->scores[feature];
    }
    for (int64_t gene = 0; gene < result->selected_genes; gene++) {
        int64_t row = set->positions[result->selected[gene]];
        if (row < 0)
            return LR_FAIL(pool->context, LINRAIL_INVALID_INPUT,
                           "the plan selected a feature that is not one of the file's genes; run "
                           "it on linrail_counts_of(file)");
        columns->is_selected[row] = true;
        memcpy(columns->loadings + row * components, result->pca->loadings + gene * components,
               (size_t)components * sizeof(double));
    }
    return LINRAIL_OK;
}

static void warn_if_stale(lr_h5ad *writer, const char *var, const char *column) {
    if (writer->plugin->has(writer->output, var, column))
        LR_WARN_OF_INPUT(writer,
                         "%s/%s is left from an earlier analysis, and does not go with the new "
                         "means and selection",
                         var, column);
}

/* scanpy's plot needs both columns of dispersions, even for a score that is not normalized. */
static void put_gene_scores(lr_h5ad *writer, linrail_gene_score score, const gene_columns *columns,
                            const char *var) {
    int64_t count = writer->variables.count;
    if (score == LINRAIL_SCORE_VST) {
        put_reals(writer, var, "variances_norm", count, columns->scores);
        warn_if_stale(writer, var, "dispersions");
        warn_if_stale(writer, var, "dispersions_norm");
        return;
    }
    put_reals(writer, var, "dispersions", count,
              score == LINRAIL_SCORE_BINNED ? columns->dispersions : columns->scores);
    put_reals(writer, var, "dispersions_norm", count, columns->scores);
    warn_if_stale(writer, var, "variances_norm");
}

static void put_genes(lr_h5ad *writer, const linrail_cells_result *result,
                      const gene_columns *columns, const char *var, const char *varm) {
    int64_t count = writer->variables.count;
    lr_put(
        writer,
        (lr_element){var, "highly_variable", LR_ELEMENT_BOOLEAN, 1, {count}, columns->is_selected});
    lr_put(writer,
           (lr_element){var, "highly_variable_rank", LR_ELEMENT_INT32, 1, {count}, columns->ranks});
    put_reals(writer, var, "means", count, columns->means);
    put_reals(writer, var, "variances", count, columns->variances);
    put_gene_scores(writer, result->options->gene_score, columns, var);
    lr_element loadings = {varm, "PCs", LR_ELEMENT_FLOAT64, 2, {count}, columns->loadings};
    loadings.shape[1] = result->pca->components;
    lr_put(writer, loadings);
}

static linrail_status write_genes(lr_h5ad *writer, const linrail_cells_result *result) {
    const linrail_counts_file *file = writer->file;
    gene_columns columns;
    LR_TRY(gather_genes(writer, result, &columns));
    if (file->options.raw)
        put_genes(writer, result, &columns, "raw/var", "raw/varm");
    if (!file->options.raw || file->stored.has_genes_of_var)
        put_genes(writer, result, &columns, "var", "varm");
    else if (writer->plugin->has(writer->output, "var", "highly_variable") ||
             writer->plugin->has(writer->output, "varm", "PCs"))
        LR_WARN_OF_INPUT(writer, "%s",
                         "var has other genes than raw, so the new selection and loadings are in "
                         "raw/var and raw/varm alone; those in var and varm do not go with X_pca");
    lr_free(file->context, columns.loadings);
    return lr_task_poll(writer->task);
}

static linrail_status write_scores(lr_h5ad *writer, linrail_cells *plan,
                                   const linrail_cells_result *result) {
    linrail_dense scores = {.struct_size = sizeof scores,
                            .rows = result->cells,
                            .columns = result->pca->components,
                            .layout = LINRAIL_ROW_MAJOR};
    scores.values = LR_NEW(&writer->task->pool, double, scores.rows *scores.columns);
    if (!scores.values)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(linrail_cells_get_scores(plan, &scores));
    lr_put(
        writer,
        (lr_element){
            "obsm", "X_pca", LR_ELEMENT_FLOAT64, 2, {scores.rows, scores.columns}, scores.values});
    put_reals(writer, "obs", "total_counts", result->cells, result->totals);
    lr_free(writer->task->context, scores.values);
    return lr_task_poll(writer->task);
}

/* The graph has float64 values, 32-bit indices and 64-bit offsets, counted from 0. */
static void put_graph(lr_h5ad *writer, const char *name, const linrail_sparse *graph,
                      lr_element_type stored) {
    char path[64];
    snprintf(path, sizeof path, "obsp/%s", name);
    int64_t entries = ((const int64_t *)graph->offsets)[graph->rows];
    lr_element_type index = lr_index_element(entries);
    lr_put(writer, (lr_element){"obsp", name, LR_ELEMENT_CSR, 2, {graph->rows, graph->rows}, NULL});
    lr_append(writer, path, "data", LR_ELEMENT_FLOAT64, stored, entries, graph->values);
    lr_append(writer, path, "indices", LR_ELEMENT_INT32, index, entries, graph->indices);
    lr_append(writer, path, "indptr", LR_ELEMENT_INT64, index, graph->rows + 1, graph->offsets);
}

static linrail_status write_distances(lr_h5ad *writer, linrail_cells *plan, int64_t cells,
                                      int64_t k) {
    lr_pool *pool = &writer->task->pool;
    linrail_neighbors neighbors = {.struct_size = sizeof neighbors,
                                   .rows = cells,
                                   .k = k,
                                   .indices = LR_NEW(pool, int32_t, cells * k),
                                   .distances = LR_NEW(pool, double, cells *k)};
    int64_t *offsets = LR_NEW(pool, int64_t, cells + 1);
    LR_TRY(lr_failure(pool->context));
    LR_TRY(linrail_cells_get_neighbors(plan, &neighbors));
    for (int64_t cell = 0; cell <= cells; cell++)
        offsets[cell] = cell * k;
    linrail_sparse graph = {.rows = cells,
                            .offsets = offsets,
                            .indices = neighbors.indices,
                            .values = neighbors.distances};
    put_graph(writer, "distances", &graph, LR_ELEMENT_FLOAT64);
    linrail_sparse_free(pool->context, &graph);
    return lr_task_poll(writer->task);
}

static linrail_status write_connectivities(lr_h5ad *writer, linrail_cells *plan) {
    linrail_sparse graph = {.struct_size = sizeof graph};
    LR_TRY(linrail_cells_get_graph(plan, &graph));
    put_graph(writer, "connectivities", &graph, LR_ELEMENT_FLOAT32);
    linrail_sparse_free(writer->task->context, &graph);
    return lr_task_poll(writer->task);
}

static void put_scanpy_settings(lr_h5ad *writer, const linrail_cells_result *result) {
    linrail_gene_score score = result->options->gene_score;
    put_dictionary(writer, "uns", "hvg");
    put_text(writer, "uns/hvg", "flavor",
             score == LINRAIL_SCORE_VST ? "seurat_v3" : linrail_gene_score_name(score));
    put_dictionary(writer, "uns", "pca");
    put_reals(writer, "uns/pca", "variance", result->pca->components, result->pca->variances);
    put_reals(writer, "uns/pca", "variance_ratio", result->pca->components, result->pca->ratios);
    put_dictionary(writer, "uns/pca", "params");
    put_flag(writer, "uns/pca/params", "zero_center", true);
    put_flag(writer, "uns/pca/params", "use_highly_variable", true);
    put_text(writer, "uns/pca/params", "mask_var", "highly_variable");
    put_dictionary(writer, "uns", "neighbors");
    put_text(writer, "uns/neighbors", "connectivities_key", "connectivities");
    put_text(writer, "uns/neighbors", "distances_key", "distances");
    put_dictionary(writer, "uns/neighbors", "params");
    const char *params = "uns/neighbors/params";
    put_count(writer, params, "n_neighbors", result->options->k + 1); /* with the cell itself */
    put_text(writer, params, "method", "umap");
    put_text(writer, params, "metric", "euclidean");
    put_text(writer, params, "use_rep", "X_pca");
    put_count(writer, params, "n_pcs", result->pca->components);
    put_count(writer, params, "random_state", 0);
}

static void put_own_settings(lr_h5ad *writer, const linrail_cells_options *options,
                             const char *report) {
    const linrail_counts_options *reading = &writer->file->options;
    put_dictionary(writer, "uns", "linrail");
    put_text(writer, "uns/linrail", "version", linrail_version());
    put_text(writer, "uns/linrail", "report", report);
    put_dictionary(writer, "uns/linrail", "params");
    const char *params = "uns/linrail/params";
    put_text(writer, params, "recipe", linrail_recipe_name(options->recipe));
    put_text(writer, params, "gene_score", linrail_gene_score_name(options->gene_score));
    put_count(writer, params, "genes", options->genes);
    put_count(writer, params, "components", options->components);
    put_count(writer, params, "k", options->k);
    put_real(writer, params, "target_sum", options->target_sum);
    put_flag(writer, params, "log", !options->skip_log);
    put_flag(writer, params, "scale", options->scaling == LINRAIL_SCALING_UNIT);
    put_real(writer, params, "clip", options->clip);
    put_real(writer, params, "minimum_mean", options->minimum_mean);
    put_flag(writer, params, "raw", reading->raw);
    put_flag(writer, params, "all_features", reading->all_features);
    if (reading->layer)
        put_text(writer, params, "layer", reading->layer);
    if (reading->genome)
        put_text(writer, params, "genome", reading->genome);
}

linrail_status lr_write_results(lr_h5ad *writer, linrail_cells *plan,
                                const linrail_cells_result *result, const char *report) {
    put_scanpy_settings(writer, result);
    put_own_settings(writer, result->options, report);
    /* The plan's calls forget any failure, so each step ends by looking for one. */
    LR_TRY(write_genes(writer, result));
    LR_TRY(write_scores(writer, plan, result));
    LR_TRY(write_distances(writer, plan, result->cells, result->options->k));
    return write_connectivities(writer, plan);
}
