/* Cholesky's tiles, each of which is written once.
 *
 * A finished diagonal tile holds L^-1, for the solves. L itself, which the tiles below it need,
 * lies above the diagonal, turned by half a circle. */
#include "strips.cuh"
#include "tile.cuh"

namespace {

template <class T>
constexpr int STRIP = sizeof(T) > 8 ? 4 : 8;

template <class T>
union TileMemory {
    Pipeline<T> pipeline;
    struct {
        T square[TILE * (TILE + 1)];
        T triangle[packed_entries(TILE)];
    } finish;
};

/* Half the threads factor the tile, while the others turn the identity into L^-H beside them. */
template <class T>
__device__ void finish_diagonal(const Tile<T> &tile, SharedMatrix<T> l, SharedMatrix<T> x) {
    int order = tile.rows.count;
    int row = own_row();
    for (int column = own_half(); column < order; column += 2)
        x(row, column) = convert<T>(row == column ? 1.0F : 0.0F);
    __syncthreads();
    factor_pivots<T, STRIP<T>>(tile.factors, tile.front.first_column + tile.columns.first, order, l,
                               own_half() ? x : l, row);
    if (row < order && own_half() == 0)
        *tile.in_panel(row, row) = x(row, row);
    int below_diagonal = row < order ? row : 0;
    T *turned = tile.in_panel(order - 1 - row, order - 1);
#pragma unroll 8
    for (int column = own_half(); column < below_diagonal; column += 2)
        turned[-int64_t{column} * tile.front.stride] = l(row, column);
    publish(tile.finished_tiles(tile.task.row));
#pragma unroll 4
    for (int column = own_half(); column < below_diagonal; column += 2)
        *tile.in_panel(row, column) = conjugate(x(column, row));
}

template <class T>
__device__ void load_diagonal(const Tile<T> &tile, SharedMatrix<T> l) {
    constexpr int IN_FLIGHT = 128 / sizeof(T);
    int order = tile.columns.count;
    int row = own_row();
    int64_t stride = tile.front.stride;
    const T *corner =
        panel_entry<T>(tile.factors, tile.front, tile.columns.panel_row, tile.columns.first);
    for (int first = own_half(); first <= row && row < order; first += 2 * IN_FLIGHT) {
        T entries[IN_FLIGHT];
#pragma unroll
        for (int j = 0; j < IN_FLIGHT; j++) {
            int column = first + 2 * j;
            int64_t place = column == row ? row * (stride + 1)
                                          : (order - 1 - column) * stride + order - 1 - row;
            entries[j] = column <= row ? load_fresh(corner + place) : T();
        }
#pragma unroll
        for (int j = 0; j < IN_FLIGHT; j++)
            if (first + 2 * j <= row)
                l(row, first + 2 * j) = entries[j];
    }
}

template <class T>
__device__ void finish_below(const Tile<T> &tile, SharedMatrix<T> l, SharedMatrix<T> x) {
    int row = own_row();
    await_diagonal(tile);
    load_diagonal(tile, l);
    __syncthreads();
    if (own_half() == 0 && row < tile.rows.count)
        substitute_row<T, STRIP<T>>(l, x, row);
    __syncthreads();
    for (int column = own_half(); column < tile.columns.count && row < tile.rows.count; column += 2)
        *tile.in_panel(row, column) = x(row, column);
    publish(tile.finished_tiles(tile.task.row));
}

template <class T>
__global__ void __launch_bounds__(TILE_THREADS, sizeof(T) > 8 ? 2 : 4)
    factor_tile(const __grid_constant__ lr_factors factors, const __grid_constant__ lr_band band) {
    extern __shared__ int4 shared[];
    auto &memory = *reinterpret_cast<TileMemory<T> *>(shared);
    const Tile<T> tile = next_tile<T>(factors, band);
    if (tile.task.row < tile.task.column)
        return;
    Patch<T> sum;
    form_tile(tile, memory.pipeline, sum);
    if (!tile.has_pivots()) {
        store_update(tile, sum);
        return;
    }
    SharedMatrix<T> l = {memory.finish.triangle, tile.columns.count, true};
    SharedMatrix<T> x = {memory.finish.square, TILE + 1, false};
    SharedMatrix<T> own = tile.is_diagonal() ? l : x;
    store_patch(tile, sum, [=](int row, int column, T value) { own(row, column) = value; });
    if (tile.is_diagonal())
        finish_diagonal(tile, l, x);
    else
        finish_below(tile, l, x);
}

} // namespace

template <class T>
int TileKernels<T>::shared_bytes() {
    return sizeof(TileMemory<T>);
}

/* The tickets run on from one launch to the next, so a block needs no `first`. */
template <class T>
void TileKernels<T>::factor(lr_device *device, const lr_factors *factors, int64_t first,
                            int64_t end) {
    launch(device, factor_tile<T>, {end - first, TILE_THREADS, shared_bytes()}, *factors,
           lr_band{});
}

template <class T>
void TileKernels<T>::finish_band(lr_device *device, const lr_factors *factors,
                                 const lr_band *band) {
    launch(device, factor_tile<T>, {tiles_in(*band), TILE_THREADS, shared_bytes()},
           open_band(device, factors, band), *band);
}

INSTANTIATE_FOR_SCALARS(TileKernels);
