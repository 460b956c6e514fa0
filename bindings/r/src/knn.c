/* Nearest neighbors and their graph. R's lists are column-major, and count from 1. */
#include "entries.h"
#include "values.h"

enum {
    ROWS_IN_A_TASK = 512
};

linrail_neighbors neighbors_scratch(int64_t rows, int64_t k, SEXP scratch) {
    int64_t count = rows * k;
    int64_t doubles = count + count / 2 + 1;
    double *distances = Rf_xlength(scratch) >= doubles
                            ? REAL(scratch)
                            : (double *)R_alloc((size_t)doubles, sizeof(double));
    return (linrail_neighbors){.struct_size = sizeof(linrail_neighbors),
                               .rows = rows,
                               .k = k,
                               .indices = (int32_t *)(distances + count),
                               .distances = distances};
}

SEXP new_neighbors(int64_t rows, int64_t k) {
    record fields = begin_record(2);
    add(&fields, "indices", new_matrix(INTSXP, rows, k));
    add(&fields, "distances", new_matrix(REALSXP, rows, k));
    return end_record(&fields);
}

void fill_neighbors(SEXP neighbors, const linrail_neighbors *found, int threads) {
    int *indices = INTEGER(VECTOR_ELT(neighbors, 0));
    double *distances = REAL(VECTOR_ELT(neighbors, 1));
    int64_t rows = found->rows;
    int64_t k = found->k;
#pragma omp parallel for num_threads(threads) if (rows / ROWS_IN_A_TASK >= 8)
    for (int64_t first = 0; first < rows; first += ROWS_IN_A_TASK) {
        int64_t end = first + ROWS_IN_A_TASK < rows ? first + ROWS_IN_A_TASK : rows;
        for (int64_t rank = 0; rank < k; rank++)
            for (int64_t row = first; row < end; row++) {
                indices[rank * rows + row] = found->indices[row * k + rank] + 1;
                distances[rank * rows + row] = found->distances[row * k + rank];
            }
    }
}

SEXP knn_fit(SEXP owner, SEXP matrix) {
    handle *plan = handle_of(owner, KNN);
    const linrail_rows *points = rows_view(matrix);
    begin_call(plan);
    linrail_status status = linrail_knn_fit(plan->knn, points);
    end_call(plan);
    return conclude(plan, status, R_NilValue);
}

SEXP knn_search(SEXP owner, SEXP matrix, SEXP dim) {
    handle *plan = handle_of(owner, KNN);
    const linrail_rows *queries = matrix == R_NilValue ? NULL : rows_view(matrix);
    int64_t rows = INTEGER_ELT(dim, 0);
    int64_t k = INTEGER_ELT(dim, 1);
    SEXP neighbors = PROTECT(new_neighbors(rows, k));
    linrail_neighbors found = neighbors_scratch(rows, k, R_NilValue);
    begin_call(plan);
    linrail_status status = linrail_knn_search(plan->knn, queries, &found);
    end_call(plan);
    if (status == LINRAIL_OK)
        fill_neighbors(neighbors, &found, copying_threads(plan));
    UNPROTECT(1);
    return conclude(plan, status, neighbors);
}

static linrail_neighbors neighbors_view(SEXP index_matrix, SEXP distance_matrix) {
    int64_t rows = Rf_nrows(index_matrix);
    int64_t k = Rf_ncols(index_matrix);
    const int *indices = INTEGER_RO(index_matrix);
    const double *distances = REAL_RO(distance_matrix);
    linrail_neighbors view = neighbors_scratch(rows, k, R_NilValue);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t rank = 0; rank < k; rank++) {
            int index = indices[rank * rows + row];
            view.indices[row * k + rank] = index > 0 ? index - 1 : -1;
            view.distances[row * k + rank] = distances[rank * rows + row];
        }
    return view;
}

SEXP connect_neighbors(SEXP owner, SEXP indices, SEXP distances) {
    handle *plan = handle_of(owner, GRAPH);
    linrail_neighbors neighbors = neighbors_view(indices, distances);
    begin_call(plan);
    linrail_status status = linrail_connectivities(plan->context, &neighbors, &plan->delivered);
    end_call(plan);
    return conclude(plan, status, status == LINRAIL_OK ? take_delivered(plan) : R_NilValue);
}
