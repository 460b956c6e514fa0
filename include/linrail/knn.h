/* Exact nearest neighbors among the rows of a matrix, and the graph that UMAP makes of them.
 *
 * Distances come from float64 differences, summed in the order of the columns. Neighbors are
 * ordered by distance, and then by position. No block of all pairs is ever held. */
#ifndef LINRAIL_KNN_H
#define LINRAIL_KNN_H

#include <linrail/context.h>
#include <linrail/report.h>
#include <linrail/source.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum linrail_metric {
    LINRAIL_EUCLIDEAN = 0,
    LINRAIL_COSINE = 1 /* 1 - cos, from 0 to 2; a row of zeros is LINRAIL_INVALID_INPUT */
} linrail_metric;

/* "euclidean" or "cosine"; NULL for any other number. */
const char *linrail_metric_name(linrail_metric metric);

typedef struct linrail_knn_options {
    size_t struct_size;
    int32_t metric; /* a linrail_metric */
    /* By default a pass in low precision rules out most pairs, under an error bound that leaves the
     * result as it is. This computes every distance instead. */
    int32_t skip_screening;
    /* In all searches together, for `auto`'s device. Default: the points are their own. */
    int64_t expected_queries;
} linrail_knn_options;

/* Two row-major arrays of rows x k. Indices count from 0. */
typedef struct linrail_neighbors {
    size_t struct_size;
    int64_t rows;
    int64_t k;
    int32_t *indices;
    double *distances; /* may be NULL in an output */
    int32_t memory;    /* a linrail_memory */
    int32_t reserved;
} linrail_neighbors;

typedef struct linrail_knn_result {
    size_t struct_size;
    int64_t points;
    int64_t columns;
    int64_t queries; /* this and the rest are of the latest search */
    int64_t k;
    const char *screening; /* its precision, such as "float16"; or "none"; NULL without a search */
    int64_t unscreened_queries; /* for which every distance was computed */
} linrail_knn_result;

typedef struct linrail_knn linrail_knn;

linrail_status linrail_knn_create(linrail_context *context, const linrail_knn_options *options,
                                  linrail_knn **plan);

/* Accepts NULL. */
void linrail_knn_destroy(linrail_knn *plan);

/* Copies the points to the plan's device, which the first call chooses. NaN, infinity and, but for
 * the cosine, a magnitude above 1e250 are LINRAIL_INVALID_INPUT. */
linrail_status linrail_knn_fit(linrail_knn *plan, const linrail_rows *points);

/* Each query's nearest points. If `queries` is NULL they are the points themselves, and none is its
 * own neighbor, though its duplicates are. */
linrail_status linrail_knn_search(linrail_knn *plan, const linrail_rows *queries,
                                  const linrail_neighbors *neighbors);

/* These two leave the context's message as it is, so they can follow a failure. The stages are
 * "setup", "knn" and "download". The figures are `points`, `columns`, `queries`, `k`, `metric`,
 * `screening` and `unscreened_queries`. */
linrail_status linrail_knn_get_result(const linrail_knn *plan, linrail_knn_result *result);
linrail_status linrail_knn_report(linrail_knn *plan, linrail_report *report);

/* The points' own neighbors in one call. `options` and `result` may be NULL. */
linrail_status linrail_nearest_neighbors(linrail_context *context,
                                         const linrail_knn_options *options,
                                         const linrail_rows *points,
                                         const linrail_neighbors *neighbors,
                                         linrail_knn_result *result);

/* UMAP's connectivities, as scanpy computes them with n_neighbors = k + 1, from points' own
 * neighbors: distinct, never the point itself, at finite distances that are not negative. The graph
 * is symmetric and stored whole, as float64 CSR in host memory with sorted 32-bit indices and
 * 64-bit offsets, counted from 0. Free it by linrail_sparse_free. The context reports the stage
 * "graph". */
linrail_status linrail_connectivities(linrail_context *context, const linrail_neighbors *neighbors,
                                      linrail_sparse *graph);

#ifdef __cplusplus
}
#endif
#endif
