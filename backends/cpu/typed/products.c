/* Dense products: small ones by our own loops, and large ones by the BLAS. */
#include "blas.h"
#include "typed/dense.h"

enum {
    PARTS = REALS_PER_SCALAR,
    LANES = 32 / sizeof(scalar), /* in one vector register */
    PATCH_ROWS = 2 * LANES,
    PATCH_COLUMNS = 4 / PARTS,
    /* Below this many products, packing them for the BLAS costs more than it gains. */
    FEW_PRODUCTS = IS_COMPLEX ? 1 << 13 : 1 << 17,
    SHALLOW = IS_COMPLEX ? 4 : 12
};

/* The right operand of a small product. */
typedef struct operand {
    block b;
    bool is_mirrored;
    real imaginary_sign; /* -1 to conjugate it */
} operand;

/* column -= u + i sign v, where `sums` holds u and then, if they are complex, v. */
ALWAYS_INLINE void subtract_sums(int m, real sums[][PARTS * PATCH_ROWS], real sign, real *column) {
#if IS_COMPLEX
    typedef real pair
        __attribute__((vector_size(sizeof(scalar)), aligned(sizeof(real)), may_alias));
#pragma GCC unroll 8
    for (int i = 0; i < 2 * m; i += 2) {
        pair u = *(pair *)&sums[0][i];
        pair v = *(pair *)&sums[1][i];
        *(pair *)&column[i] -= u + (pair){-sign, sign} * (pair){v[1], v[0]};
    }
#else
    (void)sign;
#pragma omp simd
    for (int i = 0; i < m; i++)
        column[i] -= sums[0][i];
#endif
}

/* C -= A op(B) on a patch whose constant sizes let it stay in registers. The products with B's real
 * and imaginary parts are summed apart, so that the inner loop is real. */
ALWAYS_INLINE void subtract_patch(int m, int n, int k, block a, operand right, block c) {
    real sums[PARTS * PATCH_COLUMNS][PARTS * PATCH_ROWS];
    /* An initializer would clear all of them in memory, which outlasts a shallow product. */
#pragma GCC unroll 4
    for (int part = 0; part < PARTS * n; part++)
#pragma omp simd
        for (int i = 0; i < PARTS * m; i++)
            sums[part][i] = 0;
    for (int p = 0; p < k; p++) {
        const real *column = (const real *)block_at(a, 0, p).values;
#pragma GCC unroll 4
        for (int part = 0; part < PARTS * n; part++) {
            int j = part / PARTS;
            block entry = right.is_mirrored ? block_at(right.b, j, p) : block_at(right.b, p, j);
            real factor = ((const real *)entry.values)[part % PARTS];
#pragma omp simd
            for (int i = 0; i < PARTS * m; i++)
                sums[part][i] += column[i] * factor;
        }
    }
#pragma GCC unroll 4
    for (int64_t j = 0; j < n; j++)
        subtract_sums(m, &sums[PARTS * j], right.imaginary_sign, (real *)block_at(c, 0, j).values);
}

ALWAYS_INLINE void subtract_strip(int m, int n, int k, block a, operand right, block c) {
    int i = 0;
    for (; i + PATCH_ROWS <= m; i += PATCH_ROWS)
        subtract_patch(PATCH_ROWS, n, k, block_at(a, i, 0), right, block_at(c, i, 0));
    if (i + LANES <= m) {
        subtract_patch(LANES, n, k, block_at(a, i, 0), right, block_at(c, i, 0));
        i += LANES;
    }
    for (; LANES > 2 && i + 2 <= m; i += 2)
        subtract_patch(2, n, k, block_at(a, i, 0), right, block_at(c, i, 0));
    if (i < m)
        subtract_patch(1, n, k, block_at(a, i, 0), right, block_at(c, i, 0));
}

/* The same for n of C's columns from `first` on. Signs go into a copy of their part of B. */
ALWAYS_INLINE void subtract_signed_strip(int m, int first, int n, int k, block a, operand right,
                                         const int8_t *signs, block c) {
    scalar copy[PATCH_COLUMNS * MOST_SIGNS];
    right.b = right.is_mirrored ? block_at(right.b, first, 0) : block_at(right.b, 0, first);
    if (signs) {
        for (int p = 0; p < k; p++)
#pragma omp simd
            for (int j = 0; j < n; j++)
                copy[p * n + j] = *block_at(right.b, j, p).values * (real)signs[p];
        right.b = (block){copy, n};
    }
    subtract_strip(m, n, k, a, right, block_at(c, 0, first));
}

/* With `lower`, each strip of columns starts at the diagonal. */
ALWAYS_INLINE void subtract_small(int m, int n, int k, bool lower, block a, operand right,
                                  const int8_t *signs, block c) {
    for (int j = 0; j < n;) {
        int top = lower ? j : 0;
        block rows = block_at(a, top, 0);
        block target = block_at(c, top, 0);
        if (j + PATCH_COLUMNS <= n) {
            subtract_signed_strip(m - top, j, PATCH_COLUMNS, k, rows, right, signs, target);
            j += PATCH_COLUMNS;
        } else {
            subtract_signed_strip(m - top, j, 1, k, rows, right, signs, target);
            j++;
        }
    }
}

VECTORIZED static void subtract_small_mirror(int m, int n, int k, bool lower, block a, block b,
                                             block c, product_form form) {
    subtract_small(m, n, k, lower, a, (operand){b, true, form.conjugates ? -1 : 1}, form.signs, c);
}

VECTORIZED static void subtract_small_plain(int m, int n, int k, block a, block b, block c) {
    subtract_small(m, n, k, false, a, (operand){b, false, 1}, NULL, c);
}

static bool is_small(int64_t m, int64_t n, int64_t k, const int8_t *signs) {
    return m * n * k <= FEW_PRODUCTS || k <= (signs ? MOST_MIXED_SIGNS : SHALLOW) || n <= SHALLOW;
}

/* C += alpha A op(B). */
static void add_by_blas(const char *op, int m, int n, int k, scalar alpha, block a, block b,
                        block c) {
    const scalar one = 1;
    const int strides[] = {(int)a.stride, (int)b.stride, (int)c.stride};
    GEMM("N", op, &m, &n, &k, &alpha, a.values, &strides[0], b.values, &strides[1], &one, c.values,
         &strides[2], 1, 1);
}

/* C += alpha A A^* in the lower triangle. HERK reads only the real parts of its two factors. */
static void add_gram_by_blas(bool conjugates, int n, int k, scalar alpha, block a, block c) {
    const scalar one = 1;
    const int strides[] = {(int)a.stride, (int)c.stride};
    lr_herk *const routines[] = {SYRK, HERK};
    routines[conjugates]("L", "N", &n, &k, &alpha, a.values, &strides[0], &one, c.values,
                         &strides[1], 1, 1);
}

/* One call for each run of equal signs. `is_gram` asks for the lower triangle, with B = A. */
static void subtract_by_runs(int m, int n, int k, bool is_gram, block a, block b, block c,
                             product_form form) {
    for (int first = 0, end = 0; first < k; first = end) {
        end = form.signs ? first + 1 : k;
        while (end < k && form.signs[end] == form.signs[first])
            end++;
        scalar alpha = form.signs && form.signs[first] < 0 ? 1 : -1;
        block run = block_at(a, 0, first);
        if (is_gram)
            add_gram_by_blas(form.conjugates, n, end - first, alpha, run, c);
        else
            add_by_blas(form.conjugates ? "C" : "T", m, n, end - first, alpha, run,
                        block_at(b, 0, first), c);
    }
}

void lr_subtract_mirror_product(int m, int n, int k, block a, block b, block c, product_form form) {
    if (is_small(m, n, k, form.signs))
        subtract_small_mirror(m, n, k, false, a, b, c, form);
    else
        subtract_by_runs(m, n, k, false, a, b, c, form);
}

void lr_subtract_product(int m, int n, int k, block a, block b, block c) {
    if (is_small(m, n, k, NULL))
        subtract_small_plain(m, n, k, a, b, c);
    else
        add_by_blas("N", m, n, k, -1, a, b, c);
}

void lr_subtract_lower_product(int n, int k, block a, block b, block c, product_form form) {
    if (is_small(n / 2, n, k, form.signs)) {
        subtract_small_mirror(n, n, k, true, a, b, c, form);
    } else if (a.values == b.values) {
        subtract_by_runs(n, n, k, true, a, a, c, form);
    } else {
        int half = n / 2;
        block low_rows = block_at(a, half, 0);
        lr_subtract_lower_product(half, k, a, b, c, form);
        lr_subtract_mirror_product(n - half, half, k, low_rows, b, block_at(c, half, 0), form);
        lr_subtract_lower_product(n - half, k, low_rows, block_at(b, half, 0),
                                  block_at(c, half, half), form);
    }
}
