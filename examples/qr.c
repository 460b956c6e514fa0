/* R of a wide complex matrix, over and over. One plan serves every call, and the matrices lie in
 * pinned memory, which a GPU copies at the link's full rate. */
#include <complex.h>
#include <stdio.h>

#include <linrail/linrail.h>

enum {
    ROWS = 16,
    COLUMNS = 1000,
    FRAMES = 3
};

/* Stands in for new data: in frame f, the first column has the norm 4 f. */
static void acquire(double complex *values, int frame) {
    for (int column = 0; column < COLUMNS; column++)
        for (int row = 0; row < ROWS; row++)
            values[column * ROWS + row] = frame * cexp(I * row * column * 0.4);
}

static linrail_status factor_frames(linrail_qr *plan, double complex *a_values,
                                    double complex *r_values) {
    linrail_dense a = {sizeof a, ROWS, COLUMNS, a_values, .scalar = LINRAIL_COMPLEX128};
    linrail_dense r = {sizeof r, ROWS, COLUMNS, r_values, .scalar = LINRAIL_COMPLEX128};
    for (int frame = 1; frame <= FRAMES; frame++) {
        acquire(a_values, frame);
        linrail_status status = linrail_qr_factor(plan, &a, &r); /* only the first allocates */
        if (status != LINRAIL_OK)
            return status;
        printf("R[0][0] = %g\n", creal(r_values[0]));
    }
    return LINRAIL_OK;
}

int main(void) {
    /* The more calls, the sooner a GPU repays its start. */
    linrail_qr_options options = {sizeof options, .expected_calls = FRAMES};
    size_t bytes = sizeof(double complex) * ROWS * COLUMNS;
    linrail_context *context = NULL;
    linrail_qr *plan = NULL;
    void *a = NULL;
    void *r = NULL;

    linrail_status status = linrail_context_create(NULL, &context);
    if (status == LINRAIL_OK)
        status = linrail_allocate_pinned(context, bytes, &a);
    if (status == LINRAIL_OK)
        status = linrail_allocate_pinned(context, bytes, &r);
    if (status == LINRAIL_OK)
        status = linrail_qr_create(context, &options, ROWS, COLUMNS, LINRAIL_COMPLEX128, &plan);
    if (status == LINRAIL_OK)
        status = factor_frames(plan, a, r);
    if (status != LINRAIL_OK)
        fprintf(stderr, "%s\n", linrail_context_message(context));

    linrail_qr_destroy(plan);
    linrail_free_pinned(context, r);
    linrail_free_pinned(context, a);
    linrail_context_destroy(context);
    return status;
}
