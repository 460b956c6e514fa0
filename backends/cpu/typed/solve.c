/* Forward and backward substitution through the fronts.
 *
 * A row-major block X is the column-major Z = X^T. With Z = X^* instead, the solve is
 * Z = Z L^-* S R^-1, made of the factorization's own dense kernels. The adjoint solve of LU swaps L
 * and R, and that of L D L^T conjugates Z. */
#include "typed/diagonal.h"
#include "typed/tree_solve.h"

enum {
    PREFETCHED_BYTES = 1 << 15,
    GATHERED_ENTRIES = 16 * TILE /* at a time, on the stack */
};

/* `done` is the front's counters, or NULL if one thread does all its tiles in order. */
static void forward_tile(const solve_job *job, const lr_front *front, int32_t row, int32_t *done) {
    lr_span rows = lr_tile_span(front, TILE, row);
    block target = vectors_of(job, front, rows.first);
    int32_t pivot_tiles = lr_pivot_tiles(front, TILE);
    start_rows(job, front, rows, job->width);
    for (int32_t left = 0; left < row && left < pivot_tiles; left++) {
        lr_span pivots = lr_tile_span(front, TILE, left);
        block l = panel_block(job->factors, front, job->forward_half, rows.first, pivots.first);
        block solved = vectors_of(job, front, pivots.first);
        if (done)
            lr_await_count(&done[LR_FORWARD_TILES_DONE], left + 1);
        product_form form = form_of(job->factors, front, pivots);
        subtract_going_forward(job->width, rows.count, pivots.count, l, solved, target, form);
    }
    if (row < pivot_tiles)
        lr_divide_by_mirror_tile(job->factors, front, job->forward_half, rows, job->width, target);
}

/* Takes the solution at some of a front's rows out of the unknowns of a tile's columns. */
static void subtract_solved(const solve_job *job, const lr_front *front, lr_span rows,
                            lr_span columns, block solved) {
    block r = panel_block(job->factors, front, job->backward_half, rows.first, columns.first);
    block target = vectors_of(job, front, columns.first);
    subtract_going_back(job->width, rows.count, columns.count, r, solved, target);
}

/* The same for update rows, whose solution is gathered from the ancestors. */
static void subtract_ancestors(const solve_job *job, const lr_front *front, lr_span columns) {
    scalar gathered[GATHERED_ENTRIES];
    block copy = {gathered, job->width};
    const int32_t *steps = job->factors->update_rows + front->first_update;
    int32_t most_rows = GATHERED_ENTRIES / job->width;
    for (int32_t first = 0; first < front->updates; first += most_rows) {
        lr_span rows = {.first = front->pivots + first,
                        .count = (int32_t)lr_min(most_rows, front->updates - first)};
        for (int32_t row = 0; row < rows.count; row++)
            for (int32_t side = 0; side < job->width; side++)
                *block_at(copy, side, row).values =
                    *block_at(job->z, side, steps[first + row]).values;
        subtract_solved(job, front, rows, columns, copy);
    }
}

static void backward_tile(const solve_job *job, const lr_front *front, int32_t column,
                          int32_t *done) {
    lr_span columns = lr_tile_span(front, TILE, column);
    int32_t pivot_tiles = lr_pivot_tiles(front, TILE);
    subtract_ancestors(job, front, columns);
    for (int32_t row = pivot_tiles - 1; row > column; row--) {
        lr_span rows = lr_tile_span(front, TILE, row);
        if (done)
            lr_await_count(&done[LR_BACKWARD_TILES_DONE], pivot_tiles - row);
        subtract_solved(job, front, rows, columns, vectors_of(job, front, rows.first));
    }
    lr_divide_by_tile(job->factors, front, job->backward_half, columns, job->width,
                      vectors_of(job, front, columns.first));
}

static void forward_subtree(const void *data, int64_t task, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_subtree subtree = job->factors->subtrees[task];
    for (int32_t index = subtree.first; index <= subtree.root; index++) {
        const lr_front *front = &job->factors->fronts[index];
        for (int32_t row = 0; row < lr_tile_rows(front, TILE); row++)
            forward_tile(job, front, row, NULL);
    }
}

/* The processor does not foresee a walk backward through the panels. */
static void prefetch_panel(const solve_job *job, const lr_front *front) {
    const scalar *panel = panel_block(job->factors, front, job->backward_half, 0, 0).values;
    int64_t bytes = (int64_t)sizeof(scalar) * front->stride * front->pivots;
    for (int64_t byte = 0; byte < lr_min(bytes, PREFETCHED_BYTES); byte += CACHE_LINE)
        __builtin_prefetch((const char *)panel + byte);
}

static void backward_subtree(const void *data, int64_t task, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_subtree subtree = job->factors->subtrees[task];
    for (int32_t index = subtree.root; index >= subtree.first; index--) {
        const lr_front *front = &job->factors->fronts[index];
        if (index > subtree.first)
            prefetch_panel(job, front - 1);
        for (int32_t column = lr_pivot_tiles(front, TILE) - 1; column >= 0; column--)
            backward_tile(job, front, column, NULL);
    }
}

static void forward_task(const void *data, int64_t task, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_tile_task tile = job->factors->forward_tasks[task];
    const lr_front *front = &job->factors->fronts[tile.front];
    int32_t *done = counters_of(job->factors, tile.front);
    lr_await_count(&done[LR_CHILD_TILES_DONE], front->awaited_tiles);
    forward_tile(job, front, tile.row, done);
    release_forward(job, tile, 1);
}

static void backward_task(const void *data, int64_t task, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_tile_task tile = job->factors->backward_tasks[task];
    const lr_front *front = &job->factors->fronts[tile.front];
    int32_t *done = counters_of(job->factors, tile.front);
    await_parent(job, front);
    backward_tile(job, front, tile.row, done);
    lr_increment(&done[LR_BACKWARD_TILES_DONE]);
}

/* Only the roots' update vectors outlast a forward sweep. */
static void conjugate_root_updates(const solve_job *job) {
    const lr_factors *factors = job->factors;
    for (int32_t step = 0; IS_COMPLEX && step < factors->matrix.pattern.size; step++) {
        if (factors->front_of[step] < 0)
            continue;
        const lr_front *front = &factors->fronts[factors->front_of[step]];
        if (front->parent < 0 && front->first_column == step)
            conjugate_rows(block_at(job->updates, 0, front->first_update), front->updates);
    }
}

void lr_cpu_solve(lr_device *device, const lr_factors *factors, const lr_front_solve *asked) {
    int half = asked->adjoint ? other_half(factors, 0) : 0;
    int32_t width = asked->width;
    solve_job job = {.factors = factors,
                     .tile = TILE,
                     .width = width,
                     .forward_half = half,
                     .backward_half = other_half(factors, half),
                     .z = {asked->x, width},
                     .updates = {asked->update_vectors, width}};
    bool conjugates = asked->adjoint || mirror_conjugates(factors);
    int32_t conjugated_rows = conjugates ? factors->matrix.pattern.size : 0;
    device->services->zero(device, factors->counters, sizeof(int32_t) * factors->counter_count);
    conjugate_rows(job.z, conjugated_rows);
    if (asked->sweeps & LR_FORWARD)
        sweep_forward(device, &job, forward_subtree, forward_task);
    if (asked->sweeps & LR_BACKWARD)
        sweep_backward(device, &job, backward_subtree, backward_task);
    conjugate_rows(job.z, conjugated_rows);
    if (conjugates && asked->sweeps == LR_FORWARD)
        conjugate_root_updates(&job);
}
