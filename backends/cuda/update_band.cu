/* What a band takes from elsewhere: its children's columns, and earlier bands' products. */
#include "tile.cuh"

namespace {

constexpr int ADDING_THREADS = 256;

int update_halves(const lr_factors &factors) {
    return factors.kind == LR_LU ? 2 : 1;
}

/* A block adds one column of one half. */
template <class T>
__global__ void __launch_bounds__(ADDING_THREADS)
    add_column(lr_update_columns child, lr_band band) {
    int column = blockIdx.x % child.columns;
    int half = blockIdx.x / child.columns;
    const lr_front &front = band.trailing;
    const T *__restrict__ from = static_cast<const T *>(child.values) + half * child.half_entries +
                                 int64_t{column} * child.stride;
    T *__restrict__ to = static_cast<T *>(band.values) + half * band.half_entries +
                         int64_t{child.positions[column] - band.first} * front.stride;
#pragma unroll 4
    for (int row = column + threadIdx.x; row < child.rows; row += ADDING_THREADS) {
        int place = __ldg(child.positions + row) - band.first;
        T &entry = to[place < front.pivots ? place : place + front.gap];
        entry = entry + from[row];
    }
}

/* Both bands end at the front's last row, so their strides tell how their rows lie. */
template <class T>
__device__ Operand<T> rows_of(const lr_band &finished, int half, const lr_band &band,
                              lr_span span) {
    int stride = finished.trailing.stride;
    const T *values = static_cast<const T *>(finished.values) + half * finished.half_entries;
    return {values + (stride - band.trailing.stride) + span.panel_row, stride, span.count};
}

/* A block updates one tile of one half. Neighboring blocks share their left operand. */
template <class T>
__global__ void __launch_bounds__(TILE_THREADS, sizeof(T) > 8 ? 2 : 4)
    subtract_product(const __grid_constant__ lr_factors view, const lr_band finished,
                     const lr_band band) {
    extern __shared__ int4 shared[];
    int columns = tile_columns(band);
    int rows = lr_tile_rows(&band.trailing, TILE);
    Tile<T> tile(view, band.trailing, tile_task(blockIdx.x / columns % rows, blockIdx.x % columns));
    if (tile.task.row < tile.task.column)
        return;
    tile.half = blockIdx.x / columns / rows;
    int right = view.kind == LR_CHOLESKY ? 0 : 1 - tile.half;
    Patch<T> sum;
    load_entries(tile, true, sum);
    add_product(sum, tile.holds(Patch<T>::warp_row(), Patch<T>::warp_column()),
                *reinterpret_cast<Pipeline<T> *>(shared),
                rows_of<T>(finished, tile.half, band, tile.rows),
                rows_of<T>(finished, right, band, tile.columns), 0, finished.columns);
    store_patch(tile, sum,
                [&](int row, int column, T value) { *tile.in_panel(row, column) = value; });
}

} // namespace

template <class T>
void BandUpdates<T>::add(lr_device *device, const lr_factors *factors,
                         const lr_update_columns *child, const lr_band *band) {
    launch(device, add_column<T>,
           {int64_t{child->columns} * update_halves(*factors), ADDING_THREADS}, *child, *band);
}

template <class T>
void BandUpdates<T>::subtract(lr_device *device, const lr_factors *factors, const lr_band *finished,
                              const lr_band *band) {
    launch(device, subtract_product<T>,
           {tiles_in(*band) * update_halves(*factors), TILE_THREADS, sizeof(Pipeline<T>)},
           lr_band_view(factors, band), *finished, *band);
}

INSTANTIATE_FOR_SCALARS(BandUpdates);
