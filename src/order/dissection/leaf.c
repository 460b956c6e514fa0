#include "order/dissection/leaf.h"

#include <camd.h>
#include <string.h>

enum {
    NONE = -1,
    WORK_ARRAYS = 11,
    HALO = 1 /* CAMD's constraint set for the vertices around the leaf */
};

/* Numbers the leaf's vertices and then its halo's, in order of first sight. */
typedef struct numbering {
    int32_t *table; /* open addressing */
    uint32_t mask;
    int32_t *vertices;
    int32_t count;
} numbering;

static int32_t number_of(numbering *numbers, int32_t vertex) {
    uint32_t slot = lr_hash((uint32_t)vertex) & numbers->mask;
    while (numbers->table[slot] != NONE && numbers->vertices[numbers->table[slot]] != vertex)
        slot = (slot + 1) & numbers->mask;
    if (numbers->table[slot] == NONE) {
        numbers->table[slot] = numbers->count;
        numbers->vertices[numbers->count++] = vertex;
    }
    return numbers->table[slot];
}

/* The leaf with its halo, in the form that CAMD takes. Halo vertices list only the leaf's. */
typedef struct haloed_leaf {
    int32_t inner;
    int32_t size;
    int32_t *starts;
    int32_t *lengths;
    int32_t *lists;
    int32_t used;
} haloed_leaf;

static void list_halo(haloed_leaf *leaf) {
    int32_t inner_end = leaf->used;
    memset(leaf->lengths + leaf->inner, 0, sizeof(int32_t) * (leaf->size - leaf->inner));
    for (int32_t edge = 0; edge < inner_end; edge++)
        leaf->lengths[leaf->lists[edge]] += leaf->lists[edge] >= leaf->inner;
    for (int32_t outer = leaf->inner; outer < leaf->size; outer++) {
        leaf->used += leaf->lengths[outer];
        leaf->starts[outer] = leaf->used;
    }
    for (int32_t vertex = 0; vertex < leaf->inner; vertex++) {
        const int32_t *list = leaf->lists + leaf->starts[vertex];
        for (int32_t edge = 0; edge < leaf->lengths[vertex]; edge++)
            if (list[edge] >= leaf->inner)
                leaf->lists[--leaf->starts[list[edge]]] = vertex;
    }
}

static linrail_status run_camd(lr_pool *pool, haloed_leaf *leaf, int32_t room, const int32_t *names,
                               const lr_weighted_graph *graph, int32_t *vertices) {
    int64_t length = leaf->size + 1;
    int32_t *work = LR_NEW(pool, int32_t, WORK_ARRAYS * length);
    if (!work)
        return LINRAIL_OUT_OF_MEMORY;
    int32_t *order = work + 2 * length;
    int32_t *sets = work + 3 * length;
    leaf->starts = work;
    leaf->lengths = work + length;
    for (int32_t vertex = 0; vertex < leaf->inner; vertex++) {
        leaf->starts[vertex] = leaf->used;
        leaf->lengths[vertex] = graph->vertices[names[vertex]].degree;
        leaf->used += leaf->lengths[vertex];
    }
    list_halo(leaf);
    for (int32_t vertex = 0; vertex < leaf->size; vertex++)
        sets[vertex] = vertex < leaf->inner ? 0 : HALO;
    camd_2(leaf->size, leaf->starts, leaf->lists, leaf->lengths, room, leaf->used,
           work + 4 * length, work + 5 * length, order, work + 6 * length, work + 7 * length,
           work + 8 * length, work + 9 * length, NULL, NULL, sets, work + 10 * length);
    for (int32_t step = 0; step < leaf->size; step++)
        if (order[step] < leaf->inner)
            *vertices++ = names[order[step]];
    return LINRAIL_OK;
}

static linrail_status order_leaf(lr_pool *pool, const lr_weighted_graph *graph, int32_t *vertices,
                                 int32_t count) {
    int64_t edges = 0;
    for (int32_t position = 0; position < count; position++)
        edges += graph->vertices[vertices[position]].degree;
    int64_t most_vertices = lr_min(graph->size, count + edges);
    int64_t room = 2 * edges + edges / 4 + 2 * most_vertices;
    if (edges == 0 || room > INT32_MAX)
        return LINRAIL_OK; /* any order will do, or one must */
    numbering numbers = {.mask = 1};
    while (numbers.mask < most_vertices + count)
        numbers.mask = 2 * numbers.mask + 1;
    numbers.table = LR_NEW(pool, int32_t, (int64_t)numbers.mask + 1);
    numbers.vertices = LR_NEW(pool, int32_t, most_vertices);
    haloed_leaf leaf = {.inner = count, .lists = LR_NEW(pool, int32_t, room)};
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    memset(numbers.table, NONE, sizeof(int32_t) * ((size_t)numbers.mask + 1));
    for (int32_t position = 0; position < count; position++)
        number_of(&numbers, vertices[position]);
    int32_t *next = leaf.lists;
    for (int32_t position = 0; position < count; position++) {
        const int32_t *neighbors = graph->neighbors + graph->vertices[vertices[position]].start;
        for (int32_t edge = 0; edge < graph->vertices[vertices[position]].degree; edge++)
            *next++ = number_of(&numbers, neighbors[edge]);
    }
    leaf.size = numbers.count;
    return run_camd(pool, &leaf, (int32_t)room, numbers.vertices, graph, vertices);
}

linrail_status lr_order_leaf(linrail_context *context, const lr_weighted_graph *graph,
                             int32_t *vertices, int32_t count) {
    lr_pool pool = {.context = context};
    linrail_status status = order_leaf(&pool, graph, vertices, count);
    lr_pool_release(&pool);
    return status;
}
