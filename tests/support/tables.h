/* Real matrices of observations, by rows. Each lasts until the case or the test ends. */
#ifndef TESTS_SUPPORT_TABLES_H
#define TESTS_SUPPORT_TABLES_H

#include "support/devices.h"
#include "support/numbers.h"

typedef struct table {
    int64_t rows;
    int64_t columns;
    double *values;
} table;

static inline int64_t table_size(const table *x) {
    return x->rows * x->columns;
}

static inline double *table_row(const table *x, int64_t row) {
    return x->values + row * x->columns;
}

double uniform_draw(uint64_t *seed); /* in (0, 1) */
double bell_draw(uint64_t *seed);    /* of mean 0 and variance 1 */

table zero_table(int64_t rows, int64_t columns);
table bell_table(int64_t rows, int64_t columns, uint64_t seed);

/* Noise over a few common factors, with unequal means, of which about `density` is kept and the
 * rest is zero. float32 holds every value. */
table factor_table(int64_t rows, int64_t columns, double density, uint64_t seed);

table table_rows(const table *x, int64_t first, int64_t count);
table table_columns(const table *x, const int32_t *columns, int64_t count);

/* factor x + shift. */
table affine_table(const table *x, double factor, double shift);

/* These two change `x`. */
void copy_table_row(table *x, int64_t to, int64_t from);
void fill_table_column(table *x, int64_t column, double value);

/* The mean and the variance of a column. A constant one has its value, and exactly 0. */
typedef struct column_facts {
    double mean;
    double variance;
} column_facts;

const column_facts *facts_of_columns(const table *x);

/* Fails unless |value - expected| <= bound, so also on NaN. */
#define assert_near(value, expected, bound)                                                        \
    check_near(value, expected, bound, #value, __FILE__, __LINE__)

void check_near(double value, double expected, double bound, const char *name, const char *file,
                int line);

void assert_same_table(const table *one, const table *other);

#endif
