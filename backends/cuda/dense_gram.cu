/* The steps of CholeskyQR: substitution from the right, Gram matrices, and their factorization. */
#include "dense.cuh"
#include "sums.cuh"
#include "vendor.cuh"

namespace {

constexpr int ROW_THREADS = 128;
constexpr int SEGMENTS = 16;

/* The widest row that a thread has in its registers. cuBLAS is slow on such narrow matrices. */
template <class T>
constexpr int MOST_HELD = sizeof(T) > sizeof(double) ? 32 : 64;

/* to = a r^-1, a thread for each row. R is padded with an identity, and has its diagonal inverted.
 */
template <class T, int WIDTH>
__global__ void __launch_bounds__(ROW_THREADS)
    substitute_rows(lr_dense a, lr_dense r, lr_dense to) {
    __shared__ alignas(16) T factor[WIDTH][WIDTH];
    for (int item = threadIdx.x; item < WIDTH * WIDTH; item += ROW_THREADS) {
        int row = item % WIDTH;
        int column = item / WIDTH;
        T value = row <= column && column < r.columns ? entry<T>(r, row, column) : T();
        factor[row][column] =
            row == column ? convert<T>(column < r.columns ? 1 / real_part(value) : 1) : -value;
    }
    __syncthreads();
    for (int64_t row = global_thread(); row < a.rows; row += gridDim.x * ROW_THREADS) {
        T own[WIDTH];
#pragma unroll
        for (int column = 0; column < WIDTH; column++)
            own[column] = column < a.columns ? entry<T>(a, row, column) : T();
#pragma unroll
        for (int step = 0; step < WIDTH; step++) {
            /* Keeps the compiler from moving all of R's loads out of the loop over rows. */
            asm volatile("" ::: "memory");
            own[step] = own[step] * real_part(factor[step][step]);
#pragma unroll
            for (int column = step + 1; column < WIDTH; column++)
                own[column] = multiply_add(own[step], factor[step][column], own[column]);
            if (step < a.columns)
                static_cast<T *>(to.values)[step * to.pitch + row] = own[step];
        }
    }
}

template <class T>
void substitute_right(lr_device *device, const lr_dense &a, const lr_dense &r, const lr_dense &to) {
    if (a.columns <= MOST_HELD<T>) {
        constexpr int BLOCKS_PER_UNIT = 12;
        auto *kernel = a.columns <= 32 ? substitute_rows<T, 32> : substitute_rows<T, MOST_HELD<T>>;
        int64_t blocks = lr_min(lr_divide_up(a.rows, ROW_THREADS), BLOCKS_PER_UNIT * device->units);
        launch(device, a.columns <= 16 ? substitute_rows<T, 16> : kernel, {blocks, ROW_THREADS}, a,
               r, to);
        return;
    }
    if (to.values != a.values)
        copy_block<T>(device, to, a);
    Libraries<T> with(device);
    with.check(with.call.trsm(with.blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
                              CUBLAS_DIAG_NON_UNIT, narrowed(to.rows), narrowed(to.columns),
                              &ONE<T>, r.values, narrowed(r.pitch), to.values, narrowed(to.pitch)),
               "cuBLAS's trsm");
}

bool needs_copy(const lr_gram_job &job) {
    return job.r.rows > 0 ? job.kept.rows == 0 : job.a.is_row_major;
}

struct GramWork {
    Carver carver;
    double *squares;
    lr_dense copy;

    template <class T>
    GramWork(const lr_gram_job &job, void *work, T) : carver{work} {
        squares = carver.take<double>((SEGMENTS + 1) * job.a.columns);
        copy = carver.take_block<T>(needs_copy(job) ? job.a.rows : 0, job.a.columns);
    }
};

/* The diagonal's terms have one sign, so their rounding piles up in a product. It is summed again,
 * in double and with Kahan's compensation. A block takes one of a column's segments, and the
 * diagonal entry so far is kept after their sums. */
template <class T>
__global__ void __launch_bounds__(SUMMING_THREADS)
    sum_squares(lr_dense b, lr_dense gram, double *squares) {
    int64_t column = blockIdx.x / SEGMENTS;
    int segment = blockIdx.x % SEGMENTS;
    const T *values = &entry<T>(b, 0, column);
    double sum[1] = {0};
    double excess = 0;
    int64_t end = b.rows * (segment + 1) / SEGMENTS;
#pragma unroll 8
    for (int64_t row = b.rows * segment / SEGMENTS + threadIdx.x; row < end;
         row += SUMMING_THREADS) {
        double term = squared_magnitude(convert<Wide<T>>(values[row])) - excess;
        double next = sum[0] + term;
        excess = (next - sum[0]) - term;
        sum[0] = next;
    }
    sum_over_block(sum);
    if (threadIdx.x > 0)
        return;
    squares[column * (SEGMENTS + 1) + segment] = sum[0];
    if (segment == 0)
        squares[column * (SEGMENTS + 1) + SEGMENTS] = real_part(entry<T>(gram, column, column));
}

template <class T>
__global__ void correct_diagonal(lr_dense gram, const double *squares) {
    int64_t column = global_thread() / WARP;
    if (column >= gram.columns)
        return;
    const double *own = squares + column * (SEGMENTS + 1);
    double sum = group_sum<SEGMENTS>(own[threadIdx.x % SEGMENTS]);
    if (threadIdx.x % WARP == 0)
        entry<T>(gram, column, column) = convert<T>(own[SEGMENTS] + sum);
}

/* Mirrors the upper triangle into `lower`, whose factorization is the faster one, and sums each
 * column's squared distance from the identity's. */
template <class T>
__global__ void mirror_column(lr_cholesky_job job, lr_dense lower, double *distances) {
    int64_t column = global_thread() / WARP;
    if (column >= lower.columns)
        return;
    double distance = 0;
    for (int64_t row = threadIdx.x % WARP; row <= column; row += WARP) {
        T value = entry<T>(job.gram, row, column);
        if (row == column) {
            value = convert<T>(real_part(value));
            if (!lr_is_gram_in_range(real_part(value), sizeof(Real<T>) == sizeof(float)))
                raise_fault(job.fault, LR_GRAM_OUT_OF_RANGE);
        }
        entry<T>(lower, column, row) = conjugate(value);
        Wide<T> excess = convert<Wide<T>>(value) - convert<Wide<T>>(row == column ? 1.0 : 0.0);
        distance += (row == column ? 1 : 2) * squared_magnitude(excess);
    }
    distance = group_sum<WARP>(distance);
    if (threadIdx.x % WARP == 0)
        distances[column] = distance;
}

/* One warp. A NaN may pass the vendor's test of the pivots. */
template <class T>
__global__ void judge_factor(lr_cholesky_job job, lr_dense lower, const double *distances,
                             const int *info) {
    double distance = 0;
    bool has_pivots = *info == 0;
    for (int64_t column = threadIdx.x; column < lower.columns; column += WARP) {
        distance += distances[column];
        has_pivots &= real_part(entry<T>(lower, column, column)) > 0;
    }
    distance = group_sum<WARP>(distance);
    if (job.expects_identity && !(distance <= 0.25))
        raise_fault(job.fault, LR_FAR_FROM_IDENTITY);
    if (!has_pivots)
        raise_fault(job.fault, LR_LOST_PIVOT);
}

template <class T>
struct CholeskyWork {
    Carver carver;
    lr_dense lower;
    double *distances;
    int *info;
    int size = 0;
    T *vendors;

    CholeskyWork(const Libraries<T> &with, int64_t n, void *work) : carver{work} {
        lower = carver.take_block<T>(n, n);
        distances = carver.take<double>(n);
        info = carver.take<int>(1);
        with.check(with.call.potrf_size(with.solver, CUBLAS_FILL_MODE_LOWER, narrowed(n),
                                        lower.values, narrowed(n), &size),
                   "cuSOLVER's potrf");
        vendors = carver.take<T>(size);
    }
};

} // namespace

template <class T>
int64_t gram_bytes(lr_device *, const lr_gram_job *job) {
    return GramWork(*job, nullptr, T()).carver.bytes;
}

/* gemm is faster here than herk, which does not split the long dimension. */
template <class T>
void add_gram(lr_device *device, const lr_gram_job *job) {
    GramWork work(*job, job->work, T());
    lr_dense b = job->r.rows > 0 ? job->kept : job->a;
    if (needs_copy(*job))
        b = work.copy;
    if (job->r.rows > 0)
        substitute_right<T>(device, job->a, job->r, b);
    else if (needs_copy(*job))
        copy_block<T>(device, b, job->a);
    if (job->gram.rows == 0)
        return;
    Libraries<T> with(device);
    int n = narrowed(b.columns);
    if (job->r.rows > 0)
        launch(device, sum_squares<T>, {b.columns * SEGMENTS, SUMMING_THREADS}, b, job->gram,
               work.squares);
    with.check(with.call.gemm(with.blas, CUBLAS_OP_C, CUBLAS_OP_N, n, n, narrowed(b.rows), &ONE<T>,
                              b.values, narrowed(b.pitch), b.values, narrowed(b.pitch), &ONE<T>,
                              job->gram.values, narrowed(job->gram.pitch)),
               "cuBLAS's gemm");
    if (job->r.rows > 0)
        launch(device, correct_diagonal<T>, grid_of_threads(b.columns * WARP), job->gram,
               work.squares);
}

template <class T>
int64_t cholesky_bytes(lr_device *device, const lr_cholesky_job *job) {
    return CholeskyWork<T>(Libraries<T>(device), job->gram.rows, nullptr).carver.bytes;
}

template <class T>
void factor_gram(lr_device *device, const lr_cholesky_job *job) {
    Libraries<T> with(device);
    int n = narrowed(job->gram.rows);
    CholeskyWork<T> work(with, n, job->work);
    launch(device, mirror_column<T>, grid_of_threads(int64_t{n} * WARP), *job, work.lower,
           work.distances);
    with.check(with.call.potrf(with.solver, CUBLAS_FILL_MODE_LOWER, n, work.lower.values, n,
                               work.vendors, work.size, work.info),
               "cuSOLVER's potrf");
    launch(device, judge_factor<T>, {1, WARP}, *job, work.lower, work.distances, work.info);
    lr_dense_copy adjoint = {job->gram, work.lower, true, true, nullptr, false};
    adjoint.from.is_row_major = true;
    copy_dense<T>(device, &adjoint);
}

#define INSTANTIATE(T)                                                                             \
    template int64_t gram_bytes<T>(lr_device *, const lr_gram_job *);                              \
    template void add_gram<T>(lr_device *, const lr_gram_job *);                                   \
    template int64_t cholesky_bytes<T>(lr_device *, const lr_cholesky_job *);                      \
    template void factor_gram<T>(lr_device *, const lr_cholesky_job *);
FOR_EACH_TYPE(INSTANTIATE)
