/* Dense kernels on column-major blocks. Each picks between its own loops and the BLAS by the sizes
 * alone, so its bits never depend on which thread calls it. */
#ifndef LR_CPU_TYPED_DENSE_H
#define LR_CPU_TYPED_DENSE_H

#include <stdint.h>

#include "typed/scalar.h"

#define lr_subtract_adjoint_product TYPED(lr_subtract_adjoint_product)
#define lr_subtract_product TYPED(lr_subtract_product)
#define lr_subtract_gram TYPED(lr_subtract_gram)
#define lr_divide_by_adjoint TYPED(lr_divide_by_adjoint)
#define lr_divide TYPED(lr_divide)
#define lr_cholesky TYPED(lr_cholesky)

typedef struct block {
    scalar *values;
    int64_t stride;
} block;

static inline block block_at(block whole, int64_t row, int64_t column) {
    return (block){whole.values + row + column * whole.stride, whole.stride};
}

/* C -= A B^H and C -= A B, for C of m x n and A of m x k. */
void lr_subtract_adjoint_product(int m, int n, int k, block a, block b, block c);
void lr_subtract_product(int m, int n, int k, block a, block b, block c);

/* C -= A A^H in C's lower triangle. Entries above it, which must be finite, may change too. */
void lr_subtract_gram(int n, int k, block a, block c);

/* X = X L^-H and X = X L^-1, for X of m x n and lower triangular L with a real diagonal. */
void lr_divide_by_adjoint(int m, int n, block l, block x);
void lr_divide(int m, int n, block l, block x);

/* A = L L^H in place. Returns the first column without a positive pivot, or n; such a pivot is
 * taken as 1. */
int lr_cholesky(int n, block a);

#endif
