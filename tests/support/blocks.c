#include "support/blocks.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "support/testing.h"

void zgemm_(const char *op_a, const char *op_b, const int *m, const int *n, const int *k,
            const double complex *alpha, const double complex *a, const int *lda,
            const double complex *b, const int *ldb, const double complex *beta, double complex *c,
            const int *ldc, size_t op_a_length, size_t op_b_length);

static double noise(uint64_t *seed) {
    return (random_below(seed, 1 << 30) - 0x1p29 + 0.5) / (0x1p29 + 1);
}

block noise_block(linrail_scalar scalar, int32_t rows, int32_t columns, uint64_t seed) {
    block b = zero_block(scalar, rows, columns);
    bool is_complex = lr_is_complex(scalar);
    for (int64_t at = 0; at < block_size(&b); at++) {
        double real = noise(&seed);
        b.values[at] = is_complex ? real + I * noise(&seed) : real;
    }
    round_to_type(&b);
    return b;
}

block tame_block(linrail_scalar scalar, int32_t rows, int32_t columns, uint64_t seed) {
    block b = noise_block(scalar, rows, columns, seed);
    int32_t order = (int32_t)lr_min(rows, columns);
    for (int32_t line = 0; line < order; line++)
        *entry_at(&b, line, line) *= 3 * sqrt(order) / cabs(*entry_at(&b, line, line));
    round_to_type(&b);
    return b;
}

block identity_block(linrail_scalar scalar, int32_t order) {
    block b = zero_block(scalar, order, order);
    for (int32_t line = 0; line < order; line++)
        *entry_at(&b, line, line) = 1;
    return b;
}

block part_of(const block *b, int32_t row, int32_t rows, int32_t column, int32_t columns) {
    block part = zero_block(b->scalar, rows, columns);
    for (int32_t line = 0; line < columns; line++)
        memcpy(block_column(&part, line), entry_at(b, row, column + line),
               (size_t)rows * sizeof(double complex));
    return part;
}

block copy_of(const block *b) {
    return part_of(b, 0, b->rows, 0, b->columns);
}

void put_part(block *b, int32_t row, int32_t column, const block *part) {
    for (int32_t line = 0; line < part->columns; line++)
        memcpy(entry_at(b, row, column + line), block_column(part, line),
               (size_t)part->rows * sizeof(double complex));
}

void round_to_type(block *b) {
    union {
        double complex complex128;
        float complex complex64;
        double float64;
        float float32;
    } stored;
    for (int64_t at = 0; at < block_size(b); at++) {
        store_value(&stored, b->scalar, 0, b->values[at]);
        b->values[at] = load_value(&stored, b->scalar, 0);
    }
}

block operated(linrail_operation operation, const block *b) {
    if (operation == LINRAIL_PLAIN)
        return copy_of(b);
    block turned = zero_block(b->scalar, b->columns, b->rows);
    for (int32_t column = 0; column < b->columns; column++) {
        for (int32_t row = 0; row < b->rows; row++) {
            double complex value = *entry_at(b, row, column);
            *entry_at(&turned, column, row) = operation == LINRAIL_TRANSPOSE ? value : conj(value);
        }
    }
    return turned;
}

block multiplied(linrail_operation operation, const block *a, const block *b) {
    const double complex one = 1;
    const double complex zero = 0;
    bool is_plain = operation == LINRAIL_PLAIN;
    assert_int_equal(is_plain ? a->columns : a->rows, b->rows);
    block c = zero_block(a->scalar, is_plain ? a->rows : a->columns, b->columns);
    if (block_size(&c) > 0 && b->rows > 0)
        zgemm_(&"NTC"[operation], "N", &c.rows, &c.columns, &b->rows, &one, a->values, &a->rows,
               b->values, &b->rows, &zero, c.values, &c.rows, 1, 1);
    return c;
}

block with_scaled_columns(const block *b, const int *exponents, int sign) {
    block scaled = zero_block(b->scalar, b->rows, b->columns);
    for (int64_t at = 0; at < block_size(b); at++) {
        int exponent = sign * exponents[at / b->rows];
        scaled.values[at] =
            ldexp(creal(b->values[at]), exponent) + I * ldexp(cimag(b->values[at]), exponent);
    }
    return scaled;
}

double one_norm(const block *a) {
    double norm = 0;
    for (int32_t column = 0; column < a->columns; column++) {
        double sum = 0;
        for (int32_t row = 0; row < a->rows; row++)
            sum += cabs(*entry_at(a, row, column));
        norm = (double)worse(norm, sum);
    }
    return norm;
}

double distance_between(const block *a, const block *b) {
    assert_int_equal(a->rows, b->rows);
    assert_int_equal(a->columns, b->columns);
    block difference = copy_of(a);
    for (int64_t at = 0; at < block_size(a); at++)
        difference.values[at] -= b->values[at];
    return one_norm(&difference);
}
