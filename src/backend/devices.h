/* A context's devices, and their memory. */
#ifndef LR_BACKEND_DEVICES_H
#define LR_BACKEND_DEVICES_H

#include <sys/types.h>

#include "backend/courier.h"
#include "base/context.h"

typedef struct lr_devices {
    lr_device cpu;
    lr_device gpu;
    bool gpu_tried;
    bool gpu_is_open;
    bool gpu_is_lost; /* as last seen at the start of a call, or by a call that failed for it */
    pid_t gpu_process;
    char why_no_gpu[LR_MESSAGE_CAPACITY / 2];
    char *staging_ring; /* pinned; LR_STAGING_SLOTS slots */
    int next_staging_slot;
    lr_courier courier;
    bool has_dense_libraries;
    double blas_share_of_peak;
} lr_devices;

/* Fills in the CPU back end, which is part of the core library. */
void lr_cpu_open(linrail_context *context, lr_device *device);

static inline lr_device *lr_cpu(linrail_context *context) {
    return &context->devices->cpu;
}

/* The GPU, started on first need; or NULL, with the reason in `why_no_gpu`. */
lr_device *lr_try_gpu(linrail_context *context);

/* The same, with a missing GPU as a failure. */
linrail_status lr_require_gpu(linrail_context *context, lr_device **gpu);

/* Whether the GPU is started, and by this process: CUDA does not survive a fork. What was taken
 * from such a GPU is given back, even if it is lost. */
bool lr_gpu_is_ours(const linrail_context *context);

/* The same, and no failure has been seen to end its use. */
bool lr_gpu_is_usable(const linrail_context *context);

/* Fails if the GPU is lost. It then refuses every request, so this comes before blaming one. */
linrail_status lr_check_gpu(lr_device *gpu);

/* The status of a request for memory that has just failed. */
static inline linrail_status lr_refusal(const linrail_context *context) {
    return lr_failure(context) == LINRAIL_DEVICE_ERROR ? LINRAIL_DEVICE_ERROR
                                                       : LINRAIL_OUT_OF_MEMORY;
}

/* The device that holds a caller's array, checked against what the caller said of it. */
linrail_status lr_device_holding(linrail_context *context, const char *name, const void *array,
                                 linrail_memory memory, lr_device **holder);

/* Waits for the device, and returns any failure of its work or of the running call. */
linrail_status lr_synchronize(lr_device *device);

/* Starts a public call on a plan, whose device may be NULL yet. */
linrail_status lr_enter_call(linrail_context *context, lr_device *device);

lr_account *lr_device_account(lr_device *device);

/* Pinned host memory, charged to the host. A failure is recorded, and gives NULL. */
void *lr_take_pinned(lr_device *gpu, int64_t bytes);
void lr_return_pinned(lr_device *gpu, void *memory, int64_t bytes);

/* One allocation on a device. */
typedef struct lr_buffer {
    lr_device *device;
    char *memory;
    int64_t bytes;
} lr_buffer;

/* Makes the buffer hold at least `bytes`. Growing it loses its contents. */
linrail_status lr_buffer_reserve(lr_buffer *buffer, lr_device *device, int64_t bytes,
                                 const char *purpose);
void lr_buffer_release(lr_buffer *buffer);

/* Lays arrays out in one buffer. A first pass with no memory measures what a second one fills. */
typedef struct lr_arena {
    lr_device *device;
    char *memory;
    int64_t bytes;
} lr_arena;

void *lr_arena_take(lr_arena *arena, int64_t count, size_t size);

/* A host array as the device sees it: itself on the host, and otherwise a copy. */
const void *lr_arena_share(lr_arena *arena, const void *array, int64_t count, size_t size);

#define LR_SHARE(arena, array, count) lr_arena_share(arena, array, count, sizeof *(array))
#define LR_TAKE(arena, type, count) ((type *)lr_arena_take(arena, count, sizeof(type)))

#endif
