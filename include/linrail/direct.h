/* Sparse direct solves of A X = B.
 *
 * Analyze a pattern once, factor it for each set of values, and solve as often as needed. A
 * repeated factorization or solve allocates nothing and gives the same bits at any thread count.
 * After a failed factorization or solve the plan can be given new values, or destroyed. */
#ifndef LINRAIL_DIRECT_H
#define LINRAIL_DIRECT_H

#include <linrail/context.h>
#include <linrail/matrix.h>
#include <linrail/order.h>
#include <linrail/report.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum linrail_direct_method {
    /* Finds the symmetry from the values, and takes the first of the three that can work. A plan
     * stays with its method while new values allow it. */
    LINRAIL_DIRECT_AUTO = 0,
    LINRAIL_DIRECT_CHOLESKY = 1, /* L L^H, for Hermitian positive definite A */
    LINRAIL_DIRECT_LDL = 2,      /* L D L^H for Hermitian A, and L D L^T for symmetric A */
    LINRAIL_DIRECT_LU = 3
} linrail_direct_method;

/* How L D L^T and LU choose their pivots. */
typedef enum linrail_pivoting {
    LINRAIL_PIVOTING_AUTO = 0, /* static; and delayed, from then on, once that has failed */
    /* The fast path alone: the structure is fixed in advance, and tiny pivots are perturbed. */
    LINRAIL_PIVOTING_STATIC = 1,
    /* The safe path: threshold pivoting with delayed pivots, on the CPU. Its memory may grow. */
    LINRAIL_PIVOTING_DELAYED = 2
} linrail_pivoting;

/* How factors in hybrid memory are applied. */
typedef enum linrail_solve_route {
    LINRAIL_SOLVE_IN_PLACE = 0, /* the memory is not hybrid, or nothing has been solved */
    LINRAIL_SOLVE_ON_HOST = 1,
    LINRAIL_SOLVE_STREAMED = 2 /* the GPU reads them from host memory */
} linrail_solve_route;

/* As reports spell them, such as "ldl", "static" and "streamed"; NULL for any other number. */
const char *linrail_direct_method_name(linrail_direct_method method);
const char *linrail_pivoting_name(linrail_pivoting pivoting);
const char *linrail_solve_route_name(linrail_solve_route route);

typedef struct linrail_direct_options {
    size_t struct_size;
    int32_t method;   /* a linrail_direct_method */
    int32_t ordering; /* a linrail_ordering */
    /* permutation[k] is the row to eliminate k-th. It lies in host memory, and has the matrix's
     * index type and base. */
    const void *permutation;
    double max_backward_error; /* above it a solve is LINRAIL_INACCURATE; default: 45 epsilon */
    int32_t skip_refinement;   /* the backward error is still measured and judged */
    int32_t skip_check;        /* neither refine nor measure the backward error */
    int32_t skip_condition;    /* no estimate, so a nearly singular matrix may get no warning */
    int32_t want_inertia;      /* do what it takes to be sure of a Hermitian matrix's inertia */
    int32_t pivoting;          /* a linrail_pivoting */
    /* With LINRAIL_PRECISION_SINGLE, factor a double-precision matrix in single precision and
     * refine to full accuracy. If that fails, the plan factors in double precision from then on. */
    int32_t factor_precision; /* a linrail_precision */
    int64_t expected_columns; /* of B in all solves together, for `auto`'s device; default: 1 */
} linrail_direct_options;

/* A real figure that has not been measured is NaN, and such a count is -1. */
typedef struct linrail_direct_result {
    size_t struct_size;
    int32_t method;            /* the linrail_direct_method in use */
    int32_t ordering;          /* the linrail_ordering in use */
    int64_t factor_nonzeros;   /* of L, or of L and U, with the diagonal and without padding */
    double flops;              /* sum of L's squared column counts; x 2 for LU, x 4 if complex */
    double executed_flops;     /* with the zeros that pad the fronts */
    int64_t predicted_bytes;   /* more on the plan's device, to factor and solve one column */
    double backward_error;     /* |b - Ax| / (|A| |x| + |b|), infinity norm, worst column */
    double condition_estimate; /* 1-norm, after equilibration */
    double log_determinant;    /* of |det A|; NaN if static pivots spoiled it, as is the sign */
    int64_t refinement_steps;  /* most over the columns */
    int64_t perturbed_pivots;
    int64_t positive_eigenvalues; /* these three only of a Hermitian matrix, and only if certain */
    int64_t negative_eigenvalues;
    int64_t zero_eigenvalues;
    int64_t failed_row;         /* where definiteness was lost, in the matrix's index base */
    double determinant_sign[2]; /* det A / |det A|, real and imaginary part */
    int64_t structural_rank;    /* if a matching was sought */
    int64_t matchings;          /* how often the plan has matched since its analysis */
    int64_t delayed_pivots;
    int64_t gmres_iterations; /* in the latest solve */
    int32_t pivoting;         /* the linrail_pivoting in use; LINRAIL_PIVOTING_AUTO for Cholesky */
    int32_t factor_precision; /* the linrail_precision of the factors */
    /* More on the host, if a GPU has no room for the factors (hybrid memory); and otherwise 0. */
    int64_t predicted_host_bytes;
    int32_t solve_route; /* the linrail_solve_route of the latest substitution */
    int32_t reserved;
} linrail_direct_result;

typedef struct linrail_direct linrail_direct;

/* Creates an empty plan. The options are copied, but `permutation` is read by each analysis. */
linrail_status linrail_direct_create(linrail_context *context,
                                     const linrail_direct_options *options, linrail_direct **plan);

/* Accepts NULL. */
void linrail_direct_destroy(linrail_direct *plan);

/* Orders the matrix, chooses the device and predicts fill, flops and memory, without taking that
 * memory. `a->values` may be NULL, but with them the method and any matching are settled here, and
 * otherwise the first factorization may have to analyze again. The plan keeps its own copy of the
 * pattern. Analyzing again replaces the pattern and keeps the device. */
linrail_status linrail_direct_analyze(linrail_direct *plan, const linrail_sparse *a);

/* Factors the analyzed pattern with `values`, which are in the order and of the type of the
 * analyzed matrix's. The plan keeps its own copy. The first factorization takes the predicted
 * memory, or refuses at once if that is over the limit. Factors that a GPU has no room for are
 * kept in host memory. */
linrail_status linrail_direct_factor(linrail_direct *plan, const void *values,
                                     linrail_memory memory);

/* Solves op(A) X = B. `x` may be the same view as `b`, but may not overlap it otherwise. With
 * LINRAIL_INACCURATE it holds the best solution found; with invalid input it is untouched. */
linrail_status linrail_direct_solve(linrail_direct *plan, linrail_operation operation,
                                    const linrail_dense *b, const linrail_dense *x);

/* Writes the elimination order to `permutation`, in the form that the options take. */
linrail_status linrail_direct_get_permutation(linrail_direct *plan, void *permutation);

/* These two leave the context's message as it is, so they can follow a failure. */
linrail_status linrail_direct_get_result(const linrail_direct *plan, linrail_direct_result *result);
linrail_status linrail_direct_report(linrail_direct *plan, linrail_report *report);

/* Analyzes, factors and solves A X = B in one call. `options` and `result` may be NULL. Warnings
 * go to the context's report. */
linrail_status linrail_solve(linrail_context *context, const linrail_direct_options *options,
                             const linrail_sparse *a, const linrail_dense *b,
                             const linrail_dense *x, linrail_direct_result *result);

#ifdef __cplusplus
}
#endif
#endif
