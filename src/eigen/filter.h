/* Chebyshev filters, and the choice of the next one. */
#ifndef LR_EIGEN_FILTER_H
#define LR_EIGEN_FILTER_H

#include "eigen/block.h"

/* T_degree, moved so that it stays within [-1, 1] from `low` to `cut`. */
typedef struct lr_filter {
    double low;
    double cut;
    int64_t degree;
} lr_filter;

enum {
    LR_MOST_FILTERS = 12 /* from one Rayleigh-Ritz step to the next */
};

/* What the filters have done so far. Gains and deficits are natural logarithms of factors. */
typedef struct lr_filter_history {
    int64_t steps; /* the sum of the degrees */
    double purity; /* by which the first active column has outgrown the last */
    /* By which residuals had to fall at the last Rayleigh-Ritz step, and the filters since. */
    double deficit;
    int count;
    lr_filter filters[LR_MOST_FILTERS];
} lr_filter_history;

/* Chooses the next filter from the block's values, and adds it to the history. Says whether a
 * Rayleigh-Ritz step should follow it. */
lr_filter lr_choose_filter(const lr_eigenblock *block, lr_filter_history *history,
                           bool *ends_round);

/* Applies it to the active columns. It needs their images, and uses them up. */
linrail_status lr_apply_filter(lr_eigenblock *block, lr_filter filter);

#endif
