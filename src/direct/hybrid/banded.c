/* A front that is too large for the device goes through in bands, from left to right. A band is
 * made in the first slot, while all that it takes passes through the second. */
#include "direct/plan.h"

typedef struct banded_front {
    linrail_direct *plan;
    const lr_part *part;
    const lr_front *front;
    const lr_band_kernels *kernels;
    lr_device *device;
    lr_factors factors;
    int32_t tile;
    lr_halves passing;
} banded_front;

/* As many tile columns as a slot holds. */
static lr_band widest_band(const banded_front *work, int32_t first_tile, int slot) {
    const lr_front *front = work->front;
    int32_t pivot_tiles = lr_pivot_tiles(front, work->tile);
    int32_t end = first_tile < pivot_tiles ? pivot_tiles : lr_tile_rows(front, work->tile);
    int64_t stride = front->stride - lr_tile_span(front, work->tile, first_tile).panel_row;
    end = (int32_t)lr_min(end, first_tile + work->passing.half_entries / stride / work->tile);
    lr_band band = lr_band_of(front, work->tile, first_tile, end);
    band.values = lr_hybrid_slot(work->plan, slot);
    return band;
}

static int32_t tiles_of(const banded_front *work, const lr_band *band) {
    return (int32_t)lr_divide_up(band->columns, work->tile);
}

/* The child's columns come strip by strip, each as one run of the stack. */
static void add_child(const banded_front *work, int32_t index, const lr_band *band) {
    linrail_direct *plan = work->plan;
    const lr_front *child = &plan->tree.fronts[index];
    const int32_t *positions = plan->tree.positions + child->first_update;
    int32_t order = child->updates;
    int32_t first = (int32_t)lr_lower_bound(positions, 0, order, band->first);
    int32_t end = (int32_t)lr_lower_bound(positions, first, order, band->first + band->columns);
    while (first < end) {
        int32_t strip = first - first % work->tile;
        lr_update_columns run = {.values = work->passing.values,
                                 .half_entries = work->passing.half_entries,
                                 .stride = order - strip,
                                 .rows = order - first,
                                 .columns = (int32_t)lr_min(end, strip + work->tile) - first,
                                 .positions =
                                     work->factors.positions + child->first_update + first};
        int64_t start = lr_update_column(order, work->tile, first) + first;
        lr_read_stack(plan, plan->hybrid.parts.passed_updates[index] + start,
                      (int64_t)(run.columns - 1) * run.stride + run.rows, work->passing);
        work->kernels->add(work->device, &work->factors, &run, band);
        first += run.columns;
    }
}

static linrail_status subtract_earlier_bands(const banded_front *work, int32_t first_tile,
                                             const lr_band *band, lr_pace *pace) {
    int32_t end = (int32_t)lr_min(first_tile, lr_pivot_tiles(work->front, work->tile));
    double entries = band->columns * (band->trailing.stride - 0.5 * band->columns);
    for (int32_t tile = 0; tile < end;) {
        lr_band finished = widest_band(work, tile, 1);
        lr_move_band(work->plan, work->front, &finished, false);
        work->kernels->subtract(work->device, &work->factors, &finished, band);
        LR_TRY(lr_keep_pace(pace, 2 * entries * finished.columns));
        tile += tiles_of(work, &finished);
    }
    return LINRAIL_OK;
}

/* Each strip is packed, and goes on the stack above the children. */
static void push_update_band(const banded_front *work, const lr_band *band) {
    linrail_direct *plan = work->plan;
    const lr_front *front = work->front;
    int64_t pitch = lr_factor_bytes(plan, band->trailing.stride);
    for (int32_t column = 0; column < band->columns; column += work->tile) {
        int32_t strip = band->first - front->pivots + column;
        int64_t rows = front->updates - strip;
        int64_t columns = lr_min(work->tile, rows);
        int64_t line_bytes = lr_factor_bytes(plan, rows);
        for (int half = 0; half < lr_update_halves(work->factors.kind); half++) {
            int64_t corner =
                half * band->half_entries + (int64_t)column * (band->trailing.stride + 1);
            char *packed =
                work->passing.values + lr_factor_bytes(plan, half * work->passing.half_entries);
            lr_lines_copy copy = {packed,     (char *)band->values + lr_factor_bytes(plan, corner),
                                  line_bytes, pitch,
                                  columns,    line_bytes};
            work->device->services->copy_lines(work->device, LR_WORK_LANE, &copy);
        }
        int64_t start = lr_update_column(front->updates, work->tile, strip) + strip;
        lr_write_stack(plan, work->part->top + start, rows * columns, work->passing);
    }
}

static linrail_status make_band(const banded_front *work, int32_t first_tile, const lr_band *band,
                                lr_pace *pace) {
    const lr_front *front = work->front;
    work->kernels->start(work->device, &work->factors, band);
    for (int32_t slot = 0; slot < front->child_count; slot++)
        add_child(work, work->plan->tree.children[front->first_child + slot], band);
    LR_TRY(subtract_earlier_bands(work, first_tile, band, pace));
    if (band->first >= front->pivots) {
        push_update_band(work, band);
        return LINRAIL_OK;
    }
    work->kernels->finish(work->device, &work->factors, band);
    lr_move_band(work->plan, front, band, true);
    double columns = band->columns;
    return lr_keep_pace(pace, columns * columns * (band->trailing.stride - 2 * columns / 3));
}

static void replace_children(const banded_front *work) {
    const lr_part *part = work->part;
    int64_t step = work->passing.half_entries;
    for (int64_t moved = 0; part->bottom < part->top && moved < part->pushed; moved += step) {
        int64_t count = lr_min(step, part->pushed - moved);
        lr_read_stack(work->plan, part->top + moved, count, work->passing);
        lr_write_stack(work->plan, part->bottom + moved, count, work->passing);
    }
}

linrail_status lr_factor_banded(linrail_direct *plan, const lr_part *part, lr_pace *pace) {
    banded_front work = {.plan = plan,
                         .part = part,
                         .front = &plan->tree.fronts[part->first],
                         .kernels = lr_plan_kernels(plan)->bands,
                         .device = plan->journal.choice.device,
                         .factors = plan->factors,
                         .tile = lr_plan_kernels(plan)->shape.tile,
                         .passing = {lr_hybrid_slot(plan, 1), plan->hybrid.parts.sizes.slot}};
    work.factors.counters = plan->hybrid.band_counters;
    work.device->services->follow(work.device, LR_WORK_LANE, LR_DOWN_LANE);
    for (int32_t tile = 0; tile < lr_tile_rows(work.front, work.tile);) {
        lr_band band = widest_band(&work, tile, 0);
        LR_TRY(make_band(&work, tile, &band, pace));
        tile += tiles_of(&work, &band);
    }
    replace_children(&work);
    return LINRAIL_OK;
}
