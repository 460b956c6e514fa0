/* Copying a dense block into another layout or scale, and surveying one. */
#include "dense.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int TILE = 32;
constexpr int SURVEYED_ROWS = 4096; // of one column, for one warp

struct Spot {
    int row;
    int column;
};

/* Consecutive items lie along the block's lines, however short they are. */
__device__ Spot spot_of(const lr_dense &block, int item) {
    return block.is_row_major ? Spot{item / TILE, item % TILE} : Spot{item % TILE, item / TILE};
}

template <class T>
__device__ T copied_value(const lr_dense_copy &job, int64_t row, int64_t column) {
    if (row >= job.from.rows || (job.is_upper && row > column))
        return T();
    T value = entry<T>(job.from, row, column);
    int exponent = job.largest ? lr_column_exponent(job.largest[column]) : 0;
    value = times_power_of_two(value, job.unscales ? -exponent : exponent);
    return job.conjugates ? conjugate(value) : value;
}

/* Scaling in place mostly has nothing to do. */
__device__ bool changes_nothing(const lr_dense_copy &job, int64_t first_column) {
    if (job.to.values != job.from.values || job.conjugates || job.is_upper || !job.largest ||
        job.to.rows != job.from.rows)
        return false;
    int64_t column = lr_min(first_column + threadIdx.x % WARP, job.to.columns - 1);
    return __all_sync(ALL_LANES, lr_column_exponent(job.largest[column]) == 0);
}

template <class T>
__global__ void __launch_bounds__(THREADS) copy_tiles(const __grid_constant__ lr_dense_copy job) {
    __shared__ T tile[TILE][TILE + 1];
    int64_t row_tiles = lr_divide_up(job.to.rows, TILE);
    int64_t tiles = row_tiles * lr_divide_up(job.to.columns, TILE);
    for (int64_t index = blockIdx.x; index < tiles; index += gridDim.x) {
        int64_t top = index % row_tiles * TILE;
        int64_t left = index / row_tiles * TILE;
        if (changes_nothing(job, left))
            continue;
#pragma unroll
        for (int turn = 0; turn < TILE * TILE / THREADS; turn++) {
            Spot at = spot_of(job.from, turn * THREADS + threadIdx.x);
            if (left + at.column < job.to.columns)
                tile[at.row][at.column] = copied_value<T>(job, top + at.row, left + at.column);
        }
        __syncthreads();
#pragma unroll
        for (int turn = 0; turn < TILE * TILE / THREADS; turn++) {
            Spot at = spot_of(job.to, turn * THREADS + threadIdx.x);
            if (top + at.row < job.to.rows && left + at.column < job.to.columns)
                entry<T>(job.to, top + at.row, left + at.column) = tile[at.row][at.column];
        }
        __syncthreads();
    }
}

/* Doubles that are not negative are ordered as their bits are. */
template <class T>
__device__ void survey_run(const lr_dense_survey &job, int64_t column, int64_t first, int64_t end,
                           int step) {
    double largest = 0;
    int64_t bad_row = INT64_MAX;
#pragma unroll 8
    for (int64_t row = first; row < end; row += step) {
        double part = largest_part(entry<T>(job.block, row, column));
        bad_row = part == INFINITY ? lr_min(bad_row, row) : bad_row;
        largest = part == INFINITY ? largest : fmax(largest, part);
    }
    if (bad_row < INT64_MAX)
        raise_fault(job.fault, job.mark - (column * job.mark_pitch + bad_row));
    if (!job.largest)
        return;
    for (int distance = step / 2; distance > 0; distance /= 2)
        largest = fmax(largest, __shfl_xor_sync(ALL_LANES, largest, distance));
    if (threadIdx.x % step == 0)
        raise_fault(reinterpret_cast<int64_t *>(job.largest) + column,
                    __double_as_longlong(largest));
}

/* A run of a column goes to a warp, or in a row-major block to a thread. */
template <class T>
__global__ void __launch_bounds__(THREADS)
    survey_runs(const __grid_constant__ lr_dense_survey job, int lanes, int run_rows) {
    const lr_dense &block = job.block;
    int64_t runs = lr_divide_up(block.rows, run_rows) * block.columns;
    for (int64_t run = global_thread() / lanes; run < runs; run += gridDim.x * (THREADS / lanes)) {
        int64_t first = run / block.columns * run_rows;
        survey_run<T>(job, run % block.columns, first + threadIdx.x % lanes,
                      lr_min(block.rows, first + run_rows), lanes);
    }
}

} // namespace

template <class T>
void copy_dense(lr_device *device, const lr_dense_copy *job) {
    int64_t tiles = lr_divide_up(job->to.rows, TILE) * lr_divide_up(job->to.columns, TILE);
    launch(device, copy_tiles<T>, striding_grid(device, tiles, THREADS), *job);
}

template <class T>
void survey_dense(lr_device *device, const lr_dense_survey *job) {
    int lanes = job->block.is_row_major ? 1 : WARP;
    int run_rows = SURVEYED_ROWS / WARP * lanes;
    int64_t runs = lr_divide_up(job->block.rows, run_rows) * job->block.columns;
    launch(device, survey_runs<T>,
           striding_grid(device, lr_divide_up(runs * lanes, THREADS), THREADS), *job, lanes,
           run_rows);
}

#define INSTANTIATE(T)                                                                             \
    template void copy_dense<T>(lr_device *, const lr_dense_copy *);                               \
    template void survey_dense<T>(lr_device *, const lr_dense_survey *);
FOR_EACH_TYPE(INSTANTIATE)
