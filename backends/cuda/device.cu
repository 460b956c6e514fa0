/* The plug-in's entry point, and what it finds of the device. */
#include <cstdio>
#include <new>

#include "runtime.cuh"

namespace {

constexpr int OLDEST_CAPABILITY = 75;

int attribute(cudaDeviceAttr which, int index) {
    int value = 0;
    cudaDeviceGetAttribute(&value, which, index);
    return value;
}

int capability(int index) {
    return 10 * attribute(cudaDevAttrComputeCapabilityMajor, index) +
           attribute(cudaDevAttrComputeCapabilityMinor, index);
}

/* The tensor cores of the cards that are made for float64 double its rate on sm_80 and sm_90. */
lr_device_rates nominal_rates(int index) {
    int version = capability(index);
    double cycles = 1e3 * attribute(cudaDevAttrClockRate, index) *
                    attribute(cudaDevAttrMultiProcessorCount, index);
    double single = cycles * (version <= 80 ? 128 : 256);
    int slowdown = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, index);
    double tensor_gain = version == 80 || version == 90 ? 2 : 1;
    double bandwidth = 2e3 * attribute(cudaDevAttrMemoryClockRate, index) *
                       attribute(cudaDevAttrGlobalMemoryBusWidth, index) / 8;
    return {tensor_gain * single / static_cast<double>(lr_max(slowdown, 1)), single, bandwidth};
}

int wrapped_index(int place) {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0 ? place % count : 0;
}

bool is_usable(int index, char *why_not, size_t capacity) {
    int driver = 0;
    int count = 0;
    cudaDriverGetVersion(&driver);
    cudaError_t status = cudaGetDeviceCount(&count);
    if (driver == 0)
        snprintf(why_not, capacity, "no NVIDIA driver is installed");
    else if (status == cudaErrorInsufficientDriver)
        snprintf(why_not, capacity,
                 "the driver is for CUDA %d.%d and this build for CUDA %d; update the driver",
                 driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    else if (status != cudaSuccess)
        snprintf(why_not, capacity, "%s", cudaGetErrorString(status));
    else if (index >= count)
        snprintf(why_not, capacity, "there is no cuda:%d; the last device is cuda:%d", index,
                 count - 1);
    else if (capability(index) < OLDEST_CAPABILITY)
        snprintf(why_not, capacity, "cuda:%d is an sm_%d card, and Linrail needs sm_%d or later",
                 index, capability(index), OLDEST_CAPABILITY);
    else
        return true;
    return false;
}

void describe(lr_device *device) {
    CurrentGpu gpu(device);
    cudaDeviceProp properties = {};
    int driver = 0;
    gpu->check(cudaGetDeviceProperties(&properties, gpu->index));
    gpu->check(cudaDriverGetVersion(&driver));
    snprintf(device->name, sizeof device->name, "cuda:%d", gpu->index);
    snprintf(device->description, sizeof device->description, "%s", properties.name);
    snprintf(device->libraries, sizeof device->libraries, "sm_%d, driver %d.%d, runtime %d.%d",
             capability(gpu->index), driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
             CUDART_VERSION % 1000 / 10);
    device->units = properties.multiProcessorCount;
    device->memory_bytes = static_cast<int64_t>(properties.totalGlobalMem);
    device->rates = nominal_rates(gpu->index);
    device->maps_pinned_memory =
        attribute(cudaDevAttrCanUseHostPointerForRegisteredMem, gpu->index);
    gpu->shared_bytes = static_cast<int>(properties.sharedMemPerBlockOptin);
}

/* Our own stream waits for the default stream, where a caller's data is most often made. */
void create_stream(lr_device *device, void *stream) {
    CurrentGpu gpu(device);
    gpu->stream = static_cast<cudaStream_t>(stream);
    if (!stream) {
        gpu->check(cudaStreamCreate(&gpu->stream));
        gpu->owns_stream = gpu->failure == cudaSuccess;
    }
    for (cudaEvent_t &event : gpu->marks)
        gpu->check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
}

/* Between set-ups the pool keeps a small share of the memory, and returns the rest. */
void create_pool(lr_device *device) {
    constexpr int KEPT_SHARE = 32;
    CurrentGpu gpu(device);
    if (!attribute(cudaDevAttrMemoryPoolsSupported, gpu->index))
        return;
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, gpu->index};
    uint64_t kept = device->memory_bytes / KEPT_SHARE;
    gpu->check(cudaMemPoolCreate(&gpu->pool, &properties));
    gpu->check(cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &kept));
}

/* Shows at once whether this build has code for the card. */
__global__ void do_nothing() {
}

/* Launches may overlap only if the code that runs was compiled to wait for the kernel before. */
void prepare_kernels(lr_device *device) {
    CurrentGpu gpu(device);
    cudaFuncAttributes attributes = {};
    gpu->check(cudaFuncGetAttributes(&attributes, do_nothing));
    gpu->overlaps_launches = attributes.ptxVersion >= 90;
    int *flag = nullptr;
    gpu->check(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
    gpu->gave_up = flag;
    if (flag)
        *flag = 0;
    launch(device, do_nothing, {1, 1});
}

/* The failure may be that of other CUDA code in the process. */
bool explains_loss(lr_device *device, char *why_not, size_t capacity) {
    const char *cause = CUDA_SERVICES.why_lost(device);
    if (cause)
        snprintf(why_not, capacity, "the GPU failed earlier: %s; %s", cause, LR_RESTART_ADVICE);
    return cause;
}

} // namespace

extern "C" bool linrail_plugin_open(int seam_version, char *why_not, size_t capacity, int index,
                                    void *stream, lr_device *device) {
    if (seam_version != LR_SEAM_VERSION) {
        snprintf(why_not, capacity,
                 "the plug-in has seam version %d and the library %d; install them together",
                 LR_SEAM_VERSION, seam_version);
        return false;
    }
    index = index < 0 ? wrapped_index(-1 - index) : index;
    if (explains_loss(device, why_not, capacity) || !is_usable(index, why_not, capacity))
        return false;
    Gpu *gpu = new (std::nothrow) Gpu();
    if (!gpu) {
        snprintf(why_not, capacity, "host memory ran out");
        return false;
    }
    gpu->index = index;
    device->state = gpu;
    device->services = &CUDA_SERVICES;
    describe(device);
    create_stream(device, stream);
    create_pool(device);
    prepare_kernels(device);
    if (const char *failure = CUDA_SERVICES.synchronize(device)) {
        if (!explains_loss(device, why_not, capacity))
            snprintf(why_not, capacity, "cuda:%d did not start: %s", index, failure);
        CUDA_SERVICES.close(device);
        return false;
    }
    install_vector_kernels(device);
    install_sparse_kernels(device);
    install_direct_kernels(device);
    install_triangular_kernels(device);
    install_integer_kernels(device);
    install_algebra_kernels(device);
    install_product_kernels(device);
    install_krylov_kernels(device);
    install_graph_programs(device);
    install_value_programs(device);
    install_dense_kernels(device);
    install_slab_programs(device);
    install_slab_kernels(device);
    install_pca_kernels(device);
    install_knn_kernels(device);
    return true;
}

static_assert(std::is_same_v<decltype(linrail_plugin_open), lr_plugin_open>);
