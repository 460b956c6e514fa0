/* What the solves through whole fronts, bands and inverted tiles share. A block Z has a row for
 * each of `width` right-hand sides, and a column for each of the matrix's rows. */
#ifndef LR_CPU_TYPED_SUBSTITUTION_H
#define LR_CPU_TYPED_SUBSTITUTION_H

#include <string.h>

#include "base/context.h"
#include "tasks.h"
#include "typed/fronts.h"
#include "typed/one_row.h"

static inline int solve_workers(const lr_device *device, int64_t panel_entries) {
    const int64_t entries_per_thread = 1 << 16;
    return lr_threads_for(device->context, panel_entries, entries_per_thread);
}

/* Readies some of a front's pivots, or of its update rows, for the forward sweep: update rows start
 * as zero, and all take in the children's updates. */
static inline void start_rows(const lr_factors *factors, const lr_front *front, lr_span rows,
                              int32_t width, block updates, block target) {
    if (rows.first >= front->pivots)
        memset(target.values, 0, sizeof(scalar) * width * rows.count);
    for (int32_t slot = 0; slot < front->child_count; slot++) {
        const lr_front *child = child_of(factors, front, slot);
        lr_span from = landing_rows(factors, child, rows);
        int64_t first = child->first_update + from.first;
        for (int64_t row = first; row < first + from.count; row++)
            for (int32_t side = 0; side < width; side++)
                *block_at(target, side, factors->positions[row] - rows.first).values +=
                    *block_at(updates, side, row).values;
    }
}

/* target -= solved S L^*, for L of m x n. */
static inline void subtract_going_forward(int32_t width, int m, int n, block l, block solved,
                                          block target, product_form form) {
    if (width == 1)
        lr_row_subtract_mirror_product(m, n, l, solved.values, target.values, form);
    else
        lr_subtract_mirror_product(width, m, n, solved, l, target, form);
}

/* target -= solved R, for R of m x n. */
static inline void subtract_going_back(int32_t width, int m, int n, block r, block solved,
                                       block target) {
    if (width == 1)
        lr_row_subtract_product(m, n, r, solved.values, target.values);
    else
        lr_subtract_product(width, n, m, solved, r, target);
}

static inline int32_t *counters_of(const lr_factors *factors, int32_t front) {
    return factors->counters + factors->fronts[front].first_counter;
}

/* Going back, a front needs all its parent's pivots. */
static inline void await_parent(const lr_factors *factors, const lr_front *front, int32_t tile) {
    if (front->parent >= 0)
        lr_await_count(&counters_of(factors, front->parent)[LR_BACKWARD_TILES_DONE],
                       lr_pivot_tiles(&factors->fronts[front->parent], tile));
}

#endif
