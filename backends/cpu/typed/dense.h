/* Dense kernels on column-major blocks. Each picks between its own loops and the BLAS by the sizes
 * alone, so its bits never depend on which thread calls it. A block's mirror B^* is B^H where
 * `conjugates` is set, and otherwise B^T. */
#ifndef LR_CPU_TYPED_DENSE_H
#define LR_CPU_TYPED_DENSE_H

#include <stddef.h>
#include <stdint.h>

#include "typed/scalar.h"

#define lr_subtract_mirror_product TYPED(lr_subtract_mirror_product)
#define lr_subtract_lower_product TYPED(lr_subtract_lower_product)
#define lr_subtract_product TYPED(lr_subtract_product)
#define lr_inner_products TYPED(lr_inner_products)
#define lr_divide_by_mirror TYPED(lr_divide_by_mirror)
#define lr_divide TYPED(lr_divide)
#define lr_cholesky TYPED(lr_cholesky)

enum {
    MOST_SIGNS = 256,     /* in one product */
    MOST_MIXED_SIGNS = 24 /* a product with more is fast only if equal signs stand together */
};

typedef struct block {
    scalar *values;
    int64_t stride;
} block;

/* How A and B are multiplied to A S B^*. */
typedef struct product_form {
    const int8_t *signs; /* S's diagonal of 1 and -1, or NULL for the identity */
    bool conjugates;
} product_form;

static inline block block_at(block whole, int64_t row, int64_t column) {
    return (block){whole.values + row + column * whole.stride, whole.stride};
}

/* C -= A S B^* and C -= A B, for C of m x n and A of m x k. */
void lr_subtract_mirror_product(int m, int n, int k, block a, block b, block c, product_form form);
void lr_subtract_product(int m, int n, int k, block a, block b, block c);

/* C -= A S B^* in C's lower triangle. Entries above it may change too. */
void lr_subtract_lower_product(int n, int k, block a, block b, block c, product_form form);

/* C = A^H B, for C of m x n and A of k x m. */
void lr_inner_products(int m, int n, int k, block a, block b, block c);

/* X = X L^-* and X = X L^-1, for X of m x n and lower triangular L. */
void lr_divide_by_mirror(int m, int n, block l, block x, bool conjugates);
void lr_divide(int m, int n, block l, block x);

/* A = L L^H in place. Returns the first column without a positive pivot, or n; such a pivot is
 * taken as 1. */
int lr_cholesky(int n, block a);

#endif
