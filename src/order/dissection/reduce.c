/* Merges indistinguishable vertices, such as the unknowns of one mesh node, and sets dense ones
 * aside. */
#include "order/dissection/dissect.h"
#include "order/dissection/graph.h"

enum {
    LEFT_OUT = -1
};

typedef struct reducer {
    const lr_graph *original;
    lr_weighted_graph whole; /* the original, with each group's size at its first vertex */
    uint32_t *signatures;
    int32_t *leaders;
    int64_t dense_degree;
} reducer;

/* A vertex counts among its own neighbors, whether or not the diagonal is stored. */
static void sign_lists(const void *data, int32_t chunk, int32_t first, int32_t end) {
    (void)chunk;
    const reducer *job = data;
    const lr_graph *graph = job->original;
    for (int32_t vertex = first; vertex < end; vertex++) {
        uint32_t signature = lr_hash((uint32_t)vertex + 1);
        for (int64_t edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++)
            if (graph->neighbors[edge] != vertex)
                signature += lr_hash((uint32_t)graph->neighbors[edge] + 1);
        job->signatures[vertex] = signature;
        int64_t start = graph->starts[vertex];
        job->whole.vertices[vertex] =
            (lr_vertex){start, (int32_t)(graph->starts[vertex + 1] - start), 0};
    }
}

/* For neighbors a and b: whether their sorted lists agree, apart from the two themselves. */
static bool have_same_neighbors(const lr_graph *graph, int32_t a, int32_t b) {
    const int32_t *lists = graph->neighbors;
    int64_t next_a = graph->starts[a];
    int64_t next_b = graph->starts[b];
    for (;; next_a++, next_b++) {
        while (next_a < graph->starts[a + 1] && (lists[next_a] == a || lists[next_a] == b))
            next_a++;
        while (next_b < graph->starts[b + 1] && (lists[next_b] == a || lists[next_b] == b))
            next_b++;
        bool a_is_done = next_a == graph->starts[a + 1];
        bool b_is_done = next_b == graph->starts[b + 1];
        if (a_is_done || b_is_done)
            return a_is_done && b_is_done;
        if (lists[next_a] != lists[next_b])
            return false;
    }
}

static int32_t first_of_group(const reducer *job, int32_t vertex) {
    const lr_graph *graph = job->original;
    for (int64_t edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++) {
        int32_t other = graph->neighbors[edge];
        if (other >= vertex)
            break;
        if (job->signatures[other] == job->signatures[vertex] &&
            have_same_neighbors(graph, other, vertex))
            return other;
    }
    return vertex;
}

static void find_leaders(const void *data, int32_t chunk, int32_t first, int32_t end) {
    (void)chunk;
    const reducer *job = data;
    for (int32_t vertex = first; vertex < end; vertex++) {
        int32_t leader = first_of_group(job, vertex);
        job->leaders[vertex] =
            job->whole.vertices[leader].degree > job->dense_degree ? LEFT_OUT : leader;
        __atomic_fetch_add(&job->whole.vertices[leader].weight, 1, __ATOMIC_RELAXED);
    }
}

static linrail_status reduce(lr_pool *pool, lr_pool *scratch, const lr_graph *original,
                             lr_reduction *reduction) {
    int32_t size = original->size;
    reducer job = {.original = original,
                   .whole = {.size = size,
                             .edges = original->starts[size],
                             .neighbors = (int32_t *)original->neighbors},
                   .dense_degree = lr_max(lr_dense_degree(size), lr_hub_degree(original))};
    job.whole.vertices = LR_NEW(scratch, lr_vertex, size);
    job.signatures = LR_NEW(scratch, uint32_t, size);
    job.leaders = LR_NEW(scratch, int32_t, size);
    int32_t *vertex_of = LR_NEW(pool, int32_t, size);
    if (scratch->failed || !vertex_of)
        return LINRAIL_OUT_OF_MEMORY;
    lr_chunks chunks = lr_chunks_of(size, job.whole.edges);
    lr_for_chunks(chunks, sign_lists, &job);
    lr_for_chunks(chunks, find_leaders, &job);
    int32_t *members = (int32_t *)job.signatures;
    int32_t count = 0;
    for (int32_t vertex = 0; vertex < size; vertex++) {
        bool leads = job.leaders[vertex] == vertex;
        members[count] = vertex;
        vertex_of[vertex] = leads ? count++ : LEFT_OUT;
    }
    LR_TRY(lr_extract_subgraph(pool, &job.whole, members, count, vertex_of, 0, &reduction->graph));
    for (int32_t vertex = 0; vertex < size && count < size; vertex++)
        if (job.leaders[vertex] != LEFT_OUT)
            vertex_of[vertex] = vertex_of[job.leaders[vertex]];
    reduction->vertex_of = vertex_of;
    return LINRAIL_OK;
}

linrail_status lr_reduce_graph(lr_pool *pool, const lr_graph *original, lr_reduction *reduction) {
    lr_pool scratch = {.context = pool->context};
    linrail_status status = reduce(pool, &scratch, original, reduction);
    lr_pool_release(&scratch);
    return status;
}
