/* A choice among the optimal duals. Balancing each row against its mate gives scalings as mild as
 * the matrix allows, but leaves some of any bad scaling that it came with: a similarity that can
 * multiply the condition number many times. Where the scalings are wide enough for that, centering
 * the irreducible blocks is tried too, which removes it. */
#include <string.h>

#include "match/shifts.h"

enum {
    MILD_SPREAD = 8 * LR_OCTAVE /* too little to spoil a condition number */
};

typedef struct range {
    int64_t least;
    int64_t greatest;
} range;

static range range_of_duals(const lr_assignment *problem) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
#pragma omp parallel for num_threads(problem->threads) schedule(static) reduction(min              \
                                                                                  : least)         \
    reduction(max                                                                                  \
              : greatest)
    for (int32_t vertex = 0; vertex < problem->pattern.size; vertex++) {
        least = lr_min(least, lr_min(problem->rows.duals[vertex], problem->columns.duals[vertex]));
        greatest =
            lr_max(greatest, lr_max(problem->rows.duals[vertex], problem->columns.duals[vertex]));
    }
    return (range){least, greatest};
}

static bool is_mild(const lr_assignment *problem) {
    range duals = range_of_duals(problem);
    return duals.greatest - duals.least <= MILD_SPREAD;
}

/* Centering makes a matrix look symmetric, which along a chain of one-sided couplings takes
 * exponential scalings. They must fit a double, and stay in proportion to the balanced ones. */
static bool is_moderate(const lr_assignment *problem, range balanced) {
    range duals = range_of_duals(problem);
    return duals.least >= -LR_LARGEST_DUAL && duals.greatest <= LR_LARGEST_DUAL &&
           duals.greatest - duals.least <= 2 * (balanced.greatest - balanced.least) + MILD_SPREAD;
}

/* The sum of the scaled magnitudes, in fixed point so that the order does not matter. The matched
 * ones are all 1, so the smaller it is, the more they dominate. */
static int64_t scaled_mass(const lr_assignment *problem) {
    const lr_graph pattern = problem->pattern;
    int64_t mass = 0;
#pragma omp parallel for num_threads(problem->threads) schedule(static) reduction(+ : mass)
    for (int32_t row = 0; row < pattern.size; row++) {
        for (int64_t entry = pattern.starts[row]; entry < pattern.starts[row + 1]; entry++) {
            if (problem->rows.costs[entry] != LR_NO_EDGE)
                mass +=
                    (int64_t)(LR_OCTAVE * exp2f((float)-lr_slack(problem, row, entry) / LR_OCTAVE));
        }
    }
    return mass;
}

/* The slack under which a row's entries outside its block sum to at most 1, so that substitution
 * through the blocks cannot grow exponentially. */
static void set_margins(const lr_assignment *problem, const lr_blocks *blocks, int32_t *margins) {
    const lr_graph pattern = problem->pattern;
#pragma omp parallel for num_threads(problem->threads) schedule(static)
    for (int32_t row = 0; row < pattern.size; row++) {
        int32_t outside = 0;
        for (int64_t entry = pattern.starts[row]; entry < pattern.starts[row + 1]; entry++) {
            int32_t other = problem->columns.mates[pattern.neighbors[entry]];
            outside += problem->rows.costs[entry] != LR_NO_EDGE &&
                       blocks->of_row[other] != blocks->of_row[row];
        }
        margins[row] = outside > 1 ? (int32_t)(LR_OCTAVE * log2f((float)outside)) : 0;
    }
}

static void set_row_dual(const lr_assignment *problem, int32_t row, int64_t dual) {
    problem->columns.duals[problem->rows.mates[row]] += problem->rows.duals[row] - dual;
    problem->rows.duals[row] = dual;
}

static void restore_row_duals(const lr_assignment *problem, const int64_t *duals) {
    for (int32_t row = 0; row < problem->pattern.size; row++)
        set_row_dual(problem, row, duals[row]);
}

/* The share of a move from `from` to `to` that stays within `limit`. */
static double share_within(int64_t from, int64_t to, int64_t limit) {
    return to <= limit || to <= from ? 1 : (double)lr_max(0, limit - from) / (double)(to - from);
}

/* Goes only as far from the balanced duals as is moderate. Duals between two optimal ones are
 * optimal too, and even part of the way damps the growth along a chain. */
static void moderate(const lr_assignment *problem, const int64_t *balanced_duals, range balanced) {
    range duals = range_of_duals(problem);
    int64_t spread = balanced.greatest - balanced.least;
    double share = share_within(spread, duals.greatest - duals.least, 2 * spread + MILD_SPREAD);
    share = fmin(share, share_within(balanced.greatest, duals.greatest, LR_LARGEST_DUAL));
    share = fmin(share, share_within(-balanced.least, -duals.least, LR_LARGEST_DUAL));
    for (int32_t row = 0; row < problem->pattern.size; row++) {
        int64_t move = problem->rows.duals[row] - balanced_duals[row];
        set_row_dual(problem, row, balanced_duals[row] + (int64_t)floor(share * (double)move));
    }
}

static linrail_status try_centered_blocks(lr_pool *pool, lr_shifts *shifts) {
    const lr_assignment *problem = shifts->problem;
    int32_t size = problem->pattern.size;
    lr_blocks blocks;
    LR_TRY(lr_find_blocks(pool, problem, &blocks));
    int64_t *balanced_duals = LR_NEW(pool, int64_t, size);
    int32_t *margins = LR_NEW(pool, int32_t, size);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    memcpy(balanced_duals, problem->rows.duals, (size_t)size * sizeof *balanced_duals);
    range balanced = range_of_duals(problem);
    int64_t balanced_mass = scaled_mass(problem);

    LR_TRY(lr_center_blocks(shifts, &blocks));
    set_margins(problem, &blocks, margins);
    lr_balance_blocks(shifts, &blocks, margins);
    if (!is_moderate(problem, balanced))
        lr_balance_blocks(shifts, &blocks, NULL);
    if (!is_moderate(problem, balanced))
        moderate(problem, balanced_duals, balanced);
    if (scaled_mass(problem) >= balanced_mass)
        restore_row_duals(problem, balanced_duals);
    return LINRAIL_OK;
}

static linrail_status choose_duals(lr_pool *pool, const lr_assignment *problem) {
    lr_shifts shifts;
    LR_TRY(lr_shifts_create(pool, problem, &shifts));
    LR_TRY(lr_balance_rows(&shifts));
    return is_mild(problem) ? LINRAIL_OK : try_centered_blocks(pool, &shifts);
}

linrail_status lr_center_duals(lr_assignment *problem) {
    if (!problem->duals_have_moved && is_mild(problem))
        return LINRAIL_OK;
    lr_pool pool = {.context = problem->context};
    linrail_status status = choose_duals(&pool, problem);
    lr_pool_release(&pool);
    return status;
}
