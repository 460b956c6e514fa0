/* A context's life: its options, and the opening and closing of its devices. */
#include "backend/devices.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/staging.h"
#include "base/arguments.h"
#include "base/machine.h"

enum {
    MOST_THREADS = 1024
};

typedef struct context_with_devices {
    linrail_context context;
    lr_devices devices;
} context_with_devices;

static linrail_status import_options(linrail_context *context,
                                     const linrail_context_options *theirs) {
    const char *name = "options";
    linrail_context_options ours;
    LR_TRY(lr_import_struct(context, name, theirs, &ours, sizeof ours));
    LR_TRY(lr_check_range(context, name, "device", ours.device, LINRAIL_DEVICE_CUDA));
    LR_TRY(lr_check_range(context, name, "device_index", ours.device_index, INT32_MAX));
    LR_TRY(lr_check_range(context, name, "threads", ours.threads, MOST_THREADS));
    LR_TRY(lr_check_range(context, name, "memory_limit", ours.memory_limit, INT64_MAX));
    LR_TRY(
        lr_check_range(context, name, "device_memory_limit", ours.device_memory_limit, INT64_MAX));
    context->options = ours;
    return LINRAIL_OK;
}

linrail_status linrail_context_create(const linrail_context_options *options,
                                      linrail_context **created) {
    if (!created)
        return LINRAIL_INVALID_INPUT;
    context_with_devices *whole = calloc(1, sizeof *whole);
    linrail_context *context = (linrail_context *)whole;
    *created = context;
    if (!whole)
        return LINRAIL_OUT_OF_MEMORY;
    context->devices = &whole->devices;
    context->created_seconds = lr_seconds();
    linrail_status status = import_options(context, options);
    if (context->options.threads == 0)
        context->options.threads = lr_machine_cores();
    int64_t limit = context->options.memory_limit;
    context->host_memory.name = "host";
    context->host_memory.limit = limit > 0 ? limit : lr_machine_free_memory();
    context->device_memory.name = "GPU";
    lr_cpu_open(context, lr_cpu(context));
    lr_device *gpu = NULL;
    return context->options.device == LINRAIL_DEVICE_CUDA ? lr_require_gpu(context, &gpu) : status;
}

void linrail_context_destroy(linrail_context *context) {
    if (!context)
        return;
    lr_device *gpu = &context->devices->gpu;
    if (lr_gpu_is_ours(context)) {
        lr_staging_close(gpu);
        gpu->services->close(gpu);
    }
    free(context);
}

static bool notice_loss(linrail_context *context) {
    lr_devices *devices = context->devices;
    lr_device *gpu = &devices->gpu;
    const char *cause = lr_gpu_is_ours(context) ? gpu->services->why_lost(gpu) : NULL;
    if (cause)
        snprintf(devices->why_no_gpu, sizeof devices->why_no_gpu, "%s failed: %s; %s", gpu->name,
                 cause, LR_RESTART_ADVICE);
    devices->gpu_is_lost = cause != NULL;
    return devices->gpu_is_lost;
}

linrail_status lr_check_gpu(lr_device *gpu) {
    linrail_context *context = gpu->context;
    if (!notice_loss(context))
        return LINRAIL_OK;
    return LR_FAIL(context, LINRAIL_DEVICE_ERROR, "%s", context->devices->why_no_gpu);
}

linrail_status lr_require_gpu(linrail_context *context, lr_device **gpu) {
    *gpu = lr_try_gpu(context);
    if (*gpu)
        return LINRAIL_OK;
    LR_TRY(lr_failure(context));
    return LR_FAIL(context, LINRAIL_DEVICE_UNAVAILABLE, "CUDA is unavailable: %s",
                   context->devices->why_no_gpu);
}

linrail_status linrail_context_device_info(linrail_context *context, linrail_device_kind kind,
                                           linrail_device_info *info) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    lr_enter_call(context, NULL);
    lr_device *device = lr_cpu(context);
    if (kind == LINRAIL_DEVICE_CUDA)
        LR_TRY(lr_require_gpu(context, &device));
    else if (kind != LINRAIL_DEVICE_CPU)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "ask for LINRAIL_DEVICE_CPU or LINRAIL_DEVICE_CUDA");
    linrail_device_info ours = {.name = device->name,
                                .description = device->description,
                                .libraries = device->libraries,
                                .units = device->units,
                                .memory_bytes = device->memory_bytes,
                                .free_bytes = device->services->free_bytes(device),
                                .double_flops = device->rates.double_flops,
                                .single_flops = device->rates.single_flops,
                                .bytes_per_second = device->rates.bytes_per_second};
    if (!lr_export_struct(info, &ours, sizeof ours))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "info is NULL or has no struct_size");
    return LINRAIL_OK;
}

linrail_status lr_device_holding(linrail_context *context, const char *name, const void *array,
                                 linrail_memory memory, lr_device **holder) {
    *holder = lr_cpu(context);
    bool said_on_gpu = memory == LINRAIL_MEMORY_DEVICE;
    if (said_on_gpu)
        LR_TRY(lr_require_gpu(context, holder));
    lr_device *gpu = &context->devices->gpu;
    if (!array || !lr_gpu_is_usable(context))
        return LINRAIL_OK;
    lr_residence residence = gpu->services->locate(gpu, array);
    if (residence == LR_ON_BOTH || residence == (said_on_gpu ? LR_ON_DEVICE : LR_ON_HOST))
        return LINRAIL_OK;
    LR_TRY(lr_check_gpu(gpu));
    if (!said_on_gpu)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%s is marked as host memory, but lies on a GPU", name);
    return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                   "%s is marked as device memory, but does not lie on %s", name, gpu->name);
}

linrail_status lr_synchronize(lr_device *device) {
    const char *failure = device->services->synchronize(device);
    if (failure && lr_check_gpu(device) == LINRAIL_OK)
        lr_record_failure(device->context, LINRAIL_DEVICE_ERROR, "%s failed: %s", device->name,
                          failure);
    return lr_failure(device->context);
}

linrail_status lr_enter_call(linrail_context *context, lr_device *device) {
    lr_clear_failure(context);
    notice_loss(context);
    return device && !device->is_host ? lr_require_gpu(context, &device) : LINRAIL_OK;
}
