/* What the dense kernels share, and the parts of their table. */
#pragma once

#include "carver.cuh"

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

/* dense_householder.cu */
template <class T>
int64_t triangularization_bytes(lr_device *device, const lr_triangularization *job);
template <class T>
void triangularize(lr_device *device, const lr_triangularization *job);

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
