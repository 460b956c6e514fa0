/* kNN plans, and the brute force to hold them against. */
#ifndef TESTS_SUPPORT_NEIGHBORS_H
#define TESTS_SUPPORT_NEIGHBORS_H

#include "support/outcomes.h"
#include "support/storage.h"

/* An output whose every byte is set, and a copy of one in host memory. */
linrail_neighbors blank_neighbors(linrail_context *context, int64_t rows, int64_t k, site where);
linrail_neighbors neighbors_in_host(linrail_context *context, const linrail_neighbors *view);

/* Checks the order of every row, and against all distances as many rows as are cheap, the last
 * among them. `queries` may be NULL. */
void assert_are_nearest(const table *points, const table *queries, linrail_metric metric,
                        const linrail_neighbors *found);

void assert_same_neighbors(const linrail_neighbors *one, const linrail_neighbors *other);

/* Until the case or the test ends. `struct_size` is filled in. */
linrail_knn *new_knn(linrail_context *context, linrail_knn_options options);

/* The same with points. */
linrail_knn *fitted_knn(linrail_context *context, linrail_knn_options options, const table *points,
                        storage form);

linrail_knn_result knn_result(const linrail_knn *plan);
linrail_report knn_report(linrail_knn *plan);

/* Searches into host memory. `queries` may be NULL. */
linrail_neighbors nearest(linrail_context *context, linrail_knn *plan, const table *queries,
                          storage form, int64_t k);

#endif
