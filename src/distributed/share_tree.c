/* Hands the analysis out: the mapping to all ranks, and to each its pieces as a tree of its own. */
#include <string.h>

#include "distributed/share.h"

enum {
    CPU_BAND_COLUMNS = 256,
    GPU_BAND_COLUMNS = 512
};

#define BROADCAST(share, array, count)                                                             \
    lr_broadcast((share)->team, 0, (void *)(array), (int64_t)sizeof *(array) * (count))

static linrail_status spread_mapping(lr_share *share) {
    lr_mapping *mapping = &share->mapping;
    const lr_mapping_sizes *sizes = &mapping->sizes;
    linrail_status status = LINRAIL_OK;
    if (share->plan)
        status = lr_map_fronts(
            &share->pool, &share->plan->tree, &share->kernels->shape, share->team->size,
            share->device->is_host ? CPU_BAND_COLUMNS : GPU_BAND_COLUMNS, mapping);
    LR_TRY(lr_team_agree(share->team, status));
    BROADCAST(share, sizes, 1);
    int64_t range_count = (int64_t)sizes->pieces + sizes->turns;
    if (!share->plan) {
        mapping->pieces = LR_NEW(&share->pool, lr_piece, sizes->pieces);
        mapping->nodes = LR_NEW(&share->pool, lr_node, sizes->nodes);
        mapping->levels = LR_NEW(&share->pool, lr_level, sizes->levels + 1);
        mapping->bands = LR_NEW(&share->pool, lr_dealt_band, sizes->bands);
        mapping->turns = LR_NEW(&share->pool, int32_t, sizes->turns);
        mapping->ranges = LR_NEW(&share->pool, lr_step_range, range_count);
        mapping->range_starts = LR_NEW(&share->pool, int64_t, sizes->ranks + 1);
    }
    LR_TRY(lr_agree_on_pool(share));
    BROADCAST(share, mapping->pieces, sizes->pieces);
    BROADCAST(share, mapping->nodes, sizes->nodes);
    BROADCAST(share, mapping->levels, sizes->levels + 1);
    BROADCAST(share, mapping->bands, sizes->bands);
    BROADCAST(share, mapping->turns, sizes->turns);
    BROADCAST(share, mapping->ranges, range_count);
    BROADCAST(share, mapping->range_starts, sizes->ranks + 1);
    return LINRAIL_OK;
}

static linrail_status spread_side(lr_share *share, lr_side *side) {
    int32_t size = share->brief.size;
    if (!share->plan) {
        side->order = LR_NEW(&share->pool, int32_t, size);
        side->step = LR_NEW(&share->pool, int32_t, size);
    }
    LR_TRY(lr_agree_on_pool(share));
    BROADCAST(share, side->order, size);
    BROADCAST(share, side->step, size);
    return LINRAIL_OK;
}

static linrail_status spread_sides(lr_share *share) {
    if (share->plan) {
        share->rows = (lr_side){.order = share->plan->tree.order, .step = share->plan->tree.step};
        share->columns = share->plan->columns;
    }
    LR_TRY(spread_side(share, &share->rows));
    if (share->brief.moves_columns)
        return spread_side(share, &share->columns);
    share->columns = share->rows;
    return LINRAIL_OK;
}

/* An array of the plan's tree with an item for each front or each update row, and this rank's. */
typedef struct tree_array {
    char *whole;
    char *own;
    int64_t item_bytes;
    bool is_by_front;
} tree_array;

static void pass_pieces(lr_share *share, int rank, tree_array array) {
    const lr_mapping *mapping = &share->mapping;
    lr_device *host = lr_cpu(share->team->context);
    char *next = array.own;
    for (int32_t index = 0; index < mapping->sizes.pieces; index++) {
        const lr_piece *piece = &mapping->pieces[index];
        int64_t first = array.is_by_front ? piece->first_front : piece->first_update;
        int64_t end = array.is_by_front ? piece->end_front : piece->end_update;
        int64_t bytes = (end - first) * array.item_bytes;
        if (piece->owner != rank)
            continue;
        char *place = array.whole ? array.whole + first * array.item_bytes : next;
        if (rank == 0)
            memcpy(next, place, (size_t)bytes);
        else
            lr_relay_pass(&share->relay, host, place, bytes);
        next += rank == share->team->rank ? bytes : 0;
    }
}

static void spread_pieces(lr_share *share, tree_array array) {
    for (int rank = 1; rank < share->team->size; rank++) {
        if (!share->plan && rank != share->team->rank)
            continue;
        lr_relay_open(&share->relay, 0, rank);
        pass_pieces(share, rank, array);
        lr_relay_close(&share->relay);
    }
    lr_relay_drain(&share->relay);
    if (share->plan)
        pass_pieces(share, 0, array);
}

/* A front's children are the subtrees just before it. What no front claims is a root. */
static void relink_fronts(lr_front_tree *tree) {
    int32_t listed = 0;
    for (int32_t step = 0; step < tree->size; step++)
        tree->front_of[step] = LR_NOBODY;
    for (int32_t index = 0; index < tree->front_count; index++) {
        lr_front *front = &tree->fronts[index];
        int32_t first = index;
        front->parent = LR_NOBODY;
        front->first_child = listed;
        listed += front->child_count;
        for (int32_t slot = listed - 1; slot >= front->first_child; slot--) {
            tree->children[slot] = first - 1;
            tree->fronts[first - 1].parent = index;
            first = tree->first_descendant[first - 1];
        }
        tree->first_descendant[index] = first;
        front->first_update = tree->update_row_count;
        tree->update_row_count += front->updates;
        tree->executed_flops += lr_front_flops(front->pivots, front->updates);
        for (int32_t pivot = 0; pivot < front->pivots; pivot++)
            tree->front_of[front->first_column + pivot] = index;
    }
}

static linrail_status spread_fronts(lr_share *share) {
    const lr_mapping *mapping = &share->mapping;
    lr_front_tree *tree = &share->tree;
    tree->size = share->brief.size;
    for (const lr_piece *piece = mapping->pieces; piece < mapping->pieces + mapping->sizes.pieces;
         piece++)
        if (piece->owner == share->team->rank)
            tree->front_count += piece->end_front - piece->first_front;
    tree->front_of = LR_NEW(&share->pool, int32_t, tree->size);
    tree->fronts = LR_NEW(&share->pool, lr_front, tree->front_count);
    tree->children = LR_ZEROS(&share->pool, int32_t, tree->front_count);
    tree->first_descendant = LR_NEW(&share->pool, int32_t, tree->front_count);
    LR_TRY(lr_agree_on_pool(share));
    char *whole = share->plan ? (char *)share->plan->tree.fronts : NULL;
    spread_pieces(share, (tree_array){whole, (char *)tree->fronts, sizeof(lr_front), true});
    relink_fronts(tree);
    return LINRAIL_OK;
}

static linrail_status place_own_fronts(lr_share *share) {
    const lr_mapping *mapping = &share->mapping;
    share->band_states = LR_NEW(&share->pool, lr_band_state, mapping->sizes.bands);
    share->node_states = LR_NEW(&share->pool, lr_node_state, mapping->sizes.nodes);
    if (share->pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    for (int32_t node = 0; node < mapping->sizes.nodes; node++)
        share->node_states[node] =
            (lr_node_state){.last_own_band = LR_NOBODY, .send = MPI_REQUEST_NULL};
    share->flops = share->tree.executed_flops;
    for (int32_t band = 0; band < mapping->sizes.bands; band++) {
        if (!lr_owns_band(share, band))
            continue;
        share->node_states[mapping->bands[band].node].last_own_band = band;
        share->flops += lr_band_flops(mapping, band);
    }
    LR_TRY(lr_place_fronts(&share->pool, &share->kernels->shape, share->device->units, &share->tree,
                           &share->schedule));
    lr_place_vectors(share);
    return lr_plan_heap(share);
}

linrail_status lr_place_share(lr_share *share) {
    LR_TRY(lr_settle_device(share));
    if (!share->device)
        return LINRAIL_OK;
    LR_TRY(spread_mapping(share));
    LR_TRY(spread_sides(share));
    LR_TRY(spread_fronts(share));
    LR_TRY(lr_spread_pattern(share));
    LR_TRY(lr_team_agree(share->team, place_own_fronts(share)));
    lr_settle_room(share);
    return LINRAIL_OK;
}

/* Of the plan's `update_rows` or `positions`, which the other ranks pass as NULL. */
static void spread_rows(lr_share *share, int32_t *whole, int32_t *of_pieces, int32_t *of_nodes) {
    const lr_mapping *mapping = &share->mapping;
    for (int32_t index = 0; whole && index < mapping->sizes.nodes; index++) {
        const lr_node *node = &mapping->nodes[index];
        memcpy(of_nodes + node->front.first_update,
               whole + share->plan->tree.fronts[node->source].first_update,
               sizeof *whole * node->front.updates);
    }
    BROADCAST(share, of_nodes, mapping->sizes.node_rows);
    spread_pieces(share, (tree_array){(char *)whole, (char *)of_pieces, sizeof *whole, false});
}

static linrail_status list_own_work(lr_share *share) {
    LR_TRY(lr_list_tasks(&share->pool, &share->kernels->shape, share->brief.slice_flops,
                         &share->tree, &share->schedule));
    LR_TRY(lr_list_runs(share));
    return lr_reserve_requests(share);
}

linrail_status lr_list_share(lr_share *share) {
    lr_front_tree *tree = &share->tree;
    lr_front_tree whole = share->plan ? share->plan->tree : (lr_front_tree){0};
    tree->update_rows = LR_NEW(&share->pool, int32_t, tree->update_row_count);
    tree->positions = LR_NEW(&share->pool, int32_t, tree->update_row_count);
    share->node_rows = LR_NEW(&share->pool, int32_t, share->mapping.sizes.node_rows);
    share->node_positions = LR_NEW(&share->pool, int32_t, share->mapping.sizes.node_rows);
    LR_TRY(lr_agree_on_pool(share));
    spread_rows(share, whole.update_rows, tree->update_rows, share->node_rows);
    spread_rows(share, whole.positions, tree->positions, share->node_positions);
    return lr_team_agree(share->team, list_own_work(share));
}
