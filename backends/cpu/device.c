/* The host as a device. */
#include <stdio.h>
#include <string.h>

#include "backend/devices.h"
#include "base/machine.h"

static int64_t free_bytes(lr_device *device) {
    (void)device;
    return lr_machine_free_memory();
}

static void zero(lr_device *device, void *memory, size_t bytes) {
    (void)device;
    memset(memory, 0, bytes);
}

static const char *synchronize(lr_device *device) {
    (void)device;
    return NULL;
}

void lr_cpu_open(linrail_context *context, lr_device *device) {
    static const lr_device_services services = {
        .free_bytes = free_bytes, .zero = zero, .synchronize = synchronize};
    double flops = lr_machine_core_flops() * lr_threads(context);
    *device = (lr_device){
        .context = context,
        .is_host = true,
        .name = "cpu",
        .units = lr_threads(context),
        .memory_bytes = lr_machine_memory(),
        .rates = {.double_flops = flops, .single_flops = 2 * flops},
        .services = &services,
    };
    lr_machine_model(device->description, sizeof device->description);
}
