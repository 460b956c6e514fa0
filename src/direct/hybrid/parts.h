/* Cuts a scheduled tree into parts that pass through a small device one after another.
 *
 * A part is a run of fronts in postorder, so its panels are one run of all panels, and the updates
 * that it takes from earlier parts are the top of a stack. The device has two slots for panels, and
 * its `updates` are the bottom of that stack followed by one part's work space. The rest of the
 * stack lies on the host. Sizes count the values of one half. */
#ifndef LR_DIRECT_HYBRID_PARTS_H
#define LR_DIRECT_HYBRID_PARTS_H

#include "direct/schedule.h"

typedef struct lr_part_sizes {
    int64_t slot;
    int64_t work;
    int64_t stack;
} lr_part_sizes;

typedef struct lr_part {
    int32_t first;
    int32_t end;
    bool is_banded; /* one front that is too large for the device */
    /* It pops the stack's entries [bottom, top), and then pushes `pushed`. */
    int64_t bottom;
    int64_t top;
    int64_t pushed;
    /* The work space holds what was popped from the host, the updates to push, and then these. */
    int64_t subtree_updates;
    int64_t level_updates;

    int64_t first_subtree;
    int64_t first_task;
    const lr_slice *slices;
    int64_t slice_count;
} lr_part;

typedef struct lr_parts {
    lr_part *list;
    int32_t count;
    lr_part_sizes sizes;     /* of the device's memory, as far as it is used */
    int64_t highest_stack;   /* on the device and the host together */
    int64_t *passed_updates; /* see lr_factors; for a banded parent, places on the stack */
} lr_parts;

/* With smaller sizes than these some front cannot be factored. */
lr_part_sizes lr_least_part_sizes(const lr_front_tree *tree, const lr_schedule *schedule,
                                  const lr_front_shape *shape);

/* Makes each part as long as the sizes allow, and moves the fronts' updates to suit. */
linrail_status lr_cut_parts(lr_pool *pool, const lr_front_shape *shape, lr_part_sizes most,
                            lr_front_tree *tree, lr_parts *parts);

/* Rearranges a listed schedule's subtrees and factor tasks part by part, and slices them. */
linrail_status lr_list_parts(lr_pool *pool, const lr_front_shape *shape, double slice_flops,
                             const lr_front_tree *tree, lr_schedule *schedule, lr_parts *parts);

/* How much of what the part pops lies on the host. */
static inline int64_t lr_popped_from_host(const lr_part *part, int64_t device_stack) {
    return lr_max(0, part->top - lr_max(part->bottom, device_stack));
}

/* A slot starts at an aligned panel entry, so that the tiled fronts stay aligned. */
static inline int64_t lr_first_slot_entry(const lr_front *first, int32_t alignment) {
    return first->panel - first->panel % alignment;
}

static inline int64_t lr_panel_end(const lr_front *front) {
    return front->panel + (int64_t)front->stride * front->pivots;
}

static inline int64_t lr_slot_entries(const lr_front *first, const lr_front *last,
                                      int32_t alignment) {
    return lr_round_up(lr_panel_end(last) - lr_first_slot_entry(first, alignment), alignment);
}

#endif
