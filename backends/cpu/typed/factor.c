/* Multifrontal Cholesky on the CPU. A tile is assembled, takes the products of the tiles to its
 * left in order, and is finished, all by one thread. */
#include <string.h>

#include "base/context.h"
#include "tasks.h"
#include "typed/fronts.h"

/* A front with the places of its update matrix and of its children's. */
typedef struct open_front {
    const lr_factors *factors;
    const lr_front *front;
    scalar *update;
    const scalar *child_updates;
} open_front;

/* Indexed by the front's rows. The CPU's panels have no gap. */
static scalar *front_column(const open_front *open, int32_t column) {
    const lr_front *front = open->front;
    if (column < front->pivots)
        return panel_block(open->factors, front, 0, column).values;
    int64_t start = lr_update_column(front->updates, TILE, column - front->pivots);
    return open->update + (start - front->pivots);
}

static block front_block(const open_front *open, lr_span rows, lr_span columns) {
    const lr_front *front = open->front;
    int64_t update_stride = front->pivots + front->updates - columns.first;
    return (block){front_column(open, columns.first) + rows.first,
                   columns.first < front->pivots ? front->stride : update_stride};
}

static void clear(block target, int32_t rows, int32_t columns) {
    if (target.stride == rows) {
        memset(target.values, 0, sizeof(scalar) * rows * columns);
        return;
    }
    for (int32_t column = 0; column < columns; column++)
        memset(block_at(target, 0, column).values, 0, sizeof(scalar) * rows);
}

static int32_t step_of_row(const open_front *open, int32_t row) {
    const lr_front *front = open->front;
    if (row < front->pivots)
        return front->first_column + row;
    return open->factors->update_rows[front->first_update + row - front->pivots];
}

/* A pivot's column of the scaled matrix is the conjugate of its row. */
static void place_entries(const open_front *open, lr_span rows, lr_span columns, block target) {
    const lr_factors *factors = open->factors;
    const lr_graph *pattern = &factors->matrix.pattern;
    const scalar *values = factors->matrix.values;
    int32_t first_step = step_of_row(open, rows.first);
    int32_t last_step = step_of_row(open, rows.first + rows.count - 1);
    for (int32_t column = 0; column < columns.count; column++) {
        int32_t pivot = open->front->first_column + columns.first + column;
        int32_t vertex = factors->columns.order[pivot];
        int32_t lowest = pivot > first_step ? pivot : first_step;
        for (int64_t entry = pattern->starts[vertex]; entry < pattern->starts[vertex + 1];
             entry++) {
            int32_t other = pattern->neighbors[entry];
            int32_t step = factors->rows.step[other];
            if (step < lowest || step > last_step)
                continue;
            int32_t row = lr_front_row(open->front, factors->update_rows, step) - rows.first;
            wide scaled = conjugate(values[entry]) * factors->columns.scale[vertex] *
                          factors->rows.scale[other];
            *block_at(target, row, column).values = (scalar)scaled;
        }
    }
}

static void add_child(const open_front *open, const lr_front *child, lr_span rows, lr_span columns,
                      block target) {
    const int32_t *positions = open->factors->positions + child->first_update;
    const scalar *update = open->child_updates + child->update;
    lr_span from_rows = landing_rows(open->factors, child, rows);
    lr_span from_columns = landing_rows(open->factors, child, columns);
    int32_t end = from_rows.first + from_rows.count;
    for (int32_t j = from_columns.first; j < from_columns.first + from_columns.count; j++) {
        const scalar *restrict source = update + lr_update_column(child->updates, TILE, j);
        scalar *restrict column = block_at(target, 0, positions[j] - columns.first).values;
#pragma GCC unroll 4
        for (int32_t i = j > from_rows.first ? j : from_rows.first; i < end; i++)
            column[positions[i] - rows.first] += source[i];
    }
}

static void assemble(const open_front *open, lr_span rows, lr_span columns) {
    block target = front_block(open, rows, columns);
    clear(target, rows.count, columns.count);
    if (columns.first < open->front->pivots)
        place_entries(open, rows, columns, target);
    for (int32_t slot = 0; slot < open->front->child_count; slot++)
        add_child(open, child_of(open->factors, open->front, slot), rows, columns, target);
}

static void factor_diagonal(const open_front *open, lr_span span, block tile) {
    const lr_factors *factors = open->factors;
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

/* `done` counts each row's finished tiles, or is NULL if one thread does all tiles in order. */
static void eliminate(const open_front *open, int32_t row, int32_t column, int32_t *done) {
    const lr_front *front = open->front;
    lr_span rows = lr_tile_span(front, TILE, row);
    lr_span columns = lr_tile_span(front, TILE, column);
    block tile = front_block(open, rows, columns);
    int32_t pivot_tiles = lr_pivot_tiles(front, TILE);
    for (int32_t left = 0; left < column && left < pivot_tiles; left++) {
        lr_span pivots = lr_tile_span(front, TILE, left);
        block a = panel_block(open->factors, front, rows.first, pivots.first);
        block b = panel_block(open->factors, front, columns.first, pivots.first);
        if (done) {
            lr_await_count(&done[row], left + 1);
            lr_await_count(&done[column], left + 1);
        }
        if (row == column)
            lr_subtract_gram(rows.count, pivots.count, a, tile);
        else
            lr_subtract_adjoint_product(rows.count, columns.count, pivots.count, a, b, tile);
    }
    if (column >= pivot_tiles)
        return;
    if (row == column) {
        factor_diagonal(open, rows, tile);
    } else {
        if (done)
            lr_await_count(&done[column], column + 1);
        block diagonal = front_block(open, columns, columns);
        lr_divide_by_adjoint(rows.count, columns.count, diagonal, tile);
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
        assemble(open, rows, columns);
        for (int32_t row = column; row < tiles; row++)
            eliminate(open, row, column, NULL);
    }
}

static void run_subtree(const void *job, int64_t task, int worker) {
    const lr_factors *factors = job;
    lr_subtree subtree = factors->subtrees[task];
    scalar *scratch = (scalar *)factors->scratch + worker * factors->scratch_entries;
    for (int32_t index = subtree.first; index <= subtree.root; index++) {
        const lr_front *front = &factors->fronts[index];
        scalar *updates = index == subtree.root ? factors->updates : scratch;
        factor_whole_front(&(open_front){factors, front, updates + front->update, scratch});
    }
}

static void run_tile(const void *job, int64_t task, int worker) {
    (void)worker;
    const lr_factors *factors = job;
    lr_tile_task tile = factors->factor_tasks[task];
    const lr_front *front = &factors->fronts[tile.front];
    scalar *updates = factors->updates;
    open_front open = {factors, front, updates + front->update, updates};
    assemble(&open, lr_tile_span(front, TILE, tile.row), lr_tile_span(front, TILE, tile.column));
    eliminate(&open, tile.row, tile.column, factors->counters + front->first_counter);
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

const lr_direct_kernels TYPED(lr_cpu_direct) = {
    .shape = {.tile = TILE,
              .alignment = 1,
              .subtree_rows = 4 * TILE,
              .workers_per_unit = 1,
              .solve_width = SOLVE_WIDTH,
              .front_cost = 4000,
              .update_cost = 20,
              .zero_cost = 100,
              .least_subtree_work = 1e6,
              .most_subtree_work = 1e9},
    .begin = begin,
    .factor_subtrees = factor_subtrees,
    .factor_tiles = factor_tiles,
    .solve = lr_cpu_solve,
};
