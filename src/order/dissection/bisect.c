/* One separator, as the best of several candidates that are made side by side: the levels of
 * breadth-first searches, and multilevel trials that share their finer graphs. */
#include <math.h>
#include <string.h>

#include "order/dissection/cut.h"

enum {
    CANDIDATES = LR_MOST_CHAINS + LR_MOST_TRIALS,
    COARSEST_SIZE = 150,
    GROWTHS = 3,           /* first cuts tried on the coarsest graph */
    SHARED_REDUCTION = 60, /* the trials part ways when the graph has shrunk this much */
    LEAST_SHARED_SIZE = 500
};

/* A candidate owns its memory, so that its task needs no lock. */
typedef struct candidate {
    lr_pool pool;
    lr_refiner refiner;
    lr_cut cut;
    lr_cut spare;
    lr_search search;
    bool is_made;
} candidate;

static linrail_status equip(candidate *own, int32_t size) {
    own->cut.sides = LR_NEW(&own->pool, uint8_t, size);
    own->spare.sides = LR_NEW(&own->pool, uint8_t, size);
    return lr_refiner_create(&own->pool, size, &own->refiner);
}

static void take_spare(candidate *own) {
    lr_cut former = own->cut;
    own->cut = own->spare;
    own->spare = former;
}

static void keep_better(candidate *own) {
    if (!own->is_made || lr_cut_cost(own->spare.weights) < lr_cut_cost(own->cut.weights))
        take_spare(own);
    own->is_made = true;
}

static void project(const lr_level *level, candidate *own) {
    const uint8_t *coarse = own->cut.sides;
    const int32_t *cluster_of = level->cluster_of;
    uint8_t *fine = own->spare.sides;
    int32_t size = level->finer->graph.size;
    for (int32_t vertex = 0; vertex < size; vertex++)
        fine[vertex] = coarse[cluster_of[vertex]];
    memcpy(own->spare.weights, own->cut.weights, sizeof own->cut.weights);
    take_spare(own);
}

static void run_trial(const lr_level *shared, int32_t finest_size, uint32_t seed, candidate *own) {
    const lr_level *level = lr_coarsen(&own->pool, shared, COARSEST_SIZE, seed);
    if (!level || lr_should_stop(own->pool.context) || equip(own, finest_size) != LINRAIL_OK)
        return;
    for (uint32_t growth = 0; growth < GROWTHS; growth++) {
        int32_t start = (int32_t)(lr_hash(lr_hash(seed) + growth) % (uint32_t)level->graph.size);
        lr_grow_cut(&own->refiner, &level->graph, start, &own->spare);
        keep_better(own);
    }
    for (; level->finer && !lr_should_stop(own->pool.context); level = level->finer) {
        project(level, own);
        lr_refine_cut(&own->refiner, &level->finer->graph, &own->cut);
    }
    own->is_made = !level->finer;
}

static void run_trials(lr_pool *pool, const lr_weighted_graph *graph, lr_effort effort,
                       candidate *owns) {
    lr_level finest = {.graph = *graph, .most_chunks = effort.chunks};
    const lr_level *shared = lr_coarsen(
        pool, &finest, (int32_t)lr_max(LEAST_SHARED_SIZE, graph->size / SHARED_REDUCTION), 0);
    if (!shared)
        return;
#pragma omp taskloop grainsize(1)
    for (int trial = 0; trial < effort.trials; trial++)
        run_trial(shared, graph->size, (uint32_t)trial + 1, &owns[trial]);
}

/* Each search starts where the one before ended, and so at a remote vertex. Between components the
 * first search's cut is free, and cannot be bettered. That search always runs, since a request to
 * stop is briefly out of sight while it becomes a failure, and `choose` may then take its order. */
static void run_chain(const lr_weighted_graph *graph, int searches, int32_t start, candidate *own) {
    own->search.order = LR_NEW(&own->pool, int32_t, graph->size + 1);
    if (equip(own, graph->size) != LINRAIL_OK)
        return;
    for (int done = 0; done == 0 || (done < searches && !lr_should_stop(own->pool.context));
         done++) {
        lr_search_from(graph, start, own->spare.sides, &own->search);
        bool is_connected = own->search.cost > 0;
        if (is_connected && searches == 0)
            return;
        lr_cut_of_search(graph, &own->search, &own->spare);
        keep_better(own);
        if (!is_connected)
            return;
        start = own->search.order[graph->size - 1];
    }
    lr_refine_cut(&own->refiner, graph, &own->cut);
}

static void make_candidates(lr_pool *pool, const lr_weighted_graph *graph, lr_effort effort,
                            candidate *chains, candidate *trials) {
    int searches = effort.chains > 0 ? effort.searches : 0;
    bool shares_out = effort.chunks > 1;
#pragma omp taskgroup
    {
        for (int chain = 0; chain < lr_max(effort.chains, 1); chain++)
#pragma omp task if (shares_out)
            run_chain(graph, searches, chain * (graph->size - 1), &chains[chain]);
        if (effort.trials > 0 && (shares_out || chains[0].search.cost > 0))
            run_trials(pool, graph, effort, trials);
    }
}

static double cost_of(const candidate *own) {
    return own->is_made ? lr_cut_cost(own->cut.weights) : NAN;
}

static const candidate *best_of(const candidate *candidates, int count) {
    const candidate *best = &candidates[0];
    for (int index = 1; index < count; index++)
        if (!best->is_made || cost_of(&candidates[index]) < cost_of(best))
            best = &candidates[index];
    return best;
}

static linrail_status choose(lr_pool *pool, int32_t size, const candidate *candidates,
                             lr_bisection *bisection) {
    const candidate *best = best_of(candidates, CANDIDATES);
    if (lr_should_stop(pool->context) || !best->is_made)
        return LINRAIL_CANCELLED;
    uint8_t *sides = LR_NEW(pool, uint8_t, size);
    int32_t *order = LR_NEW(pool, int32_t, size);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    const candidate *searcher = best->search.order ? best : &candidates[0];
    bisection->cut = best->cut;
    bisection->cut.sides = memcpy(sides, best->cut.sides, size);
    bisection->order = memcpy(order, searcher->search.order, sizeof *order * size);
    bisection->search_ratio = cost_of(best_of(candidates, LR_MOST_CHAINS)) /
                              cost_of(best_of(candidates + LR_MOST_CHAINS, LR_MOST_TRIALS));
    return LINRAIL_OK;
}

linrail_status lr_bisect(lr_pool *pool, const lr_weighted_graph *graph, lr_effort effort,
                         lr_bisection *bisection) {
    lr_pool scratch = {.context = pool->context};
    candidate candidates[CANDIDATES];
    for (int index = 0; index < CANDIDATES; index++)
        candidates[index] = (candidate){.pool = {.context = pool->context}};
    make_candidates(&scratch, graph, effort, candidates, candidates + LR_MOST_CHAINS);
    lr_pool_release(&scratch);
    linrail_status status = choose(pool, graph->size, candidates, bisection);
    for (int index = 0; index < CANDIDATES; index++)
        lr_pool_release(&candidates[index].pool);
    return status;
}
