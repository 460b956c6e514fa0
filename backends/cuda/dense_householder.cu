/* Householder QR of one matrix: by one block if it is small, by TSQR if it is narrow and R will do,
 * and otherwise by cuSOLVER. */
#include "dense.cuh"
#include "vendor.cuh"

namespace {

/* Up to here the launches of forming Q cost more than carrying an identity along. */
constexpr int MOST_AUGMENTED_ROWS = 1024;

lr_dense leading(lr_dense block, int64_t rows, int64_t columns) {
    return {block.values, rows, columns, block.pitch, block.is_row_major};
}

/* A square matrix with an identity beside it is factored into R beside Q^H. */
bool is_augmented(const lr_triangularization &job) {
    return job.wants_q && job.a.rows == job.a.columns && job.a.rows <= MOST_AUGMENTED_ROWS;
}

template <class T>
struct HouseholderWork {
    Carver carver;
    lr_dense matrix;
    T *tau;
    T *turns; // of Q's columns
    int *info;
    int size = 0;
    T *vendors;

    HouseholderWork(const Libraries<T> &with, const lr_triangularization &job, void *work)
        : carver{work}, matrix(job.a) {
        int m = narrowed(job.a.rows);
        int k = narrowed(job.r.rows);
        if (is_augmented(job))
            matrix = carver.take_block<T>(m, 2 * m);
        tau = carver.take<T>(k);
        turns = carver.take<T>(k);
        info = carver.take<int>(1);
        with.check(with.call.geqrf_size(with.solver, m, narrowed(matrix.columns), job.a.values,
                                        pitch_of(matrix), &size),
                   "cuSOLVER's geqrf");
        int for_q = 0;
        if (job.wants_q && !is_augmented(job))
            with.check(with.call.ungqr_size(with.solver, m, k, k, job.a.values, pitch_of(matrix),
                                            job.a.values, &for_q),
                       "cuSOLVER's ungqr");
        size = narrowed(lr_max(size, for_q));
        vendors = carver.take<T>(size);
    }
};

/* Calls `visit(row, column)` for every entry of a block, down its columns. */
template <class Visit>
__device__ void for_each_entry(const lr_dense &block, Visit visit) {
    int64_t count = block.rows * block.columns;
    for (int64_t item = global_thread(); item < count; item += int64_t{gridDim.x} * blockDim.x)
        visit(item % block.rows, item / block.rows);
}

Grid grid_for(const lr_device *device, const lr_dense &block) {
    constexpr int THREADS = 256;
    return striding_grid(device, lr_divide_up(block.rows * block.columns, THREADS), THREADS);
}

template <class T>
__global__ void augment(lr_dense a, lr_dense matrix) {
    for_each_entry(matrix, [&](int64_t row, int64_t column) {
        entry<T>(matrix, row, column) = column < a.columns
                                            ? entry<T>(a, row, column)
                                            : convert<T>(column - a.columns == row ? 1.0F : 0.0F);
    });
}

/* The phase of a diagonal entry, which may be tiny. */
template <class T>
__device__ T turn_of(T diagonal) {
    if constexpr (IS_COMPLEX<T>) {
        double size = magnitude(diagonal);
        if (diagonal.im != 0)
            return convert<T>(Complex<double>{diagonal.re / size, diagonal.im / size});
    }
    return convert<T>(real_part(diagonal) < 0 ? -1.0F : 1.0F);
}

template <class T>
__global__ void take_r(lr_dense matrix, lr_dense r, T *turns) {
    for_each_entry(r, [&](int64_t row, int64_t column) {
        T diagonal = entry<T>(matrix, row, row);
        T value = row < column ? conjugate(turn_of(diagonal)) * entry<T>(matrix, row, column) : T();
        entry<T>(r, row, column) = row == column ? convert<T>(magnitude(diagonal)) : value;
        if (row == column)
            turns[row] = turn_of(diagonal);
    });
}

template <class T>
__global__ void take_q(lr_dense from, bool is_adjoint, lr_dense q, const T *turns) {
    for_each_entry(q, [&](int64_t row, int64_t column) {
        T value = is_adjoint ? conjugate(entry<T>(from, column, q.rows + row))
                             : entry<T>(from, row, column);
        entry<T>(q, row, column) = value * turns[column];
    });
}

/* The work is its fault, which the caller's own survey makes needless. */
lr_batch_job as_batch(const lr_triangularization &job) {
    lr_dense q = job.wants_q ? leading(job.a, job.a.rows, job.r.rows) : lr_dense{};
    return {1, job.a, job.r, q, static_cast<int64_t *>(job.work), nullptr};
}

/* One block is done with such a matrix before the vendor's launches are. */
template <class T>
bool is_small(lr_device *device, const lr_triangularization &job) {
    constexpr int64_t MOST_VALUES = 4096;
    lr_batch_job one = as_batch(job);
    return job.a.rows * job.a.columns <= MOST_VALUES && batch_bytes<T>(device, &one) == 0;
}

} // namespace

template <class T>
int64_t triangularization_bytes(lr_device *device, const lr_triangularization *job) {
    if (is_small<T>(device, *job))
        return sizeof(int64_t);
    if (int64_t bytes = tsqr_bytes<T>(device, job); bytes >= 0)
        return bytes;
    return HouseholderWork<T>(Libraries<T>(device), *job, nullptr).carver.bytes;
}

template <class T>
void triangularize(lr_device *device, const lr_triangularization *job) {
    if (is_small<T>(device, *job)) {
        lr_batch_job one = as_batch(*job);
        return factor_batch<T>(device, &one);
    }
    if (tsqr_bytes<T>(device, job) >= 0)
        return run_tsqr<T>(device, job);
    Libraries<T> with(device);
    HouseholderWork<T> work(with, *job, job->work);
    const lr_dense &matrix = work.matrix;
    int m = narrowed(matrix.rows);
    int k = narrowed(job->r.rows);
    if (is_augmented(*job))
        launch(device, augment<T>, grid_for(device, matrix), job->a, matrix);
    with.check(with.call.geqrf(with.solver, m, narrowed(matrix.columns), matrix.values,
                               pitch_of(matrix), work.tau, work.vendors, work.size, work.info),
               "cuSOLVER's geqrf");
    launch(device, take_r<T>, grid_for(device, job->r), matrix, job->r, work.turns);
    if (!job->wants_q)
        return;
    if (!is_augmented(*job))
        with.check(with.call.ungqr(with.solver, m, k, k, matrix.values, pitch_of(matrix), work.tau,
                                   work.vendors, work.size, work.info),
                   "cuSOLVER's ungqr");
    lr_dense q = leading(job->a, m, k);
    launch(device, take_q<T>, grid_for(device, q), matrix, is_augmented(*job), q, work.turns);
}

#define INSTANTIATE(T)                                                                             \
    template int64_t triangularization_bytes<T>(lr_device *, const lr_triangularization *);        \
    template void triangularize<T>(lr_device *, const lr_triangularization *);
FOR_EACH_TYPE(INSTANTIATE)
