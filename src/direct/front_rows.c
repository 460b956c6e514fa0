/* A front's update rows are the union of its children's and of its pivots' neighbors. */
#include <omp.h>

#include "base/context.h"
#include "base/sort.h"
#include "direct/fronts.h"

enum {
    ROWS_PER_THREAD = 1 << 14,
    CHUNKS_PER_THREAD = 8,
    SEARCH_RATIO = 16 /* a child this much shorter than its parent searches instead of walking */
};

/* One thread's union in the making. */
typedef struct row_set {
    uint64_t *is_member; /* one bit a step; all clear between fronts */
    int64_t *fresh;      /* members that are not yet in `rows` */
    int32_t *rows;
    int32_t fresh_count;
    int32_t count;
    int32_t first_allowed;
} row_set;

static void offer(row_set *set, int32_t step) {
    uint64_t bit = (uint64_t)1 << (step & 63);
    if (step < set->first_allowed || (set->is_member[step >> 6] & bit))
        return;
    set->is_member[step >> 6] |= bit;
    set->fresh[set->fresh_count++] = step;
}

/* Merges the sorted fresh rows in, from the back. */
static void settle(row_set *set) {
    int32_t old = set->count;
    set->count += set->fresh_count;
    for (int32_t slot = set->count - 1; set->fresh_count > 0; slot--) {
        bool takes_old = old > 0 && set->rows[old - 1] > set->fresh[set->fresh_count - 1];
        set->rows[slot] = takes_old ? set->rows[--old] : (int32_t)set->fresh[--set->fresh_count];
    }
}

static void place_in_parent(const lr_front_tree *tree, const lr_front *child,
                            const lr_front *parent) {
    const int32_t *rows = tree->update_rows + child->first_update;
    const int32_t *parent_rows = tree->update_rows + parent->first_update;
    int32_t *positions = tree->positions + child->first_update;
    bool searches = child->updates < parent->updates / SEARCH_RATIO;
    int32_t walked = 0;
    for (int32_t row = 0; row < child->updates; row++) {
        if (searches || rows[row] < parent->first_column + parent->pivots) {
            positions[row] = lr_front_row(parent, tree->update_rows, rows[row]);
            continue;
        }
        while (parent_rows[walked] < rows[row])
            walked++;
        positions[row] = parent->pivots + walked;
    }
}

static void find_rows(const lr_front_tree *tree, const lr_graph *graph, int32_t index,
                      row_set set) {
    const lr_front *front = &tree->fronts[index];
    const int32_t *children = tree->children + front->first_child;
    set.rows = tree->update_rows + front->first_update;
    set.first_allowed = front->first_column + front->pivots;
    for (int32_t slot = 0; slot < front->child_count; slot++) {
        const lr_front *child = &tree->fronts[children[slot]];
        for (int32_t row = 0; row < child->updates; row++)
            offer(&set, tree->update_rows[child->first_update + row]);
        settle(&set);
    }
    for (int32_t step = front->first_column;
         step < set.first_allowed && set.count + set.fresh_count < front->updates; step++) {
        int32_t vertex = tree->order[step];
        for (int64_t edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++)
            offer(&set, tree->step[graph->neighbors[edge]]);
    }
    lr_sort(set.fresh, set.fresh_count);
    settle(&set);
    for (int32_t row = 0; row < set.count; row++)
        set.is_member[set.rows[row] >> 6] = 0;
    for (int32_t slot = 0; slot < front->child_count; slot++)
        place_in_parent(tree, &tree->fronts[children[slot]], front);
}

/* Chunks of fronts do the subtrees that lie wholly within them. Their ancestors follow in order. */
static void find_all_rows(const lr_front_tree *tree, const lr_graph *graph, int threads,
                          const row_set *sets) {
    int32_t chunk = (int32_t)lr_divide_up(tree->front_count, (int64_t)threads * CHUNKS_PER_THREAD);
#pragma omp parallel for num_threads(threads) schedule(dynamic, chunk)
    for (int32_t index = 0; index < tree->front_count; index++)
        if (tree->first_descendant[index] / chunk == index / chunk)
            find_rows(tree, graph, index, sets[omp_get_thread_num()]);
    for (int32_t index = 0; index < tree->front_count; index++)
        if (tree->first_descendant[index] / chunk != index / chunk)
            find_rows(tree, graph, index, sets[0]);
}

linrail_status lr_find_front_rows(lr_pool *pool, const lr_graph *graph, lr_front_tree *tree) {
    tree->update_rows = LR_NEW(pool, int32_t, tree->update_row_count);
    tree->positions = LR_NEW(pool, int32_t, tree->update_row_count);
    int threads = lr_threads_for(pool->context, tree->update_row_count, ROWS_PER_THREAD);
    int64_t most_updates = 0;
    for (int32_t index = 0; index < tree->front_count; index++)
        most_updates = lr_max(most_updates, tree->fronts[index].updates);
    lr_pool scratch = {.context = pool->context, .failed = pool->failed};
    row_set *sets = LR_ZEROS(&scratch, row_set, threads);
    for (int thread = 0; sets && thread < threads; thread++) {
        sets[thread].is_member = LR_ZEROS(&scratch, uint64_t, lr_divide_up(tree->size, 64));
        sets[thread].fresh = LR_NEW(&scratch, int64_t, most_updates);
    }
    bool is_ready = sets && !scratch.failed;
    if (is_ready && tree->front_count > 0)
        find_all_rows(tree, graph, threads, sets);
    lr_pool_release(&scratch);
    return is_ready ? LINRAIL_OK : LINRAIL_OUT_OF_MEMORY;
}
