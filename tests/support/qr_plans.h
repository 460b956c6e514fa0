/* QR plans, and the cases that their tests go through. */
#ifndef TESTS_SUPPORT_QR_PLANS_H
#define TESTS_SUPPORT_QR_PLANS_H

#include "support/qr_checks.h"
#include "support/views.h"

typedef struct route {
    linrail_qr_method method;
    int32_t rows;
    int32_t columns;
} route;

typedef struct qr_case {
    linrail_context *context;
    linrail_scalar scalar;
    linrail_qr_method method;
    int32_t rows;
    int32_t columns;
    int variant; /* which the test gives a meaning */
} qr_case;

static inline int32_t k_of(const qr_case *c) {
    return (int32_t)lr_min(c->rows, c->columns);
}

typedef void (*qr_check)(const qr_case *c);

/* Runs `check` as one case for each route, type and variant. */
void check_routes(linrail_context *context, const route *routes, size_t count, int variants,
                  qr_check check);

#define CHECK_ROUTES(context, routes, variants, check)                                             \
    check_routes(context, routes, LR_COUNT(routes), variants, check)

/* The same for a small matrix by each method. */
void check_each_method(linrail_context *context, int variants, qr_check check);

/* A tame block of the case's shape and type. */
block tame_matrix(const qr_case *c);

/* For A's shape and type, until the case or the test ends. `struct_size` is filled in. */
linrail_qr *new_qr(linrail_context *context, const block *a, linrail_qr_options options);

/* For the case's method, and R alone. */
linrail_qr *plan_for(const qr_case *c, const block *a);

/* Column-major, without gaps, in the tested memory. */
dense_form usual_form(void);

linrail_dense blank_of(const qr_case *c, int32_t rows, int32_t columns, dense_form form);

/* These fail unless the calls succeed. The first two use the usual form, and are not for `lq`. */
block r_from(linrail_context *context, linrail_qr *plan, const block *a);
block q_from(linrail_context *context, linrail_qr *plan, const block *a);
linrail_qr_result qr_result(const linrail_qr *plan);

/* The view holds exactly these values, and its gaps are as they were. */
void assert_holds(linrail_context *context, const linrail_dense *view, const block *b);

#endif
