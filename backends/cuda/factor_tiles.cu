/* One block makes one tile of a front: it gathers the tile from the children, subtracts the
 * products of the tiles to its left as they become ready, finishes it, and writes it once. A
 * level's fronts run side by side in one launch, and look-ahead follows from the order of the
 * tasks.
 *
 * A finished diagonal tile holds L^-1, for the solves. L itself, which the tiles below it need,
 * lies above the diagonal, turned by half a circle. */
#include "product.cuh"
#include "strips.cuh"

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

template <class T>
struct Tile {
    const lr_factors &factors;
    lr_front front;
    lr_tile_task task;
    lr_span rows;
    lr_span columns;

    __device__ bool is_diagonal() const {
        return task.row == task.column;
    }
    __device__ bool has_pivots() const {
        return columns.first < front.pivots;
    }
    __device__ bool holds(int row, int column) const {
        return row < rows.count && column < columns.count && (!is_diagonal() || column <= row);
    }
    __device__ int32_t *finished_tiles(int tile_row) const {
        return factors.counters + front.first_counter + tile_row;
    }
    __device__ T *in_panel(int row, int column) const {
        return panel_entry<T>(factors, front, rows.panel_row + row, columns.first + column);
    }
};

/* The patch holds the tile's negative, so that products are added to it. */
template <class T>
__device__ void load_entries(const Tile<T> &tile, Patch<T> &sum) {
    using P = Patch<T>;
#pragma unroll
    for (int j = 0; j < P::COLUMNS; j++) {
        const T *column = tile.in_panel(0, P::column(j));
#pragma unroll
        for (int i = 0; i < P::ROWS; i++) {
            bool is_stored = tile.has_pivots() && tile.holds(P::row(i), P::column(j));
            sum.at[i][j] = is_stored ? -load_fresh(column + P::row(i)) : T();
        }
    }
}

template <class T>
__device__ void gather_child(const T *updates, Link row_link, Link column_link, Patch<T> &sum) {
    using P = Patch<T>;
    int rows[P::ROWS];
#pragma unroll
    for (int i = 0; i < P::ROWS; i++)
        rows[i] = row_link.child_row(P::row(i));
#pragma unroll
    for (int j = 0; j < P::COLUMNS; j++) {
        int column = column_link.child_row(P::column(j));
        const T *terms =
            updates + row_link.update + lr_update_column(row_link.updates, TILE, max(column, 0));
#pragma unroll
        for (int i = 0; i < P::ROWS; i++)
            sum.at[i][j] = sum.at[i][j] - (column >= 0 && rows[i] >= column ? terms[rows[i]] : T());
    }
}

/* A warp asks 32 children at a time whether they reach its patch, and takes those in order. */
template <class T>
__device__ void gather_children(const Tile<T> &tile, Patch<T> &sum) {
    using P = Patch<T>;
    const Link *row_links = links_of(tile.factors, tile.front, tile.task.row);
    const Link *column_links = links_of(tile.factors, tile.front, tile.task.column);
    for (int first = 0; first < tile.front.child_count; first += WARP) {
        int slot = first + threadIdx.x % WARP;
        bool reaches = false;
        if (slot < tile.front.child_count)
            reaches = (static_cast<uint32_t>(row_links[slot].rows >> P::warp_row()) != 0) &
                      (static_cast<uint32_t>(column_links[slot].rows >> P::warp_column()) != 0);
        for (unsigned left = __ballot_sync(ALL_LANES, reaches); left; left &= left - 1) {
            int child = first + __ffs(static_cast<int>(left)) - 1;
            gather_child(static_cast<const T *>(tile.factors.updates), row_links[child],
                         column_links[child], sum);
        }
    }
}

/* How many tiles are finished in both of the operands' rows, once that is at least `count`. */
template <class T>
__device__ int await_operands(const Tile<T> &tile, int count) {
    __shared__ int finished[2];
    int warp = threadIdx.x / WARP;
    if (threadIdx.x % WARP == 0 && warp < 2)
        finished[warp] =
            await_count(tile.finished_tiles(warp ? tile.task.column : tile.task.row), count);
    __syncthreads();
    return min(finished[0], finished[1]);
}

template <class T>
__device__ void add_left_tiles(const Tile<T> &tile, bool wanted, Pipeline<T> &pipeline,
                               Patch<T> &sum) {
    const lr_front &front = tile.front;
    Operand<T> a = {panel_entry<T>(tile.factors, front, tile.rows.panel_row, 0), front.stride,
                    tile.rows.count};
    Operand<T> b = {panel_entry<T>(tile.factors, front, tile.columns.panel_row, 0), front.stride,
                    tile.columns.count};
    int depth = min(tile.columns.first, front.pivots);
    for (int done = 0; done < depth;) {
        int ready = min(depth, TILE * await_operands(tile, done / TILE + 1));
        add_product(sum, wanted, pipeline, a, b, done, ready);
        done = ready;
    }
}

template <class T, class Store>
__device__ void store_patch(const Tile<T> &tile, const Patch<T> &sum, Store store) {
    using P = Patch<T>;
#pragma unroll
    for (int j = 0; j < P::COLUMNS; j++)
#pragma unroll
        for (int i = 0; i < P::ROWS; i++)
            if (tile.holds(P::row(i), P::column(j)))
                store(P::row(i), P::column(j), -sum.at[i][j]);
}

template <class T>
__device__ void store_update(const Tile<T> &tile, const Patch<T> &sum) {
    const lr_front &front = tile.front;
    int first_column = tile.columns.first - front.pivots;
    int stride = front.updates - first_column;
    T *corner = static_cast<T *>(tile.factors.updates) + front.update +
                lr_update_column(front.updates, TILE, first_column) +
                (tile.rows.first - front.pivots);
    store_patch(tile, sum,
                [=](int row, int column, T value) { corner[column * stride + row] = value; });
}

/* For a pass over a tile: two threads share each row, and take alternate columns. */
__device__ int own_row() {
    return threadIdx.x % TILE;
}

__device__ int own_half() {
    return threadIdx.x / TILE;
}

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
    if (threadIdx.x == 0)
        await_count(tile.finished_tiles(tile.task.column), tile.task.column + 1);
    __syncthreads();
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
    factor_tile(const __grid_constant__ lr_factors factors) {
    using P = Patch<T>;
    extern __shared__ int4 shared[];
    auto &memory = *reinterpret_cast<TileMemory<T> *>(shared);
    lr_tile_task task = factors.factor_tasks[take_ticket(factors, TILE_TICKET)];
    const lr_front front = factors.fronts[task.front];
    const Tile<T> tile = {factors, front, task, lr_tile_span(&front, TILE, task.row),
                          lr_tile_span(&front, TILE, task.column)};
    bool wanted = tile.holds(P::warp_row(), P::warp_column());
    P sum;
    load_entries(tile, sum);
    if (wanted)
        gather_children(tile, sum);
    add_left_tiles(tile, wanted, memory.pipeline, sum);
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
    launch(device, factor_tile<T>, {end - first, TILE_THREADS, shared_bytes()}, *factors);
}

INSTANTIATE_FOR_SCALARS(TileKernels);
