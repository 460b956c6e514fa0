/* What R calls. `owner` is the environment of a plan or a device. */
#ifndef LINRAIL_R_ENTRIES_H
#define LINRAIL_R_ENTRIES_H

#include "handle.h"

SEXP is_open(SEXP owner);
SEXP close_handle(SEXP owner);
SEXP open_device(SEXP owner, SEXP settings);
SEXP holds_gpu(SEXP owner);
SEXP describe_device(SEXP owner, SEXP kind);
SEXP set_operator(SEXP owner, SEXP rows);
SEXP create_plan(SEXP owner, SEXP kind);
SEXP analyze(SEXP owner, SEXP matrix);
SEXP set_values(SEXP owner, SEXP matrix);
SEXP map_columns(SEXP owner, SEXP columns, SEXP how);
SEXP direct_determinant(SEXP owner);
SEXP direct_permutation(SEXP owner, SEXP rows);
SEXP qr_factor(SEXP owner, SEXP matrix, SEXP r_dim);
SEXP qr_append(SEXP owner, SEXP matrix, SEXP earlier);
SEXP qr_q(SEXP owner, SEXP q_dim);
SEXP qr_batch(SEXP owner, SEXP matrices, SEXP how);
SEXP pca_fit(SEXP owner, SEXP matrix);
SEXP pca_result(SEXP owner);
SEXP pca_project(SEXP owner, SEXP matrix);
SEXP knn_fit(SEXP owner, SEXP matrix);
SEXP knn_search(SEXP owner, SEXP matrix, SEXP dim);
SEXP connect_neighbors(SEXP owner, SEXP indices, SEXP distances);
SEXP cells_parameters(SEXP owner);
SEXP cells_normalize(SEXP owner, SEXP matrix);
SEXP cells_run(SEXP owner, SEXP matrix, SEXP whole);
SEXP cells_statistics(SEXP owner);
SEXP cells_embedding(SEXP owner);
SEXP cells_project(SEXP owner, SEXP matrix);

#endif
