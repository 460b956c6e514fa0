/* Eliminates a level's pivots, right-looking and driven by the arrival of data.
 *
 * A finished band of pivots goes to each rank with a later band of its front. Ranks ask for those
 * in the level's order of turns, so the earliest turn that is not over can always go on. Each band
 * takes its subtractions in order, so its bits do not depend on the timing. */
#include "distributed/factoring.h"

/* Some MPIs move a long message only while both ranks call them. A receiver therefore stays with a
 * band for as long as its copy may take. A rank that has seen one stall stays with its own sends
 * too, until their receivers next look up from work. Elsewhere that would only lose time. */
static const double LATENCY_SECONDS = 1e-3;
static const double COPIED_BYTES_PER_SECOND = 1e9;
static const double LINGERED_PIECES = 2;

/* A band's signs go ahead of it, even if there are none, and so tell that it is on its way. */
typedef struct slot {
    int32_t band; /* or LR_NOBODY */
    MPI_Request signs;
    MPI_Request values;
} slot;

typedef struct eliminator {
    lr_factoring *work;
    lr_share *share;
    const lr_mapping *mapping;
    const lr_level *level;
    const lr_slots *memory;
    slot slots[LR_MOST_SLOTS];
    int32_t oldest_turn; /* that is not over */
    int32_t next_asked_turn;
    double longest_piece_seconds;
} eliminator;

static char *signs_of(const lr_share *share, const lr_band *band) {
    return (char *)share->factors.step_data +
           (int64_t)band->trailing.first_column * share->kernels->shape.sign_bytes;
}

static int64_t sign_bytes(const lr_share *share, const lr_band *band) {
    bool has_signs = share->brief.kind == LR_LDL_HERMITIAN;
    return has_signs ? (int64_t)band->columns * share->kernels->shape.sign_bytes : 0;
}

static char *memory_of(const eliminator *job, const slot *place) {
    return job->share->zone.memory + job->memory->offsets[place - job->slots];
}

static void ask_for_next_band(eliminator *job, slot *place) {
    lr_share *share = job->share;
    place->band = LR_NOBODY;
    while (place->band == LR_NOBODY && job->next_asked_turn < job->level[1].first_turn) {
        int32_t index = job->mapping->turns[job->next_asked_turn++];
        if (!lr_owns_band(share, index) && lr_takes_turn(share, index))
            place->band = index;
    }
    if (place->band == LR_NOBODY)
        return;
    lr_band band = lr_band_at(job->mapping, place->band);
    int owner = job->mapping->bands[place->band].owner;
    lr_post_receive(share->team, lr_zone_target(&share->zone, signs_of(share, &band)),
                    sign_bytes(share, &band), owner, LR_PIVOTS_TAG, &place->signs);
    lr_post_receive(share->team, lr_zone_target(&share->zone, memory_of(job, place)),
                    lr_band_bytes(share, place->band), owner, LR_PIVOTS_TAG, &place->values);
}

static double copy_seconds(int64_t bytes) {
    return LATENCY_SECONDS + (double)bytes / COPIED_BYTES_PER_SECOND;
}

static bool has_arrived(const eliminator *job, slot *place) {
    if (!lr_has_completed(&place->signs))
        return false;
    double deadline = lr_seconds() + copy_seconds(lr_band_bytes(job->share, place->band));
    int64_t spins = 0;
    while (lr_seconds() < deadline && !lr_has_completed(&place->values))
        lr_idle(&spins);
    bool is_complete = lr_has_completed(&place->values);
    job->work->has_seen_stall |= !is_complete;
    return is_complete;
}

static void accept_arrivals(eliminator *job) {
    lr_share *share = job->share;
    for (slot *place = job->slots; place < job->slots + job->memory->count; place++) {
        if (place->band == LR_NOBODY || share->band_states[place->band].finished ||
            !has_arrived(job, place))
            continue;
        lr_band band = lr_band_at(job->mapping, place->band);
        lr_zone_accept(&share->zone, signs_of(share, &band), sign_bytes(share, &band));
        lr_zone_accept(&share->zone, memory_of(job, place), lr_band_bytes(share, place->band));
        share->band_states[place->band].finished = memory_of(job, place);
    }
}

/* Whether a band after `finished` is the first of another rank's. */
static bool is_new_receiver(const eliminator *job, int32_t finished, int32_t band) {
    const lr_dealt_band *bands = job->mapping->bands;
    for (int32_t earlier = finished; earlier < band; earlier++)
        if (bands[earlier].owner == bands[band].owner)
            return false;
    return true;
}

static void linger(const eliminator *job, int64_t sent_bytes) {
    double deadline =
        lr_seconds() + LINGERED_PIECES * job->longest_piece_seconds + copy_seconds(sent_bytes);
    for (int64_t spins = 0; !lr_sends_are_done(job->work) && lr_seconds() < deadline;)
        lr_idle(&spins);
}

/* The owner of the next band comes first, since all others will wait for that one. */
static void send_band(const eliminator *job, int32_t index, const lr_band *band) {
    const lr_share *share = job->share;
    const void *signs = NULL;
    const void *values = NULL;
    int64_t bytes = lr_band_bytes(share, index);
    int64_t sent_bytes = 0;
    for (int32_t later = index + 1; later < lr_node_of(job->mapping, index)->end_band; later++) {
        if (!is_new_receiver(job, index, later))
            continue;
        if (!values) {
            signs = lr_zone_source(&share->zone, signs_of(share, band), sign_bytes(share, band));
            values = lr_zone_source(&share->zone, band->values, bytes);
        }
        int peer = job->mapping->bands[later].owner;
        lr_send_ahead(job->work, signs, sign_bytes(share, band), peer, LR_PIVOTS_TAG);
        lr_send_ahead(job->work, values, bytes, peer, LR_PIVOTS_TAG);
        sent_bytes += bytes;
    }
    if (sent_bytes > 0 && job->work->has_seen_stall)
        linger(job, sent_bytes);
}

static void end_piece(eliminator *job, double start_seconds, double flops) {
    job->longest_piece_seconds = fmax(job->longest_piece_seconds, lr_seconds() - start_seconds);
    lr_keep_watch(job->work, flops);
}

static void finish_band(eliminator *job, int32_t index) {
    lr_share *share = job->share;
    lr_band band = lr_own_band(share, index);
    double start = lr_seconds();
    if (!job->work->is_halted)
        share->kernels->bands->finish(share->device, &share->band_factors, &band);
    end_piece(job, start, lr_finishing_flops(&band));
    share->band_states[index].finished = band.values;
    send_band(job, index, &band);
}

/* This rank's first band that has yet to take a band of pivots, or LR_NOBODY. */
static int32_t first_lacking(const eliminator *job, int32_t pivots) {
    const lr_share *share = job->share;
    int32_t last = share->node_states[job->mapping->bands[pivots].node].last_own_band;
    for (int32_t band = pivots + 1; band <= last; band++)
        if (lr_owns_band(share, band) && share->band_states[band].awaited <= pivots)
            return band;
    return LR_NOBODY;
}

static void subtract_awaited(eliminator *job, int32_t index) {
    lr_share *share = job->share;
    int32_t pivots = share->band_states[index].awaited++;
    lr_band band = lr_own_band(share, index);
    lr_band finished = lr_band_at(job->mapping, pivots);
    finished.values = share->band_states[pivots].finished;
    double start = lr_seconds();
    if (!job->work->is_halted)
        share->kernels->bands->subtract(share->device, &share->band_factors, &finished, &band);
    end_piece(job, start, lr_subtraction_flops(&band, finished.columns));
    for (slot *place = job->slots; place < job->slots + job->memory->count; place++)
        if (place->band == pivots && first_lacking(job, pivots) == LR_NOBODY)
            ask_for_next_band(job, place);
}

/* Takes an own band of pivots one step further, if what it awaits is at hand. */
static bool advance_pivots(eliminator *job, int32_t band) {
    const lr_band_state *states = job->share->band_states;
    if (states[band].awaited == band)
        finish_band(job, band);
    else if (states[states[band].awaited].finished)
        subtract_awaited(job, band);
    else
        return false;
    return true;
}

/* This rank's next band of a node's pivots, if other ranks have later bands; or LR_NOBODY. */
static int32_t awaited_by_others(const eliminator *job, const lr_node *node) {
    const lr_share *share = job->share;
    int32_t next = node->first_band;
    while (next < node->end_pivot_band &&
           (!lr_owns_band(share, next) || share->band_states[next].finished))
        next++;
    for (int32_t later = next + 1; next < node->end_pivot_band && later < node->end_band; later++)
        if (!lr_owns_band(share, later))
            return next;
    return LR_NOBODY;
}

static bool work_for_others(eliminator *job) {
    for (int32_t node = job->level->first_node; node < job->level[1].first_node; node++) {
        if (job->share->node_states[node].last_own_band == LR_NOBODY)
            continue;
        int32_t band = awaited_by_others(job, &job->mapping->nodes[node]);
        if (band != LR_NOBODY && advance_pivots(job, band))
            return true;
    }
    return false;
}

static bool work_on_turn(eliminator *job, int32_t pivots) {
    const lr_band_state *states = job->share->band_states;
    if (!states[pivots].finished)
        return lr_owns_band(job->share, pivots) && states[pivots].awaited == pivots &&
               advance_pivots(job, pivots);
    int32_t band = first_lacking(job, pivots);
    if (band == LR_NOBODY || states[band].awaited != pivots)
        return false;
    subtract_awaited(job, band);
    return true;
}

static bool work_on_oldest_turn(eliminator *job) {
    for (int32_t turn = job->oldest_turn; turn < job->level[1].first_turn; turn++)
        if (work_on_turn(job, job->mapping->turns[turn]))
            return true;
    return false;
}

static bool has_turns_left(eliminator *job) {
    for (; job->oldest_turn < job->level[1].first_turn; job->oldest_turn++) {
        int32_t pivots = job->mapping->turns[job->oldest_turn];
        if (lr_takes_turn(job->share, pivots) &&
            (!job->share->band_states[pivots].finished || first_lacking(job, pivots) != LR_NOBODY))
            return true;
    }
    return false;
}

void lr_eliminate_level(lr_factoring *work, int32_t level) {
    lr_share *share = work->share;
    const lr_level *bounds = &share->mapping.levels[level];
    eliminator job = {.work = work,
                      .share = share,
                      .mapping = &share->mapping,
                      .level = bounds,
                      .memory = &share->slots[level],
                      .oldest_turn = bounds->first_turn,
                      .next_asked_turn = bounds->first_turn};
    for (int32_t band = bounds->first_band; band < bounds[1].first_band; band++)
        share->band_states[band] = (lr_band_state){lr_node_of(job.mapping, band)->first_band, NULL};
    for (slot *place = job.slots; place < job.slots + job.memory->count; place++)
        ask_for_next_band(&job, place);
    for (int64_t spins = 0; has_turns_left(&job);) {
        lr_sends_are_done(work);
        accept_arrivals(&job);
        if (work_for_others(&job) || work_on_oldest_turn(&job))
            continue;
        lr_keep_watch(work, 0);
        lr_idle(&spins);
    }
}
