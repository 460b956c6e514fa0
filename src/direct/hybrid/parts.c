#include "direct/hybrid/parts.h"

#include "base/context.h"

enum {
    NONE = -1
};

typedef struct cutter {
    const lr_front_shape *shape;
    lr_front_tree *tree;
    lr_part_sizes most;
    lr_parts *parts;
    int32_t *depths;
    int64_t *level_sums; /* by depth, of the tiled fronts' updates that stay within the part */
} cutter;

static int64_t update_entries(const cutter *cut, int32_t index) {
    return lr_update_entries(cut->tree->fronts[index].updates, cut->shape->tile);
}

static bool is_tiled(const cutter *cut, int32_t index) {
    return lr_is_tiled(&cut->tree->fronts[index]);
}

lr_part_sizes lr_least_part_sizes(const lr_front_tree *tree, const lr_schedule *schedule,
                                  const lr_front_shape *shape) {
    lr_part_sizes least = {0};
    for (int64_t slot = 0; slot < schedule->subtree_count; slot++) {
        const lr_front *root = &tree->fronts[schedule->subtrees[slot].root];
        const lr_front *first = &tree->fronts[schedule->subtrees[slot].first];
        least.slot = lr_max(least.slot, lr_slot_entries(first, root, shape->alignment));
        least.work = lr_max(least.work, lr_update_entries(root->updates, shape->tile));
    }
    for (const lr_front *front = tree->fronts; front < tree->fronts + tree->front_count; front++)
        if (lr_is_tiled(front))
            least.slot = lr_max(least.slot, (int64_t)front->stride * shape->tile);
    return least;
}

/* Parts never split a subtree. This is the root of the one that starts here, or a tiled front. */
static int32_t last_of_unit(const cutter *cut, int32_t first) {
    const lr_front *fronts = cut->tree->fronts;
    int32_t last = first;
    while (fronts[last].parent != NONE && !is_tiled(cut, fronts[last].parent))
        last = fronts[last].parent;
    return last;
}

/* The part with one more unit, and what that adds to the level of the unit's children. */
static lr_part extended(const cutter *cut, lr_part part, int64_t *level_growth) {
    int32_t last = last_of_unit(cut, part.end);
    const lr_front *front = &cut->tree->fronts[last];
    part.end = last + 1;
    part.pushed += update_entries(cut, last);
    *level_growth = 0;
    for (int32_t slot = 0; lr_is_tiled(front) && slot < front->child_count; slot++) {
        int32_t child = cut->tree->children[front->first_child + slot];
        int64_t entries = update_entries(cut, child);
        if (child < part.first) {
            part.bottom -= entries;
            continue;
        }
        part.pushed -= entries;
        *(is_tiled(cut, child) ? level_growth : &part.subtree_updates) += entries;
    }
    const int64_t *sums = cut->level_sums + cut->depths[last];
    int64_t two_levels = sums[1] + *level_growth + lr_max(sums[0], sums[2]);
    part.level_updates = lr_max(part.level_updates, two_levels);
    return part;
}

static lr_part_sizes sizes_of(const cutter *cut, const lr_part *part) {
    const lr_front *fronts = cut->tree->fronts;
    return (lr_part_sizes){.slot = lr_slot_entries(&fronts[part->first], &fronts[part->end - 1],
                                                   cut->shape->alignment),
                           .work = lr_popped_from_host(part, cut->most.stack) + part->pushed +
                                   part->subtree_updates + part->level_updates};
}

static void clear_level_sums(const cutter *cut, const lr_part *part) {
    for (int32_t index = part->first; index < part->end; index++)
        cut->level_sums[cut->depths[index]] = 0;
}

static lr_part longest_part(const cutter *cut, int32_t first, int64_t top) {
    lr_part part = {.first = first, .end = first, .bottom = top, .top = top};
    while (part.end < cut->tree->front_count && !part.is_banded) {
        int64_t level_growth = 0;
        lr_part longer = extended(cut, part, &level_growth);
        lr_part_sizes sizes = sizes_of(cut, &longer);
        longer.is_banded = sizes.slot > cut->most.slot || sizes.work > cut->most.work;
        if (longer.is_banded && part.end > first)
            break;
        part = longer;
        cut->level_sums[cut->depths[part.end - 1] + 1] += level_growth;
    }
    clear_level_sums(cut, &part);
    return part;
}

/* A banded front writes its update above its children's, and then moves it down. */
static void count_memory(const cutter *cut, const lr_part *part) {
    lr_parts *parts = cut->parts;
    lr_part_sizes sizes =
        part->is_banded ? (lr_part_sizes){.slot = cut->most.slot} : sizes_of(cut, part);
    int64_t height = (part->is_banded ? part->top : part->bottom) + part->pushed;
    parts->highest_stack = lr_max(parts->highest_stack, height);
    parts->sizes.slot = lr_max(parts->sizes.slot, sizes.slot);
    parts->sizes.work = lr_max(parts->sizes.work, sizes.work);
    parts->sizes.stack = lr_min(cut->most.stack, parts->highest_stack);
}

/* Successive levels fill one region from opposite ends. */
static int64_t place_in_level(const cutter *cut, const lr_part *part, int32_t index) {
    int64_t *used = &cut->level_sums[cut->depths[index]];
    int64_t before = *used;
    *used += update_entries(cut, index);
    return cut->depths[index] % 2 ? part->level_updates - *used : before;
}

static void place_updates(const cutter *cut, const lr_part *part) {
    int64_t *passed = cut->parts->passed_updates;
    int64_t stack = cut->parts->sizes.stack;
    int64_t first_pushed = stack + lr_popped_from_host(part, stack);
    int64_t first_in_levels = first_pushed + part->pushed + part->subtree_updates;
    int64_t next_of_subtree = first_pushed + part->pushed;
    int64_t pushed = 0;
    for (int32_t index = part->first; index < part->end; index++) {
        lr_front *front = &cut->tree->fronts[index];
        if (front->parent == NONE || front->parent >= part->end) {
            front->update = first_pushed + pushed;
            passed[index] = part->bottom + pushed;
            pushed += update_entries(cut, index);
            continue;
        }
        if (lr_is_tiled(front)) {
            front->update = first_in_levels + place_in_level(cut, part, index);
        } else if (is_tiled(cut, front->parent)) {
            front->update = next_of_subtree;
            next_of_subtree += update_entries(cut, index);
        }
        passed[index] = front->update;
    }
    clear_level_sums(cut, part);
}

/* What comes from the host goes right after the device's stack, so an update may straddle both. */
static void place_popped(const cutter *cut, const lr_part *part) {
    int64_t left_on_host = lr_max(0, part->bottom - cut->parts->sizes.stack);
    const lr_front *first = &cut->tree->fronts[part->first];
    const lr_front *last = &cut->tree->fronts[part->end - 1];
    for (int32_t slot = first->first_child; slot < last->first_child + last->child_count; slot++)
        if (cut->tree->children[slot] < part->first)
            cut->parts->passed_updates[cut->tree->children[slot]] -= left_on_host;
}

static linrail_status append(lr_pool *pool, lr_parts *parts, const lr_part *part) {
    bool is_full = (parts->count & (parts->count - 1)) == 0;
    if (is_full) {
        lr_part *longer = LR_NEW(pool, lr_part, lr_max(1, 2 * (int64_t)parts->count));
        if (!longer)
            return LINRAIL_OUT_OF_MEMORY;
        for (int32_t index = 0; index < parts->count; index++)
            longer[index] = parts->list[index];
        lr_free(pool->context, parts->list);
        parts->list = longer;
    }
    parts->list[parts->count++] = *part;
    return LINRAIL_OK;
}

static linrail_status cut_all(lr_pool *pool, const cutter *cut) {
    lr_parts *parts = cut->parts;
    for (int32_t index = cut->tree->front_count - 1; index >= 0; index--) {
        int32_t parent = cut->tree->fronts[index].parent;
        cut->depths[index] = parent == NONE ? 0 : cut->depths[parent] + 1;
    }
    for (lr_part part = {0}; part.end < cut->tree->front_count;) {
        part = longest_part(cut, part.end, part.bottom + part.pushed);
        count_memory(cut, &part);
        LR_TRY(append(pool, parts, &part));
    }
    for (int32_t index = 0; index < parts->count; index++) {
        place_updates(cut, &parts->list[index]);
        if (!parts->list[index].is_banded)
            place_popped(cut, &parts->list[index]);
    }
    return LINRAIL_OK;
}

linrail_status lr_cut_parts(lr_pool *pool, const lr_front_shape *shape, lr_part_sizes most,
                            lr_front_tree *tree, lr_parts *parts) {
    lr_pool scratch = {.context = pool->context};
    *parts = (lr_parts){.passed_updates = LR_NEW(pool, int64_t, tree->front_count)};
    cutter cut = {shape,
                  tree,
                  most,
                  parts,
                  LR_NEW(&scratch, int32_t, tree->front_count),
                  LR_ZEROS(&scratch, int64_t, (int64_t)tree->front_count + 2)};
    linrail_status status =
        pool->failed || scratch.failed ? LINRAIL_OUT_OF_MEMORY : cut_all(pool, &cut);
    lr_pool_release(&scratch);
    return status;
}
