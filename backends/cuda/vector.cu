/* Moves, probes and sums over blocks of vectors. */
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
        value =
            convert<T>(convert<Wide<T>>(value) * move.scale[move.from.rows ? from_row : to_row]);
    if (move.addend)
        value = value + static_cast<const T *>(move.addend)[target];
    static_cast<T *>(move.to.values)[target] = value;
}

template <class T>
void move_block(lr_device *device, const lr_move *move) {
    launch(device, move_entries<T>, grid_of_threads(move->rows * move->columns), *move);
}

__device__ lr_summary combine(lr_summary a, lr_summary b) {
    return lr_combine_summaries(a, b);
}

__device__ lr_pair combine(lr_pair a, lr_pair b) {
    return lr_add_pairs(a, b);
}

/* Combines term(row) over one part's rows, along a fixed tree. */
template <class Result, class Term>
__device__ void reduce_part(int64_t rows, int part, Term term, Result *result) {
    __shared__ Result partial[REDUCTION_THREADS];
    int64_t end = lr_part_start(rows, part + 1);
    Result own = {};
#pragma unroll 4
    for (int64_t row = lr_part_start(rows, part) + threadIdx.x; row < end; row += REDUCTION_THREADS)
        own = combine(own, term(row));
    partial[threadIdx.x] = own;
    for (unsigned half = REDUCTION_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] = combine(partial[threadIdx.x], partial[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        *result = partial[0];
}

template <class T>
__global__ void summarize_part(const T *block, int64_t rows, int width, lr_summary *summaries) {
    int part = blockIdx.x / width;
    int column = blockIdx.x % width;
    auto term = [=](int64_t row) {
        return lr_summary_of(magnitude(block[row * width + column]), row);
    };
    reduce_part(rows, part, term, &summaries[column * LR_PARTS + part]);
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
    double inverse = 1 / magnitude(vector[row]);
    vector[row] =
        isfinite(inverse) ? convert<T>(convert<Wide<T>>(vector[row]) * inverse) : convert<T>(1.0);
}

template <class T>
void probe(lr_device *device, void *vector, int64_t rows, lr_probe kind, int64_t unit_row) {
    launch(device, fill_probe<T>, grid_of_threads(rows), static_cast<T *>(vector), rows, kind,
           unit_row);
}

__global__ void sum_part_pivots(lr_pivots pivots, lr_pair *parts) {
    auto term = [&](int64_t step) { return lr_pivot_terms(&pivots, step); };
    reduce_part(pivots.count, blockIdx.x, term, &parts[blockIdx.x]);
}

void sum_pivots(lr_device *device, const lr_pivots *pivots, lr_pair *parts) {
    launch(device, sum_part_pivots, {LR_PARTS, REDUCTION_THREADS}, *pivots, parts);
}

template <class T>
__global__ void dot_part(const T *x, const T *y, int64_t rows, lr_pair *parts) {
    using Z = Complex<double>;
    auto term = [=](int64_t row) {
        Z product = multiply_add(conjugate(convert<Z>(x[row])), convert<Z>(y[row]), Z());
        return lr_pair{product.re, product.im};
    };
    reduce_part(rows, blockIdx.x, term, &parts[blockIdx.x]);
}

template <class T>
void dot(lr_device *device, const void *x, const void *y, int64_t rows, lr_pair *parts) {
    launch(device, dot_part<T>, {LR_PARTS, REDUCTION_THREADS}, static_cast<const T *>(x),
           static_cast<const T *>(y), rows, parts);
}

template <class T>
__global__ void add_multiple_entry(lr_pair factor, const T *x, double keep, T *y, int64_t rows) {
    int64_t row = global_thread();
    if (row >= rows)
        return;
    Wide<T> multiple = convert<Wide<T>>(factor.first);
    if constexpr (IS_COMPLEX<T>)
        multiple.im = factor.second;
    Wide<T> kept = keep == 0 ? Wide<T>() : convert<Wide<T>>(y[row]) * keep;
    y[row] = convert<T>(multiply_add(multiple, convert<Wide<T>>(x[row]), kept));
}

template <class T>
void add_multiple(lr_device *device, lr_pair factor, const void *x, double keep, void *y,
                  int64_t rows) {
    launch(device, add_multiple_entry<T>, grid_of_threads(rows), factor, static_cast<const T *>(x),
           keep, static_cast<T *>(y), rows);
}

template <class T>
__global__ void convert_entry(const __grid_constant__ lr_conversion conversion) {
    using Narrow = std::conditional_t<IS_COMPLEX<T>, Complex<float>, float>;
    int64_t entry = global_thread();
    if (entry >= conversion.rows * conversion.width)
        return;
    double factor = conversion.factors[entry % conversion.width];
    T &wide = static_cast<T *>(conversion.wide)[entry];
    Narrow &narrow = static_cast<Narrow *>(conversion.narrow)[entry];
    if (conversion.narrows)
        narrow = convert<Narrow>(convert<Wide<T>>(wide) * factor);
    else
        wide = convert<T>(convert<Wide<T>>(narrow) * factor);
}

template <class T>
void convert_block(lr_device *device, const lr_conversion *conversion) {
    launch(device, convert_entry<T>, grid_of_threads(conversion->rows * conversion->width),
           *conversion);
}

template <class T>
const lr_vector_kernels KERNELS = {
    move_block<T>,   summarize<T>,          probe<T>, sum_pivots, dot<T>,
    add_multiple<T>, convert_block<Wide<T>>};

} // namespace

void install_vector_kernels(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->vector[scalar] = &KERNELS<decltype(zero)>;
    });
}
