/* Coarsening. Chunks of vertices are matched greedily, side by side. A vertex that prefers a
 * neighbor in another chunk points to it instead: two that point to each other shake hands, and the
 * others join the pair that they lead to. So one pass serves, however the vertices are numbered. */
#include <string.h>

#include "base/sort.h"
#include "order/dissection/graph.h"

enum {
    NONE = -1,
    MOST_HOPS = 3,       /* from a vertex to its cluster's pair */
    LEAST_CLUSTERS = 30, /* no pair may outweigh one part in this many */
    TABLE_BITS = 12
};

typedef struct coarsener {
    lr_weighted_graph fine;
    lr_chunks chunks;
    uint32_t seed;
    int64_t heaviest;
    int32_t *choices; /* a vertex points to itself if it can join no one */
    int32_t *leaders; /* the first of the pair of each vertex's cluster */
    int32_t *ranks;   /* of a leader among its chunk's; later, the next member of a cluster */
    bool *is_joined;  /* for a leader: whether its cluster is more than the pair */
    int32_t *cluster_of;
    int64_t *first_cluster; /* of each chunk's leaders, as is the next */
    int64_t *first_edge;
    lr_weighted_graph *coarse;
} coarsener;

/* Heavy edges between light vertices are the most attractive. Both ends see the same figure, whose
 * low bits are a hash that breaks ties. */
static inline uint32_t attraction(const coarsener *job, int32_t vertex, int32_t other,
                                  int64_t edge) {
    const lr_weighted_graph *graph = &job->fine;
    float strength = graph->edge_weights ? graph->edge_weights[edge] : 1;
    float rating =
        strength / ((float)graph->vertices[vertex].weight * (float)graph->vertices[other].weight);
    uint32_t bits = 0;
    memcpy(&bits, &rating, sizeof bits);
    uint32_t pair = ((uint32_t)vertex ^ (uint32_t)other) * job->seed;
    return (bits & 0xfff00000U) | pair >> 12;
}

static inline int32_t favorite(const coarsener *job, int32_t vertex, int32_t first, int32_t end) {
    const lr_weighted_graph *graph = &job->fine;
    int64_t room = job->heaviest - graph->vertices[vertex].weight;
    int64_t last_edge = graph->vertices[vertex].start + graph->vertices[vertex].degree;
    uint64_t best = (uint32_t)vertex;
    for (int64_t edge = graph->vertices[vertex].start; edge < last_edge; edge++) {
        int32_t other = graph->neighbors[edge];
        bool is_in_chunk = (uint32_t)(other - first) < (uint32_t)(end - first);
        bool is_free = job->choices[is_in_chunk ? other : vertex] == NONE;
        uint64_t offer = (uint64_t)attraction(job, vertex, other, edge) << 32 | (uint32_t)other;
        offer &= -(uint64_t)(is_free & (graph->vertices[other].weight <= room));
        best = offer > best ? offer : best;
    }
    return (int32_t)(best & INT32_MAX);
}

static void match_chunk(const void *data, int32_t chunk, int32_t first, int32_t end) {
    (void)chunk;
    const coarsener job = *(const coarsener *)data;
    memset(job.choices + first, NONE, sizeof *job.choices * (end - first));
    memset(job.is_joined + first, false, sizeof *job.is_joined * (end - first));
    for (int32_t vertex = first; vertex < end; vertex++) {
        if (job.choices[vertex] != NONE)
            continue;
        int32_t other = favorite(&job, vertex, first, end);
        job.choices[vertex] = other;
        if (other >= first && other < end)
            job.choices[other] = vertex;
    }
}

static int32_t find_leader(const coarsener *job, int32_t vertex) {
    int32_t reached = vertex;
    for (int hops = 0; hops <= MOST_HOPS; hops++) {
        int32_t partner = job->choices[reached];
        if (job->choices[partner] == reached) {
            int32_t leader = reached < partner ? reached : partner;
            if (hops > 0)
                __atomic_store_n(&job->is_joined[leader], true, __ATOMIC_RELAXED);
            return leader;
        }
        reached = partner;
    }
    return vertex;
}

/* Counts the clusters that the chunk leads, and bounds their lists by their members' lists. */
static void find_leaders(const void *data, int32_t chunk, int32_t first, int32_t end) {
    const coarsener job = *(const coarsener *)data;
    int64_t room[LR_MOST_CHUNKS] = {0};
    int32_t clusters = 0;
    for (int32_t vertex = first; vertex < end; vertex++) {
        int32_t leader = find_leader(&job, vertex);
        job.leaders[vertex] = leader;
        job.ranks[vertex] = clusters;
        clusters += leader == vertex;
        room[leader >> job.chunks.shift] += job.fine.vertices[vertex].degree;
    }
    job.first_cluster[chunk] = clusters;
    for (int32_t owner = 0; owner < job.chunks.count; owner++)
        __atomic_fetch_add(&job.first_edge[owner], room[owner], __ATOMIC_RELAXED);
}

static void number_clusters(const void *data, int32_t chunk, int32_t first, int32_t end) {
    (void)chunk;
    const coarsener job = *(const coarsener *)data;
    for (int32_t vertex = first; vertex < end; vertex++) {
        int32_t leader = job.leaders[vertex];
        job.cluster_of[vertex] =
            (int32_t)job.first_cluster[leader >> job.chunks.shift] + job.ranks[leader];
    }
}

/* Links a cluster's members into a ring. Beyond the pair, they are those that point to a member. */
static void link_members(const coarsener *job, int32_t leader, int32_t *next) {
    const lr_weighted_graph *fine = &job->fine;
    int32_t partner = job->leaders[job->choices[leader]] == leader ? job->choices[leader] : leader;
    next[leader] = partner;
    next[partner] = leader;
    if (!job->is_joined[leader])
        return;
    job->choices[leader] = NONE;
    job->choices[partner] = NONE;
    int32_t member = leader;
    do {
        const int32_t *neighbors = fine->neighbors + fine->vertices[member].start;
        for (int32_t edge = 0; edge < fine->vertices[member].degree; edge++) {
            int32_t other = neighbors[edge];
            if (job->leaders[other] != leader || job->choices[other] != member)
                continue;
            job->choices[other] = NONE; /* in case the edge is in two parts */
            next[other] = next[member];
            next[member] = other;
        }
        member = next[member];
    } while (member != leader);
}

/* Sums one cluster's edges by their other end. A neighbor that finds its slot taken by another
 * keeps its edges apart, which does no harm. */
typedef struct edge_sum {
    int32_t cluster;
    float weight; /* 0 between clusters */
} edge_sum;

typedef struct list_writer {
    int32_t *neighbors;
    float *edge_weights;
    edge_sum *table;
    int64_t end;
} list_writer;

static inline edge_sum *slot_for(const list_writer *out, int32_t cluster) {
    return &out->table[(cluster + 97 * (cluster >> TABLE_BITS)) & ((1 << TABLE_BITS) - 1)];
}

static inline void add_edge(list_writer *out, int32_t other, float weight) {
    edge_sum *sum = slot_for(out, other);
    bool is_new = !(sum->weight > 0);
    out->neighbors[out->end] = other;
    out->edge_weights[out->end] = weight;
    if (__builtin_expect(!is_new & (sum->cluster != other), false)) {
        out->end++;
        return;
    }
    *sum = (edge_sum){other, sum->weight + weight};
    out->end += is_new;
}

/* Takes the sums from the table, and drops the cluster's edges to itself. */
static inline void close_list(list_writer *out, int64_t start, int32_t cluster) {
    int64_t end = out->end;
    out->end = start;
    for (int64_t edge = start; edge < end; edge++) {
        int32_t other = out->neighbors[edge];
        edge_sum *sum = slot_for(out, other);
        out->neighbors[out->end] = other;
        out->edge_weights[out->end] = sum->cluster == other ? sum->weight : out->edge_weights[edge];
        out->end += other != cluster;
        sum->weight = 0;
    }
}

static inline void merge_cluster(const coarsener *job, int32_t leader, list_writer *out) {
    const lr_weighted_graph *fine = &job->fine;
    int32_t cluster = job->cluster_of[leader];
    int64_t start = out->end;
    int32_t weight = 0;
    int32_t member = leader;
    link_members(job, leader, job->ranks);
    do {
        int64_t end = fine->vertices[member].start + fine->vertices[member].degree;
        for (int64_t edge = fine->vertices[member].start; edge < end; edge++)
            add_edge(out, job->cluster_of[fine->neighbors[edge]],
                     fine->edge_weights ? fine->edge_weights[edge] : 1);
        weight += fine->vertices[member].weight;
        member = job->ranks[member];
    } while (member != leader);
    close_list(out, start, cluster);
    job->coarse->vertices[cluster].start = start;
    job->coarse->vertices[cluster].degree = (int32_t)(out->end - start);
    job->coarse->vertices[cluster].weight = weight;
}

static void merge_clusters(const void *data, int32_t chunk, int32_t first, int32_t end) {
    const coarsener job = *(const coarsener *)data;
    edge_sum table[1 << TABLE_BITS];
    memset(table, 0, sizeof *table * lr_min(job.coarse->size, LR_COUNT(table)));
    list_writer out = {job.coarse->neighbors, job.coarse->edge_weights, table,
                       job.first_edge[chunk]};
    for (int32_t vertex = first; vertex < end; vertex++)
        if (job.leaders[vertex] == vertex)
            merge_cluster(&job, vertex, &out);
    __atomic_fetch_add(&job.coarse->edges, out.end - job.first_edge[chunk], __ATOMIC_RELAXED);
}

static linrail_status contract(lr_pool *pool, coarsener *job) {
    lr_for_chunks(job->chunks, match_chunk, job);
    lr_for_chunks(job->chunks, find_leaders, job);
    lr_counts_to_starts(job->first_cluster, job->chunks.count);
    lr_counts_to_starts(job->first_edge, job->chunks.count);
    lr_for_chunks(job->chunks, number_clusters, job);
    LR_TRY(lr_allocate_graph(pool, (int32_t)job->first_cluster[job->chunks.count], job->fine.edges,
                             job->coarse));
    job->coarse->weight = job->fine.weight;
    job->coarse->edge_weights = LR_NEW(pool, float, job->fine.edges);
    if (!job->coarse->edge_weights)
        return LINRAIL_OUT_OF_MEMORY;
    lr_for_chunks(job->chunks, merge_clusters, job);
    return LINRAIL_OK;
}

static lr_chunks few_chunks(const lr_level *level) {
    lr_chunks chunks = lr_chunks_of(level->graph.size, level->graph.edges / 2);
    while (chunks.count > level->most_chunks) {
        chunks.shift++;
        chunks.count = (chunks.count + 1) / 2;
    }
    return chunks;
}

static const lr_level *add_level(lr_pool *pool, const lr_level *finer, uint32_t seed) {
    const lr_weighted_graph *fine = &finer->graph;
    int64_t first_cluster[LR_MOST_CHUNKS + 1];
    int64_t first_edge[LR_MOST_CHUNKS + 1] = {0};
    coarsener job = {.fine = *fine,
                     .chunks = few_chunks(finer),
                     .seed = lr_hash(lr_hash(seed) + (uint32_t)fine->size) | 1,
                     .heaviest = fine->weight / LEAST_CLUSTERS + 2,
                     .first_cluster = first_cluster,
                     .first_edge = first_edge};
    lr_level *level = LR_NEW(pool, lr_level, 1);
    job.cluster_of = LR_NEW(pool, int32_t, fine->size);
    job.choices = LR_NEW(pool, int32_t, 4 * (int64_t)fine->size);
    if (pool->failed)
        return NULL;
    job.leaders = job.choices + fine->size;
    job.ranks = job.leaders + fine->size;
    job.is_joined = (bool *)(job.ranks + fine->size);
    job.coarse = &level->graph;
    *level =
        (lr_level){.finer = finer, .cluster_of = job.cluster_of, .most_chunks = finer->most_chunks};
    linrail_status status = contract(pool, &job);
    lr_free(pool->context, job.choices);
    return status == LINRAIL_OK ? level : NULL;
}

const lr_level *lr_coarsen(lr_pool *pool, const lr_level *level, int32_t size, uint32_t seed) {
    while (level->graph.size > size && !lr_should_stop(pool->context)) {
        const lr_level *coarser = add_level(pool, level, seed);
        if (!coarser)
            return NULL;
        if (coarser->graph.size > level->graph.size * 0.9)
            break;
        level = coarser;
    }
    return level;
}
