/* A choice among the optimal duals. Adding a shift p_i to row i's dual and taking it from its
 * mate's keeps them optimal while p_i - p_k <= slack_ij, where k is the mate of column j. Shortest
 * paths give the greatest such shifts below any bounds, and the least above them, and the mean of
 * the two is a solution too. Two choices are made so:
 *
 * - The balanced duals are nearest to scaling each row and its mate alike. They are as mild as the
 *   matrix allows, but keep some of any bad scaling that it came with.
 * - The intrinsic duals lie midway between the extremes that fix one row of each irreducible block.
 *   The scaled blocks then do not depend on the units of the rows and columns. */
#include <string.h>

#include "match/assignment.h"
#include "match/blocks.h"
#include "match/frontier.h"

enum {
    POLL_INTERVAL = 1 << 12,
    MILD_SPREAD = 8 * LR_OCTAVE, /* too little to spoil a condition number */
    LARGEST_DUAL = 1000 * LR_OCTAVE
};

typedef struct centering {
    lr_assignment *problem;
    lr_frontier frontier; /* of rows */
    int64_t *rises;       /* the greatest shifts */
    int64_t *falls;       /* the least shifts, negated */
} centering;

/* The rows whose shifts a row's bounds: through its mate's column for rises, or itself for falls.
 */
typedef struct links {
    const int32_t *neighbors;
    const int32_t *costs;
    const int64_t *far_duals;
    const int32_t *far_rows; /* of each neighbor; NULL if they are rows */
    int64_t dual;
    int64_t count;
} links;

static inline links links_of(const lr_assignment *problem, int32_t row, bool is_rise) {
    const lr_side *near = is_rise ? &problem->columns : &problem->rows;
    const lr_side *far = is_rise ? &problem->rows : &problem->columns;
    int32_t vertex = is_rise ? problem->rows.mates[row] : row;
    int64_t first = problem->pattern.starts[vertex];
    return (links){.neighbors = problem->pattern.neighbors + first,
                   .costs = near->costs + first,
                   .far_duals = far->duals,
                   .far_rows = is_rise ? NULL : far->mates,
                   .dual = near->duals[vertex],
                   .count = problem->pattern.starts[vertex + 1] - first};
}

static inline int32_t linked_row(const links *l, int64_t link) {
    return l->far_rows ? l->far_rows[l->neighbors[link]] : l->neighbors[link];
}

static inline int64_t link_slack(const links *l, int64_t link) {
    return l->costs[link] - l->dual - l->far_duals[l->neighbors[link]];
}

/* Lowers the bounds that a row's own constrains, within its block if there are blocks. */
static inline void relax(centering *c, const lr_blocks *blocks, int32_t row, bool is_rise) {
    int64_t *bounds = is_rise ? c->rises : c->falls;
    links l = links_of(c->problem, row, is_rise);
    for (int64_t link = 0; link < l.count; link++) {
        if (l.costs[link] == LR_NO_EDGE)
            continue;
        int32_t other = linked_row(&l, link);
        int64_t bound = bounds[row] + link_slack(&l, link);
        if (bound < bounds[other] && (!blocks || blocks->of_row[other] == blocks->of_row[row])) {
            bounds[other] = bound;
            lr_frontier_lower(&c->frontier, other, bound);
        }
    }
}

/* Lowers the bounds until they are shifts. Only rows whose bounds fall enter the frontier. */
static linrail_status propagate(centering *c, const lr_blocks *blocks, bool is_rise) {
    if (blocks) {
        for (int32_t block = 0; block < blocks->count; block++)
            relax(c, blocks, blocks->rows[blocks->starts[block]], is_rise);
    } else {
        for (int32_t row = 0; row < c->problem->pattern.size; row++)
            relax(c, NULL, row, is_rise);
    }
    for (int32_t row = 0; (row = lr_frontier_take(&c->frontier, LR_UNREACHED)) >= 0;) {
        relax(c, blocks, row, is_rise);
        if (c->frontier.taken_count % POLL_INTERVAL == 0)
            LR_TRY(lr_poll_matching(c->problem));
    }
    lr_frontier_clear(&c->frontier);
    return LINRAIL_OK;
}

/* The mean is rounded down whatever its sign, which keeps differences within integer slacks. */
static void shift_to_mean(const centering *c) {
    const lr_assignment *problem = c->problem;
#pragma omp parallel for num_threads(problem->threads) schedule(static)
    for (int32_t row = 0; row < problem->pattern.size; row++) {
        int64_t shift = (c->rises[row] - c->falls[row]) >> 1;
        problem->rows.duals[row] += shift;
        problem->columns.duals[problem->rows.mates[row]] -= shift;
    }
}

static linrail_status center_between_bounds(centering *c, const lr_blocks *blocks) {
    LR_TRY(propagate(c, blocks, true));
    LR_TRY(propagate(c, blocks, false));
    shift_to_mean(c);
    return LINRAIL_OK;
}

/* The shift that would scale a row and its mate alike. */
static int64_t imbalance(const lr_assignment *problem, int32_t row) {
    return (problem->columns.duals[problem->rows.mates[row]] - problem->rows.duals[row]) / 2;
}

static linrail_status balance(centering *c) {
#pragma omp parallel for num_threads(c->problem->threads) schedule(static)
    for (int32_t row = 0; row < c->problem->pattern.size; row++) {
        c->rises[row] = imbalance(c->problem, row);
        c->falls[row] = -c->rises[row];
    }
    return center_between_bounds(c, NULL);
}

/* The shift that best balances a block as a whole. */
static int64_t block_imbalance(const lr_assignment *problem, const lr_blocks *blocks,
                               int32_t block) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (int32_t place = blocks->starts[block]; place < blocks->starts[block + 1]; place++) {
        int64_t shift = imbalance(problem, blocks->rows[place]);
        least = lr_min(least, shift);
        greatest = lr_max(greatest, shift);
    }
    return (least + greatest) / 2;
}

/* Gives a block one bound, from the blocks that constrain it, whose bounds are known. */
static void bound_block(centering *c, const lr_blocks *blocks, int32_t block, bool is_rise) {
    int64_t *bounds = is_rise ? c->rises : c->falls;
    int64_t bound = block_imbalance(c->problem, blocks, block) * (is_rise ? 1 : -1);
    for (int32_t place = blocks->starts[block]; place < blocks->starts[block + 1]; place++) {
        links l = links_of(c->problem, blocks->rows[place], !is_rise);
        for (int64_t link = 0; link < l.count; link++) {
            int32_t other = linked_row(&l, link);
            if (l.costs[link] != LR_NO_EDGE && blocks->of_row[other] != block)
                bound = lr_min(bound, bounds[other] + link_slack(&l, link));
        }
    }
    for (int32_t place = blocks->starts[block]; place < blocks->starts[block + 1]; place++)
        bounds[blocks->rows[place]] = bound;
}

/* Centers each block on its first row, and then balances the blocks as rigid wholes. */
static linrail_status make_intrinsic(centering *c, const lr_blocks *blocks) {
    for (int32_t row = 0; row < c->problem->pattern.size; row++) {
        bool is_first = row == blocks->rows[blocks->starts[blocks->of_row[row]]];
        c->rises[row] = is_first ? 0 : LR_UNREACHED;
        c->falls[row] = c->rises[row];
    }
    LR_TRY(center_between_bounds(c, blocks));
    for (int32_t block = 0; block < blocks->count; block++) {
        bound_block(c, blocks, block, true);
        bound_block(c, blocks, blocks->count - 1 - block, false);
    }
    shift_to_mean(c);
    return LINRAIL_OK;
}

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

static bool is_representable(const lr_assignment *problem) {
    range duals = range_of_duals(problem);
    return duals.least >= -LARGEST_DUAL && duals.greatest <= LARGEST_DUAL;
}

/* The sum of the scaled magnitudes, in fixed point so that the order does not matter. The matched
 * ones are all 1, so the smaller it is, the more they dominate. */
static int64_t scaled_mass(const lr_assignment *problem) {
    int64_t mass = 0;
#pragma omp parallel for num_threads(problem->threads) schedule(static) reduction(+ : mass)
    for (int32_t row = 0; row < problem->pattern.size; row++) {
        links l = links_of(problem, row, false);
        for (int64_t link = 0; link < l.count; link++) {
            if (l.costs[link] != LR_NO_EDGE)
                mass += (int64_t)(LR_OCTAVE * exp2f((float)-link_slack(&l, link) / LR_OCTAVE));
        }
    }
    return mass;
}

static void restore_row_duals(const lr_assignment *problem, const int64_t *duals) {
    for (int32_t row = 0; row < problem->pattern.size; row++) {
        problem->columns.duals[problem->rows.mates[row]] += problem->rows.duals[row] - duals[row];
        problem->rows.duals[row] = duals[row];
    }
}

static linrail_status try_intrinsic(lr_pool *pool, centering *c) {
    const lr_assignment *problem = c->problem;
    lr_blocks blocks;
    LR_TRY(lr_find_blocks(pool, problem, &blocks));
    int64_t *balanced = LR_NEW(pool, int64_t, problem->pattern.size);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    memcpy(balanced, problem->rows.duals, (size_t)problem->pattern.size * sizeof *balanced);
    int64_t balanced_mass = scaled_mass(problem);
    LR_TRY(make_intrinsic(c, &blocks));
    if (!is_representable(problem) || scaled_mass(problem) >= balanced_mass)
        restore_row_duals(problem, balanced);
    return LINRAIL_OK;
}

static linrail_status choose_duals(lr_pool *pool, lr_assignment *problem) {
    int32_t size = problem->pattern.size;
    centering c = {.problem = problem, .frontier = lr_frontier_create(pool, size)};
    c.rises = LR_NEW(pool, int64_t, size);
    c.falls = LR_NEW(pool, int64_t, size);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(balance(&c));
    return is_mild(problem) ? LINRAIL_OK : try_intrinsic(pool, &c);
}

linrail_status lr_center_duals(lr_assignment *problem) {
    if (!problem->duals_have_moved && is_mild(problem))
        return LINRAIL_OK;
    lr_pool pool = {.context = problem->context};
    linrail_status status = choose_duals(&pool, problem);
    lr_pool_release(&pool);
    return status;
}
