/* Division by a finished diagonal tile. */
#include "typed/diagonal.h"

#include "typed/one_row.h"

ALWAYS_INLINE void trade_columns(int m, block x, int first, int second) {
    if (first == second)
        return;
#pragma omp simd
    for (int i = 0; i < m; i++)
        trade(block_at(x, i, first).values, block_at(x, i, second).values);
}

ALWAYS_INLINE void rotate_columns(int m, block x, int second, scalar phase) {
#pragma omp simd
    for (int i = 0; i < m; i++)
        rotate(block_at(x, i, second - 1).values, block_at(x, i, second).values, phase);
}

/* X = X P^H. */
VECTORIZED static void apply_pivoting(int m, int n, const pivot_step *steps, int half, block x) {
    for (int j = 0; j < n; j++) {
        trade_columns(m, x, j, steps[j].exchange[half]);
        if (steps[j].rotation)
            rotate_columns(m, x, j, conjugate(rotation_phase(steps[j].rotation)));
    }
}

/* X = X P. */
VECTORIZED static void undo_pivoting(int m, int n, const pivot_step *steps, int half, block x) {
    for (int j = n - 1; j >= 0; j--) {
        if (steps[j].rotation)
            rotate_columns(m, x, j, -conjugate(rotation_phase(steps[j].rotation)));
        trade_columns(m, x, j, steps[j].exchange[half]);
    }
}

/* X = X Q or X = X Q^T, which are the same since no column trades places twice. */
VECTORIZED static void sort_columns(int m, int n, const pivot_step *steps, block x) {
    for (int j = 0; j < n; j++)
        trade_columns(m, x, j, steps[j].sorting);
}

/* X = X S, for sorted signs. */
static void apply_signs(int m, int n, const int8_t *signs, block x) {
    for (int j = n - 1; j >= 0 && signs[j] < 0; j--)
        for (int i = 0; i < m; i++)
            *block_at(x, i, j).values = -*block_at(x, i, j).values;
}

void lr_divide_by_mirror_tile(const lr_factors *factors, const lr_front *front, int half,
                              lr_span pivots, int m, block x) {
    block triangle = panel_block(factors, front, half, pivots.first, pivots.first);
    product_form form = form_of(factors, front, pivots);
    if (factors->kind != LR_CHOLESKY)
        apply_pivoting(m, pivots.count, steps_of(factors, front, pivots), half, x);
    if (x.stride == 1)
        lr_row_divide_by_mirror(pivots.count, triangle, x.values, form.conjugates);
    else
        lr_divide_by_mirror(m, pivots.count, triangle, x, form.conjugates);
    if (form.signs)
        sort_columns(m, pivots.count, steps_of(factors, front, pivots), x);
}

void lr_divide_by_tile(const lr_factors *factors, const lr_front *front, int half, lr_span pivots,
                       int m, block x) {
    block triangle = panel_block(factors, front, half, pivots.first, pivots.first);
    product_form form = form_of(factors, front, pivots);
    if (form.signs) {
        apply_signs(m, pivots.count, form.signs, x);
        sort_columns(m, pivots.count, steps_of(factors, front, pivots), x);
    }
    if (x.stride == 1)
        lr_row_divide(pivots.count, triangle, x.values);
    else
        lr_divide(m, pivots.count, triangle, x);
    if (factors->kind != LR_CHOLESKY)
        undo_pivoting(m, pivots.count, steps_of(factors, front, pivots), half, x);
}
