#include "typed/dense.h"

#include <stdbool.h>

#include "blas.h"

enum {
    LANES = 32 / sizeof(scalar), /* in one vector register */
    PATCH_ROWS = 2 * LANES,
    PATCH_COLUMNS = 4,
    /* Below this many products, packing them for the BLAS costs more than it gains. */
    FEW_PRODUCTS = IS_COMPLEX ? 1 << 10 : 1 << 17,
    SHALLOW = IS_COMPLEX ? 1 : 12
};

/* C -= A op(B) on a patch whose constant sizes let it stay in registers. */
ALWAYS_INLINE void subtract_patch(int m, int n, int k, bool adjoint, block a, block b, block c) {
    scalar sums[PATCH_COLUMNS][PATCH_ROWS] = {{0}};
    for (int p = 0; p < k; p++) {
#pragma GCC unroll 4
        for (int j = 0; j < n; j++) {
            scalar factor =
                adjoint ? conjugate(*block_at(b, j, p).values) : *block_at(b, p, j).values;
#pragma omp simd
            for (int i = 0; i < m; i++)
                sums[j][i] += *block_at(a, i, p).values * factor;
        }
    }
#pragma GCC unroll 4
    for (int j = 0; j < n; j++)
#pragma omp simd
        for (int i = 0; i < m; i++)
            *block_at(c, i, j).values -= sums[j][i];
}

ALWAYS_INLINE void subtract_strip(int m, int n, int k, bool adjoint, block a, block b, block c) {
    int i = 0;
    for (; i + PATCH_ROWS <= m; i += PATCH_ROWS)
        subtract_patch(PATCH_ROWS, n, k, adjoint, block_at(a, i, 0), b, block_at(c, i, 0));
    if (i + LANES <= m) {
        subtract_patch(LANES, n, k, adjoint, block_at(a, i, 0), b, block_at(c, i, 0));
        i += LANES;
    }
    for (; i + 2 <= m; i += 2)
        subtract_patch(2, n, k, adjoint, block_at(a, i, 0), b, block_at(c, i, 0));
    if (i < m)
        subtract_patch(1, n, k, adjoint, block_at(a, i, 0), b, block_at(c, i, 0));
}

/* With `lower`, each strip of columns starts at the diagonal. */
ALWAYS_INLINE void subtract_small(int m, int n, int k, bool adjoint, bool lower, block a, block b,
                                  block c) {
    for (int j = 0; j < n;) {
        int top = lower ? j : 0;
        block rows = block_at(a, top, 0);
        block factors = adjoint ? block_at(b, j, 0) : block_at(b, 0, j);
        if (j + PATCH_COLUMNS <= n) {
            subtract_strip(m - top, PATCH_COLUMNS, k, adjoint, rows, factors, block_at(c, top, j));
            j += PATCH_COLUMNS;
        } else {
            subtract_strip(m - top, 1, k, adjoint, rows, factors, block_at(c, top, j));
            j++;
        }
    }
}

VECTORIZED static void subtract_small_adjoint(int m, int n, int k, bool lower, block a, block b,
                                              block c) {
    subtract_small(m, n, k, true, lower, a, b, c);
}

VECTORIZED static void subtract_small_plain(int m, int n, int k, block a, block b, block c) {
    subtract_small(m, n, k, false, false, a, b, c);
}

static bool is_small(int64_t m, int64_t n, int64_t k) {
    return m * n * k <= FEW_PRODUCTS || k <= SHALLOW || n <= SHALLOW;
}

static void subtract_by_blas(const char *op, int m, int n, int k, block a, block b, block c) {
    const scalar minus_one = -1;
    const scalar one = 1;
    const int strides[] = {(int)a.stride, (int)b.stride, (int)c.stride};
    GEMM("N", op, &m, &n, &k, &minus_one, a.values, &strides[0], b.values, &strides[1], &one,
         c.values, &strides[2], 1, 1);
}

void lr_subtract_adjoint_product(int m, int n, int k, block a, block b, block c) {
    if (is_small(m, n, k))
        subtract_small_adjoint(m, n, k, false, a, b, c);
    else
        subtract_by_blas("C", m, n, k, a, b, c);
}

void lr_subtract_product(int m, int n, int k, block a, block b, block c) {
    if (is_small(m, n, k))
        subtract_small_plain(m, n, k, a, b, c);
    else
        subtract_by_blas("N", m, n, k, a, b, c);
}

void lr_subtract_gram(int n, int k, block a, block c) {
    if (is_small(n / 2, n, k)) {
        subtract_small_adjoint(n, n, k, true, a, a, c);
        return;
    }
    const real minus_one = -1;
    const real one = 1;
    const int strides[] = {(int)a.stride, (int)c.stride};
    HERK("L", "N", &n, &k, &minus_one, a.values, &strides[0], &one, c.values, &strides[1], 1, 1);
}

/* Splits n > PATCH_COLUMNS columns near the middle, at a whole number of patches. */
static int first_half(int n) {
    return (n / 2 + PATCH_COLUMNS - 1) / PATCH_COLUMNS * PATCH_COLUMNS;
}

/* Substitution through a few columns: forward for L^-H, and backward for L^-1. */
VECTORIZED static void substitute(int m, int n, bool adjoint, block l, block x) {
    for (int done = 0; done < n; done++) {
        int j = adjoint ? done : n - 1 - done;
        scalar *restrict target = block_at(x, 0, j).values;
        for (int p = adjoint ? 0 : j + 1; p < (adjoint ? j : n); p++) {
            const scalar *restrict source = block_at(x, 0, p).values;
            scalar factor =
                adjoint ? conjugate(*block_at(l, j, p).values) : *block_at(l, p, j).values;
            for (int i = 0; i < m; i++)
                target[i] -= source[i] * factor;
        }
        real reciprocal = 1 / (real)*block_at(l, j, j).values;
        for (int i = 0; i < m; i++)
            target[i] *= reciprocal;
    }
}

void lr_divide_by_adjoint(int m, int n, block l, block x) {
    if (n <= PATCH_COLUMNS) {
        substitute(m, n, true, l, x);
        return;
    }
    int half = first_half(n);
    block rest = block_at(x, 0, half);
    lr_divide_by_adjoint(m, half, l, x);
    lr_subtract_adjoint_product(m, n - half, half, x, block_at(l, half, 0), rest);
    lr_divide_by_adjoint(m, n - half, block_at(l, half, half), rest);
}

void lr_divide(int m, int n, block l, block x) {
    if (n <= PATCH_COLUMNS) {
        substitute(m, n, false, l, x);
        return;
    }
    int half = first_half(n);
    block rest = block_at(x, 0, half);
    lr_divide(m, n - half, block_at(l, half, half), rest);
    lr_subtract_product(m, half, n - half, rest, block_at(l, half, 0), x);
    lr_divide(m, half, l, x);
}

static int cholesky_of_patch(int n, block a) {
    int first_failure = n;
    for (int j = 0; j < n; j++) {
        scalar *column = block_at(a, 0, j).values;
        for (int p = 0; p < j; p++)
            for (int i = j; i < n; i++)
                column[i] -= *block_at(a, i, p).values * conjugate(*block_at(a, j, p).values);
        bool is_positive = (real)column[j] > 0;
        if (!is_positive && first_failure == n)
            first_failure = j;
        real root = is_positive ? (real)sqrt((real)column[j]) : 1;
        column[j] = root;
        for (int i = j + 1; i < n; i++)
            column[i] /= root;
    }
    return first_failure;
}

int lr_cholesky(int n, block a) {
    if (n <= PATCH_COLUMNS)
        return cholesky_of_patch(n, a);
    int half = first_half(n);
    block below = block_at(a, half, 0);
    block corner = block_at(a, half, half);
    int early_failure = lr_cholesky(half, a);
    lr_divide_by_adjoint(n - half, half, a, below);
    lr_subtract_gram(n - half, half, below, corner);
    int late_failure = half + lr_cholesky(n - half, corner);
    return early_failure < half ? early_failure : late_failure;
}
