/* Your own preconditioned conjugate gradients, with Linrail doing the triangular solves.
 *
 * The IC(0) factor L is analyzed once, outside the loop, and one plan serves L and its transpose.
 */
#include <linrail/linrail.h>

#include "poisson.h"

static linrail_context *context;

static void check(linrail_status status) {
    if (status == LINRAIL_OK)
        return;
    fprintf(stderr, "%s: %s\n", linrail_status_name(status), linrail_context_message(context));
    exit(EXIT_FAILURE);
}

static linrail_triangular *plan_factor(void) {
    static lower_factor l;
    incomplete_cholesky(&l);
    linrail_sparse view = {sizeof view, ROWS, ROWS, l.offsets, l.indices, .values = l.values};
    linrail_triangular *plan = NULL;
    check(linrail_triangular_create(context, NULL, &plan));
    check(linrail_triangular_analyze(plan, &view));
    return plan;
}

/* z = L^-T L^-1 r, with the second solve in place. */
static void precondition(linrail_triangular *plan, double *r, double *z) {
    linrail_dense r_view = {sizeof r_view, .rows = ROWS, .columns = 1, .values = r};
    linrail_dense z_view = {sizeof z_view, .rows = ROWS, .columns = 1, .values = z};
    check(linrail_triangular_solve(plan, LINRAIL_PLAIN, &r_view, &z_view));
    check(linrail_triangular_solve(plan, LINRAIL_TRANSPOSE, &z_view, &z_view));
}

static double dot(const double *x, const double *y) {
    double sum = 0;
    for (int row = 0; row < ROWS; row++)
        sum += x[row] * y[row];
    return sum;
}

/* y = a x + b y */
static void combine(double a, const double *x, double b, double *y) {
    for (int row = 0; row < ROWS; row++)
        y[row] = a * x[row] + b * y[row];
}

static void multiply(const double *x, double *y) {
    for (int row = 0; row < ROWS; row++)
        y[row] = poisson_product(x, row);
}

/* Starts from x = 0, and returns the number of iterations. */
static int conjugate_gradients(linrail_triangular *plan, double *x) {
    static double r[ROWS], z[ROWS], p[ROWS], q[ROWS];
    for (int row = 0; row < ROWS; row++)
        r[row] = 1;
    double target = TOLERANCE * TOLERANCE * dot(r, r);
    double previous_rho = INFINITY; /* makes the first direction z itself */
    int iterations = 0;
    for (; iterations < MOST_ITERATIONS && dot(r, r) > target; iterations++) {
        precondition(plan, r, z);
        double rho = dot(r, z);
        combine(1, z, rho / previous_rho, p);
        multiply(p, q);
        double alpha = rho / dot(p, q);
        combine(alpha, p, 1, x);
        combine(-alpha, q, 1, r);
        previous_rho = rho;
    }
    return iterations;
}

int main(void) {
    static double x[ROWS];
    check(linrail_context_create(NULL, &context));
    linrail_triangular *plan = plan_factor();
    int iterations = conjugate_gradients(plan, x);
    linrail_triangular_destroy(plan);
    linrail_context_destroy(context);
    return judge_solution(x, iterations);
}
