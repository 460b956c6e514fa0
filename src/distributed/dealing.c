/* Gives the top fronts' bands their owners, and the bands of pivots their turns.
 *
 * A level's fronts are lined up along the ranks by work. Each so gets a small group of adjacent
 * ranks, of which the first and the last may give it only a share of their time. Two ranks have at
 * most one front of a level in common. */
#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/sort.h"
#include "distributed/mapping.h"

static const double LEAST_SHARE = 0.04;  /* less does not repay receiving all of a front's pivots */
static const double MATRIX_SHARE = 0.25; /* of a rank's factors, that the matrix costs rank 0 */

enum {
    BANDS_PER_RANK = 2 /* a level with fewer leaves some ranks out */
};

/* A place in the line. */
typedef struct seat {
    double share;   /* of its time, for the front at hand */
    double area;    /* of its bands of that front's pivots */
    double surplus; /* the work that it is due in this level so far, less what it got */
    double entries; /* of its bands of pivots in this level */
} seat;

typedef struct dealer {
    lr_mapping *mapping;
    double entry_cost;
    double *entries;
    seat *seats;
    int64_t *keys;
    int32_t first_seat; /* these two are the group of the front at hand */
    int32_t end_seat;
} dealer;

static double area_of(const dealer *deal, int32_t band) {
    return (double)lr_band_at(deal->mapping, band).half_entries;
}

static double work_of(const dealer *deal, int32_t first_band, int32_t end_band) {
    double work = 0;
    for (int32_t band = first_band; band < end_band; band++)
        work += lr_band_flops(deal->mapping, band) + deal->entry_cost * area_of(deal, band);
    return work;
}

/* Until the ranks are seated, a band's owner is a place in the line. */
static void give(const dealer *deal, int32_t band, int32_t place) {
    deal->mapping->bands[band].owner = place;
    deal->seats[place].surplus -= work_of(deal, band, band + 1);
    if (lr_holds_pivots(deal->mapping, band))
        deal->seats[place].entries += area_of(deal, band);
}

/* From the last to the first, so that what is left at every step is shared in proportion. With
 * equal shares this is the cyclic layout. */
static void deal_pivots(const dealer *deal, const lr_node *node) {
    for (int32_t band = node->end_pivot_band - 1; band >= node->first_band; band--) {
        double area = area_of(deal, band);
        seat *best = &deal->seats[deal->end_seat - 1];
        for (int32_t place = deal->end_seat - 2; place >= deal->first_seat; place--) {
            seat *rival = &deal->seats[place];
            if ((rival->area + area) * best->share < (best->area + area) * rival->share)
                best = rival;
        }
        best->area += area;
        give(deal, band, (int32_t)(best - deal->seats));
    }
}

/* These have the same work at every step. Dealt largest first, they even out the totals. */
static void deal_updates(const dealer *deal, const lr_node *node) {
    for (int32_t band = node->end_pivot_band; band < node->end_band; band++) {
        int32_t best = deal->first_seat;
        for (int32_t place = best + 1; place < deal->end_seat; place++)
            if (deal->seats[place].surplus > deal->seats[best].surplus)
                best = place;
        give(deal, band, best);
    }
}

/* The front takes [start, end) of the line. */
static void deal_front(dealer *deal, const lr_node *node, double start, double end, int32_t span) {
    double work = work_of(deal, node->first_band, node->end_band);
    deal->first_seat = (int32_t)lr_min((int64_t)(start + LEAST_SHARE), span - 1);
    deal->end_seat = (int32_t)lr_max((int64_t)ceil(end - LEAST_SHARE), deal->first_seat + 1);
    double shares = 0;
    for (int32_t place = deal->first_seat; place < deal->end_seat; place++) {
        deal->seats[place].share = fmax(LEAST_SHARE, fmin(end, place + 1) - fmax(start, place));
        deal->seats[place].area = 0;
        shares += deal->seats[place].share;
    }
    for (int32_t place = deal->first_seat; place < deal->end_seat; place++)
        deal->seats[place].surplus += work * deal->seats[place].share / shares;
    deal_pivots(deal, node);
    deal_updates(deal, node);
}

/* Of the ways to seat adjacent ranks, the one that leaves the least sum of squared entries. */
static int32_t best_rotation(const dealer *deal, int32_t span) {
    int32_t ranks = deal->mapping->sizes.ranks;
    int32_t best = 0;
    double least = INFINITY;
    for (int32_t rotation = 0; rotation < ranks; rotation++) {
        double overlap = 0;
        for (int32_t place = 0; place < span; place++)
            overlap += deal->seats[place].entries * deal->entries[(place + rotation) % ranks];
        if (overlap < least) {
            least = overlap;
            best = rotation;
        }
    }
    return best;
}

/* Levels that have all ranks keep them in line, so that updates stay near their parents. */
static void seat_ranks(const dealer *deal, const lr_level *level, int32_t span) {
    int32_t ranks = deal->mapping->sizes.ranks;
    int32_t rotation = span < ranks ? best_rotation(deal, span) : 0;
    for (int32_t band = level->first_band; band < level[1].first_band; band++)
        deal->mapping->bands[band].owner = (deal->mapping->bands[band].owner + rotation) % ranks;
    for (int32_t place = 0; place < span; place++)
        deal->entries[(place + rotation) % ranks] += deal->seats[place].entries;
}

static void deal_level(dealer *deal, const lr_level *level) {
    int32_t ranks = deal->mapping->sizes.ranks;
    int32_t bands = level[1].first_band - level->first_band;
    int32_t span = (int32_t)lr_min(ranks, lr_divide_up(bands, BANDS_PER_RANK));
    double work = work_of(deal, level->first_band, level[1].first_band);
    double start = 0;
    memset(deal->seats, 0, sizeof *deal->seats * span);
    for (int32_t index = level->first_node; index < level[1].first_node; index++) {
        const lr_node *node = &deal->mapping->nodes[index];
        if (lr_is_stump(node))
            continue;
        double end = start + span * work_of(deal, node->first_band, node->end_band) / work;
        deal_front(deal, node, start, end, span);
        start = end;
    }
    seat_ranks(deal, level, span);
}

/* By the part of its front's work that comes before it, so that the fronts advance side by side. */
static void order_turns(const dealer *deal, const lr_level *level) {
    const lr_mapping *mapping = deal->mapping;
    int32_t count = 0;
    for (int32_t band = level->first_band; band < level[1].first_band; band++) {
        if (!lr_holds_pivots(mapping, band))
            continue;
        const lr_front *whole = &lr_node_of(mapping, band)->front;
        int32_t pivots_left = lr_band_at(mapping, band).trailing.pivots;
        double done = 1 - lr_front_flops(pivots_left, whole->updates) /
                              lr_front_flops(whole->pivots, whole->updates);
        deal->keys[count++] = (int64_t)(done * (1 << 30)) << 32 | band;
    }
    lr_sort(deal->keys, count);
    for (int32_t turn = 0; turn < count; turn++)
        mapping->turns[level->first_turn + turn] = (int32_t)(deal->keys[turn] & INT32_MAX);
}

linrail_status lr_deal_bands(lr_pool *scratch, const lr_front_shape *shape, lr_mapping *mapping,
                             double *entries) {
    dealer deal = {.mapping = mapping, .entry_cost = shape->zero_cost, .entries = entries};
    deal.seats = LR_NEW(scratch, seat, mapping->sizes.ranks);
    deal.keys = LR_NEW(scratch, int64_t, mapping->sizes.turns);
    if (scratch->failed)
        return LINRAIL_OUT_OF_MEMORY;
    entries[0] *= 1 + MATRIX_SHARE;
    for (int32_t level = mapping->sizes.levels - 1; level >= 0; level--) {
        deal_level(&deal, &mapping->levels[level]);
        order_turns(&deal, &mapping->levels[level]);
    }
    return LINRAIL_OK;
}
