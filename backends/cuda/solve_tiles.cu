/* Substitution through all the tiled fronts, in one launch each way. A block makes one tile's worth
 * of the solution. The diagonal tiles are inverses, so little is left on the critical path. */
#include "line_sums.cuh"

namespace {

template <class T, int WIDTH>
__device__ void subtract_children(const lr_factors &factors, const lr_front &front, int tile_row,
                                  const T *updates, T (&sums)[WIDTH]) {
    const Link *links = links_of(factors, front, tile_row);
#pragma unroll 2
    for (int slot = own_part(); slot < front.child_count; slot += LINE_LANES) {
        const Link link = links[slot];
        int row = link.child_row(own_line());
#pragma unroll
        for (int side = 0; side < WIDTH; side++)
            if (row >= 0)
                sums[side] =
                    sums[side] - load_fresh(updates + (link.first_update + row) * WIDTH + side);
    }
}

template <class T, int WIDTH>
__global__ void __launch_bounds__(LINE_THREADS)
    solve_forward(lr_factors factors, int half, T *x, T *updates) {
    __shared__ T buffers[2][TILE][WIDTH];
    lr_tile_task task = factors.forward_tasks[take_ticket(factors, FORWARD_TICKET)];
    const lr_front front = factors.fronts[task.front];
    int32_t *done = factors.counters + front.first_counter;
    lr_span rows = lr_tile_span(&front, TILE, task.row);
    bool has_pivots = rows.first < front.pivots;
    T *own = has_pivots ? x + int64_t{front.first_column + rows.first} * WIDTH
                        : updates + (front.first_update + rows.first - front.pivots) * WIDTH;
    Terms<T, false> inverse(factors, front, has_pivots ? rows : lr_span{}, rows, half);
    LineSums<T, WIDTH> sums = {buffers};
    sums.start_from(own, has_pivots ? rows.count : 0);
    await_with_block(&done[LR_CHILD_TILES_DONE], front.awaited_tiles);
    subtract_children(factors, front, task.row, updates, sums.at);
    for (int left = 0; left < min(int{task.row}, lr_pivot_tiles(&front, TILE)); left++) {
        lr_span columns = lr_tile_span(&front, TILE, left);
        auto step_of = [&](int row) { return front.first_column + columns.first + row; };
        sums.add(Terms<T, false>(factors, front, rows, columns, half), x, columns.count, step_of,
                 &done[LR_FORWARD_TILES_DONE], left + 1);
    }
    if (has_pivots) {
        sums.store_solved(inverse, own, rows.count);
        publish(&done[LR_FORWARD_TILES_DONE]);
    } else {
        sums.store(own, rows.count, -1);
        publish_to_parent(factors, front);
    }
}

template <class T, int WIDTH>
__global__ void __launch_bounds__(LINE_THREADS) solve_backward(lr_factors factors, int half, T *x) {
    __shared__ T buffers[2][TILE][WIDTH];
    lr_tile_task task = factors.backward_tasks[take_ticket(factors, BACKWARD_TICKET)];
    const lr_front front = factors.fronts[task.front];
    int32_t *done = factors.counters + front.first_counter + LR_BACKWARD_TILES_DONE;
    lr_span columns = lr_tile_span(&front, TILE, task.row);
    int pivot_tiles = lr_pivot_tiles(&front, TILE);
    T *own = x + int64_t{front.first_column + columns.first} * WIDTH;
    Terms<T, true> inverse(factors, front, columns, columns, half);
    LineSums<T, WIDTH> sums = {buffers};
    sums.start_from(own, columns.count);
    const lr_front &parent = factors.fronts[max(front.parent, 0)];
    const int32_t *parents_done = factors.counters + parent.first_counter + LR_BACKWARD_TILES_DONE;
    int parents_tiles = front.parent < 0 ? 0 : lr_pivot_tiles(&parent, TILE);
    for (int below = lr_tile_rows(&front, TILE) - 1; below >= pivot_tiles; below--) {
        lr_span rows = lr_tile_span(&front, TILE, below);
        const int32_t *steps = factors.update_rows + front.first_update + rows.first - front.pivots;
        sums.add(
            Terms<T, true>(factors, front, rows, columns, half), x, rows.count,
            [=](int row) { return steps[row]; }, parents_done, parents_tiles);
    }
    sums.known_count = 0;
    for (int below = pivot_tiles - 1; below > task.row; below--) {
        lr_span rows = lr_tile_span(&front, TILE, below);
        auto step_of = [&](int row) { return front.first_column + rows.first + row; };
        sums.add(Terms<T, true>(factors, front, rows, columns, half), x, rows.count, step_of, done,
                 pivot_tiles - below);
    }
    sums.store_solved(inverse, own, columns.count);
    publish(done);
}

template <class T, int WIDTH>
void launch_sweeps(lr_device *device, const lr_factors &factors, const lr_front_solve &job) {
    T *x = static_cast<T *>(job.x);
    if (job.sweeps & LR_FORWARD)
        launch(device, solve_forward<T, WIDTH>, {factors.forward_count, LINE_THREADS}, factors,
               forward_half(factors, job.adjoint), x, static_cast<T *>(job.update_vectors));
    if (job.sweeps & LR_BACKWARD)
        launch(device, solve_backward<T, WIDTH>, {factors.backward_count, LINE_THREADS}, factors,
               backward_half(factors, job.adjoint), x);
}

} // namespace

template <class T>
void TileSolve<T>::run(lr_device *device, const lr_factors &factors, const lr_front_solve &job) {
    if (job.width == 1)
        launch_sweeps<T, 1>(device, factors, job);
    else
        launch_sweeps<T, FEW_SIDES>(device, factors, job);
}

INSTANTIATE_FOR_SCALARS(TileSolve);
