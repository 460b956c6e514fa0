#include "support/tables.h"

#include <math.h>
#include <string.h>

double uniform_draw(uint64_t *seed) {
    return (random_below(seed, INT32_MAX) + 0.5) / INT32_MAX;
}

double bell_draw(uint64_t *seed) {
    double sum = 0;
    for (int term = 0; term < 3; term++)
        sum += 2 * uniform_draw(seed) - 1;
    return sum;
}

table zero_table(int64_t rows, int64_t columns) {
    return (table){rows, columns, SCRATCH(double, (rows * columns))};
}

table bell_table(int64_t rows, int64_t columns, uint64_t seed) {
    table x = zero_table(rows, columns);
    for (int64_t at = 0; at < table_size(&x); at++)
        x.values[at] = bell_draw(&seed);
    return x;
}

table factor_table(int64_t rows, int64_t columns, double density, uint64_t seed) {
    enum {
        FACTORS = 4
    };
    table left = bell_table(rows, FACTORS, seed + 1000);
    table right = bell_table(columns, FACTORS, seed + 2000);
    table x = zero_table(rows, columns);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++) {
            if (uniform_draw(&seed) > density)
                continue;
            double value = bell_draw(&seed) + (double)(column % 5 - 1);
            for (int factor = 0; factor < FACTORS; factor++)
                value += table_row(&left, row)[factor] * table_row(&right, column)[factor];
            table_row(&x, row)[column] = (float)value;
        }
    }
    return x;
}

table table_rows(const table *x, int64_t first, int64_t count) {
    return (table){count, x->columns,
                   scratch_copy(table_row(x, first), count * x->columns, sizeof(double))};
}

table table_columns(const table *x, const int32_t *columns, int64_t count) {
    table part = zero_table(x->rows, count);
    for (int64_t row = 0; row < x->rows; row++)
        for (int64_t column = 0; column < count; column++)
            table_row(&part, row)[column] = table_row(x, row)[columns[column]];
    return part;
}

table affine_table(const table *x, double factor, double shift) {
    table y = zero_table(x->rows, x->columns);
    for (int64_t at = 0; at < table_size(x); at++)
        y.values[at] = factor * x->values[at] + shift;
    return y;
}

void copy_table_row(table *x, int64_t to, int64_t from) {
    memmove(table_row(x, to), table_row(x, from), (size_t)x->columns * sizeof(double));
}

void fill_table_column(table *x, int64_t column, double value) {
    for (int64_t row = 0; row < x->rows; row++)
        table_row(x, row)[column] = value;
}

const column_facts *facts_of_columns(const table *x) {
    column_facts *found = SCRATCH(column_facts, x->columns);
    for (int64_t column = 0; column < x->columns; column++) {
        long double first = x->values[column];
        long double offset = 0;
        for (int64_t row = 0; row < x->rows; row++)
            offset += table_row(x, row)[column] - first;
        offset /= x->rows;
        long double squares = 0;
        for (int64_t row = 0; row < x->rows; row++) {
            long double deviation = table_row(x, row)[column] - first - offset;
            squares += deviation * deviation;
        }
        found[column] = (column_facts){(double)(first + offset), (double)(squares / (x->rows - 1))};
    }
    return found;
}

void check_near(double value, double expected, double bound, const char *name, const char *file,
                int line) {
    if (fabs(value - expected) <= bound)
        return;
    print_error("%s is %.17g, not within %g of %.17g\n", name, value, bound, expected);
    _fail(file, line);
}

void assert_same_table(const table *one, const table *other) {
    assert_int_equal(one->rows, other->rows);
    assert_int_equal(one->columns, other->columns);
    for (int64_t at = 0; at < table_size(one); at++)
        assert_near(one->values[at], other->values[at], 0);
}
