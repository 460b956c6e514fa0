#include "backend/choice.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "backend/devices.h"

/* These, and the factors in each area's lr_job, are fitted to `bench/run.py sweep`. */
static const double SHARE_OF_PEAK = 0.4;
static const double BYTES_PER_CORE_SECOND = 8e9;
static const double HOST_BYTES_PER_SECOND = 60e9;
static const double LINK_BYTES_PER_SECOND = 20e9;
static const double MAPPED_BYTES_PER_SECOND = 20e9; /* that kernels read from the host */
static const double KEPT_BYTES_PER_SECOND = 3e9;    /* to pin, to fill, and to read a dozen times */
static const double GPU_START_SECONDS = 0.2;
static const double GPU_JOB_SECONDS = 5e-4; /* allocation, launches and waits */
static const double GPU_STEP_SECONDS = 5e-7;

double lr_peak_flops(const lr_device_rates *rates, linrail_scalar scalar) {
    return lr_is_single(scalar) ? rates->single_flops : rates->double_flops;
}

double lr_blas_slowness(const linrail_context *context) {
    return 1 / context->devices->blas_share_of_peak;
}

double lr_start_seconds(const linrail_context *context) {
    return lr_gpu_is_usable(context) ? 0 : GPU_START_SECONDS;
}

double lr_host_bandwidth(int64_t threads) {
    return fmin(HOST_BYTES_PER_SECOND, BYTES_PER_CORE_SECOND * (double)threads);
}

double lr_host_reading_advantage(int64_t cores) {
    return lr_host_bandwidth(cores) / MAPPED_BYTES_PER_SECOND;
}

double lr_cpu_seconds(const lr_job *job, const lr_device_rates *rates, int64_t threads) {
    double transfer = job->input_on_gpu ? job->input_bytes / LINK_BYTES_PER_SECOND : 0;
    double flops = job->flops * fmax(1, job->cpu_slowness) + job->serial_flops * (double)threads;
    return flops / (SHARE_OF_PEAK * lr_peak_flops(rates, job->scalar)) +
           job->memory_bytes / lr_host_bandwidth(threads) + transfer;
}

double lr_gpu_seconds(const lr_job *job, const lr_device_rates *rates) {
    double transfer = job->input_on_gpu ? 0 : job->input_bytes / LINK_BYTES_PER_SECOND;
    return job->flops / (SHARE_OF_PEAK * lr_peak_flops(rates, job->scalar)) +
           job->memory_bytes / (SHARE_OF_PEAK * rates->bytes_per_second) + transfer +
           job->bytes_kept_on_host / KEPT_BYTES_PER_SECOND + job->serial_steps * GPU_STEP_SECONDS +
           GPU_JOB_SECONDS;
}

void lr_set_choice(lr_choice *choice, lr_device *device, const char *format, ...) {
    choice->device = device;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(choice->reason, sizeof choice->reason, format, arguments);
    va_end(arguments);
}

static double cpu_seconds(linrail_context *context, const lr_job *job) {
    return lr_cpu_seconds(job, &lr_cpu(context)->rates, lr_threads(context));
}

bool lr_gpu_could_win(linrail_context *context, const lr_job *job) {
    static const lr_device_rates unbeatable = {INFINITY, INFINITY, INFINITY};
    return context->options.device == LINRAIL_DEVICE_AUTO && !job->input_on_gpu &&
           cpu_seconds(context, job) > lr_gpu_seconds(job, &unbeatable) + lr_start_seconds(context);
}

static linrail_status choose_faster(linrail_context *context, const lr_job *job,
                                    lr_choice *choice) {
    lr_device *cpu = lr_cpu(context);
    double cpu_ms = 1e3 * cpu_seconds(context, job);
    if (!lr_gpu_could_win(context, job)) {
        lr_set_choice(choice, cpu, "about %.3g ms on the CPU is too little to repay a GPU", cpu_ms);
        return LINRAIL_OK;
    }
    lr_device *gpu = lr_try_gpu(context);
    if (!gpu) {
        lr_set_choice(choice, cpu, "CUDA is unavailable: %s", context->devices->why_no_gpu);
        return lr_failure(context);
    }
    double gpu_ms = 1e3 * lr_gpu_seconds(job, &gpu->rates);
    lr_set_choice(choice, gpu_ms < cpu_ms ? gpu : cpu,
                  "predicted %.3g ms on the GPU and %.3g ms on the CPU", gpu_ms, cpu_ms);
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
