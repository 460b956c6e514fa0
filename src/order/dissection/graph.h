/* The weighted graphs of nested dissection, and the ways to make smaller ones from them.
 *
 * Everything in this folder runs as OpenMP tasks, and gives the same result however they are
 * scheduled: loops are cut by the graph's size alone, and chance comes from hashes. */
#ifndef LR_ORDER_DISSECTION_GRAPH_H
#define LR_ORDER_DISSECTION_GRAPH_H

#include "backend/sparse_kernels.h"
#include "base/context.h"

/* Together, so that a visit in no particular order costs one cache miss. */
typedef struct lr_vertex {
    int64_t start; /* of its list */
    int32_t degree;
    int32_t weight;
} lr_vertex;

/* The lists may have gaps between them, so that chunks of vertices can write theirs side by side.
 */
typedef struct lr_weighted_graph {
    int32_t size;
    int64_t edges;  /* counted from both ends */
    int64_t weight; /* of all vertices */
    lr_vertex *vertices;
    int32_t *neighbors;
    float *edge_weights; /* NULL for all 1 */
} lr_weighted_graph;

/* For a loop with `count` vertices to come: prefetches their lists, and their places in `marks`,
 * near which their neighbors' tend to be. Left to itself, GCC drops the call as having no effect.
 */
__attribute__((always_inline)) static inline void lr_look_ahead(const lr_weighted_graph *graph,
                                                                const int32_t *coming,
                                                                int32_t count, const void *marks,
                                                                size_t mark_size) {
    const int32_t distance = 24;
    if (count <= distance)
        return;
    int32_t far = coming[distance];
    __builtin_prefetch(&graph->vertices[far]);
    __builtin_prefetch((const char *)marks + mark_size * (size_t)far);
    __builtin_prefetch(graph->neighbors + graph->vertices[coming[distance / 2]].start);
}

/* Consecutive vertices with enough edges to be worth a task. */
typedef struct lr_chunks {
    int32_t size;
    int32_t shift; /* a chunk has 2^shift vertices */
    int32_t count;
} lr_chunks;

lr_chunks lr_chunks_of(int32_t vertices, int64_t edges);

typedef void lr_chunk_function(const void *job, int32_t chunk, int32_t first, int32_t end);

/* Runs a task for each chunk, and waits for them. */
void lr_for_chunks(lr_chunks chunks, lr_chunk_function *run, const void *job);

static inline uint32_t lr_hash(uint32_t value) {
    value *= 0x9e3779b1U;
    value ^= value >> 15;
    value *= 0x85ebca6bU;
    return value ^ (value >> 13);
}

/* Allocates a graph's arrays for vertices, and `room` for lists. */
linrail_status lr_allocate_graph(lr_pool *pool, int32_t size, int64_t room,
                                 lr_weighted_graph *graph);

/* The subgraph on members[0, size). `new_index` gives members[i] the index base + i, and every
 * other vertex an index outside that range. Loops are dropped. */
linrail_status lr_extract_subgraph(lr_pool *pool, const lr_weighted_graph *graph,
                                   const int32_t *members, int32_t size, const int32_t *new_index,
                                   int32_t base, lr_weighted_graph *subgraph);

enum {
    LR_MOST_CHUNKS =
        16 /* to match side by side: few, since greedy matching makes the best clusters */
};

/* A graph in a chain of ever coarser ones. */
typedef struct lr_level {
    lr_weighted_graph graph;
    const struct lr_level *finer; /* NULL for the graph that is being cut */
    int32_t *cluster_of;          /* this level's vertex for each of the finer level's */
    int32_t most_chunks;          /* up to LR_MOST_CHUNKS */
} lr_level;

/* Adds levels until one has at most `size` vertices or they stop shrinking. Returns the last, or
 * NULL if memory ran out. */
const lr_level *lr_coarsen(lr_pool *pool, const lr_level *level, int32_t size, uint32_t seed);

/* The graph that is left to dissect. Each of its vertices stands for a group of the original's that
 * have the same neighbors. Vertices with very many neighbors are left out, to be ordered last. */
typedef struct lr_reduction {
    lr_weighted_graph graph;
    int32_t *vertex_of; /* for each original vertex; -1 if left out */
} lr_reduction;

linrail_status lr_reduce_graph(lr_pool *pool, const lr_graph *original, lr_reduction *reduction);

#endif
