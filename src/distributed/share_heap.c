/* Places a rank's bands and slots in the memory of updates that have died.
 *
 * The heap starts as the pieces' updates, of which the stumps' live on until their parents are
 * assembled. So does a band of updates. A band of pivots stays, and a slot lasts for its level. */
#include <string.h>

#include "distributed/share.h"

enum {
    ALIGNMENT = 256,
    SEARCHED_GAPS = 1024 /* the last ones, since a deep top leaves slivers at every level */
};

typedef struct extent {
    int64_t start;
    int64_t end;
} extent;

typedef struct heap {
    lr_share *share;
    extent *gaps; /* ascending, and the last has no end */
    int64_t count;
} heap;

/* The first gap that ends at `offset` or beyond. */
static int64_t gap_reaching(const heap *memory, int64_t offset) {
    int64_t low = 0;
    int64_t high = memory->count - 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (memory->gaps[middle].end < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert_gap(heap *memory, int64_t index, extent gap) {
    memmove(memory->gaps + index + 1, memory->gaps + index, sizeof gap * (memory->count - index));
    memory->gaps[index] = gap;
    memory->count++;
}

static void remove_gap(heap *memory, int64_t index) {
    memory->count--;
    memmove(memory->gaps + index, memory->gaps + index + 1,
            sizeof *memory->gaps * (memory->count - index));
}

static void claim(heap *memory, extent block) {
    int64_t index = gap_reaching(memory, block.end);
    extent before = {memory->gaps[index].start, block.start};
    memory->gaps[index].start = block.end;
    if (memory->gaps[index].end == block.end)
        remove_gap(memory, index);
    if (before.end > before.start)
        insert_gap(memory, index, before);
    memory->share->heap_bytes = lr_max(memory->share->heap_bytes, block.end);
}

static void give_back(heap *memory, extent block) {
    int64_t index = gap_reaching(memory, block.start);
    if (memory->gaps[index].end == block.start) {
        block.start = memory->gaps[index].start;
        remove_gap(memory, index);
    }
    if (memory->gaps[index].start == block.end)
        memory->gaps[index].start = block.start;
    else
        insert_gap(memory, index, block);
}

/* From the smallest gap that is large enough. */
static int64_t take(heap *memory, int64_t bytes) {
    const extent *best = &memory->gaps[memory->count - 1];
    const extent *first = memory->gaps + lr_max(0, memory->count - SEARCHED_GAPS);
    for (const extent *gap = first; gap < memory->gaps + memory->count; gap++)
        if (lr_round_up(gap->start, ALIGNMENT) + bytes <= gap->end &&
            gap->end - gap->start < best->end - best->start)
            best = gap;
    int64_t start = lr_round_up(best->start, ALIGNMENT);
    claim(memory, (extent){start, start + bytes});
    return start;
}

static void visit_stumps(heap *memory, int32_t first_node, int32_t end_node,
                         void (*visit)(heap *memory, extent block)) {
    const lr_share *share = memory->share;
    for (int32_t index = first_node; index < end_node; index++) {
        const lr_node *node = &share->mapping.nodes[index];
        if (node->owner != share->team->rank)
            continue;
        const lr_front *front = &share->tree.fronts[node->local_front];
        int64_t entries = lr_update_entries(front->updates, share->mapping.sizes.tile);
        for (int half = 0; half < lr_update_halves(share->brief.kind); half++) {
            int64_t first = front->update + half * share->schedule.update_entries;
            visit(memory, (extent){first * lr_entry_bytes(share),
                                   (first + entries) * lr_entry_bytes(share)});
        }
    }
}

/* No run of a child's update is longer. */
static int64_t longest_run(const lr_share *share, const lr_node *child) {
    int64_t rows = lr_round_up(child->front.updates, share->kernels->shape.alignment);
    int64_t column_bytes = rows * lr_entry_bytes(share);
    return lr_max(column_bytes, lr_min(lr_run_bytes(share), rows * column_bytes));
}

/* Two slots let one run arrive while another is added. */
static lr_slots size_slots(const lr_share *share, const lr_level *level) {
    const lr_mapping *mapping = &share->mapping;
    lr_slots slots = {0};
    int32_t received = 0;
    for (int32_t turn = level->first_turn; turn < level[1].first_turn; turn++) {
        int32_t band = mapping->turns[turn];
        if (lr_owns_band(share, band) || !lr_takes_turn(share, band))
            continue;
        slots.bytes = lr_max(slots.bytes, lr_band_bytes(share, band));
        received++;
    }
    for (int32_t index = level->first_node; index < level[1].first_node; index++) {
        const lr_front *front = &mapping->nodes[index].front;
        if (share->node_states[index].last_own_band == LR_NOBODY)
            continue;
        for (int32_t slot = 0; slot < front->child_count; slot++) {
            int64_t half_bytes = longest_run(share, &mapping->nodes[front->first_child + slot]);
            slots.bytes = lr_max(slots.bytes, lr_update_halves(share->brief.kind) * half_bytes);
        }
    }
    slots.count = slots.bytes > 0 ? (int32_t)lr_max(2, lr_min(received, LR_MOST_SLOTS)) : 0;
    return slots;
}

static void free_updates(heap *memory, const lr_level *level) {
    const lr_share *share = memory->share;
    visit_stumps(memory, level->first_node, level[1].first_node, give_back);
    for (int32_t band = level->first_band; band < level[1].first_band; band++) {
        int64_t start = share->band_offsets[band];
        if (lr_owns_band(share, band) && !lr_holds_pivots(&share->mapping, band))
            give_back(memory, (extent){start, start + lr_band_bytes(share, band)});
    }
}

static void place_level(heap *memory, int32_t index) {
    lr_share *share = memory->share;
    const lr_level *level = &share->mapping.levels[index];
    lr_slots *slots = &share->slots[index];
    for (int32_t band = level->first_band; band < level[1].first_band; band++)
        if (lr_owns_band(share, band))
            share->band_offsets[band] = take(memory, lr_band_bytes(share, band));
    *slots = size_slots(share, level);
    for (int32_t slot = 0; slot < slots->count; slot++)
        slots->offsets[slot] = take(memory, slots->bytes);
    for (int32_t slot = 0; slot < slots->count; slot++)
        give_back(memory, (extent){slots->offsets[slot], slots->offsets[slot] + slots->bytes});
    if (index + 1 < share->mapping.sizes.levels)
        free_updates(memory, level + 1);
}

linrail_status lr_plan_heap(lr_share *share) {
    const lr_mapping_sizes *sizes = &share->mapping.sizes;
    int64_t most_blocks = 2 * (int64_t)sizes->nodes + sizes->bands + LR_MOST_SLOTS;
    share->band_offsets = LR_ZEROS(&share->pool, int64_t, sizes->bands);
    share->slots = LR_NEW(&share->pool, lr_slots, sizes->levels);
    heap memory = {share, LR_NEW(&share->pool, extent, most_blocks + 1), 1};
    if (share->pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    memory.gaps[0] = (extent){0, INT64_MAX};
    share->heap_bytes = share->schedule.update_entries * lr_update_halves(share->brief.kind) *
                        lr_entry_bytes(share);
    visit_stumps(&memory, 0, sizes->nodes, claim);
    for (int32_t level = sizes->levels - 1; level >= 0; level--)
        place_level(&memory, level);
    lr_free(share->team->context, memory.gaps);
    return LINRAIL_OK;
}
