/* C = A^H B. Where C is small, the BLAS would spend its time on packing the operands, so our own
 * loops take the inner products of columns where they lie. */
#include "blas.h"
#include "typed/dense.h"

typedef real vector __attribute__((vector_size(32), aligned(sizeof(real)), may_alias));

enum {
    REALS = sizeof(vector) / sizeof(real),
    LANES = sizeof(vector) / sizeof(scalar),
    PATCH_ROWS = IS_COMPLEX ? 2 : 4, /* of C */
    PATCH_COLUMNS = 2,
    PATCH_SIZE = PATCH_ROWS * PATCH_COLUMNS,
    LONGEST_RUN = 32 * LANES, /* of rows that are summed one after another */
    NARROW = 32               /* a C with more rows and columns than this goes to the BLAS */
};

/* The lanes of one inner product. */
typedef struct lane_sums {
    vector straight; /* re re and im im */
    vector crossed;  /* re im and im re */
} lane_sums;

ALWAYS_INLINE void add_products(lane_sums *sums, const scalar *a, const scalar *b) {
    vector x = *(const vector *)a;
    vector y = *(const vector *)b;
    sums->straight += x * y;
#if IS_COMPLEX && IS_SINGLE
    sums->crossed += x * (vector){y[1], y[0], y[3], y[2], y[5], y[4], y[7], y[6]};
#elif IS_COMPLEX
    sums->crossed += x * (vector){y[1], y[0], y[3], y[2]};
#endif
}

ALWAYS_INLINE scalar total_of(const lane_sums *sums) {
    real straight = 0;
    real crossed = 0;
    for (int lane = 0; lane < REALS; lane += 2) {
        straight += sums->straight[lane] + sums->straight[lane + 1];
        crossed += sums->crossed[lane] - sums->crossed[lane + 1];
    }
    union {
        real parts[2];
        scalar value;
    } total = {{straight, crossed}};
    return total.value;
}

/* Adds one vector of rows to each of a patch's sums. */
ALWAYS_INLINE void add_rows(int m, int n, int row, block a, block b, lane_sums *sums) {
#pragma GCC unroll 8
    for (int place = 0; place < m * n; place++)
        add_products(&sums[place], block_at(a, row, place / n).values,
                     block_at(b, row, place % n).values);
}

/* Constant m and n let the sums stay in registers. A smaller patch keeps several sets of them, so
 * that no addition waits for the one before. */
ALWAYS_INLINE void multiply_patch(int m, int n, int k, block a, block b, block c) {
    const int size = m * n;
    const int stride = PATCH_SIZE / size * LANES;
    lane_sums sums[PATCH_SIZE] = {0};
    int whole = 0;
    for (; whole + stride <= k; whole += stride)
#pragma GCC unroll 8
        for (int place = 0; place < PATCH_SIZE; place += size)
            add_rows(m, n, whole + place / size * LANES, a, b, &sums[place]);
    for (; whole + LANES <= k; whole += LANES)
        add_rows(m, n, whole, a, b, sums);
#pragma GCC unroll 8
    for (int place = PATCH_SIZE - 1; place >= size; place--) {
        sums[place - size].straight += sums[place].straight;
        sums[place - size].crossed += sums[place].crossed;
    }
#pragma GCC unroll 8
    for (int place = 0; place < size; place++)
        *block_at(c, place / n, place % n).values = total_of(&sums[place]);
    for (int p = whole; p < k; p++)
        for (int j = 0; j < n; j++)
            for (int i = 0; i < m; i++)
                *block_at(c, i, j).values +=
                    conjugate(*block_at(a, p, i).values) * *block_at(b, p, j).values;
}

ALWAYS_INLINE void multiply_strip(int m, int n, int k, block a, block b, block c) {
    int i = 0;
    for (; i + PATCH_ROWS <= m; i += PATCH_ROWS)
        multiply_patch(PATCH_ROWS, n, k, block_at(a, 0, i), b, block_at(c, i, 0));
    for (; PATCH_ROWS > 2 && i + 2 <= m; i += 2)
        multiply_patch(2, n, k, block_at(a, 0, i), b, block_at(c, i, 0));
    if (i < m)
        multiply_patch(1, n, k, block_at(a, 0, i), b, block_at(c, i, 0));
}

VECTORIZED static void multiply_narrow(int m, int n, int k, block a, block b, block c) {
    int j = 0;
    for (; j + PATCH_COLUMNS <= n; j += PATCH_COLUMNS)
        multiply_strip(m, PATCH_COLUMNS, k, a, block_at(b, 0, j), block_at(c, 0, j));
    if (j < n)
        multiply_strip(m, 1, k, a, block_at(b, 0, j), block_at(c, 0, j));
}

/* Halving keeps the rounding of many terms of one sign from piling up. */
static void multiply_by_halves(int m, int n, int k, block a, block b, block c) {
    if (k <= LONGEST_RUN) {
        multiply_narrow(m, n, k, a, b, c);
        return;
    }
    scalar rest[NARROW * NARROW];
    int half = (k / LONGEST_RUN + 1) / 2 * LONGEST_RUN;
    multiply_by_halves(m, n, half, a, b, c);
    multiply_by_halves(m, n, k - half, block_at(a, half, 0), block_at(b, half, 0),
                       (block){rest, m});
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++)
            *block_at(c, i, j).values += rest[j * m + i];
}

void lr_inner_products(int m, int n, int k, block a, block b, block c) {
    if (m <= NARROW && n <= NARROW) {
        multiply_by_halves(m, n, k, a, b, c);
        return;
    }
    const scalar one = 1;
    const scalar zero = 0;
    const int strides[] = {(int)a.stride, (int)b.stride, (int)c.stride};
    GEMM("C", "N", &m, &n, &k, &one, a.values, &strides[0], b.values, &strides[1], &zero, c.values,
         &strides[2], 1, 1);
}
