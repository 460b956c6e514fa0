/* cuBLAS and cuSOLVER, loaded on first need: that takes half a second, and most jobs do without. */
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "runtime.cuh"

#include "backend/dense_kernels.h"

/* The four types' routines differ only in what their pointers point to. */
struct TypedRoutines {
    cublasStatus_t (*gemm)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,
                           int k, const void *alpha, const void *a, int lda, const void *b, int ldb,
                           const void *beta, void *c, int ldc);
    cublasStatus_t (*trsm)(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,
                           cublasDiagType_t, int m, int n, const void *alpha, const void *a,
                           int lda, void *b, int ldb);
    cusolverStatus_t (*geqrf_size)(cusolverDnHandle_t, int m, int n, void *a, int lda, int *size);
    cusolverStatus_t (*geqrf)(cusolverDnHandle_t, int m, int n, void *a, int lda, void *tau,
                              void *work, int size, int *info);
    cusolverStatus_t (*ungqr_size)(cusolverDnHandle_t, int m, int n, int k, const void *a, int lda,
                                   const void *tau, int *size);
    cusolverStatus_t (*ungqr)(cusolverDnHandle_t, int m, int n, int k, void *a, int lda,
                              const void *tau, void *work, int size, int *info);
    cusolverStatus_t (*potrf_size)(cusolverDnHandle_t, cublasFillMode_t, int n, void *a, int lda,
                                   int *size);
    cusolverStatus_t (*potrf)(cusolverDnHandle_t, cublasFillMode_t, int n, void *a, int lda,
                              void *work, int size, int *info);
};

struct Vendor {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    decltype(&cublasDestroy) destroy_blas;
    decltype(&cusolverDnDestroy) destroy_solver;
    TypedRoutines routines[LR_SCALAR_TYPES];
};

const char *load_vendor(lr_device *device);

template <class T>
constexpr linrail_scalar
    SCALAR_OF = IS_COMPLEX<T> ? (sizeof(T) == 16 ? LINRAIL_COMPLEX128 : LINRAIL_COMPLEX64)
                              : (sizeof(T) == 8 ? LINRAIL_FLOAT64 : LINRAIL_FLOAT32);

/* The loaded libraries for one type, with the device current. */
template <class T>
struct Libraries {
    CurrentGpu gpu;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    const TypedRoutines &call;

    explicit Libraries(lr_device *device)
        : gpu(device), blas(gpu->vendor->blas), solver(gpu->vendor->solver),
          call(gpu->vendor->routines[SCALAR_OF<T>]) {
    }
    /* Both libraries' statuses are 0 for success. */
    void check(int status, const char *routine) const {
        if (status != 0 && !gpu->vendor_failure[0])
            snprintf(gpu->vendor_failure, sizeof gpu->vendor_failure, "%s returned status %d",
                     routine, status);
    }
};

template <class T>
constexpr T ONE = 1;
template <class R>
constexpr Complex<R> ONE<Complex<R>> = {1, 0};
template <class T>
constexpr T ZERO = {};

inline int narrowed(int64_t size) {
    return static_cast<int>(size);
}

/* cuBLAS checks a pitch even where there is only one line. */
inline int pitch_of(const lr_dense &block) {
    return narrowed(lr_max(block.pitch, lr_line_length(&block)));
}
