/* A block factors a whole subtree of small fronts, one after another in shared memory. Updates
 * pass through the block's own scratch, which stays in cache. */
#include "strips.cuh"

namespace {

constexpr int PIVOT_STRIP = 4;
constexpr int UPDATE_STRIP = 8;
constexpr int LOADS_IN_FLIGHT = 8;

template <class T>
__device__ void load_panel(const lr_factors &factors, const lr_front &front,
                           SharedMatrix<T> whole) {
    int row = threadIdx.x;
    if (row >= whole.stride)
        return;
    const T *panel = panel_entry<T>(factors, front, row, 0);
    for (int first = 0; first <= row; first += LOADS_IN_FLIGHT) {
        Strip<T, LOADS_IN_FLIGHT> strip = {{}, row, first, LOADS_IN_FLIGHT};
#pragma unroll
        for (int j = 0; j < LOADS_IN_FLIGHT; j++)
            if (first + j < front.pivots)
                strip.at[j] = panel[(first + j) * front.stride];
        strip.store(whole);
    }
}

template <class T>
__device__ void add_child(const lr_factors &factors, const lr_front &child, const T *scratch,
                          SharedMatrix<T> whole) {
    __shared__ int positions[SUBTREE_ROWS];
    int row = threadIdx.x;
    int order = child.updates;
    const T *update = scratch + child.update + row;
    __syncthreads();
    if (row < order)
        positions[row] = factors.positions[child.first_update + row];
    __syncthreads();
    for (int first = 0; first <= row && row < order; first += LOADS_IN_FLIGHT) {
        T terms[LOADS_IN_FLIGHT];
#pragma unroll
        for (int j = 0; j < LOADS_IN_FLIGHT; j++)
            terms[j] = first + j <= row ? update[(first + j) * order] : T();
#pragma unroll
        for (int j = 0; j < LOADS_IN_FLIGHT; j++) {
            if (first + j > row)
                break;
            T &entry = whole(positions[row], positions[first + j]);
            entry = entry + terms[j];
        }
    }
}

template <class T>
__device__ void store_front(const lr_factors &factors, const lr_front &front, SharedMatrix<T> whole,
                            T *update) {
    int row = threadIdx.x;
    if (row >= whole.stride)
        return;
    T *panel = panel_entry<T>(factors, front, row, 0);
    for (int column = 0; column < front.pivots && column <= row; column++)
        panel[column * front.stride] = whole(row, column);
    for (int first = front.pivots; first <= row; first += UPDATE_STRIP) {
        Strip<T, UPDATE_STRIP> strip = {{}, row, first, min(UPDATE_STRIP, whole.stride - first)};
        strip.load(whole, whole, front.pivots);
#pragma unroll
        for (int j = 0; j < UPDATE_STRIP; j++)
            if (first + j <= row)
                update[(first + j - front.pivots) * front.updates + row - front.pivots] =
                    strip.at[j];
    }
}

template <class T>
__global__ void __launch_bounds__(SUBTREE_ROWS, sizeof(T) > 8 ? 6 : SUBTREE_BLOCKS_PER_UNIT)
    factor_subtrees(lr_factors factors, int64_t first, int64_t end) {
    static_assert(SUBTREE_ROWS <= TILE, "an update matrix is one square strip");
    __shared__ T values[packed_entries(SUBTREE_ROWS)];
    T *scratch = static_cast<T *>(factors.scratch) + blockIdx.x * factors.scratch_entries;
    for (int64_t task; (task = first + take_ticket(factors, SUBTREE_TICKET)) < end;) {
        lr_subtree subtree = factors.subtrees[task];
        for (int index = subtree.first; index <= subtree.root; index++) {
            const lr_front front = factors.fronts[index];
            SharedMatrix<T> whole = {values, front.pivots + front.updates, true};
            load_panel(factors, front, whole);
            for (int slot = 0; slot < front.child_count; slot++)
                add_child(factors, factors.fronts[factors.children[front.first_child + slot]],
                          scratch, whole);
            __syncthreads();
            factor_pivots<T, PIVOT_STRIP>(factors, front.first_column, front.pivots, whole, whole,
                                          threadIdx.x);
            T *updates = index == subtree.root ? static_cast<T *>(factors.updates) : scratch;
            store_front(factors, front, whole, updates + front.update);
            __syncthreads();
        }
    }
}

} // namespace

template <class T>
void SubtreeKernels<T>::factor(lr_device *device, const lr_factors *factors, int64_t first,
                               int64_t end) {
    if (first > 0)
        device->services->zero(device, &factors->counters[SUBTREE_TICKET], sizeof(int32_t));
    launch(device, factor_subtrees<T>, {lr_min(factors->workers, end - first), SUBTREE_ROWS},
           *factors, first, end);
}

INSTANTIATE_FOR_SCALARS(SubtreeKernels);
