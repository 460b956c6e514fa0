/* The engine for factors that their device holds whole. */
#include "direct/plan.h"

static linrail_status place(linrail_direct *plan) {
    plan->needs.update_vector_rows = plan->route.is_delayed ? 0 : plan->tree.update_row_count;
    return lr_place_fronts(&plan->tree_pool, &lr_plan_kernels(plan)->shape,
                           lr_factor_device(plan)->units, &plan->tree, &plan->schedule);
}

static void lay_out(linrail_direct *plan, lr_arena *arena) {
    lr_share_tree(&plan->tree, arena, &plan->factors);
    lr_share_schedule(&plan->schedule, arena, &plan->factors);
    lr_lay_out_fronts(&lr_plan_kernels(plan)->shape, lr_factor_scalar(plan),
                      plan->schedule.link_count, plan->size, arena, &plan->factors);
}

static linrail_status list(linrail_direct *plan) {
    return lr_list_tasks(&plan->tree_pool, &lr_plan_kernels(plan)->shape, lr_plan_slice_flops(plan),
                         &plan->tree, &plan->schedule);
}

static linrail_status start(linrail_direct *plan) {
    if (lr_plan_kernels(plan)->prepare)
        lr_plan_kernels(plan)->prepare(plan->journal.choice.device, &plan->factors);
    return LINRAIL_OK;
}

static linrail_status factor(linrail_direct *plan) {
    lr_pace pace = lr_plan_pace(plan);
    return lr_run_slices(&pace, lr_plan_kernels(plan), &plan->factors, plan->schedule.slices,
                         plan->schedule.slice_count);
}

static linrail_status substitute(linrail_direct *plan, const lr_front_solve *job) {
    lr_plan_kernels(plan)->solve(plan->journal.choice.device, &plan->factors, job);
    return LINRAIL_OK;
}

const lr_engine lr_resident_engine = {place, lay_out, list, start, factor, substitute, NULL};
