/* Fiduccia-Mattheyses refinement of a vertex separator. A pass moves separator vertices to one side
 * only, the best gain first, each pulling its neighbors on the other side into the separator. It
 * goes on through losses for a while, and then returns to the best cut that it met. */
#include <math.h>
#include <string.h>

#include "order/dissection/cut.h"

enum {
    NONE = -1,
    BUCKETS = 128,
    BUCKET_OF_NO_GAIN = 96,
    BUCKETS_PER_VERTEX = 8, /* across an average vertex's weight */
    MOST_PASSES = 20,
    MOST_PATIENCE = 300 /* moves without a better cut */
};

static const double HOPELESS_COST = 1.5; /* times the best, once the growing side is the larger */
static const double WORTHWHILE_SAVING = 1e-3;

/* A vertex that has been in the separator during this pass. */
typedef struct lr_band_vertex {
    int32_t vertex;
    int32_t gain;
    int32_t bucket;
    int32_t next; /* in its bucket; or, once moved, the one moved before it */
    int32_t previous;
} band_vertex;

typedef struct pass {
    lr_weighted_graph graph;
    uint8_t *sides;
    int64_t *weights;
    int32_t *slot_of;
    band_vertex *band;
    int32_t count;
    int target; /* the side that grows */
    int shift;  /* from gains to buckets */
    int top;    /* no bucket above it is in use */
    int32_t heads[BUCKETS];
} pass;

double lr_cut_cost(const int64_t *weights) {
    double left = (double)weights[LR_LEFT];
    double right = (double)weights[LR_RIGHT];
    if (left == 0 || right == 0)
        return INFINITY;
    double unevenness = (left - right) * (left - right) / (4 * left * right);
    return (double)weights[LR_SEPARATOR] * (1 + unevenness * (1 + unevenness));
}

linrail_status lr_refiner_create(lr_pool *pool, int32_t size, lr_refiner *refiner) {
    refiner->slot_of = LR_NEW(pool, int32_t, size);
    refiner->band = LR_NEW(pool, band_vertex, size);
    return pool->failed ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK;
}

/* The latest entry of a bucket leaves first, which makes a pass follow a ridge to its end. */
static inline void enqueue(pass *state, int32_t slot) {
    band_vertex *entry = &state->band[slot];
    int bucket = (int)lr_max(
        0, lr_min(BUCKETS - 1, (entry->gain >> state->shift) + (int64_t)BUCKET_OF_NO_GAIN));
    entry->bucket = bucket;
    entry->previous = NONE;
    entry->next = state->heads[bucket];
    if (entry->next != NONE)
        state->band[entry->next].previous = slot;
    state->heads[bucket] = slot;
    state->top = bucket > state->top ? bucket : state->top;
}

static inline void dequeue(pass *state, int32_t slot) {
    const band_vertex *entry = &state->band[slot];
    if (entry->next != NONE)
        state->band[entry->next].previous = entry->previous;
    if (entry->previous != NONE)
        state->band[entry->previous].next = entry->next;
    else
        state->heads[entry->bucket] = entry->next;
}

static int32_t take_best(pass *state) {
    while (state->top >= 0 && state->heads[state->top] == NONE)
        state->top--;
    if (state->top < 0)
        return NONE;
    int32_t slot = state->heads[state->top];
    dequeue(state, slot);
    return slot;
}

static void admit(pass *state, int32_t slot) {
    const lr_weighted_graph *graph = &state->graph;
    int32_t vertex = state->band[slot].vertex;
    const int32_t *neighbors = graph->neighbors + graph->vertices[vertex].start;
    int source = 1 - state->target;
    int64_t gain = graph->vertices[vertex].weight;
    for (int32_t edge = 0; edge < graph->vertices[vertex].degree; edge++)
        gain -=
            graph->vertices[neighbors[edge]].weight & -(state->sides[neighbors[edge]] == source);
    state->slot_of[vertex] = slot;
    state->band[slot].gain = (int32_t)lr_max(gain, -graph->weight);
    enqueue(state, slot);
}

static void pull_in(pass *state, int32_t vertex) {
    const lr_weighted_graph *graph = &state->graph;
    const int32_t *neighbors = graph->neighbors + graph->vertices[vertex].start;
    int32_t degree = graph->vertices[vertex].degree;
    int32_t weight = graph->vertices[vertex].weight;
    for (int32_t edge = 0; edge < degree; edge++) {
        if (state->sides[neighbors[edge]] != LR_SEPARATOR)
            continue;
        int32_t slot = state->slot_of[neighbors[edge]];
        dequeue(state, slot);
        state->band[slot].gain += weight;
        enqueue(state, slot);
    }
    state->sides[vertex] = LR_SEPARATOR;
    state->weights[1 - state->target] -= weight;
    state->weights[LR_SEPARATOR] += weight;
    state->band[state->count].vertex = vertex;
    admit(state, state->count++);
}

static void move_out(pass *state, int32_t vertex) {
    const lr_weighted_graph *graph = &state->graph;
    const int32_t *neighbors = graph->neighbors + graph->vertices[vertex].start;
    int32_t degree = graph->vertices[vertex].degree;
    state->sides[vertex] = (uint8_t)state->target;
    state->weights[state->target] += graph->vertices[vertex].weight;
    state->weights[LR_SEPARATOR] -= graph->vertices[vertex].weight;
    for (int32_t edge = 0; edge < degree; edge++)
        if (state->sides[neighbors[edge]] == 1 - state->target)
            pull_in(state, neighbors[edge]);
}

typedef struct checkpoint {
    double cost;
    int64_t weights[LR_SIDES];
    int32_t count;
    int32_t last_moved;
} checkpoint;

static checkpoint checkpoint_at(const pass *state, double cost, int32_t last_moved) {
    checkpoint mark = {.cost = cost, .count = state->count, .last_moved = last_moved};
    memcpy(mark.weights, state->weights, sizeof mark.weights);
    return mark;
}

/* Leaves exactly the separator in the band. */
static void return_to(pass *state, const checkpoint *mark, int32_t last_moved) {
    for (int32_t slot = last_moved; slot != mark->last_moved; slot = state->band[slot].next)
        state->sides[state->band[slot].vertex] = LR_SEPARATOR;
    for (int32_t slot = mark->count; slot < state->count; slot++)
        state->sides[state->band[slot].vertex] = (uint8_t)(1 - state->target);
    memcpy(state->weights, mark->weights, sizeof mark->weights);
    state->count = 0;
    for (int32_t slot = 0; slot < mark->count; slot++) {
        int32_t vertex = state->band[slot].vertex;
        state->band[state->count].vertex = vertex;
        state->count += state->sides[vertex] == LR_SEPARATOR;
    }
}

static bool has_overgrown(const pass *state) {
    return state->weights[state->target] > state->weights[1 - state->target];
}

/* Returns the share of the cost that the pass saved. */
static double run_pass(pass *state, int32_t patience) {
    memset(state->heads, NONE, sizeof state->heads);
    state->top = NONE;
    for (int32_t slot = 0; slot < state->count; slot++)
        admit(state, slot);
    double first_cost = lr_cut_cost(state->weights);
    checkpoint best = checkpoint_at(state, first_cost, NONE);
    int32_t last_moved = NONE;
    for (int32_t fruitless = 0; fruitless < patience; fruitless++) {
        int32_t slot = take_best(state);
        if (slot == NONE)
            break;
        move_out(state, state->band[slot].vertex);
        state->band[slot].next = last_moved;
        last_moved = slot;
        double cost = lr_cut_cost(state->weights);
        if (cost < best.cost) {
            best = checkpoint_at(state, cost, last_moved);
            fruitless = 0;
        } else if (cost > best.cost * HOPELESS_COST && has_overgrown(state)) {
            break;
        }
    }
    return_to(state, &best, last_moved);
    return best.cost < first_cost ? 1 - best.cost / first_cost : 0;
}

static pass begin_passes(const lr_refiner *refiner, const lr_weighted_graph *graph, lr_cut *cut) {
    pass state = {.graph = *graph,
                  .sides = cut->sides,
                  .weights = cut->weights,
                  .slot_of = refiner->slot_of,
                  .band = refiner->band,
                  .target = cut->weights[LR_LEFT] > cut->weights[LR_RIGHT]};
    while (graph->weight / graph->size >> state.shift >= (int64_t)2 * BUCKETS_PER_VERTEX)
        state.shift++;
    const uint8_t *end = cut->sides + graph->size;
    for (const uint8_t *next = cut->sides; (next = memchr(next, LR_SEPARATOR, end - next)); next++)
        state.band[state.count++].vertex = (int32_t)(next - cut->sides);
    return state;
}

static void alternate_passes(pass *state) {
    int idle = 0;
    for (int done = 0; done < MOST_PASSES && idle < 2; done++) {
        int32_t patience = (int32_t)lr_min(3 * (int64_t)state->count, MOST_PATIENCE);
        idle = run_pass(state, patience) > WORTHWHILE_SAVING ? 0 : idle + 1;
        state->target = 1 - state->target;
    }
}

void lr_refine_cut(const lr_refiner *refiner, const lr_weighted_graph *graph, lr_cut *cut) {
    pass state = begin_passes(refiner, graph, cut);
    alternate_passes(&state);
}

void lr_grow_cut(const lr_refiner *refiner, const lr_weighted_graph *graph, int32_t seed_vertex,
                 lr_cut *cut) {
    memset(cut->sides, LR_RIGHT, graph->size);
    cut->sides[seed_vertex] = LR_SEPARATOR;
    cut->weights[LR_LEFT] = 0;
    cut->weights[LR_SEPARATOR] = graph->vertices[seed_vertex].weight;
    cut->weights[LR_RIGHT] = graph->weight - graph->vertices[seed_vertex].weight;
    pass state = begin_passes(refiner, graph, cut);
    run_pass(&state, graph->size);
    state.target = LR_RIGHT;
    alternate_passes(&state);
}
