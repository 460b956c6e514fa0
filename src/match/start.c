/* The first duals and the first matching, in a few passes over the entries. */
#include "match/assignment.h"

int64_t lr_tighten_duals(const lr_assignment *problem, const lr_side *from, const lr_side *to) {
    const lr_graph pattern = problem->pattern;
    int64_t sum = 0;
#pragma omp parallel for num_threads(problem->threads) schedule(static) reduction(+ : sum)
    for (int32_t vertex = 0; vertex < pattern.size; vertex++) {
        int64_t dual = INT64_MAX;
        for (int64_t entry = pattern.starts[vertex]; entry < pattern.starts[vertex + 1]; entry++) {
            if (from->costs[entry] != LR_NO_EDGE)
                dual = lr_min(dual, from->costs[entry] - to->duals[pattern.neighbors[entry]]);
        }
        from->duals[vertex] = dual == INT64_MAX ? 0 : dual;
        sum += from->duals[vertex] / 2;
    }
    return sum;
}

/* The dual that takes the square root of a column's largest entry. */
static int64_t guess_by_largest(const lr_assignment *problem, int32_t column) {
    const int64_t *starts = problem->pattern.starts;
    int64_t least = LR_NO_EDGE;
    for (int64_t entry = starts[column]; entry < starts[column + 1]; entry++)
        least = lr_min(least, problem->columns.costs[entry]);
    return least / 2;
}

/* The dual that gives a unit diagonal, or else a unit largest entry in the rows that have one. This
 * is often optimal for a saddle point, whatever the units of its blocks. */
static int64_t guess_by_diagonal(const lr_assignment *problem, int32_t column) {
    const lr_graph *pattern = &problem->pattern;
    if (problem->diagonal_costs[column] != LR_NO_EDGE)
        return problem->diagonal_costs[column] / 2;
    int64_t dual = INT64_MAX;
    for (int64_t entry = pattern->starts[column]; entry < pattern->starts[column + 1]; entry++) {
        int64_t cost = problem->columns.costs[entry];
        int32_t diagonal = problem->diagonal_costs[pattern->neighbors[entry]];
        if (cost != LR_NO_EDGE && diagonal != LR_NO_EDGE)
            dual = lr_min(dual, cost - diagonal / 2);
    }
    return dual == INT64_MAX ? guess_by_largest(problem, column) : dual;
}

/* Makes feasible duals from a guess at the columns'. Returns their sum, which grows as they near
 * the optimum. */
static int64_t equilibrate(const lr_assignment *problem, bool by_diagonal) {
#pragma omp parallel for num_threads(problem->threads) schedule(static)
    for (int32_t column = 0; column < problem->pattern.size; column++) {
        problem->columns.duals[column] =
            by_diagonal ? guess_by_diagonal(problem, column) : guess_by_largest(problem, column);
    }
    int64_t sum = lr_tighten_duals(problem, &problem->rows, &problem->columns);
    return sum + lr_tighten_duals(problem, &problem->columns, &problem->rows);
}

/* Starts the matching anew, from the diagonal entries without slack. */
static int32_t match_diagonal(const lr_assignment *problem) {
    int32_t matched = 0;
#pragma omp parallel for num_threads(problem->threads) schedule(static) reduction(+ : matched)
    for (int32_t row = 0; row < problem->pattern.size; row++) {
        int32_t cost = problem->diagonal_costs[row];
        bool is_tight =
            cost != LR_NO_EDGE && cost == problem->rows.duals[row] + problem->columns.duals[row];
        problem->rows.mates[row] = is_tight ? row : LR_UNMATCHED;
        problem->columns.mates[row] = problem->rows.mates[row];
        matched += is_tight;
    }
    return matched;
}

static inline bool is_tight(const lr_assignment *problem, int32_t row, int64_t entry) {
    return problem->rows.costs[entry] != LR_NO_EDGE && lr_slack(problem, row, entry) == 0;
}

/* Moves a row to a free column without slack. Matched columns stay matched, so `scanned` lets each
 * entry be tried only once. */
static inline bool take_free_column(const lr_assignment *problem, int32_t *scanned, int32_t row) {
    const lr_graph *pattern = &problem->pattern;
    int64_t first = pattern->starts[row];
    int64_t end = pattern->starts[row + 1];
    for (int64_t entry = first + scanned[row]; entry < end; entry++) {
        int32_t column = pattern->neighbors[entry];
        if (problem->columns.mates[column] == LR_UNMATCHED && is_tight(problem, row, entry)) {
            scanned[row] = (int32_t)(entry + 1 - first);
            lr_join(&problem->rows, &problem->columns, row, column);
            return true;
        }
    }
    scanned[row] = (int32_t)(end - first);
    return false;
}

/* Gives a row a column without slack whose own row can move to a free one. */
static bool displace_neighbor(const lr_assignment *problem, int32_t *scanned, int32_t row) {
    const lr_graph *pattern = &problem->pattern;
    for (int64_t entry = pattern->starts[row]; entry < pattern->starts[row + 1]; entry++) {
        int32_t column = pattern->neighbors[entry];
        if (is_tight(problem, row, entry) &&
            take_free_column(problem, scanned, problem->columns.mates[column])) {
            lr_join(&problem->rows, &problem->columns, row, column);
            return true;
        }
    }
    return false;
}

static linrail_status match_greedily(lr_assignment *problem) {
    int32_t size = problem->pattern.size;
    problem->matched = match_diagonal(problem);
    if (problem->matched == size)
        return LINRAIL_OK;
    lr_pool pool = {.context = problem->context};
    int32_t *scanned = LR_ZEROS(&pool, int32_t, size);
    if (pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    for (int32_t row = 0; row < size; row++) {
        if (problem->rows.mates[row] == LR_UNMATCHED)
            problem->matched +=
                take_free_column(problem, scanned, row) || displace_neighbor(problem, scanned, row);
    }
    lr_pool_release(&pool);
    return lr_poll_matching(problem);
}

/* Tries the other guess, and keeps the better duals. */
static linrail_status try_largest_entries(lr_assignment *problem, int64_t sum_to_beat) {
    if (equilibrate(problem, false) <= sum_to_beat)
        equilibrate(problem, true);
    return match_greedily(problem);
}

linrail_status lr_start_assignment(lr_assignment *problem) {
    int64_t sum = equilibrate(problem, true);
    LR_TRY(match_greedily(problem));
    if (problem->matched == problem->pattern.size)
        return LINRAIL_OK;
    return try_largest_entries(problem, sum);
}
