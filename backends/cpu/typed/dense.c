/* Triangular solves and Cholesky, which recurse until nearly all their work is in products. */
#include "typed/dense.h"

enum {
    NARROW = 4 /* columns that are not split further */
};

/* Splits n > NARROW columns near the middle, at a multiple of NARROW. */
static int first_half(int n) {
    return (n / 2 + NARROW - 1) / NARROW * NARROW;
}

/* Substitution through a few columns: forward for L^-*, and backward for L^-1. */
VECTORIZED static void substitute(int m, int n, bool forward, bool conjugates, block l, block x) {
    for (int done = 0; done < n; done++) {
        int j = forward ? done : n - 1 - done;
        scalar *restrict target = block_at(x, 0, j).values;
        for (int p = forward ? 0 : j + 1; p < (forward ? j : n); p++) {
            const scalar *restrict source = block_at(x, 0, p).values;
            block entry = forward ? block_at(l, j, p) : block_at(l, p, j);
            scalar factor = conjugate_if(conjugates, *entry.values);
            for (int i = 0; i < m; i++)
                target[i] -= source[i] * factor;
        }
        scalar reciprocal = reciprocal_of(conjugate_if(conjugates, *block_at(l, j, j).values));
        for (int i = 0; i < m; i++)
            target[i] *= reciprocal;
    }
}

void lr_divide_by_mirror(int m, int n, block l, block x, bool conjugates) {
    if (n <= NARROW) {
        substitute(m, n, true, conjugates, l, x);
        return;
    }
    int half = first_half(n);
    block rest = block_at(x, 0, half);
    product_form form = {.conjugates = conjugates};
    lr_divide_by_mirror(m, half, l, x, conjugates);
    lr_subtract_mirror_product(m, n - half, half, x, block_at(l, half, 0), rest, form);
    lr_divide_by_mirror(m, n - half, block_at(l, half, half), rest, conjugates);
}

void lr_divide(int m, int n, block l, block x) {
    if (n <= NARROW) {
        substitute(m, n, false, false, l, x);
        return;
    }
    int half = first_half(n);
    block rest = block_at(x, 0, half);
    lr_divide(m, n - half, block_at(l, half, half), rest);
    lr_subtract_product(m, half, n - half, rest, block_at(l, half, 0), x);
    lr_divide(m, half, l, x);
}

static int narrow_cholesky(int n, block a) {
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
    if (n <= NARROW)
        return narrow_cholesky(n, a);
    int half = first_half(n);
    block below = block_at(a, half, 0);
    block corner = block_at(a, half, half);
    int early_failure = lr_cholesky(half, a);
    lr_divide_by_mirror(n - half, half, a, below, true);
    lr_subtract_lower_product(n - half, half, below, below, corner,
                              (product_form){.conjugates = true});
    int late_failure = half + lr_cholesky(n - half, corner);
    return early_failure < half ? early_failure : late_failure;
}
