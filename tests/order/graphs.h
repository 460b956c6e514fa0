/* Patterns that are hard to order. They have no values, and may list an entry twice. */
#ifndef TESTS_ORDER_GRAPHS_H
#define TESTS_ORDER_GRAPHS_H

#include <math.h>

#include "support/views.h"

/* A diagonal, with room for `edges` entries more. */
static inline model lone_vertices(int32_t order, int64_t edges) {
    model a = {.scalar = LINRAIL_FLOAT64, .order = order, .capacity = order + edges, .seed = 1};
    a.entries = SCRATCH(triplet, a.capacity);
    for (; a.count < order; a.count++)
        a.entries[a.count] = (triplet){(int32_t)a.count, (int32_t)a.count, 1};
    return a;
}

static inline void join(model *a, int32_t one, int32_t other) {
    assert_true(a->count < a->capacity);
    if (one != other)
        a->entries[a->count++] = (triplet){one > other ? one : other, one > other ? other : one, 1};
}

static inline model shuffled(model a) {
    model b = lone_vertices(a.order, a.count);
    const int32_t *names = random_permutation(&b.seed, a.order);
    for (int64_t position = a.order; position < a.count; position++)
        join(&b, names[a.entries[position].row], names[a.entries[position].column]);
    return b;
}

static inline model grid(int32_t width, int32_t depth, int32_t length) {
    int32_t layer = width * depth;
    model a = lone_vertices(layer * length, (int64_t)3 * layer * length);
    for (int32_t vertex = 0; vertex < a.order; vertex++) {
        join(&a, vertex, vertex % width > 0 ? vertex - 1 : vertex);
        join(&a, vertex, vertex % layer >= width ? vertex - width : vertex);
        join(&a, vertex, vertex >= layer ? vertex - layer : vertex);
    }
    return a;
}

/* A tree in which each vertex has `children`, with `chords` random edges besides. */
static inline model tree(int32_t order, int32_t children, int32_t chords) {
    model a = lone_vertices(order, (int64_t)order + chords);
    for (int32_t vertex = 1; vertex < order; vertex++)
        join(&a, vertex, (vertex - 1) / children);
    for (int32_t chord = 0; chord < chords; chord++) {
        int32_t one = random_below(&a.seed, order);
        join(&a, one, random_below(&a.seed, order));
    }
    return a;
}

/* Each vertex joins two ends of earlier entries, and so prefers vertices that have many. */
static inline model power_law(int32_t order) {
    model a = lone_vertices(order, (int64_t)2 * order);
    join(&a, 1, 0);
    for (int32_t edge = 4; edge < 2 * order; edge++) {
        triplet chosen = a.entries[order + random_below(&a.seed, (int32_t)(a.count - order))];
        join(&a, edge / 2, edge % 2 ? chosen.row : chosen.column);
    }
    return a;
}

/* The first vertices get random neighbors, just too few to make their rows dense. */
static inline model hubs(int32_t order, int32_t count) {
    int32_t degree = (int32_t)(9.5 * sqrt(order));
    model a = lone_vertices(order, (int64_t)count * degree);
    for (int32_t edge = 0; edge < count * degree; edge++)
        join(&a, edge / degree, random_below(&a.seed, order));
    return a;
}

/* Dense blocks on the diagonal, and `reach` more to either side of it. */
static inline model dense_blocks(int32_t count, int32_t size, int32_t reach) {
    model a = lone_vertices(count * size, (int64_t)count * size * size * (reach + 1));
    for (int32_t row = 0; row < a.order; row++)
        for (int32_t column = (int32_t)lr_max(0, row / size - reach) * size; column < row; column++)
            join(&a, row, column);
    return a;
}

#endif
