/* Sparse triangular solves of op(T) X = B.
 *
 * One plan serves T, its transpose and its conjugate transpose. Analyze a pattern once, give it
 * values as often as they change, and solve as often as needed. A repeated solve allocates nothing
 * and gives the same bits. A NaN in B passes into X, as it would in any arithmetic. */
#ifndef LINRAIL_TRIANGULAR_H
#define LINRAIL_TRIANGULAR_H

#include <linrail/context.h>
#include <linrail/matrix.h>
#include <linrail/report.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum linrail_triangle {
    LINRAIL_TRIANGLE_AUTO = 0,  /* whichever holds the entries; entries in both are refused */
    LINRAIL_TRIANGLE_LOWER = 1, /* with these two, the other triangle is left out */
    LINRAIL_TRIANGLE_UPPER = 2
} linrail_triangle;

/* "auto", "lower" or "upper"; NULL for any other number. */
const char *linrail_triangle_name(linrail_triangle triangle);

typedef struct linrail_triangular_options {
    size_t struct_size;
    int32_t triangle;      /* a linrail_triangle */
    int32_t unit_diagonal; /* take the diagonal as 1, whatever is stored there */
    /* A solve on the GPU whose B and X lie there only joins the context's stream, and returns. A
     * failure shows in the next call that waits. */
    int32_t asynchronous;
    int32_t reserved;
    int64_t expected_columns; /* of B in all solves together, for `auto`'s device; default: 1 */
} linrail_triangular_options;

typedef struct linrail_triangular_result {
    size_t struct_size;
    int32_t triangle; /* the linrail_triangle in use; auto before an analysis */
    int32_t reserved;
    int64_t levels; /* of the longest chain of rows that wait for one another; -1 before that */
} linrail_triangular_result;

typedef struct linrail_triangular linrail_triangular;

linrail_status linrail_triangular_create(linrail_context *context,
                                         const linrail_triangular_options *options,
                                         linrail_triangular **plan);

/* Accepts NULL. */
void linrail_triangular_destroy(linrail_triangular *plan);

/* Schedules the pattern and chooses the device. It takes `t->values` too, unless they are NULL. */
linrail_status linrail_triangular_analyze(linrail_triangular *plan, const linrail_sparse *t);

/* Copies new values, in the order and of the type of the analyzed matrix's. They must all be
 * finite. A zero or missing diagonal entry is LINRAIL_SINGULAR. */
linrail_status linrail_triangular_set_values(linrail_triangular *plan, const void *values,
                                             linrail_memory memory);

/* `x` may be the same view as `b`, but may not overlap it otherwise. */
linrail_status linrail_triangular_solve(linrail_triangular *plan, linrail_operation operation,
                                        const linrail_dense *b, const linrail_dense *x);

/* Waits for the plan's asynchronous solves, and gives the report the latest one's time. */
linrail_status linrail_triangular_wait(linrail_triangular *plan);

/* These two leave the context's message as it is, so they can follow a failure. The stages are
 * "analyze", "values" and "solve". The figures are the result's. */
linrail_status linrail_triangular_get_result(const linrail_triangular *plan,
                                             linrail_triangular_result *result);
linrail_status linrail_triangular_report(linrail_triangular *plan, linrail_report *report);

/* Analyzes and solves T X = B in one call, which always waits. `options` and `result` may be NULL.
 */
linrail_status linrail_trisolve(linrail_context *context, const linrail_triangular_options *options,
                                const linrail_sparse *t, const linrail_dense *b,
                                const linrail_dense *x, linrail_triangular_result *result);

#ifdef __cplusplus
}
#endif
#endif
