/* Factoring: the blocks' values go to rank 0, straight into its plan's matrix where they can. */
#include "distributed/mpi_plan.h"

static linrail_status stage_block(linrail_mpi_direct *plan, const void *values,
                                  linrail_memory memory, lr_spread_array *array) {
    if (lr_is_root(plan))
        LR_TRY(lr_plan_room_for_values(plan->direct, &array->whole));
    return lr_stage_values(plan, values, memory, array);
}

static linrail_status factor(linrail_mpi_direct *plan, const void *values, linrail_memory memory) {
    if (!plan->is_on_root) {
        lr_spread_array array = {0};
        linrail_stage begun = lr_begin_transit(plan);
        LR_TRY(lr_team_agree(&plan->team, stage_block(plan, values, memory, &array)));
        lr_gather_parts(plan, &array);
        lr_end_transit(plan, begun);
        values = array.whole;
        memory = LINRAIL_MEMORY_HOST;
    }
    return lr_join_root(plan, lr_is_root(plan) ? linrail_direct_factor(plan->direct, values, memory)
                                               : LINRAIL_OK);
}

linrail_status linrail_mpi_direct_factor(linrail_mpi_direct *plan, const void *values,
                                         linrail_memory memory) {
    LR_TRY(lr_begin_call(plan, LR_CALL_FACTOR));
    linrail_status status = lr_agree_on_request(plan, (lr_call_request){0}, lr_check_state(plan));
    plan->earlier_flops = plan->team.factor_flops;
    if (status == LINRAIL_OK)
        status = factor(plan, values, memory);
    /* Rank 0's plan may never have heard of the failure, and must not go on with older factors. */
    if (status != LINRAIL_OK && lr_is_root(plan) && plan->direct->state == LR_PLAN_FACTORED)
        lr_plan_rewind(plan->direct, LR_PLAN_ANALYZED);
    return lr_end_call(plan, status);
}
