/* The kernels of dense.h for one contiguous row, which read the matrix L once and in order. */
#ifndef LR_CPU_TYPED_ONE_ROW_H
#define LR_CPU_TYPED_ONE_ROW_H

#include "typed/dense.h"

#define lr_row_subtract_mirror_product TYPED(lr_row_subtract_mirror_product)
#define lr_row_subtract_product TYPED(lr_row_subtract_product)
#define lr_row_divide_by_mirror TYPED(lr_row_divide_by_mirror)
#define lr_row_divide TYPED(lr_row_divide)

/* z -= y S L^* and z -= y L, for L of m x n. */
void lr_row_subtract_mirror_product(int m, int n, block l, const scalar *y, scalar *z,
                                    product_form form);
void lr_row_subtract_product(int m, int n, block l, const scalar *y, scalar *z);

/* z = z L^-* and z = z L^-1, for lower triangular L. */
void lr_row_divide_by_mirror(int n, block l, scalar *z, bool conjugates);
void lr_row_divide(int n, block l, scalar *z);

#endif
