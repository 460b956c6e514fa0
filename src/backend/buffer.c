/* Counted allocations on either device. */
#include "backend/devices.h"
#include "backend/staging.h"
#include "base/integers.h"

enum {
    ARENA_ALIGNMENT = 256
};

lr_account *lr_device_account(lr_device *device) {
    return device->is_host ? &device->context->host_memory : &device->context->device_memory;
}

static char *allocate_on_gpu(lr_device *gpu, int64_t bytes, const char *purpose) {
    lr_account *account = lr_device_account(gpu);
    if (lr_account_charge(gpu->context, account, bytes) != LINRAIL_OK)
        return NULL;
    char *memory = gpu->services->allocate(gpu, (size_t)bytes);
    if (memory)
        return memory;
    lr_account_refund(account, bytes);
    if (lr_check_gpu(gpu) == LINRAIL_OK)
        lr_record_failure(gpu->context, LINRAIL_OUT_OF_MEMORY,
                          "%s needs %s of GPU memory, but %s has only %s free", purpose,
                          lr_size_text(bytes).text, gpu->name,
                          lr_size_text(gpu->services->free_bytes(gpu)).text);
    return NULL;
}

linrail_status lr_buffer_reserve(lr_buffer *buffer, lr_device *device, int64_t bytes,
                                 const char *purpose) {
    bytes = lr_max(bytes, 1);
    if (buffer->device == device && buffer->bytes >= bytes)
        return LINRAIL_OK;
    lr_buffer_release(buffer);
    LR_TRY(lr_account_check(device->context, lr_device_account(device), bytes, purpose));
    char *memory = device->is_host ? lr_allocate(device->context, bytes, 1)
                                   : allocate_on_gpu(device, bytes, purpose);
    if (!memory)
        return lr_refusal(device->context);
    *buffer = (lr_buffer){.device = device, .memory = memory, .bytes = bytes};
    return LINRAIL_OK;
}

void lr_buffer_release(lr_buffer *buffer) {
    lr_device *device = buffer->device;
    if (device && device->is_host) {
        lr_free(device->context, buffer->memory);
    } else if (device && lr_gpu_is_ours(device->context)) {
        device->services->release(device, buffer->memory);
        lr_account_refund(lr_device_account(device), buffer->bytes);
    }
    *buffer = (lr_buffer){0};
}

void *lr_arena_take(lr_arena *arena, int64_t count, size_t size) {
    const int64_t beyond_any_machine = INT64_MAX / 4; /* sizes saturate here */
    char *array = arena->memory ? arena->memory + arena->bytes : NULL;
    int64_t bytes = lr_min(count, beyond_any_machine / (int64_t)size) * (int64_t)size;
    arena->bytes = lr_min(beyond_any_machine, arena->bytes + lr_round_up(bytes, ARENA_ALIGNMENT));
    return array;
}

const void *lr_arena_share(lr_arena *arena, const void *array, int64_t count, size_t size) {
    lr_device *device = arena->device;
    if (device->is_host)
        return array;
    void *copy = lr_arena_take(arena, count, size);
    if (copy)
        lr_copy(device, copy, lr_cpu(device->context), array, count * (int64_t)size);
    return copy;
}
