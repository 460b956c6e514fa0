/* Solves for a tile's width of right-hand sides at once. In the tiled fronts these are products of
 * tiles, on the tensor cores. */
#include "product.cuh"

namespace {

template <class T>
struct WideTile {
    const lr_factors &factors;
    const lr_front &front;
    int half;
    Patch<T> sum = {};

    template <class Visit>
    __device__ void for_each_entry(int lines, Visit visit) {
#pragma unroll
        for (int i = 0; i < Patch<T>::ROWS; i++)
#pragma unroll
            for (int j = 0; j < Patch<T>::COLUMNS; j++)
                if (Patch<T>::row(i) < lines)
                    visit(Patch<T>::row(i), Patch<T>::column(j), sum.at[i][j]);
    }

    /* Adds a tile of L, or its adjoint, times the rows x[step_of(k)]. */
    template <bool IS_ADJOINT, class StepOf>
    __device__ void add(lr_span rows, lr_span columns, const T *x, StepOf step_of) {
        constexpr int DEPTH = Stage<T>::DEPTH;
        constexpr int LOADS = DEPTH * TILE / TILE_THREADS;
        const T *corner = panel_entry<T>(factors, front, rows.panel_row, columns.first, half);
        bool is_triangle = rows.first == columns.first && factors.kind == LR_CHOLESKY;
        int depth = IS_ADJOINT ? rows.count : columns.count;
        Stage<T> *stages = shared_stages();
        for (int first = 0; first < depth; first += DEPTH) {
            T entries[LOADS];
            T vectors[LOADS];
#pragma unroll
            for (int load = 0; load < LOADS; load++) {
                int slot = threadIdx.x + load * TILE_THREADS;
                int row = IS_ADJOINT ? first + slot % DEPTH : slot % TILE;
                int column = IS_ADJOINT ? slot / DEPTH : first + slot / TILE;
                bool is_held =
                    row < rows.count && column < columns.count && (!is_triangle || column <= row);
                int k = first + slot / TILE;
                entries[load] = is_held ? corner[int64_t{column} * front.stride + row] : T();
                vectors[load] =
                    k < depth ? load_fresh(block_row(x, step_of(k)) + slot % TILE) : T();
            }
            __syncthreads();
#pragma unroll
            for (int load = 0; load < LOADS; load++) {
                int slot = threadIdx.x + load * TILE_THREADS;
                if constexpr (IS_ADJOINT)
                    stages[0].at[slot % DEPTH][slot / DEPTH] = conjugate(entries[load]);
                else
                    stages[0].at[slot / TILE][slot % TILE] = entries[load];
                stages[1].at[slot / TILE][slot % TILE] = conjugate(vectors[load]);
            }
            __syncthreads();
            add_stage(sum, stages[0], stages[1]);
        }
    }

    __device__ void store_negated(T *target, int lines) {
        for_each_entry(
            lines, [=](int line, int side, T &value) { block_row(target, line)[side] = -value; });
    }

    /* Replaces the pivots' rows of x by the diagonal tile's inverse times x less the sum. */
    template <bool IS_ADJOINT>
    __device__ void solve(lr_span span, T *own) {
        for_each_entry(span.count, [=](int line, int side, T &value) {
            T &entry = block_row(own, line)[side];
            entry = value - entry;
            value = T();
        });
        __syncthreads();
        add<IS_ADJOINT>(span, span, own, [](int k) { return k; });
        store_negated(own, span.count);
    }

    __device__ static Stage<T> *shared_stages() {
        __shared__ Stage<T> stages[2];
        return stages;
    }
};

template <class T>
__global__ void __launch_bounds__(TILE_THREADS, sizeof(T) > 8 ? 2 : 3)
    forward_tile(const __grid_constant__ lr_factors factors, int half, T *x, T *updates) {
    lr_tile_task task = factors.forward_tasks[take_ticket(factors, FORWARD_TICKET)];
    const lr_front front = factors.fronts[task.front];
    int32_t *done = factors.counters + front.first_counter;
    lr_span rows = lr_tile_span(&front, TILE, task.row);
    WideTile<T> tile = {factors, front, half};
    await_with_block(&done[LR_CHILD_TILES_DONE], front.awaited_tiles);
    for (int slot = 0; slot < front.child_count; slot++) {
        const Link link = links_of(factors, front, task.row)[slot];
        tile.for_each_entry(link.rows ? rows.count : 0, [&](int line, int side, T &value) {
            int row = link.child_row(line);
            value =
                value -
                (row < 0 ? T() : load_fresh(block_row(updates, link.first_update + row) + side));
        });
    }
    for (int left = 0; left < min(int{task.row}, lr_pivot_tiles(&front, TILE)); left++) {
        lr_span columns = lr_tile_span(&front, TILE, left);
        await_with_block(&done[LR_FORWARD_TILES_DONE], left + 1);
        tile.template add<false>(rows, columns, x,
                                 [&](int k) { return front.first_column + columns.first + k; });
    }
    if (rows.first < front.pivots) {
        tile.template solve<false>(rows, block_row(x, front.first_column + rows.first));
        publish(&done[LR_FORWARD_TILES_DONE]);
    } else {
        tile.store_negated(block_row(updates, front.first_update + rows.first - front.pivots),
                           rows.count);
        publish_to_parent(factors, front);
    }
}

template <class T>
__global__ void __launch_bounds__(TILE_THREADS, sizeof(T) > 8 ? 2 : 3)
    backward_tile(const __grid_constant__ lr_factors factors, int half, T *x) {
    lr_tile_task task = factors.backward_tasks[take_ticket(factors, BACKWARD_TICKET)];
    const lr_front front = factors.fronts[task.front];
    int32_t *done = factors.counters + front.first_counter + LR_BACKWARD_TILES_DONE;
    lr_span columns = lr_tile_span(&front, TILE, task.row);
    int pivot_tiles = lr_pivot_tiles(&front, TILE);
    WideTile<T> tile = {factors, front, half};
    if (front.parent >= 0)
        await_with_block(&counters_of(factors, front.parent)[LR_BACKWARD_TILES_DONE],
                         lr_pivot_tiles(&factors.fronts[front.parent], TILE));
    for (int below = lr_tile_rows(&front, TILE) - 1; below > task.row; below--) {
        lr_span rows = lr_tile_span(&front, TILE, below);
        await_with_block(done, pivot_tiles - below);
        tile.template add<true>(rows, columns, x, [&](int k) {
            return lr_step_of_row(&front, factors.update_rows, rows.first + k);
        });
    }
    tile.template solve<true>(columns, block_row(x, front.first_column + columns.first));
    publish(done);
}

} // namespace

template <class T>
void WideSolve<T>::run(lr_device *device, const lr_factors &factors, const lr_front_solve &job) {
    T *x = static_cast<T *>(job.x);
    T *updates = static_cast<T *>(job.update_vectors);
    if (job.sweeps & LR_FORWARD) {
        WideSubtreeSolve<T>::forward(device, factors, x, updates);
        launch(device, forward_tile<T>, {factors.forward_count, TILE_THREADS}, factors,
               forward_half(factors, job.adjoint), x, updates);
    }
    if (job.sweeps & LR_BACKWARD) {
        launch(device, backward_tile<T>, {factors.backward_count, TILE_THREADS}, factors,
               backward_half(factors, job.adjoint), x);
        WideSubtreeSolve<T>::backward(device, factors, x);
    }
}

INSTANTIATE_FOR_SCALARS(WideSolve);
