/* Matching as an assignment problem. With costs c_ij = -log2 |a_ij|, a perfect matching has the
 * largest product exactly if there are duals u and v whose slacks c_ij - u_i - v_j are nowhere
 * negative, and zero on the matching. Then 2^u and 2^v are the scalings.
 *
 * Costs and duals are in fixed point, so sums are exact and ties stay ties. */
#ifndef LR_MATCH_ASSIGNMENT_H
#define LR_MATCH_ASSIGNMENT_H

#include "base/context.h"
#include "match/matching.h"

enum {
    LR_OCTAVE = 1 << 20,                /* the cost of a factor of two */
    LR_NO_EDGE = INT32_MAX,             /* the cost of a zero */
    LR_LARGEST_DUAL = 1022 * LR_OCTAVE, /* for a normal scale and reciprocal */
    LR_UNMATCHED = -1,
    LR_MATCH_POLL_INTERVAL = 1 << 12, /* vertices */
    LR_MATCH_GRAIN = 1 << 15          /* entries that repay a thread */
};

/* The rows or the columns, both called vertices. The two share the pattern. */
typedef struct lr_side {
    int32_t *costs; /* in the order of this side's entries */
    int64_t *duals;
    int32_t *mates; /* on the other side */
} lr_side;

typedef struct lr_assignment {
    linrail_context *context;
    lr_graph pattern;
    bool is_symmetric;
    int threads;
    int32_t *diagonal_costs;
    lr_side rows;
    lr_side columns;
    int32_t matched;
    bool duals_have_moved; /* from the equilibration that they start as */
} lr_assignment;

/* Allocates the arrays in `pool`, and sets the costs. */
linrail_status lr_assignment_create(lr_pool *pool, const lr_graph *pattern,
                                    const double *magnitudes, bool is_symmetric,
                                    lr_assignment *problem);

/* Gives each vertex of `from` the largest dual that the duals of `to` allow, or 0 if it has no
 * edge. Returns half the sum of those duals, which cannot overflow. */
int64_t lr_tighten_duals(const lr_assignment *problem, const lr_side *from, const lr_side *to);

/* Finds feasible duals, and matches most rows along edges without slack. */
linrail_status lr_start_assignment(lr_assignment *problem);

/* Completes the matching. If it is then perfect, the duals prove it optimal. */
linrail_status lr_complete_assignment(lr_assignment *problem);

/* Of the duals that prove a perfect matching optimal, chooses moderate ones. */
linrail_status lr_center_duals(lr_assignment *problem);

/* Turns the duals into powers of two. For a symmetric matrix, both duals become their mean. */
void lr_write_scales(lr_assignment *problem, lr_matching *matching);

/* Turns the cycles of a perfect matching into partners. It uses up the columns' mates. */
void lr_write_partners(lr_assignment *problem, int32_t *partners);

/* For an entry that is an edge. */
static inline int64_t lr_slack(const lr_assignment *problem, int32_t row, int64_t entry) {
    int32_t column = problem->pattern.neighbors[entry];
    return problem->rows.costs[entry] - problem->rows.duals[row] - problem->columns.duals[column];
}

static inline void lr_join(const lr_side *from, const lr_side *to, int32_t vertex, int32_t mate) {
    from->mates[vertex] = mate;
    to->mates[mate] = vertex;
}

/* LINRAIL_OK, unless the work should be abandoned. */
static inline linrail_status lr_poll_matching(const lr_assignment *problem) {
    linrail_context *context = problem->context;
    return lr_should_stop(context) ? lr_progress(context, "analyze", 0) : LINRAIL_OK;
}

#endif
