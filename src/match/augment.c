/* Shortest augmenting paths, after Duff and Koster. Slacks are the lengths, and moving the duals by
 * the distances takes the slack out of the path without making any negative.
 *
 * Most paths are short, and a search from one vertex finds them. A search that outgrows its budget
 * is put off, since many such would cross the same ground; a sweep from all free vertices at once
 * crosses it only once. */
#include "match/assignment.h"
#include "match/frontier.h"

enum {
    PASSES_PER_ROUND = 8, /* over the entries; a round's searches share them */
    GOOD_REDUCTION = 4    /* of the free vertices by a round, after which no sweep is needed */
};

/* A side's free vertices, less those known to have no augmenting path: they never gain one. */
typedef struct free_list {
    int32_t *vertices;
    int32_t count;
} free_list;

/* Paths lead from free vertices of one side to free vertices of the other, its targets. */
typedef struct search {
    lr_assignment *problem;
    lr_side from;
    lr_side to;
    free_list sources;
    free_list sinks;
    lr_frontier frontier; /* of targets */
    int32_t *parents;     /* the vertex from which each target was reached */
    int32_t *roots;       /* in a sweep, the source whose tree holds each vertex */
    bool is_singular;
} search;

typedef struct path_end {
    int32_t target;
    int64_t distance;
} path_end;

/* Relaxes a vertex's edges. With `end`, keeps the nearest free target there and looks no further.
 */
static inline void scan(search *s, int32_t vertex, int64_t distance, path_end *end) {
    const lr_graph *pattern = &s->problem->pattern;
    int64_t base = distance - s->from.duals[vertex];
    int64_t last = pattern->starts[vertex + 1];
    for (int64_t entry = pattern->starts[vertex]; entry < last; entry++) {
        if (s->from.costs[entry] == LR_NO_EDGE)
            continue;
        int32_t target = pattern->neighbors[entry];
        int64_t through = base + s->from.costs[entry] - s->to.duals[target];
        if ((end && through >= end->distance) || through >= s->frontier.distances[target])
            continue;
        s->parents[target] = vertex;
        if (end && s->to.mates[target] == LR_UNMATCHED)
            *end = (path_end){target, through};
        else
            lr_frontier_lower(&s->frontier, target, through);
    }
}

/* Moves the duals of what was taken by its distance short of `radius`. The roots' are left. */
static void move_duals(search *s, int64_t radius) {
    for (int32_t index = 0; index < s->frontier.taken_count; index++) {
        int32_t target = s->frontier.settled[index];
        int64_t step = radius - s->frontier.distances[target];
        s->to.duals[target] -= step;
        if (s->to.mates[target] != LR_UNMATCHED)
            s->from.duals[s->to.mates[target]] += step;
    }
    s->problem->duals_have_moved |= radius > 0;
}

static void flip_path(search *s, int32_t target) {
    while (target != LR_UNMATCHED) {
        int32_t vertex = s->parents[target];
        int32_t previous = s->from.mates[vertex];
        lr_join(&s->from, &s->to, vertex, target);
        target = previous;
    }
    s->problem->matched++;
}

/* Matches a free vertex, unless that takes more than `budget` entries beyond its own. */
static void search_from(search *s, int32_t root, int64_t budget) {
    const int64_t *starts = s->problem->pattern.starts;
    path_end end = {LR_UNMATCHED, LR_UNREACHED};
    s->frontier.level = 0;
    scan(s, root, 0, &end);
    for (int32_t target = 0; (target = lr_frontier_take(&s->frontier, end.distance)) >= 0;) {
        int32_t vertex = s->to.mates[target];
        budget -= starts[vertex + 1] - starts[vertex];
        if (budget < 0)
            break;
        scan(s, vertex, s->frontier.level, &end);
    }
    if (budget >= 0 && end.target != LR_UNMATCHED) {
        move_duals(s, end.distance);
        s->from.duals[root] += end.distance;
        flip_path(s, end.target);
    }
    lr_frontier_clear(&s->frontier);
}

static void drop_matched(free_list *list, const int32_t *mates) {
    int32_t kept = 0;
    for (int32_t index = 0; index < list->count; index++) {
        if (mates[list->vertices[index]] == LR_UNMATCHED)
            list->vertices[kept++] = list->vertices[index];
    }
    list->count = kept;
}

static linrail_status search_from_each(search *s) {
    const lr_graph *pattern = &s->problem->pattern;
    int64_t budget = PASSES_PER_ROUND * pattern->starts[pattern->size] / s->sources.count;
    for (int32_t index = 0; index < s->sources.count; index++) {
        search_from(s, s->sources.vertices[index], budget);
        LR_TRY(lr_poll_matching(s->problem));
    }
    drop_matched(&s->sources, s->from.mates);
    return LINRAIL_OK;
}

/* Grows shortest paths from all free vertices to all that they reach. */
static linrail_status grow_forest(search *s) {
    s->frontier.level = 0;
    for (int32_t index = 0; index < s->sources.count; index++) {
        int32_t root = s->sources.vertices[index];
        s->roots[root] = root;
        scan(s, root, 0, NULL);
    }
    for (int32_t target = 0; (target = lr_frontier_take(&s->frontier, LR_UNREACHED)) >= 0;) {
        int32_t vertex = s->to.mates[target];
        if (vertex != LR_UNMATCHED) {
            s->roots[vertex] = s->roots[s->parents[target]];
            scan(s, vertex, s->frontier.level, NULL);
        }
        if (s->frontier.taken_count % LR_MATCH_POLL_INTERVAL == 0)
            LR_TRY(lr_poll_matching(s->problem));
    }
    return LINRAIL_OK;
}

/* Flips one path in each tree that has any, and lists the sinks that were reached in vain. */
static void harvest_forest(search *s) {
    s->sinks.count = 0;
    for (int32_t index = 0; index < s->frontier.taken_count; index++) {
        int32_t target = s->frontier.settled[index];
        if (s->to.mates[target] != LR_UNMATCHED)
            continue;
        if (s->from.mates[s->roots[s->parents[target]]] == LR_UNMATCHED)
            flip_path(s, target);
        else
            s->sinks.vertices[s->sinks.count++] = target;
    }
}

/* Takes the slack out of the whole forest. Its trees are disjoint, so each can give a path. */
static linrail_status sweep(search *s) {
    LR_TRY(grow_forest(s));
    move_duals(s, s->frontier.level);
    for (int32_t index = 0; index < s->sources.count; index++)
        s->from.duals[s->sources.vertices[index]] += s->frontier.level;
    harvest_forest(s);
    lr_frontier_clear(&s->frontier);
    drop_matched(&s->sources, s->from.mates);
    return LINRAIL_OK;
}

/* Only the rank is wanted of a singular matrix. With equal costs, searches go breadth first. */
static void forget_costs(const lr_assignment *problem, const lr_side *side) {
    const lr_graph pattern = problem->pattern;
#pragma omp parallel for num_threads(problem->threads) schedule(static)
    for (int32_t vertex = 0; vertex < pattern.size; vertex++) {
        side->duals[vertex] = 0;
        for (int64_t entry = pattern.starts[vertex]; entry < pattern.starts[vertex + 1]; entry++)
            side->costs[entry] = side->costs[entry] == LR_NO_EDGE ? LR_NO_EDGE : 0;
    }
}

static void notice_singularity(search *s) {
    if (s->is_singular || s->sinks.count == s->sources.count)
        return;
    s->is_singular = true;
    forget_costs(s->problem, &s->from);
    forget_costs(s->problem, &s->to);
}

/* One tree may have caught many sinks. From their side, each has a tree of its own. */
static void turn_around(search *s) {
    lr_side from = s->from;
    s->from = s->to;
    s->to = from;
    free_list sources = s->sources;
    s->sources = s->sinks;
    s->sinks = sources;
}

static linrail_status augment_all(search *s) {
    while (s->sources.count > 0) {
        int32_t count = s->sources.count;
        LR_TRY(search_from_each(s));
        if (s->sources.count <= count / GOOD_REDUCTION)
            continue;
        LR_TRY(sweep(s));
        notice_singularity(s);
        turn_around(s);
    }
    return LINRAIL_OK;
}

static free_list list_free_vertices(lr_pool *pool, const lr_assignment *problem,
                                    const lr_side *side) {
    free_list list = {LR_NEW(pool, int32_t, problem->pattern.size - problem->matched), 0};
    for (int32_t vertex = 0; vertex < problem->pattern.size && list.vertices; vertex++) {
        if (side->mates[vertex] == LR_UNMATCHED)
            list.vertices[list.count++] = vertex;
    }
    return list;
}

linrail_status lr_complete_assignment(lr_assignment *problem) {
    int32_t size = problem->pattern.size;
    if (problem->matched == size)
        return LINRAIL_OK;
    lr_pool pool = {.context = problem->context};
    search s = {.problem = problem, .from = problem->rows, .to = problem->columns};
    s.frontier = lr_frontier_create(&pool, size);
    s.parents = LR_NEW(&pool, int32_t, size);
    s.roots = LR_NEW(&pool, int32_t, size);
    s.sources = list_free_vertices(&pool, problem, &problem->rows);
    s.sinks = list_free_vertices(&pool, problem, &problem->columns);
    linrail_status status = pool.failed ? LINRAIL_OUT_OF_MEMORY : augment_all(&s);
    lr_pool_release(&pool);
    return status;
}
