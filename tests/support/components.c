#include "support/components.h"

#include <float.h>
#include <math.h>

void dgesvd_(const char *job_u, const char *job_v, const int *m, const int *n, double *a,
             const int *lda, double *values, double *u, const int *ldu, double *v, const int *ldv,
             double *work, const int *work_length, int *info, size_t job_u_length,
             size_t job_v_length);

/* Of eigenvalues and residuals, as a share of the largest eigenvalue. */
static const double ACCURACY = 1e-11;

/* To LAPACK the rows of Z are the columns of Z^T. */
static void decompose(plain_pca *plain) {
    table z = table_rows(&plain->z, 0, plain->z.rows);
    int m = (int)z.columns;
    int n = (int)z.rows;
    int order = (int)lr_min(m, n);
    int length = order * (order + 200) + 2 * (m + n);
    int one = 1;
    int info = 0;
    plain->singular_values = SCRATCH(double, order + 1);
    plain->vectors = zero_table(order, m);
    dgesvd_("S", "N", &m, &n, z.values, &m, plain->singular_values, plain->vectors.values, &m, NULL,
            &one, SCRATCH(double, length), &length, &info, 1, 1);
    assert_int_equal(info, 0);
}

static double scale_of(const plain_pca *plain, int64_t column) {
    double variance = plain->columns[column].variance;
    return plain->is_scaled && variance > 0 ? sqrt(variance) : 1;
}

plain_pca plain_pca_of(const table *x, linrail_pca_options options) {
    plain_pca plain = {.x = *x,
                       .z = zero_table(x->rows, x->columns),
                       .is_scaled = options.scale,
                       .columns = facts_of_columns(x),
                       .centers = SCRATCH(double, x->columns),
                       .ceilings = SCRATCH(double, x->columns)};
    bool clips = options.clip > 0 && isfinite(options.clip);
    for (int64_t column = 0; column < x->columns; column++) {
        column_facts own = plain.columns[column];
        plain.ceilings[column] = clips ? own.mean + options.clip * sqrt(own.variance) : INFINITY;
    }
    for (int64_t at = 0; at < table_size(x); at++)
        plain.z.values[at] = fmin(x->values[at], plain.ceilings[at % x->columns]);
    const column_facts *clipped = clips ? facts_of_columns(&plain.z) : plain.columns;
    for (int64_t column = 0; column < x->columns; column++)
        plain.centers[column] = clipped[column].mean;
    for (int64_t at = 0; at < table_size(x); at++) {
        int64_t column = at % x->columns;
        plain.z.values[at] =
            (plain.z.values[at] - plain.centers[column]) / scale_of(&plain, column);
    }
    decompose(&plain);
    return plain;
}

static void assert_column_figures(const plain_pca *expected, const linrail_pca_result *result) {
    int64_t constant_columns = 0;
    for (int64_t column = 0; column < result->columns; column++) {
        column_facts own = expected->columns[column];
        double slack = 1e-11 * sqrt(own.variance) + 16 * DBL_EPSILON * fabs(own.mean);
        double scale = scale_of(expected, column);
        assert_near(result->centers[column], expected->centers[column], slack);
        assert_near(result->scales[column], scale, 1e-11 * scale);
        if (isinf(expected->ceilings[column]))
            assert_true(result->ceilings[column] == INFINITY);
        else if (own.variance > 0)
            assert_near(result->ceilings[column], expected->ceilings[column],
                        slack + 1e-11 * (expected->ceilings[column] - own.mean));
        else
            assert_at_most(own.mean, result->ceilings[column]);
        constant_columns += own.variance == 0;
    }
    assert_int_equal(result->constant_columns, constant_columns);
}

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t at = 0; at < count; at++)
        sum += a[at] * b[at];
    return sum;
}

static table loading_vectors(const linrail_pca_result *result) {
    table vectors = zero_table(result->components, result->columns);
    for (int64_t at = 0; at < table_size(&vectors); at++)
        table_row(&vectors, at % vectors.rows)[at / vectors.rows] = result->loadings[at];
    return vectors;
}

static void assert_orthonormal_and_signed(const table *vectors) {
    for (int64_t one = 0; one < vectors->rows; one++) {
        const double *v = table_row(vectors, one);
        for (int64_t other = 0; other <= one; other++)
            assert_near(dot(v, table_row(vectors, other), vectors->columns), one == other, 1e-11);
        double most = 0;
        double least = 0;
        for (int64_t column = 0; column < vectors->columns; column++) {
            most = fmax(most, v[column]);
            least = fmin(least, v[column]);
        }
        assert_at_most(-least, most);
    }
}

/* |Z^T Z v - lambda v| over the largest eigenvalue, without leaving the range of a double. */
static double relative_residual(const plain_pca *expected, const double *v, double lambda) {
    const table *z = &expected->z;
    double largest = expected->singular_values[0] * expected->singular_values[0];
    double *residual = SCRATCH(double, z->columns);
    for (int64_t row = 0; row < z->rows; row++) {
        double score = dot(table_row(z, row), v, z->columns) / largest;
        for (int64_t column = 0; column < z->columns; column++)
            residual[column] += score * table_row(z, row)[column];
    }
    for (int64_t column = 0; column < z->columns; column++)
        residual[column] -= lambda / largest * v[column];
    return sqrt(dot(residual, residual, z->columns));
}

static void assert_is_singular_vector(const plain_pca *expected, int64_t component,
                                      const double *v) {
    const double *values = expected->singular_values;
    double own = pow(values[component] / values[0], 2);
    double gap = own - pow(values[component + 1] / values[0], 2);
    if (component > 0)
        gap = fmin(gap, pow(values[component - 1] / values[0], 2) - own);
    const double *theirs = table_row(&expected->vectors, component);
    double sign = copysign(1, dot(v, theirs, expected->z.columns));
    for (int64_t column = 0; column < expected->z.columns; column++)
        assert_near(v[column], sign * theirs[column], 2 * ACCURACY / gap);
}

void assert_is_pca(const plain_pca *expected, const linrail_pca_result *result) {
    assert_int_equal(result->rows, expected->x.rows);
    assert_int_equal(result->columns, expected->x.columns);
    assert_true(result->components > 0);
    assert_column_figures(expected, result);
    assert_at_most(result->residual, ACCURACY);
    table vectors = loading_vectors(result);
    assert_orthonormal_and_signed(&vectors);
    const double *values = expected->singular_values;
    double total = dot(values, values, expected->vectors.rows);
    for (int64_t component = 0; component < result->components; component++) {
        double lambda = result->variances[component] * (double)(result->rows - 1);
        double exact = values[component] * values[component];
        assert_near(lambda, exact, ACCURACY * values[0] * values[0]);
        assert_near(result->ratios[component], total > 0 ? exact / total : 0, ACCURACY);
        assert_at_most(0, result->variances[component]);
        assert_at_most(result->variances[component], result->variances[lr_max(component - 1, 0)]);
        if (total == 0)
            continue;
        const double *v = table_row(&vectors, component);
        assert_at_most(relative_residual(expected, v, lambda), ACCURACY);
        assert_is_singular_vector(expected, component, v);
    }
}

void assert_are_scores(const table *x, const linrail_pca_result *result, const table *scores) {
    assert_int_equal(scores->rows, x->rows);
    table vectors = loading_vectors(result);
    double *z = SCRATCH(double, x->columns);
    for (int64_t row = 0; row < x->rows; row++) {
        for (int64_t column = 0; column < x->columns; column++) {
            double clipped = fmin(table_row(x, row)[column], result->ceilings[column]);
            z[column] = (clipped - result->centers[column]) / result->scales[column];
        }
        double size = sqrt(dot(z, z, x->columns)) + sqrt(result->variances[0]);
        for (int64_t component = 0; component < result->components; component++)
            assert_near(table_row(scores, row)[component],
                        dot(z, table_row(&vectors, component), x->columns), 1e-12 * size);
    }
}

static void destroy_plan(void *plan) {
    linrail_pca_destroy(plan);
}

linrail_pca *new_pca(linrail_context *context, linrail_pca_options options) {
    linrail_pca *plan = NULL;
    options.struct_size = sizeof options;
    assert_ok(context, linrail_pca_create(context, &options, &plan));
    defer(destroy_plan, plan);
    return plan;
}

linrail_pca_result pca_result(const linrail_pca *plan) {
    linrail_pca_result result = {.struct_size = sizeof result};
    assert_int_equal(linrail_pca_get_result(plan, &result), LINRAIL_OK);
    return result;
}

linrail_report pca_report(linrail_pca *plan) {
    linrail_report report = {.struct_size = sizeof report};
    assert_int_equal(linrail_pca_report(plan, &report), LINRAIL_OK);
    return report;
}

table pca_scores(linrail_context *context, linrail_pca *plan, storage form) {
    linrail_pca_result result = pca_result(plan);
    const linrail_dense *view = blank_table(context, result.rows, result.components, form);
    assert_ok(context, linrail_pca_get_scores(plan, view));
    return table_in(context, view);
}

void assert_fits(linrail_context *context, linrail_pca *plan, const plain_pca *expected,
                 storage form) {
    assert_ok(context, linrail_pca_fit(plan, stored(context, &expected->x, form)));
    linrail_pca_result result = pca_result(plan);
    assert_is_pca(expected, &result);
    table scores = pca_scores(context, plan, AS_DENSE);
    assert_are_scores(&expected->x, &result, &scores);
}
