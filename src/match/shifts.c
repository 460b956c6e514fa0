#include "match/shifts.h"

static lr_extreme new_extreme(lr_pool *pool, int32_t size, bool is_rise) {
    lr_extreme extreme = {.is_rise = is_rise, .frontier = lr_frontier_create(pool, size)};
    extreme.bounds = LR_NEW(pool, int64_t, size);
    return extreme;
}

linrail_status lr_shifts_create(lr_pool *pool, const lr_assignment *problem, lr_shifts *shifts) {
    shifts->problem = problem;
    shifts->rise = new_extreme(pool, problem->pattern.size, true);
    shifts->fall = new_extreme(pool, problem->pattern.size, false);
    return pool->failed ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK;
}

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
static inline void relax(const lr_assignment *problem, const lr_blocks *blocks, lr_extreme *extreme,
                         int32_t row) {
    int64_t *bounds = extreme->bounds;
    links l = links_of(problem, row, extreme->is_rise);
    for (int64_t link = 0; link < l.count; link++) {
        if (l.costs[link] == LR_NO_EDGE)
            continue;
        int32_t other = linked_row(&l, link);
        int64_t bound = bounds[row] + link_slack(&l, link);
        if (bound < bounds[other] && (!blocks || blocks->of_row[other] == blocks->of_row[row])) {
            bounds[other] = bound;
            lr_frontier_lower(&extreme->frontier, other, bound);
        }
    }
}

/* Lowers the bounds until they are shifts. Only rows whose bounds fall enter the frontier. The
 * extreme is a copy, so that two threads do not write to one cache line. */
static void propagate(const lr_assignment *problem, const lr_blocks *blocks, lr_extreme extreme) {
    for (int32_t row = 0; row < problem->pattern.size; row++) {
        if (!blocks || row == lr_first_row_of_block(blocks, row))
            relax(problem, blocks, &extreme, row);
    }
    for (int32_t row = 0; (row = lr_frontier_take(&extreme.frontier, LR_UNREACHED)) >= 0;) {
        relax(problem, blocks, &extreme, row);
        if (extreme.frontier.taken_count % LR_MATCH_POLL_INTERVAL == 0 &&
            lr_should_stop(problem->context))
            break;
    }
    lr_frontier_clear(&extreme.frontier);
}

/* The mean is rounded down whatever its sign, which keeps differences within integer slacks. */
static void shift_to_mean(const lr_shifts *shifts) {
    const lr_assignment *problem = shifts->problem;
#pragma omp parallel for num_threads(problem->threads) schedule(static)
    for (int32_t row = 0; row < problem->pattern.size; row++) {
        int64_t shift = (shifts->rise.bounds[row] - shifts->fall.bounds[row]) >> 1;
        problem->rows.duals[row] += shift;
        problem->columns.duals[problem->rows.mates[row]] -= shift;
    }
}

static linrail_status center_between_bounds(lr_shifts *shifts, const lr_blocks *blocks) {
    const lr_assignment *problem = shifts->problem;
#pragma omp parallel for num_threads(problem->threads) schedule(static, 1)
    for (int direction = 0; direction < 2; direction++)
        propagate(problem, blocks, direction == 0 ? shifts->rise : shifts->fall);
    LR_TRY(lr_poll_matching(problem));
    shift_to_mean(shifts);
    return LINRAIL_OK;
}

/* The shift that would scale a row and its mate alike. */
static int64_t imbalance(const lr_assignment *problem, int32_t row) {
    return (problem->columns.duals[problem->rows.mates[row]] - problem->rows.duals[row]) / 2;
}

linrail_status lr_balance_rows(lr_shifts *shifts) {
    const lr_assignment *problem = shifts->problem;
#pragma omp parallel for num_threads(problem->threads) schedule(static)
    for (int32_t row = 0; row < problem->pattern.size; row++) {
        shifts->rise.bounds[row] = imbalance(problem, row);
        shifts->fall.bounds[row] = -shifts->rise.bounds[row];
    }
    return center_between_bounds(shifts, NULL);
}

linrail_status lr_center_blocks(lr_shifts *shifts, const lr_blocks *blocks) {
    for (int32_t row = 0; row < shifts->problem->pattern.size; row++) {
        shifts->rise.bounds[row] = row == lr_first_row_of_block(blocks, row) ? 0 : LR_UNREACHED;
        shifts->fall.bounds[row] = shifts->rise.bounds[row];
    }
    return center_between_bounds(shifts, blocks);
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
static void bound_block(const lr_assignment *problem, const lr_blocks *blocks,
                        const int32_t *margins, lr_extreme *extreme, int32_t block) {
    int64_t bound = block_imbalance(problem, blocks, block) * (extreme->is_rise ? 1 : -1);
    for (int32_t place = blocks->starts[block]; place < blocks->starts[block + 1]; place++) {
        int32_t row = blocks->rows[place];
        links l = links_of(problem, row, !extreme->is_rise);
        for (int64_t link = 0; link < l.count; link++) {
            int32_t other = linked_row(&l, link);
            if (l.costs[link] == LR_NO_EDGE || blocks->of_row[other] == block)
                continue;
            int32_t margin = margins ? margins[extreme->is_rise ? row : other] : 0;
            bound = lr_min(bound, extreme->bounds[other] + link_slack(&l, link) - margin);
        }
    }
    for (int32_t place = blocks->starts[block]; place < blocks->starts[block + 1]; place++)
        extreme->bounds[blocks->rows[place]] = bound;
}

void lr_balance_blocks(lr_shifts *shifts, const lr_blocks *blocks, const int32_t *margins) {
    for (int32_t block = 0; block < blocks->count; block++)
        bound_block(shifts->problem, blocks, margins, &shifts->rise, block);
    for (int32_t block = blocks->count - 1; block >= 0; block--)
        bound_block(shifts->problem, blocks, margins, &shifts->fall, block);
    shift_to_mean(shifts);
}
