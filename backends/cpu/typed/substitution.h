/* What the solves through whole fronts, bands and inverted tiles share. A block Z has a row for
 * each of `width` right-hand sides, and a column for each of the matrix's rows. */
#ifndef LR_CPU_TYPED_SUBSTITUTION_H
#define LR_CPU_TYPED_SUBSTITUTION_H

#include "base/context.h"
#include "tasks.h"
#include "typed/fronts.h"
#include "typed/one_row.h"

static inline int solve_workers(const lr_device *device, int64_t panel_entries) {
    const int64_t entries_per_thread = 1 << 16;
    return lr_threads_for(device->context, panel_entries, entries_per_thread);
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

#endif
