/* Cuts the top off a tree, until the pieces below it can be shared evenly. */
#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/sort.h"
#include "distributed/mapping.h"

/* The imbalance that is borne, as a part of one rank's share of the whole tree. */
static const double WORK_TOLERANCE = 0.03;
static const double MEMORY_TOLERANCE = 0.15;
static const double MESSAGE_COST = 2e5; /* in flops, of passing one child's update between ranks */

enum {
    RUNS_PER_RANK = 64,   /* light siblings stay together up to this part of a rank's work */
    SPLITS_PER_RANK = 16, /* after these, only subtrees with a large front are split */
    LARGE_FRONT_BANDS = 4,
    MANY_CHILDREN = 256,
    SPLITS_PER_TRIAL = 16 /* the splits grow by this part before the balance is tried again */
};

typedef struct totals {
    double work;
    double entries;
    int32_t large_fronts;
} totals;

typedef struct cutter {
    const lr_front_tree *tree;
    int32_t ranks;
    totals *before;   /* each front, and the end */
    lr_piece *pieces; /* a binary heap, with the most work first */
    int32_t count;
    int64_t *keys;
    totals *loads; /* of each rank */
} cutter;

static void add_up_fronts(const cutter *cut, const lr_front_shape *shape, int32_t band_columns) {
    totals sum = {0};
    for (int32_t index = 0; index < cut->tree->front_count; index++) {
        const lr_front *front = &cut->tree->fronts[index];
        double entries = (double)front->pivots * lr_front_order(front);
        cut->before[index] = sum;
        sum.work += lr_front_flops(front->pivots, front->updates) + shape->front_cost +
                    shape->zero_cost * entries +
                    shape->update_cost * front->updates * front->updates / 2;
        sum.entries += entries;
        sum.large_fronts += lr_front_order(front) >= LARGE_FRONT_BANDS * band_columns;
    }
    cut->before[cut->tree->front_count] = sum;
}

static totals totals_of(const cutter *cut, int32_t first, int32_t end) {
    totals low = cut->before[first];
    totals high = cut->before[end];
    return (totals){high.work - low.work, high.entries - low.entries,
                    high.large_fronts - low.large_fronts};
}

static totals weigh(const cutter *cut, const lr_piece *piece) {
    return totals_of(cut, piece->first_front, piece->end_front);
}

static totals whole_tree(const cutter *cut) {
    return cut->before[cut->tree->front_count];
}

static bool is_heavier(const cutter *cut, const lr_piece *piece, const lr_piece *other) {
    return weigh(cut, piece).work > weigh(cut, other).work;
}

static void add_piece(cutter *cut, lr_piece piece) {
    int32_t place = cut->count++;
    for (; place > 0 && is_heavier(cut, &piece, &cut->pieces[(place - 1) / 2]);
         place = (place - 1) / 2)
        cut->pieces[place] = cut->pieces[(place - 1) / 2];
    cut->pieces[place] = piece;
}

static void remove_heaviest(cutter *cut) {
    lr_piece *pieces = cut->pieces;
    lr_piece last = pieces[--cut->count];
    int64_t place = 0;
    for (int64_t child = 1; child < cut->count; child = 2 * place + 1) {
        child += child + 1 < cut->count && is_heavier(cut, &pieces[child + 1], &pieces[child]);
        if (!is_heavier(cut, &pieces[child], &last))
            break;
        pieces[place] = pieces[child];
        place = child;
    }
    pieces[place] = last;
}

/* Makes pieces of the subtrees that fill [first, end). */
static void add_siblings(cutter *cut, int32_t first, int32_t end) {
    const int32_t *first_descendant = cut->tree->first_descendant;
    double light = whole_tree(cut).work / cut->ranks / RUNS_PER_RANK;
    while (end > first) {
        int32_t start = first_descendant[end - 1];
        while (start > first && totals_of(cut, first_descendant[start - 1], end).work <= light)
            start = first_descendant[start - 1];
        add_piece(cut, (lr_piece){.first_front = start, .end_front = end});
        end = start;
    }
}

static bool repays_splitting(const cutter *cut, const lr_piece *piece, int64_t splits) {
    int32_t root = piece->end_front - 1;
    int32_t children = cut->tree->fronts[root].child_count;
    totals weight = weigh(cut, piece);
    if (cut->tree->first_descendant[root] != piece->first_front)
        return false;
    if (children > MANY_CHILDREN && MESSAGE_COST * children > weight.work)
        return false;
    if (splits < (int64_t)SPLITS_PER_RANK * cut->ranks)
        return true;
    /* A large front may lie under more small ones than it is worth. */
    return weight.large_fronts > 0 && MESSAGE_COST * (double)splits <= whole_tree(cut).work;
}

static void split_heaviest(cutter *cut) {
    lr_piece whole = cut->pieces[0];
    remove_heaviest(cut);
    add_siblings(cut, whole.first_front, whole.end_front - 1);
}

/* The heaviest piece first, each to the rank with the least work so far. */
static void assign(const cutter *cut) {
    for (int32_t index = 0; index < cut->count; index++) {
        double part = weigh(cut, &cut->pieces[index]).work / whole_tree(cut).work;
        cut->keys[index] = (int64_t)(part * (1 << 30)) << 32 | index;
    }
    lr_sort(cut->keys, cut->count);
    memset(cut->loads, 0, sizeof *cut->loads * cut->ranks);
    for (int32_t place = cut->count - 1; place >= 0; place--) {
        lr_piece *piece = &cut->pieces[cut->keys[place] & INT32_MAX];
        piece->owner = 0;
        for (int32_t rank = 1; rank < cut->ranks; rank++)
            if (cut->loads[rank].work < cut->loads[piece->owner].work)
                piece->owner = rank;
        cut->loads[piece->owner].work += weigh(cut, piece).work;
        cut->loads[piece->owner].entries += weigh(cut, piece).entries;
    }
}

static bool is_balanced(const cutter *cut) {
    totals sum = {0};
    totals most = {0};
    for (const totals *load = cut->loads; load < cut->loads + cut->ranks; load++) {
        sum.work += load->work;
        sum.entries += load->entries;
        most.work = fmax(most.work, load->work);
        most.entries = fmax(most.entries, load->entries);
    }
    return most.work * cut->ranks - sum.work <= WORK_TOLERANCE * whole_tree(cut).work &&
           most.entries * cut->ranks - sum.entries <= MEMORY_TOLERANCE * whole_tree(cut).entries;
}

static void split_until_balanced(cutter *cut) {
    int64_t next_trial = 0;
    for (int64_t splits = 0; cut->count > 0; splits++) {
        if (splits == next_trial) {
            assign(cut);
            if (is_balanced(cut))
                return;
            next_trial += 1 + splits / SPLITS_PER_TRIAL;
        }
        if (!repays_splitting(cut, &cut->pieces[0], splits))
            break;
        split_heaviest(cut);
    }
    assign(cut);
}

/* Rank 0 holds the matrix too, so it trades pieces with the rank that has the fewest entries. */
static void spare_rank_zero(const cutter *cut, double *entries) {
    int32_t lightest = 0;
    for (int32_t rank = 0; rank < cut->ranks; rank++) {
        entries[rank] = cut->loads[rank].entries;
        if (entries[rank] < entries[lightest])
            lightest = rank;
    }
    entries[0] = cut->loads[lightest].entries;
    entries[lightest] = cut->loads[0].entries;
    for (lr_piece *piece = cut->pieces; piece < cut->pieces + cut->count; piece++)
        if (piece->owner == 0 || piece->owner == lightest)
            piece->owner = lightest - piece->owner;
}

static void list_in_order(const cutter *cut, int32_t *front_counts, lr_piece *listed) {
    for (int32_t index = 0; index < cut->count; index++)
        cut->keys[index] = (int64_t)cut->pieces[index].first_front << 32 | index;
    lr_sort(cut->keys, cut->count);
    for (int32_t place = 0; place < cut->count; place++) {
        lr_piece piece = cut->pieces[cut->keys[place] & INT32_MAX];
        const lr_front *last = &cut->tree->fronts[piece.end_front - 1];
        piece.first_update = cut->tree->fronts[piece.first_front].first_update;
        piece.end_update = last->first_update + last->updates;
        piece.local_front = front_counts[piece.owner];
        front_counts[piece.owner] += piece.end_front - piece.first_front;
        listed[place] = piece;
    }
}

static linrail_status cut_pieces(lr_pool *pool, lr_pool *scratch, const lr_front_tree *tree,
                                 const lr_front_shape *shape, lr_mapping *mapping,
                                 double *entries) {
    cutter cut = {.tree = tree, .ranks = mapping->sizes.ranks};
    cut.before = LR_NEW(scratch, totals, (int64_t)tree->front_count + 1);
    cut.pieces = LR_NEW(scratch, lr_piece, tree->front_count);
    cut.keys = LR_NEW(scratch, int64_t, tree->front_count);
    cut.loads = LR_NEW(scratch, totals, cut.ranks);
    int32_t *front_counts = LR_ZEROS(scratch, int32_t, cut.ranks);
    if (scratch->failed)
        return LINRAIL_OUT_OF_MEMORY;
    add_up_fronts(&cut, shape, mapping->sizes.band_columns);
    add_siblings(&cut, 0, tree->front_count);
    split_until_balanced(&cut);
    spare_rank_zero(&cut, entries);
    mapping->sizes.pieces = cut.count;
    mapping->pieces = LR_NEW(pool, lr_piece, cut.count);
    if (!mapping->pieces)
        return LINRAIL_OUT_OF_MEMORY;
    list_in_order(&cut, front_counts, mapping->pieces);
    return LINRAIL_OK;
}

linrail_status lr_cut_pieces(lr_pool *pool, const lr_front_tree *tree, const lr_front_shape *shape,
                             lr_mapping *mapping, double *entries) {
    lr_pool scratch = {.context = pool->context};
    linrail_status status = cut_pieces(pool, &scratch, tree, shape, mapping, entries);
    lr_pool_release(&scratch);
    return status;
}
