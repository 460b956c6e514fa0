#include "backend/staging.h"

#include <string.h>

#include "backend/devices.h"
#include "base/integers.h"

enum {
    SLOT_BYTES = 4 << 20,
    RING_BYTES = LR_STAGING_SLOTS * SLOT_BYTES,
    BYTES_PER_THREAD = 256 << 10
};

linrail_status lr_staging_open(lr_device *gpu) {
    gpu->context->devices->staging_ring = lr_take_pinned(gpu, RING_BYTES);
    return gpu->context->devices->staging_ring ? LINRAIL_OK : LINRAIL_OUT_OF_MEMORY;
}

void lr_staging_close(lr_device *gpu) {
    lr_return_pinned(gpu, gpu->context->devices->staging_ring, RING_BYTES);
    lr_courier_close(gpu);
}

static void copy_on_host(const linrail_context *context, char *to, const char *from,
                         int64_t bytes) {
    int64_t pieces = lr_divide_up(bytes, BYTES_PER_THREAD);
#pragma omp parallel for num_threads(lr_threads_for(context, pieces, 1))
    for (int64_t piece = 0; piece < pieces; piece++) {
        int64_t start = piece * BYTES_PER_THREAD;
        memcpy(to + start, from + start, (size_t)lr_min(BYTES_PER_THREAD, bytes - start));
    }
}

static char *slot_memory(const lr_device *gpu, int slot) {
    return gpu->context->devices->staging_ring + (size_t)slot * SLOT_BYTES;
}

static void upload(lr_device *gpu, char *to, const char *from, int64_t bytes) {
    lr_devices *devices = gpu->context->devices;
    for (int64_t start = 0; start < bytes; start += SLOT_BYTES) {
        int64_t length = lr_min(SLOT_BYTES, bytes - start);
        int slot = devices->next_staging_slot;
        devices->next_staging_slot = (slot + 1) % LR_STAGING_SLOTS;
        gpu->services->await_mark(gpu, slot);
        copy_on_host(gpu->context, slot_memory(gpu, slot), from + start, length);
        gpu->services->copy(gpu, to + start, slot_memory(gpu, slot), (size_t)length);
        gpu->services->mark(gpu, LR_WORK_LANE, slot);
    }
    gpu->context->bytes_to_device += bytes;
}

/* The device runs copies in order, so it cannot overwrite a slot that an upload still needs. */
static void download(lr_device *gpu, char *to, const char *from, int64_t bytes) {
    int64_t pieces = lr_divide_up(bytes, SLOT_BYTES);
    int64_t requested = 0;
    for (int64_t piece = 0; piece < pieces; piece++) {
        for (; requested < lr_min(pieces, piece + LR_STAGING_SLOTS); requested++) {
            int slot = (int)(requested % LR_STAGING_SLOTS);
            int64_t start = requested * SLOT_BYTES;
            gpu->services->copy(gpu, slot_memory(gpu, slot), from + start,
                                (size_t)lr_min(SLOT_BYTES, bytes - start));
            gpu->services->mark(gpu, LR_WORK_LANE, slot);
        }
        int slot = (int)(piece % LR_STAGING_SLOTS);
        int64_t start = piece * SLOT_BYTES;
        gpu->services->await_mark(gpu, slot);
        copy_on_host(gpu->context, to + start, slot_memory(gpu, slot),
                     lr_min(SLOT_BYTES, bytes - start));
    }
    gpu->context->bytes_to_host += bytes;
}

void lr_copy(lr_device *target, void *to, lr_device *source, const void *from, int64_t bytes) {
    if (bytes == 0)
        return;
    if (target->is_host && source->is_host)
        copy_on_host(target->context, to, from, bytes);
    else if (source->is_host)
        upload(target, to, from, bytes);
    else if (target->is_host)
        download(source, to, from, bytes);
    else
        target->services->copy(target, to, from, (size_t)bytes);
}

linrail_status lr_fetch(lr_device *device, void *to, const void *from, int64_t bytes) {
    lr_copy(lr_cpu(device->context), to, device, from, bytes);
    return lr_synchronize(device);
}
