/* Householder QR of small matrices and of TSQR's leaves, a block for each, in shared memory. A warp
 * takes a column. The reflectors are Hermitian, I - weight u u^H, and a phase then makes each
 * diagonal entry positive. */
#include <utility>

#include "dense.cuh"

namespace {

constexpr int MOST_WARPS = 32;

template <class T>
struct Reflector {
    Wide<T> head; // u's first entry; the others stay in the matrix
    Wide<T> turn; // of Q's column
    double weight;
    double norm;
};

/* A block's shared memory. Without a base it only measures. */
template <class T>
struct Bench {
    int m;
    int n;
    int k;
    Reflector<T> *reflectors;
    T *a;
    T *q; // a column for each warp, if Q is wanted
    int *exponents;
    int64_t bytes;

    __host__ __device__ Bench(const lr_dense &like, int q_columns, char *base)
        : m(static_cast<int>(like.rows)), n(static_cast<int>(like.columns)), k(m < n ? m : n) {
        int64_t a_start = k * int64_t{sizeof(Reflector<T>)};
        int64_t q_start = a_start + int64_t{m} * n * int64_t{sizeof(T)};
        int64_t exponent_start = q_start + int64_t{m} * q_columns * int64_t{sizeof(T)};
        bytes = exponent_start + n * int64_t{sizeof(int)};
        reflectors = reinterpret_cast<Reflector<T> *>(base);
        a = reinterpret_cast<T *>(base + a_start);
        q = reinterpret_cast<T *>(base + q_start);
        exponents = reinterpret_cast<int *>(base + exponent_start);
    }
};

__device__ int lane_index() {
    return threadIdx.x % WARP;
}

/* Values from one matrix to the next. */
struct Steps {
    int64_t a;
    int64_t r;
    int64_t q;
};

template <class T>
__device__ lr_dense matrix_of(lr_dense first, int64_t step) {
    first.values = static_cast<T *>(first.values) + blockIdx.x * step;
    return first;
}

template <class T>
__device__ void load_scaled(const Bench<T> &bench, const lr_dense &a, int64_t *fault) {
    for (int item = threadIdx.x; item < bench.m * bench.n; item += blockDim.x) {
        int row = a.is_row_major ? item / bench.n : item % bench.m;
        int column = a.is_row_major ? item % bench.n : item / bench.m;
        bench.a[column * bench.m + row] = entry<T>(a, row, column);
    }
    __syncthreads();
    for (int column = threadIdx.x / WARP; column < bench.n; column += blockDim.x / WARP) {
        T *own = bench.a + column * bench.m;
        double largest = 0;
        for (int row = lane_index(); row < bench.m; row += WARP)
            largest = fmax(largest, largest_part(own[row]));
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            largest = fmax(largest, __shfl_xor_sync(ALL_LANES, largest, distance));
        int exponent = lr_column_exponent(largest);
        for (int row = lane_index(); row < bench.m && exponent != 0; row += WARP)
            own[row] = times_power_of_two(own[row], exponent);
        if (lane_index() == 0)
            bench.exponents[column] = exponent;
        if (largest == INFINITY)
            raise_fault(fault, 1);
    }
    __syncthreads();
}

/* What is left of a scaled column may be too small to square, and is then as good as zero. */
template <class T>
__device__ Reflector<T> reflector_of(const Bench<T> &bench, int step) {
    constexpr double LEAST_SQUARE = 0x1p-900;
    const T *own = bench.a + step * bench.m;
    double square = 0;
#pragma unroll 4
    for (int row = step + lane_index(); row < bench.m; row += WARP)
        square += squared_magnitude(convert<Wide<T>>(own[row]));
    square = group_sum<WARP>(square);
    Wide<T> one = convert<Wide<T>>(1.0);
    if (!(square > LEAST_SQUARE))
        return {one, one, 0, 0};
    double norm = sqrt(square);
    Wide<T> first = convert<Wide<T>>(own[step]);
    double size = magnitude(first);
    Wide<T> phase = size > LEAST_SQUARE ? first * (1 / size) : one;
    return {phase * (size + norm), -phase, 1 / (norm * (norm + size)), norm};
}

template <class T>
__device__ void reflect(const Bench<T> &bench, int step, const Reflector<T> &by, T *column) {
    const T *tail = bench.a + step * bench.m;
    int first = step + 1 + lane_index();
    Wide<T> top = convert<Wide<T>>(column[step]);
    Wide<T> sum = lane_index() == 0 ? conjugate(by.head) * top : Wide<T>();
#pragma unroll 4
    for (int row = first; row < bench.m; row += WARP)
        sum = multiply_add(conjugate(convert<Wide<T>>(tail[row])), convert<Wide<T>>(column[row]),
                           sum);
    sum = group_sum<WARP>(sum) * -by.weight;
    __syncwarp();
    if (lane_index() == 0)
        column[step] = convert<T>(multiply_add(by.head, sum, top));
#pragma unroll 4
    for (int row = first; row < bench.m; row += WARP)
        column[row] = convert<T>(
            multiply_add(convert<Wide<T>>(tail[row]), sum, convert<Wide<T>>(column[row])));
    __syncwarp();
}

template <class T>
__device__ void store_r(const Bench<T> &bench, const lr_dense &r, bool writes, int64_t *fault) {
    int rows = writes ? static_cast<int>(r.rows) : bench.k;
    for (int item = threadIdx.x; item < rows * bench.n; item += blockDim.x) {
        int row = r.is_row_major ? item / bench.n : item % rows;
        int column = r.is_row_major ? item % bench.n : item / rows;
        Wide<T> value = {};
        if (row == column && row < bench.k)
            value = convert<Wide<T>>(bench.reflectors[row].norm);
        else if (row < column && row < bench.k)
            value = conjugate(bench.reflectors[row].turn) *
                    convert<Wide<T>>(bench.a[column * bench.m + row]);
        T result = convert<T>(times_power_of_two(value, -bench.exponents[column]));
        if (largest_part(result) == INFINITY)
            raise_fault(fault, 1);
        if (writes)
            entry<T>(r, row, column) = result;
    }
}

template <class T>
__device__ void store_q(const Bench<T> &bench, const lr_dense &q) {
    T *own = bench.q + threadIdx.x / WARP * bench.m;
    for (int column = threadIdx.x / WARP; column < bench.k; column += blockDim.x / WARP) {
        for (int row = lane_index(); row < bench.m; row += WARP)
            own[row] = row == column ? convert<T>(bench.reflectors[column].turn) : T();
        __syncwarp();
        for (int step = column; step >= 0; step--)
            reflect(bench, step, bench.reflectors[step], own);
        for (int row = lane_index(); row < bench.m; row += WARP)
            entry<T>(q, row, column) = own[row];
    }
}

/* Each warp finds the reflector for itself, which saves a barrier. */
template <class T>
__global__ void __launch_bounds__(MOST_WARPS *WARP)
    factor_matrix(const __grid_constant__ lr_batch_job job, Steps steps) {
    extern __shared__ double2 shared[];
    int warps = blockDim.x / WARP;
    Bench<T> bench(job.a, job.q.rows > 0 ? warps : 0, reinterpret_cast<char *>(shared));
    load_scaled(bench, matrix_of<T>(job.a, steps.a), job.fault);
    for (int step = 0; step < bench.k; step++) {
        bool has_work = threadIdx.x < WARP || step + 1 + threadIdx.x / WARP < bench.n;
        Reflector<T> reflector = has_work ? reflector_of(bench, step) : Reflector<T>();
        for (int column = step + 1 + threadIdx.x / WARP; column < bench.n; column += warps)
            reflect(bench, step, reflector, bench.a + column * bench.m);
        if (threadIdx.x == 0)
            bench.reflectors[step] = reflector;
        __syncthreads();
    }
    store_r(bench, matrix_of<T>(job.r, steps.r), job.r.values, job.fault);
    if (job.q.values)
        store_q(bench, matrix_of<T>(job.q, steps.q));
}

/* Few blocks of a large matrix share a multiprocessor, so each needs more warps. */
int warps_for(const lr_dense &a) {
    int64_t wanted = lr_min(a.columns / 2, lr_max(a.columns / 8, a.rows * a.columns / 512));
    return static_cast<int>(lr_max(1, lr_min(MOST_WARPS, wanted)));
}

template <class T>
int64_t shared_bytes(const lr_dense &a, bool wants_q) {
    return Bench<T>(a, wants_q ? warps_for(a) : 0, nullptr).bytes;
}

template <class T>
void launch_batch(lr_device *device, const lr_batch_job &job, Steps steps) {
    launch(device, factor_matrix<T>,
           {job.count, warps_for(job.a) * WARP,
            static_cast<int>(shared_bytes<T>(job.a, job.q.rows > 0))},
           job, steps);
}

/* Rows in a leaf of TSQR, which shrinks them to a third or less; 0 if no such leaf fits. */
template <class T>
int64_t leaf_rows(lr_device *device, int64_t columns) {
    constexpr int64_t MOST_ROWS = 512;
    int64_t room = static_cast<Gpu *>(device->state)->shared_bytes;
    for (int64_t rows = MOST_ROWS; rows >= 3 * columns; rows -= WARP)
        if (shared_bytes<T>({nullptr, rows, columns, rows, false}, false) <= room)
            return rows;
    return 0;
}

/* Stacks the R of each leaf of the column-major `from`. */
template <class T>
void reduce_leaves(lr_device *device, lr_dense from, lr_dense to, int64_t leaf, int64_t *fault) {
    int64_t whole_leaves = from.rows / leaf;
    lr_batch_job job = {whole_leaves, from, to, {}, fault, nullptr};
    job.a.rows = leaf;
    job.r.rows = lr_min(to.rows, from.columns);
    launch_batch<T>(device, job, {leaf, from.columns, 0});
    job.count = from.rows % leaf > 0;
    job.a.rows = from.rows % leaf;
    job.a.values = static_cast<T *>(from.values) + whole_leaves * leaf;
    job.r.values = static_cast<T *>(to.values) + whole_leaves * from.columns;
    launch_batch<T>(device, job, {});
}

} // namespace

template <class T>
int64_t tsqr_bytes(lr_device *device, const lr_triangularization *job) {
    int64_t n = job->a.columns;
    int64_t leaf = leaf_rows<T>(device, n);
    if (job->wants_q || leaf == 0 || job->a.rows < n)
        return -1;
    Carver carver = {nullptr};
    carver.take<int64_t>(1);
    carver.take_block<T>(lr_divide_up(job->a.rows, leaf) * n, n);
    return carver.bytes;
}

/* The levels go back and forth between the matrix and the work. The fault goes unread, since the
 * caller surveys R. */
template <class T>
void run_tsqr(lr_device *device, const lr_triangularization *job) {
    int64_t n = job->a.columns;
    int64_t leaf = leaf_rows<T>(device, n);
    Carver carver = {job->work};
    int64_t *fault = carver.take<int64_t>(1);
    lr_dense from = job->a;
    lr_dense to = carver.take_block<T>(lr_divide_up(from.rows, leaf) * n, n);
    while (from.rows > leaf) {
        to.rows = lr_divide_up(from.rows, leaf) * n;
        reduce_leaves<T>(device, from, to, leaf, fault);
        std::swap(from, to);
    }
    reduce_leaves<T>(device, from, job->r, leaf, fault);
}

template <class T>
int64_t batch_bytes(lr_device *device, const lr_batch_job *job) {
    int64_t most = static_cast<Gpu *>(device->state)->shared_bytes;
    return job->a.rows * job->a.columns <= most && shared_bytes<T>(job->a, job->q.rows > 0) <= most
               ? 0
               : -1;
}

template <class T>
void factor_batch(lr_device *device, const lr_batch_job *job) {
    launch_batch<T>(device, *job,
                    {lr_lines(&job->a) * job->a.pitch, lr_lines(&job->r) * job->r.pitch,
                     lr_lines(&job->q) * job->q.pitch});
}

#define INSTANTIATE(T)                                                                             \
    template int64_t batch_bytes<T>(lr_device *, const lr_batch_job *);                            \
    template void factor_batch<T>(lr_device *, const lr_batch_job *);                              \
    template int64_t tsqr_bytes<T>(lr_device *, const lr_triangularization *);                     \
    template void run_tsqr<T>(lr_device *, const lr_triangularization *);
FOR_EACH_TYPE(INSTANTIATE)
