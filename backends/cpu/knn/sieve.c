/* The screened search, in the terms of sketch.h. A query keeps the k least of score + slack, which
 * give its threshold, and a list of the points that passed it. Most of those fail a later
 * threshold, and never have their distance computed. */
#include "backend/devices.h"
#include "knn/block.h"
#include "knn/sketch.h"
#include "vectorized.h"

enum {
    LANES = 8,
    VECTORS = 2,
    PANEL = VECTORS * LANES, /* the queries that meet a group of points at once */
    GROUP = LR_SKETCH_GROUP,
    TILE_FLOATS = 1 << 15,
    LEAST_TILE_GROUPS = 8,
    LISTED_COST = 6 /* of a listed point's distance, against one in a scan of all */
};

typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
typedef int32_t lane_bits __attribute__((vector_size(sizeof(lanes)), aligned(4), may_alias));
typedef int64_t lane_pairs __attribute__((vector_size(sizeof(lanes))));

/* One query's state. */
typedef struct shortlist {
    const lr_query *query;
    float *threshold; /* -INFINITY once it wants no more */
    float margin;
    float *bounds; /* a heap of k, with the largest on top */
    int64_t count;
    float *scores;
    int32_t *positions;
    int64_t budget; /* of distances; negative once a scan of all is cheaper */
} shortlist;

typedef struct sieve {
    const lr_query_block *block;
    lr_sketch sketch;
    int64_t k;
    int64_t width;
    float *panels; /* for each, a row of PANEL for every column */
    bool is_sampling;
    float thresholds[LR_BLOCK_QUERIES];
    shortlist lists[LR_BLOCK_QUERIES];
} sieve;

typedef struct group_scores {
    float scores[GROUP][PANEL];
    int32_t passed[PANEL]; /* a bit for each point */
} group_scores;

/* The next group in which a score passes its threshold, or at least `end`. */
VECTORIZED static int64_t next_passing_group(const sieve *state, int first_query, int64_t group,
                                             int64_t end, int64_t stride, group_scores *found) {
    const lanes *panel = (const lanes *)(state->panels + first_query * state->width);
    const lanes *thresholds = (const lanes *)&state->thresholds[first_query];
    for (; group < end; group += stride) {
        const float *terms = state->sketch.groups + group * lr_group_floats(state->width);
        lanes products[GROUP][VECTORS];
        for (int member = 0; member < GROUP; member++)
            for (int vector = 0; vector < VECTORS; vector++)
                products[member][vector] = (lanes){0};
        for (int64_t column = 0; column < state->width; column++) {
            const float *points = terms + (column + 1) * GROUP;
#pragma GCC unroll 6
            for (int member = 0; member < GROUP; member++)
                for (int vector = 0; vector < VECTORS; vector++)
                    products[member][vector] += panel[column * VECTORS + vector] * points[member];
        }
        lane_bits passed[VECTORS] = {{0}};
#pragma GCC unroll 6
        for (int member = 0; member < GROUP; member++)
            for (int vector = 0; vector < VECTORS; vector++) {
                lanes scores = terms[member] - products[member][vector];
                passed[vector] |= (scores <= thresholds[vector]) & 1 << member;
                ((lanes *)found->scores[member])[vector] = scores;
            }
        lane_pairs any = (lane_pairs)(passed[0] | passed[1]);
        if (any[0] | any[1] | any[2] | any[3]) {
            memcpy(found->passed, passed, sizeof passed);
            break;
        }
    }
    return group;
}

static int64_t list_capacity(int64_t k) {
    return 4 * k + 64;
}

static void fill_bounds(shortlist *list, int64_t k, float bound) {
    for (int64_t place = 0; place < k; place++)
        list->bounds[place] = bound;
}

static void replace_largest(float *heap, int64_t k, float bound) {
    int64_t hole = 0;
    for (int64_t child = 1; child < k; child = 2 * hole + 1) {
        child += heap[lr_min(child + 1, k - 1)] > heap[child];
        if (heap[child] <= bound)
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = bound;
}

/* Drops the points that fail the present threshold. */
static void prune(shortlist *list) {
    int64_t kept = 0;
    float threshold = *list->threshold;
    for (int64_t place = 0; place < list->count; place++) {
        float score = list->scores[place];
        list->scores[kept] = score;
        list->positions[kept] = list->positions[place];
        kept += score <= threshold;
    }
    list->count = kept;
}

/* Empties the list into the query's nearest points. */
static void settle(const lr_search *job, shortlist *list) {
    lr_offer_points(job, list->query, list->positions, list->count);
    list->count = 0;
}

/* A list that pruning does not halve holds ties, or points too close for float32 to tell apart. */
static void make_room(const sieve *state, shortlist *list) {
    prune(list);
    if (2 * list->count <= list_capacity(state->k))
        return;
    int64_t cost = list->count;
    settle(state->block->job, list);
    bool is_finished = lr_is_finished(list->query->nearest);
    list->budget -= is_finished ? 0 : cost;
    if (is_finished || list->budget < 0)
        *list->threshold = -INFINITY;
}

static inline void admit(const sieve *state, shortlist *list, int64_t point, float score) {
    if (score > *list->threshold || point == list->query->self || point >= state->block->end_point)
        return;
    float bound = score + state->sketch.slacks[point];
    if (bound < list->bounds[0]) {
        replace_largest(list->bounds, state->k, bound);
        *list->threshold = list->bounds[0] + list->margin;
    }
    if (state->is_sampling)
        return;
    list->scores[list->count] = score;
    list->positions[list->count++] = (int32_t)point;
    if (list->count == list_capacity(state->k))
        make_room(state, list);
}

static void admit_group(sieve *state, int first_query, int64_t group, const group_scores *found) {
    uint32_t lanes_left = 0;
    for (int lane = 0; lane < PANEL; lane++)
        lanes_left |= (uint32_t)(found->passed[lane] != 0) << lane;
    for (; lanes_left; lanes_left &= lanes_left - 1) {
        int lane = __builtin_ctz(lanes_left);
        for (int32_t members = found->passed[lane]; members; members &= members - 1) {
            int member = __builtin_ctz((uint32_t)members);
            admit(state, &state->lists[first_query + lane], group * GROUP + member,
                  found->scores[member][lane]);
        }
    }
}

static bool panel_is_open(const sieve *state, int first_query) {
    for (int lane = 0; lane < PANEL; lane++)
        if (state->thresholds[first_query + lane] > -INFINITY)
            return true;
    return false;
}

static void sift_tile(sieve *state, int first_query, int64_t group, int64_t end, int64_t stride) {
    for (; group < end && panel_is_open(state, first_query); group += stride) {
        group_scores found;
        group = next_passing_group(state, first_query, group, end, stride, &found);
        if (group < end)
            admit_group(state, first_query, group, &found);
    }
}

static void sift_points(sieve *state, bool is_sampling) {
    const lr_query_block *block = state->block;
    state->is_sampling = is_sampling;
    int64_t stride = is_sampling ? LR_SAMPLE_STRIDE : 1;
    int64_t tile = stride * lr_max(LEAST_TILE_GROUPS, TILE_FLOATS / lr_group_floats(state->width));
    int64_t end = lr_divide_up(block->end_point, GROUP);
    for (int64_t group = block->first_point / GROUP; group < end; group += tile) {
        if (lr_should_stop(block->context))
            return;
        for (int query = 0; query < block->count; query += PANEL)
            sift_tile(state, query, group, lr_min(group + tile, end), stride);
    }
}

static void lay_out(sieve *state, int64_t queries, lr_arena *arena) {
    int64_t capacity = list_capacity(state->k);
    state->panels = LR_TAKE(arena, float, lr_round_up(queries, PANEL) * state->width);
    for (int64_t slot = 0; slot < queries; slot++) {
        state->lists[slot].bounds = LR_TAKE(arena, float, state->k);
        state->lists[slot].scores = LR_TAKE(arena, float, capacity);
        state->lists[slot].positions = LR_TAKE(arena, int32_t, capacity);
    }
}

static void open_lists(sieve *state) {
    const lr_query_block *block = state->block;
    int64_t slots = lr_round_up(block->count, PANEL);
    memset(state->panels, 0, (size_t)(slots * state->width) * sizeof *state->panels);
    for (int slot = 0; slot < slots; slot++)
        state->thresholds[slot] = -INFINITY;
    for (int slot = 0; slot < block->count; slot++) {
        shortlist *list = &state->lists[slot];
        list->query = &block->queries[slot];
        list->threshold = &state->thresholds[slot];
        float *lane = state->panels + (slot - slot % PANEL) * state->width + slot % PANEL;
        list->margin = lr_sketch_query(block->job, list->query->row, lane, PANEL);
        bool is_bounded = isfinite(list->margin);
        list->budget = is_bounded ? (block->end_point - block->first_point) / LISTED_COST : -1;
        *list->threshold = is_bounded ? INFINITY : -INFINITY;
        fill_bounds(list, state->k, INFINITY);
    }
}

int64_t lr_sieve_bytes(const lr_search *job, int64_t queries) {
    lr_arena arena = {0};
    lay_out(&(sieve){.k = job->set.k, .width = job->queries.columns}, queries, &arena);
    return arena.bytes;
}

void lr_sieve(lr_query_block *block, void *work) {
    const lr_search *job = block->job;
    sieve state = {.block = block,
                   .sketch = lr_sketch_of(&job->set),
                   .k = job->set.k,
                   .width = job->queries.columns};
    lay_out(&state, block->count, &(lr_arena){.memory = work});
    open_lists(&state);
    if (lr_takes_sample(block)) {
        sift_points(&state, true);
        /* The sample's points come again, and may not count twice. */
        for (int slot = 0; slot < block->count; slot++)
            fill_bounds(&state.lists[slot], state.k, state.lists[slot].bounds[0]);
    }
    sift_points(&state, false);
    int left = 0;
    for (int slot = 0; slot < block->count; slot++) {
        shortlist *list = &state.lists[slot];
        if (list->budget >= 0) {
            prune(list);
            settle(job, list);
        } else {
            lr_clear_nearest(list->query->nearest, INFINITY);
            block->queries[left++] = *list->query;
        }
    }
    block->count = left;
}
