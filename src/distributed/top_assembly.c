/* Assembles a level's bands. The children's columns are sent from where they lie, and are added in
 * the order of the children, as on one device. */
#include "distributed/factoring.h"

enum {
    CPU_RUN_BYTES = 1 << 20, /* which are still in the cache when they are added */
    GPU_RUN_BYTES = 16 << 20,
    CROWD_OF_MESSAGES = 8 * LR_WINDOW,
    RUNS_PER_LOOK = LR_WINDOW / 4 /* in a crowd, between looks for alarms and for room to send */
};

int64_t lr_run_bytes(const lr_share *share) {
    return share->device->is_host ? CPU_RUN_BYTES : GPU_RUN_BYTES;
}

/* The strip of a stump's update, or the band of a top front's, that holds one of its columns. */
typedef struct column_block {
    int32_t holder;
    int32_t band; /* or LR_NOBODY */
    int32_t first;
    int32_t end;
    int32_t stride;
} column_block;

static column_block block_holding(const lr_mapping *mapping, const lr_node *node, int32_t column) {
    const lr_front *front = &node->front;
    if (lr_is_stump(node)) {
        int32_t first = column - column % mapping->sizes.tile;
        int32_t end = (int32_t)lr_min(first + mapping->sizes.tile, front->updates);
        return (column_block){node->owner, LR_NOBODY, first, end, front->updates - first};
    }
    int32_t index = lr_band_holding(mapping, node, front->pivots + column);
    lr_band band = lr_band_at(mapping, index);
    int32_t first = band.first - front->pivots;
    return (column_block){mapping->bands[index].owner, index, first, first + band.columns,
                          band.trailing.stride};
}

static lr_run run_from(const lr_share *share, int32_t index, int32_t first) {
    const lr_mapping *mapping = &share->mapping;
    const lr_node *node = &mapping->nodes[index];
    const int32_t *positions = share->node_positions + node->front.first_update;
    column_block block = block_holding(mapping, node, first);
    int32_t target =
        lr_band_holding(mapping, &mapping->nodes[node->front.parent], positions[first]);
    lr_band band = lr_band_at(mapping, target);
    int64_t most_columns = lr_max(1, lr_run_bytes(share) / (block.stride * lr_entry_bytes(share)));
    int64_t end = lr_lower_bound(positions, first, lr_min(block.end, first + most_columns),
                                 band.first + band.columns);
    return (lr_run){index, first, (int32_t)end - first, block.holder, target};
}

/* Counts the runs of a node that concern this rank, and lists them if there is a list. */
static void visit_runs(const lr_share *share, int32_t node, int64_t *count) {
    for (int32_t first = 0; first < share->mapping.nodes[node].front.updates;) {
        lr_run run = run_from(share, node, first);
        first += run.columns;
        if (run.holder != share->team->rank && !lr_owns_band(share, run.target))
            continue;
        if (share->runs)
            share->runs[*count] = run;
        ++*count;
    }
}

/* A level's children are the next level's nodes. */
static void visit_levels(const lr_share *share) {
    const lr_mapping *mapping = &share->mapping;
    int64_t count = 0;
    for (int32_t level = 1; level < mapping->sizes.levels; level++) {
        for (int32_t node = mapping->levels[level].first_node;
             node < mapping->levels[level + 1].first_node; node++)
            visit_runs(share, node, &count);
        share->run_starts[level] = count;
    }
    share->run_starts[mapping->sizes.levels] = count;
}

linrail_status lr_list_runs(lr_share *share) {
    int32_t levels = share->mapping.sizes.levels;
    share->run_starts = LR_ZEROS(&share->pool, int64_t, levels + 1);
    if (!share->run_starts)
        return LINRAIL_OUT_OF_MEMORY;
    visit_levels(share);
    share->runs = LR_NEW(&share->pool, lr_run, share->run_starts[levels]);
    if (!share->runs)
        return LINRAIL_OUT_OF_MEMORY;
    visit_levels(share);
    return LINRAIL_OK;
}

/* A run as it lies in a slot, with one half right after the other; but without its values. */
static lr_update_columns packed_columns(const lr_share *share, const lr_run *run) {
    const lr_node *node = &share->mapping.nodes[run->node];
    lr_update_columns columns = {.stride = block_holding(&share->mapping, node, run->first).stride,
                                 .rows = node->front.updates - run->first,
                                 .columns = run->columns,
                                 .positions = share->band_factors.positions +
                                              node->front.first_update + run->first};
    columns.half_entries = (int64_t)(run->columns - 1) * columns.stride + columns.rows;
    return columns;
}

static lr_update_columns held_columns(const lr_share *share, const lr_run *run) {
    const lr_node *node = &share->mapping.nodes[run->node];
    column_block block = block_holding(&share->mapping, node, run->first);
    lr_update_columns columns = packed_columns(share, run);
    int64_t offset = (run->first - block.first) * ((int64_t)block.stride + 1);
    const char *start = share->zone.memory;
    if (lr_is_stump(node)) {
        offset += share->tree.fronts[node->local_front].update + block.first +
                  lr_update_column(node->front.updates, share->mapping.sizes.tile, block.first);
        columns.half_entries = share->schedule.update_entries;
    } else {
        lr_band band = lr_own_band(share, block.band);
        start = band.values;
        columns.half_entries = band.half_entries;
    }
    columns.values = start + offset * lr_entry_bytes(share);
    return columns;
}

static int64_t half_bytes(const lr_share *share, const lr_run *run) {
    return packed_columns(share, run).half_entries * lr_entry_bytes(share);
}

/* All ranks list runs in one order, so the earliest that is missing is always on its way. */
typedef struct sender {
    lr_factoring *work;
    const lr_run *next;
    const lr_run *end;
    bool is_paced;
} sender;

static void send_run(const sender *outbox, const lr_run *run) {
    const lr_share *share = outbox->work->share;
    lr_update_columns columns = held_columns(share, run);
    int64_t bytes = half_bytes(share, run);
    for (int half = 0; half < lr_update_halves(share->brief.kind); half++) {
        const char *from =
            (const char *)columns.values + half * columns.half_entries * lr_entry_bytes(share);
        const void *source = lr_zone_source(&share->zone, from, bytes);
        int peer = share->mapping.bands[run->target].owner;
        if (outbox->is_paced)
            lr_send_paced(outbox->work, source, bytes, peer, LR_COLUMNS_TAG);
        else
            lr_send_ahead(outbox->work, source, bytes, peer, LR_COLUMNS_TAG);
    }
}

/* Sends as many as may go now, and tells whether any are left. */
static bool send_runs(sender *outbox) {
    lr_factoring *work = outbox->work;
    if (outbox->is_paced)
        lr_sends_are_done(work);
    for (; outbox->next < outbox->end; outbox->next++) {
        if (outbox->is_paced && work->posted_sends - work->done_sends >= LR_WINDOW)
            return true;
        if (!lr_owns_band(work->share, outbox->next->target))
            send_run(outbox, outbox->next);
    }
    return false;
}

/* The runs that are awaited take the slots in turn. */
typedef struct receiver {
    lr_factoring *work;
    sender *outbox;
    const lr_slots *slots;
    const lr_run *next; /* to ask for */
    const lr_run *end;
    int64_t asked;
    int64_t taken;
    MPI_Request receipts[LR_MOST_SLOTS][2];
} receiver;

static void ask_for_runs(receiver *inbox) {
    lr_share *share = inbox->work->share;
    for (; inbox->next < inbox->end && inbox->asked < inbox->taken + inbox->slots->count;
         inbox->next++) {
        const lr_run *run = inbox->next;
        if (run->holder == share->team->rank)
            continue;
        int64_t slot = inbox->asked++ % inbox->slots->count;
        int64_t bytes = half_bytes(share, run);
        char *to = lr_zone_target(&share->zone, share->zone.memory + inbox->slots->offsets[slot]);
        for (int half = 0; half < lr_update_halves(share->brief.kind); half++)
            lr_post_receive(share->team, to + half * bytes, bytes, run->holder, LR_COLUMNS_TAG,
                            &inbox->receipts[slot][half]);
    }
}

static void complete_receipt(const receiver *inbox, MPI_Request *receipt) {
    for (int64_t spins = 0; !lr_has_completed(receipt) && send_runs(inbox->outbox); lr_idle(&spins))
        lr_keep_watch(inbox->work, 0);
    lr_complete_watching(inbox->work, receipt);
}

static lr_update_columns take_run(receiver *inbox, const lr_run *run) {
    const lr_share *share = inbox->work->share;
    int halves = lr_update_halves(share->brief.kind);
    int64_t slot = inbox->taken++ % inbox->slots->count;
    char *values = share->zone.memory + inbox->slots->offsets[slot];
    for (int half = 0; half < halves; half++)
        complete_receipt(inbox, &inbox->receipts[slot][half]);
    lr_zone_accept(&share->zone, values, halves * half_bytes(share, run));
    lr_update_columns columns = packed_columns(share, run);
    columns.values = values;
    return columns;
}

static void add_runs(sender *outbox, const lr_slots *slots, const lr_run *first) {
    lr_factoring *work = outbox->work;
    const lr_share *share = work->share;
    receiver inbox = {
        .work = work, .outbox = outbox, .slots = slots, .next = first, .end = outbox->end};
    int64_t added = 0;
    for (const lr_run *run = first; run < inbox.end; run++) {
        if (!lr_owns_band(share, run->target))
            continue;
        ask_for_runs(&inbox);
        lr_update_columns columns =
            run->holder == share->team->rank ? held_columns(share, run) : take_run(&inbox, run);
        lr_band band = lr_own_band(share, run->target);
        if (!outbox->is_paced || added++ % RUNS_PER_LOOK == 0) {
            send_runs(outbox);
            lr_keep_watch(work, 0);
        }
        if (!work->is_halted)
            share->kernels->bands->add(share->device, &share->band_factors, &columns, &band);
    }
}

static void start_bands(lr_factoring *work, const lr_level *level) {
    const lr_share *share = work->share;
    for (int32_t index = level->first_band; index < level[1].first_band; index++) {
        if (!lr_owns_band(share, index))
            continue;
        lr_band band = lr_own_band(share, index);
        lr_keep_watch(work, 0);
        if (!work->is_halted)
            share->kernels->bands->start(share->device, &share->band_factors, &band);
    }
}

/* Once the sends are complete, the next level may overwrite what they read. */
void lr_assemble_level(lr_factoring *work, int32_t level) {
    const lr_share *share = work->share;
    const lr_run *first = share->runs + share->run_starts[level];
    const lr_run *end = share->runs + share->run_starts[level + 1];
    int64_t messages = (end - first) * lr_update_halves(share->brief.kind);
    sender outbox = {work, first, end, messages > CROWD_OF_MESSAGES};
    send_runs(&outbox);
    start_bands(work, &share->mapping.levels[level]);
    add_runs(&outbox, &share->slots[level], first);
    for (int64_t spins = 0; send_runs(&outbox); lr_idle(&spins))
        lr_keep_watch(work, 0);
    lr_complete_sends(work);
}
