/* What a matching does to the order of elimination. For LU, vertex i stands for row i and its
 * partner's column. For L D L^T, partners share their neighbors, so they end up in one front, side
 * by side. */
#include <omp.h>
#include <string.h>

#include "base/sort.h"
#include "direct/plan.h"

enum {
    ENTRIES_PER_THREAD = 1 << 14,
    ROWS_PER_TURN = 512
};

typedef struct graph_builder {
    const lr_pattern *pattern;
    const int32_t *partners;
    const int32_t *vertex_of_column; /* NULL for pairs */
} graph_builder;

static int64_t list_crossing_neighbors(const graph_builder *build, int32_t vertex, int64_t *list) {
    const lr_graph *graph = &build->pattern->graph;
    int32_t column = build->partners[vertex];
    int64_t count = 0;
    for (int64_t entry = graph->starts[vertex]; entry < graph->starts[vertex + 1]; entry++)
        if (lr_is_stored(build->pattern, entry))
            list[count++] = build->vertex_of_column[graph->neighbors[entry]];
    for (int64_t entry = graph->starts[column]; entry < graph->starts[column + 1]; entry++)
        if (lr_is_stored(build->pattern, lr_find_entry(graph, graph->neighbors[entry], column)))
            list[count++] = graph->neighbors[entry];
    return count;
}

/* The row's neighbors, and after them those neighbors' partners. */
static int64_t list_paired_neighbors(const graph_builder *build, int32_t row, int64_t *list) {
    const lr_graph *graph = &build->pattern->graph;
    int64_t degree = graph->starts[row + 1] - graph->starts[row];
    for (int64_t place = 0; place < degree; place++) {
        list[place] = graph->neighbors[graph->starts[row] + place];
        list[degree + place] = build->partners[list[place]];
    }
    return 2 * degree;
}

/* Sorted, and each once. */
static int64_t list_neighbors(const graph_builder *build, int32_t vertex, int64_t *list) {
    int32_t partner = build->partners[vertex];
    int64_t count = build->vertex_of_column ? list_crossing_neighbors(build, vertex, list)
                                            : list_paired_neighbors(build, vertex, list);
    if (!build->vertex_of_column && partner != vertex)
        count += list_paired_neighbors(build, partner, list + count);
    lr_sort(list, count);
    int64_t kept = lr_min(count, 1);
    for (int64_t place = 1; place < count; place++)
        if (list[place] != list[kept - 1])
            list[kept++] = list[place];
    return kept;
}

static linrail_status build_graph(const graph_builder *build, lr_pool *pool, int threads,
                                  lr_graph *graph) {
    const int64_t *row_starts = build->pattern->graph.starts;
    int32_t size = build->pattern->graph.size;
    int64_t room = 64; /* for one thread's list */
    for (int32_t row = 0; row < size; row++)
        room = lr_max(room, 4 * (row_starts[row + 1] - row_starts[row]));
    int64_t *lists = LR_NEW(pool, int64_t, room * threads);
    int64_t *starts = LR_NEW(pool, int64_t, (int64_t)size + 1);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
#pragma omp parallel for num_threads(threads) schedule(dynamic, ROWS_PER_TURN)
    for (int32_t vertex = 0; vertex < size; vertex++)
        starts[vertex] = list_neighbors(build, vertex, lists + room * omp_get_thread_num());
    lr_counts_to_starts(starts, size);
    int32_t *neighbors = LR_NEW(pool, int32_t, starts[size]);
    if (!neighbors)
        return LINRAIL_OUT_OF_MEMORY;
#pragma omp parallel for num_threads(threads) schedule(dynamic, ROWS_PER_TURN)
    for (int32_t vertex = 0; vertex < size; vertex++) {
        int64_t *list = lists + room * omp_get_thread_num();
        for (int64_t place = list_neighbors(build, vertex, list) - 1; place >= 0; place--)
            neighbors[starts[vertex] + place] = (int32_t)list[place];
    }
    *graph = (lr_graph){size, starts, neighbors};
    return LINRAIL_OK;
}

linrail_status lr_matched_graph(const linrail_direct *plan, lr_pool *pool, lr_graph *graph) {
    graph_builder build = {&plan->pattern, plan->matching.partners, NULL};
    *graph = plan->pattern.graph;
    if (lr_moves_columns(plan)) {
        int32_t *inverse = LR_NEW(pool, int32_t, plan->size);
        if (!inverse)
            return LINRAIL_OUT_OF_MEMORY;
        lr_invert_order(plan->context, build.partners, plan->size, inverse);
        build.vertex_of_column = inverse;
    } else if (!lr_has_pairs(plan)) {
        return LINRAIL_OK;
    }
    int threads = lr_threads_for(plan->context, plan->pattern.entries, ENTRIES_PER_THREAD);
    return build_graph(&build, pool, threads, graph);
}

bool lr_keeps_pairs(const linrail_direct *plan, const int32_t *order) {
    for (int32_t step = 0; lr_has_pairs(plan) && step < plan->size; step++) {
        int32_t partner = plan->matching.partners[order[step]];
        if (partner != order[step] && (++step == plan->size || order[step] != partner))
            return false;
    }
    return true;
}

linrail_status lr_join_pairs(const linrail_direct *plan, lr_pool *pool, const int32_t **order) {
    int32_t *joined = LR_NEW(pool, int32_t, plan->size);
    bool *is_placed = LR_ZEROS(pool, bool, plan->size);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    int32_t count = 0;
    for (int32_t step = 0; step < plan->size; step++) {
        for (int32_t row = (*order)[step]; !is_placed[row]; row = plan->matching.partners[row]) {
            is_placed[row] = true;
            joined[count++] = row;
        }
    }
    *order = joined;
    return LINRAIL_OK;
}

/* A tile has an even size, so one that ends within a pair also holds a single row. That row moves
 * to the next tile. */
static void align_pairs(const int32_t *partners, int32_t *order, int32_t pivots, int32_t tile) {
    for (int32_t boundary = tile; boundary < pivots; boundary += tile) {
        if (partners[order[boundary]] != order[boundary - 1])
            continue;
        int32_t single = boundary - 2;
        while (partners[order[single]] != order[single])
            single--;
        int32_t row = order[single];
        memmove(order + single, order + single + 1, sizeof *order * (boundary - single));
        order[boundary] = row;
    }
}

linrail_status lr_apply_matching(linrail_direct *plan, int32_t tile) {
    lr_front_tree *tree = &plan->tree;
    const int32_t *partners = plan->matching.partners;
    plan->columns = (lr_side){.order = tree->order, .step = tree->step};
    if (lr_has_pairs(plan)) {
        for (const lr_front *front = tree->fronts; front < tree->fronts + tree->front_count;
             front++)
            align_pairs(partners, tree->order + front->first_column, front->pivots, tile);
        lr_invert_order(plan->context, tree->order, tree->size, tree->step);
    }
    if (!lr_moves_columns(plan))
        return LINRAIL_OK;
    int32_t *order = LR_NEW(&plan->tree_pool, int32_t, tree->size);
    int32_t *step = LR_NEW(&plan->tree_pool, int32_t, tree->size);
    if (plan->tree_pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    /* Each cycle of the matching is one exchange short of its length. `step` marks them first. */
    memset(step, 0, sizeof *step * tree->size);
    plan->matching.is_odd = false;
    for (int32_t start = 0; start < tree->size; start++) {
        order[start] = partners[tree->order[start]];
        plan->matching.is_odd ^= step[start];
        for (int32_t row = start; !step[row]; row = partners[row])
            step[row] = 1;
    }
    lr_invert_order(plan->context, order, tree->size, step);
    plan->columns = (lr_side){.order = order, .step = step};
    return LINRAIL_OK;
}
