#include "qr/choice.h"

#include <inttypes.h>
#include <stdio.h>

#include "backend/dense_kernels.h"
#include "backend/devices.h"

static const double SHARE_OF_PEAK = 0.65;
static const double PAGEABLE_BYTES_PER_SECOND = 15e9;
static const double PINNED_BYTES_PER_SECOND = 25e9;
static const double COLUMN_SECONDS = 4e-6;
static const double CPU_COLUMN_SECONDS = 6e-6;
static const double CPU_PASSES = 6;
static const double CALL_SECONDS = 2e-4;
static const double LIBRARY_START_SECONDS = 0.15;
static const double THREADS_AT_HALF_SHARE = 28;

double lr_qr_cpu_seconds(const lr_qr_job *job, const lr_device_rates *rates, int64_t threads) {
    double share = SHARE_OF_PEAK / (1 + (double)threads / THREADS_AT_HALF_SHARE);
    return job->flops / (share * lr_peak_flops(rates, job->scalar)) +
           job->serial_columns * CPU_COLUMN_SECONDS +
           CPU_PASSES * (job->pageable_bytes + job->pinned_bytes) / lr_host_bandwidth(threads) +
           job->gpu_bytes / PAGEABLE_BYTES_PER_SECOND;
}

static double link_seconds(const lr_qr_job *job) {
    return job->pageable_bytes / PAGEABLE_BYTES_PER_SECOND +
           job->pinned_bytes / PINNED_BYTES_PER_SECOND;
}

static double arithmetic_seconds(const lr_qr_job *job, const lr_device_rates *rates) {
    return job->flops / (SHARE_OF_PEAK * lr_peak_flops(rates, job->scalar)) +
           job->serial_columns * COLUMN_SECONDS + CALL_SECONDS;
}

/* Copies and arithmetic overlap. */
double lr_qr_gpu_seconds(const lr_qr_job *job, const lr_device_rates *rates, double start_seconds) {
    return fmax(link_seconds(job), arithmetic_seconds(job, rates)) +
           start_seconds / (double)job->calls;
}

static double start_seconds(const linrail_context *context) {
    return lr_start_seconds(context) +
           (context->devices->has_dense_libraries ? 0 : LIBRARY_START_SECONDS);
}

/* NULL, or why the vendor's libraries cannot be had. Their loading is part of the GPU's start. */
static const char *load_libraries(lr_device *gpu, linrail_scalar scalar) {
    linrail_context *context = gpu->context;
    if (context->devices->has_dense_libraries)
        return NULL;
    linrail_stage stage = lr_stage_begin(context, "start", gpu->name);
    const char *why_not = gpu->dense[scalar]->prepare(gpu);
    lr_stage_add(context, &context->ledger, stage);
    context->devices->has_dense_libraries = !why_not;
    return why_not;
}

typedef struct start_words {
    char text[96];
} start_words;

/* What one call bears of the start, for the reason. */
static start_words describe_start(const lr_qr_job *job, double seconds) {
    start_words words;
    int length =
        snprintf(words.text, sizeof words.text, "%.3g ms", 1e3 * seconds / (double)job->calls);
    if (job->calls > 1)
        snprintf(words.text + length, sizeof words.text - (size_t)length,
                 " when spread over the %" PRId64 " expected calls", job->calls);
    return words;
}

static void compare(lr_device *gpu, const lr_qr_job *job, double cpu_ms, lr_choice *choice) {
    linrail_context *context = gpu->context;
    double start = start_seconds(context);
    double gpu_ms = 1e3 * lr_qr_gpu_seconds(job, &gpu->rates, start);
    lr_set_choice(
        choice, gpu_ms < cpu_ms ? gpu : lr_cpu(context),
        "predicted %.3g ms on the CPU and %.3g ms on the GPU, where arithmetic at its %.3g "
        "Tflop/s in %s precision takes %.3g ms, copies beside it %.3g ms, and starting "
        "the GPU %s",
        cpu_ms, gpu_ms, lr_peak_flops(&gpu->rates, job->scalar) / 1e12,
        lr_is_single(job->scalar) ? "single" : "double", 1e3 * arithmetic_seconds(job, &gpu->rates),
        1e3 * link_seconds(job), describe_start(job, start).text);
}

static linrail_status choose_faster(linrail_context *context, const lr_qr_job *job,
                                    lr_choice *choice) {
    static const lr_device_rates unbeatable = {INFINITY, INFINITY, INFINITY};
    lr_device *cpu = lr_cpu(context);
    lr_device_rates of_blas = {cpu->rates.double_flops / lr_blas_slowness(context),
                               cpu->rates.single_flops / lr_blas_slowness(context), 0};
    double cpu_ms = 1e3 * lr_qr_cpu_seconds(job, &of_blas, lr_threads(context));
    double least_ms = 1e3 * lr_qr_gpu_seconds(job, &unbeatable, start_seconds(context));
    if (cpu_ms <= least_ms) {
        lr_set_choice(choice, cpu,
                      "predicted %.3g ms on the CPU and at least %.3g ms on any GPU, of which "
                      "starting the GPU takes %s",
                      cpu_ms, least_ms, describe_start(job, start_seconds(context)).text);
        return LINRAIL_OK;
    }
    lr_device *gpu = lr_try_gpu(context);
    const char *why_not = context->devices->why_no_gpu;
    if (gpu && job->resident_bytes > lr_account_room(&context->device_memory)) {
        why_not = "the matrix is too large for it";
    } else if (gpu) {
        compare(gpu, job, cpu_ms, choice);
        why_not = choice->device == gpu ? load_libraries(gpu, job->scalar) : NULL;
    }
    if (why_not)
        lr_set_choice(
            choice, cpu, "predicted %.3g ms on the CPU and at least %.3g ms on any GPU, but %s: %s",
            cpu_ms, least_ms, gpu ? "the GPU cannot be used" : "CUDA is unavailable", why_not);
    return lr_failure(context);
}

linrail_status lr_choose_for_qr(linrail_context *context, const lr_qr_job *job, lr_choice *choice) {
    int32_t wanted = context->options.device;
    if (wanted == LINRAIL_DEVICE_AUTO)
        return choose_faster(context, job, choice);
    lr_device *device = lr_cpu(context);
    if (wanted == LINRAIL_DEVICE_CUDA)
        LR_TRY(lr_require_gpu(context, &device));
    const char *why_not = device->is_host ? NULL : load_libraries(device, job->scalar);
    if (why_not)
        return LR_FAIL(context, LINRAIL_DEVICE_UNAVAILABLE, "QR cannot run on %s: %s", device->name,
                       why_not);
    lr_set_choice(choice, device, "requested");
    return LINRAIL_OK;
}
