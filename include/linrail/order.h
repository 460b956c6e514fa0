/* Orderings that keep the fill of a sparse factorization low, for Linrail's solver or any other. */
#ifndef LINRAIL_ORDER_H
#define LINRAIL_ORDER_H

#include <linrail/context.h>
#include <linrail/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum linrail_ordering {
    LINRAIL_ORDERING_AUTO = 0, /* dissection or minimum degree, by size, structure and flops */
    LINRAIL_ORDERING_NATURAL = 1,
    LINRAIL_ORDERING_GIVEN = 2, /* implied by a `permutation` in a plan's options */
    LINRAIL_ORDERING_AMD = 3,   /* approximate minimum degree */
    LINRAIL_ORDERING_ND = 4     /* nested dissection, on all threads */
} linrail_ordering;

/* As reports spell it, such as "amd"; NULL for any other number. */
const char *linrail_ordering_name(linrail_ordering ordering);

typedef struct linrail_order_result {
    size_t struct_size;
    int32_t ordering; /* the linrail_ordering that was used */
    int32_t reserved;
    int64_t factor_nonzeros; /* of the Cholesky factor L, with its diagonal */
    double flops;            /* sum of L's squared column counts */
} linrail_order_result;

/* Orders the pattern of A + A^T, for a square A whose values may be NULL. permutation[k] becomes
 * the row to eliminate k-th, in host memory and in the matrix's index type and base. It does not
 * depend on the thread count. Except for LINRAIL_ORDERING_NATURAL it is a postorder of the
 * elimination tree. `result` may be NULL. The time goes to the context's report, as the stage
 * "order". */
linrail_status linrail_order(linrail_context *context, const linrail_sparse *a,
                             linrail_ordering ordering, void *permutation,
                             linrail_order_result *result);

#ifdef __cplusplus
}
#endif
#endif
