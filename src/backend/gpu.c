/* Starts the GPU through its plug-in, on first need. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "backend/devices.h"
#include "backend/staging.h"
#include "base/plugin.h"

static lr_plugin_open *load_plugin(char *why_not, size_t capacity) {
    void *symbol =
        lr_find_plugin("liblinrail_cuda.so", "linrail_plugin_open",
                       "install the package linrail-cuda, or build Linrail with a CUDA toolkit",
                       why_not, capacity);
    lr_plugin_open *open_device = NULL;
    memcpy(&open_device, &symbol, sizeof symbol);
    return open_device;
}

static bool start_gpu(linrail_context *context) {
    lr_devices *devices = context->devices;
    lr_device *gpu = &devices->gpu;
    const linrail_context_options *options = &context->options;
    lr_plugin_open *open_device = load_plugin(devices->why_no_gpu, sizeof devices->why_no_gpu);
    gpu->context = context;
    if (!open_device ||
        !open_device(LR_SEAM_VERSION, devices->why_no_gpu, sizeof devices->why_no_gpu,
                     options->device_index, options->cuda_stream, gpu))
        return false;
    if (lr_staging_open(gpu) != LINRAIL_OK) {
        snprintf(devices->why_no_gpu, sizeof devices->why_no_gpu, "%.400s", context->message);
        gpu->services->close(gpu);
        devices->gpu_tried = false; /* memory may be free next time */
        return false;
    }
    int64_t limit = options->device_memory_limit;
    context->device_memory.limit = limit > 0 ? limit : gpu->services->free_bytes(gpu);
    return true;
}

lr_device *lr_try_gpu(linrail_context *context) {
    lr_devices *devices = context->devices;
    if (devices->gpu_is_open && !lr_gpu_is_ours(context)) {
        snprintf(devices->why_no_gpu, sizeof devices->why_no_gpu,
                 "CUDA was started before this process was forked; spawn it instead");
        return NULL;
    }
    if (!devices->gpu_tried) {
        linrail_stage stage = lr_stage_begin(context, "start", devices->gpu.name);
        devices->gpu_tried = true;
        devices->gpu_is_open = start_gpu(context);
        devices->gpu_process = getpid();
        if (devices->gpu_is_open)
            lr_stage_replace(context, &context->ledger, stage);
    }
    return lr_gpu_is_usable(context) ? &devices->gpu : NULL;
}

bool lr_gpu_is_ours(const linrail_context *context) {
    const lr_devices *devices = context->devices;
    return devices->gpu_is_open && (!lr_in_forked_child() || devices->gpu_process == getpid());
}

bool lr_gpu_is_usable(const linrail_context *context) {
    return lr_gpu_is_ours(context) && !context->devices->gpu_is_lost;
}
