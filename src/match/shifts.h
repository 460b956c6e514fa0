/* The freedom in optimal duals. Adding a shift p_i to row i's dual and taking it from its mate's
 * keeps them optimal while p_i - p_k <= slack_ij, where k is the mate of column j. Shortest paths
 * give the greatest such shifts below any bounds, and the least above them, and the mean of the two
 * is a solution too. */
#ifndef LR_MATCH_SHIFTS_H
#define LR_MATCH_SHIFTS_H

#include "match/assignment.h"
#include "match/blocks.h"
#include "match/frontier.h"

typedef struct lr_extreme {
    bool is_rise; /* the greatest shifts, or else the least, negated */
    int64_t *bounds;
    lr_frontier frontier;
} lr_extreme;

typedef struct lr_shifts {
    const lr_assignment *problem;
    lr_extreme rise;
    lr_extreme fall;
} lr_shifts;

linrail_status lr_shifts_create(lr_pool *pool, const lr_assignment *problem, lr_shifts *shifts);

/* Comes nearest to scaling each row and its mate alike. */
linrail_status lr_balance_rows(lr_shifts *shifts);

/* Goes midway between the extremes that fix each block's first row. The scaled blocks then do not
 * depend on the units of the rows and columns. The duals are feasible again once the blocks have
 * been balanced. */
linrail_status lr_center_blocks(lr_shifts *shifts, const lr_blocks *blocks);

/* Balances the blocks as rigid wholes. With `margins`, one for each row, the row's entries outside
 * its block keep that much slack. */
void lr_balance_blocks(lr_shifts *shifts, const lr_blocks *blocks, const int32_t *margins);

#endif
