/* Solves [4 1 0; 1 3 1; 0 1 2] x = b by conjugate gradients, with a preconditioner that Linrail
 * chooses. The matrix is given by its lower triangle in CSR. */
#include <stdio.h>

#include <linrail/linrail.h>

int main(void) {
    int32_t offsets[] = {0, 1, 3, 5}, indices[] = {0, 0, 1, 1, 2};
    double values[] = {4, 1, 3, 1, 2}, x[] = {6, 10, 8}; /* b, until the solve overwrites it */
    linrail_sparse a = {sizeof a, 3, 3, offsets, indices, values, .symmetry = LINRAIL_SYMMETRIC};
    linrail_dense b = {sizeof b, .rows = 3, .columns = 1, .values = x};
    linrail_krylov_options options = {sizeof options, LINRAIL_KRYLOV_CG,
                                      .relative_tolerance = 1e-10};

    linrail_context *context = NULL;
    linrail_status status = linrail_context_create(NULL, &context);
    if (status == LINRAIL_OK)
        status = linrail_iterate(context, &options, &a, &b, &b, NULL);
    if (status == LINRAIL_OK)
        printf("x = %g %g %g\n", x[0], x[1], x[2]);
    else
        fprintf(stderr, "%s\n", linrail_context_message(context));
    linrail_context_destroy(context);
    return status;
}
