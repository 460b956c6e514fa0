/* Loads plug-ins from the core library's own folder, and starts the GPU. */
#include "backend/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/devices.h"
#include "backend/staging.h"

/* Resolved at load, since the loader's name for the library may be relative to a working directory
 * that the program later leaves. */
static char library_folder[PATH_MAX];

__attribute__((constructor)) static void find_library_folder(void) {
    Dl_info library;
    if (dladdr(library_folder, &library) && realpath(library.dli_fname, library_folder))
        *strrchr(library_folder, '/') = '\0';
    else
        library_folder[0] = '\0';
}

void *lr_find_plugin(const char *name, const char *symbol, const char *need, char *why_not,
                     size_t capacity) {
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", library_folder, name);
    if (access(path, F_OK) != 0) {
        snprintf(why_not, capacity, "there is no %s in %.300s; build Linrail with %s", name,
                 library_folder, need);
        return NULL;
    }
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *address = plugin ? dlsym(plugin, symbol) : NULL;
    if (!address)
        snprintf(why_not, capacity, "the plug-in did not load: %s", dlerror());
    return address;
}

static lr_plugin_open *load_plugin(char *why_not, size_t capacity) {
    void *symbol = lr_find_plugin("liblinrail_cuda.so", "linrail_plugin_open", "a CUDA toolkit",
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
