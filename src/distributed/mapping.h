/* Which rank holds which part of a tree of fronts. It is a function of the tree and the number of
 * ranks, and needs no MPI.
 *
 * The low fronts form pieces, each of which one rank factors alone. The top fronts above them are
 * cut into bands of columns, which are dealt to a group of ranks. */
#ifndef LR_DISTRIBUTED_MAPPING_H
#define LR_DISTRIBUTED_MAPPING_H

#include "direct/fronts.h"

enum {
    LR_NOBODY = -1
};

/* Adjacent whole subtrees, whose fronts, steps and update rows are all ranges of the tree's. */
typedef struct lr_piece {
    int32_t first_front;
    int32_t end_front;
    int32_t owner;
    int32_t local_front; /* the first one's number among its owner's fronts */
    int64_t first_update;
    int64_t end_update;
} lr_piece;

/* A top front; or a stump, which is a top front's child within a piece and has no bands. Nodes are
 * numbered level by level from the roots, so siblings are adjacent. */
typedef struct lr_node {
    lr_front front; /* its parent and children are nodes, and its rows are among the nodes' rows */
    int32_t source; /* in the tree */
    int32_t owner;  /* these two are a stump's */
    int32_t local_front;
    int32_t first_band;
    int32_t end_pivot_band;
    int32_t end_band;
} lr_node;

typedef struct lr_dealt_band {
    int32_t node;
    int32_t owner;
} lr_dealt_band;

typedef struct lr_level {
    int32_t first_node;
    int32_t first_band;
    int32_t first_turn;
} lr_level;

typedef struct lr_step_range {
    int32_t first;
    int32_t end;
} lr_step_range;

typedef struct lr_mapping_sizes {
    int32_t ranks;
    int32_t tile;
    int32_t band_columns;
    int32_t pieces;
    int32_t nodes;
    int32_t levels;
    int32_t bands;
    int32_t turns;
    int64_t node_rows;
} lr_mapping_sizes;

typedef struct lr_mapping {
    lr_mapping_sizes sizes;
    lr_piece *pieces; /* ascending */
    lr_node *nodes;
    lr_level *levels; /* and one more, which ends the last */
    lr_dealt_band *bands;
    /* Each level's bands of pivots, in the order in which all ranks take them. */
    int32_t *turns;
    /* By rank, the steps of its pieces and of its bands of pivots. */
    lr_step_range *ranges;
    int64_t *range_starts;
} lr_mapping;

/* The tree's rows need not be known. A band is as many whole tiles as `band_columns` hold. */
linrail_status lr_map_fronts(lr_pool *pool, const lr_front_tree *tree, const lr_front_shape *shape,
                             int32_t ranks, int32_t band_columns, lr_mapping *mapping);

/* Its two halves. The first lists the pieces, and the second gives the nodes' bands their owners
 * and turns. `entries` counts what each rank holds of the factors. */
linrail_status lr_cut_pieces(lr_pool *pool, const lr_front_tree *tree, const lr_front_shape *shape,
                             lr_mapping *mapping, double *entries);
linrail_status lr_deal_bands(lr_pool *scratch, const lr_front_shape *shape, lr_mapping *mapping,
                             double *entries);

/* A band's place in its front, without its memory. */
lr_band lr_band_at(const lr_mapping *mapping, int32_t band);

/* The band that holds a column of a node's front. */
int32_t lr_band_holding(const lr_mapping *mapping, const lr_node *node, int32_t column);

/* What `pivots` earlier columns cost a band, and what its own do. All of these add up to
 * lr_front_flops. */
double lr_subtraction_flops(const lr_band *band, int32_t pivots);
double lr_finishing_flops(const lr_band *band);
double lr_band_flops(const lr_mapping *mapping, int32_t band);

static inline bool lr_is_stump(const lr_node *node) {
    return node->first_band == node->end_band;
}

static inline const lr_node *lr_node_of(const lr_mapping *mapping, int32_t band) {
    return &mapping->nodes[mapping->bands[band].node];
}

static inline bool lr_holds_pivots(const lr_mapping *mapping, int32_t band) {
    return band < lr_node_of(mapping, band)->end_pivot_band;
}

static inline int32_t lr_front_order(const lr_front *front) {
    return front->pivots + front->updates;
}

#endif
