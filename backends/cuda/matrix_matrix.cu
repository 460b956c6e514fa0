/* The product of two sparse matrices. A row of it is the merge of the sorted rows of the right
 * factor that a row of the left one names. So it comes out sorted, with every sum in a fixed order,
 * and needs no table of any size. */
#include "runtime.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int HELD = 8; // merged rows that a lane has in registers
constexpr int32_t ENDED = INT32_MAX;

struct Counting {}; // stands for the scalar type when only a row's length is wanted

template <class T>
constexpr bool COUNTS = std::is_same_v<T, Counting>;

/* How far the merge is in one row of the right factor. */
template <class T>
struct Cursor {
    int64_t term = 0;
    int32_t left = 0; // terms after this one
    int32_t column = ENDED;
    T factor = T();

    __device__ void open(const lr_multiplication &job, int64_t entry) {
        int32_t middle = job.left.indices[entry];
        if (middle < 0)
            return;
        term = job.right.starts[middle];
        left = static_cast<int32_t>(job.right.starts[middle + 1] - term) - 1;
        column = left >= 0 ? job.right.indices[term] : ENDED;
        if constexpr (!COUNTS<T>)
            factor = static_cast<const T *>(job.left.values)[entry];
    }
    __device__ void advance(const lr_csr &right) {
        term++;
        column = left-- > 0 ? right.indices[term] : ENDED;
    }
};

template <int LANES>
__device__ int32_t group_least(int32_t value) {
#if __CUDA_ARCH__ >= 800
    constexpr int SHUFFLED = LANES == WARP ? 1 : LANES;
    if constexpr (LANES == WARP)
        value = __reduce_min_sync(ALL_LANES, value);
#else
    constexpr int SHUFFLED = LANES;
#endif
#pragma unroll
    for (int distance = SHUFFLED / 2; distance > 0; distance /= 2)
        value = min(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

__device__ bool is_wanted(const lr_multiplication &job, int64_t row) {
    return !job.wanted || job.wanted[row + 1] > job.wanted[row];
}

/* Collects a row's entries, or only counts them. */
template <class T, int LANES>
struct RowWriter {
    int64_t next;

    __device__ RowWriter(const lr_multiplication &job, int64_t row)
        : next(COUNTS<T> ? 0 : job.product.starts[row]) {
    }
    __device__ void add(const lr_multiplication &job, int32_t column, T sum) {
        if constexpr (!COUNTS<T>) {
            sum = group_sum<LANES>(sum);
            if (column != ENDED && threadIdx.x % LANES == 0) {
                job.product.indices[next] = column;
                static_cast<T *>(job.product.values)[next] = sum;
            }
        }
        next += column != ENDED;
    }
    __device__ void end(const lr_multiplication &job, int64_t row) const {
        if (COUNTS<T> && threadIdx.x % LANES == 0)
            job.product.starts[row] = next;
    }
};

/* Passes `column` in the cursors that stand at it, and sums their products. */
template <class T>
__device__ T take_column(const lr_csr &right, Cursor<T> (&cursors)[HELD], int32_t column) {
    T terms[HELD] = {};
    T sum = T();
#pragma unroll
    for (int held = 0; held < HELD; held++) {
        if (cursors[held].column != column || column == ENDED)
            continue;
        if constexpr (!COUNTS<T>)
            terms[held] = static_cast<const T *>(right.values)[cursors[held].term];
        cursors[held].advance(right);
    }
    if constexpr (!COUNTS<T>) {
#pragma unroll
        for (int held = 0; held < HELD; held++)
            sum = multiply_add(cursors[held].factor, terms[held], sum);
    }
    return sum;
}

template <class T, int LANES>
__global__ void __launch_bounds__(THREADS)
    merge_short_rows(const __grid_constant__ lr_multiplication job) {
    await_earlier_kernels();
    int64_t row = lr_min(global_thread() / LANES, job.left.rows - 1);
    bool is_own = global_thread() / LANES == row && lr_row_length(&job.left, row) <= LANES * HELD;
    int64_t end = is_own && is_wanted(job, row) ? job.left.starts[row + 1] : 0;
    int64_t first = job.left.starts[row] + threadIdx.x % LANES;
    Cursor<T> cursors[HELD];
#pragma unroll
    for (int held = 0; held < HELD; held++)
        if (first + held * LANES < end)
            cursors[held].open(job, first + held * LANES);
    RowWriter<T, LANES> writer(job, row);
    for (;;) {
        int32_t column = ENDED;
#pragma unroll
        for (int held = 0; held < HELD; held++)
            column = min(column, cursors[held].column);
        column = group_least<LANES>(column);
        if (__all_sync(ALL_LANES, column == ENDED))
            break;
        writer.add(job, column, take_column(job.right, cursors, column));
    }
    if (is_own)
        writer.end(job, row);
}

/* A long row's cursors lie in the work: for each entry of the left factor, a column and the number
 * of terms after it. Returns this lane's next column. */
template <class T>
__device__ int32_t take_stored_column(const lr_multiplication &job, int64_t row, int32_t column,
                                      T &sum) {
    int2 *cursors = static_cast<int2 *>(job.work);
    int32_t next = ENDED;
#pragma unroll 4
    for (int64_t entry = job.left.starts[row] + threadIdx.x % WARP;
         entry < job.left.starts[row + 1]; entry += WARP) {
        int2 cursor = cursors[entry];
        if (cursor.x == column) {
            int64_t term = job.right.starts[job.left.indices[entry] + 1] - 1 - cursor.y;
            if constexpr (!COUNTS<T>)
                sum = multiply_add(static_cast<const T *>(job.left.values)[entry],
                                   static_cast<const T *>(job.right.values)[term], sum);
            cursor = {cursor.y > 0 ? job.right.indices[term + 1] : ENDED, cursor.y - 1};
            cursors[entry] = cursor;
        }
        next = min(next, cursor.x);
    }
    return next;
}

template <class T>
__device__ void merge_long_row(const lr_multiplication &job, int64_t row) {
    int64_t end = is_wanted(job, row) ? job.left.starts[row + 1] : 0;
    int32_t column = ENDED;
    for (int64_t entry = job.left.starts[row] + threadIdx.x % WARP; entry < end; entry += WARP) {
        Cursor<Counting> cursor;
        cursor.open(job, entry);
        static_cast<int2 *>(job.work)[entry] = {cursor.column, cursor.left};
        column = min(column, cursor.column);
    }
    RowWriter<T, WARP> writer(job, row);
    for (column = group_least<WARP>(column); column != ENDED;) {
        T sum = T();
        int32_t next = take_stored_column(job, row, column, sum);
        writer.add(job, column, sum);
        column = group_least<WARP>(next);
    }
    writer.end(job, row);
}

template <class T>
__global__ void __launch_bounds__(THREADS)
    merge_long_rows(const __grid_constant__ lr_multiplication job, int longest_short) {
    await_earlier_kernels();
    int64_t warps = gridDim.x * (THREADS / WARP);
    for (int64_t row = global_thread() / WARP; row < job.left.rows; row += warps)
        if (lr_row_length(&job.left, row) > longest_short)
            merge_long_row<T>(job, row);
}

int lanes_for_merging(const lr_csr &left) {
    return lanes_for(lr_min(left.longest, 2 * lr_average_length(&left)), HELD);
}

template <class T>
void merge(lr_device *device, const lr_multiplication *job) {
    constexpr int BLOCKS_PER_UNIT = 16;
    int64_t rows = job->left.rows;
    int chosen = lanes_for_merging(job->left);
    with_lanes(chosen, [&](auto lanes) {
        launch_early(device, merge_short_rows<T, lanes()>,
                     {lr_divide_up(rows * lanes(), THREADS), THREADS}, *job);
    });
    int64_t blocks = lr_min(lr_divide_up(rows * WARP, THREADS), BLOCKS_PER_UNIT * device->units);
    if (job->left.longest > chosen * HELD)
        launch_early(device, merge_long_rows<T>, {blocks, THREADS}, *job, chosen * HELD);
}

template <class T>
const lr_algebra_kernels KERNELS = {merge<T>};

} // namespace

int64_t multiplication_bytes(lr_device *, const lr_multiplication *job, size_t) {
    bool has_long_rows = job->left.longest > lanes_for_merging(job->left) * HELD;
    return has_long_rows ? job->left.entries * static_cast<int64_t>(sizeof(int2)) : 0;
}

void count_product(lr_device *device, const lr_multiplication *job) {
    merge<Counting>(device, job);
}

void install_algebra_kernels(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->algebra[scalar] = &KERNELS<decltype(zero)>;
    });
}
