/* Moves columns into, within and out of a block. */
#include "eigen/block.h"

#include "backend/staging.h"

/* Adds `count` columns of `from` to those of `to` that start at `at`, or with a `keep` of zero puts
 * them there. A product with zeros and ones rounds nothing, and reaches odd columns too. */
static void move_columns(lr_eigenblock *block, lr_panel from, int64_t first, int64_t count,
                         lr_panel to, int64_t at, double keep) {
    if (count == 0)
        return;
    int64_t skipped = at % 2;
    lr_panel target = lr_panel_columns(to, at - skipped, skipped + count);
    lr_panel source = lr_panel_columns(from, first - first % 2, first % 2 + count);
    lr_device *device = block->solver->device;
    if (skipped == 0 && first % 2 == 0) {
        device->pca->combine(
            device,
            &(lr_combination){.c = target, .weight = 1, .a = source, .terms = {{keep, target}}});
        return;
    }
    lr_panel choice = lr_panel_over(block->staged, source.columns, target.columns);
    memset(choice.values, 0, (size_t)lr_panel_bytes(choice));
    for (int64_t column = 0; column < count; column++)
        lr_panel_row(choice, first % 2 + column)[skipped + column] = 1;
    lr_multiply_panels(block->solver,
                       (lr_panel_product){.c = target,
                                          .weight = 1,
                                          .a = source,
                                          .b = lr_send_panel(block->solver, choice, block->small),
                                          .terms = {{keep, target}}});
}

linrail_status lr_widen_block(lr_eigenblock *block, int64_t width) {
    lr_eigensolver *solver = block->solver;
    const lr_eigenblock old = *block;
    int64_t size = solver->a->size;
    lr_store_drop(&solver->store, old.images.values);
    lr_store_drop(&solver->store, old.spare.values);
    block->width = width;
    block->locked = lr_new_panel(solver, size, solver->pairs->count);
    block->locked.columns = 0;
    block->active = lr_new_panel(solver, size, width);
    block->images = lr_new_panel(solver, size, width);
    block->spare = lr_new_panel(solver, size, width);
    block->small = lr_new_panel(solver, width + 2, width).values;
    block->staged = lr_new_host_panel(solver, 2 * (width + 2), width).values;
    block->values = LR_ZEROS(&solver->pool, double, width);
    block->residuals = LR_ZEROS(&solver->pool, double, width);
    LR_TRY(lr_failure(solver->context));
    move_columns(block, old.locked, 0, old.locked.columns, block->active, 0, 0);
    move_columns(block, old.active, 0, old.active.columns, block->active, old.locked.columns, 1);
    lr_store_drop(&solver->store, old.locked.values);
    lr_store_drop(&solver->store, old.active.values);
    int64_t filled = old.locked.columns + old.active.columns;
    if (filled < width)
        lr_add_random_columns(solver, lr_panel_columns(block->active, filled, width - filled), 0,
                              1);
    return lr_failure(solver->context);
}

static void append_locked(lr_eigenblock *block, int64_t count) {
    move_columns(block, block->active, 0, count, block->locked, block->locked.columns, 1);
    block->locked.columns += count;
}

static void drop_first_columns(lr_eigenblock *block, lr_panel *panel, int64_t count) {
    block->spare = lr_panel_over(block->spare.values, panel->rows, panel->columns - count);
    move_columns(block, *panel, count, panel->columns - count, block->spare, 0, 0);
    lr_swap_panels(panel, &block->spare);
}

void lr_lock_columns(lr_eigenblock *block, int64_t count) {
    if (count == 0)
        return;
    append_locked(block, count);
    drop_first_columns(block, &block->active, count);
    drop_first_columns(block, &block->images, count);
    block->spare = lr_panel_over(block->spare.values, block->active.rows, block->active.columns);
}

/* Copies of one eigenvalue that were locked in different rounds may be out of order. Returns
 * whether any was. */
static bool sort_by_value(const double *values, int64_t count, int64_t *order) {
    bool has_moved = false;
    for (int64_t next = 0; next < count; next++) {
        int64_t place = next;
        for (; place > 0 && values[order[place - 1]] < values[next]; place--)
            order[place] = order[place - 1];
        order[place] = next;
        has_moved |= place != next;
    }
    return has_moved;
}

static linrail_status fetch_vectors(lr_eigenblock *block, const int64_t *order, bool has_moved) {
    lr_eigensolver *solver = block->solver;
    lr_eigenpairs *pairs = solver->pairs;
    lr_panel locked = block->locked;
    if (!has_moved && locked.pitch == pairs->count)
        return lr_fetch(solver->device, pairs->vectors, locked.values, lr_panel_bytes(locked));
    lr_panel copy = lr_new_host_panel(solver, locked.rows, locked.columns);
    LR_TRY(lr_failure(solver->context));
    LR_TRY(lr_fetch(solver->device, copy.values, locked.values, lr_panel_bytes(locked)));
    for (int64_t row = 0; row < copy.rows; row++)
        for (int64_t pair = 0; pair < pairs->count; pair++)
            pairs->vectors[row * pairs->count + pair] = lr_panel_row(copy, row)[order[pair]];
    return LINRAIL_OK;
}

linrail_status lr_deliver_pairs(lr_eigenblock *block) {
    lr_eigenpairs *pairs = block->solver->pairs;
    int64_t *order = LR_NEW(&block->solver->pool, int64_t, pairs->count);
    if (!order)
        return LINRAIL_OUT_OF_MEMORY;
    append_locked(block, pairs->count - block->locked.columns);
    bool has_moved = sort_by_value(block->values, pairs->count, order);
    double residual = 0;
    for (int64_t pair = 0; pair < pairs->count; pair++) {
        pairs->values[pair] = block->values[order[pair]];
        residual = fmax(residual, block->residuals[pair]);
    }
    pairs->residual = pairs->values[0] > 0 ? residual / pairs->values[0] : 0;
    return fetch_vectors(block, order, has_moved);
}
