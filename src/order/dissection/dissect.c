/* The recursion. Each part of the graph is a task that owns a range of the order: it puts a
 * separator at the end of the range, and leaves the rest to two new tasks. */
#include "order/dissection/dissect.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "order/dissection/cut.h"
#include "order/dissection/leaf.h"

/* A part with share s has one in s of the graph's vertices. */
enum {
    TOP_SHARE = 3,
    HIGH_SHARE = 12,
    LEAF_SHARE = 128, /* below it, minimum degree costs a few percent of flops and far less time */
    LEAST_LEAF = 100,
    LEAST_TASK = 500,
    EDGES_PER_THREAD = 1 << 12,
    MOST_IMBALANCE = 32
};

static const double SEARCHES_WIN = 0.92;
static const double SEARCHES_LOSE = 1.2;

typedef struct dissection {
    linrail_context *context;
    lr_reduction reduction;
    int32_t *order; /* of the reduced graph */
    int32_t leaf_size;
    _Atomic int64_t ordered;
} dissection;

typedef struct part {
    dissection *whole;
    lr_pool pool;
    lr_weighted_graph graph; /* has only its size in a leaf */
    int32_t *vertices;       /* the part's range of the order, which names its vertices */
    double search_ratio;     /* the latest that its ancestors found; 1 at first */
} part;

/* The top separators cause most of the flops, so they get most of the effort. A method that lost
 * clearly higher up is dropped. */
static lr_effort effort_for(const part *own) {
    int share = own->whole->reduction.graph.size / own->graph.size;
    bool is_high = share < HIGH_SHARE;
    lr_effort effort = {.chains = is_high ? LR_MOST_CHAINS : 1,
                        .searches = 2,
                        .trials = share < TOP_SHARE ? LR_MOST_TRIALS : 1 + is_high,
                        .chunks = (int)lr_max(1, LR_MOST_CHUNKS / share)};
    if (own->search_ratio < SEARCHES_WIN)
        effort.trials = 0;
    if (own->search_ratio > SEARCHES_LOSE)
        effort.chains = 0;
    return effort;
}

static bool is_useful(const lr_cut *cut) {
    const int64_t *weights = cut->weights;
    int64_t lighter = lr_min(weights[LR_LEFT], weights[LR_RIGHT]);
    int64_t heavier = lr_max(weights[LR_LEFT], weights[LR_RIGHT]);
    if (weights[LR_SEPARATOR] == 0)
        return lighter > 0;
    return (lighter + weights[LR_SEPARATOR]) * MOST_IMBALANCE >= heavier &&
           weights[LR_SEPARATOR] < lighter + heavier;
}

/* A part's vertices sorted by side. Within a side they follow the search, which brings neighbors
 * together in memory however the caller numbered them. */
typedef struct arrangement {
    int32_t *members;
    int32_t *new_index;
    int32_t starts[LR_SIDES + 1];
} arrangement;

static linrail_status arrange(part *own, const lr_cut *cut, const int32_t *order,
                              arrangement *sorted) {
    int32_t size = own->graph.size;
    sorted->members = LR_NEW(&own->pool, int32_t, size);
    sorted->new_index = LR_NEW(&own->pool, int32_t, size);
    int32_t *names = LR_NEW(&own->pool, int32_t, size);
    if (own->pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    memcpy(names, own->vertices, sizeof *names * size);
    int32_t left = 0;
    int32_t right = 0;
    for (int32_t vertex = 0; vertex < size; vertex++) {
        left += cut->sides[vertex] == LR_LEFT;
        right += cut->sides[vertex] == LR_RIGHT;
    }
    int32_t next[] = {0, left, left + right, size};
    memcpy(sorted->starts, next, sizeof next);
    for (int32_t position = 0; position < size; position++) {
        int32_t vertex = order[position];
        int32_t place = next[cut->sides[vertex]]++;
        sorted->members[place] = vertex;
        sorted->new_index[vertex] = place;
        own->vertices[place] = names[vertex];
    }
    return LINRAIL_OK;
}

static void dissect_part(part *own);

static void start_side(const part *parent, const arrangement *sorted, int side) {
    dissection *whole = parent->whole;
    int32_t first = sorted->starts[side];
    int32_t size = sorted->starts[side + 1] - first;
    part *child = lr_allocate(whole->context, 1, sizeof *child);
    if (!child)
        return;
    *child = (part){whole,
                    {.context = whole->context},
                    {.size = size},
                    parent->vertices + first,
                    parent->search_ratio};
    if (size > whole->leaf_size)
        lr_extract_subgraph(&child->pool, &parent->graph, sorted->members + first, size,
                            sorted->new_index, first, &child->graph);
#pragma omp task if (size > LEAST_TASK)
    {
        dissect_part(child);
        lr_free(whole->context, child);
    }
}

/* Every part reports, because leaves come late and the callback is a way to cancel. */
static void report_progress(dissection *whole) {
    double share = (double)whole->ordered / whole->reduction.graph.size;
    if (omp_get_thread_num() == 0)
        lr_progress(whole->context, "analyze", 0.05 + (LR_ORDERED_SHARE - 0.05) * share);
}

static linrail_status split_or_finish(part *own) {
    dissection *whole = own->whole;
    lr_bisection halves = {0};
    report_progress(whole);
    if (own->graph.size > whole->leaf_size)
        LR_TRY(lr_bisect(&own->pool, &own->graph, effort_for(own), &halves));
    if (!halves.order || !is_useful(&halves.cut)) {
        whole->ordered += own->graph.size;
        return lr_order_leaf(whole->context, &whole->reduction.graph, own->vertices,
                             own->graph.size);
    }
    arrangement sorted;
    LR_TRY(arrange(own, &halves.cut, halves.order, &sorted));
    if (isfinite(halves.search_ratio) && halves.search_ratio > 0)
        own->search_ratio = halves.search_ratio;
    start_side(own, &sorted, LR_LEFT);
    start_side(own, &sorted, LR_RIGHT);
    return LINRAIL_OK;
}

/* A failure is in the context, which stops all other tasks. */
static void dissect_part(part *own) {
    if (own->graph.size > 0 && !lr_should_stop(own->whole->context))
        split_or_finish(own);
    lr_pool_release(&own->pool);
}

static linrail_status start(lr_pool *pool, const lr_graph *graph, dissection *whole) {
    LR_TRY(lr_reduce_graph(pool, graph, &whole->reduction));
    int32_t size = whole->reduction.graph.size;
    whole->order = LR_NEW(pool, int32_t, size);
    if (!whole->order)
        return LINRAIL_OUT_OF_MEMORY;
    for (int32_t vertex = 0; vertex < size; vertex++)
        whole->order[vertex] = vertex;
    whole->leaf_size = (int32_t)lr_max(LEAST_LEAF, size / LEAF_SHARE);
    dissect_part(
        &(part){whole, {.context = whole->context}, whole->reduction.graph, whole->order, 1});
    return LINRAIL_OK;
}

/* Puts each group where its vertex of the reduced graph stands, and the dense vertices last. */
static void expand_order(const dissection *whole, int32_t size, int32_t *order) {
    const lr_weighted_graph *reduced = &whole->reduction.graph;
    if (reduced->size == size) {
        memcpy(order, whole->order, sizeof *order * size);
        return;
    }
    lr_vertex *groups = reduced->vertices; /* whose starts now count steps */
    int64_t step = 0;
    for (int32_t position = 0; position < reduced->size; position++) {
        groups[whole->order[position]].start = step;
        step += reduced->vertices[whole->order[position]].weight;
    }
    for (int32_t vertex = 0; vertex < size; vertex++) {
        int32_t group = whole->reduction.vertex_of[vertex];
        order[group < 0 ? step++ : groups[group].start++] = vertex;
    }
}

linrail_status lr_dissect(linrail_context *context, const lr_graph *graph, int32_t *order) {
    lr_pool pool = {.context = context};
    dissection whole = {.context = context};
#pragma omp parallel num_threads(                                                                  \
    lr_threads_for(context, graph->starts[graph->size], EDGES_PER_THREAD))
#pragma omp single
    start(&pool, graph, &whole);
    linrail_status status = lr_progress(context, "analyze", LR_ORDERED_SHARE);
    if (status == LINRAIL_OK)
        expand_order(&whole, graph->size, order);
    lr_pool_release(&pool);
    return status;
}
