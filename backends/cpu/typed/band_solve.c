/* One sweep through a band of pivots, on Z = X^* as in the solve through whole fronts. */
#include "typed/bands.h"
#include "typed/diagonal.h"
#include "typed/substitution.h"

enum {
    GROUP_COLUMNS = 64, /* of a tile, that one task finds going back */
    GROUPS = TILE / GROUP_COLUMNS,
    TASKS_PER_TILE = GROUPS + 1
};

typedef struct sweep_job {
    lr_factors view;
    const lr_front *front;
    int32_t tile_columns;
    int32_t width;
    int half;
    block z;
    int32_t *done;
} sweep_job;

/* `done` counts the solved tiles. */
static void forward_row(const void *data, int64_t row, int worker) {
    (void)worker;
    const sweep_job *job = data;
    lr_span rows = lr_tile_span(job->front, TILE, (int32_t)row);
    block target = block_at(job->z, 0, rows.first);
    for (int32_t left = 0; left < row && left < job->tile_columns; left++) {
        lr_span pivots = lr_tile_span(job->front, TILE, left);
        block l = panel_block(&job->view, job->front, job->half, rows.first, pivots.first);
        block solved = block_at(job->z, 0, pivots.first);
        product_form form = form_of(&job->view, job->front, pivots);
        lr_await_count(job->done, left + 1);
        subtract_going_forward(job->width, rows.count, pivots.count, l, solved, target, form);
    }
    if (row >= job->tile_columns)
        return;
    lr_divide_by_mirror_tile(&job->view, job->front, job->half, rows, job->width, target);
    lr_increment(job->done);
}

static void subtract_rows_below(const sweep_job *job, lr_span pivots, int32_t group) {
    int32_t below = pivots.first + pivots.count;
    int32_t rows = job->front->pivots + job->front->updates - below;
    int32_t first = pivots.first + group * GROUP_COLUMNS;
    int32_t columns = (int32_t)lr_min(GROUP_COLUMNS, below - first);
    if (rows == 0 || columns <= 0)
        return;
    block r = panel_block(&job->view, job->front, job->half, below, first);
    block solved = block_at(job->z, 0, below);
    block target = block_at(job->z, 0, first);
    subtract_going_back(job->width, rows, columns, r, solved, target);
}

/* From the last tile to the first, its groups and then its division. `done` counts these tasks. */
static void backward_task(const void *data, int64_t task, int worker) {
    (void)worker;
    const sweep_job *job = data;
    int32_t solved_tiles = (int32_t)(task / TASKS_PER_TILE);
    int32_t group = (int32_t)(task % TASKS_PER_TILE);
    lr_span pivots = lr_tile_span(job->front, TILE, job->tile_columns - 1 - solved_tiles);
    lr_await_count(job->done, group < GROUPS ? solved_tiles * TASKS_PER_TILE : (int32_t)task);
    if (group < GROUPS)
        subtract_rows_below(job, pivots, group);
    else
        lr_divide_by_tile(&job->view, job->front, job->half, pivots, job->width,
                          block_at(job->z, 0, pivots.first));
    lr_increment(job->done);
}

void lr_cpu_solve_band(lr_device *device, const lr_factors *factors, const lr_band *band,
                       const lr_front_solve *asked) {
    const lr_front *front = &band->trailing;
    bool is_forward = asked->sweeps == LR_FORWARD;
    int32_t done = 0;
    sweep_job job = {.view = lr_band_view(factors, band),
                     .front = front,
                     .tile_columns = tile_columns_of(band),
                     .width = asked->width,
                     .half = asked->adjoint == is_forward ? other_half(factors, 0) : 0,
                     .z = {asked->x, asked->width},
                     .done = &done};
    bool conjugates = asked->adjoint || mirror_conjugates(factors);
    int32_t conjugated_rows = conjugates ? front->pivots + front->updates : 0;
    int workers = solve_workers(device, band->half_entries);
    conjugate_rows(job.z, conjugated_rows);
    if (is_forward)
        lr_run_tasks(device, workers, 0, lr_tile_rows(front, TILE), forward_row, &job);
    else
        lr_run_tasks(device, workers, 0, (int64_t)job.tile_columns * TASKS_PER_TILE, backward_task,
                     &job);
    conjugate_rows(job.z, conjugated_rows);
}
