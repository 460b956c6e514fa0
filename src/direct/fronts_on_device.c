#include "direct/fronts_on_device.h"

void lr_share_tree(const lr_front_tree *tree, lr_arena *arena, lr_factors *factors) {
    factors->front_of = LR_SHARE(arena, tree->front_of, tree->size);
    factors->fronts = LR_SHARE(arena, tree->fronts, tree->front_count);
    factors->children = LR_SHARE(arena, tree->children, tree->front_count);
    factors->update_rows = LR_SHARE(arena, tree->update_rows, tree->update_row_count);
    factors->positions = LR_SHARE(arena, tree->positions, tree->update_row_count);
}

void lr_share_schedule(const lr_schedule *schedule, lr_arena *arena, lr_factors *factors) {
    factors->subtrees = LR_SHARE(arena, schedule->subtrees, schedule->subtree_count);
    factors->factor_tasks = LR_SHARE(arena, schedule->factor_tasks, schedule->factor_count);
    factors->forward_tasks = LR_SHARE(arena, schedule->forward_tasks, schedule->forward_count);
    factors->backward_tasks = LR_SHARE(arena, schedule->backward_tasks, schedule->backward_count);
    factors->subtree_count = schedule->subtree_count;
    factors->forward_count = schedule->forward_count;
    factors->backward_count = schedule->backward_count;
    factors->panel_entries = schedule->panel_entries;
    factors->update_entries = schedule->update_entries;
    factors->scratch_entries = schedule->scratch_entries;
    factors->counter_count = schedule->counter_count;
    factors->workers = schedule->workers;
}

void lr_lay_out_fronts(const lr_front_shape *shape, linrail_scalar scalar, int64_t link_count,
                       int64_t steps, lr_arena *arena, lr_factors *factors) {
    size_t panel_size = linrail_scalar_size(scalar) * lr_panel_halves(factors->kind, shape);
    size_t update_size = linrail_scalar_size(scalar) * lr_update_halves(factors->kind);
    factors->panels = lr_arena_take(arena, factors->panel_entries, panel_size);
    factors->updates = lr_arena_take(arena, factors->update_entries, update_size);
    factors->scratch =
        lr_arena_take(arena, factors->scratch_entries * factors->workers, update_size);
    factors->links = LR_TAKE(arena, char, link_count * shape->link_bytes);
    factors->step_data = LR_TAKE(arena, char, steps * shape->step_bytes);
    factors->counters = LR_TAKE(arena, int32_t, factors->counter_count);
}

linrail_status lr_keep_pace(lr_pace *pace, double flops) {
    linrail_context *context = pace->device->context;
    pace->started += flops;
    if (pace->started - pace->reported < pace->flops_between_reports && !lr_should_stop(context))
        return LINRAIL_OK;
    pace->reported = pace->started;
    LR_TRY(lr_synchronize(pace->device));
    return lr_progress(context, "factor", fmin(1, pace->started / pace->total_flops));
}

linrail_status lr_run_slices(lr_pace *pace, const lr_direct_kernels *kernels,
                             const lr_factors *factors, const lr_slice *slices, int64_t count) {
    kernels->begin(pace->device, factors);
    for (const lr_slice *slice = slices; slice < slices + count; slice++) {
        if (slice->is_subtrees)
            kernels->factor_subtrees(pace->device, factors, slice->first, slice->end);
        else
            kernels->factor_tiles(pace->device, factors, slice->first, slice->end);
        LR_TRY(lr_keep_pace(pace, slice->flops));
    }
    return LINRAIL_OK;
}
