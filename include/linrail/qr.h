/* Dense A = Q R, made for those who want only R.
 *
 * For an m x n matrix and k = min(m, n), Q is m x k with orthonormal columns, and R is k x n and
 * upper triangular. R's diagonal is real and not negative, so all methods and devices give the same
 * R, up to rounding, if A's first k columns are independent.
 *
 * A plan is for one shape. Each view may have either layout, and lie in pageable, pinned or GPU
 * memory. A repeated call allocates nothing, and gives the same bits at any thread count. */
#ifndef LINRAIL_QR_H
#define LINRAIL_QR_H

#include <linrail/context.h>
#include <linrail/matrix.h>
#include <linrail/report.h>
#include <linrail/source.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum linrail_qr_method {
    LINRAIL_QR_AUTO = 0,
    LINRAIL_QR_HOUSEHOLDER = 1, /* blocked, on the whole matrix */
    /* For m <= n: factors the leading square, and streams the other columns past its Q. */
    LINRAIL_QR_WIDE = 2,
    /* For m >= n: CholeskyQR2. If that is inaccurate, TSQR takes over, or with Q Householder. */
    LINRAIL_QR_CHOLESKY = 3,
    LINRAIL_QR_TSQR = 4,   /* for m >= n, without Q: Householder, streamed in blocks of rows */
    LINRAIL_QR_BATCHED = 5 /* only in results: small matrices, side by side */
} linrail_qr_method;

/* As reports spell it, such as "cholesky-qr2"; NULL for any other number. */
const char *linrail_qr_method_name(linrail_qr_method method);

typedef struct linrail_qr_options {
    size_t struct_size;
    int32_t method; /* a linrail_qr_method */
    /* A = L Q instead, where L is m x k and lower triangular and Q is k x n. This is the QR of A's
     * transpose, transposed; read all that follows, and the methods' shapes, in that way. */
    int32_t lq;
    int32_t keep_q; /* and R, on the plan's device, for the three calls that need them */
    int32_t reserved;
    int64_t expected_calls; /* over which `auto` spreads the start of a GPU; default: 1 */
} linrail_qr_options;

typedef struct linrail_qr_result {
    size_t struct_size;
    int32_t method;    /* the linrail_qr_method of the latest factorization; auto before any */
    int32_t fell_back; /* from CholeskyQR2 */
    double flops;      /* of Householder QR for R alone, whatever the method; x 4 if complex */
} linrail_qr_result;

typedef struct linrail_qr linrail_qr;

/* The first factorization chooses the device, by where its matrices lie, and takes the memory. */
linrail_status linrail_qr_create(linrail_context *context, const linrail_qr_options *options,
                                 int64_t rows, int64_t columns, linrail_scalar scalar,
                                 linrail_qr **plan);

/* Accepts NULL. */
void linrail_qr_destroy(linrail_qr *plan);

/* Writes all of `r`, with the zeros below its diagonal. It has k rows, or m, of which the others
 * become zero. It may be `a`, or a's first k rows, but may not overlap it otherwise; a failure
 * other than of the device then leaves `a` as it was, and a cancellation is heeded only until the
 * first write. NaN or infinity in `a` is LINRAIL_INVALID_INPUT. An R that overflows is
 * LINRAIL_INACCURATE. */
linrail_status linrail_qr_factor(linrail_qr *plan, const linrail_dense *a, const linrail_dense *r);

/* The same for the plan's m >= n rows from a source, without `lq` or `keep_q`. `r` is n x n. The
 * plan reads them once, by TSQR, unless its method is CholeskyQR2. */
linrail_status linrail_qr_factor_source(linrail_qr *plan, const linrail_source *a,
                                        const linrail_dense *r);

/* Replaces the n x n `r` by the R of itself with the plan's m rows `a` below it. Only its upper
 * triangle is read, and it may start as zero. A failure leaves it as it was. The method is always
 * TSQR. Not with `keep_q`. */
linrail_status linrail_qr_append(linrail_qr *plan, const linrail_dense *a, const linrail_dense *r);

/* Factors `count` matrices of the plan's shape. Each view is of the first, and the next follows its
 * last column, or in a row-major view its last row, as in a three-dimensional array. `q` may be
 * NULL. `r` may be `a`. Matrices that fit a GPU's shared memory take one launch. Not with `keep_q`.
 */
linrail_status linrail_qr_factor_batch(linrail_qr *plan, int64_t count, const linrail_dense *a,
                                       const linrail_dense *r, const linrail_dense *q);

/* The next three need a factorization with `keep_q`. This one writes the thin Q. */
linrail_status linrail_qr_get_q(linrail_qr *plan, const linrail_dense *q);

/* Y = op(Q) B, where `y` may overlap `b`. */
linrail_status linrail_qr_apply(linrail_qr *plan, linrail_operation operation,
                                const linrail_dense *b, const linrail_dense *y);

/* For m >= n, the X that minimizes |A X - B|. With `lq` and m <= n, the least X for which A X = B.
 * `x` may overlap `b`. A rank that is deficient to working precision is LINRAIL_SINGULAR. */
linrail_status linrail_qr_solve(linrail_qr *plan, const linrail_dense *b, const linrail_dense *x);

/* These two leave the context's message as it is, so they can follow a failure. The stages are
 * "factor", "apply" (for Q itself too) and "solve". The figures are `method`, `flops`, and
 * `fallback_reason`, which is null unless CholeskyQR2 was given up. */
linrail_status linrail_qr_get_result(const linrail_qr *plan, linrail_qr_result *result);
linrail_status linrail_qr_report(linrail_qr *plan, linrail_report *report);

/* R in one call. `options` and `result` may be NULL. Warnings go to the context's report. */
linrail_status linrail_qr_r(linrail_context *context, const linrail_qr_options *options,
                            const linrail_dense *a, const linrail_dense *r,
                            linrail_qr_result *result);

#ifdef __cplusplus
}
#endif
#endif
