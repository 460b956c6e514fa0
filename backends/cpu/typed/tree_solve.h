/* What the solves through a whole tree share, with triangles or inverses on its diagonal. */
#ifndef LR_CPU_TYPED_TREE_SOLVE_H
#define LR_CPU_TYPED_TREE_SOLVE_H

#include <string.h>

#include "typed/substitution.h"

typedef struct solve_job {
    const lr_factors *factors;
    int32_t tile;
    int32_t width;
    int forward_half;
    int backward_half;
    block z;       /* a column for each step */
    block updates; /* a column for each update row */
} solve_job;

static inline block vectors_of(const solve_job *job, const lr_front *front, int32_t row) {
    if (row < front->pivots)
        return block_at(job->z, 0, front->first_column + row);
    return block_at(job->updates, 0, front->first_update + row - front->pivots);
}

/* Readies some of a front's pivots, or of its update rows, for the forward sweep: update rows start
 * as zero, and all take in the children's updates. `width` is the job's, and may be a constant. */
static inline void start_rows(const solve_job *job, const lr_front *front, lr_span rows,
                              int32_t width) {
    const lr_factors *factors = job->factors;
    block updates = {job->updates.values, width};
    block target = {vectors_of(job, front, rows.first).values, width};
    if (rows.first >= front->pivots)
        memset(target.values, 0, sizeof(scalar) * width * rows.count);
    for (int32_t slot = 0; slot < front->child_count; slot++) {
        const lr_front *child = child_of(factors, front, slot);
        lr_span from = landing_rows(factors, child, rows);
        int64_t first = child->first_update + from.first;
        for (int64_t row = first; row < first + from.count; row++)
            for (int32_t side = 0; side < width; side++)
                *block_at(target, side, factors->positions[row] - rows.first).values +=
                    *block_at(updates, side, row).values;
    }
}

static inline int32_t *counters_of(const lr_factors *factors, int32_t front) {
    return factors->counters + factors->fronts[front].first_counter;
}

/* Going back, a front needs all its parent's pivots. */
static inline void await_parent(const solve_job *job, const lr_front *front) {
    const lr_factors *factors = job->factors;
    if (front->parent >= 0)
        lr_await_count(&counters_of(factors, front->parent)[LR_BACKWARD_TILES_DONE],
                       lr_pivot_tiles(&factors->fronts[front->parent], job->tile));
}

/* Going forward, pivot tiles release their front's later rows, and update tiles its parent. */
static inline void release_forward(const solve_job *job, lr_tile_task first, int32_t tiles) {
    const lr_front *front = &job->factors->fronts[first.front];
    if (first.row < lr_pivot_tiles(front, job->tile))
        lr_increase(&counters_of(job->factors, first.front)[LR_FORWARD_TILES_DONE], tiles);
    else if (front->parent >= 0)
        lr_increase(&counters_of(job->factors, front->parent)[LR_CHILD_TILES_DONE], tiles);
}

static inline void sweep_forward(lr_device *device, const solve_job *job, lr_task_function *subtree,
                                 lr_task_function *tile) {
    int workers = solve_workers(device, job->factors->panel_entries);
    lr_run_tasks(device, workers, 0, job->factors->subtree_count, subtree, job);
    lr_run_tasks(device, workers, 0, job->factors->forward_count, tile, job);
}

static inline void sweep_backward(lr_device *device, const solve_job *job,
                                  lr_task_function *subtree, lr_task_function *tile) {
    int workers = solve_workers(device, job->factors->panel_entries);
    lr_run_tasks(device, workers, 0, job->factors->backward_count, tile, job);
    lr_run_tasks(device, workers, 0, job->factors->subtree_count, subtree, job);
}

#endif
