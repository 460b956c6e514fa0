/* From the cycles of a matching to pivots; for symmetric matrices, after Duff and Pralet. Under the
 * symmetric scaling every edge of a cycle is 1. So both ways to pair an even cycle have the best
 * product, and an odd cycle's is decided by the diagonal entry of the row left single. */
#include "match/assignment.h"

enum {
    PIVOT_SLACK = 3 * LR_OCTAVE /* a scaled diagonal entry of 1/8 is a pivot by itself */
};

/* -log2 of the scaled diagonal entry. */
static int64_t diagonal_slack(const lr_assignment *problem, int32_t row) {
    if (problem->diagonal_costs[row] == LR_NO_EDGE)
        return INT64_MAX;
    return problem->diagonal_costs[row] - problem->rows.duals[row] - problem->columns.duals[row];
}

static bool needs_pair(const lr_assignment *problem, int32_t row, int32_t other) {
    return lr_max(diagonal_slack(problem, row), diagonal_slack(problem, other)) > PIVOT_SLACK;
}

/* Marks a cycle as seen, and returns its length. */
static int32_t claim_cycle(const lr_assignment *problem, int32_t first) {
    int32_t length = 0;
    for (int32_t row = first; problem->columns.mates[row] != LR_UNMATCHED; length++) {
        problem->columns.mates[row] = LR_UNMATCHED;
        row = problem->rows.mates[row];
    }
    return length;
}

/* Whether a cycle's diagonal has as large a product, but for the rounding of the costs. */
static bool diagonal_ties(const lr_assignment *problem, int32_t row, int32_t length) {
    int64_t allowance = 2 * (int64_t)length;
    for (int32_t step = 0; step < length && allowance >= 0; step++) {
        if (problem->diagonal_costs[row] == LR_NO_EDGE)
            return false;
        allowance -= lr_max(diagonal_slack(problem, row), 0);
        row = problem->rows.mates[row];
    }
    return allowance >= 0;
}

static void write_unsymmetric_cycle(const lr_assignment *problem, int32_t row, int32_t length,
                                    int32_t *partners) {
    bool takes_diagonal = diagonal_ties(problem, row, length);
    for (int32_t step = 0; step < length; step++) {
        partners[row] = takes_diagonal ? row : problem->rows.mates[row];
        row = problem->rows.mates[row];
    }
}

static int32_t row_with_best_diagonal(const lr_assignment *problem, int32_t first) {
    int32_t best = first;
    for (int32_t row = problem->rows.mates[first]; row != first; row = problem->rows.mates[row]) {
        if (diagonal_slack(problem, row) < diagonal_slack(problem, best))
            best = row;
    }
    return best;
}

/* Of an even cycle's two pairings, the start of the one that keeps fewer pairs. */
static int32_t start_of_fewer_pairs(const lr_assignment *problem, int32_t first, int32_t length) {
    const int32_t *next = problem->rows.mates;
    int32_t pairs[2] = {0, 0};
    for (int32_t step = 0, row = first; step < length; step++, row = next[row])
        pairs[step % 2] += needs_pair(problem, row, next[row]);
    return pairs[0] <= pairs[1] ? first : next[first];
}

static void write_symmetric_cycle(const lr_assignment *problem, int32_t row, int32_t length,
                                  int32_t *partners) {
    const int32_t *next = problem->rows.mates;
    if (length % 2 == 1) {
        int32_t single = row_with_best_diagonal(problem, row);
        partners[single] = single;
        row = next[single];
    } else if (length > 2) {
        row = start_of_fewer_pairs(problem, row, length);
    }
    for (int32_t pair = 0; pair < length / 2; pair++) {
        int32_t other = next[row];
        bool is_kept = needs_pair(problem, row, other);
        partners[row] = is_kept ? other : row;
        partners[other] = is_kept ? row : other;
        row = next[other];
    }
}

void lr_write_partners(lr_assignment *problem, int32_t *partners) {
    for (int32_t row = 0; row < problem->pattern.size; row++) {
        int32_t length = claim_cycle(problem, row);
        if (length == 1)
            partners[row] = row;
        else if (length > 1 && problem->is_symmetric)
            write_symmetric_cycle(problem, row, length, partners);
        else if (length > 1)
            write_unsymmetric_cycle(problem, row, length, partners);
    }
}
