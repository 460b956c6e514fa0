/* Splits the fronts into subtrees and levels, and gives each its memory. */
#include <math.h>

#include "base/context.h"
#include "base/sort.h"
#include "direct/schedule.h"

enum {
    NONE = -1,
    SUBTREES_PER_UNIT = 8
};

typedef struct front_role {
    double work;      /* of its subtree */
    double path_work; /* along the heaviest path down from it */
    int64_t entries;  /* in its subtree's panels */
    int32_t depth;
    bool is_tiled;
} front_role;

typedef struct placer {
    const lr_front_shape *shape;
    lr_front_tree *tree;
    lr_schedule *schedule;
    front_role *roles;
    int64_t most_thin_entries;
} placer;

/* A front joins a subtree while that is light, or so thin that sharing it out would gain little. */
static void choose_tiled_fronts(const placer *place, int64_t units) {
    const lr_front_shape *shape = place->shape;
    const lr_front_tree *tree = place->tree;
    double total = tree->executed_flops + shape->front_cost * tree->front_count;
    double light = total / (double)(SUBTREES_PER_UNIT * units);
    light = fmax(shape->least_subtree_work, fmin(light, shape->most_subtree_work));
    for (int32_t index = 0; index < tree->front_count; index++) {
        lr_front *front = &tree->fronts[index];
        front->first_counter = 0;
        front->awaited_tiles = 0;
        front_role *role = &place->roles[index];
        double work = lr_front_flops(front->pivots, front->updates) + shape->front_cost;
        int32_t rows = front->pivots + front->updates;
        role->work += work;
        role->path_work += work;
        role->entries += (int64_t)rows * front->pivots;
        bool is_thin = rows <= shape->tile && role->work <= 1.5 * role->path_work &&
                       role->entries <= place->most_thin_entries;
        role->is_tiled |= rows > shape->subtree_rows || (role->work > light && !is_thin);
        if (front->parent == NONE)
            continue;
        front_role *parent = &place->roles[front->parent];
        parent->work += role->work;
        parent->entries += role->entries;
        parent->path_work = fmax(parent->path_work, role->path_work);
        parent->is_tiled |= role->is_tiled;
    }
}

static bool is_subtree_root(const placer *place, int32_t index) {
    int32_t parent = place->tree->fronts[index].parent;
    return !place->roles[index].is_tiled && (parent == NONE || place->roles[parent].is_tiled);
}

static void find_depths(const placer *place) {
    lr_schedule *schedule = place->schedule;
    for (int32_t index = place->tree->front_count - 1; index >= 0; index--) {
        int32_t parent = place->tree->fronts[index].parent;
        front_role *role = &place->roles[index];
        role->depth = parent == NONE ? 0 : place->roles[parent].depth + 1;
        schedule->subtree_count += is_subtree_root(place, index);
        if (role->is_tiled)
            schedule->level_count = (int32_t)lr_max(schedule->level_count, role->depth + 1);
    }
}

static int64_t update_entries(const placer *place, const lr_front *front) {
    return lr_update_entries(front->updates, place->shape->tile);
}

/* Within a subtree, updates of even and of odd depth are two stacks. A parent then never lies on
 * top of its children, and nothing has to be moved. */
static void stack_updates(const placer *place, lr_subtree subtree) {
    lr_front *fronts = place->tree->fronts;
    int64_t top[2] = {0, 0};
    int64_t peak[2] = {0, 0};
    for (int32_t index = subtree.first; index < subtree.root; index++) {
        lr_front *front = &fronts[index];
        int side = place->roles[index].depth % 2;
        front->update = top[side];
        top[side] += update_entries(place, front);
        peak[side] = lr_max(peak[side], top[side]);
        if (front->child_count > 0)
            top[1 - side] = fronts[place->tree->children[front->first_child]].update;
    }
    for (int32_t index = subtree.first; index < subtree.root; index++)
        fronts[index].update += place->roles[index].depth % 2 ? peak[0] : 0;
    lr_schedule *schedule = place->schedule;
    schedule->scratch_entries = lr_max(schedule->scratch_entries, peak[0] + peak[1]);
    fronts[subtree.root].update = schedule->update_entries;
    schedule->update_entries += update_entries(place, &fronts[subtree.root]);
}

/* Subtrees within a factor of two in work stay in postorder, which keeps neighbors together. */
static void list_subtrees(const placer *place) {
    enum {
        CLASSES = 64
    };
    int64_t starts[CLASSES + 1] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t index = 0; index < place->tree->front_count; index++) {
            if (!is_subtree_root(place, index))
                continue;
            int64_t slot = starts[lr_max(0, CLASSES - 1 - ilogb(place->roles[index].work))]++;
            lr_subtree subtree = {place->tree->first_descendant[index], index};
            if (pass == 1) {
                place->schedule->subtrees[slot] = subtree;
                stack_updates(place, subtree);
            }
        }
        lr_counts_to_starts(starts, CLASSES);
    }
}

static void list_levels(const placer *place) {
    lr_schedule *schedule = place->schedule;
    int64_t *starts = schedule->level_starts;
    int32_t deepest = schedule->level_count - 1;
    for (int32_t index = 0; index < place->tree->front_count; index++)
        if (place->roles[index].is_tiled)
            starts[deepest - place->roles[index].depth]++;
    for (int32_t level = 1; level <= schedule->level_count; level++)
        starts[level] += starts[level - 1];
    for (int32_t index = place->tree->front_count - 1; index >= 0; index--)
        if (place->roles[index].is_tiled)
            schedule->tiled_fronts[--starts[deepest - place->roles[index].depth]] = index;
}

/* Successive levels fill one region from opposite ends. */
static void place_level_updates(const placer *place) {
    lr_schedule *schedule = place->schedule;
    lr_front *fronts = place->tree->fronts;
    int64_t region = 0;
    int64_t previous = 0;
    for (int32_t level = 0; level < schedule->level_count; level++) {
        int64_t used = 0;
        for (int64_t slot = schedule->level_starts[level]; slot < schedule->level_starts[level + 1];
             slot++) {
            lr_front *front = &fronts[schedule->tiled_fronts[slot]];
            front->update = used;
            used += lr_round_up(update_entries(place, front), place->shape->alignment);
        }
        region = lr_max(region, previous + used);
        previous = used;
    }
    for (int64_t slot = 0; slot < schedule->level_starts[schedule->level_count]; slot++) {
        int32_t index = schedule->tiled_fronts[slot];
        lr_front *front = &fronts[index];
        if (place->roles[index].depth % 2)
            front->update = region - front->update - update_entries(place, front);
        front->update += schedule->update_entries;
    }
    schedule->update_entries += region;
}

void lr_count_tasks(const lr_front *front, int32_t tile, lr_schedule *schedule) {
    int64_t rows = lr_tile_rows(front, tile);
    schedule->factor_count += rows * (rows + 1) / 2;
    schedule->forward_count += rows;
    schedule->backward_count += lr_pivot_tiles(front, tile);
}

static void count_tiles(const placer *place, lr_front *front) {
    lr_schedule *schedule = place->schedule;
    int32_t tile = place->shape->tile;
    int64_t rows = lr_tile_rows(front, tile);
    front->first_link = schedule->link_count;
    front->first_counter = (int32_t)schedule->counter_count;
    schedule->link_count += rows * front->child_count;
    schedule->counter_count += lr_counter_count(front, tile);
    lr_count_tasks(front, tile, schedule);
    if (front->parent != NONE)
        place->tree->fronts[front->parent].awaited_tiles +=
            (int32_t)rows - lr_pivot_tiles(front, tile);
}

static void place_panels(const placer *place) {
    lr_schedule *schedule = place->schedule;
    for (int32_t index = 0; index < place->tree->front_count; index++) {
        lr_front *front = &place->tree->fronts[index];
        bool is_tiled = place->roles[index].is_tiled;
        int64_t alignment = is_tiled ? place->shape->alignment : 1;
        front->gap = (int32_t)lr_round_up(front->pivots, alignment) - front->pivots;
        front->stride =
            front->pivots + front->gap + (int32_t)lr_round_up(front->updates, alignment);
        front->panel = lr_round_up(schedule->panel_entries, alignment);
        schedule->panel_entries = front->panel + (int64_t)front->stride * front->pivots;
        schedule->read_entries +=
            front->pivots * (2 * (int64_t)front->updates + front->pivots + 1) / 2;
        if (is_tiled)
            count_tiles(place, front);
    }
    schedule->panel_entries = lr_round_up(schedule->panel_entries, place->shape->alignment);
}

static linrail_status place_all(lr_pool *pool, const placer *place, int64_t units) {
    lr_schedule *schedule = place->schedule;
    choose_tiled_fronts(place, units);
    find_depths(place);
    schedule->subtrees = LR_NEW(pool, lr_subtree, schedule->subtree_count);
    schedule->tiled_fronts = LR_NEW(pool, int32_t, place->tree->front_count);
    schedule->level_starts = LR_ZEROS(pool, int64_t, schedule->level_count + 1);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    schedule->workers =
        (int32_t)lr_min(schedule->subtree_count, units * place->shape->workers_per_unit);
    list_subtrees(place);
    list_levels(place);
    place_level_updates(place);
    place_panels(place);
    return LINRAIL_OK;
}

linrail_status lr_place_fronts_finely(lr_pool *pool, const lr_front_shape *shape, int64_t units,
                                      int64_t most_thin_entries, lr_front_tree *tree,
                                      lr_schedule *schedule) {
    *schedule = (lr_schedule){.counter_count = LR_TICKET_COUNTERS};
    placer place = {shape, tree, schedule, LR_ZEROS(pool, front_role, tree->front_count),
                    most_thin_entries};
    if (!place.roles)
        return LINRAIL_OUT_OF_MEMORY;
    linrail_status status = place_all(pool, &place, units);
    lr_free(pool->context, place.roles);
    return status;
}

linrail_status lr_place_fronts(lr_pool *pool, const lr_front_shape *shape, int64_t units,
                               lr_front_tree *tree, lr_schedule *schedule) {
    return lr_place_fronts_finely(pool, shape, units, INT64_MAX, tree, schedule);
}
