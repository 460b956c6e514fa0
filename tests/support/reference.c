#include "support/reference.h"

#include <math.h>

#include "base/integers.h"
#include "support/cleanup.h"
#include "support/testing.h"

/* The last argument of each is the length of the Fortran string. */
void zpotrf_(const char *uplo, const int *n, double complex *a, const int *lda, int *info,
             size_t uplo_length);
void zpocon_(const char *uplo, const int *n, const double complex *a, const int *lda,
             const double *norm, double *reciprocal, double complex *work, double *real_work,
             int *info, size_t uplo_length);

typedef long double complex wide;

/* The entry of op(A) that this one of A becomes. */
static triplet operated(triplet e, linrail_operation operation) {
    if (operation == LINRAIL_PLAIN)
        return e;
    return (triplet){e.column, e.row, operation == LINRAIL_TRANSPOSE ? e.value : conj(e.value)};
}

/* op(A), with both of its triangles. */
static model operator_of(const model *a, linrail_operation operation) {
    model whole = written_out(a);
    for (triplet *e = whole.entries; e < whole.entries + whole.count; e++)
        *e = operated(*e, operation);
    return whole;
}

static void multiply(const model *whole, const double complex *x, wide *y) {
    for (int32_t row = 0; row < whole->order; row++)
        y[row] = 0;
    for (const triplet *e = whole->entries; e < whole->entries + whole->count; e++)
        y[e->row] += (wide)e->value * x[e->column];
}

block product(const model *a, const block *x) {
    block b = zero_block(x->scalar, x->rows, x->columns);
    wide *sums = SCRATCH(wide, a->order);
    model whole = written_out(a);
    for (int32_t column = 0; column < x->columns; column++) {
        multiply(&whole, block_column(x, column), sums);
        for (int32_t row = 0; row < a->order; row++)
            block_column(&b, column)[row] = (double complex)sums[row];
    }
    return b;
}

/* The diagonal S of the scaled matrix S A S. */
static const double *scales_of(const model *a, bool to_unit_diagonal) {
    double *scales = SCRATCH(double, a->order);
    for (int32_t row = 0; row < a->order; row++)
        scales[row] = to_unit_diagonal ? 1 / sqrt(creal(a->entries[row].value)) : 1;
    return scales;
}

static long double scaled_norm(const model *a, const double *scales) {
    long double *sums = SCRATCH(long double, a->order);
    for (const triplet *e = a->entries; e < a->entries + a->count; e++) {
        double size = cabs(e->value) * scales[e->row] * scales[e->column];
        sums[e->row] += size;
        if (has_mirror_image(a, *e))
            sums[e->column] += size;
    }
    long double norm = 0;
    for (int32_t row = 0; row < a->order; row++)
        norm = worse(norm, sums[row]);
    return norm;
}

static double worst_error(const model *a, const double *scales, linrail_operation operation,
                          const block *b, const block *x) {
    model whole = operator_of(a, operation);
    long double a_norm = scaled_norm(&whole, scales);
    wide *sums = SCRATCH(wide, a->order);
    long double worst = 0;
    for (int32_t column = 0; column < b->columns; column++) {
        const double complex *given = block_column(b, column);
        const double complex *found = block_column(x, column);
        multiply(&whole, found, sums);
        long double residual_norm = 0;
        long double x_norm = 0;
        long double b_norm = 0;
        for (int32_t row = 0; row < a->order; row++) {
            residual_norm = worse(residual_norm, cabsl(given[row] - sums[row]) * scales[row]);
            x_norm = worse(x_norm, cabs(found[row]) / scales[row]);
            b_norm = worse(b_norm, cabs(given[row]) * scales[row]);
        }
        if (residual_norm != 0)
            worst = worse(worst, residual_norm / (a_norm * x_norm + b_norm));
    }
    return (double)worst;
}

double backward_error(const model *a, linrail_operation operation, const block *b, const block *x) {
    return worst_error(a, scales_of(a, false), operation, b, x);
}

double scaled_backward_error(const model *a, const block *b, const block *x) {
    return worst_error(a, scales_of(a, true), LINRAIL_PLAIN, b, x);
}

/* The permuted matrix's entries as one linked list a row. Links count from 1, and 0 ends a list. */
typedef struct row_lists {
    int64_t *first;
    int64_t *next;
    int32_t *columns;
} row_lists;

static row_lists permuted_rows(const model *a, const int32_t *permutation) {
    int32_t *step_of = SCRATCH(int32_t, a->order);
    for (int32_t step = 0; step < a->order; step++)
        step_of[permutation[step]] = step;
    row_lists rows = {.first = SCRATCH(int64_t, a->order),
                      .next = SCRATCH(int64_t, a->count + 1),
                      .columns = SCRATCH(int32_t, a->count + 1)};
    for (int64_t link = 1; link <= a->count; link++) {
        const triplet *e = &a->entries[link - 1];
        int64_t row = lr_max(step_of[e->row], step_of[e->column]);
        rows.columns[link] = (int32_t)lr_min(step_of[e->row], step_of[e->column]);
        rows.next[link] = rows.first[row];
        rows.first[row] = link;
    }
    return rows;
}

/* A row of L holds the paths in the elimination tree from the row's entries in A up to itself. */
fill count_fill(const model *a, const int32_t *permutation) {
    row_lists rows = permuted_rows(a, permutation);
    int32_t *parent = SCRATCH(int32_t, a->order);
    int32_t *last_row = SCRATCH(int32_t, a->order);
    int64_t *below = SCRATCH(int64_t, a->order);
    for (int32_t row = 0; row < a->order; row++) {
        last_row[row] = row;
        for (int64_t link = rows.first[row]; link != 0; link = rows.next[link]) {
            for (int32_t at = rows.columns[link]; last_row[at] != row; at = parent[at]) {
                if (below[at]++ == 0)
                    parent[at] = row;
                last_row[at] = row;
            }
        }
    }
    fill counted = {0};
    for (int32_t column = 0; column < a->order; column++) {
        int64_t height = below[column] + 1;
        counted.nonzeros += height;
        counted.flops += (double)(height * height * (lr_is_complex(a->scalar) ? 4 : 1));
    }
    return counted;
}

dense_figures lapack_figures(const model *a) {
    int order = a->order;
    const double *scales = scales_of(a, true);
    block lower = zero_block(a->scalar, order, order);
    for (const triplet *e = a->entries; e < a->entries + a->count; e++)
        block_column(&lower, e->column)[e->row] = e->value * scales[e->row] * scales[e->column];
    int info = 0;
    zpotrf_("L", &order, lower.values, &order, &info, 1);
    assert_int_equal(info, 0);
    double norm = (double)scaled_norm(a, scales);
    double reciprocal = 0;
    zpocon_("L", &order, lower.values, &order, &norm, &reciprocal,
            SCRATCH(double complex, 2 * (int64_t)order), SCRATCH(double, order), &info, 1);
    dense_figures figures = {.condition = 1 / reciprocal};
    for (int32_t row = 0; row < order; row++)
        figures.log_determinant += 2 * log(creal(block_column(&lower, row)[row]) / scales[row]);
    return figures;
}
