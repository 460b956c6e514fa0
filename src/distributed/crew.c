/* The distributed engine. Each of its calls on rank 0 becomes a command, which all ranks carry out
 * together. */
#include "distributed/share.h"

typedef enum verb {
    DISMISS,
    PLACE,
    LIST,
    START,
    FACTOR,
    SOLVE
} verb;

typedef struct command {
    verb asked;
    /* Rank 0 may give its share up while the others are not serving, so they learn of it here. */
    bool keeps_share;
    bool adjoint;
    int32_t width;
    lr_brief brief;
} command;

struct lr_crew {
    lr_share share;
};

static void pass_command(lr_team *team, command *order) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(order, sizeof *order, MPI_BYTE, 0, team->communicator, &request);
    lr_team_wait(&request);
}

static linrail_status place_share(lr_crew *crew) {
    linrail_status status = lr_place_share(&crew->share);
    if (status != LINRAIL_OK || !crew->share.device)
        lr_release_share(&crew->share);
    return status;
}

static linrail_status carry_out(lr_crew *crew, const command *order, void *x) {
    lr_share *share = &crew->share;
    if (!order->keeps_share)
        lr_release_share(share);
    share->brief = order->brief;
    switch (order->asked) {
    case PLACE:
        return place_share(crew);
    case LIST:
        return lr_list_share(share);
    case START:
        return lr_start_share(share);
    case FACTOR:
        return lr_factor_share(share);
    case SOLVE:
        return lr_solve_share(
            share, &(lr_front_solve){LR_BOTH_SWEEPS, order->adjoint, order->width, x, NULL});
    default:
        return LINRAIL_OK;
    }
}

static linrail_status issue(lr_crew *crew, command order, void *x) {
    order.keeps_share = crew->share.device && order.asked != PLACE;
    order.brief = crew->share.brief;
    pass_command(crew->share.team, &order);
    return carry_out(crew, &order, x);
}

static linrail_status place(linrail_direct *plan) {
    lr_crew *crew = plan->outer_state;
    crew->share.brief = (lr_brief){.size = plan->size,
                                   .kind = (int32_t)plan->route.kind,
                                   .value_scalar = plan->view.scalar,
                                   .scalar = lr_factor_scalar(plan),
                                   .moves_columns = lr_moves_columns(plan),
                                   .is_on_gpu = !plan->journal.choice.device->is_host,
                                   .may_change_device = !plan->resident.storage.memory,
                                   .slice_flops = lr_plan_slice_flops(plan)};
    LR_TRY(issue(crew, (command){.asked = PLACE}, NULL));
    if (crew->share.device)
        plan->needs.other_device_bytes = lr_share_bytes(&crew->share);
    return LINRAIL_OK;
}

/* Rank 0's share has storage of its own, as the others have. */
static void lay_out(linrail_direct *plan, lr_arena *arena) {
    (void)plan;
    (void)arena;
}

static linrail_status list(linrail_direct *plan) {
    return issue(plan->outer_state, (command){.asked = LIST}, NULL);
}

static linrail_status start(linrail_direct *plan) {
    lr_crew *crew = plan->outer_state;
    crew->share.brief.tiny_pivot = plan->factors.tiny_pivot;
    crew->share.brief.raised_pivot = plan->factors.raised_pivot;
    return issue(crew, (command){.asked = START}, NULL);
}

static linrail_status factor(linrail_direct *plan) {
    return issue(plan->outer_state, (command){.asked = FACTOR}, NULL);
}

static linrail_status substitute(linrail_direct *plan, const lr_front_solve *job) {
    command order = {.asked = SOLVE, .adjoint = job->adjoint, .width = job->width};
    return issue(plan->outer_state, order, job->x);
}

static void release(linrail_direct *plan) {
    lr_crew *crew = plan->outer_state;
    lr_release_share(&crew->share);
}

static const lr_engine ENGINE = {.place = place,
                                 .lay_out = lay_out,
                                 .list = list,
                                 .start = start,
                                 .factor = factor,
                                 .substitute = substitute,
                                 .release = release};

linrail_status lr_crew_create(lr_team *team, linrail_direct *plan, lr_crew **created) {
    lr_crew *crew = lr_allocate(team->context, 1, sizeof *crew);
    char *buffers = crew ? lr_allocate(team->context, 2, LR_RELAY_BYTES) : NULL;
    *created = NULL;
    if (!buffers) {
        lr_free(team->context, crew);
        return LINRAIL_OUT_OF_MEMORY;
    }
    lr_relay relay = {
        .team = team, .buffers = buffers, .sends = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}};
    *crew = (lr_crew){
        .share = {.team = team, .plan = plan, .relay = relay, .pool = {.context = team->context}}};
    if (plan) {
        plan->outer_engine = &ENGINE;
        plan->outer_state = crew;
    }
    *created = crew;
    return LINRAIL_OK;
}

void lr_crew_destroy(lr_crew *crew) {
    if (!crew)
        return;
    linrail_context *context = crew->share.team->context;
    lr_release_share(&crew->share);
    lr_free(context, crew->share.relay.buffers);
    lr_free(context, crew);
}

/* A command's failure is agreed on, so rank 0 has it too and decides what follows. */
void lr_crew_serve(lr_crew *crew) {
    lr_team *team = crew->share.team;
    command order = {0};
    do {
        pass_command(team, &order);
        lr_clear_failure(team->context);
        carry_out(crew, &order, NULL);
    } while (order.asked != DISMISS);
}

void lr_crew_dismiss(lr_crew *crew) {
    issue(crew, (command){.asked = DISMISS}, NULL);
}

const lr_device *lr_crew_device(const lr_crew *crew) {
    return crew->share.device;
}
