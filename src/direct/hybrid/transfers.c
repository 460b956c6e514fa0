/* The traffic between the device and the pinned panels and stack. */
#include "direct/plan.h"

static int panel_halves(const linrail_direct *plan) {
    return lr_panel_halves(plan->factors.kind, &lr_plan_kernels(plan)->shape);
}

char *lr_hybrid_slot(const linrail_direct *plan, int slot) {
    int64_t entries = plan->hybrid.parts.sizes.slot * panel_halves(plan);
    return (char *)plan->factors.panels + lr_factor_bytes(plan, slot * entries);
}

static lr_lines_copy one_line(const linrail_direct *plan, bool is_inward, char *inner, char *outer,
                              int64_t count) {
    int64_t bytes = lr_factor_bytes(plan, count);
    return (lr_lines_copy){
        is_inward ? inner : outer, is_inward ? outer : inner, bytes, bytes, 1, bytes};
}

static void move_stack(linrail_direct *plan, bool to_stack, int64_t first, int64_t count,
                       lr_halves other) {
    lr_device *device = plan->journal.choice.device;
    const lr_parts *parts = &plan->hybrid.parts;
    int64_t on_device = lr_max(0, lr_min(count, parts->sizes.stack - first));
    int64_t host_entries = parts->highest_stack - parts->sizes.stack;
    for (int half = 0; half < lr_update_halves(plan->factors.kind); half++) {
        char *values = other.values + lr_factor_bytes(plan, half * other.half_entries);
        int64_t low = half * plan->factors.update_entries + first;
        int64_t high = half * host_entries + first + on_device - parts->sizes.stack;
        if (on_device > 0) {
            char *stack = (char *)plan->factors.updates + lr_factor_bytes(plan, low);
            lr_lines_copy copy = one_line(plan, to_stack, stack, values, on_device);
            device->services->copy_lines(device, LR_WORK_LANE, &copy);
        }
        if (on_device < count)
            lr_depot_copy(&plan->hybrid.depot, LR_WORK_LANE, to_stack,
                          one_line(plan, to_stack, plan->hybrid.stack + lr_factor_bytes(plan, high),
                                   values + lr_factor_bytes(plan, on_device), count - on_device));
    }
}

void lr_read_stack(linrail_direct *plan, int64_t first, int64_t count, lr_halves to) {
    move_stack(plan, false, first, count, to);
}

void lr_write_stack(linrail_direct *plan, int64_t first, int64_t count, lr_halves from) {
    move_stack(plan, true, first, count, from);
}

static char *host_panel_entry(const linrail_direct *plan, int half, int64_t entry) {
    return plan->hybrid.depot.memory +
           lr_factor_bytes(plan, half * plan->schedule.panel_entries + entry);
}

/* The next part takes the other slot, so it waits only for the copy before this one. */
void lr_store_panels(linrail_direct *plan, int64_t first, int64_t end, lr_halves from) {
    lr_device *device = plan->journal.choice.device;
    device->services->follow(device, LR_DOWN_LANE, LR_WORK_LANE);
    device->services->follow(device, LR_WORK_LANE, LR_DOWN_LANE);
    for (int half = 0; half < panel_halves(plan); half++) {
        char *values = from.values + lr_factor_bytes(plan, half * from.half_entries);
        lr_depot_copy(
            &plan->hybrid.depot, LR_DOWN_LANE, true,
            one_line(plan, true, host_panel_entry(plan, half, first), values, end - first));
    }
}

void lr_move_band(linrail_direct *plan, const lr_front *front, const lr_band *band, bool to_host) {
    int64_t corner = front->panel + (int64_t)band->first * (front->stride + 1);
    int64_t host_pitch = lr_factor_bytes(plan, front->stride);
    int64_t pitch = lr_factor_bytes(plan, band->trailing.stride);
    for (int half = 0; half < panel_halves(plan); half++) {
        char *on_host = host_panel_entry(plan, half, corner);
        char *own = (char *)band->values + lr_factor_bytes(plan, half * band->half_entries);
        lr_lines_copy down = {on_host, own, host_pitch, pitch, band->columns, pitch};
        lr_lines_copy up = {own, on_host, pitch, host_pitch, band->columns, pitch};
        lr_depot_copy(&plan->hybrid.depot, LR_WORK_LANE, to_host, to_host ? down : up);
    }
}
