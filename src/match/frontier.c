#include "match/frontier.h"

#include "base/integers.h"

enum {
    ARITY = 4
};

lr_frontier lr_frontier_create(lr_pool *pool, int32_t size) {
    lr_frontier frontier = {.level = INT64_MIN};
    frontier.distances = LR_NEW(pool, int64_t, size);
    frontier.settled = LR_NEW(pool, int32_t, size);
    frontier.heap = LR_NEW(pool, lr_heap_item, size);
    frontier.places = LR_NEW(pool, int32_t, size);
    for (int32_t vertex = 0; vertex < size && !pool->failed; vertex++)
        frontier.distances[vertex] = LR_UNREACHED;
    return frontier;
}

static inline void put(lr_frontier *frontier, int64_t place, lr_heap_item item) {
    frontier->heap[place] = item;
    frontier->places[item.vertex] = (int32_t)place;
}

static inline void sift_up(lr_frontier *frontier, int64_t place, lr_heap_item item) {
    while (place > 0) {
        int64_t parent = (place - 1) / ARITY;
        if (frontier->heap[parent].distance <= item.distance)
            break;
        put(frontier, place, frontier->heap[parent]);
        place = parent;
    }
    put(frontier, place, item);
}

/* The hole sinks to a leaf, from where the last item seldom has far to rise. */
static void remove_from_heap(lr_frontier *frontier, int64_t place) {
    const lr_heap_item *heap = frontier->heap;
    int64_t count = --frontier->heap_count;
    if (place == count)
        return;
    for (int64_t first = ARITY * place + 1; first < count; first = ARITY * place + 1) {
        int64_t nearest = first;
        int64_t least = heap[first].distance;
        for (int64_t child = first + 1; child < lr_min(first + ARITY, count); child++) {
            nearest = heap[child].distance < least ? child : nearest;
            least = lr_min(least, heap[child].distance);
        }
        put(frontier, place, heap[nearest]);
        place = nearest;
    }
    sift_up(frontier, place, heap[count]);
}

void lr_frontier_lower(lr_frontier *frontier, int32_t vertex, int64_t distance) {
    bool is_in_heap = frontier->distances[vertex] != LR_UNREACHED;
    frontier->distances[vertex] = distance;
    if (distance == frontier->level) {
        if (is_in_heap)
            remove_from_heap(frontier, frontier->places[vertex]);
        frontier->settled[frontier->settled_count++] = vertex;
        return;
    }
    int32_t place = is_in_heap ? frontier->places[vertex] : frontier->heap_count++;
    sift_up(frontier, place, (lr_heap_item){distance, vertex});
}

int32_t lr_frontier_take(lr_frontier *frontier, int64_t bound) {
    if (frontier->taken_count == frontier->settled_count) {
        if (frontier->heap_count == 0 || frontier->heap[0].distance >= bound)
            return -1;
        frontier->level = frontier->heap[0].distance;
        frontier->settled[frontier->settled_count++] = frontier->heap[0].vertex;
        remove_from_heap(frontier, 0);
    }
    return frontier->level < bound ? frontier->settled[frontier->taken_count++] : -1;
}

void lr_frontier_clear(lr_frontier *frontier) {
    for (int32_t index = 0; index < frontier->settled_count; index++)
        frontier->distances[frontier->settled[index]] = LR_UNREACHED;
    for (int32_t place = 0; place < frontier->heap_count; place++)
        frontier->distances[frontier->heap[place].vertex] = LR_UNREACHED;
    frontier->level = INT64_MIN;
    frontier->taken_count = 0;
    frontier->settled_count = 0;
    frontier->heap_count = 0;
}
