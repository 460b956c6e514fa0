/* Dense QR. R gives the shapes of the outputs, and the library checks them. */
#include "entries.h"
#include "values.h"

static SEXP new_shaped(const handle *plan, SEXP dim, int64_t count, linrail_dense *view) {
    int64_t columns = INTEGER_ELT(dim, 1);
    SEXP output = new_output(INTEGER_ELT(dim, 0), columns * count, plan->scalar, view);
    view->columns = columns;
    return output;
}

SEXP qr_factor(SEXP owner, SEXP matrix, SEXP r_dim) {
    handle *plan = handle_of(owner, QR);
    linrail_dense a = dense_view(matrix, plan->scalar);
    linrail_dense r;
    SEXP result = PROTECT(new_shaped(plan, r_dim, 1, &r));
    begin_call(plan);
    linrail_status status = linrail_qr_factor(plan->qr, &a, &r);
    end_call(plan);
    widen(result, plan->scalar);
    UNPROTECT(1);
    return conclude(plan, status, result);
}

SEXP qr_append(SEXP owner, SEXP matrix, SEXP earlier) {
    handle *plan = handle_of(owner, QR);
    linrail_dense a = dense_view(matrix, plan->scalar);
    linrail_dense r;
    SEXP result = PROTECT(new_shaped(plan, element(earlier, "dim"), 1, &r));
    SEXP values = element(earlier, "values");
    if (TYPEOF(values) != TYPEOF(result) || XLENGTH(values) != XLENGTH(result))
        refuse("`r` is damaged: its values do not fit its dimensions");
    narrow(values, plan->scalar, r.values);
    begin_call(plan);
    linrail_status status = linrail_qr_append(plan->qr, &a, &r);
    end_call(plan);
    widen(result, plan->scalar);
    UNPROTECT(1);
    return conclude(plan, status, result);
}

SEXP qr_q(SEXP owner, SEXP q_dim) {
    handle *plan = handle_of(owner, QR);
    linrail_dense q;
    SEXP result = PROTECT(new_shaped(plan, q_dim, 1, &q));
    begin_call(plan);
    linrail_status status = linrail_qr_get_q(plan->qr, &q);
    end_call(plan);
    widen(result, plan->scalar);
    UNPROTECT(1);
    return conclude(plan, status, result);
}

/* The matrices of a batch stand side by side in one. */
SEXP qr_batch(SEXP owner, SEXP matrices, SEXP how) {
    handle *plan = handle_of(owner, QR);
    int64_t count = count_in(how, "count");
    bool wants_q = element(how, "q") != R_NilValue;
    linrail_dense a = dense_view(matrices, plan->scalar);
    linrail_dense r;
    linrail_dense q;
    a.columns /= count;
    record fields = begin_record(2);
    add(&fields, "r", new_shaped(plan, element(how, "r"), count, &r));
    if (wants_q)
        add(&fields, "q", new_shaped(plan, element(how, "q"), count, &q));
    begin_call(plan);
    linrail_status status = linrail_qr_factor_batch(plan->qr, count, &a, &r, wants_q ? &q : NULL);
    end_call(plan);
    for (int output = 0; output < fields.length; output++)
        widen(VECTOR_ELT(fields.list, output), plan->scalar);
    return conclude(plan, status, end_record(&fields));
}
