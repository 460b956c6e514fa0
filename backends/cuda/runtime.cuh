/* The plug-in's view of the seam, and how it launches kernels. */
#pragma once

#include <cuda_runtime.h>

#define LR_INLINE static __host__ __device__ inline

#include "backend/direct_kernels.h"
#include "backend/triangular_kernels.h"
#include "backend/vector_kernels.h"
#include "scalar.cuh"

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;

struct Gpu {
    int index;
    int shared_bytes; // the most that a block may have
    cudaStream_t stream;
    bool owns_stream;
    cudaEvent_t marks[LR_STAGING_SLOTS];
    cudaError_t failure; // the first since the last synchronization

    void check(cudaError_t status) {
        if (failure == cudaSuccess)
            failure = status;
    }
};

/* Makes the device current, and afterwards gives the caller's thread its own device back. */
class CurrentGpu {
  public:
    explicit CurrentGpu(lr_device *device) : gpu(static_cast<Gpu *>(device->state)) {
        gpu->check(cudaGetDevice(&callers_index));
        if (callers_index != gpu->index)
            gpu->check(cudaSetDevice(gpu->index));
    }
    CurrentGpu(const CurrentGpu &) = delete;
    ~CurrentGpu() {
        if (callers_index != gpu->index)
            cudaSetDevice(callers_index);
    }
    Gpu *operator->() const {
        return gpu;
    }

  private:
    Gpu *gpu;
    int callers_index = 0;
};

struct Grid {
    int64_t blocks;
    int threads;
    int shared_bytes = 0;
};

inline Grid grid_of_threads(int64_t threads) {
    constexpr int BLOCK = 256;
    return {lr_divide_up(threads, BLOCK), BLOCK};
}

__device__ inline int64_t global_thread() {
    return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

template <class... Parameters, class... Arguments>
void launch(lr_device *device, void (*kernel)(Parameters...), Grid grid, Arguments... arguments) {
    if (grid.blocks == 0)
        return;
    CurrentGpu gpu(device);
    if (grid.shared_bytes > 0)
        gpu->check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        grid.shared_bytes));
    kernel<<<static_cast<unsigned>(grid.blocks), grid.threads, grid.shared_bytes, gpu->stream>>>(
        arguments...);
    gpu->check(cudaGetLastError());
}

/* Calls `install(scalar, T())` for each scalar type. */
template <class Install>
void for_each_scalar(Install install) {
    install(LINRAIL_FLOAT64, double());
    install(LINRAIL_FLOAT32, float());
    install(LINRAIL_COMPLEX128, Complex<double>());
    install(LINRAIL_COMPLEX64, Complex<float>());
}

/* Each fills in an area's tables. */
void install_vector_kernels(lr_device *device);
void install_sparse_kernels(lr_device *device);
void install_direct_kernels(lr_device *device);
void install_triangular_kernels(lr_device *device);
