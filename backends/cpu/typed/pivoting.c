/* Factors a diagonal tile with rook pivoting, which bounds the multipliers in both factors.
 *
 * Half 0 stands for the tile F and the other half for F^*, and each stores its lower triangle. A
 * column is brought up to date only when the search looks at it, and the rest of the tile once for
 * each batch of pivots. A 2 x 2 pivot is rotated by 45 degrees, which moves its large entry to the
 * diagonal and makes it two stable 1 x 1 pivots.
 *
 * A search moves on only to a strictly larger entry, so it ends, and NaN ends it at once. It stops
 * at a tiny pivot only if that pivot's row and column are tiny too, so that perturbing it takes
 * nothing from the good pivots that follow. */
#include "typed/diagonal.h"

enum {
    BATCH = 16
};

_Static_assert(BATCH < (int)MOST_MIXED_SIGNS, "a batch's signs are not sorted");

/* A pivot's least size, relative to the others in its row and column. */
static const real THRESHOLD = 0.5F;

typedef struct open_tile {
    const lr_factors *factors;
    int32_t first_step;
    int size;
    int applied; /* pivots whose updates the stored entries have received */
    int done;    /* pivots eliminated */
    block halves[2];
    int8_t *signs;
    pivot_step *steps;
} open_tile;

/* An up-to-date column of one half, indexed by the tile's rows from `done` on. */
typedef struct candidate {
    int index;
    scalar values[TILE];
} candidate;

typedef struct peak {
    int row;
    real size;
} peak;

static scalar *stored(const open_tile *tile, int half, int row, int column) {
    return block_at(tile->halves[half], row, column).values;
}

static scalar mirrored(const open_tile *tile, scalar value) {
    return conjugate_if(mirror_conjugates(tile->factors), value);
}

static scalar get_entry(const open_tile *tile, int half, int row, int column) {
    if (row >= column)
        return *stored(tile, half, row, column);
    return mirrored(tile, *stored(tile, 1 - half, column, row));
}

/* Both halves keep the diagonal. */
static void set_entry(const open_tile *tile, int half, int row, int column, scalar value) {
    if (row <= column)
        *stored(tile, 1 - half, column, row) = mirrored(tile, value);
    if (row >= column)
        *stored(tile, half, row, column) = value;
}

static product_form pending_form(const open_tile *tile) {
    bool has_signs = tile->factors->kind == LR_LDL_HERMITIAN;
    return (product_form){has_signs ? tile->signs + tile->applied : NULL,
                          mirror_conjugates(tile->factors)};
}

static void fetch(const open_tile *tile, int half, int index, candidate *column) {
    int top = tile->done;
    column->index = index;
    for (int row = top; row < index; row++)
        column->values[row] = get_entry(tile, half, row, index);
    for (int row = index; row < tile->size; row++)
        column->values[row] = *stored(tile, half, row, index);
    if (top > tile->applied)
        lr_subtract_mirror_product(tile->size - top, 1, top - tile->applied,
                                   block_at(tile->halves[half], top, tile->applied),
                                   block_at(tile->halves[1 - half], index, tile->applied),
                                   (block){column->values + top, TILE}, pending_form(tile));
    if (tile->factors->kind == LR_LDL_HERMITIAN)
        column->values[index] = (real)column->values[index];
}

static void apply_pending(open_tile *tile) {
    int top = tile->done;
    for (int half = 0; half < half_count(tile->factors); half++)
        lr_subtract_lower_product(tile->size - top, top - tile->applied,
                                  block_at(tile->halves[half], top, tile->applied),
                                  block_at(tile->halves[1 - half], top, tile->applied),
                                  block_at(tile->halves[half], top, top), pending_form(tile));
    tile->applied = top;
}

/* The largest entry outside `pivot_row`. */
static peak find_peak(const open_tile *tile, const candidate *column, int pivot_row) {
    peak best = {pivot_row, 0};
    for (int row = tile->done; row < tile->size; row++) {
        real size = rough_magnitude(column->values[row]);
        if (size > best.size && row != pivot_row)
            best = (peak){row, size};
    }
    return best;
}

static bool is_too_small(scalar pivot, peak rival) {
    return rough_magnitude(pivot) < THRESHOLD * rival.size;
}

/* Perturbs the next pivot if it is tiny, keeping its phase, and records it. */
static scalar accept_pivot(const open_tile *tile, scalar pivot, int exchanges) {
    const lr_factors *factors = tile->factors;
    double size = magnitude(pivot);
    if (size < factors->tiny_pivot) {
        wide phase = size > 0 ? (wide)pivot / size : 1;
        size = factors->raised_pivot;
        pivot = (scalar)(phase * size);
        __atomic_fetch_add(factors->perturbed_count, 1, __ATOMIC_RELAXED);
    }
    double half_turns = cimag(pivot) == 0 ? (real)pivot < 0 : carg(pivot) / M_PI;
    factors->diagonal[tile->first_step + tile->done] = size;
    factors->half_turns[tile->first_step + tile->done] = half_turns + exchanges % 2;
    return pivot;
}

/* Writes the next column of a half's factor. */
VECTORIZED static void store_column(const open_tile *tile, int half, scalar diagonal,
                                    const candidate *column, scalar scale) {
    scalar *restrict target = stored(tile, half, 0, tile->done);
    target[tile->done] = diagonal;
    for (int row = tile->done + 1; row < tile->size; row++)
        target[row] = column->values[row] * scale;
}

/* Exchanges the next row of one half of LU with a later one. */
static void exchange_rows(const open_tile *tile, int half, int row) {
    int next = tile->done;
    tile->steps[next].exchange[half] = (uint8_t)row;
    for (int column = 0; row != next && column < tile->size; column++) {
        scalar kept = get_entry(tile, half, next, column);
        set_entry(tile, half, next, column, get_entry(tile, half, row, column));
        set_entry(tile, half, row, column, kept);
    }
}

/* lines[0] is the pivot's column and lines[1] its conjugated row. The search turns from one to the
 * other until the entry where they cross is large enough in both. */
static void search_unsymmetric(const open_tile *tile, candidate lines[2]) {
    fetch(tile, 0, tile->done, &lines[0]);
    fetch(tile, 1, tile->done, &lines[1]);
    real reached = 0;
    for (int half = 0, content = 0; content < 2; half = 1 - half) {
        int crossing = lines[1 - half].index;
        peak rival = find_peak(tile, &lines[half], crossing);
        content++;
        if (is_too_small(lines[half].values[crossing], rival) && rival.size > reached) {
            fetch(tile, 1 - half, rival.row, &lines[1 - half]);
            reached = rival.size;
            content = 1;
        }
    }
}

static void eliminate_unsymmetric(open_tile *tile, candidate lines[2]) {
    int next = tile->done;
    int exchanges = 0;
    search_unsymmetric(tile, lines);
    for (int half = 0; half < 2; half++) {
        int row = lines[1 - half].index;
        exchange_rows(tile, half, row);
        trade(&lines[half].values[next], &lines[half].values[row]);
        exchanges += row != next;
    }
    scalar pivot = accept_pivot(tile, lines[0].values[next], exchanges);
    store_column(tile, 0, 1, &lines[0], reciprocal_of(pivot));
    store_column(tile, 1, conjugate(pivot), &lines[1], 1);
    tile->done++;
}

/* Exchanges row and column `first` with a later pair, or with themselves. */
static void exchange_symmetric(const open_tile *tile, int first, int second) {
    tile->steps[first].exchange[0] = (uint8_t)second;
    if (first == second)
        return;
    for (int column = 0; column < first; column++)
        trade(stored(tile, 0, first, column), stored(tile, 0, second, column));
    trade(stored(tile, 0, first, first), stored(tile, 0, second, second));
    for (int between = first + 1; between < second; between++) {
        scalar kept = mirrored(tile, *stored(tile, 0, between, first));
        *stored(tile, 0, between, first) = mirrored(tile, *stored(tile, 0, second, between));
        *stored(tile, 0, second, between) = kept;
    }
    *stored(tile, 0, second, first) = mirrored(tile, *stored(tile, 0, second, first));
    for (int row = second + 1; row < tile->size; row++)
        trade(stored(tile, 0, row, first), stored(tile, 0, row, second));
}

/* Eliminates the next column, with pivot = root sign root^*. */
static void take_symmetric_pivot(open_tile *tile, const candidate *column) {
    scalar pivot = accept_pivot(tile, column->values[tile->done], 0);
    bool is_hermitian = !IS_COMPLEX || tile->factors->kind == LR_LDL_HERMITIAN;
    real sign = is_hermitian && (real)pivot < 0 ? -1 : 1;
    scalar root = is_hermitian ? (scalar)sqrt(fabs(creal(pivot))) : (scalar)csqrt(pivot);
    store_column(tile, 0, root, column, sign * reciprocal_of(root));
    tile->signs[tile->done++] = (int8_t)sign;
}

/* The rotation that gives the 2 x 2 pivot the largest first entry. */
static int choose_rotation(const open_tile *tile, scalar trace, scalar below) {
    int count = tile->factors->kind == LR_LDL_HERMITIAN ? ROTATIONS : 2;
    int best = 1;
    real best_size = 0;
    for (int rotation = 1; rotation <= count; rotation++) {
        scalar turned = rotation_phase(rotation) * below;
        real size = rough_magnitude(trace + turned + mirrored(tile, turned));
        if (size > best_size) {
            best = rotation;
            best_size = size;
        }
    }
    return best;
}

/* Rotates the next two rows and columns. Pending updates rotate with the factor's rows. */
static void rotate_pair(const open_tile *tile, int rotation) {
    int first = tile->done;
    int second = first + 1;
    scalar phase = rotation_phase(rotation);
    tile->steps[second].rotation = (uint8_t)rotation;
    *stored(tile, 0, first, second) = get_entry(tile, 0, first, second);
    for (int column = 0; column <= second; column++)
        rotate(stored(tile, 0, first, column), stored(tile, 0, second, column), phase);
    for (int row = first; row < tile->size; row++)
        rotate(stored(tile, 0, row, first), stored(tile, 0, row, second), conjugate(phase));
}

static void eliminate_pair(open_tile *tile, candidate *one, const candidate *another) {
    const candidate *first = one->index < another->index ? one : another;
    const candidate *second = first == one ? another : one;
    scalar trace = first->values[first->index] + second->values[second->index];
    exchange_symmetric(tile, tile->done, first->index);
    exchange_symmetric(tile, tile->done + 1, second->index);
    rotate_pair(tile, choose_rotation(tile, trace, first->values[second->index]));
    for (int taken = 0; taken < 2; taken++) {
        fetch(tile, 0, tile->done, one);
        take_symmetric_pivot(tile, one);
    }
}

/* Follows the largest entries from column to column, until a diagonal entry is large enough or two
 * columns have their largest entry in common. */
static void eliminate_symmetric(open_tile *tile, candidate columns[2]) {
    candidate *current = &columns[0];
    candidate *previous = &columns[1];
    fetch(tile, 0, tile->done, current);
    peak rival = find_peak(tile, current, current->index);
    while (is_too_small(current->values[current->index], rival)) {
        candidate *spare = previous;
        previous = current;
        current = spare;
        real reached = rival.size;
        fetch(tile, 0, rival.row, current);
        rival = find_peak(tile, current, current->index);
        bool is_shared = rival.row == previous->index || rival.size <= reached;
        if (is_shared && is_too_small(current->values[current->index], rival)) {
            eliminate_pair(tile, previous, current);
            return;
        }
    }
    exchange_symmetric(tile, tile->done, current->index);
    trade(&current->values[tile->done], &current->values[current->index]);
    take_symmetric_pivot(tile, current);
}

/* Puts the positive signs first, so that a product with the tiles below is two calls of the BLAS.
 */
static void sort_signs(const open_tile *tile) {
    for (int low = 0, high = tile->size - 1; low < high;) {
        if (tile->signs[low] > 0) {
            low++;
        } else if (tile->signs[high] < 0) {
            high--;
        } else {
            tile->steps[low].sorting = (uint8_t)high;
            tile->signs[low] = 1;
            tile->signs[high] = -1;
        }
    }
}

void lr_factor_pivoted(const lr_factors *factors, const lr_front *front, lr_span pivots) {
    candidate candidates[2];
    int32_t corner = pivots.first;
    open_tile tile = {
        .factors = factors,
        .first_step = front->first_column + corner,
        .size = pivots.count,
        .halves = {panel_block(factors, front, 0, corner, corner),
                   panel_block(factors, front, other_half(factors, 0), corner, corner)},
        .signs = signs_of(factors, front, pivots),
        .steps = steps_of(factors, front, pivots)};
    for (int step = 0; step < tile.size; step++)
        tile.steps[step] = (pivot_step){.sorting = (uint8_t)step};
    while (tile.done < tile.size) {
        if (tile.done - tile.applied >= BATCH)
            apply_pending(&tile);
        if (factors->kind == LR_LU)
            eliminate_unsymmetric(&tile, candidates);
        else
            eliminate_symmetric(&tile, candidates);
    }
    if (factors->kind == LR_LDL_HERMITIAN)
        sort_signs(&tile);
}
