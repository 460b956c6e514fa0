#include "distributed/factoring.h"

#include <time.h>

static const double PATIENCE_SECONDS = 0.02; /* of a finished rank, before it naps */
static const struct timespec NAP = {.tv_nsec = 200000};

/* Each run and each band of pivots is sent once, in at most two messages to a rank. */
linrail_status lr_reserve_requests(lr_share *share) {
    const lr_mapping *mapping = &share->mapping;
    int64_t count = share->run_starts[mapping->sizes.levels];
    for (int32_t band = 0; band < mapping->sizes.bands; band++)
        if (lr_owns_band(share, band) && lr_holds_pivots(mapping, band))
            count += lr_min(share->team->size, lr_node_of(mapping, band)->end_band - band);
    share->sends = LR_NEW(&share->pool, MPI_Request, 2 * count);
    share->alarms = LR_NEW(&share->pool, MPI_Request, share->team->size);
    return share->pool.failed ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK;
}

/* The rank itself gets one too, so that all receive equally many. */
static void raise_alarm(lr_factoring *work) {
    lr_share *share = work->share;
    work->has_raised_alarm = true;
    for (int rank = 0; rank < share->team->size; rank++)
        lr_post_send(share->team, NULL, 0, rank, LR_ALARM_TAG, &share->alarms[rank]);
}

void lr_keep_watch(lr_factoring *work, double flops) {
    int is_alarmed = 0;
    if (work->is_halted)
        return;
    if (lr_keep_pace(&work->pace, flops) != LINRAIL_OK)
        raise_alarm(work);
    MPI_Iprobe(MPI_ANY_SOURCE, LR_ALARM_TAG, work->share->team->communicator, &is_alarmed,
               MPI_STATUS_IGNORE);
    work->is_halted = is_alarmed || work->has_raised_alarm;
}

void lr_complete_watching(lr_factoring *work, MPI_Request *request) {
    for (int64_t spins = 0; !lr_has_completed(request); lr_idle(&spins))
        lr_keep_watch(work, 0);
}

void lr_send_ahead(lr_factoring *work, const void *from, int64_t bytes, int peer, lr_tag tag) {
    lr_share *share = work->share;
    lr_post_send(share->team, from, bytes, peer, tag, &share->sends[work->posted_sends++]);
}

void lr_send_paced(lr_factoring *work, const void *from, int64_t bytes, int peer, lr_tag tag) {
    lr_share *share = work->share;
    lr_post_paced_send(share->team, from, bytes, peer, tag, &share->sends[work->posted_sends++]);
}

bool lr_sends_are_done(lr_factoring *work) {
    while (work->done_sends < work->posted_sends &&
           lr_has_completed(&work->share->sends[work->done_sends]))
        work->done_sends++;
    return work->done_sends == work->posted_sends;
}

void lr_complete_sends(lr_factoring *work) {
    for (; work->done_sends < work->posted_sends; work->done_sends++)
        lr_complete_watching(work, &work->share->sends[work->done_sends]);
}

static void await_all_ranks(lr_factoring *work) {
    MPI_Request barrier = MPI_REQUEST_NULL;
    double start = lr_seconds();
    MPI_Ibarrier(work->share->team->communicator, &barrier);
    for (int64_t spins = 0; !lr_has_completed(&barrier); lr_idle(&spins)) {
        lr_keep_watch(work, 0);
        if (lr_seconds() - start > PATIENCE_SECONDS)
            nanosleep(&NAP, NULL);
    }
}

void lr_end_watch(lr_factoring *work) {
    lr_team *team = work->share->team;
    lr_complete_sends(work);
    await_all_ranks(work);
    int alarms = work->has_raised_alarm;
    MPI_Allreduce(MPI_IN_PLACE, &alarms, 1, MPI_INT, MPI_SUM, team->communicator);
    for (int alarm = 0; alarm < alarms; alarm++)
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, LR_ALARM_TAG, team->communicator,
                 MPI_STATUS_IGNORE);
    for (int rank = 0; work->has_raised_alarm && rank < team->size; rank++)
        lr_complete(&work->share->alarms[rank]);
}
