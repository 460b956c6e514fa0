/* A block substitutes a tile's width of right-hand sides through a subtree, one for each thread. */
#include "fronts.cuh"

namespace {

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
void WideSubtreeSolve<T>::forward(lr_device *device, const lr_factors &factors, T *x, T *updates) {
    launch(device, forward_subtree<T>, {factors.subtree_count, TILE}, factors, x, updates);
}

template <class T>
void WideSubtreeSolve<T>::backward(lr_device *device, const lr_factors &factors, T *x) {
    launch(device, backward_subtree<T>, {factors.subtree_count, TILE}, factors, x);
}

INSTANTIATE_FOR_SCALARS(WideSubtreeSolve);
