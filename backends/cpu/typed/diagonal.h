/* A front's diagonal tiles, and what their pivoting leaves behind.
 *
 * A factor's diagonal tile is P^H T Q, where T is the stored lower triangle, P is the exchanges and
 * rotations that brought the pivots into place, and Q sorts the signs so that the positive ones
 * come first. Neither P nor Q is ever applied to the tiles on the left. */
#ifndef LR_CPU_TYPED_DIAGONAL_H
#define LR_CPU_TYPED_DIAGONAL_H

#include "typed/fronts.h"

#define lr_factor_pivoted TYPED(lr_factor_pivoted)
#define lr_divide_by_mirror_tile TYPED(lr_divide_by_mirror_tile)
#define lr_divide_by_tile TYPED(lr_divide_by_tile)

enum {
    ROTATIONS = IS_COMPLEX ? 4 : 2
};

/* One step's share of P and Q. Places count from the tile's start. */
typedef struct pivot_step {
    uint8_t exchange[2]; /* for each half, the row that trades places with this one */
    uint8_t rotation;    /* if not 0, the rotation of the previous row and this one that follows */
    uint8_t sorting;     /* the column that trades places with this one in Q */
} pivot_step;

_Static_assert(TILE <= UINT8_MAX + 1, "a place in a tile must fit a byte");
_Static_assert(TILE <= (int)MOST_SIGNS, "a tile's signs must fit one product");

/* `step_data` holds all the signs, and then all the pivot_steps. */
enum {
    STEP_BYTES = sizeof(int8_t) + sizeof(pivot_step)
};

static inline int8_t *signs_of(const lr_factors *factors, const lr_front *front, lr_span pivots) {
    return (int8_t *)factors->step_data + front->first_column + pivots.first;
}

static inline pivot_step *steps_of(const lr_factors *factors, const lr_front *front,
                                   lr_span pivots) {
    pivot_step *steps = (pivot_step *)((int8_t *)factors->step_data + factors->matrix.pattern.size);
    return steps + front->first_column + pivots.first;
}

/* How the tiles under a finished diagonal tile are multiplied. */
static inline product_form form_of(const lr_factors *factors, const lr_front *front,
                                   lr_span pivots) {
    product_form form = {.conjugates = mirror_conjugates(factors)};
    if (factors->kind == LR_LDL_HERMITIAN && signs_of(factors, front, pivots)[pivots.count - 1] < 0)
        form.signs = signs_of(factors, front, pivots);
    return form;
}

/* Rotations 1 to 4 have the phases 1, -1, i and -i. */
static inline scalar rotation_phase(int rotation) {
    scalar phase = rotation <= 2 ? 1 : (scalar)I;
    return rotation % 2 ? phase : -phase;
}

/* (x, y) = (x + phase y, y - conj(phase) x) / sqrt(2), which the phase's negative undoes. */
static inline void rotate(scalar *x, scalar *y, scalar phase) {
    scalar sum = *x + phase * *y;
    *y = (*y - conjugate(phase) * *x) * (real)M_SQRT1_2;
    *x = sum * (real)M_SQRT1_2;
}

static inline void trade(scalar *x, scalar *y) {
    scalar kept = *x;
    *x = *y;
    *y = kept;
}

/* Factors an updated diagonal tile of L D L^T or LU, and records its pivots. */
void lr_factor_pivoted(const lr_factors *factors, const lr_front *front, lr_span pivots);

/* X = X M^-* and X = X S M^-1, for a half's finished diagonal tile M and X of m rows. */
void lr_divide_by_mirror_tile(const lr_factors *factors, const lr_front *front, int half,
                              lr_span pivots, int m, block x);
void lr_divide_by_tile(const lr_factors *factors, const lr_front *front, int half, lr_span pivots,
                       int m, block x);

#endif
