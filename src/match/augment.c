/* Shortest augmenting paths, after Duff and Koster. Slacks are the lengths, and moving the duals by
 * the distances takes the slack out of the path without making any negative.
 *
 * Most paths are short, and a search from one vertex finds them. A search that outgrows its budget
 * is put off, since many such would cross the same ground; a sweep from all free vertices at once
 * crosses it only once. */
#include "match/assignment.h"
#include "match/frontier.h"

enum {
    POLL_INTERVAL = 1 << 12
};

/* Paths lead from free vertices of one side to free vertices of the other, its targets. */
typedef struct search {
    lr_assignment *problem;
    lr_side from;
    lr_side to;
    lr_frontier frontier; /* of targets */
    int32_t *parents;     /* the vertex from which each target was reached */
    int32_t *roots;       /* in a sweep, the free vertex whose tree holds each vertex */
    int32_t *free_vertices;
    int32_t free_count;
    int64_t work; /* entries scanned */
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
    s->work += last - pattern->starts[vertex];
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

/* Matches a free vertex, if that takes no more than `budget` entries. */
static void search_from(search *s, int32_t root, int64_t budget) {
    path_end end = {LR_UNMATCHED, LR_UNREACHED};
    int64_t limit = s->work + budget;
    s->frontier.level = 0;
    scan(s, root, 0, &end);
    int32_t target = 0;
    while ((target = lr_frontier_take(&s->frontier, end.distance)) >= 0 && s->work <= limit)
        scan(s, s->to.mates[target], s->frontier.level, &end);
    if (target < 0 && end.target != LR_UNMATCHED) {
        move_duals(s, end.distance);
        s->from.duals[root] += end.distance;
        flip_path(s, end.target);
    }
    lr_frontier_clear(&s->frontier);
}

static void list_free_vertices(search *s) {
    s->free_count = 0;
    for (int32_t vertex = 0; vertex < s->problem->pattern.size; vertex++) {
        if (s->from.mates[vertex] == LR_UNMATCHED)
            s->free_vertices[s->free_count++] = vertex;
    }
}

static linrail_status search_from_each(search *s, int64_t budget) {
    list_free_vertices(s);
    for (int32_t index = 0; index < s->free_count; index++) {
        search_from(s, s->free_vertices[index], budget);
        LR_TRY(lr_poll_matching(s->problem));
    }
    return LINRAIL_OK;
}

/* Grows shortest paths from all free vertices to all that they reach. */
static linrail_status grow_forest(search *s) {
    s->frontier.level = 0;
    for (int32_t index = 0; index < s->free_count; index++) {
        int32_t root = s->free_vertices[index];
        s->roots[root] = root;
        scan(s, root, 0, NULL);
    }
    for (int32_t target = 0; (target = lr_frontier_take(&s->frontier, LR_UNREACHED)) >= 0;) {
        int32_t vertex = s->to.mates[target];
        if (vertex != LR_UNMATCHED) {
            s->roots[vertex] = s->roots[s->parents[target]];
            scan(s, vertex, s->frontier.level, NULL);
        }
        if (s->frontier.taken_count % POLL_INTERVAL == 0)
            LR_TRY(lr_poll_matching(s->problem));
    }
    return LINRAIL_OK;
}

/* Takes the slack out of the whole forest. Its trees are disjoint, so each can give one path. */
static linrail_status sweep(search *s) {
    list_free_vertices(s);
    LR_TRY(grow_forest(s));
    move_duals(s, s->frontier.level);
    for (int32_t index = 0; index < s->free_count; index++)
        s->from.duals[s->free_vertices[index]] += s->frontier.level;
    for (int32_t index = 0; index < s->frontier.taken_count; index++) {
        int32_t target = s->frontier.settled[index];
        if (s->to.mates[target] == LR_UNMATCHED &&
            s->from.mates[s->roots[s->parents[target]]] == LR_UNMATCHED)
            flip_path(s, target);
    }
    lr_frontier_clear(&s->frontier);
    return LINRAIL_OK;
}

static void turn_around(search *s) {
    lr_side from = s->from;
    s->from = s->to;
    s->to = from;
}

static linrail_status augment_all(search *s) {
    lr_assignment *problem = s->problem;
    int32_t size = problem->pattern.size;
    int64_t entries = problem->pattern.starts[size];
    while (problem->matched < size) {
        LR_TRY(search_from_each(s, 8 * entries / (size - problem->matched)));
        int32_t matched = problem->matched;
        if (matched == size)
            break;
        LR_TRY(sweep(s));
        if (problem->matched == matched)
            break; /* no augmenting path is left */
        turn_around(s);
    }
    return LINRAIL_OK;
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
    s.free_vertices = LR_NEW(&pool, int32_t, size - problem->matched);
    linrail_status status = pool.failed ? LINRAIL_OUT_OF_MEMORY : augment_all(&s);
    lr_pool_release(&pool);
    return status;
}
