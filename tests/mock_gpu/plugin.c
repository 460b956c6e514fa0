/* Stands in for the CUDA plug-in, so that the core's traffic with a GPU is tested without one. It
 * has memory of its own and the CPU's kernels. It aborts where the core breaks the seam's rules. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "mock.h"

mock_controls linrail_mock_controls;

static lr_device_services services;

void *mock_allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)lr_max(1, count), size);
    if (!memory)
        abort();
    return memory;
}

static void close_device(lr_device *device) {
    make_late_copies(device);
    free(device->state);
}

static const char *why_lost(lr_device *device) {
    (void)device;
    return linrail_mock_controls.is_lost ? MOCK_FAILURE : NULL;
}

static void make_tables(const lr_device *host) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!services.close) {
        services = (lr_device_services){
            .close = close_device, .zero = host->services->zero, .why_lost = why_lost};
        offer_memory(&services);
        offer_lanes(&services);
        offer_recordings(&services);
        make_kernels(host);
    }
    pthread_mutex_unlock(&lock);
}

lr_plugin_open linrail_plugin_open;

bool linrail_plugin_open(int seam_version, char *why_not, size_t capacity, int index, void *stream,
                         lr_device *device) {
    (void)stream;
    if (seam_version != LR_SEAM_VERSION || index > 0) {
        snprintf(why_not, capacity, "there is no cuda:%d of seam version %d", index, seam_version);
        return false;
    }
    if (why_lost(device)) {
        snprintf(why_not, capacity, "%s; %s", MOCK_FAILURE, LR_RESTART_ADVICE);
        return false;
    }
    lr_cpu_open(device->context, device);
    make_tables(device);
    install_kernels(device);
    device->services = &services;
    device->state = mock_allocate(1, sizeof(mock_state));
    device->is_host = false;
    device->maps_pinned_memory = true;
    device->memory_bytes = MOCK_MEMORY_BYTES;
    device->rates = (lr_device_rates){30e12, 60e12, 3e12};
    snprintf(device->name, sizeof device->name, "cuda:0");
    snprintf(device->description, sizeof device->description, "a mock GPU");
    return true;
}
