/* Waiting for other ranks, and agreeing with them on an outcome. */
#include "distributed/team.h"

#include <math.h>
#include <string.h>
#include <time.h>

static const double SPINNING_SECONDS = 2e-3;
static const double LONGEST_NAP_SECONDS = 1e-3;
static const double NAP_SHARE = 1.0 / 32; /* of the wait so far, which bounds the time lost */

/* In the order in which outcomes prevail. */
enum {
    FAILED,
    CANCELLED,
    SUCCEEDED
};

void lr_team_wait(MPI_Request *request) {
    double start = lr_seconds();
    int is_done = 0;
    MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
    while (!is_done) {
        double waited = lr_seconds() - start;
        if (waited > SPINNING_SECONDS) {
            double nap = fmin(NAP_SHARE * waited, LONGEST_NAP_SECONDS);
            nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * nap)}, NULL);
        }
        MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
    }
}

static linrail_status adopt_failure(lr_team *team, int rank, linrail_status status) {
    linrail_context *context = team->context;
    struct {
        int32_t status;
        char message[LR_MESSAGE_CAPACITY];
    } failure = {.status = (int32_t)status};
    if (team->rank == rank) {
        lr_record_failure(context, status, "%s", linrail_status_name(status));
        memcpy(failure.message, context->message, sizeof failure.message);
    }
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, rank, team->communicator);
    status = (linrail_status)failure.status;
    lr_clear_failure(context);
    if (rank == 0 || strncmp(failure.message, "on rank ", strlen("on rank ")) == 0)
        return LR_FAIL(context, status, "%s", failure.message);
    return LR_FAIL(context, status, "on rank %d: %s", rank, failure.message);
}

linrail_status lr_team_agree(lr_team *team, linrail_status status) {
    linrail_context *context = team->context;
    if (atomic_exchange(&context->cancel_requested, false) && status == LINRAIL_OK)
        status = LR_FAIL(context, LINRAIL_CANCELLED, "cancelled");
    struct {
        int outcome;
        int rank;
    } first = {SUCCEEDED, team->rank};
    if (status != LINRAIL_OK)
        first.outcome = status == LINRAIL_CANCELLED ? CANCELLED : FAILED;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_2INT, MPI_MINLOC, team->communicator, &request);
    lr_team_wait(&request);
    return first.outcome == SUCCEEDED ? LINRAIL_OK : adopt_failure(team, first.rank, status);
}
