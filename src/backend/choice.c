#include "backend/choice.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "backend/devices.h"

static const double SHARE_OF_PEAK = 0.4;
static const double BYTES_PER_CORE_SECOND = 4e9;
static const double HOST_BYTES_PER_SECOND = 60e9;
static const double LINK_BYTES_PER_SECOND = 10e9;
static const double MAPPED_BYTES_PER_SECOND = 20e9; /* that kernels read from the host */
static const double KEPT_BYTES_PER_SECOND = 3e9;    /* to pin, to fill, and to read a dozen times */
static const double GPU_START_SECONDS = 0.4;
static const double GPU_JOB_SECONDS = 2e-3; /* allocation, launches and waits */
static const double GPU_STEP_SECONDS = 1e-6;

double lr_peak_flops(const lr_device_rates *rates, linrail_scalar scalar) {
    return lr_is_single(scalar) ? rates->single_flops : rates->double_flops;
}

static double host_bandwidth(int64_t threads) {
    return fmin(HOST_BYTES_PER_SECOND, BYTES_PER_CORE_SECOND * (double)threads);
}

double lr_host_reading_advantage(int64_t cores) {
    return host_bandwidth(cores) / MAPPED_BYTES_PER_SECOND;
}

double lr_cpu_seconds(const lr_job *job, const lr_device_rates *rates, int64_t threads) {
    double transfer = job->input_on_gpu ? job->input_bytes / LINK_BYTES_PER_SECOND : 0;
    return job->flops / (SHARE_OF_PEAK * lr_peak_flops(rates, job->scalar)) +
           job->memory_bytes / host_bandwidth(threads) + transfer;
}

double lr_gpu_seconds(const lr_job *job, const lr_device_rates *rates, bool is_started) {
    double transfer = job->input_on_gpu ? 0 : job->input_bytes / LINK_BYTES_PER_SECOND;
    return job->flops / (SHARE_OF_PEAK * lr_peak_flops(rates, job->scalar)) +
           job->memory_bytes / (SHARE_OF_PEAK * rates->bytes_per_second) + transfer +
           job->bytes_kept_on_host / KEPT_BYTES_PER_SECOND + job->serial_steps * GPU_STEP_SECONDS +
           GPU_JOB_SECONDS + (is_started ? 0 : GPU_START_SECONDS);
}

void lr_set_choice(lr_choice *choice, lr_device *device, const char *format, ...) {
    choice->device = device;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(choice->reason, sizeof choice->reason, format, arguments);
    va_end(arguments);
}

static linrail_status choose_faster(linrail_context *context, const lr_job *job,
                                    lr_choice *choice) {
    static const lr_device_rates unbeatable = {INFINITY, INFINITY, INFINITY};
    lr_device *cpu = lr_cpu(context);
    double cpu_ms = 1e3 * lr_cpu_seconds(job, &cpu->rates, lr_threads(context));
    if (cpu_ms <= 1e3 * lr_gpu_seconds(job, &unbeatable, lr_gpu_is_usable(context))) {
        lr_set_choice(choice, cpu, "about %.3g ms on the CPU is too little to repay a GPU", cpu_ms);
        return LINRAIL_OK;
    }
    lr_device *gpu = lr_try_gpu(context);
    if (!gpu) {
        lr_set_choice(choice, cpu, "CUDA is unavailable: %s", context->devices->why_no_gpu);
        return lr_failure(context);
    }
    double gpu_ms = 1e3 * lr_gpu_seconds(job, &gpu->rates, true);
    lr_set_choice(choice, gpu_ms < cpu_ms ? gpu : cpu,
                  "predicted %.0f ms on the GPU and %.0f ms on the CPU", gpu_ms, cpu_ms);
    return LINRAIL_OK;
}

linrail_status lr_choose_device(linrail_context *context, const lr_job *job, lr_choice *choice) {
    int32_t wanted = context->options.device;
    if (wanted == LINRAIL_DEVICE_AUTO && !job->input_on_gpu)
        return choose_faster(context, job, choice);
    lr_device *device = lr_cpu(context);
    if (wanted != LINRAIL_DEVICE_CPU)
        LR_TRY(lr_require_gpu(context, &device));
    lr_set_choice(choice, device, "%s",
                  wanted == LINRAIL_DEVICE_AUTO ? "the input lies on the GPU" : "requested");
    return LINRAIL_OK;
}

void lr_report_choice(const lr_choice *choice, linrail_scalar scalar, linrail_report *report) {
    if (!choice->device)
        return;
    report->device = choice->device->name;
    report->device_reason = choice->reason;
    report->precision = lr_is_single(scalar) ? "single" : "double";
}
