/* Lists the top of a tree as nodes, levels and bands, and each rank's steps. */
#include "distributed/mapping.h"

#include "base/context.h"
#include "base/sort.h"

lr_band lr_band_at(const lr_mapping *mapping, int32_t band) {
    const lr_node *node = lr_node_of(mapping, band);
    int32_t tile = mapping->sizes.tile;
    int32_t tiles = mapping->sizes.band_columns / tile;
    int32_t first = (band - node->first_band) * tiles;
    int32_t end = lr_pivot_tiles(&node->front, tile);
    if (band >= node->end_pivot_band) {
        first = end + (band - node->end_pivot_band) * tiles;
        end = lr_tile_rows(&node->front, tile);
    }
    return lr_band_of(&node->front, tile, first, (int32_t)lr_min(first + tiles, end));
}

int32_t lr_band_holding(const lr_mapping *mapping, const lr_node *node, int32_t column) {
    if (column < node->front.pivots)
        return node->first_band + column / mapping->sizes.band_columns;
    return node->end_pivot_band + (column - node->front.pivots) / mapping->sizes.band_columns;
}

/* A pivot costs 2 m - 1 in each later column of m rows. */
double lr_subtraction_flops(const lr_band *band, int32_t pivots) {
    return (double)pivots * band->columns * (2.0 * lr_front_order(&band->trailing) - band->columns);
}

double lr_finishing_flops(const lr_band *band) {
    double later = lr_front_order(&band->trailing) - band->columns;
    return lr_front_flops(band->columns, later) - band->columns * later * later;
}

double lr_band_flops(const lr_mapping *mapping, int32_t band) {
    lr_band place = lr_band_at(mapping, band);
    if (lr_holds_pivots(mapping, band))
        return lr_subtraction_flops(&place, place.first) + lr_finishing_flops(&place);
    return lr_subtraction_flops(&place, lr_node_of(mapping, band)->front.pivots);
}

/* NULL for a top front. */
static const lr_piece *piece_holding(const lr_mapping *mapping, int32_t front) {
    int32_t low = 0;
    int32_t high = mapping->sizes.pieces;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        const lr_piece *piece = &mapping->pieces[middle];
        if (front < piece->first_front)
            high = middle;
        else if (front >= piece->end_front)
            low = middle + 1;
        else
            return piece;
    }
    return NULL;
}

static void add_node(const lr_front_tree *tree, int32_t alignment, int32_t source, int32_t parent,
                     lr_mapping *mapping) {
    lr_mapping_sizes *sizes = &mapping->sizes;
    const lr_piece *piece = piece_holding(mapping, source);
    lr_node node = {.front = tree->fronts[source], .source = source, .owner = LR_NOBODY};
    lr_front *front = &node.front;
    front->parent = parent;
    front->first_update = sizes->node_rows;
    front->gap = (int32_t)lr_round_up(front->pivots, alignment) - front->pivots;
    front->stride = front->pivots + front->gap + (int32_t)lr_round_up(front->updates, alignment);
    node.first_band = sizes->bands;
    node.end_pivot_band = sizes->bands;
    if (piece) {
        front->child_count = 0;
        node.owner = piece->owner;
        node.local_front = piece->local_front + source - piece->first_front;
    } else {
        node.end_pivot_band += (int32_t)lr_divide_up(front->pivots, sizes->band_columns);
        sizes->bands =
            node.end_pivot_band + (int32_t)lr_divide_up(front->updates, sizes->band_columns);
    }
    node.end_band = sizes->bands;
    sizes->turns += node.end_pivot_band - node.first_band;
    sizes->node_rows += front->updates;
    mapping->nodes[sizes->nodes++] = node;
}

static void add_children(const lr_front_tree *tree, int32_t alignment, int32_t parent,
                         lr_mapping *mapping) {
    lr_front *front = &mapping->nodes[parent].front;
    const int32_t *children = tree->children + front->first_child;
    front->first_child = mapping->sizes.nodes;
    for (int32_t slot = 0; slot < front->child_count; slot++)
        add_node(tree, alignment, children[slot], parent, mapping);
}

static linrail_status list_nodes(lr_pool *pool, const lr_front_tree *tree, int32_t alignment,
                                 lr_mapping *mapping) {
    lr_mapping_sizes *sizes = &mapping->sizes;
    int64_t node_count = 0;
    for (int32_t index = 0; index < tree->front_count; index++)
        if (!piece_holding(mapping, index))
            node_count += tree->fronts[index].child_count + (tree->fronts[index].parent < 0);
    mapping->nodes = LR_NEW(pool, lr_node, node_count);
    mapping->levels = LR_ZEROS(pool, lr_level, node_count + 1);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    for (int32_t index = 0; index < tree->front_count; index++)
        if (tree->fronts[index].parent < 0 && !piece_holding(mapping, index))
            add_node(tree, alignment, index, LR_NOBODY, mapping);
    for (int32_t node = 0; node < sizes->nodes;) {
        lr_level next = {sizes->nodes, sizes->bands, sizes->turns};
        mapping->levels[++sizes->levels] = next;
        for (; node < next.first_node; node++)
            add_children(tree, alignment, node, mapping);
    }
    return LINRAIL_OK;
}

static lr_step_range steps_of_piece(const lr_front_tree *tree, const lr_piece *piece) {
    const lr_front *last = &tree->fronts[piece->end_front - 1];
    return (lr_step_range){tree->fronts[piece->first_front].first_column,
                           last->first_column + last->pivots};
}

/* Each rank's count becomes its end, and falls back to its start as its ranges are listed. */
static void list_ranges(const lr_front_tree *tree, lr_mapping *mapping) {
    const lr_mapping_sizes *sizes = &mapping->sizes;
    int64_t *starts = mapping->range_starts;
    for (int32_t piece = 0; piece < sizes->pieces; piece++)
        starts[mapping->pieces[piece].owner]++;
    for (int32_t turn = 0; turn < sizes->turns; turn++)
        starts[mapping->bands[mapping->turns[turn]].owner]++;
    for (int32_t rank = 1; rank <= sizes->ranks; rank++)
        starts[rank] += starts[rank - 1];
    for (int32_t turn = 0; turn < sizes->turns; turn++) {
        lr_band band = lr_band_at(mapping, mapping->turns[turn]);
        int32_t first = band.trailing.first_column;
        mapping->ranges[--starts[mapping->bands[mapping->turns[turn]].owner]] =
            (lr_step_range){first, first + band.columns};
    }
    for (int32_t piece = sizes->pieces - 1; piece >= 0; piece--)
        mapping->ranges[--starts[mapping->pieces[piece].owner]] =
            steps_of_piece(tree, &mapping->pieces[piece]);
}

static linrail_status map_fronts(lr_pool *pool, lr_pool *scratch, const lr_front_tree *tree,
                                 const lr_front_shape *shape, lr_mapping *mapping) {
    const lr_mapping_sizes *sizes = &mapping->sizes;
    double *entries = LR_NEW(scratch, double, sizes->ranks);
    if (!entries)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(lr_cut_pieces(pool, tree, shape, mapping, entries));
    LR_TRY(list_nodes(pool, tree, shape->alignment, mapping));
    mapping->bands = LR_NEW(pool, lr_dealt_band, sizes->bands);
    mapping->turns = LR_NEW(pool, int32_t, sizes->turns);
    mapping->ranges = LR_NEW(pool, lr_step_range, (int64_t)sizes->pieces + sizes->turns);
    mapping->range_starts = LR_ZEROS(pool, int64_t, sizes->ranks + 1);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    for (int32_t node = 0; node < sizes->nodes; node++)
        for (int32_t band = mapping->nodes[node].first_band; band < mapping->nodes[node].end_band;
             band++)
            mapping->bands[band] = (lr_dealt_band){node, LR_NOBODY};
    LR_TRY(lr_deal_bands(scratch, shape, mapping, entries));
    list_ranges(tree, mapping);
    return LINRAIL_OK;
}

linrail_status lr_map_fronts(lr_pool *pool, const lr_front_tree *tree, const lr_front_shape *shape,
                             int32_t ranks, int32_t band_columns, lr_mapping *mapping) {
    int32_t band_tiles = (int32_t)lr_max(1, band_columns / shape->tile);
    *mapping = (lr_mapping){
        .sizes = {.ranks = ranks, .tile = shape->tile, .band_columns = band_tiles * shape->tile}};
    lr_pool scratch = {.context = pool->context};
    linrail_status status = map_fronts(pool, &scratch, tree, shape, mapping);
    lr_pool_release(&scratch);
    return status;
}
