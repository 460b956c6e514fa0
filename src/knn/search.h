/* Neighbors and their graph on a device, which the public plan and the single-cell workflow share.
 */
#ifndef LR_KNN_SEARCH_H
#define LR_KNN_SEARCH_H

#include "backend/journal.h"
#include "backend/knn_kernels.h"
#include "backend/store.h"
#include <linrail/knn.h>

/* Set the fields down to the set's points. The summary lasts from one search to the next. */
typedef struct lr_knn {
    linrail_knn_options options;
    double unit;
    lr_store store;
    lr_point_set set;

    linrail_knn_result result;
} lr_knn;

/* Row-major arrays on a device. */
typedef struct lr_neighbors {
    int64_t rows;
    int64_t k;
    int32_t *indices;
    double *distances;
} lr_neighbors;

/* Fails, saying what the most is, unless so many of `points` can be a query's neighbors. */
linrail_status lr_check_neighbor_count(linrail_context *context, int64_t k, int64_t points,
                                       const char *word, bool skips_self);

double lr_knn_flops(double queries, double points, double columns);

/* Takes the neighbors' arrays from `store`. Without queries, the points are their own. */
linrail_status lr_knn_search(lr_knn *knn, const lr_slab *queries, int64_t k, lr_store *store,
                             lr_neighbors *found);

/* Checks the caller's view, and finds the device that holds it. */
linrail_status lr_import_neighbors(linrail_context *context, const linrail_neighbors *view,
                                   linrail_neighbors *ours, lr_device **holder);

/* Fills the caller's view, which must have the same shape, as the stage "download". */
linrail_status lr_download_neighbors(lr_journal *journal, const lr_neighbors *found,
                                     const linrail_neighbors *view);

linrail_status lr_check_graph_size(linrail_context *context, int64_t rows, int64_t k);

/* The connectivities of points' own neighbors, with arrays from `store`. */
linrail_status lr_connect(const lr_neighbors *neighbors, lr_store *store, lr_slab *graph);

#endif
