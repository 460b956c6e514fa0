#include "order/dissection/graph.h"

#include "base/sort.h"

enum {
    CHUNK_EDGES = 1 << 15,
    EDGES_PER_VERTEX = 2 /* what a vertex costs besides its list */
};

lr_chunks lr_chunks_of(int32_t vertices, int64_t edges) {
    int64_t per_vertex = edges / lr_max(vertices, 1) + EDGES_PER_VERTEX;
    int32_t shift = 0;
    while (per_vertex << shift < CHUNK_EDGES)
        shift++;
    return (lr_chunks){vertices, shift, (int32_t)lr_divide_up(vertices, (int64_t)1 << shift)};
}

static void run_chunk(lr_chunks chunks, int32_t chunk, lr_chunk_function *run, const void *job) {
    int64_t end = lr_min(chunks.size, (int64_t)(chunk + 1) << chunks.shift);
    run(job, chunk, chunk << chunks.shift, (int32_t)end);
}

void lr_for_chunks(lr_chunks chunks, lr_chunk_function *run, const void *job) {
    if (chunks.count <= 1) {
        for (int32_t chunk = 0; chunk < chunks.count; chunk++)
            run_chunk(chunks, chunk, run, job);
        return;
    }
#pragma omp taskloop
    for (int32_t chunk = 0; chunk < chunks.count; chunk++)
        run_chunk(chunks, chunk, run, job);
}

linrail_status lr_allocate_graph(lr_pool *pool, int32_t size, int64_t room,
                                 lr_weighted_graph *graph) {
    /* One allocation, since most graphs are small. */
    lr_vertex *vertices = LR_NEW(pool, lr_vertex, size + room / 4 + 1);
    if (!vertices)
        return LINRAIL_OUT_OF_MEMORY;
    *graph = (lr_weighted_graph){
        .size = size, .vertices = vertices, .neighbors = (int32_t *)(vertices + size)};
    return LINRAIL_OK;
}

typedef struct extraction {
    const lr_weighted_graph *graph;
    const int32_t *members;
    const int32_t *new_index;
    int32_t base;
    int64_t *chunk_starts;
    lr_weighted_graph *subgraph;
} extraction;

static void bound_lists(const void *data, int32_t chunk, int32_t first, int32_t end) {
    const extraction *job = data;
    int64_t room = 0;
    for (int32_t member = first; member < end; member++)
        room += job->graph->vertices[job->members[member]].degree;
    job->chunk_starts[chunk] = room;
}

static void copy_lists(const void *data, int32_t chunk, int32_t first, int32_t end) {
    const extraction job = *(const extraction *)data;
    const lr_weighted_graph graph = *job.graph;
    int32_t *lists = job.subgraph->neighbors;
    uint32_t size = (uint32_t)job.subgraph->size;
    int64_t used = job.chunk_starts[chunk];
    int64_t weight = 0;
    for (int32_t member = first; member < end; member++) {
        lr_look_ahead(&graph, job.members + member, end - member, job.new_index,
                      sizeof *job.new_index);
        int32_t vertex = job.members[member];
        const int32_t *neighbors = graph.neighbors + graph.vertices[vertex].start;
        int32_t degree = graph.vertices[vertex].degree;
        int64_t start = used;
        for (int32_t edge = 0; edge < degree; edge++) {
            int32_t other = job.new_index[neighbors[edge]] - job.base;
            lists[used] = other;
            used += (uint32_t)other < size && other != member;
        }
        job.subgraph->vertices[member].start = start;
        job.subgraph->vertices[member].degree = (int32_t)(used - start);
        job.subgraph->vertices[member].weight = graph.vertices[vertex].weight;
        weight += graph.vertices[vertex].weight;
    }
    __atomic_fetch_add(&job.subgraph->edges, used - job.chunk_starts[chunk], __ATOMIC_RELAXED);
    __atomic_fetch_add(&job.subgraph->weight, weight, __ATOMIC_RELAXED);
}

linrail_status lr_extract_subgraph(lr_pool *pool, const lr_weighted_graph *graph,
                                   const int32_t *members, int32_t size, const int32_t *new_index,
                                   int32_t base, lr_weighted_graph *subgraph) {
    lr_chunks chunks = lr_chunks_of(size, graph->edges / lr_max(graph->size, 1) * size);
    int64_t *chunk_starts = LR_NEW(pool, int64_t, chunks.count + 1);
    if (!chunk_starts)
        return LINRAIL_OUT_OF_MEMORY;
    extraction job = {graph, members, new_index, base, chunk_starts, subgraph};
    lr_for_chunks(chunks, bound_lists, &job);
    lr_counts_to_starts(chunk_starts, chunks.count);
    LR_TRY(lr_allocate_graph(pool, size, chunk_starts[chunks.count], subgraph));
    lr_for_chunks(chunks, copy_lists, &job);
    return LINRAIL_OK;
}
