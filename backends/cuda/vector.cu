#include "runtime.cuh"

namespace {

constexpr int REDUCTION_THREADS = 512;

template <class T>
__global__ void move_entries(lr_move move) {
    int64_t row = global_thread() / move.columns;
    int64_t column = global_thread() - row * move.columns;
    if (row >= move.rows)
        return;
    int64_t from_row = move.from.rows ? move.from.rows[row] : row;
    int64_t to_row = move.to.rows ? move.to.rows[row] : row;
    int64_t source = from_row * move.from.row_stride + column * move.from.column_stride;
    int64_t target = to_row * move.to.row_stride + column * move.to.column_stride;
    T value = static_cast<const T *>(move.from.values)[source];
    if (move.conjugate)
        value = conjugate(value);
    if (move.scale)
        value = value * static_cast<Real<T>>(move.scale[move.from.rows ? from_row : to_row]);
    if (move.addend)
        value = value + static_cast<const T *>(move.addend)[target];
    static_cast<T *>(move.to.values)[target] = value;
}

template <class T>
void move_block(lr_device *device, const lr_move *move) {
    launch(device, move_entries<T>, grid_of_threads(move->rows * move->columns), *move);
}

/* Combines the block's summaries along a fixed tree, and stores the result. */
__device__ void store_combined(lr_summary own, lr_summary *result) {
    __shared__ lr_summary summaries[REDUCTION_THREADS];
    summaries[threadIdx.x] = own;
    for (unsigned half = REDUCTION_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            summaries[threadIdx.x] =
                lr_combine_summaries(summaries[threadIdx.x], summaries[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        *result = summaries[0];
}

template <class T>
__global__ void summarize_part(const T *block, int64_t rows, int width, lr_summary *summaries) {
    int part = blockIdx.x / width;
    int column = blockIdx.x % width;
    int64_t end = lr_part_start(rows, part + 1);
    lr_summary own = {};
#pragma unroll 4
    for (int64_t row = lr_part_start(rows, part) + threadIdx.x; row < end; row += REDUCTION_THREADS)
        own = lr_combine_summaries(own, lr_summary_of(magnitude(block[row * width + column]), row));
    store_combined(own, &summaries[column * LR_PARTS + part]);
}

template <class T>
void summarize(lr_device *device, const void *block, int64_t rows, int32_t width,
               lr_summary *summaries) {
    launch(device, summarize_part<T>, {int64_t{LR_PARTS} * width, REDUCTION_THREADS},
           static_cast<const T *>(block), rows, width, summaries);
}

template <class T>
__global__ void fill_probe(T *vector, int64_t rows, lr_probe kind, int64_t unit_row) {
    int64_t row = global_thread();
    if (row >= rows)
        return;
    if (kind != LR_PROBE_SIGNS) {
        vector[row] = convert<T>(lr_probe_entry(kind, row, rows, unit_row));
        return;
    }
    double reciprocal = 1 / magnitude(vector[row]);
    vector[row] = isfinite(reciprocal) ? convert<T>(convert<Wide<T>>(vector[row]) * reciprocal)
                                       : convert<T>(1.0);
}

template <class T>
void probe(lr_device *device, void *vector, int64_t rows, lr_probe kind, int64_t unit_row) {
    launch(device, fill_probe<T>, grid_of_threads(rows), static_cast<T *>(vector), rows, kind,
           unit_row);
}

__global__ void sum_part_logs(const double *numerators, const double *divisors,
                              const int32_t *order, int64_t rows, lr_summary *summaries) {
    int64_t end = lr_part_start(rows, blockIdx.x + 1);
    lr_summary own = {};
#pragma unroll 4
    for (int64_t row = lr_part_start(rows, blockIdx.x) + threadIdx.x; row < end;
         row += REDUCTION_THREADS)
        own.sum += log(numerators[row] / divisors[order[row]]);
    store_combined(own, &summaries[blockIdx.x]);
}

void sum_logs(lr_device *device, const double *numerators, const double *divisors,
              const int32_t *order, int64_t rows, lr_summary *summaries) {
    launch(device, sum_part_logs, {LR_PARTS, REDUCTION_THREADS}, numerators, divisors, order, rows,
           summaries);
}

template <class T>
const lr_vector_kernels KERNELS = {move_block<T>, summarize<T>, probe<T>, sum_logs};

} // namespace

void install_vector_kernels(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->vector[scalar] = &KERNELS<decltype(zero)>;
    });
}
