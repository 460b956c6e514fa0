/* Multifrontal factorization on the CPU. A tile is assembled, takes the products of the tiles to
 * its left in order, and is finished, all by one thread. For LU that thread does both halves, each
 * with the other as its right factor. */
#include "base/context.h"
#include "tasks.h"
#include "typed/bands.h"
#include "typed/diagonal.h"

static void factor_definite(const open_front *open, lr_span span) {
    const lr_factors *factors = open->factors;
    block tile = front_block(open, 0, span, span);
    int32_t first_step = open->front->first_column + span.first;
    int32_t failure = lr_cholesky(span.count, tile);
    for (int32_t column = 0; column < span.count; column++)
        factors->diagonal[first_step + column] = (real)*block_at(tile, column, column).values;
    if (failure == span.count)
        return;
    int32_t mark = factors->matrix.pattern.size - (first_step + failure);
#pragma omp critical(lr_failure_mark)
    *factors->failure_mark = (int32_t)lr_max(*factors->failure_mark, mark);
}

static void subtract_left_tiles(const open_front *open, lr_span rows, lr_span columns,
                                lr_span pivots) {
    const lr_factors *factors = open->factors;
    product_form form = form_of(factors, open->front, pivots);
    for (int half = 0; half < half_count(factors); half++) {
        block a = front_block(open, half, rows, pivots);
        block b = front_block(open, other_half(factors, half), columns, pivots);
        block tile = front_block(open, half, rows, columns);
        update_tile(rows, columns, pivots.count, a, b, tile, form);
    }
}

static void divide_by_diagonal(const open_front *open, lr_span rows, lr_span pivots) {
    const lr_factors *factors = open->factors;
    for (int half = 0; half < half_count(factors); half++)
        lr_divide_by_mirror_tile(factors, open->front, other_half(factors, half), pivots,
                                 rows.count, front_block(open, half, rows, pivots));
}

void lr_eliminate_tile(const open_front *open, int32_t row, int32_t column, int32_t *done) {
    const lr_front *front = open->front;
    lr_span rows = lr_tile_span(front, TILE, row);
    lr_span columns = lr_tile_span(front, TILE, column);
    int32_t pivot_tiles = lr_pivot_tiles(front, TILE);
    for (int32_t left = 0; left < column && left < pivot_tiles; left++) {
        if (done) {
            lr_await_count(&done[row], left + 1);
            lr_await_count(&done[column], left + 1);
        }
        subtract_left_tiles(open, rows, columns, lr_tile_span(front, TILE, left));
    }
    if (column >= pivot_tiles)
        return;
    if (row > column) {
        if (done)
            lr_await_count(&done[column], column + 1);
        divide_by_diagonal(open, rows, columns);
    } else if (open->factors->kind == LR_CHOLESKY) {
        factor_definite(open, columns);
    } else {
        lr_factor_pivoted(open->factors, front, columns);
    }
    if (done)
        lr_increment(&done[row]);
}

static void factor_whole_front(const open_front *open) {
    const lr_front *front = open->front;
    int32_t tiles = lr_tile_rows(front, TILE);
    for (int32_t column = 0; column < tiles; column++) {
        lr_span columns = lr_tile_span(front, TILE, column);
        lr_span rows = {.first = columns.first,
                        .count = front->pivots + front->updates - columns.first};
        lr_assemble(open, rows, columns);
        for (int32_t row = column; row < tiles; row++)
            lr_eliminate_tile(open, row, column, NULL);
    }
}

/* Where update matrices lie, with half 1 starting `half_entries` after half 0. */
typedef struct update_store {
    scalar *values;
    int64_t half_entries;
} update_store;

static open_front open_at(const lr_factors *factors, int32_t index, update_store own,
                          update_store children) {
    open_front open = {.factors = factors, .front = &factors->fronts[index]};
    for (int half = 0; half < half_count(factors); half++) {
        open.update[half] = own.values + half * own.half_entries + open.front->update;
        open.child_updates[half] = children.values + half * children.half_entries;
    }
    return open;
}

static void run_subtree(const void *job, int64_t task, int worker) {
    const lr_factors *factors = job;
    lr_subtree subtree = factors->subtrees[task];
    update_store updates = {factors->updates, factors->update_entries};
    update_store scratch = {factors->scratch, factors->scratch_entries};
    scratch.values += factors->scratch_entries * half_count(factors) * worker;
    for (int32_t index = subtree.first; index <= subtree.root; index++) {
        open_front open =
            open_at(factors, index, index == subtree.root ? updates : scratch, scratch);
        factor_whole_front(&open);
    }
}

static void run_tile(const void *job, int64_t task, int worker) {
    (void)worker;
    const lr_factors *factors = job;
    lr_tile_task tile = factors->factor_tasks[task];
    update_store updates = {factors->updates, factors->update_entries};
    open_front open = open_at(factors, tile.front, updates, updates);
    const lr_front *front = open.front;
    lr_assemble(&open, lr_tile_span(front, TILE, tile.row), lr_tile_span(front, TILE, tile.column));
    lr_eliminate_tile(&open, tile.row, tile.column, factors->counters + front->first_counter);
}

static void begin(lr_device *device, const lr_factors *factors) {
    device->services->zero(device, factors->counters, sizeof(int32_t) * factors->counter_count);
}

static void factor_subtrees(lr_device *device, const lr_factors *factors, int64_t first,
                            int64_t end) {
    lr_run_tasks(device, factors->workers, first, end, run_subtree, factors);
}

static void factor_tiles(lr_device *device, const lr_factors *factors, int64_t first, int64_t end) {
    lr_run_tasks(device, device->units, first, end, run_tile, factors);
}

/* The two tables differ only in what they keep for each step. */
#define KERNELS(bytes)                                                                             \
    {                                                                                              \
        .shape = {.tile = TILE,                                                                    \
                  .alignment = 1,                                                                  \
                  .subtree_rows = 4 * TILE,                                                        \
                  .workers_per_unit = 1,                                                           \
                  .solve_width = SOLVE_WIDTH,                                                      \
                  .front_cost = 4000,                                                              \
                  .update_cost = 20,                                                               \
                  .zero_cost = 100,                                                                \
                  .least_subtree_work = 1e6,                                                       \
                  .most_subtree_work = 1e9,                                                        \
                  .step_bytes = (bytes),                                                           \
                  .ldl_halves = 1,                                                                 \
                  .sign_bytes = (bytes) > 0},                                                      \
        .begin = begin, .factor_subtrees = factor_subtrees, .factor_tiles = factor_tiles,          \
        .solve = lr_cpu_solve, .bands = &lr_cpu_bands,                                             \
    }

const lr_direct_kernels TYPED(lr_cpu_direct) = KERNELS(0);
const lr_direct_kernels TYPED(lr_cpu_pivoted) = KERNELS(STEP_BYTES);
