/* How each collective call on a plan begins and ends. */
#include <inttypes.h>
#include <string.h>

#include "distributed/mpi_plan.h"

static const char *const call_names[LR_CALLS] = {"analyze", "factor", "solve", "permutation"};

linrail_status lr_begin_call(linrail_mpi_direct *plan, lr_call call) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    lr_clear_failure(plan->team.context);
    plan->call = call;
    plan->transit = (linrail_stage){0};
    plan->earlier_bytes = plan->team.bytes_sent;
    return lr_check_communicator(plan->team.context, plan->team.communicator);
}

linrail_status lr_check_state(const linrail_mpi_direct *plan) {
    lr_plan_state state = plan->report.flat.state;
    if (state >= (plan->call == LR_CALL_SOLVE ? LR_PLAN_FACTORED : LR_PLAN_ANALYZED))
        return LINRAIL_OK;
    return LR_FAIL(plan->team.context, LINRAIL_INVALID_INPUT,
                   "the plan needs a successful linrail_mpi_direct_%s first",
                   state == LR_PLAN_EMPTY ? "analyze" : "factor");
}

static linrail_status compare_calls(const linrail_mpi_direct *plan) {
    const lr_call_request *requests = plan->requests;
    for (int rank = 1; rank < plan->team.size; rank++) {
        if (requests[rank].call == requests[0].call)
            continue;
        lr_clear_failure(plan->team.context);
        return LR_FAIL(plan->team.context, LINRAIL_INVALID_INPUT,
                       "rank 0 called linrail_mpi_direct_%s, but rank %d linrail_mpi_direct_%s; "
                       "all ranks must make the same calls",
                       call_names[requests[0].call], rank, call_names[requests[rank].call]);
    }
    return LINRAIL_OK;
}

static linrail_status compare_arguments(const linrail_mpi_direct *plan) {
    linrail_context *context = plan->team.context;
    const lr_call_request *requests = plan->requests;
    int first = 0; /* rank with rows */
    for (int rank = 1; rank < plan->team.size; rank++) {
        if (requests[rank].operation != requests[0].operation)
            return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                           "the operation is %d on rank 0, but %d on rank %d; it must be the same",
                           requests[0].operation, requests[rank].operation, rank);
        if (requests[first].columns < 0)
            first = rank;
        if (requests[rank].columns >= 0 && requests[rank].columns != requests[first].columns)
            return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                           "b has %" PRId64 " columns on rank %d, but %" PRId64 " on rank %d",
                           requests[first].columns, first, requests[rank].columns, rank);
    }
    return LINRAIL_OK;
}

/* Rank 0 reports its progress through its plan. */
linrail_status lr_agree_on_request(linrail_mpi_direct *plan, lr_call_request request,
                                   linrail_status status) {
    lr_team *team = &plan->team;
    if (status == LINRAIL_OK && !lr_is_root(plan) && plan->call != LR_CALL_PERMUTATION)
        status = lr_progress(team->context, call_names[plan->call], 0);
    request.call = (int32_t)plan->call;
    MPI_Request gathering = MPI_REQUEST_NULL;
    MPI_Iallgather(&request, sizeof request, MPI_BYTE, plan->requests, sizeof request, MPI_BYTE,
                   team->communicator, &gathering);
    lr_team_wait(&gathering);
    LR_TRY(compare_calls(plan));
    LR_TRY(lr_team_agree(team, status));
    return compare_arguments(plan);
}

static void explain_safe_path(linrail_mpi_direct *plan, linrail_status status) {
    linrail_context *context = plan->team.context;
    lr_warn(&plan->direct->journal.ledger,
            "delayed pivoting is not distributed, so it runs on rank 0 alone of the %d ranks",
            plan->team.size);
    if (status != LINRAIL_OUT_OF_MEMORY)
        return;
    char cause[LR_MESSAGE_CAPACITY];
    memcpy(cause, context->message, sizeof cause);
    lr_clear_failure(context);
    lr_record_failure(context, status,
                      "delayed pivoting is not distributed, so all factors must fit on rank 0: %s",
                      cause);
}

linrail_status lr_join_root(linrail_mpi_direct *plan, linrail_status status) {
    if (!lr_is_root(plan)) {
        lr_crew_serve(plan->crew);
    } else if (plan->crew) {
        lr_crew_dismiss(plan->crew);
        if (plan->direct->route.is_delayed)
            explain_safe_path(plan, status);
    }
    return lr_team_agree(&plan->team, status);
}

linrail_stage lr_begin_transit(const linrail_mpi_direct *plan) {
    return lr_stage_begin(plan->team.context, call_names[plan->call], NULL);
}

void lr_end_transit(linrail_mpi_direct *plan, linrail_stage begun) {
    linrail_stage now = lr_begin_transit(plan);
    plan->transit.seconds += now.start_seconds - begun.start_seconds;
    plan->transit.bytes_to_device += begun.bytes_to_device - now.bytes_to_device;
    plan->transit.bytes_to_host += begun.bytes_to_host - now.bytes_to_host;
}

static void charge_transit(const linrail_mpi_direct *plan) {
    lr_ledger *ledger = &plan->direct->journal.ledger;
    for (int32_t position = 0; position < ledger->stage_count; position++) {
        linrail_stage *stage = &ledger->stages[position];
        if (strcmp(stage->name, call_names[plan->call]) != 0)
            continue;
        stage->seconds += plan->transit.seconds;
        stage->bytes_to_device += plan->transit.bytes_to_device;
        stage->bytes_to_host += plan->transit.bytes_to_host;
    }
}

/* A call outdates the calls that build on it. */
static int64_t count_bytes_sent(linrail_mpi_direct *plan) {
    for (int call = (int)plan->call; call < LR_CALLS; call++)
        plan->bytes_sent[call] = 0;
    plan->bytes_sent[plan->call] = plan->team.bytes_sent - plan->earlier_bytes;
    return plan->bytes_sent[LR_CALL_ANALYZE] + plan->bytes_sent[LR_CALL_FACTOR] +
           plan->bytes_sent[LR_CALL_SOLVE];
}

static lr_rank_record own_record(linrail_mpi_direct *plan) {
    const linrail_context *context = plan->team.context;
    const linrail_direct *direct = plan->direct;
    lr_rank_record record = {.flops = plan->team.factor_flops - plan->earlier_flops,
                             .peak_host_bytes = context->host_memory.peak,
                             .peak_device_bytes = context->device_memory.peak,
                             .bytes_sent = count_bytes_sent(plan)};
    bool works_alone = direct && (!plan->crew || direct->route.is_delayed);
    if (works_alone && direct->state == LR_PLAN_FACTORED)
        record.flops += direct->result.executed_flops;
    const lr_device *device = direct ? lr_factor_device(direct) : lr_crew_device(plan->crew);
    lr_set_word(record.device, device ? device->name : NULL);
    return record;
}

linrail_status lr_end_call(linrail_mpi_direct *plan, linrail_status status) {
    if (lr_is_root(plan))
        charge_transit(plan);
    lr_rank_record record = own_record(plan);
    lr_share_report(&plan->report, &plan->team, plan->direct, &record, status);
    return status;
}
