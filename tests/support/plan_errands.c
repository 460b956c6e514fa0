#include "support/plan_errands.h"

#include "support/workflows.h"

enum {
    ERRAND_NEIGHBORS = 5
};

static void digest_doubles(errand *work, const double *values, int64_t count) {
    digest_bytes(work, values, count * (int64_t)sizeof *values);
}

static linrail_dense scores_output(const linrail_pca_result *result) {
    return (linrail_dense){sizeof(linrail_dense), result->rows, result->components,
                           .values = SCRATCH(double, (result->rows * result->components))};
}

static void digest_pca(errand *work, const linrail_pca_result *result,
                       const linrail_dense *scores) {
    digest_doubles(work, result->loadings, result->columns * result->components);
    digest_doubles(work, result->variances, result->components);
    digest_doubles(work, result->ratios, result->components);
    digest_doubles(work, result->centers, result->columns);
    digest_doubles(work, result->scales, result->columns);
    digest_doubles(work, scores->values, scores->rows * scores->columns);
}

static linrail_status run_pca(errand *work, linrail_context *context) {
    linrail_pca *plan = work->plan;
    if (!plan)
        LR_TRY(linrail_pca_create(context, work->options, &plan));
    work->plan = plan;
    LR_TRY(linrail_pca_fit(plan, work->input));
    linrail_pca_result result = pca_result(plan);
    linrail_dense scores = scores_output(&result);
    LR_TRY(linrail_pca_get_scores(plan, &scores));
    digest_pca(work, &result, &scores);
    return LINRAIL_OK;
}

static linrail_status run_projection(errand *work, linrail_context *context) {
    LR_TRY(run_pca(work, context));
    linrail_pca_result result = pca_result(work->plan);
    linrail_dense scores = scores_output(&result);
    LR_TRY(linrail_pca_project(work->plan, work->input, &scores));
    digest_pca(work, &result, &scores);
    return LINRAIL_OK;
}

static void destroy_pca(void *plan) {
    linrail_pca_destroy(plan);
}

errand pca_errand(const linrail_pca_options *options, const linrail_rows *x) {
    return (errand){run_pca, destroy_pca, options, .input = x};
}

errand projection_errand(const linrail_pca_options *options, const linrail_rows *x) {
    return (errand){run_projection, destroy_pca, options, .input = x};
}

static void digest_neighbors(errand *work, const linrail_neighbors *found) {
    digest_bytes(work, found->indices, 4 * found->rows * found->k);
    digest_doubles(work, found->distances, found->rows * found->k);
}

static void digest_and_free(errand *work, linrail_context *context, linrail_sparse *csr) {
    int64_t count = ((const int64_t *)csr->offsets)[csr->rows];
    digest_bytes(work, csr->offsets, 8 * (csr->rows + 1));
    digest_bytes(work, csr->indices, 4 * count);
    digest_doubles(work, csr->values, count);
    linrail_sparse_free(context, csr);
}

static linrail_status run_knn(errand *work, linrail_context *context) {
    linrail_knn *plan = work->plan;
    if (!plan)
        LR_TRY(linrail_knn_create(context, work->options, &plan));
    work->plan = plan;
    LR_TRY(linrail_knn_fit(plan, work->input));
    linrail_neighbors found =
        blank_neighbors(context, knn_result(plan).points, ERRAND_NEIGHBORS, IN_HOST);
    LR_TRY(linrail_knn_search(plan, work->input, &found));
    digest_neighbors(work, &found);
    LR_TRY(linrail_knn_search(plan, NULL, &found));
    digest_neighbors(work, &found);
    linrail_sparse graph = {.struct_size = sizeof graph};
    LR_TRY(linrail_connectivities(context, &found, &graph));
    digest_and_free(work, context, &graph);
    return LINRAIL_OK;
}

static void destroy_knn(void *plan) {
    linrail_knn_destroy(plan);
}

errand knn_errand(const linrail_knn_options *options, const linrail_rows *points) {
    return (errand){run_knn, destroy_knn, options, .input = points};
}

static linrail_status digest_run(errand *work, linrail_context *context,
                                 const linrail_counts *counts) {
    linrail_cells_result result = cells_result(work->plan);
    digest_doubles(work, result.totals, result.cells);
    digest_doubles(work, result.scores, result.features);
    digest_bytes(work, result.ranks, 4 * result.features);
    linrail_dense scores = scores_output(result.pca);
    LR_TRY(linrail_cells_get_scores(work->plan, &scores));
    digest_pca(work, result.pca, &scores);
    linrail_neighbors found = blank_neighbors(context, result.cells, result.options->k, IN_HOST);
    LR_TRY(linrail_cells_get_neighbors(work->plan, &found));
    digest_neighbors(work, &found);
    linrail_sparse graph = {.struct_size = sizeof graph};
    LR_TRY(linrail_cells_get_graph(work->plan, &graph));
    digest_and_free(work, context, &graph);
    LR_TRY(linrail_cells_project(work->plan, counts, &scores));
    digest_pca(work, result.pca, &scores);
    return LINRAIL_OK;
}

static linrail_status run_cells(errand *work, linrail_context *context) {
    linrail_cells *plan = work->plan;
    if (!plan)
        LR_TRY(linrail_cells_create(context, work->options, &plan));
    work->plan = plan;
    linrail_counts counts = {sizeof counts, .matrix = work->input};
    linrail_sparse normalized = {.struct_size = sizeof normalized};
    LR_TRY(linrail_cells_normalize(plan, &counts, &normalized));
    digest_and_free(work, context, &normalized);
    LR_TRY(linrail_cells_run(plan, &counts));
    return digest_run(work, context, &counts);
}

static void destroy_cells(void *plan) {
    linrail_cells_destroy(plan);
}

errand cells_errand(const linrail_cells_options *options, const linrail_rows *counts) {
    return (errand){run_cells, destroy_cells, options, .input = counts};
}
