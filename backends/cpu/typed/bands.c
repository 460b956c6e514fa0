/* Factorization by bands. Each tile takes the same operations in the same order as in a whole
 * front, so it ends with the same bits. */
#include "typed/bands.h"

#include <string.h>

#include "base/context.h"
#include "tasks.h"
#include "typed/diagonal.h"

enum {
    GROUP_COLUMNS = 32, /* that one task assembles */
    ENTRIES_PER_THREAD = 1 << 15
};

_Static_assert(TILE % GROUP_COLUMNS == 0, "a group must lie within one column of tiles");

typedef struct band_job {
    lr_factors view;
    const lr_band *band;
    const lr_update_columns *child;
    const lr_band *finished;
} band_job;

static block band_block(const lr_band *band, int half, int32_t row, int32_t column) {
    scalar *values = (scalar *)band->values + half * band->half_entries;
    return block_at((block){values, band->trailing.stride}, row, column);
}

static lr_span group_of(int64_t task, int32_t columns) {
    int32_t first = (int32_t)task * GROUP_COLUMNS;
    return (lr_span){.first = first, .count = (int32_t)lr_min(GROUP_COLUMNS, columns - first)};
}

static void run_groups(lr_device *device, int64_t rows, int32_t columns, lr_task_function *run,
                       const band_job *job) {
    int workers = lr_threads_for(device->context, rows * columns, ENTRIES_PER_THREAD);
    lr_run_tasks(device, workers, 0, lr_divide_up(columns, GROUP_COLUMNS), run, job);
}

static void start_group(const void *data, int64_t task, int worker) {
    (void)worker;
    const band_job *job = data;
    const lr_front *front = &job->band->trailing;
    lr_span columns = group_of(task, job->band->columns);
    if (front->pivots > 0) {
        lr_span rows = {.count = front->pivots + front->updates};
        lr_assemble(&(open_front){.factors = &job->view, .front = front}, rows, columns);
        return;
    }
    for (int half = 0; half < half_count(&job->view); half++)
        memset(band_block(job->band, half, 0, columns.first).values, 0,
               sizeof(scalar) * front->stride * columns.count);
}

static void start(lr_device *device, const lr_factors *factors, const lr_band *band) {
    band_job job = {.view = lr_band_view(factors, band), .band = band};
    run_groups(device, band->trailing.stride, band->columns, start_group, &job);
}

static void add_group(const void *data, int64_t task, int worker) {
    (void)worker;
    const band_job *job = data;
    const lr_update_columns *child = job->child;
    const int32_t *positions = child->positions;
    int32_t corner = job->band->first;
    lr_span columns = group_of(task, child->columns);
    for (int half = 0; half < half_count(&job->view); half++) {
        const scalar *update = (const scalar *)child->values + half * child->half_entries;
        for (int32_t j = columns.first; j < columns.first + columns.count; j++) {
            const scalar *restrict source = update + (int64_t)j * child->stride;
            scalar *restrict column = band_block(job->band, half, 0, positions[j] - corner).values;
#pragma GCC unroll 4
            for (int32_t i = j; i < child->rows; i++)
                column[positions[i] - corner] += source[i];
        }
    }
}

static void add(lr_device *device, const lr_factors *factors, const lr_update_columns *child,
                const lr_band *band) {
    band_job job = {.view = *factors, .band = band, .child = child};
    run_groups(device, child->rows, child->columns, add_group, &job);
}

/* A band's tiles are numbered down its columns, and those above the diagonal are passed over. */
static void run_tiles(lr_device *device, lr_task_function *run, const band_job *job) {
    int64_t tiles = (int64_t)lr_tile_rows(&job->band->trailing, TILE) * tile_columns_of(job->band);
    lr_run_tasks(device, device->units, 0, tiles, run, job);
}

static lr_tile_task tile_at(const lr_band *band, int64_t task) {
    int32_t tile_rows = lr_tile_rows(&band->trailing, TILE);
    return (lr_tile_task){0, (uint16_t)(task % tile_rows), (uint16_t)(task / tile_rows)};
}

static void subtract_pivots(const band_job *job, lr_span rows, lr_span columns, lr_span pivots) {
    const lr_band *finished = job->finished;
    int32_t shift = job->band->first - finished->first;
    product_form form = form_of(&job->view, &finished->trailing, pivots);
    for (int half = 0; half < half_count(&job->view); half++) {
        int mirror = other_half(&job->view, half);
        block a = band_block(finished, half, shift + rows.first, pivots.first);
        block b = band_block(finished, mirror, shift + columns.first, pivots.first);
        block tile = band_block(job->band, half, rows.first, columns.first);
        update_tile(rows, columns, pivots.count, a, b, tile, form);
    }
}

static void subtract_from_tile(const void *data, int64_t task, int worker) {
    (void)worker;
    const band_job *job = data;
    lr_tile_task tile = tile_at(job->band, task);
    if (tile.row < tile.column)
        return;
    lr_span rows = lr_tile_span(&job->band->trailing, TILE, tile.row);
    lr_span columns = lr_tile_span(&job->band->trailing, TILE, tile.column);
    for (int32_t left = 0; left < tile_columns_of(job->finished); left++)
        subtract_pivots(job, rows, columns, lr_tile_span(&job->finished->trailing, TILE, left));
}

static void subtract(lr_device *device, const lr_factors *factors, const lr_band *finished,
                     const lr_band *band) {
    band_job job = {.view = *factors, .band = band, .finished = finished};
    run_tiles(device, subtract_from_tile, &job);
}

static void finish_tile(const void *data, int64_t task, int worker) {
    (void)worker;
    const band_job *job = data;
    lr_tile_task tile = tile_at(job->band, task);
    open_front open = {.factors = &job->view, .front = &job->band->trailing};
    if (tile.row >= tile.column)
        lr_eliminate_tile(&open, tile.row, tile.column,
                          job->view.counters + open.front->first_counter);
}

static void finish(lr_device *device, const lr_factors *factors, const lr_band *band) {
    band_job job = {.view = lr_band_view(factors, band), .band = band};
    memset(factors->counters, 0, sizeof(int32_t) * lr_band_counters(&band->trailing, TILE));
    run_tiles(device, finish_tile, &job);
}

const lr_band_kernels lr_cpu_bands = {start, add, subtract, finish, lr_cpu_solve_band};
