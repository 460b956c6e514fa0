/* The device's services: memory, copies, waiting, recordings and timers. */
#include <atomic>
#include <cstring>
#include <new>
#include <utility>

#include "captures.cuh"
#include "runtime.cuh"

std::shared_mutex capture_lock;

namespace {

/* After these, CUDA's reference says, the process must be started again. It is silent on the first
 * two, but memory that is known to be corrupt is not to be computed with. */
bool is_sticky(cudaError_t status) {
    switch (status) {
    case cudaErrorECCUncorrectable:
    case cudaErrorNvlinkUncorrectable:
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorMpsClientTerminated:
    case cudaErrorExternalDevice:
#if CUDART_VERSION >= 12080
    case cudaErrorContained:
    case cudaErrorTensorMemoryLeak:
#endif
        return true;
    default:
        return false;
    }
}

/* It belongs to the process, as the CUDA context that it ruins does. */
std::atomic<cudaError_t> sticky_failure{cudaSuccess};

cudaError_t noted(cudaError_t status) {
    cudaError_t none = cudaSuccess;
    if (is_sticky(status))
        sticky_failure.compare_exchange_strong(none, status);
    return status;
}

/* Also serves a device that has not been opened. */
const char *why_lost(lr_device *device) {
    if (const Gpu *gpu = static_cast<Gpu *>(device->state))
        noted(gpu->failure);
    cudaError_t status = sticky_failure;
    return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

void close_device(lr_device *device) {
    release_vendor(device);
    {
        CurrentGpu gpu(device);
        for (cudaEvent_t mark : gpu->marks)
            if (mark)
                cudaEventDestroy(mark);
        if (gpu->pool)
            cudaMemPoolDestroy(gpu->pool);
        if (gpu->gave_up)
            cudaFreeHost(const_cast<int *>(gpu->gave_up));
        for (cudaStream_t lane : gpu->copy_lanes)
            if (lane)
                cudaStreamDestroy(lane);
        if (gpu->other_stream)
            cudaStreamDestroy(gpu->other_stream);
        if (gpu->owns_stream)
            cudaStreamDestroy(gpu->stream);
    }
    delete static_cast<Gpu *>(device->state);
    device->state = nullptr;
}

int64_t free_bytes(lr_device *device) {
    CurrentGpu gpu(device);
    size_t available = 0;
    size_t total = 0;
    gpu->check(cudaMemGetInfo(&available, &total));
    return static_cast<int64_t>(available);
}

void zero(lr_device *device, void *memory, size_t bytes) {
    CurrentGpu gpu(device);
    gpu->check(cudaMemsetAsync(memory, 0, bytes, gpu->stream));
}

void copy(lr_device *device, void *to, const void *from, size_t bytes) {
    CurrentGpu gpu(device);
    gpu->check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu->stream));
}

const char *synchronize(lr_device *device) {
    CurrentGpu gpu(device);
    gpu->check(noted(cudaStreamSynchronize(gpu->stream)));
    for (cudaStream_t lane : gpu->copy_lanes)
        if (lane && gpu->has_copied)
            gpu->check(noted(cudaStreamSynchronize(lane)));
    gpu->has_copied = false;
    if (const char *cause = why_lost(device))
        return cause;
    memcpy(gpu->reported_failure, gpu->vendor_failure, sizeof gpu->vendor_failure);
    gpu->vendor_failure[0] = '\0';
    cudaError_t failure = gpu->failure;
    gpu->failure = cudaSuccess;
    if (failure != cudaSuccess) {
        cudaGetLastError(); // or the thread's next launch would report it again
        return cudaGetErrorString(failure);
    }
    if (gpu->reported_failure[0])
        return gpu->reported_failure;
    if (!gpu->gave_up || !*gpu->gave_up)
        return nullptr;
    *gpu->gave_up = 0;
    return "a row waited in vain for another; was Linrail's memory overwritten?";
}

/* A failed allocation must not be taken for the failure of the next launch. */
void *unless_failed(cudaError_t status, void *memory) {
    if (noted(status) == cudaSuccess)
        return memory;
    cudaGetLastError();
    return nullptr;
}

void *allocate(lr_device *device, size_t bytes) {
    CurrentGpu gpu(device);
    void *memory = nullptr;
    cudaError_t status = cudaMalloc(&memory, bytes);
    if (status != cudaSuccess && gpu->pool) {
        cudaGetLastError();
        gpu->check(cudaStreamSynchronize(gpu->stream));
        gpu->check(cudaMemPoolTrimTo(gpu->pool, 0));
        status = cudaMalloc(&memory, bytes);
    }
    return unless_failed(status, memory);
}

void release(lr_device *device, void *memory) {
    CurrentGpu gpu(device);
    gpu->check(cudaFree(memory));
}

void *allocate_pinned(lr_device *device, size_t bytes) {
    CurrentGpu gpu(device);
    void *memory = nullptr;
    cudaError_t status = cudaMallocHost(&memory, bytes);
    return unless_failed(status, memory);
}

void release_pinned(lr_device *device, void *memory) {
    CurrentGpu gpu(device);
    gpu->check(cudaFreeHost(memory));
}

bool pin(lr_device *device, void *memory, size_t bytes) {
    CurrentGpu gpu(device);
    return unless_failed(cudaHostRegister(memory, bytes, cudaHostRegisterDefault), memory);
}

void unpin(lr_device *device, void *memory) {
    CurrentGpu gpu(device);
    gpu->check(cudaHostUnregister(memory));
}

lr_residence locate(lr_device *device, const void *memory) {
    CurrentGpu gpu(device);
    cudaPointerAttributes attributes = {};
    gpu->check(cudaPointerGetAttributes(&attributes, memory));
    if (attributes.type == cudaMemoryTypeManaged)
        return LR_ON_BOTH;
    if (attributes.type != cudaMemoryTypeDevice)
        return LR_ON_HOST;
    return attributes.device == gpu->index ? LR_ON_DEVICE : LR_ON_OTHER_DEVICE;
}

cudaStream_t stream_of(const CurrentGpu &gpu, lr_lane lane) {
    if (lane == LR_WORK_LANE)
        return gpu->stream;
    if (!gpu->copy_lanes[lane])
        gpu->check(cudaStreamCreateWithFlags(&gpu->copy_lanes[lane], cudaStreamNonBlocking));
    return gpu->copy_lanes[lane];
}

void mark(lr_device *device, lr_lane lane, int slot) {
    CurrentGpu gpu(device);
    gpu->check(cudaEventRecord(gpu->marks[slot], stream_of(gpu, lane)));
}

void follow(lr_device *device, lr_lane lane, lr_lane leader) {
    CurrentGpu gpu(device);
    mark(device, leader, LR_MARKS);
    gpu->check(cudaStreamWaitEvent(stream_of(gpu, lane), gpu->marks[LR_MARKS]));
}

bool is_pinned(lr_device *device, const void *memory) {
    CurrentGpu gpu(device);
    cudaPointerAttributes attributes = {};
    gpu->check(cudaPointerGetAttributes(&attributes, memory));
    return attributes.type == cudaMemoryTypeHost;
}

/* A strided copy takes no pitch beyond 31 bits. */
void copy_lines(lr_device *device, lr_lane lane, const lr_lines_copy *lines) {
    CurrentGpu gpu(device);
    cudaStream_t own = stream_of(gpu, lane);
    gpu->has_copied = true;
    bool is_packed = lines->to_pitch == lines->line_bytes && lines->from_pitch == lines->line_bytes;
    if (!is_packed && lines->lines > 1 && lr_max(lines->to_pitch, lines->from_pitch) < INT32_MAX) {
        gpu->check(cudaMemcpy2DAsync(lines->to, lines->to_pitch, lines->from, lines->from_pitch,
                                     lines->line_bytes, lines->lines, cudaMemcpyDefault, own));
        return;
    }
    int64_t together = is_packed ? lines->lines : 1;
    for (int64_t line = 0; line < lines->lines; line += together)
        gpu->check(cudaMemcpyAsync(lines->to + line * lines->to_pitch,
                                   lines->from + line * lines->from_pitch,
                                   together * lines->line_bytes, cudaMemcpyDefault, own));
}

void await_mark(lr_device *device, int slot) {
    CurrentGpu gpu(device);
    gpu->check(cudaEventSynchronize(gpu->marks[slot]));
}

void *borrow(lr_device *device, size_t bytes) {
    CurrentGpu gpu(device);
    if (!gpu->pool)
        return allocate(device, bytes);
    void *memory = nullptr;
    cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, gpu->pool, gpu->stream);
    return unless_failed(status, memory);
}

void give_back(lr_device *device, void *memory) {
    CurrentGpu gpu(device);
    gpu->check(gpu->pool ? cudaFreeAsync(memory, gpu->stream) : cudaFree(memory));
}

void *stream(lr_device *device) {
    return static_cast<Gpu *>(device->state)->stream;
}

/* Recording takes a stream of its own. The caller's might be the default one, which cannot be
 * captured, or one that the default stream of their other threads waits for. */
void begin_recording(lr_device *device) {
    CurrentGpu gpu(device);
    if (!gpu->other_stream)
        gpu->check(cudaStreamCreateWithFlags(&gpu->other_stream, cudaStreamNonBlocking));
    std::swap(gpu->stream, gpu->other_stream);
    capture_lock.lock_shared();
    gpu->check(cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeRelaxed));
    gpu->failure_before_capture = gpu->failure; // if it did not begin, the kernels do run
}

/* The caller's threads can still spoil a capture. Nothing in it has run, so its errors are dropped
 * with it. */
void *end_recording(lr_device *device) {
    CurrentGpu gpu(device);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t recording = nullptr;
    gpu->check(cudaStreamEndCapture(gpu->stream, &graph));
    capture_lock.unlock_shared();
    std::swap(gpu->stream, gpu->other_stream);
    if (!graph) {
        noted(gpu->failure);
        cudaGetLastError();
        gpu->failure = gpu->failure_before_capture;
        return nullptr;
    }
    cudaError_t status = cudaGraphInstantiateWithFlags(&recording, graph, 0);
    gpu->check(cudaGraphDestroy(graph));
    return unless_failed(status, recording);
}

void replay(lr_device *device, void *recording) {
    CurrentGpu gpu(device);
    gpu->check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(recording), gpu->stream));
}

void release_recording(lr_device *device, void *recording) {
    CurrentGpu gpu(device);
    gpu->check(cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(recording)));
}

struct Timer {
    cudaEvent_t events[2];
};

void *create_timer(lr_device *device) {
    CurrentGpu gpu(device);
    Timer *timer = new (std::nothrow) Timer();
    if (!timer)
        return nullptr;
    for (cudaEvent_t &event : timer->events)
        gpu->check(cudaEventCreate(&event));
    return timer;
}

void press_timer(lr_device *device, void *timer, bool stops) {
    CurrentGpu gpu(device);

    gpu->check(cudaEventRecord(static_cast<Timer *>(timer)->events[stops], gpu->stream));
}

/* Events that the caller captured in a graph of their own have no time. */
double timer_seconds(lr_device *device, void *timer) {
    CurrentGpu gpu(device);
    const cudaEvent_t *events = static_cast<Timer *>(timer)->events;
    float milliseconds = 0;
    cudaError_t status = cudaEventElapsedTime(&milliseconds, events[0], events[1]);
    return unless_failed(status, timer) ? milliseconds / 1e3 : 0;
}

void release_timer(lr_device *device, void *timer) {
    CurrentGpu gpu(device);
    for (cudaEvent_t event : static_cast<Timer *>(timer)->events)
        if (event)
            cudaEventDestroy(event);
    delete static_cast<Timer *>(timer);
}

} // namespace

const lr_device_services CUDA_SERVICES = {close_device,
                                          free_bytes,
                                          zero,
                                          copy,
                                          synchronize,
                                          allocate,
                                          release,
                                          allocate_pinned,
                                          release_pinned,
                                          locate,
                                          mark,
                                          await_mark,
                                          borrow,
                                          give_back,
                                          stream,
                                          begin_recording,
                                          end_recording,
                                          replay,
                                          release_recording,
                                          create_timer,
                                          press_timer,
                                          timer_seconds,
                                          release_timer,
                                          is_pinned,
                                          copy_lines,
                                          follow,
                                          pin,
                                          unpin,
                                          why_lost};
