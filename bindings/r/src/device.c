/* Devices, which are the library's contexts. */
#include <string.h>
#include <unistd.h>

#include "entries.h"
#include "values.h"

static int loading_process;

void note_loading_process(void) {
    if (loading_process == 0)
        loading_process = getpid();
}

int copying_threads(handle *plan) {
    handle *device = plan->device;
    linrail_device_info info = {.struct_size = sizeof info, .units = 1};
    if (getpid() != loading_process)
        return 1;
    if (device->threads == 0) {
        linrail_context_device_info(device->context, LINRAIL_DEVICE_CPU, &info);
        device->threads = (int)info.units;
    }
    return device->threads;
}

SEXP open_device(SEXP owner, SEXP settings) {
    handle *device = new_handle(owner, DEVICE, NULL);
    linrail_context_options options = {.struct_size = sizeof options,
                                       .device = code_in(settings, "kind"),
                                       .device_index = code_in(settings, "index"),
                                       .threads = count_in(settings, "threads"),
                                       .memory_limit = count_in(settings, "memory_limit"),
                                       .device_memory_limit =
                                           count_in(settings, "device_memory_limit"),
                                       .progress = poll_progress,
                                       .progress_data = device};
    device->process = getpid();
    linrail_status status = linrail_context_create(&options, &device->context);
    return conclude(device, status, R_NilValue);
}

/* Whether this very process has started a GPU through the device. */
SEXP holds_gpu(SEXP owner) {
    const handle *device = R_ExternalPtrAddr(field_of(owner, "handle"));
    linrail_report report = {.struct_size = sizeof report};
    if (device && device->process == getpid() && !device->is_polling)
        linrail_context_report(device->context, &report);
    for (int stage = 0; stage < report.stage_count; stage++)
        if (strcmp(report.stages[stage]->name, "start") == 0)
            return Rf_ScalarLogical(TRUE);
    return Rf_ScalarLogical(FALSE);
}

SEXP describe_device(SEXP owner, SEXP kind) {
    const handle *device = handle_of(owner, DEVICE);
    linrail_device_info info = {.struct_size = sizeof info};
    if (linrail_context_device_info(device->context, Rf_asInteger(kind), &info) != LINRAIL_OK)
        return R_NilValue;
    record fields = begin_record(9);
    add(&fields, "name", text_or_na(info.name));
    add(&fields, "description", text_or_na(info.description));
    add(&fields, "libraries", text_or_na(info.libraries));
    add_number(&fields, "units", (double)info.units);
    add_number(&fields, "memory_bytes", (double)info.memory_bytes);
    add_number(&fields, "free_bytes", (double)info.free_bytes);
    add_number(&fields, "double_flops", info.double_flops);
    add_number(&fields, "single_flops", info.single_flops);
    add_number(&fields, "bytes_per_second", info.bytes_per_second);
    return end_record(&fields);
}
