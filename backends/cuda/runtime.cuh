/* The plug-in's view of the seam, and how it launches kernels. */
#pragma once

#include <cstdio>
#include <cuda_runtime.h>

#define LR_INLINE static __host__ __device__ inline

#include "backend/direct_kernels.h"
#include "backend/row_programs.h"
#include "scalar.cuh"

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;

struct Gpu {
    int index;
    int shared_bytes; // the most that a block may have
    cudaStream_t stream;
    bool owns_stream;
    bool overlaps_launches;
    bool has_copied;                   // on a lane of its own, since the last synchronization
    cudaEvent_t marks[LR_MARKS + 1];   // the last is for `follow`
    cudaStream_t copy_lanes[LR_LANES]; // made on first need; the first stays NULL
    cudaMemPool_t pool;                // NULL where the card has none
    cudaStream_t other_stream;         // changes places with `stream` while recording
    volatile int *gave_up;             // in host memory; set by a kernel that waited too long
    cudaError_t failure;               // the first since the last synchronization
    cudaError_t failure_before_capture;
    struct Vendor *vendor;
    char why_no_vendor[LR_DEVICE_TEXT_CAPACITY];
    char vendor_failure[64];
    char reported_failure[64];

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

/* Enough blocks to fill the GPU, for a kernel that strides through its items. */
inline Grid striding_grid(const lr_device *device, int64_t blocks, int threads) {
    constexpr int BLOCKS_PER_UNIT = 32;
    return {lr_min(blocks, BLOCKS_PER_UNIT * device->units), threads};
}

__device__ inline int64_t global_thread() {
    return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

/* Reading first spares most atomics. */
__device__ inline void raise_fault(int64_t *fault, int64_t value) {
    if (value > __ldcg(fault))
        atomicMax(reinterpret_cast<long long *>(fault), value);
}

/* The limit belongs to the process, so it only ever goes to the most: another thread may be about
 * to launch the kernel too. */
template <class Kernel>
void allow_shared_memory(const CurrentGpu &gpu, Kernel kernel, int bytes) {
    cudaFuncAttributes attributes = {};
    gpu->check(cudaFuncGetAttributes(&attributes, kernel));
    int most = gpu->shared_bytes - static_cast<int>(attributes.sharedSizeBytes);
    if (attributes.maxDynamicSharedSizeBytes < bytes)
        gpu->check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
}

template <class... Parameters, class... Arguments>
void launch(lr_device *device, void (*kernel)(Parameters...), Grid grid, Arguments... arguments) {
    if (grid.blocks == 0)
        return;
    CurrentGpu gpu(device);
    if (grid.shared_bytes > 0)
        allow_shared_memory(gpu, kernel, grid.shared_bytes);
    kernel<<<static_cast<unsigned>(grid.blocks), grid.threads, grid.shared_bytes, gpu->stream>>>(
        arguments...);
    gpu->check(cudaGetLastError());
}

/* The first call in a kernel of launch_early. It lets the next kernel take its places on the GPU,
 * and waits until the one before has ended. */
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Hides most of the gap between two short kernels, on the cards that can. */
template <class... Parameters, class... Arguments>
void launch_early(lr_device *device, void (*kernel)(Parameters...), Grid grid,
                  Arguments... arguments) {
    if (grid.blocks == 0)
        return;
    CurrentGpu gpu(device);
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t configuration = {dim3(static_cast<unsigned>(grid.blocks)),
                                        dim3(grid.threads),
                                        static_cast<size_t>(grid.shared_bytes),
                                        gpu->stream,
                                        &overlap,
                                        gpu->overlaps_launches};
    gpu->check(cudaLaunchKernelEx(&configuration, kernel, arguments...));
}

/* Calls `launch_for(lanes)` with a std::integral_constant for a power of two up to the warp. */
template <int LANES = 1, class Launch>
void with_lanes(int lanes, Launch launch_for) {
    if constexpr (LANES < WARP) {
        if (lanes > LANES)
            return with_lanes<2 * LANES>(lanes, launch_for);
    }
    launch_for(std::integral_constant<int, LANES>());
}

/* The least power of two, up to the warp, of lanes that take at most `share` items each. */
inline int lanes_for(int64_t items, int64_t share) {
    int lanes = 1;
    while (lanes < WARP && lanes * share < items)
        lanes *= 2;
    return lanes;
}

/* Calls `install(scalar, T())` for each scalar type. */
template <class Install>
void for_each_scalar(Install install) {
    install(LINRAIL_FLOAT64, double());
    install(LINRAIL_FLOAT32, float());
    install(LINRAIL_COMPLEX128, Complex<double>());
    install(LINRAIL_COMPLEX64, Complex<float>());
}

extern const lr_device_services CUDA_SERVICES;

/* Each fills in an area's tables. */
void install_vector_kernels(lr_device *device);
void install_sparse_kernels(lr_device *device);
void install_direct_kernels(lr_device *device);
void install_triangular_kernels(lr_device *device);
void install_integer_kernels(lr_device *device);
void install_algebra_kernels(lr_device *device);
void install_product_kernels(lr_device *device);
void install_krylov_kernels(lr_device *device);
void install_graph_programs(lr_device *device);
void install_value_programs(lr_device *device);
void install_dense_kernels(lr_device *device);
void install_slab_programs(lr_device *device);
void install_slab_kernels(lr_device *device);
void install_pca_kernels(lr_device *device);
void install_knn_kernels(lr_device *device);

void release_vendor(lr_device *device);

/* Kernels that belong to another file's table. */
void rank_rows(lr_device *device, const lr_ranking_job *job);
int64_t multiplication_bytes(lr_device *device, const lr_multiplication *job, size_t value_size);
void count_product(lr_device *device, const lr_multiplication *job);
