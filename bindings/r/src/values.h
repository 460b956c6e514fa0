/* R's values as the library's views, and its results as R's values. */
#ifndef LINRAIL_R_VALUES_H
#define LINRAIL_R_VALUES_H

#include "handle.h"

/* Elements of a named list; NULL, or zero, if there is none. */
SEXP element(SEXP list, const char *name);
double number_in(SEXP list, const char *name);
int64_t count_in(SEXP list, const char *name);
int32_t code_in(SEXP list, const char *name);

/* The views take the lists of R/operands.R, and borrow their arrays. Single precision, which R
 * lacks, is a copy that lasts until the entry point returns. */
linrail_dense dense_view(SEXP operand, linrail_scalar scalar);
linrail_sparse sparse_view(SEXP operand, linrail_scalar scalar);
const linrail_rows *rows_view(SEXP operand);

SEXPTYPE storage_type(linrail_scalar scalar);

/* Copies a vector of R's into an array of the scalar type. */
void narrow(SEXP from, linrail_scalar scalar, void *to);

typedef struct span {
    void *start;
    size_t bytes;
} span;

void ask_for_huge_pages(void *start, size_t bytes);

/* Brings in the pages of arrays that hold nothing yet, each from one thread. In the copies that
 * follow, several threads would meet at one huge page, and a few would get all the small ones. */
void touch_arrays(const span *arrays, int count, int threads);

/* A vector or matrix that the library will write all of. */
SEXP new_vector(SEXPTYPE type, R_xlen_t length);
SEXP new_matrix(SEXPTYPE type, int64_t rows, int64_t columns);
SEXP new_output(int64_t rows, int64_t columns, linrail_scalar scalar, linrail_dense *view);

/* Single-precision values are written to the front of R's array, and then spread over it. */
void widen(SEXP output, linrail_scalar scalar);

SEXP copy_numbers(const double *numbers, int64_t count);
SEXP copy_positions(const int32_t *positions, int64_t count); /* counted from 1 */
SEXP text_or_na(const char *text);

/* Moves the plan's `delivered` CSR matrix into a dgCMatrix of its transpose. */
SEXP take_delivered(handle *plan);

typedef struct sparse_slots {
    int *starts;
    int *indices;
    double *values;
} sparse_slots;

/* A dgCMatrix to be filled from CSR of this shape, and so its transpose. */
SEXP new_sparse(int64_t rows, int64_t columns, int64_t count, sparse_slots *slots);
void fill_starts(const sparse_slots *slots, const int64_t *offsets, int64_t rows);

/* The library's neighbors are row-major, so they pass through `scratch` if it is large enough. */
linrail_neighbors neighbors_scratch(int64_t rows, int64_t k, SEXP scratch);
SEXP new_neighbors(int64_t rows, int64_t k);
void fill_neighbors(SEXP neighbors, const linrail_neighbors *found, int threads);

SEXP pca_model(const linrail_pca_result *model);

/* A named list, which is protected from begin_record to end_record. */
typedef struct record {
    SEXP list;
    int length;
} record;

record begin_record(int capacity);
SEXP add(record *fields, const char *name, SEXP value); /* returns `value`, now protected */
void add_number(record *fields, const char *name, double number);
SEXP end_record(record *fields);

#endif
