/* Each part is scheduled as a whole tree is: its subtrees, and then its tiled fronts by level. */
#include <string.h>

#include "base/context.h"
#include "base/sort.h"
#include "direct/hybrid/parts.h"

typedef struct sorter {
    const lr_front_tree *tree;
    const lr_schedule *whole;
    int32_t *part_of;  /* each front */
    int32_t *level_of; /* each tiled front */
    /* The whole schedule's lists, part by part and otherwise in their order. */
    lr_subtree *subtrees;
    int32_t *tiled_fronts;
    int64_t *subtree_ends;
    int64_t *tiled_ends;
    int64_t *level_starts; /* of one part */
} sorter;

static void sort_by_part(const sorter *sort, const lr_parts *parts) {
    const lr_schedule *whole = sort->whole;
    for (int32_t part = 0; part < parts->count; part++) {
        for (int32_t index = parts->list[part].first; index < parts->list[part].end; index++) {
            sort->part_of[index] = part;
            sort->tiled_ends[part] += lr_is_tiled(&sort->tree->fronts[index]);
        }
    }
    for (int64_t slot = 0; slot < whole->subtree_count; slot++)
        sort->subtree_ends[sort->part_of[whole->subtrees[slot].root]]++;
    lr_counts_to_starts(sort->subtree_ends, parts->count);
    lr_counts_to_starts(sort->tiled_ends, parts->count);
    for (int64_t slot = 0; slot < whole->subtree_count; slot++) {
        lr_subtree subtree = whole->subtrees[slot];
        sort->subtrees[sort->subtree_ends[sort->part_of[subtree.root]]++] = subtree;
    }
    for (int32_t level = 0; level < whole->level_count; level++) {
        for (int64_t slot = whole->level_starts[level]; slot < whole->level_starts[level + 1];
             slot++) {
            int32_t index = whole->tiled_fronts[slot];
            sort->level_of[index] = level;
            sort->tiled_fronts[sort->tiled_ends[sort->part_of[index]]++] = index;
        }
    }
}

static lr_schedule schedule_of(const sorter *sort, int32_t part, int32_t tile) {
    int64_t first_subtree = part > 0 ? sort->subtree_ends[part - 1] : 0;
    int64_t first_tiled = part > 0 ? sort->tiled_ends[part - 1] : 0;
    lr_schedule own = {.subtrees = sort->subtrees + first_subtree,
                       .subtree_count = sort->subtree_ends[part] - first_subtree,
                       .tiled_fronts = sort->tiled_fronts + first_tiled,
                       .level_starts = sort->level_starts};
    for (int64_t slot = 0; slot < sort->tiled_ends[part] - first_tiled; slot++) {
        int32_t index = own.tiled_fronts[slot];
        own.level_count +=
            slot == 0 || sort->level_of[index] != sort->level_of[own.tiled_fronts[slot - 1]];
        own.level_starts[own.level_count] = slot + 1;
        lr_count_tasks(&sort->tree->fronts[index], tile, &own);
    }
    return own;
}

static linrail_status list_parts(lr_pool *pool, const sorter *sort, const lr_front_shape *shape,
                                 double slice_flops, lr_schedule *whole, lr_parts *parts) {
    int64_t listed = 0;
    for (int32_t index = 0; index < parts->count; index++) {
        lr_part *part = &parts->list[index];
        if (part->is_banded)
            continue;
        lr_schedule own = schedule_of(sort, index, shape->tile);
        LR_TRY(lr_list_tasks(pool, shape, slice_flops, sort->tree, &own));
        part->first_subtree = own.subtrees - sort->subtrees;
        part->first_task = listed;
        part->slices = own.slices;
        part->slice_count = own.slice_count;
        memcpy(whole->factor_tasks + listed, own.factor_tasks,
               sizeof(lr_tile_task) * own.factor_count);
        listed += own.factor_count;
        lr_free(pool->context, own.factor_tasks);
        lr_free(pool->context, own.forward_tasks);
        lr_free(pool->context, own.backward_tasks);
    }
    memcpy(whole->subtrees, sort->subtrees, sizeof(lr_subtree) * whole->subtree_count);
    return LINRAIL_OK;
}

linrail_status lr_list_parts(lr_pool *pool, const lr_front_shape *shape, double slice_flops,
                             const lr_front_tree *tree, lr_schedule *schedule, lr_parts *parts) {
    lr_pool scratch = {.context = pool->context};
    sorter sort = {.tree = tree, .whole = schedule};
    sort.part_of = LR_NEW(&scratch, int32_t, tree->front_count);
    sort.level_of = LR_NEW(&scratch, int32_t, tree->front_count);
    sort.subtrees = LR_NEW(&scratch, lr_subtree, schedule->subtree_count);
    sort.tiled_fronts = LR_NEW(&scratch, int32_t, tree->front_count);
    sort.subtree_ends = LR_ZEROS(&scratch, int64_t, (int64_t)parts->count + 1);
    sort.tiled_ends = LR_ZEROS(&scratch, int64_t, (int64_t)parts->count + 1);
    sort.level_starts = LR_ZEROS(&scratch, int64_t, (int64_t)schedule->level_count + 1);
    linrail_status status = LINRAIL_OUT_OF_MEMORY;
    if (!scratch.failed) {
        sort_by_part(&sort, parts);
        status = list_parts(pool, &sort, shape, slice_flops, schedule, parts);
    }
    lr_pool_release(&scratch);
    return status;
}
