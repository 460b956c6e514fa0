/* Brings all ranks to one kind of device, since they must share one shape of fronts. */
#include <limits.h>
#include <stdio.h>

#include "distributed/share.h"

enum {
    NO_RANK = INT_MAX,
    OBJECTION_CAPACITY = LR_REASON_CAPACITY - 64
};

typedef struct objection {
    char words[OBJECTION_CAPACITY]; /* which follow "rank 1 " */
    int rank;
} objection;

static int first_rank_where(const lr_share *share, bool holds) {
    int rank = holds ? share->team->rank : NO_RANK;
    MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_MIN, share->team->communicator);
    return rank;
}

static int first_rank_asking_for(const lr_share *share, linrail_device_kind kind) {
    return first_rank_where(share, share->team->context->options.device == (int32_t)kind);
}

/* Replaces this rank's objection, if it has one, by the first rank's. */
static bool hear_objections(const lr_share *share, objection *raised) {
    raised->rank = first_rank_where(share, raised->words[0] != '\0');
    if (raised->rank != NO_RANK)
        lr_broadcast(share->team, raised->rank, raised->words, sizeof raised->words);
    return raised->rank != NO_RANK;
}

static void move_to_cpu(lr_share *share, const objection *raised) {
    share->device = NULL;
    if (share->plan)
        lr_set_choice(&share->plan->journal.choice, lr_cpu(share->team->context), "rank %d %s",
                      raised->rank, raised->words);
}

static linrail_status move_to_gpu(lr_share *share, int asking_rank) {
    linrail_context *context = share->team->context;
    lr_device *gpu = NULL;
    if (!share->brief.may_change_device)
        return LR_FAIL(
            context, LINRAIL_INVALID_INPUT,
            "rank %d asks for CUDA, but the plan is on the CPU already; ask for the same "
            "device on all ranks",
            asking_rank);
    if (!share->plan)
        return LINRAIL_OK;
    LR_TRY(lr_require_gpu(context, &gpu));
    lr_set_choice(&share->plan->journal.choice, gpu, "requested by rank %d", asking_rank);
    return LINRAIL_OK;
}

static void take_device(lr_share *share, lr_device *device) {
    bool pivots = share->brief.kind != LR_CHOLESKY;
    share->device = device;
    share->kernels = (pivots ? device->pivoted : device->direct)[share->brief.scalar];
}

static void try_gpu(lr_share *share, objection *own) {
    linrail_context *context = share->team->context;
    if (context->options.device == LINRAIL_DEVICE_CPU) {
        snprintf(own->words, sizeof own->words, "asks for the CPU");
        return;
    }
    lr_device *gpu = lr_try_gpu(context);
    if (!gpu) {
        snprintf(own->words, sizeof own->words, "has no usable GPU: %s",
                 context->devices->why_no_gpu);
        return;
    }
    take_device(share, gpu);
    if (!share->kernels || !share->kernels->bands)
        snprintf(own->words, sizeof own->words, "has a GPU that cannot factor in %s",
                 linrail_scalar_name(share->brief.scalar));
}

static linrail_status settle_on_gpu(lr_share *share, bool may_leave) {
    objection raised = {{0}, NO_RANK};
    try_gpu(share, &raised);
    share->is_mirrored = first_rank_where(share, !lr_mpi_reaches_gpu()) != NO_RANK;
    if (!hear_objections(share, &raised))
        return LINRAIL_OK;
    if (!may_leave)
        return LR_FAIL(share->team->context, LINRAIL_DEVICE_UNAVAILABLE,
                       "the plan needs a GPU on every rank, but rank %d %s", raised.rank,
                       raised.words);
    move_to_cpu(share, &raised);
    return LINRAIL_OK;
}

static linrail_status settle_device(lr_share *share) {
    linrail_context *context = share->team->context;
    int cpu_rank = first_rank_asking_for(share, LINRAIL_DEVICE_CPU);
    int gpu_rank = first_rank_asking_for(share, LINRAIL_DEVICE_CUDA);
    if (cpu_rank != NO_RANK && gpu_rank != NO_RANK)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "rank %d asks for the CPU and rank %d for CUDA; all ranks must use one kind "
                       "of device",
                       cpu_rank, gpu_rank);
    if (share->brief.is_on_gpu)
        return settle_on_gpu(share, share->brief.may_change_device && gpu_rank == NO_RANK);
    if (gpu_rank != NO_RANK)
        return move_to_gpu(share, gpu_rank);
    take_device(share, lr_cpu(context));
    return LINRAIL_OK;
}

linrail_status lr_settle_device(lr_share *share) {
    linrail_status status = settle_device(share);
    return lr_team_agree(share->team,
                         status == LINRAIL_OK ? lr_failure(share->team->context) : status);
}

/* Rank 0's plan judges its own room. A share that must stay is refused when it starts. */
void lr_settle_room(lr_share *share) {
    if (!share->brief.is_on_gpu || !share->brief.may_change_device ||
        first_rank_asking_for(share, LINRAIL_DEVICE_CUDA) != NO_RANK)
        return;
    objection raised = {{0}, NO_RANK};
    int64_t bytes = lr_share_bytes(share);
    int64_t room = lr_account_room(lr_device_account(share->device));
    if (!share->plan && bytes > room)
        snprintf(raised.words, sizeof raised.words, "would need %s of its GPU, and has room for %s",
                 lr_size_text(bytes).text, lr_size_text(room).text);
    if (hear_objections(share, &raised))
        move_to_cpu(share, &raised);
}
