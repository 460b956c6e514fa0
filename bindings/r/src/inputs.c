/* Views of R's matrices. The library checks their contents, but cannot know the arrays' lengths. */
#include "values.h"

#include <string.h>

SEXP element(SEXP list, const char *name) {
    SEXP names = Rf_getAttrib(list, R_NamesSymbol);
    for (R_xlen_t place = 0; place < Rf_xlength(names); place++)
        if (strcmp(CHAR(STRING_ELT(names, place)), name) == 0)
            return VECTOR_ELT(list, place);
    return R_NilValue;
}

double number_in(SEXP list, const char *name) {
    SEXP value = element(list, name);
    return value == R_NilValue ? 0 : Rf_asReal(value);
}

int64_t count_in(SEXP list, const char *name) {
    return (int64_t)number_in(list, name);
}

int32_t code_in(SEXP list, const char *name) {
    return (int32_t)number_in(list, name);
}

SEXPTYPE storage_type(linrail_scalar scalar) {
    return scalar == LINRAIL_COMPLEX128 || scalar == LINRAIL_COMPLEX64 ? CPLXSXP : REALSXP;
}

static bool is_single(linrail_scalar scalar) {
    return scalar == LINRAIL_FLOAT32 || scalar == LINRAIL_COMPLEX64;
}

static const double *parts_of(SEXP values) {
    return TYPEOF(values) == CPLXSXP ? (const double *)COMPLEX_RO(values) : REAL_RO(values);
}

static R_xlen_t part_count(SEXP values) {
    return XLENGTH(values) * (TYPEOF(values) == CPLXSXP ? 2 : 1);
}

void narrow(SEXP from, linrail_scalar scalar, void *to) {
    const double *parts = parts_of(from);
    R_xlen_t count = part_count(from);
    if (!is_single(scalar)) {
        memcpy(to, parts, (size_t)count * sizeof(double));
        return;
    }
    for (R_xlen_t part = 0; part < count; part++)
        ((float *)to)[part] = (float)parts[part];
}

void widen(SEXP output, linrail_scalar scalar) {
    if (!is_single(scalar))
        return;
    double *parts = (double *)parts_of(output);
    for (R_xlen_t part = part_count(output) - 1; part >= 0; part--) {
        float value;
        memcpy(&value, (char *)parts + part * sizeof value, sizeof value);
        parts[part] = value;
    }
}

static void *values_in(SEXP operand, int64_t count, linrail_scalar scalar) {
    SEXP values = element(operand, "values");
    if ((SEXPTYPE)TYPEOF(values) != storage_type(scalar) || XLENGTH(values) < count)
        refuse("the matrix is damaged: its values are too few, or of the wrong type");
    if (!is_single(scalar))
        return (void *)parts_of(values);
    void *copy = R_alloc((size_t)part_count(values) + 1, sizeof(float));
    narrow(values, scalar, copy);
    return copy;
}

static const int *integers_in(SEXP operand, const char *name, int64_t count) {
    SEXP integers = element(operand, name);
    if (TYPEOF(integers) != INTSXP || XLENGTH(integers) < count)
        refuse("the matrix is damaged: its %s are too few, or not integers", name);
    return INTEGER_RO(integers);
}

static const int *dimensions_of(SEXP operand) {
    const int *dim = integers_in(operand, "dim", 2);
    if (dim[0] < 0 || dim[1] < 0)
        refuse("the matrix is damaged: a dimension is negative");
    return dim;
}

linrail_dense dense_view(SEXP operand, linrail_scalar scalar) {
    const int *dim = dimensions_of(operand);
    bool by_rows = code_in(operand, "by_rows");
    return (linrail_dense){.struct_size = sizeof(linrail_dense),
                           .rows = dim[0],
                           .columns = dim[1],
                           .values = values_in(operand, (int64_t)dim[0] * dim[1], scalar),
                           .scalar = scalar,
                           .layout = by_rows ? LINRAIL_ROW_MAJOR : LINRAIL_COLUMN_MAJOR};
}

linrail_sparse sparse_view(SEXP operand, linrail_scalar scalar) {
    const int *dim = dimensions_of(operand);
    bool by_rows = code_in(operand, "by_rows");
    int64_t lines = dim[by_rows ? 0 : 1];
    const int *offsets = integers_in(operand, "offsets", lines + 1);
    for (int64_t line = 0; line < lines; line++)
        if (offsets[line] < 0 || offsets[line] > offsets[line + 1])
            refuse("the matrix is damaged: its offsets do not rise");
    return (linrail_sparse){.struct_size = sizeof(linrail_sparse),
                            .rows = dim[0],
                            .columns = dim[1],
                            .offsets = offsets,
                            .indices = integers_in(operand, "indices", offsets[lines]),
                            .values = values_in(operand, offsets[lines], scalar),
                            .scalar = scalar,
                            .format = by_rows ? LINRAIL_CSR : LINRAIL_CSC,
                            .symmetry = code_in(operand, "symmetric")};
}

const linrail_rows *rows_view(SEXP operand) {
    struct {
        linrail_rows rows;
        linrail_sparse sparse;
        linrail_dense dense;
    } *views = (void *)R_alloc(1, sizeof *views);
    views->rows = (linrail_rows){.struct_size = sizeof views->rows};
    if (element(operand, "offsets") == R_NilValue) {
        views->dense = dense_view(operand, LINRAIL_FLOAT64);
        views->rows.dense = &views->dense;
    } else {
        views->sparse = sparse_view(operand, LINRAIL_FLOAT64);
        views->rows.sparse = &views->sparse;
    }
    return &views->rows;
}
