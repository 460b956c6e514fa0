/* A warp substitutes one right-hand side through a whole subtree, with two rows a lane. */
#include "fronts.cuh"

namespace {

constexpr int WARPS = 4;
constexpr int HALVES = SUBTREE_ROWS / WARP;
constexpr int COLUMNS_IN_FLIGHT = 4;

/* One column of a row-major block. */
template <class T>
struct Column {
    T *values;
    int width;

    __device__ T &operator[](int64_t row) const {
        return values[row * width];
    }
};

__device__ int lane_row(int half) {
    return threadIdx.x % WARP + half * WARP;
}

/* A lane's entries below the diagonal in a few columns of the panel, and zeros elsewhere. */
template <class T>
struct Columns {
    T at[COLUMNS_IN_FLIGHT][HALVES];

    __device__ Columns(const lr_factors &factors, const lr_front &front, int first) {
#pragma unroll
        for (int j = 0; j < COLUMNS_IN_FLIGHT; j++) {
#pragma unroll
            for (int half = 0; half < HALVES; half++) {
                int row = lane_row(half);
                bool is_below = first + j < front.pivots && row > first + j && row < front.stride;
                at[j][half] = is_below ? *panel_entry<T>(factors, front, row, first + j) : T();
            }
        }
    }
};

template <class T>
__device__ Real<T> reciprocal_pivot(const lr_factors &factors, const lr_front &front, int row) {
    return row < front.pivots ? 1 / static_cast<Real<T>>(factors.diagonal[front.first_column + row])
                              : 1;
}

template <class T>
__device__ void gather_children(const lr_factors &factors, const lr_front &front, Column<T> updates,
                                T (&own)[HALVES]) {
    __shared__ T all_sums[WARPS][SUBTREE_ROWS];
    T *sums = all_sums[threadIdx.x / WARP];
#pragma unroll
    for (int half = 0; half < HALVES; half++)
        sums[lane_row(half)] = T();
    for (int slot = 0; slot < front.child_count; slot++) {
        const lr_front &child = factors.fronts[factors.children[front.first_child + slot]];
        __syncwarp();
        for (int row = lane_row(0); row < child.updates; row += WARP) {
            T &sum = sums[factors.positions[child.first_update + row]];
            sum = sum + updates[child.first_update + row];
        }
    }
    __syncwarp();
#pragma unroll
    for (int half = 0; half < HALVES; half++)
        own[half] = own[half] + sums[lane_row(half)];
}

template <class T>
__device__ void forward_front(const lr_factors &factors, const lr_front &front, Column<T> x,
                              Column<T> updates) {
    T own[HALVES];
    Real<T> reciprocals[HALVES];
#pragma unroll
    for (int half = 0; half < HALVES; half++) {
        own[half] = lane_row(half) < front.pivots ? x[front.first_column + lane_row(half)] : T();
        reciprocals[half] = reciprocal_pivot<T>(factors, front, lane_row(half));
    }
    gather_children(factors, front, updates, own);
    for (int first = 0; first < front.pivots; first += COLUMNS_IN_FLIGHT) {
        Columns<T> l(factors, front, first);
#pragma unroll
        for (int j = 0; j < COLUMNS_IN_FLIGHT; j++) {
            T candidate = first < WARP ? own[0] * reciprocals[0] : own[1] * reciprocals[1];
            T solved = shuffle(candidate, (first + j) % WARP);
#pragma unroll
            for (int half = 0; half < HALVES; half++)
                own[half] = multiply_add(-l.at[j][half], solved, own[half]);
        }
    }
#pragma unroll
    for (int half = 0; half < HALVES; half++) {
        int row = lane_row(half);
        if (row < front.pivots)
            x[front.first_column + row] = own[half] * reciprocals[half];
        else if (row < front.stride)
            updates[front.first_update + row - front.pivots] = own[half];
    }
}

template <class T>
__device__ void backward_front(const lr_factors &factors, const lr_front &front, Column<T> x) {
    T own[HALVES];
    Real<T> reciprocals[HALVES];
#pragma unroll
    for (int half = 0; half < HALVES; half++) {
        int row = lane_row(half);
        int step = front.first_column + row;
        if (row >= front.pivots && row < front.stride)
            step = factors.update_rows[front.first_update + row - front.pivots];
        own[half] = row < front.stride ? x[step] : T();
        reciprocals[half] = reciprocal_pivot<T>(factors, front, row);
    }
    int last = (front.pivots - 1) / COLUMNS_IN_FLIGHT * COLUMNS_IN_FLIGHT;
    for (int first = last; first >= 0; first -= COLUMNS_IN_FLIGHT) {
        Columns<T> l(factors, front, first);
#pragma unroll
        for (int j = COLUMNS_IN_FLIGHT - 1; j >= 0; j--) {
            T dot = T();
#pragma unroll
            for (int half = 0; half < HALVES; half++)
                dot = multiply_add(conjugate(l.at[j][half]), own[half], dot);
            dot = group_sum<WARP>(dot);
#pragma unroll
            for (int half = 0; half < HALVES; half++)
                if (lane_row(half) == first + j)
                    own[half] = (own[half] - dot) * reciprocals[half];
        }
    }
#pragma unroll
    for (int half = 0; half < HALVES; half++)
        if (lane_row(half) < front.pivots)
            x[front.first_column + lane_row(half)] = own[half];
}

/* Neighboring warps take the same subtree for different right-hand sides, and share its cache. */
template <class T, bool IS_FORWARD>
__global__ void __launch_bounds__(WARPS *WARP)
    solve_subtree(lr_factors factors, int width, T *x, T *updates) {
    static_assert(HALVES == 2);
    int64_t warp = global_thread() / WARP;
    if (warp >= factors.subtree_count * width)
        return;
    lr_subtree subtree = factors.subtrees[warp / width];
    int side = static_cast<int>(warp % width);
    for (int done = 0; done <= subtree.root - subtree.first; done++) {
        const lr_front front =
            factors.fronts[IS_FORWARD ? subtree.first + done : subtree.root - done];
        if constexpr (IS_FORWARD)
            forward_front<T>(factors, front, {x + side, width}, {updates + side, width});
        else
            backward_front<T>(factors, front, {x + side, width});
        __syncwarp();
    }
}

Grid grid_for(const lr_factors &factors, int width) {
    return {lr_divide_up(factors.subtree_count * width, WARPS), WARPS * WARP};
}

} // namespace

template <class T>
void SubtreeSolve<T>::forward(lr_device *device, const lr_factors &factors, int width, T *x,
                              T *updates) {
    launch(device, solve_subtree<T, true>, grid_for(factors, width), factors, width, x, updates);
}

template <class T>
void SubtreeSolve<T>::backward(lr_device *device, const lr_factors &factors, int width, T *x) {
    launch(device, solve_subtree<T, false>, grid_for(factors, width), factors, width, x, nullptr);
}

INSTANTIATE_FOR_SCALARS(SubtreeSolve);
