/* The ranks of one communicator, as the two halves of the MPI library see them. Rank 0 holds an
 * ordinary direct plan and drives it; the others serve that plan's engine. */
#ifndef LR_DISTRIBUTED_TEAM_H
#define LR_DISTRIBUTED_TEAM_H

#include <mpi.h>

#include "base/context.h"
#include <linrail/direct.h>

typedef struct lr_team {
    linrail_context *context;
    MPI_Comm communicator; /* the library's own duplicate */
    int rank;
    int size;
    /* This rank's running totals. The flops are on the scale of a result's `executed_flops`. */
    int64_t bytes_sent;
    double factor_flops;
} lr_team;

/* team.c */

/* Collective. All ranks return the lowest failed rank's status, preferring any other failure to a
 * cancellation, and hold its message, which names that rank unless it is 0. A rank with a pending
 * cancellation counts as cancelled. */
linrail_status lr_team_agree(lr_team *team, linrail_status status);

/* Completes a request. A wait that grows long sleeps, and so leaves the core to other ranks. */
void lr_team_wait(MPI_Request *request);

/* crew.c. A team of one needs no crew. */

typedef struct lr_crew lr_crew;

/* Not collective. Rank 0 gives its new plan, which gets the distributed engine, and the others give
 * NULL. The plan is destroyed before its crew. */
linrail_status lr_crew_create(lr_team *team, linrail_direct *plan, lr_crew **crew);
void lr_crew_destroy(lr_crew *crew);

/* Around each of rank 0's calls on its plan that may analyze, factor or solve: the others serve
 * until it dismisses them. Any rank's failure meanwhile becomes that call's, so lr_team_agree on
 * the call's status must follow, with LINRAIL_OK from the others. */
void lr_crew_serve(lr_crew *crew);
void lr_crew_dismiss(lr_crew *crew);

/* The device of this rank's share of the factors, or NULL before it has one. */
const struct lr_device *lr_crew_device(const lr_crew *crew);

#endif
