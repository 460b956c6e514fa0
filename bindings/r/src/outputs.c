/* R's vectors, lists and sparse matrices, for the library's results. */
#include "values.h"

#include <limits.h>
#include <string.h>

enum {
    ENTRIES_IN_A_TASK = 1 << 15
};

SEXP new_vector(SEXPTYPE type, R_xlen_t length) {
    SEXP vector = Rf_allocVector(type, length);
    if (type == INTSXP)
        ask_for_huge_pages(INTEGER(vector), (size_t)length * sizeof(int));
    else if (type == REALSXP)
        ask_for_huge_pages(REAL(vector), (size_t)length * sizeof(double));
    else
        ask_for_huge_pages(COMPLEX(vector), (size_t)length * sizeof(Rcomplex));
    return vector;
}

static SEXP new_dimensions(int64_t rows, int64_t columns) {
    SEXP dim = Rf_allocVector(INTSXP, 2);
    INTEGER(dim)[0] = (int)rows;
    INTEGER(dim)[1] = (int)columns;
    return dim;
}

SEXP new_matrix(SEXPTYPE type, int64_t rows, int64_t columns) {
    if (rows < 0 || columns < 0 || rows > INT_MAX || columns > INT_MAX)
        refuse("the result does not fit a matrix of R's");
    SEXP matrix = PROTECT(new_vector(type, rows * columns));
    Rf_setAttrib(matrix, R_DimSymbol, PROTECT(new_dimensions(rows, columns)));
    UNPROTECT(2);
    return matrix;
}

SEXP new_output(int64_t rows, int64_t columns, linrail_scalar scalar, linrail_dense *view) {
    SEXP matrix = new_matrix(storage_type(scalar), rows, columns);
    void *values = TYPEOF(matrix) == CPLXSXP ? (void *)COMPLEX(matrix) : (void *)REAL(matrix);
    *view = (linrail_dense){.struct_size = sizeof *view,
                            .rows = rows,
                            .columns = columns,
                            .values = values,
                            .scalar = scalar};
    return matrix;
}

SEXP copy_numbers(const double *numbers, int64_t count) {
    if (!numbers)
        return R_NilValue;
    SEXP vector = new_vector(REALSXP, count);
    memcpy(REAL(vector), numbers, (size_t)count * sizeof *numbers);
    return vector;
}

SEXP copy_positions(const int32_t *positions, int64_t count) {
    if (!positions)
        return R_NilValue;
    SEXP vector = new_vector(INTSXP, count);
    int *to = INTEGER(vector);
    for (int64_t place = 0; place < count; place++)
        to[place] = positions[place] < 0 ? NA_INTEGER : positions[place] + 1;
    return vector;
}

SEXP text_or_na(const char *text) {
    return text ? Rf_mkString(text) : Rf_ScalarString(NA_STRING);
}

/* Matrix takes a second to load, so that waits until it is needed. */
static SEXP sparse_class(void) {
    R_FindNamespace(PROTECT(Rf_mkString("Matrix")));
    UNPROTECT(1);
    return R_do_MAKE_CLASS("dgCMatrix");
}

static SEXP add_slot(SEXP object, const char *name, SEXP value) {
    PROTECT(value);
    R_do_slot_assign(object, Rf_install(name), value);
    UNPROTECT(1);
    return value;
}

static void copy_entries(const linrail_sparse *from, int64_t count, int *indices, double *values,
                         int threads) {
#pragma omp parallel for num_threads(threads) if (count / ENTRIES_IN_A_TASK >= 2)
    for (int64_t first = 0; first < count; first += ENTRIES_IN_A_TASK) {
        size_t length = count - first < ENTRIES_IN_A_TASK ? count - first : ENTRIES_IN_A_TASK;
        memcpy(indices + first, (const int *)from->indices + first, length * sizeof *indices);
        memcpy(values + first, (const double *)from->values + first, length * sizeof *values);
    }
}

SEXP new_sparse(int64_t rows, int64_t columns, int64_t count, sparse_slots *slots) {
    if (count > INT_MAX)
        refuse("the result has more entries than a dgCMatrix can hold");
    SEXP matrix = PROTECT(R_do_new_object(PROTECT(sparse_class())));
    add_slot(matrix, "Dim", new_dimensions(columns, rows));
    slots->starts = INTEGER(add_slot(matrix, "p", new_vector(INTSXP, rows + 1)));
    slots->indices = INTEGER(add_slot(matrix, "i", new_vector(INTSXP, count)));
    slots->values = REAL(add_slot(matrix, "x", new_vector(REALSXP, count)));
    UNPROTECT(2);
    return matrix;
}

void fill_starts(const sparse_slots *slots, const int64_t *offsets, int64_t rows) {
    for (int64_t row = 0; row <= rows; row++)
        slots->starts[row] = (int)offsets[row];
}

SEXP take_delivered(handle *plan) {
    linrail_sparse *from = &plan->delivered;
    const int64_t *offsets = from->offsets;
    sparse_slots slots;
    SEXP matrix = PROTECT(new_sparse(from->rows, from->columns, offsets[from->rows], &slots));
    fill_starts(&slots, offsets, from->rows);
    copy_entries(from, offsets[from->rows], slots.indices, slots.values, copying_threads(plan));
    linrail_sparse_free(plan->context, from);
    UNPROTECT(1);
    return matrix;
}

record begin_record(int capacity) {
    SEXP list = PROTECT(Rf_allocVector(VECSXP, capacity));
    Rf_setAttrib(list, R_NamesSymbol, PROTECT(Rf_allocVector(STRSXP, capacity)));
    UNPROTECT(1);
    return (record){list, 0};
}

SEXP add(record *fields, const char *name, SEXP value) {
    SET_VECTOR_ELT(fields->list, fields->length, value);
    SET_STRING_ELT(Rf_getAttrib(fields->list, R_NamesSymbol), fields->length++, Rf_mkChar(name));
    return value;
}

void add_number(record *fields, const char *name, double number) {
    add(fields, name, Rf_ScalarReal(number));
}

SEXP end_record(record *fields) {
    SEXP list = fields->list;
    if (fields->length < XLENGTH(list))
        list = Rf_lengthgets(list, fields->length);
    UNPROTECT(1);
    return list;
}
