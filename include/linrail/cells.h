/* The single-cell workflow in float64: normalization, variable genes, PCA, exact neighbors and
 * their graph. Its last three steps are those of pca.h and knn.h, and its first two can be called
 * by themselves here. Counts pass in chunks of cells, so neither host nor device must hold them
 * all. */
#ifndef LINRAIL_CELLS_H
#define LINRAIL_CELLS_H

#include <linrail/knn.h>
#include <linrail/pca.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Recipes are presets of the other options. All take 2,000 genes. */
typedef enum linrail_recipe {
    LINRAIL_RECIPE_SEURAT = 0,  /* vst; unit variance, clipped above at 10; 50 components */
    LINRAIL_RECIPE_SCANPY = 1,  /* binned dispersion; no scaling; 50 components */
    LINRAIL_RECIPE_CUDACELL = 2 /* dispersion; unit variance, unclipped; 30 components */
} linrail_recipe;

typedef enum linrail_gene_score {
    LINRAIL_SCORE_RECIPE = 0,
    LINRAIL_SCORE_VST = 1,       /* "vst": Seurat's, and scanpy's `seurat_v3`; of the counts */
    LINRAIL_SCORE_BINNED = 2,    /* "seurat": scanpy's flavor; of normalized counts before log1p */
    LINRAIL_SCORE_DISPERSION = 3 /* "dispersion": variance over mean, of the final values */
} linrail_gene_score;

typedef enum linrail_scaling {
    LINRAIL_SCALING_RECIPE = 0,
    LINRAIL_SCALING_NONE = 1,
    LINRAIL_SCALING_UNIT = 2
} linrail_scaling;

/* As reports spell them; NULL for any other number. */
const char *linrail_recipe_name(linrail_recipe recipe);
const char *linrail_gene_score_name(linrail_gene_score score);

/* Default numbers of genes, components and neighbors shrink to fit the data. Given ones that are
 * too large are LINRAIL_INVALID_INPUT, but for genes, of which all are then taken, with a warning.
 */
typedef struct linrail_cells_options {
    size_t struct_size;
    int32_t recipe;         /* a linrail_recipe */
    int32_t gene_score;     /* a linrail_gene_score */
    int32_t scaling;        /* a linrail_scaling */
    int32_t skip_log;       /* leaves out log1p */
    int32_t skip_screening; /* as in knn.h */
    int32_t reserved;
    int64_t genes;
    int64_t components;
    int64_t k;           /* neighbors, never counting the cell itself; default: 15 */
    double target_sum;   /* of each cell's normalized counts; default: 10,000 */
    double clip;         /* as in pca.h; INFINITY for none; by default only with unit variance */
    double minimum_mean; /* of a selected gene, among the values that its score is of */
} linrail_cells_options;

/* Cells are rows, and features columns. A genes x cells CSC matrix is the same arrays as CSR. */
typedef struct linrail_counts {
    size_t struct_size;
    const linrail_rows *matrix;
    const uint8_t *is_gene;           /* optional: other features are left out, before totals */
    const char *const *cell_names;    /* optional, for messages */
    const char *const *feature_names; /* likewise */
} linrail_counts;

/* The arrays lie in host memory, hold no NaN, and belong to the plan until it gets new counts. What
 * belongs to a step that has not run is zero. */
typedef struct linrail_cells_result {
    size_t struct_size;
    const linrail_cells_options *options; /* as they were applied, with no default left */
    int64_t cells;
    int64_t features;
    int64_t genes; /* among the features */
    int64_t selected_genes;
    int64_t empty_cells;
    const double *totals; /* of each cell's counts of genes */
    /* One for each feature: the mean and variance of the values that the score is of, the score,
     * and the place by falling score from 0, with ties by position. A gene that has no binned
     * dispersion scores 0 and comes last. Other features have zeros, and the rank -1. */
    const double *means;
    const double *variances;
    const double *scores;
    const int32_t *ranks;
    const int32_t *selected;       /* the selected features, ascending: the columns of the PCA */
    const linrail_pca_result *pca; /* NULL without a whole run, as is the next */
    const linrail_knn_result *knn;
    int64_t graph_entries;
} linrail_cells_result;

typedef struct linrail_cells linrail_cells;

linrail_status linrail_cells_create(linrail_context *context, const linrail_cells_options *options,
                                    linrail_cells **plan);

/* Accepts NULL. */
void linrail_cells_destroy(linrail_cells *plan);

/* All steps, on the device that the plan's first call chooses, where the results stay. A count that
 * is negative or not finite is LINRAIL_INVALID_INPUT. Empty cells, constant selected genes,
 * features left out and values that look log-normalized each give a warning. */
linrail_status linrail_cells_run(linrail_cells *plan, const linrail_counts *counts);

/* The first step alone: cells x features, without zeros or other features' entries, in the form of
 * linrail_connectivities. Free it by linrail_sparse_free. */
linrail_status linrail_cells_normalize(linrail_cells *plan, const linrail_counts *counts,
                                       linrail_sparse *normalized);

/* The first two steps alone. */
linrail_status linrail_cells_select_genes(linrail_cells *plan, const linrail_counts *counts);

/* The next five need a whole run. Their outputs are as in pca.h and knn.h. */
linrail_status linrail_cells_get_scores(linrail_cells *plan, const linrail_dense *scores);
linrail_status linrail_cells_get_neighbors(linrail_cells *plan, const linrail_neighbors *neighbors);
linrail_status linrail_cells_get_graph(linrail_cells *plan, linrail_sparse *graph);

/* The same into the caller's arrays in host memory: cells + 1 offsets, and `graph_entries` of each
 * of the others. */
linrail_status linrail_cells_copy_graph(linrail_cells *plan, int64_t *offsets, int32_t *indices,
                                        double *values);

/* The scores of new cells with the same features. Their `is_gene` is not read. */
linrail_status linrail_cells_project(linrail_cells *plan, const linrail_counts *counts,
                                     const linrail_dense *scores);

/* These two leave the context's message as it is, so they can follow a failure. The stages are
 * "normalize", which has the first pass over the counts, "genes", "pca", "knn", "graph", "project"
 * and "download". The figures are `cells`, `genes`, `selected_genes`, `other_features`,
 * `empty_cells`, `recipe`, `gene_score`, `components`, `pca_method`, `residual`,
 * `explained_variance`, `k`, `screening` and `unscreened_queries`. Time spent in a source goes to
 * the context's stage "read". */
linrail_status linrail_cells_get_result(const linrail_cells *plan, linrail_cells_result *result);
linrail_status linrail_cells_report(linrail_cells *plan, linrail_report *report);

/* All steps in one call, for as many components as `scores` has columns, and for the `k` of
 * `neighbors`. Any of the three outputs may be NULL, as may `options` and `result`; the result has
 * no pointers. Warnings go to the context's report. */
linrail_status linrail_embed_cells(linrail_context *context, const linrail_cells_options *options,
                                   const linrail_counts *counts, const linrail_dense *scores,
                                   const linrail_neighbors *neighbors, linrail_sparse *graph,
                                   linrail_cells_result *result);

#ifdef __cplusplus
}
#endif
#endif
