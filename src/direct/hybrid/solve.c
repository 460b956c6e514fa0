/* Solves with factors in host memory. Either way each sweep reads them once: the host's cores from
 * memory, or the GPU's kernels over the link, which is slower but no dearer for many columns. */
#include "backend/staging.h"
#include "base/machine.h"
#include "direct/plan.h"

typedef struct host_solve {
    lr_factors factors;
    void *x;
    void *update_vectors;
} host_solve;

static host_solve lay_out(const linrail_direct *plan, lr_arena *arena) {
    size_t value_size = (size_t)lr_factor_bytes(plan, 1);
    host_solve own = {.factors = plan->factors};
    lr_share_tree(&plan->tree, arena, &own.factors);
    lr_share_schedule(&plan->schedule, arena, &own.factors);
    own.factors.panels = plan->hybrid.depot.memory;
    own.factors.counters = LR_TAKE(arena, int32_t, plan->schedule.counter_count);
    own.x = lr_arena_take(arena, plan->size, value_size);
    own.update_vectors = lr_arena_take(arena, plan->tree.update_row_count, value_size);
    return own;
}

int64_t lr_hybrid_solve_bytes(const linrail_direct *plan) {
    lr_arena arena = {.device = lr_cpu(plan->context)};
    lay_out(plan, &arena);
    return arena.bytes;
}

static linrail_status solve_on_host(linrail_direct *plan, const lr_front_solve *job) {
    lr_device *device = plan->journal.choice.device;
    lr_device *host = lr_cpu(plan->context);
    int64_t bytes = lr_factor_bytes(plan, plan->size);
    host_solve own = lay_out(plan, &(lr_arena){host, plan->hybrid.solve_storage.memory, 0});
    lr_front_solve hosts = {job->sweeps, job->adjoint, 1, own.x, own.update_vectors};
    LR_TRY(lr_fetch(device, own.x, job->x, bytes));
    host->inverse_tile[lr_factor_scalar(plan)]->solve(host, &own.factors,
                                                      lr_plan_kernels(plan)->shape.tile, &hosts);
    lr_copy(device, job->x, host, own.x, bytes);
    return LINRAIL_OK;
}

static void stream_to_device(linrail_direct *plan, const lr_front_solve *job) {
    lr_factors view = plan->factors;
    view.panels = plan->hybrid.depot.memory;
    view.panel_entries = plan->schedule.panel_entries;
    lr_plan_kernels(plan)->solve(plan->journal.choice.device, &view, job);
    plan->context->bytes_to_device += 2 * lr_factor_bytes(plan, plan->schedule.read_entries);
}

/* The two routes round differently, so the machine's cores decide, and not the threads in use. */
void lr_choose_hybrid_solves(linrail_direct *plan) {
    double advantage = lr_host_reading_advantage(lr_machine_processors());
    if (!plan->journal.choice.device->maps_pinned_memory)
        plan->needs.most_single_columns = INT32_MAX;
    else if (lr_plan_kernels(plan)->shape.inverts_diagonal)
        plan->needs.most_single_columns = (int32_t)ceil(advantage) - 1;
}

linrail_status lr_hybrid_substitute(linrail_direct *plan, const lr_front_solve *job) {
    bool is_on_host = job->width == 1 && plan->needs.most_single_columns > 0;
    plan->result.solve_route = is_on_host ? LINRAIL_SOLVE_ON_HOST : LINRAIL_SOLVE_STREAMED;
    if (is_on_host)
        return solve_on_host(plan, job);
    stream_to_device(plan, job);
    return LINRAIL_OK;
}
