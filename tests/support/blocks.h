/* Arithmetic on dense blocks, in double precision. Each result is a new block. */
#ifndef TESTS_SUPPORT_BLOCKS_H
#define TESTS_SUPPORT_BLOCKS_H

#include "support/models.h"

static inline double complex *entry_at(const block *b, int32_t row, int32_t column) {
    return block_column(b, column) + row;
}

/* Parts in (-1, 1) that use every bit of the type. */
block noise_block(linrail_scalar scalar, int32_t rows, int32_t columns, uint64_t seed);

/* Noise on a heavy diagonal, so that its leading square has a condition of about 3. */
block tame_block(linrail_scalar scalar, int32_t rows, int32_t columns, uint64_t seed);

block identity_block(linrail_scalar scalar, int32_t order);

block part_of(const block *b, int32_t row, int32_t rows, int32_t column, int32_t columns);
block copy_of(const block *b);

/* These two change `b`. */
void put_part(block *b, int32_t row, int32_t column, const block *part);
void round_to_type(block *b);

block operated(linrail_operation operation, const block *b);

/* op(A) B. */
block multiplied(linrail_operation operation, const block *a, const block *b);

/* Column j times 2^(sign exponents[j]). */
block with_scaled_columns(const block *b, const int *exponents, int sign);

/* |A| and |A - B| in the 1-norm; NaN if any entry is. */
double one_norm(const block *a);
double distance_between(const block *a, const block *b);

#endif
