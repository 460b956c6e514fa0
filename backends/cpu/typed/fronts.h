/* What the CPU's factorization and solve share. A front is cut into the same tiles whether one
 * thread does all of them or many do, so its bits do not depend on the thread count.
 *
 * Every kind is F = L S R^*, with signs S and block triangular L and R. For LU, L is half 0 of the
 * panels and R = U^H is half 1. Otherwise R = L, which takes in the square root of D, so that no
 * copy of L D is needed. Only L D L^H has negative signs. Below the diagonal it keeps L S. */
#ifndef LR_CPU_TYPED_FRONTS_H
#define LR_CPU_TYPED_FRONTS_H

#include "backend/direct_kernels.h"
#include "typed/dense.h"

enum {
    TILE = 256,
    SOLVE_WIDTH = 64
};

static inline int half_count(const lr_factors *factors) {
    return factors->kind == LR_LU ? 2 : 1;
}

/* R's half for L's, and L's for R's. */
static inline int other_half(const lr_factors *factors, int half) {
    return half_count(factors) - 1 - half;
}

/* Whether the mirror X^* is X^H, and not X^T. */
static inline bool mirror_conjugates(const lr_factors *factors) {
    return factors->kind != LR_LDL_SYMMETRIC;
}

static inline block panel_block(const lr_factors *factors, const lr_front *front, int half,
                                int32_t row, int32_t column) {
    scalar *panels = (scalar *)factors->panels + half * factors->panel_entries;
    return block_at((block){panels + (front->panel - factors->first_panel), front->stride}, row,
                    column);
}

/* tile -= A S B^*, where a tile on the diagonal needs only its lower triangle. */
static inline void update_tile(lr_span rows, lr_span columns, int depth, block a, block b,
                               block tile, product_form form) {
    if (rows.first == columns.first)
        lr_subtract_lower_product(rows.count, depth, a, b, tile, form);
    else
        lr_subtract_mirror_product(rows.count, columns.count, depth, a, b, tile, form);
}

static inline const lr_front *child_of(const lr_factors *factors, const lr_front *front,
                                       int32_t slot) {
    return &factors->fronts[factors->children[front->first_child + slot]];
}

/* The child's update rows that land in a span of its parent's rows. */
static inline lr_span landing_rows(const lr_factors *factors, const lr_front *child, lr_span span) {
    const int32_t *positions = factors->positions + child->first_update;
    int32_t end = child->updates;
    int32_t first = span.first == 0 ? 0 : (int32_t)lr_lower_bound(positions, 0, end, span.first);
    if (positions[end - 1] >= span.first + span.count)
        end = (int32_t)lr_lower_bound(positions, first, end, span.first + span.count);
    return (lr_span){.first = first, .count = end - first};
}

static inline void conjugate_rows(block rows, int64_t count) {
    for (int64_t entry = 0; IS_COMPLEX && entry < count * rows.stride; entry++)
        rows.values[entry] = conjugate(rows.values[entry]);
}

#define lr_cpu_solve TYPED(lr_cpu_solve)
void lr_cpu_solve(lr_device *device, const lr_factors *factors, const lr_front_solve *asked);

#endif
