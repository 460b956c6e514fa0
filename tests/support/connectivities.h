/* UMAP's connectivities in their plainest form, and the sparse matrices that Linrail hands out. */
#ifndef TESTS_SUPPORT_CONNECTIVITIES_H
#define TESTS_SUPPORT_CONNECTIVITIES_H

#include "support/tables.h"

/* The matrix has the form that linrail_connectivities promises. */
void assert_is_sorted_csr(const linrail_sparse *matrix, int64_t rows, int64_t columns);

void assert_are_connectivities(const linrail_neighbors *neighbors, const linrail_sparse *graph);

/* An empty view, which is freed when the case or the test ends. */
linrail_sparse *sparse_output(linrail_context *context);

#endif
