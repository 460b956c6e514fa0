/* Lists the tile tasks so that each follows all that it waits for, and as far behind as it can:
 * a level's fronts advance side by side, one tile column at a time. */
#include "base/context.h"
#include "base/sort.h"
#include "direct/schedule.h"

enum {
    STRIP_TILES = 8 /* update tiles go in strips of this width, whose operands stay in cache */
};

typedef struct lister {
    const lr_front *fronts;
    lr_schedule *schedule;
    int32_t tile;
    double slice_flops;
    lr_slice slice; /* in the making */
    lr_tile_task *forward;
    lr_tile_task *backward; /* filled from its end */
} lister;

static void close_slice(lister *list) {
    lr_slice *slice = &list->slice;
    if (slice->end > slice->first)
        list->schedule->slices[list->schedule->slice_count++] = *slice;
    slice->first = slice->end;
    slice->flops = 0;
}

static void extend_slice(lister *list, double flops) {
    list->slice.end++;
    list->slice.flops += flops;
    if (list->slice.flops >= list->slice_flops)
        close_slice(list);
}

static void slice_subtrees(lister *list) {
    list->slice = (lr_slice){.is_subtrees = true};
    for (int64_t slot = 0; slot < list->schedule->subtree_count; slot++) {
        lr_subtree subtree = list->schedule->subtrees[slot];
        double flops = 0;
        for (int32_t index = subtree.first; index <= subtree.root; index++)
            flops += lr_front_flops(list->fronts[index].pivots, list->fronts[index].updates);
        extend_slice(list, flops);
    }
    close_slice(list);
    list->slice = (lr_slice){.is_subtrees = false};
}

static lr_tile_task tile_task(int32_t front, int32_t row, int32_t column) {
    return (lr_tile_task){front, (uint16_t)row, (uint16_t)column};
}

/* A task is charged no more than its true flops, so that the number of slices has a bound. */
static void add_factor_task(lister *list, int32_t index, int32_t row, int32_t column) {
    const lr_front *front = &list->fronts[index];
    lr_span rows = lr_tile_span(front, list->tile, row);
    lr_span columns = lr_tile_span(front, list->tile, column);
    double products =
        (double)rows.count * columns.count * (double)lr_min(columns.first, front->pivots);
    list->schedule->factor_tasks[list->slice.end] = tile_task(index, row, column);
    extend_slice(list, row == column ? products : 2 * products);
}

static void list_update_tiles(lister *list, int32_t index) {
    const lr_front *front = &list->fronts[index];
    int32_t first = lr_pivot_tiles(front, list->tile);
    int32_t rows = lr_tile_rows(front, list->tile);
    for (int32_t strip = first; strip < rows; strip += STRIP_TILES)
        for (int32_t row = strip; row < rows; row++)
            for (int32_t column = strip; column <= row && column < strip + STRIP_TILES; column++)
                add_factor_task(list, index, row, column);
    for (int32_t row = first; row < rows; row++)
        *list->forward++ = tile_task(index, row, 0);
}

static int32_t key_front(int64_t key) {
    return (int32_t)(key & INT32_MAX);
}

/* `keys` holds the level's fronts that have this tile column among their pivots. */
static void list_tile_column(lister *list, const int64_t *keys, int64_t count, int32_t column) {
    for (int64_t slot = 0; slot < count; slot++) {
        int32_t index = key_front(keys[slot]);
        add_factor_task(list, index, column, column);
        *list->forward++ = tile_task(index, column, 0);
        *--list->backward = tile_task(index, column, 0);
    }
    for (int64_t slot = 0; slot < count; slot++) {
        int32_t index = key_front(keys[slot]);
        int32_t rows = lr_tile_rows(&list->fronts[index], list->tile);
        for (int32_t row = column + 1; row < rows; row++)
            add_factor_task(list, index, row, column);
    }
}

static void list_level(lister *list, int32_t level, int64_t *keys) {
    const int32_t *members = list->schedule->tiled_fronts + list->schedule->level_starts[level];
    int64_t count = list->schedule->level_starts[level + 1] - list->schedule->level_starts[level];
    for (int64_t slot = 0; slot < count; slot++) {
        int64_t narrowness = INT32_MAX - lr_pivot_tiles(&list->fronts[members[slot]], list->tile);
        keys[slot] = narrowness << 32 | members[slot];
    }
    lr_sort(keys, count);
    int64_t active = count;
    for (int32_t column = 0; active > 0; column++) {
        list_tile_column(list, keys, active, column);
        while (active > 0 &&
               lr_pivot_tiles(&list->fronts[key_front(keys[active - 1])], list->tile) == column + 1)
            active--;
    }
    for (int64_t slot = count - 1; slot >= 0; slot--)
        list_update_tiles(list, key_front(keys[slot]));
    close_slice(list);
}

linrail_status lr_list_tasks(lr_pool *pool, const lr_front_shape *shape, double slice_flops,
                             const lr_front_tree *tree, lr_schedule *schedule) {
    int64_t most_slices = (int64_t)(tree->executed_flops / slice_flops) + schedule->level_count + 2;
    schedule->slices = LR_NEW(pool, lr_slice, most_slices);
    schedule->factor_tasks = LR_NEW(pool, lr_tile_task, schedule->factor_count);
    schedule->forward_tasks = LR_NEW(pool, lr_tile_task, schedule->forward_count);
    schedule->backward_tasks = LR_NEW(pool, lr_tile_task, schedule->backward_count);
    int64_t *keys = LR_NEW(pool, int64_t, schedule->level_starts[schedule->level_count]);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    lister list = {.fronts = tree->fronts,
                   .schedule = schedule,
                   .tile = shape->tile,
                   .slice_flops = slice_flops,
                   .forward = schedule->forward_tasks,
                   .backward = schedule->backward_tasks + schedule->backward_count};
    slice_subtrees(&list);
    for (int32_t level = 0; level < schedule->level_count; level++)
        list_level(&list, level, keys);
    lr_free(pool->context, keys);
    return LINRAIL_OK;
}
