/* The solve of lr_inverse_tile_kernels. Those tiles are too short to read at the memory's rate, so
 * one task does a group of them, and the group's other tasks do nothing. The backward sweep works
 * on the conjugate of x, which turns R^H into R^T. */
#include "typed/tree_solve.h"

enum {
    GROUP_TILES = 8,
    MOST_GROUP_ROWS = GROUP_TILES * TILE
};

/* A group lies wholly among the pivots or wholly among the update rows. */
typedef struct group {
    int32_t first_tile;
    int32_t end_tile;
    lr_span rows;
} group;

static group group_of(const solve_job *job, const lr_front *front, int32_t tile) {
    int32_t pivot_tiles = lr_pivot_tiles(front, job->tile);
    int32_t start = tile < pivot_tiles ? 0 : pivot_tiles;
    int32_t end = tile < pivot_tiles ? pivot_tiles : lr_tile_rows(front, job->tile);
    group own = {.first_tile = tile - (tile - start) % GROUP_TILES};
    own.end_tile = (int32_t)lr_min(end, own.first_tile + GROUP_TILES);
    lr_span last = lr_tile_span(front, job->tile, own.end_tile - 1);
    own.rows = lr_tile_span(front, job->tile, own.first_tile);
    own.rows.count = last.first + last.count - own.rows.first;
    return own;
}

static scalar *vector_at(const solve_job *job, const lr_front *front, int32_t row) {
    return vectors_of(job, front, row).values;
}

/* The rows' vector loses L times the columns'. */
static void subtract_forward(const solve_job *job, const lr_front *front, lr_span rows,
                             lr_span columns) {
    block l = panel_block(job->factors, front, job->forward_half, rows.panel_row, columns.first);
    lr_row_subtract_mirror_product(rows.count, columns.count, l,
                                   vector_at(job, front, columns.first),
                                   vector_at(job, front, rows.first), (product_form){0});
}

/* The columns' vector loses R^T times the rows' solution. */
static void subtract_backward(const solve_job *job, const lr_front *front, lr_span rows,
                              lr_span columns) {
    scalar solved[MOST_GROUP_ROWS];
    for (int32_t row = 0; row < rows.count; row++)
        solved[row] =
            job->z.values[lr_step_of_row(front, job->factors->update_rows, rows.first + row)];
    block r = panel_block(job->factors, front, job->backward_half, rows.panel_row, columns.first);
    lr_row_subtract_product(rows.count, columns.count, r, solved,
                            vector_at(job, front, columns.first));
}

static void apply_inverse(const solve_job *job, const lr_front *front, lr_span span,
                          bool is_forward) {
    int half = is_forward ? job->forward_half : job->backward_half;
    block inverse = panel_block(job->factors, front, half, span.first, span.first);
    scalar *own = vector_at(job, front, span.first);
    scalar negated[TILE];
    for (int32_t row = 0; row < span.count; row++) {
        negated[row] = -own[row];
        own[row] = 0;
    }
    for (int32_t column = 0; column < span.count; column++) {
        int32_t top = job->factors->kind == LR_CHOLESKY ? column : 0;
        block line = block_at(inverse, top, column);
        if (is_forward)
            lr_row_subtract_mirror_product(span.count - top, 1, line, negated + column, own + top,
                                           (product_form){0});
        else
            lr_row_subtract_product(span.count - top, 1, line, negated + top, own + column);
    }
}

static lr_span rows_after(lr_span tile, lr_span rows) {
    int32_t first = tile.first + tile.count;
    return (lr_span){first, rows.first + rows.count - first, first};
}

static void forward_task(const void *data, int64_t index, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_tile_task task = job->factors->forward_tasks[index];
    const lr_front *front = &job->factors->fronts[task.front];
    int32_t *done = counters_of(job->factors, task.front);
    int32_t pivot_tiles = lr_pivot_tiles(front, job->tile);
    group own = group_of(job, front, task.row);
    if (task.row != own.first_tile)
        return;
    lr_await_count(&done[LR_CHILD_TILES_DONE], front->awaited_tiles);
    start_rows(job, front, own.rows, 1);
    for (int32_t left = 0; left < lr_min(task.row, pivot_tiles); left += GROUP_TILES) {
        group columns = group_of(job, front, left);
        lr_await_count(&done[LR_FORWARD_TILES_DONE], columns.end_tile);
        subtract_forward(job, front, own.rows, columns.rows);
    }
    for (int32_t tile = own.first_tile; tile < lr_min(own.end_tile, pivot_tiles); tile++) {
        lr_span span = lr_tile_span(front, job->tile, tile);
        apply_inverse(job, front, span, true);
        subtract_forward(job, front, rows_after(span, own.rows), span);
    }
    release_forward(job, task, own.end_tile - own.first_tile);
}

static void backward_task(const void *data, int64_t index, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_tile_task task = job->factors->backward_tasks[index];
    const lr_front *front = &job->factors->fronts[task.front];
    int32_t *done = &counters_of(job->factors, task.front)[LR_BACKWARD_TILES_DONE];
    group own = group_of(job, front, task.row);
    if (task.row != own.end_tile - 1)
        return;
    await_parent(job, front);
    for (int32_t end = lr_tile_rows(front, job->tile); end > own.end_tile;) {
        group below = group_of(job, front, end - 1);
        lr_await_count(done, lr_pivot_tiles(front, job->tile) - below.first_tile);
        subtract_backward(job, front, below.rows, own.rows);
        end = below.first_tile;
    }
    for (int32_t tile = own.end_tile - 1; tile >= own.first_tile; tile--) {
        lr_span span = lr_tile_span(front, job->tile, tile);
        subtract_backward(job, front, rows_after(span, own.rows), span);
        apply_inverse(job, front, span, false);
    }
    lr_increase(done, own.end_tile - own.first_tile);
}

static lr_span pivots_of(const lr_front *front) {
    return (lr_span){0, front->pivots, 0};
}

static lr_span updates_of(const lr_front *front) {
    return (lr_span){front->pivots, front->updates, front->pivots};
}

/* A subtree's fronts are Cholesky's, and hold L itself. */
static void forward_subtree(const void *data, int64_t task, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_subtree subtree = job->factors->subtrees[task];
    for (int32_t index = subtree.first; index <= subtree.root; index++) {
        const lr_front *front = &job->factors->fronts[index];
        start_rows(job, front, pivots_of(front), 1);
        start_rows(job, front, updates_of(front), 1);
        lr_row_divide_by_mirror(front->pivots, panel_block(job->factors, front, 0, 0, 0),
                                vector_at(job, front, 0), false);
        subtract_forward(job, front, updates_of(front), pivots_of(front));
    }
}

static void backward_subtree(const void *data, int64_t task, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_subtree subtree = job->factors->subtrees[task];
    for (int32_t index = subtree.root; index >= subtree.first; index--) {
        const lr_front *front = &job->factors->fronts[index];
        subtract_backward(job, front, updates_of(front), pivots_of(front));
        lr_row_divide(front->pivots, panel_block(job->factors, front, 0, 0, 0),
                      vector_at(job, front, 0));
    }
}

static void solve(lr_device *host, const lr_factors *factors, int32_t tile,
                  const lr_front_solve *asked) {
    bool has_halves = factors->kind != LR_CHOLESKY;
    solve_job job = {.factors = factors,
                     .tile = tile,
                     .width = 1,
                     .forward_half = has_halves && asked->adjoint,
                     .backward_half = has_halves && !asked->adjoint,
                     .z = {asked->x, 1},
                     .updates = {asked->update_vectors, 1}};
    memset(factors->counters, 0, sizeof(int32_t) * factors->counter_count);
    sweep_forward(host, &job, forward_subtree, forward_task);
    conjugate_rows(job.z, factors->matrix.pattern.size);
    sweep_backward(host, &job, backward_subtree, backward_task);
    conjugate_rows(job.z, factors->matrix.pattern.size);
}

const lr_inverse_tile_kernels TYPED(lr_cpu_inverse_tile) = {solve};
