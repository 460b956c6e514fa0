/* The errands of PCA, kNN and the single-cell workflow, whose outputs lie in host memory. */
#ifndef TESTS_SUPPORT_PLAN_ERRANDS_H
#define TESTS_SUPPORT_PLAN_ERRANDS_H

#include "support/errands.h"

/* Fits, and takes the scores. */
errand pca_errand(const linrail_pca_options *options, const linrail_rows *x);

/* The same, and then projects the rows. */
errand projection_errand(const linrail_pca_options *options, const linrail_rows *x);

/* Fits, searches for the points as queries and for their own neighbors, and makes the graph. */
errand knn_errand(const linrail_knn_options *options, const linrail_rows *points);

/* Normalizes, runs, takes all results, and projects the cells. */
errand cells_errand(const linrail_cells_options *options, const linrail_rows *counts);

#endif
