#include "support/qr_checks.h"

#include <math.h>

#include "base/integers.h"
#include "support/cleanup.h"
#include "support/testing.h"

enum {
    MOST_COMPARED_COLUMNS = 1000
};

void assert_is_triangular(const block *r) {
    for (int32_t column = 0; column < lr_min(r->rows, r->columns); column++) {
        double complex diagonal = *entry_at(r, column, column);
        if (!(creal(diagonal) >= 0 && cimag(diagonal) == 0))
            fail_msg("diagonal %d is %g%+gi", column, creal(diagonal), cimag(diagonal));
        for (int32_t row = column + 1; row < r->rows; row++)
            if (*entry_at(r, row, column) != 0)
                fail_msg("row %d, column %d is not zero", row, column);
    }
}

/* LAPACK's eps is the unit roundoff. */
void assert_are_factors(const block *a, const block *q, const block *r) {
    double limit = RATIO_LIMIT * lr_epsilon(a->scalar) / 2 * a->rows;
    block top = part_of(r, 0, q->columns, 0, r->columns);
    block projected = multiplied(LINRAIL_CONJUGATE_TRANSPOSE, q, a);
    block gram = multiplied(LINRAIL_CONJUGATE_TRANSPOSE, q, q);
    block identity = identity_block(a->scalar, q->columns);
    assert_is_triangular(r);
    assert_at_most(distance_between(&projected, &top), limit * one_norm(a));
    assert_at_most(distance_between(&gram, &identity), limit);
}

static const double *column_lengths(const block *a) {
    double *lengths = SCRATCH(double, a->columns);
    for (int32_t column = 0; column < a->columns; column++) {
        double sum = 0;
        for (const double complex *at = block_column(a, column); at < block_column(a, column + 1);
             at++)
            sum += creal(*at) * creal(*at) + cimag(*at) * cimag(*at);
        lengths[column] = sqrt(sum);
    }
    return lengths;
}

static block leading_gram(const block *a, int32_t rows) {
    block leading = *a;
    leading.columns = rows;
    return multiplied(LINRAIL_CONJUGATE_TRANSPOSE, &leading, a);
}

/* A limit that grew with m itself would let a tall matrix lose rows unnoticed. */
static double column_tolerance(const block *a) {
    return RATIO_LIMIT * lr_epsilon(a->scalar) * log2(a->rows + 1);
}

void assert_is_r_of(const block *a, const block *r) {
    assert_int_equal(r->columns, a->columns);
    assert_is_triangular(r);
    int32_t rows = a->columns > MOST_COMPARED_COLUMNS ? r->rows : a->columns;
    block expected = leading_gram(a, rows);
    block found = leading_gram(r, rows);
    const double *lengths = column_lengths(a);
    double tolerance = column_tolerance(a);
    for (int32_t column = 0; column < a->columns; column++) {
        for (int32_t row = 0; row < rows; row++) {
            double complex error =
                *entry_at(&found, row, column) - *entry_at(&expected, row, column);
            assert_at_most(fabs(creal(error)) + fabs(cimag(error)),
                           tolerance * lengths[row] * lengths[column]);
        }
    }
}

void assert_is_lapacks_r(const block *a, const block *r) {
    block expected = lapack_r(a, LINRAIL_COMPLEX128);
    const double *lengths = column_lengths(a);
    double tolerance = column_tolerance(a);
    assert_int_equal(r->columns, a->columns);
    assert_true(r->rows >= expected.rows);
    assert_is_triangular(r);
    for (int32_t column = 0; column < a->columns; column++)
        for (int32_t row = 0; row < expected.rows; row++)
            assert_at_most(cabs(*entry_at(r, row, column) - *entry_at(&expected, row, column)),
                           tolerance * lengths[column]);
}

void assert_is_near(const block *found, const block *expected, double epsilons) {
    assert_at_most(distance_between(found, expected),
                   epsilons * lr_epsilon(found->scalar) * one_norm(expected));
}
