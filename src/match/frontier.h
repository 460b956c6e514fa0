/* The frontier of Dijkstra's method: vertices by tentative distance. Those as near as the latest
 * one taken wait in a plain queue, so ties cost no heap work and are explored breadth first. */
#ifndef LR_MATCH_FRONTIER_H
#define LR_MATCH_FRONTIER_H

#include "base/memory.h"

#define LR_UNREACHED INT64_MAX

typedef struct lr_heap_item {
    int64_t distance;
    int32_t vertex;
} lr_heap_item;

typedef struct lr_frontier {
    int64_t *distances; /* LR_UNREACHED outside a search */
    int64_t level;      /* the distance of the queue's vertices */
    int32_t *settled;   /* the vertices taken, in order, and then the queue */
    int32_t taken_count;
    int32_t settled_count;
    lr_heap_item *heap;
    int32_t *places; /* of vertices in the heap */
    int32_t heap_count;
} lr_frontier;

/* An empty frontier, unless the pool has failed. */
lr_frontier lr_frontier_create(lr_pool *pool, int32_t size);

/* Lowers a vertex's distance, to no less than that of the latest one taken. */
void lr_frontier_lower(lr_frontier *frontier, int32_t vertex, int64_t distance);

/* Takes the nearest vertex, or returns -1 if none is nearer than `bound`. */
int32_t lr_frontier_take(lr_frontier *frontier, int64_t bound);

/* Forgets the search, at the cost of the vertices that it reached. */
void lr_frontier_clear(lr_frontier *frontier);

#endif
