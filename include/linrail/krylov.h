/* Preconditioned iterative solves of A X = B.
 *
 * Set a plan up once, give it values as often as they change, and solve as often as needed. Success
 * rests on the residual |b - Ax|, recomputed from x. A repeated solve allocates nothing, and gives
 * the same bits at any thread count. After a failure the plan can be given new values, be set up
 * again, or be destroyed. */
#ifndef LINRAIL_KRYLOV_H
#define LINRAIL_KRYLOV_H

#include <linrail/context.h>
#include <linrail/direct.h>
#include <linrail/matrix.h>
#include <linrail/report.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum linrail_krylov_method {
    /* Chosen by each set-up, from its values. A Hermitian A gets CG if its diagonal is positive,
     * and otherwise MINRES, where the preconditioner suits them. All else gets GMRES, and so does
     * an operator, or a preconditioner of the caller's. */
    LINRAIL_KRYLOV_AUTO = 0,
    LINRAIL_KRYLOV_CG = 1,     /* for Hermitian positive definite A */
    LINRAIL_KRYLOV_MINRES = 2, /* for Hermitian A, with a positive definite preconditioner */
    LINRAIL_KRYLOV_GMRES = 3,  /* restarted, and flexible: the preconditioner may vary */
    LINRAIL_KRYLOV_BICGSTAB = 4
} linrail_krylov_method;

typedef enum linrail_preconditioner {
    /* Starts with the cheapest, and moves to a stronger one when that is predicted to finish
     * sooner. The plan stays with the one that it reached. */
    LINRAIL_PRECONDITIONER_AUTO = 0,
    LINRAIL_PRECONDITIONER_NONE = 1,
    LINRAIL_PRECONDITIONER_JACOBI = 2,
    LINRAIL_PRECONDITIONER_IC0 = 3,  /* for Hermitian A with a positive diagonal */
    LINRAIL_PRECONDITIONER_ILU0 = 4, /* on the pattern of A + A^T */
    LINRAIL_PRECONDITIONER_IC0_COLOR = 5,
    LINRAIL_PRECONDITIONER_ILU0_COLOR = 6,
    LINRAIL_PRECONDITIONER_FSAI = 7, /* for Hermitian A with a positive diagonal */
    LINRAIL_PRECONDITIONER_AMG = 8,  /* smoothed aggregation */
    /* ILU(0) after a weighted matching has put large entries on the diagonal. */
    LINRAIL_PRECONDITIONER_ILU0_MATCHED = 9,
    /* These two are implied by the options that supply them. */
    LINRAIL_PRECONDITIONER_CALLBACK = 10,
    LINRAIL_PRECONDITIONER_DIRECT = 11
} linrail_preconditioner;

/* As reports spell them, such as "cg" and "ic0-color"; NULL for any other number. */
const char *linrail_krylov_method_name(linrail_krylov_method method);
const char *linrail_preconditioner_name(linrail_preconditioner preconditioner);

typedef enum linrail_smoother {
    LINRAIL_SMOOTHER_CHEBYSHEV = 0, /* for a Hermitian matrix; any other gets l1-Jacobi */
    LINRAIL_SMOOTHER_L1_JACOBI = 1
} linrail_smoother;

/* Sets y to a linear function of x, where each is one column without gaps. Work on the GPU goes to
 * `cuda_stream`, and need not be waited for; on the host `cuda_stream` is NULL. A nonzero return
 * cancels the solve. It is called on the calling thread, and may use other plans. */
typedef int (*linrail_apply_callback)(void *data, const linrail_dense *x, const linrail_dense *y,
                                      void *cuda_stream);

typedef struct linrail_krylov_options {
    size_t struct_size;
    int32_t method;         /* a linrail_krylov_method */
    int32_t preconditioner; /* a linrail_preconditioner */
    /* A solve succeeds when |b - Ax| <= max(relative |b|, absolute) in the 2-norm. The relative
     * one is below 1. With neither given it is 1e-8, or 1e-5 in single precision. */
    double relative_tolerance;
    double absolute_tolerance;
    int64_t max_iterations;    /* for each column; default: 20,000 */
    int32_t restart;           /* of GMRES; default: 40 */
    int32_t use_initial_guess; /* start from what X holds, rather than from zero */

    /* At most one of these two, which take the place of a built-in preconditioner. The direct plan
     * belongs to the same context, is factored before a solve, and outlives this plan. */
    linrail_apply_callback apply_preconditioner; /* y = M^-1 x */
    linrail_direct *direct_preconditioner;
    void *preconditioner_data;
    int32_t callback_memory; /* a linrail_memory: where all callbacks want their vectors */

    /* These four are for AMG. */
    int32_t smoother;        /* a linrail_smoother */
    int32_t smoother_degree; /* sweeps before, and after, a coarse correction; default: chosen */
    int32_t block_size;      /* consecutive unknowns that form a node; default: 1 */
    /* Up to 8 columns that A nearly annihilates, such as rigid body modes. Each set-up copies them.
     * Default: a constant for each unknown of a node. */
    const linrail_dense *near_null_space;

    int64_t expected_columns; /* of B in all solves together, for `auto`'s device; default: 1 */
} linrail_krylov_options;

/* A real figure that has not been measured is NaN, and such a count is -1. Of several columns, the
 * figures are those of the one with the largest relative residual, but for `iterations`. */
typedef struct linrail_krylov_result {
    size_t struct_size;
    int32_t method;           /* the linrail_krylov_method in use */
    int32_t preconditioner;   /* the linrail_preconditioner in use */
    int64_t iterations;       /* the most over the columns */
    int64_t trial_iterations; /* with preconditioners that `auto` then gave up */
    double relative_residual; /* |b - Ax| / |b|, recomputed from x; 0 for a zero b */
    /* The method's own figure for that, at the start and after each iteration. The array belongs to
     * the plan, until its next call. */
    const double *history;
    int64_t history_length;
    double shift;   /* IC(0) and ILU(0) factored A + shift * diag(A) */
    int64_t levels; /* of their sweeps, or of AMG's hierarchy */
} linrail_krylov_result;

typedef struct linrail_krylov linrail_krylov;

/* Creates an empty plan. The options are copied. */
linrail_status linrail_krylov_create(linrail_context *context,
                                     const linrail_krylov_options *options, linrail_krylov **plan);

/* Accepts NULL. */
void linrail_krylov_destroy(linrail_krylov *plan);

/* Chooses the device, copies the matrix there and builds the preconditioner. CG and MINRES refuse a
 * matrix that is not Hermitian. A matrix that the preconditioner cannot be built for is
 * LINRAIL_BREAKDOWN. Setting up again replaces the matrix and keeps the device. */
linrail_status linrail_krylov_setup(linrail_krylov *plan, const linrail_sparse *a);

/* The same for an operator, y = A x, which only the caller's own preconditioner can serve. */
linrail_status linrail_krylov_setup_operator(linrail_krylov *plan, int64_t rows,
                                             linrail_scalar scalar, linrail_apply_callback apply,
                                             void *data);

/* Copies new values, in the order and of the type of the matrix's, and refreshes the
 * preconditioner's values. Its structure stays, AMG's aggregates included. */
linrail_status linrail_krylov_set_values(linrail_krylov *plan, const void *values,
                                         linrail_memory memory);

/* Solves column by column. `x` may be the same view as `b`, but may not overlap it otherwise. With
 * LINRAIL_NOT_CONVERGED each column of `x` is the iterate with the least residual. So is the column
 * at which LINRAIL_BREAKDOWN ends the call. With invalid input `x` is untouched. */
linrail_status linrail_krylov_solve(linrail_krylov *plan, const linrail_dense *b,
                                    const linrail_dense *x);

/* Z = M^-1 R with the preconditioner in use, for an iteration of the caller's own. */
linrail_status linrail_krylov_precondition(linrail_krylov *plan, const linrail_dense *r,
                                           const linrail_dense *z);

/* These two leave the context's message as it is, so they can follow a failure. The stages are
 * "setup" and "solve". The figures are the result's, without the history; `preconditioner_reason`;
 * and AMG's `operator_complexity`, the entries of all its levels over those of A. */
linrail_status linrail_krylov_get_result(const linrail_krylov *plan, linrail_krylov_result *result);
linrail_status linrail_krylov_report(linrail_krylov *plan, linrail_report *report);

/* Sets up and solves in one call. `options` and `result` may be NULL; the result has no history.
 * Warnings go to the context's report. */
linrail_status linrail_iterate(linrail_context *context, const linrail_krylov_options *options,
                               const linrail_sparse *a, const linrail_dense *b,
                               const linrail_dense *x, linrail_krylov_result *result);

#ifdef __cplusplus
}
#endif
#endif
