/* A sparse matrix times a vector: a thread for each row of a sliced matrix, and otherwise a team of
 * lanes. */
#include "sums.cuh"
#include "team.cuh"

namespace {

template <class scalar>
struct Rows {
#include "words.cuh"

#include "shared/product.h"
};

constexpr int LONG_SHARE = 64; // of a row for one lane, beyond which the whole block takes it

template <class T>
constexpr int BATCH = sizeof(T) > sizeof(double) ? 4 : 8; // entries whose loads overlap

template <class T>
__device__ void end_product(const lr_product &product, Wide<T> (&sums)[2]) {
    if (product.against && sum_over_grid(sums, product.partials))
        Rows<T>::after_product(&product, sums);
}

/* A large matrix is read once an iteration, and should not push the vectors out of the cache. */
template <class T>
__device__ T load_passing(const T *address) {
    if constexpr (IS_COMPLEX<T>) {
        using Pair = std::conditional_t<sizeof(T) == sizeof(double2), double2, float2>;
        Pair pair = __ldcs(reinterpret_cast<const Pair *>(address));
        return {pair.x, pair.y};
    } else {
        return __ldcs(address);
    }
}

/* Adds the products of a batch of entries that lie `step` apart. */
template <bool PASSES, class T, class Index>
__device__ T add_batch(const Index *indices, const T *values, int64_t count, int step, const T *x,
                       T sum) {
    int columns[BATCH<T>];
    T factors[BATCH<T>];
    T unknowns[BATCH<T>];
#pragma unroll
    for (int term = 0; term < BATCH<T>; term++) {
        bool exists = term * step < count;
        int place = term * step;
        columns[term] = !exists ? 0 : (PASSES ? load_passing(indices + place) : indices[place]);
        factors[term] = !exists ? T() : (PASSES ? load_passing(values + place) : values[place]);
    }
#pragma unroll
    for (int term = 0; term < BATCH<T>; term++)
        unknowns[term] = term * step < count ? x[columns[term]] : T();
#pragma unroll
    for (int term = 0; term < BATCH<T>; term++)
        sum = multiply_add(factors[term], unknowns[term], sum);
    return sum;
}

template <bool PASSES, class T, class Index>
__device__ T sum_entries(const Index *indices, const void *values, int64_t first, int64_t end,
                         int step, const T *x) {
    T sum = T();
    for (int64_t entry = first; entry < end; entry += BATCH<T> * step)
        sum = add_batch<PASSES>(indices + entry, static_cast<const T *>(values) + entry,
                                lr_min(end - entry, BATCH<T> * step), step, x, sum);
    return sum;
}

/* Offsets count from the diagonal. The rows that fill the last slice are left out. */
template <class T, class Index>
__global__ void __launch_bounds__(SUMMING_THREADS, 4)
    multiply_slices(const __grid_constant__ lr_layout layout,
                    const __grid_constant__ lr_product product) {

    await_earlier_kernels();
    if (is_halted(product.halt))
        return;
    Wide<T> sums[2] = {};
    for (int64_t row = global_thread(); row < layout.matrix.rows;
         row += gridDim.x * SUMMING_THREADS) {
        const int64_t *starts = layout.slice_starts + row / LR_SLICE_ROWS;
        const T *x = static_cast<const T *>(product.x) + (sizeof(Index) == 2 ? row : 0);
        T sum =
            sum_entries<true>(static_cast<const Index *>(layout.slice_indices), layout.slice_values,
                              starts[0] + row % LR_SLICE_ROWS, starts[1], LR_SLICE_ROWS, x);
        Rows<T>::finish_product(&product, row, sum, sums);
    }
    end_product<T>(product, sums);
}

/* The whole block takes the long ones among its rows, one after another. */
template <class T>
__device__ void multiply_long_rows(const lr_csr &matrix, const lr_product &product, int64_t first,
                                   int64_t count, int64_t longest_short, Wide<T> *sums) {
    for (int64_t row = first; row < lr_min(first + count, matrix.rows); row++) {
        if (lr_row_length(&matrix, row) <= longest_short)
            continue;
        T sum[1] = {sum_entries<false>(matrix.indices, matrix.values,
                                       matrix.starts[row] + threadIdx.x, matrix.starts[row + 1],
                                       SUMMING_THREADS, static_cast<const T *>(product.x))};
        sum_over_block(sum);
        if (threadIdx.x == 0)
            Rows<T>::finish_product(&product, row, sum[0], sums);
        __syncthreads();
    }
}

template <class T, int LANES>
__global__ void __launch_bounds__(SUMMING_THREADS, 4)
    multiply_rows(const __grid_constant__ lr_csr matrix,
                  const __grid_constant__ lr_product product) {
    constexpr int TEAMS = SUMMING_THREADS / LANES;
    constexpr int LONGEST_SHORT = LONG_SHARE * LANES;
    await_earlier_kernels();
    if (is_halted(product.halt))
        return;
    int lane = threadIdx.x % LANES;
    Wide<T> sums[2] = {};
    for (int64_t first = int64_t{blockIdx.x} * TEAMS; first < matrix.rows;
         first += gridDim.x * TEAMS) {
        int64_t row = first + threadIdx.x / LANES;
        int64_t start = matrix.starts[lr_min(row, matrix.rows)];
        int64_t end = matrix.starts[lr_min(row + 1, matrix.rows)];
        bool is_long = end - start > LONGEST_SHORT;
        T sum = sum_entries<false>(matrix.indices, matrix.values, start + lane,
                                   is_long ? start : end, LANES, static_cast<const T *>(product.x));
        sum = group_sum<LANES>(sum);
        if (lane == 0 && row < matrix.rows && !is_long)
            Rows<T>::finish_product(&product, row, sum, sums);
        if (matrix.longest > LONGEST_SHORT && __syncthreads_or(is_long))
            multiply_long_rows<T>(matrix, product, first, TEAMS, LONGEST_SHORT, sums);
    }
    end_product<T>(product, sums);
}

/* A product without sums may have any number of blocks, which balances them better. */
Grid grid_for(const lr_device *device, const lr_product &product, int64_t threads) {
    return product.against ? summing_grid(device, threads) : grid_of_threads(threads);
}

template <class T>
void apply(lr_device *device, const lr_layout *layout, const lr_product *product) {
    const lr_csr &matrix = layout->matrix;
    if (layout->slice_starts) {
        launch_early(
            device, layout->has_offsets ? multiply_slices<T, int16_t> : multiply_slices<T, int32_t>,
            grid_for(device, *product, matrix.rows), *layout, *product);
        return;
    }
    bool is_small = matrix.entries < 1024 * device->units;
    with_lanes(lanes_for(lr_average_length(&matrix), is_small ? 2 : 5), [&](auto lanes) {
        launch_early(device, multiply_rows<T, lanes()>,
                     grid_for(device, *product, int64_t{matrix.rows} * lanes()), matrix, *product);
    });
}

template <class T>
const lr_product_kernels KERNELS = {true, apply<T>};

} // namespace

void install_product_kernels(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->product[scalar] = &KERNELS<decltype(zero)>;
    });
}
