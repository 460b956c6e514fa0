/* Vertex separators: finding them and improving them. */
#ifndef LR_ORDER_DISSECTION_CUT_H
#define LR_ORDER_DISSECTION_CUT_H

#include "order/dissection/graph.h"

/* No edge joins the left side to the right. */
enum {
    LR_LEFT,
    LR_RIGHT,
    LR_SEPARATOR,
    LR_SIDES
};

typedef struct lr_cut {
    uint8_t *sides;
    int64_t weights[LR_SIDES];
} lr_cut;

/* The separator's weight, with a penalty for unequal sides. Infinite if one is empty. */
double lr_cut_cost(const int64_t *weights);

/* Workspace for graphs of up to the size that it was made for. Refinement touches only the band
 * around the separator. */
typedef struct lr_refiner {
    int32_t *slot_of;
    struct lr_band_vertex *band;
} lr_refiner;

linrail_status lr_refiner_create(lr_pool *pool, int32_t size, lr_refiner *refiner);

/* Lowers the cut's cost by moving vertices. */
void lr_refine_cut(const lr_refiner *refiner, const lr_weighted_graph *graph, lr_cut *cut);

/* Grows the left side from one vertex, always by the cheapest move, and refines the best cut met.
 */
void lr_grow_cut(const lr_refiner *refiner, const lr_weighted_graph *graph, int32_t seed_vertex,
                 lr_cut *cut);

/* A breadth-first search of the whole graph, one component after another. */
typedef struct lr_search {
    int32_t *order;
    int32_t split[2]; /* the best cut met has order[split[0], split[1]) as its separator */
    double cost;      /* of that cut; 0 if it falls between components */
} lr_search;

/* `search->order` has room for one vertex more than the graph's, and `seen` is workspace. */
void lr_search_from(const lr_weighted_graph *graph, int32_t start, uint8_t *seen,
                    lr_search *search);

void lr_cut_of_search(const lr_weighted_graph *graph, const lr_search *search, lr_cut *cut);

/* How hard to look for a separator. */
typedef struct lr_effort {
    int chains;   /* of searches, from either end of the numbering; with 0, one search still finds
                     the components */
    int searches; /* in each chain */
    int trials;   /* multilevel; at most LR_MOST_TRIALS */
    int chunks;   /* for coarsening */
} lr_effort;

enum {
    LR_MOST_CHAINS = 2,
    LR_MOST_TRIALS = 4
};

typedef struct lr_bisection {
    lr_cut cut;
    const int32_t *order; /* of all the vertices, with neighbors close together */
    double search_ratio;  /* the searches' cost over the trials'; NaN unless both ran */
} lr_bisection;

linrail_status lr_bisect(lr_pool *pool, const lr_weighted_graph *graph, lr_effort effort,
                         lr_bisection *bisection);

#endif
