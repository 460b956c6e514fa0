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
    int64_t read_entries; /* those on and below the diagonals, which one sweep reads */
    int64_t update_entries;
    int64_t scratch_entries; /* for each worker */
    int64_t counter_count;
    int64_t link_count;
    int32_t workers;

    int32_t *tiled_fronts; /* by level */
    int64_t *level_starts;
    int32_t level_count;
} lr_schedule;

/* Once it is placed. */
static inline bool lr_is_tiled(const lr_front *front) {
    return front->first_counter >= LR_TICKET_COUNTERS;
}

/* Adds a tiled front's tasks to the schedule's three counts. */
void lr_count_tasks(const lr_front *front, int32_t tile, lr_schedule *schedule);

/* Chooses subtrees and levels for `units` cores or multiprocessors, fills in the fronts' places and
 * counts the tasks. This is enough to know the memory. */
linrail_status lr_place_fronts(lr_pool *pool, const lr_front_shape *shape, int64_t units,
                               lr_front_tree *tree, lr_schedule *schedule);

/* The same, with a limit on the panels of a long thin subtree. Either may follow the other. */
linrail_status lr_place_fronts_finely(lr_pool *pool, const lr_front_shape *shape, int64_t units,
                                      int64_t most_thin_entries, lr_front_tree *tree,
                                      lr_schedule *schedule);

/* Lists the tasks, and cuts them into slices of about `slice_flops`. */
linrail_status lr_list_tasks(lr_pool *pool, const lr_front_shape *shape, double slice_flops,
                             const lr_front_tree *tree, lr_schedule *schedule);

#endif
