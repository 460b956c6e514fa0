/* Forward and backward substitution through the fronts.
 *
 * A row-major block X is the column-major Z = X^T. With Z conjugated too, the solve is
 * Z = Z L^-H L^-1, made of the factorization's own dense kernels. */
#include <string.h>

#include "base/context.h"
#include "tasks.h"
#include "typed/fronts.h"

enum {
    ENTRIES_PER_THREAD = 1 << 16
};

typedef struct solve_job {
    const lr_factors *factors;
    int32_t width;
    block z;       /* a column for each step */
    block updates; /* a column for each update row */
} solve_job;

/* z -= y L^H for one row z, in one pass over the m x n block L. */
VECTORIZED static void subtract_columns(int m, int n, block l, const scalar *y,
                                        scalar *restrict z) {
    int j = 0;
    for (; j + 4 <= n; j += 4) {
        const scalar *first = block_at(l, 0, j).values;
        const scalar *second = first + l.stride;
        const scalar *third = second + l.stride;
        const scalar *fourth = third + l.stride;
        for (int i = 0; i < m; i++)
            z[i] -= (y[j] * conjugate(first[i]) + y[j + 1] * conjugate(second[i])) +
                    (y[j + 2] * conjugate(third[i]) + y[j + 3] * conjugate(fourth[i]));
    }
    for (; j < n; j++)
        for (int i = 0; i < m; i++)
            z[i] -= y[j] * conjugate(*block_at(l, i, j).values);
}

/* z -= y L for one row z. */
VECTORIZED static void subtract_dots(int m, int n, block l, const scalar *y, scalar *restrict z) {
    int j = 0;
    for (; j + 4 <= n; j += 4) {
        const scalar *first = block_at(l, 0, j).values;
        scalar first_sum = 0;
        scalar second_sum = 0;
        scalar third_sum = 0;
        scalar fourth_sum = 0;
#pragma omp simd reduction(+ : first_sum, second_sum, third_sum, fourth_sum)
        for (int i = 0; i < m; i++) {
            first_sum += y[i] * first[i];
            second_sum += y[i] * first[i + l.stride];
            third_sum += y[i] * first[i + 2 * l.stride];
            fourth_sum += y[i] * first[i + 3 * l.stride];
        }
        z[j] -= first_sum;
        z[j + 1] -= second_sum;
        z[j + 2] -= third_sum;
        z[j + 3] -= fourth_sum;
    }
    for (; j < n; j++) {
        scalar sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int i = 0; i < m; i++)
            sum += y[i] * *block_at(l, i, j).values;
        z[j] -= sum;
    }
}

/* z = z L^-H for one row z, four columns at a time. */
static void substitute_forward(int n, block l, scalar *z) {
    for (int first = 0; first < n; first += 4) {
        int end = (int)lr_min(n, first + 4);
        for (int j = first; j < end; j++) {
            z[j] *= 1 / (real)*block_at(l, j, j).values;
            for (int i = j + 1; i < end; i++)
                z[i] -= z[j] * conjugate(*block_at(l, i, j).values);
        }
        if (end < n)
            subtract_columns(n - end, 4, block_at(l, end, first), z + first, z + end);
    }
}

/* z = z L^-1 for one row z. */
static void substitute_backward(int n, block l, scalar *z) {
    for (int first = (n - 1) / 4 * 4; first >= 0; first -= 4) {
        int end = (int)lr_min(n, first + 4);
        if (end < n)
            subtract_dots(n - end, 4, block_at(l, end, first), z + end, z + first);
        for (int j = end - 1; j >= first; j--) {
            for (int i = j + 1; i < end; i++)
                z[j] -= z[i] * *block_at(l, i, j).values;
            z[j] *= 1 / (real)*block_at(l, j, j).values;
        }
    }
}

static block vectors_of(const solve_job *job, const lr_front *front, int32_t row) {
    if (row < front->pivots)
        return block_at(job->z, 0, front->first_column + row);
    return block_at(job->updates, 0, front->first_update + row - front->pivots);
}

static void add_children(const solve_job *job, const lr_front *front, lr_span rows, block target) {
    const lr_factors *factors = job->factors;
    for (int32_t slot = 0; slot < front->child_count; slot++) {
        const lr_front *child = child_of(factors, front, slot);
        lr_span from = landing_rows(factors, child, rows);
        int64_t first = child->first_update + from.first;
        for (int64_t row = first; row < first + from.count; row++)
            for (int32_t side = 0; side < job->width; side++)
                *block_at(target, side, factors->positions[row] - rows.first).values +=
                    *block_at(job->updates, side, row).values;
    }
}

/* `done` is the front's counters, or NULL if one thread does all its tiles in order. */
static void forward_tile(const solve_job *job, const lr_front *front, int32_t row, int32_t *done) {
    lr_span rows = lr_tile_span(front, TILE, row);
    block target = vectors_of(job, front, rows.first);
    int32_t pivot_tiles = lr_pivot_tiles(front, TILE);
    if (row >= pivot_tiles)
        memset(target.values, 0, sizeof(scalar) * job->width * rows.count);
    add_children(job, front, rows, target);
    for (int32_t left = 0; left < row && left < pivot_tiles; left++) {
        lr_span pivots = lr_tile_span(front, TILE, left);
        block l = panel_block(job->factors, front, rows.first, pivots.first);
        block solved = vectors_of(job, front, pivots.first);
        if (done)
            lr_await_count(&done[LR_FORWARD_TILES_DONE], left + 1);
        if (job->width == 1)
            subtract_columns(rows.count, pivots.count, l, solved.values, target.values);
        else
            lr_subtract_adjoint_product(job->width, rows.count, pivots.count, solved, l, target);
    }
    if (row >= pivot_tiles)
        return;
    block diagonal = panel_block(job->factors, front, rows.first, rows.first);
    if (job->width == 1)
        substitute_forward(rows.count, diagonal, target.values);
    else
        lr_divide_by_adjoint(job->width, rows.count, diagonal, target);
}

/* The ancestors' solution at a span of update rows. */
static block gather_solved(const solve_job *job, const lr_front *front, lr_span rows,
                           scalar *gathered) {
    const int32_t *steps = job->factors->update_rows + front->first_update;
    block copy = {gathered, job->width};
    for (int32_t row = 0; row < rows.count; row++) {
        block solved = block_at(job->z, 0, steps[rows.first - front->pivots + row]);
        for (int32_t side = 0; side < job->width; side++)
            *block_at(copy, side, row).values = solved.values[side];
    }
    return copy;
}

static void backward_tile(const solve_job *job, const lr_front *front, int32_t column,
                          int32_t *done) {
    scalar gathered[TILE * SOLVE_WIDTH];
    lr_span columns = lr_tile_span(front, TILE, column);
    block target = vectors_of(job, front, columns.first);
    int32_t pivot_tiles = lr_pivot_tiles(front, TILE);
    for (int32_t row = lr_tile_rows(front, TILE) - 1; row > column; row--) {
        lr_span rows = lr_tile_span(front, TILE, row);
        block l = panel_block(job->factors, front, rows.first, columns.first);
        block solved = row < pivot_tiles ? vectors_of(job, front, rows.first)
                                         : gather_solved(job, front, rows, gathered);
        if (done)
            lr_await_count(&done[LR_BACKWARD_TILES_DONE], pivot_tiles - row);
        if (job->width == 1)
            subtract_dots(rows.count, columns.count, l, solved.values, target.values);
        else
            lr_subtract_product(job->width, columns.count, rows.count, solved, l, target);
    }
    block diagonal = panel_block(job->factors, front, columns.first, columns.first);
    if (job->width == 1)
        substitute_backward(columns.count, diagonal, target.values);
    else
        lr_divide(job->width, columns.count, diagonal, target);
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

static void backward_subtree(const void *data, int64_t task, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_subtree subtree = job->factors->subtrees[task];
    for (int32_t index = subtree.root; index >= subtree.first; index--) {
        const lr_front *front = &job->factors->fronts[index];
        for (int32_t column = lr_pivot_tiles(front, TILE) - 1; column >= 0; column--)
            backward_tile(job, front, column, NULL);
    }
}

static int32_t *counters_of(const lr_factors *factors, int32_t front) {
    return factors->counters + factors->fronts[front].first_counter;
}

static void forward_task(const void *data, int64_t task, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_tile_task tile = job->factors->forward_tasks[task];
    const lr_front *front = &job->factors->fronts[tile.front];
    int32_t *done = counters_of(job->factors, tile.front);
    lr_await_count(&done[LR_CHILD_TILES_DONE], front->awaited_tiles);
    forward_tile(job, front, tile.row, done);
    if (tile.row < lr_pivot_tiles(front, TILE))
        lr_increment(&done[LR_FORWARD_TILES_DONE]);
    else
        lr_increment(&counters_of(job->factors, front->parent)[LR_CHILD_TILES_DONE]);
}

static void backward_task(const void *data, int64_t task, int worker) {
    (void)worker;
    const solve_job *job = data;
    lr_tile_task tile = job->factors->backward_tasks[task];
    const lr_front *front = &job->factors->fronts[tile.front];
    int32_t *done = counters_of(job->factors, tile.front);
    if (front->parent >= 0)
        lr_await_count(&counters_of(job->factors, front->parent)[LR_BACKWARD_TILES_DONE],
                       lr_pivot_tiles(&job->factors->fronts[front->parent], TILE));
    backward_tile(job, front, tile.row, done);
    lr_increment(&done[LR_BACKWARD_TILES_DONE]);
}

static void conjugate_all(const solve_job *job) {
    int64_t count = IS_COMPLEX ? (int64_t)job->factors->matrix.pattern.size * job->width : 0;
    for (int64_t entry = 0; entry < count; entry++)
        job->z.values[entry] = conjugate(job->z.values[entry]);
}

void lr_cpu_solve(lr_device *device, const lr_factors *factors, bool adjoint, int32_t width,
                  void *x, void *update_vectors) {
    (void)adjoint;
    solve_job job = {factors, width, {x, width}, {update_vectors, width}};
    int workers = lr_threads_for(device->context, factors->panel_entries, ENTRIES_PER_THREAD);
    device->services->zero(device, factors->counters, sizeof(int32_t) * factors->counter_count);
    conjugate_all(&job);
    lr_run_tasks(device, workers, 0, factors->subtree_count, forward_subtree, &job);
    lr_run_tasks(device, workers, 0, factors->forward_count, forward_task, &job);
    lr_run_tasks(device, workers, 0, factors->backward_count, backward_task, &job);
    lr_run_tasks(device, workers, 0, factors->subtree_count, backward_subtree, &job);
    conjugate_all(&job);
}
