/* Substitution through all the tiled fronts, in one launch each way. A block makes one tile's worth
 * of the solution. It reads each tile of L before it waits for the vector to multiply it by, and
 * the diagonal tiles are inverses, so little is left on the critical path. */
#include "fronts.cuh"

namespace {

constexpr int PARTS = 4; // lanes that share a line: a row of L going forward, a column going back
constexpr int THREADS = TILE * PARTS;
constexpr int TERMS = TILE / PARTS;

__device__ int own_line() {
    return threadIdx.x / PARTS;
}

__device__ int own_part() {
    return threadIdx.x % PARTS;
}

/* A thread's terms of its line in a tile of L, or of L^H. */
template <class T, bool IS_ADJOINT>
struct Terms {
    T at[TERMS];

    __device__ Terms(const lr_factors &factors, const lr_front &front, lr_span rows,
                     lr_span columns, int half) {
        const T *corner = panel_entry<T>(factors, front, rows.panel_row, columns.first, half);
        bool is_triangle = rows.first == columns.first && factors.kind == LR_CHOLESKY;
#pragma unroll
        for (int term = 0; term < TERMS; term++) {
            int across = own_part() + PARTS * term;
            int row = IS_ADJOINT ? across : own_line();
            int column = IS_ADJOINT ? own_line() : across;
            bool is_held =
                row < rows.count && column < columns.count && (!is_triangle || column <= row);
            at[term] = is_held ? corner[int64_t{column} * front.stride + row] : T();
        }
    }

    template <int WIDTH>
    __device__ void add_times(const T (&vectors)[TILE][WIDTH], T (&sums)[WIDTH]) const {
#pragma unroll
        for (int term = 0; term < TERMS; term++) {
            T entry = IS_ADJOINT ? conjugate(at[term]) : at[term];
#pragma unroll
            for (int side = 0; side < WIDTH; side++)
                sums[side] =
                    multiply_add(entry, vectors[own_part() + PARTS * term][side], sums[side]);
        }
    }
};

/* A block's running sum of products. Two buffers in turn need only one barrier a tile. */
template <class T, int WIDTH>
struct LineSums {
    using Vectors = T[TILE][WIDTH];
    Vectors (&buffers)[2];
    T at[WIDTH] = {};
    int turn = 0;
    int known_count = 0;

    /* Adds terms times the `count` rows x[step_of(row)], which are ready when `counter` is at
     * `needed`. */
    template <bool IS_ADJOINT, class StepOf>
    __device__ void add(const Terms<T, IS_ADJOINT> &terms, const T *x, int count, StepOf step_of,
                        const int32_t *counter, int needed) {
        Vectors &vectors = buffers[turn ^= 1];
        for (int slot = threadIdx.x; slot < TILE * WIDTH; slot += THREADS) {
            int row = slot / WIDTH;
            int64_t step = row < count ? step_of(row) : 0;
            if (known_count < needed)
                known_count = await_count(counter, needed);
            vectors[row][slot % WIDTH] =
                row < count ? load_fresh(x + step * WIDTH + slot % WIDTH) : T();
        }
        __syncthreads();
        terms.add_times(vectors, at);
    }

    /* Makes the first lane of a line start from -b, so that `remainder` is b less the products. */
    __device__ void start_from(const T *b, int count) {
#pragma unroll
        for (int side = 0; side < WIDTH; side++)
            if (own_part() == 0 && own_line() < count)
                at[side] = -load_fresh(b + own_line() * WIDTH + side);
    }

    __device__ void store(T *target, int count, Real<T> sign) {
#pragma unroll
        for (int side = 0; side < WIDTH; side++) {
            T sum = group_sum<PARTS>(at[side]);
            if (own_part() == 0 && own_line() < count)
                target[own_line() * WIDTH + side] = sum * sign;
            at[side] = T();
        }
    }

    /* Stores the inverse times the remainder. */
    template <bool IS_ADJOINT>
    __device__ void store_solved(const Terms<T, IS_ADJOINT> &inverse, T *target, int count) {
        Vectors &remainder = buffers[turn ^= 1];
        store(&remainder[0][0], TILE, -1);
        __syncthreads();
        inverse.add_times(remainder, at);
        store(target, count, 1);
    }
};

template <class T, int WIDTH>
__device__ void subtract_children(const lr_factors &factors, const lr_front &front, int tile_row,
                                  const T *updates, T (&sums)[WIDTH]) {
    const Link *links = links_of(factors, front, tile_row);
#pragma unroll 2
    for (int slot = own_part(); slot < front.child_count; slot += PARTS) {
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
__global__ void __launch_bounds__(THREADS)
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
__global__ void __launch_bounds__(THREADS) solve_backward(lr_factors factors, int half, T *x) {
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
        launch(device, solve_forward<T, WIDTH>, {factors.forward_count, THREADS}, factors,
               forward_half(factors, job.adjoint), x, static_cast<T *>(job.update_vectors));
    if (job.sweeps & LR_BACKWARD)
        launch(device, solve_backward<T, WIDTH>, {factors.backward_count, THREADS}, factors,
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
