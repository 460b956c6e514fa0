/* Solves for a tile's width of right-hand sides at once. In the tiled fronts these are products of
 * tiles, on the tensor cores. In a subtree each thread takes one right-hand side. */
#include "product.cuh"

namespace {

/* Row i of a block of right-hand sides starts at i * TILE. */
template <class T>
__device__ T *block_row(T *block, int64_t row) {
    return block + row * TILE;
}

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

constexpr int BATCH = 8; // lines that a thread keeps in registers

/* One right-hand side of one small front of Cholesky's. */
template <class T>
struct SmallFront {
    const lr_factors &factors;
    const lr_front front;
    T *x;
    T *updates;

    __device__ T &own(int row) const {
        return *(row < front.pivots ? block_row(x, front.first_column + row)
                                    : block_row(updates, front.first_update + row - front.pivots));
    }

    /* Past the edge it repeats the last entry, into sums that are not used. */
    __device__ T l(int row, int column) const {
        return *panel_entry<T>(factors, front, min(row, front.stride - 1),
                               min(column, front.pivots - 1));
    }

    __device__ Real<T> reciprocal_pivot(int column) const {
        return 1 / real_part(l(column, column));
    }

    __device__ void add_child(const lr_front &child) const {
        const int32_t *positions = factors.positions + child.first_update;
        for (int first = 0; first < child.updates; first += BATCH) {
            T sums[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                int row = min(first + i, child.updates - 1);
                sums[i] = own(positions[row]) + *block_row(updates, child.first_update + row);
            }
#pragma unroll
            for (int i = 0; i < BATCH; i++)
                own(positions[min(first + i, child.updates - 1)]) = sums[i];
        }
    }

    __device__ void forward_rows(int first, int end) const {
        T sums[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            sums[i] = own(min(first + i, end - 1));
#pragma unroll 2
        for (int column = 0; column < min(first, front.pivots); column++) {
            T solved = -own(column);
#pragma unroll
            for (int i = 0; i < BATCH; i++)
                sums[i] = multiply_add(l(first + i, column), solved, sums[i]);
        }
        if (first < front.pivots) {
#pragma unroll
            for (int j = 0; j < BATCH; j++) {
                sums[j] = sums[j] * reciprocal_pivot(first + j);
#pragma unroll
                for (int i = j + 1; i < BATCH; i++)
                    sums[i] = multiply_add(-l(first + i, first + j), sums[j], sums[i]);
            }
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (first + i < end)
                own(first + i) = sums[i];
    }

    __device__ void forward() const {
        for (int row = front.pivots; row < front.stride; row++)
            own(row) = T();
        for (int slot = 0; slot < front.child_count; slot++)
            add_child(factors.fronts[factors.children[front.first_child + slot]]);
        for (int first = 0; first < front.pivots; first += BATCH)
            forward_rows(first, front.pivots);
        for (int first = front.pivots; first < front.stride; first += BATCH)
            forward_rows(first, front.stride);
    }

    __device__ void backward_columns(int first) const {
        int end = min(first + BATCH, front.pivots);
        T sums[BATCH];
#pragma unroll
        for (int j = 0; j < BATCH; j++)
            sums[j] = own(min(first + j, end - 1));
#pragma unroll 4
        for (int row = end; row < front.stride; row++) {
            T solved = -*block_row(x, lr_step_of_row(&front, factors.update_rows, row));
#pragma unroll
            for (int j = 0; j < BATCH; j++)
                sums[j] = multiply_add(conjugate(l(row, first + j)), solved, sums[j]);
        }
#pragma unroll
        for (int i = BATCH - 1; i >= 0; i--) {
            sums[i] = first + i < end ? sums[i] * reciprocal_pivot(first + i) : T();
#pragma unroll
            for (int j = 0; j < i; j++)
                sums[j] = multiply_add(-conjugate(l(first + i, first + j)), sums[i], sums[j]);
        }
#pragma unroll
        for (int j = 0; j < BATCH; j++)
            if (first + j < end)
                own(first + j) = sums[j];
    }

    __device__ void backward() const {
        for (int first = (front.pivots - 1) / BATCH * BATCH; first >= 0; first -= BATCH)
            backward_columns(first);
    }
};

template <class T>
__global__ void __launch_bounds__(TILE)
    forward_subtree(const __grid_constant__ lr_factors factors, T *x, T *updates) {
    lr_subtree subtree = factors.subtrees[blockIdx.x];
    for (int index = subtree.first; index <= subtree.root; index++)
        SmallFront<T>{factors, factors.fronts[index], x + threadIdx.x, updates + threadIdx.x}
            .forward();
}

template <class T>
__global__ void __launch_bounds__(TILE)
    backward_subtree(const __grid_constant__ lr_factors factors, T *x) {
    lr_subtree subtree = factors.subtrees[blockIdx.x];
    for (int index = subtree.root; index >= subtree.first; index--)
        SmallFront<T>{factors, factors.fronts[index], x + threadIdx.x, nullptr}.backward();
}

} // namespace

template <class T>
void WideSolve<T>::run(lr_device *device, const lr_factors &factors, const lr_front_solve &job) {
    T *x = static_cast<T *>(job.x);
    T *updates = static_cast<T *>(job.update_vectors);
    if (job.sweeps & LR_FORWARD) {
        launch(device, forward_subtree<T>, {factors.subtree_count, TILE}, factors, x, updates);
        launch(device, forward_tile<T>, {factors.forward_count, TILE_THREADS}, factors,
               forward_half(factors, job.adjoint), x, updates);
    }
    if (job.sweeps & LR_BACKWARD) {
        launch(device, backward_tile<T>, {factors.backward_count, TILE_THREADS}, factors,
               backward_half(factors, job.adjoint), x);
        launch(device, backward_subtree<T>, {factors.subtree_count, TILE}, factors, x);
    }
}

INSTANTIATE_FOR_SCALARS(WideSolve);
