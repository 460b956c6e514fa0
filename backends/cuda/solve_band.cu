/* Substitution through one band of pivots. A block makes one tile's worth of the vectors. */
#include "line_sums.cuh"

namespace {

template <class T, int WIDTH>
__global__ void __launch_bounds__(LINE_THREADS)
    forward_band(lr_factors view, lr_front front, int tiles, int half, T *x) {
    __shared__ T buffers[2][TILE][WIDTH];
    int row = take_ticket(view, FORWARD_TICKET);
    int32_t *done = view.counters + front.first_counter;
    lr_span rows = lr_tile_span(&front, TILE, row);
    T *own = x + int64_t{rows.first} * WIDTH;
    LineSums<T, WIDTH> sums = {buffers};
    sums.start_from(own, rows.count);
    for (int left = 0; left < min(row, tiles); left++) {
        lr_span columns = lr_tile_span(&front, TILE, left);
        auto row_of = [&](int column) { return columns.first + column; };
        sums.add(Terms<T, false>(view, front, rows, columns, half), x, columns.count, row_of, done,
                 left + 1);
    }
    if (row >= tiles) {
        sums.store(own, rows.count, -1);
        return;
    }
    sums.store_solved(Terms<T, false>(view, front, rows, rows, half), own, rows.count);
    publish(done);
}

template <class T, int WIDTH>
__global__ void __launch_bounds__(LINE_THREADS)
    backward_band(lr_factors view, lr_front front, int tiles, int half, T *x) {
    __shared__ T buffers[2][TILE][WIDTH];
    int column = tiles - 1 - take_ticket(view, BACKWARD_TICKET);
    int32_t *done = view.counters + front.first_counter;
    lr_span columns = lr_tile_span(&front, TILE, column);
    T *own = x + int64_t{columns.first} * WIDTH;
    LineSums<T, WIDTH> sums = {buffers};
    sums.start_from(own, columns.count);
    for (int below = lr_tile_rows(&front, TILE) - 1; below > column; below--) {
        lr_span rows = lr_tile_span(&front, TILE, below);
        auto row_of = [&](int row) { return rows.first + row; };
        sums.add(Terms<T, true>(view, front, rows, columns, half), x, rows.count, row_of, done,
                 tiles - below);
    }
    sums.store_solved(Terms<T, true>(view, front, columns, columns, half), own, columns.count);
    publish(done);
}

template <class T, int WIDTH>
void launch_sweep(lr_device *device, const lr_factors &view, const lr_band &band,
                  const lr_front_solve &job) {
    T *x = static_cast<T *>(job.x);
    int tiles = tile_columns(band);
    if (job.sweeps == LR_FORWARD)
        launch(device, forward_band<T, WIDTH>, {lr_tile_rows(&band.trailing, TILE), LINE_THREADS},
               view, band.trailing, tiles, forward_half(view, job.adjoint), x);
    else
        launch(device, backward_band<T, WIDTH>, {tiles, LINE_THREADS}, view, band.trailing, tiles,
               backward_half(view, job.adjoint), x);
}

} // namespace

template <class T>
void BandSolve<T>::run(lr_device *device, const lr_factors *factors, const lr_band *band,
                       const lr_front_solve *job) {
    lr_factors view = open_band(device, factors, band);
    if (job->width == 1)
        launch_sweep<T, 1>(device, view, *band, *job);
    else
        launch_sweep<T, FEW_SIDES>(device, view, *band, *job);
}

INSTANTIATE_FOR_SCALARS(BandSolve);
