/* The order of work on a tree of fronts, and the place of everything in memory.
 *
 * Subtrees come first. The tiled fronts then go by depth, the deepest level first, so an update
 * matrix lives for one level and two regions of memory serve all of them in turn. */
#ifndef LR_DIRECT_SCHEDULE_H
#define LR_DIRECT_SCHEDULE_H

#include "direct/fronts.h"

/* A part of the subtrees or of one level's tiles, short enough to report progress after. */
typedef struct lr_slice {
    bool is_subtrees;
    int64_t first;
    int64_t end;
    double flops;
} lr_slice;

typedef struct lr_schedule {
    lr_subtree *subtrees; /* the most work first */
    lr_tile_task *factor_tasks;
    lr_tile_task *forward_tasks;
    lr_tile_task *backward_tasks;
    lr_slice *slices;
    int64_t subtree_count;
    int64_t factor_count;
    int64_t forward_count;
    int64_t backward_count;
    int64_t slice_count;
    int64_t panel_entries;
    int64_t update_entries;
    int64_t scratch_entries; /* for each worker */
    int64_t counter_count;
    int64_t link_count;
    int32_t workers;

    int32_t *tiled_fronts; /* by level */
    int64_t *level_starts;
    int32_t level_count;
} lr_schedule;

/* Chooses subtrees and levels for `units` cores or multiprocessors, fills in the fronts' places and
 * counts the tasks. This is enough to know the memory. */
linrail_status lr_place_fronts(lr_pool *pool, const lr_front_shape *shape, int64_t units,
                               lr_front_tree *tree, lr_schedule *schedule);

/* Lists the tasks, and cuts them into slices of about `slice_flops`. */
linrail_status lr_list_tasks(lr_pool *pool, const lr_front_shape *shape, double slice_flops,
                             const lr_front_tree *tree, lr_schedule *schedule);

#endif
