/* The hybrid engine's memory, and its factorization. */
#include "direct/plan.h"

enum {
    FEWEST_SUBTREES = 32, /* since a part cannot split one */
    ROUNDING_BYTES = 1024 /* at least what the arena adds to the panels and the updates */
};

/* Shares of the memory that is left beside the matrix, the tree and the vectors. */
static const double SPARE_SHARE = 1.0 / 16; /* for what later calls take */
static const double SLOT_SHARE = 1.0 / 6;
static const double WORK_SHARE = 1.0 / 3; /* and the stack has the rest */

static const lr_front_shape *shape_of(const linrail_direct *plan) {
    return &lr_plan_kernels(plan)->shape;
}

static int64_t panel_bytes(const linrail_direct *plan, int64_t entries) {
    return lr_factor_bytes(plan,
                           entries * lr_panel_halves((int32_t)plan->route.kind, shape_of(plan)));
}

static int64_t update_bytes(const linrail_direct *plan, int64_t entries) {
    return lr_factor_bytes(plan, entries * lr_update_halves((int32_t)plan->route.kind));
}

/* The least sizes come first, and the shares are of the rest. */
static lr_part_sizes choose_sizes(linrail_direct *plan) {
    lr_part_sizes sizes = lr_least_part_sizes(&plan->tree, &plan->schedule, shape_of(plan));
    plan->hybrid.parts = (lr_parts){.sizes = sizes};
    int64_t rest = lr_plan_room(plan) - lr_plan_device_bytes(plan) - ROUNDING_BYTES;
    int64_t for_gmres = lr_plan_spare_for_gmres(plan, rest);
    double shared = fmax(0, (1 - SPARE_SHARE) * (double)(rest - for_gmres));
    int32_t alignment = shape_of(plan)->alignment;
    sizes.slot += (int64_t)(SLOT_SHARE * shared) / panel_bytes(plan, alignment) * alignment;
    sizes.work += (int64_t)(WORK_SHARE * shared) / update_bytes(plan, 1);
    sizes.stack += (int64_t)((1 - 2 * SLOT_SHARE - WORK_SHARE) * shared) / update_bytes(plan, 1);
    return sizes;
}

static int64_t kept_bytes(const linrail_direct *plan) {
    const lr_parts *parts = &plan->hybrid.parts;
    return panel_bytes(plan, plan->schedule.panel_entries) +
           update_bytes(plan, parts->highest_stack - parts->sizes.stack);
}

static linrail_status place(linrail_direct *plan) {
    lr_hybrid *hybrid = &plan->hybrid;
    const lr_front_tree *tree = &plan->tree;
    LR_TRY(lr_place_fronts_finely(
        &plan->tree_pool, shape_of(plan), plan->journal.choice.device->units,
        plan->schedule.panel_entries / FEWEST_SUBTREES, &plan->tree, &plan->schedule));
    plan->needs.update_vector_rows = tree->update_row_count;
    hybrid->most_band_counters = 0;
    for (int32_t index = 0; index < tree->front_count; index++)
        hybrid->most_band_counters =
            lr_max(hybrid->most_band_counters,
                   lr_band_counters(&tree->fronts[index], shape_of(plan)->tile));
    LR_TRY(lr_cut_parts(&plan->tree_pool, shape_of(plan), choose_sizes(plan), &plan->tree,
                        &hybrid->parts));
    plan->needs.host_bytes = lr_depot_bytes(kept_bytes(plan)) + lr_hybrid_solve_bytes(plan);
    lr_choose_hybrid_solves(plan);
    return LINRAIL_OK;
}

static void lay_out(linrail_direct *plan, lr_arena *arena) {
    lr_hybrid *hybrid = &plan->hybrid;
    lr_factors *factors = &plan->factors;
    lr_share_tree(&plan->tree, arena, factors);
    lr_share_schedule(&plan->schedule, arena, factors);
    factors->passed_updates = LR_SHARE(arena, hybrid->parts.passed_updates, plan->tree.front_count);
    factors->panel_entries = 2 * hybrid->parts.sizes.slot;
    factors->update_entries = hybrid->parts.sizes.stack + hybrid->parts.sizes.work;
    lr_lay_out_fronts(shape_of(plan), lr_factor_scalar(plan), plan->schedule.link_count, plan->size,
                      arena, factors);
    hybrid->band_counters = LR_TAKE(arena, int32_t, hybrid->most_band_counters);
}

static linrail_status list(linrail_direct *plan) {
    LR_TRY(lr_resident_engine.list(plan));
    return lr_list_parts(&plan->tree_pool, shape_of(plan), lr_plan_slice_flops(plan), &plan->tree,
                         &plan->schedule, &plan->hybrid.parts);
}

static void release(linrail_direct *plan) {
    lr_depot_close(&plan->hybrid.depot);
    lr_buffer_release(&plan->hybrid.solve_storage);
}

static linrail_status start(linrail_direct *plan) {
    lr_hybrid *hybrid = &plan->hybrid;
    LR_TRY(lr_buffer_reserve(&hybrid->solve_storage, lr_cpu(plan->context),
                             lr_hybrid_solve_bytes(plan), "solving on the host"));
    linrail_status status =
        lr_depot_open(&hybrid->depot, plan->journal.choice.device, kept_bytes(plan), "the factors");
    if (status != LINRAIL_OK) {
        release(plan);
        return status;
    }
    hybrid->stack = hybrid->depot.memory + panel_bytes(plan, plan->schedule.panel_entries);
    return lr_resident_engine.start(plan);
}

static lr_factors view_of(const linrail_direct *plan, const lr_part *part, int slot) {
    const lr_front *first = &plan->tree.fronts[part->first];
    const lr_front *last = &plan->tree.fronts[part->end - 1];
    lr_factors view = plan->factors;
    view.subtrees += part->first_subtree;
    view.factor_tasks += part->first_task;
    view.first_step = first->first_column;
    view.end_step = last->first_column + last->pivots;
    view.first_panel = lr_first_slot_entry(first, shape_of(plan)->alignment);
    view.panel_entries = lr_slot_entries(first, last, shape_of(plan)->alignment);
    view.panels = lr_hybrid_slot(plan, slot);
    return view;
}

static linrail_status factor_part(linrail_direct *plan, const lr_part *part, int slot,
                                  lr_pace *pace) {
    lr_factors view = view_of(plan, part, slot);
    int64_t device_stack = plan->hybrid.parts.sizes.stack;
    int64_t popped = lr_popped_from_host(part, device_stack);
    lr_halves work = {(char *)view.updates + lr_factor_bytes(plan, device_stack),
                      view.update_entries};
    lr_read_stack(plan, part->top - popped, popped, work);
    LR_TRY(lr_run_slices(pace, lr_plan_kernels(plan), &view, part->slices, part->slice_count));
    work.values += lr_factor_bytes(plan, popped);
    lr_write_stack(plan, part->bottom, part->pushed, work);
    int64_t first = plan->tree.fronts[part->first].panel;
    lr_halves panels = {(char *)view.panels + lr_factor_bytes(plan, first - view.first_panel),
                        view.panel_entries};
    lr_store_panels(plan, first, lr_panel_end(&plan->tree.fronts[part->end - 1]), panels);
    return LINRAIL_OK;
}

static linrail_status factor(linrail_direct *plan) {
    const lr_parts *parts = &plan->hybrid.parts;
    lr_pace pace = lr_plan_pace(plan);
    for (int32_t index = 0; index < parts->count; index++) {
        const lr_part *part = &parts->list[index];
        LR_TRY(part->is_banded ? lr_factor_banded(plan, part, &pace)
                               : factor_part(plan, part, index % 2, &pace));
    }
    return lr_synchronize(plan->journal.choice.device);
}

const lr_engine lr_hybrid_engine = {place,  lay_out, list, start, factor, lr_hybrid_substitute,
                                    release};
