/* The update of a front by a panel of pivots, C -= L (M D^*)^*, on fixed tiles. */
#include "typed/delayed.h"

static int64_t tile_rows(const dense_front *front) {
    return lr_divide_up(front->order - front->done, UPDATE_TILE);
}

static void update_tile(const void *job, int64_t task, int worker) {
    (void)worker;
    const dense_front *front = job;
    int64_t row = front->done + task % tile_rows(front) * UPDATE_TILE;
    int64_t column = front->done + task / tile_rows(front) * UPDATE_TILE;
    int rows = (int)lr_min(UPDATE_TILE, front->order - row);
    int columns = (int)lr_min(UPDATE_TILE, front->order - column);
    int depth = front->done - front->applied;
    block left = block_at(front->entries, row, front->applied);
    block right = block_at(front->partners, column, 0);
    block tile = block_at(front->entries, row, column);
    if (front->kind == LR_LU || row > column)
        lr_subtract_mirror_product(rows, columns, depth, left, right, tile,
                                   mirror_form(front->kind));
    else if (row == column)
        lr_subtract_lower_product(rows, depth, left, right, tile, mirror_form(front->kind));
}

void lr_delayed_update(dense_front *front) {
    if (front->done > front->applied)
        run_on_front(front, tile_rows(front) * tile_rows(front), update_tile, front);
    front->applied = front->done;
    if (front->team)
        lr_progress(front->context, "factor", front->progress);
}
