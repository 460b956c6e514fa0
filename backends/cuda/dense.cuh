/* What the dense kernels share, and the parts of their table. */
#pragma once

#include "runtime.cuh"

#include "backend/dense_kernels.h"

template <class T>
__host__ __device__ T &entry(const lr_dense &block, int64_t row, int64_t column) {
    return static_cast<T *>(block.values)[lr_offset_of(&block, row, column)];
}

/* Infinite for a NaN too. */
template <class T>
__device__ double largest_part(T value) {
    if constexpr (IS_COMPLEX<T>)
        return fmax(largest_part(value.re), largest_part(value.im));
    else
        return fabs(value) < INFINITY ? fabs(value) : INFINITY;
}

template <class T>
__device__ T times_power_of_two(T value, int exponent) {
    if constexpr (IS_COMPLEX<T>)
        return {times_power_of_two(value.re, exponent), times_power_of_two(value.im, exponent)};
    else
        return exponent == 0 ? value : ldexp(value, exponent);
}

__device__ inline void raise_fault(int64_t *fault, int64_t value) {
    if (value > __ldcg(fault))
        atomicMax(reinterpret_cast<long long *>(fault), value);
}

/* Enough blocks to fill the GPU, for a kernel that strides through its items. */
inline Grid striding_grid(const lr_device *device, int64_t blocks, int threads) {
    constexpr int BLOCKS_PER_UNIT = 32;
    return {lr_min(blocks, BLOCKS_PER_UNIT * device->units), threads};
}

/* Lays arrays out in a kernel's work. Without work it only measures. */
struct Carver {
    void *work;
    int64_t bytes = 0;

    template <class T>
    T *take(int64_t count) {
        T *array = work ? reinterpret_cast<T *>(static_cast<char *>(work) + bytes) : nullptr;
        bytes += lr_round_up(count * static_cast<int64_t>(sizeof(T)), 256);
        return array;
    }
    template <class T>
    lr_dense take_block(int64_t rows, int64_t columns) {
        return {take<T>(rows * columns), rows, columns, rows, false};
    }
};

/* dense_blocks.cu */
template <class T>
void copy_dense(lr_device *device, const lr_dense_copy *job);
template <class T>
void survey_dense(lr_device *device, const lr_dense_survey *job);

template <class T>
void copy_block(lr_device *device, const lr_dense &to, const lr_dense &from) {
    lr_dense_copy job = {to, from, false, false, nullptr, false};
    copy_dense<T>(device, &job);
}

/* dense_gram.cu */
template <class T>
int64_t gram_bytes(lr_device *device, const lr_gram_job *job);
template <class T>
void add_gram(lr_device *device, const lr_gram_job *job);
template <class T>
int64_t cholesky_bytes(lr_device *device, const lr_cholesky_job *job);
template <class T>
void factor_gram(lr_device *device, const lr_cholesky_job *job);

/* dense_batch.cu */
template <class T>
int64_t batch_bytes(lr_device *device, const lr_batch_job *job);
template <class T>
void factor_batch(lr_device *device, const lr_batch_job *job);

/* For R alone of a narrow matrix; the first gives -1 for any other job. */
template <class T>
int64_t tsqr_bytes(lr_device *device, const lr_triangularization *job);
template <class T>
void run_tsqr(lr_device *device, const lr_triangularization *job);

#define FOR_EACH_TYPE(X) X(double) X(float) X(Complex<double>) X(Complex<float>)
