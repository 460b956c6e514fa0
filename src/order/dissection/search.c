/* Breadth-first search. Each of its levels is a separator, and from a remote vertex of a mesh often
 * a good one: on 5- and 7-point grids the levels are diagonals, which beat any straight cut. */
#include <math.h>
#include <string.h>

#include "order/dissection/cut.h"

typedef struct searcher {
    lr_weighted_graph graph;
    uint8_t *seen;
    lr_search *search;
    int32_t end;    /* of the vertices found */
    int64_t passed; /* the weight of the finished levels */
} searcher;

/* Finds the level after order[first, end), and returns the weight of that one. */
static int64_t expand_level(searcher *state, int32_t first) {
    const lr_weighted_graph graph = state->graph;
    int32_t *order = state->search->order;
    uint8_t *seen = state->seen;
    int32_t level_end = state->end;
    int32_t end = level_end;
    int64_t weight = 0;
    for (int32_t position = first; position < level_end; position++) {
        lr_look_ahead(&graph, order + position, end - position, seen, sizeof *seen);
        int32_t vertex = order[position];
        const int32_t *neighbors = graph.neighbors + graph.vertices[vertex].start;
        int32_t degree = graph.vertices[vertex].degree;
        weight += graph.vertices[vertex].weight;
        for (int32_t edge = 0; edge < degree; edge++) {
            int32_t other = neighbors[edge];
            order[end] = other;
            end += !seen[other];
            seen[other] = 1;
        }
    }
    state->end = end;
    return weight;
}

static void search_component(searcher *state, int32_t start) {
    lr_search *search = state->search;
    int32_t first = state->end;
    search->order[state->end++] = start;
    state->seen[start] = 1;
    while (first < state->end) {
        int32_t end = state->end;
        int64_t weight = expand_level(state, first);
        int64_t weights[] = {state->passed, state->graph.weight - state->passed - weight, weight};
        double cost = lr_cut_cost(weights);
        if (cost < search->cost)
            *search = (lr_search){search->order, {first, end}, cost};
        state->passed += weight;
        first = end;
    }
}

void lr_search_from(const lr_weighted_graph *graph, int32_t start, uint8_t *seen,
                    lr_search *search) {
    searcher state = {.graph = *graph, .seen = seen, .search = search};
    memset(seen, 0, graph->size);
    *search = (lr_search){search->order, {0, graph->size}, INFINITY};
    search_component(&state, start);
    int64_t least_excess = INT64_MAX;
    for (int32_t vertex = 0; state.end < graph->size; vertex++) {
        if (seen[vertex])
            continue;
        int64_t excess = lr_max(state.passed, graph->weight - state.passed);
        if (excess < least_excess)
            *search = (lr_search){search->order, {state.end, state.end}, 0};
        least_excess = lr_min(least_excess, excess);
        search_component(&state, vertex);
    }
}

void lr_cut_of_search(const lr_weighted_graph *graph, const lr_search *search, lr_cut *cut) {
    memset(cut->sides, LR_RIGHT, graph->size);
    memset(cut->weights, 0, sizeof cut->weights);
    for (int32_t position = 0; position < search->split[1]; position++) {
        int32_t vertex = search->order[position];
        uint8_t side = position < search->split[0] ? LR_LEFT : LR_SEPARATOR;
        cut->sides[vertex] = side;
        cut->weights[side] += graph->vertices[vertex].weight;
    }
    cut->weights[LR_RIGHT] = graph->weight - cut->weights[LR_LEFT] - cut->weights[LR_SEPARATOR];
}
