/* The life of direct, triangular and Krylov plans, and all that maps B to X. */
#include <string.h>

#include "entries.h"
#include "values.h"

static int64_t entries_of(const linrail_sparse *a) {
    return ((const int *)a->offsets)[a->format == LINRAIL_CSR ? a->rows : a->columns];
}

static linrail_status analyze_by_kind(handle *plan, const linrail_sparse *a) {
    if (plan->kind == DIRECT)
        return linrail_direct_analyze(plan->direct, a);
    if (plan->kind == TRIANGULAR)
        return linrail_triangular_analyze(plan->triangular, a);
    return linrail_krylov_setup(plan->krylov, a);
}

static linrail_status set_values_by_kind(handle *plan, const void *values) {
    if (plan->kind == DIRECT)
        return linrail_direct_factor(plan->direct, values, LINRAIL_MEMORY_HOST);
    if (plan->kind == TRIANGULAR)
        return linrail_triangular_set_values(plan->triangular, values, LINRAIL_MEMORY_HOST);
    return linrail_krylov_set_values(plan->krylov, values, LINRAIL_MEMORY_HOST);
}

static handle *sparse_solver(SEXP owner) {
    handle *plan = any_handle(owner);
    if (plan->kind > KRYLOV)
        refuse("this is the wrong kind of plan");
    return plan;
}

SEXP analyze(SEXP owner, SEXP matrix) {
    handle *plan = sparse_solver(owner);
    linrail_sparse a = sparse_view(matrix, plan->scalar);
    SEXP null_space = element(field_of(owner, "options"), "near_null_space");
    if (null_space != R_NilValue)
        plan->null_space = dense_view(null_space, plan->scalar);
    plan->entries = entries_of(&a);
    begin_call(plan);
    linrail_status status = analyze_by_kind(plan, &a);
    end_call(plan);
    return conclude(plan, status, R_NilValue);
}

SEXP set_values(SEXP owner, SEXP matrix) {
    handle *plan = sparse_solver(owner);
    linrail_sparse a = sparse_view(matrix, plan->scalar);
    if (entries_of(&a) != plan->entries)
        refuse("the values are not those of the plan's pattern");
    begin_call(plan);
    linrail_status status = set_values_by_kind(plan, a.values);
    end_call(plan);
    return conclude(plan, status, R_NilValue);
}

/* The plan's solve, or else its other map: a Krylov plan's preconditioner, or a QR plan's Q. */
static linrail_status map_by_kind(handle *plan, bool solves, linrail_operation operation,
                                  const linrail_dense *b, const linrail_dense *x) {
    if (plan->kind == DIRECT)
        return linrail_direct_solve(plan->direct, operation, b, x);
    if (plan->kind == TRIANGULAR)
        return linrail_triangular_solve(plan->triangular, operation, b, x);
    if (plan->kind == KRYLOV)
        return solves ? linrail_krylov_solve(plan->krylov, b, x)
                      : linrail_krylov_precondition(plan->krylov, b, x);
    return solves ? linrail_qr_solve(plan->qr, b, x) : linrail_qr_apply(plan->qr, operation, b, x);
}

static void start_from(SEXP guess, const linrail_dense *x) {
    size_t bytes = (size_t)(x->rows * x->columns) * linrail_scalar_size(x->scalar);
    if (guess == R_NilValue) {
        memset(x->values, 0, bytes);
        return;
    }
    linrail_dense start = dense_view(guess, x->scalar);
    if (start.rows != x->rows || start.columns != x->columns)
        refuse("`x0` must have the shape of `b`");
    memcpy(x->values, start.values, bytes);
}

SEXP map_columns(SEXP owner, SEXP columns, SEXP how) {
    handle *plan = any_handle(owner);
    if (plan->kind > QR)
        refuse("this is the wrong kind of plan");
    linrail_dense b = dense_view(columns, plan->scalar);
    linrail_dense x;
    SEXP result = PROTECT(new_output(count_in(how, "rows"), b.columns, plan->scalar, &x));
    bool solves = code_in(how, "solves");
    linrail_operation operation = code_in(how, "operation");
    if (plan->kind == KRYLOV)
        start_from(element(how, "x0"), &x);
    begin_call(plan);
    linrail_status status = map_by_kind(plan, solves, operation, &b, &x);
    end_call(plan);
    widen(result, plan->scalar);
    UNPROTECT(1);
    return conclude(plan, status, result);
}

SEXP direct_determinant(SEXP owner) {
    linrail_direct_result result = {.struct_size = sizeof result};
    linrail_direct_get_result(handle_of(owner, DIRECT)->direct, &result);
    record fields = begin_record(2);
    add_number(&fields, "logarithm", result.log_determinant);
    add(&fields, "sign", copy_numbers(result.determinant_sign, 2));
    return end_record(&fields);
}

SEXP direct_permutation(SEXP owner, SEXP rows) {
    handle *plan = handle_of(owner, DIRECT);
    SEXP permutation = PROTECT(new_vector(INTSXP, Rf_asInteger(rows)));
    linrail_status status = linrail_direct_get_permutation(plan->direct, INTEGER(permutation));
    conclude(plan, status, R_NilValue);
    UNPROTECT(1);
    return permutation;
}
