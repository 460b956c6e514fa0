/* A filter of degree d multiplies the share of an eigenvector above its cut by cosh(d rate). The
 * cut should lie at the first eigenvalue beyond the block, and the degree is bounded by the first
 * active column's growth, which would drown the others. */
#include "eigen/filter.h"

#include <float.h>

enum {
    /* Natural logarithms: of the condition that two passes of CholeskyQR mend, and of the growth at
     * which a column's rounding errors overtake it. */
    MOST_CONDITION = 14,
    MOST_GROWTH = 37,
    FIRST_DEGREE = 2, /* the largest eigenvalue is not known yet */
    LEAST_EFFICIENT_DEGREE = 5,
    MOST_DEGREE = 100,
    MOST_HOST_DEGREE = 16 /* locking saves flops, and Rayleigh-Ritz costs little beside them */
};

/* The cut stays this far below the last wanted value, even if copies of that fill the block. */
static const double LEAST_GAP = 0.004;
/* The last value lies below its eigenvalue, so the cut moves this share of the way to the wanted.
 */
static const double CUT_LIFT = 0.2;
/* A few steps too many cost less than another round. */
static const double SPARE_GAIN = 0.5;

static double rate_at(lr_filter filter, double value) {
    return acosh(fmax(1, (2 * value - filter.cut - filter.low) / (filter.cut - filter.low)));
}

/* log cosh, without overflow. */
static double gain_at(lr_filter filter, double value) {
    double exponent = (double)filter.degree * rate_at(filter, value);
    return exponent + log1p(exp(-2 * exponent)) - log(2);
}

static double largest_value(const lr_eigenblock *block, int64_t first) {
    double largest = 0;
    for (int64_t column = first; column < block->width; column++)
        largest = fmax(largest, block->values[column]);
    return largest;
}

/* The degree that would make up what is left of the deficit, as the values stand now. */
static double needed_degree(const lr_filter_history *history, lr_filter next, double wanted) {
    double deficit = history->deficit;
    for (int index = 0; index < history->count; index++)
        deficit -=
            gain_at(history->filters[index], wanted) - gain_at(history->filters[index], next.cut);
    return (deficit + SPARE_GAIN) / fmax(rate_at(next, wanted), DBL_EPSILON);
}

lr_filter lr_choose_filter(const lr_eigenblock *block, lr_filter_history *history,
                           bool *ends_round) {
    const lr_eigensolver *solver = block->solver;
    bool is_host = solver->device->is_host;
    double rounding = fmax(lr_rounding_residual(solver->a, largest_value(block, 0)), 1e-100);
    double top = largest_value(block, block->locked.columns);
    double wanted = block->values[solver->pairs->count - 1];
    double last = block->values[block->width - 1];
    last += CUT_LIFT * (wanted - last);
    lr_filter filter = {-rounding, fmax(rounding, fmin(last, wanted / (1 + LEAST_GAP))), 1};

    double growth = fmin(MOST_GROWTH, MOST_CONDITION + history->purity);
    double stable = growth / fmax(rate_at(filter, top), DBL_EPSILON);
    /* The cut is only as good as the steps so far have made it. */
    double trusted = FIRST_DEGREE + 2 * (double)history->steps;
    double most = fmin(fmin(stable, trusted), is_host ? MOST_HOST_DEGREE : MOST_DEGREE);
    double needed = needed_degree(history, filter, wanted);
    filter.degree = (int64_t)fmax(1, fmin(most, ceil(needed)));

    history->steps += filter.degree;
    history->purity += gain_at(filter, top);
    history->filters[history->count++] = filter;
    bool should_lock =
        history->purity >= MOST_GROWTH && (is_host || stable < LEAST_EFFICIENT_DEGREE);
    *ends_round = (double)filter.degree >= needed || should_lock || top <= rounding ||
                  history->count == LR_MOST_FILTERS;
    return filter;
}

/* The locked vectors grow back from the errors in them. This many steps leave those harmless. */
static int64_t steps_between_deflations(const lr_eigenblock *block, lr_filter filter) {
    double harmless = log(1e-4 / fmax(block->solver->pairs->tolerance, 1e-12));
    double steps = harmless / fmax(rate_at(filter, block->values[0]), DBL_EPSILON);
    return (int64_t)fmax(1, fmin(steps, (double)filter.degree));
}

linrail_status lr_apply_filter(lr_eigenblock *block, lr_filter filter) {
    lr_eigensolver *solver = block->solver;
    double scale = 2 / (filter.cut - filter.low);
    double shift = -scale * (filter.cut + filter.low) / 2;
    int64_t period = steps_between_deflations(block, filter);
    lr_panel *previous = &block->images;
    solver->device->pca->combine(solver->device,
                                 &(lr_combination){.c = block->images,
                                                   .weight = scale,
                                                   .a = block->images,
                                                   .terms = {{shift, block->active}}});
    lr_swap_panels(&block->active, previous);
    for (int64_t degree = 1; degree < filter.degree; degree++) {
        if (degree % period == 0)
            lr_deflate(block, block->active);
        if (degree % period == 0 && period > 1)
            lr_deflate(block, *previous);
        const lr_term terms[] = {{2 * shift, block->active}, {-1, *previous}};
        LR_TRY(lr_apply_with_terms(solver, block->spare, 2 * scale, block->active, terms));
        lr_swap_panels(previous, &block->active);
        lr_swap_panels(&block->active, &block->spare);
    }
    lr_deflate(block, block->active);
    return LINRAIL_OK;
}
