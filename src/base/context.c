#include "base/context.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/integers.h"

static bool forked; /* written only by a new child, while it has one thread */

static void note_fork(void) {
    forked = true;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

bool lr_in_forked_child(void) {
    return forked;
}

int lr_threads(const linrail_context *context) {
    return forked ? 1 : (int)context->options.threads;
}

int lr_threads_for(const linrail_context *context, int64_t work, int64_t grain) {
    return work >= 2 * grain ? lr_threads(context) : 1;
}

const char *linrail_status_name(linrail_status status) {
    static const char *const names[] = {
        [LINRAIL_OK] = "ok",
        [LINRAIL_SINGULAR] = "singular",
        [LINRAIL_NOT_POSITIVE_DEFINITE] = "not_positive_definite",
        [LINRAIL_INACCURATE] = "inaccurate",
        [LINRAIL_NOT_CONVERGED] = "not_converged",
        [LINRAIL_BREAKDOWN] = "breakdown",
        [LINRAIL_INVALID_INPUT] = "invalid_input",
        [LINRAIL_IO_ERROR] = "io_error",
        [LINRAIL_OUT_OF_MEMORY] = "out_of_memory",
        [LINRAIL_DEVICE_UNAVAILABLE] = "device_unavailable",
        [LINRAIL_DEVICE_ERROR] = "device_error",
        [LINRAIL_CANCELLED] = "cancelled",
    };
    return (size_t)status < LR_COUNT(names) ? names[status] : "unknown";
}

const char *linrail_version(void) {
    return LINRAIL_VERSION;
}

const char *linrail_context_message(const linrail_context *context) {
    return context ? context->message : "there is no context: it was NULL, or memory ran out";
}

void lr_clear_failure(linrail_context *context) {
    context->status = LINRAIL_OK;
    context->message[0] = '\0';
}

void lr_record_failure(linrail_context *context, linrail_status status, const char *format, ...) {
    int expected = LINRAIL_OK;
    if (!atomic_compare_exchange_strong(&context->status, &expected, (int)status))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->message, sizeof context->message, format, arguments);
    va_end(arguments);
}

linrail_status lr_failure(const linrail_context *context) {
    return (linrail_status)context->status;
}

void linrail_context_cancel(linrail_context *context) {
    if (context)
        context->cancel_requested = true;
}

bool lr_should_stop(const linrail_context *context) {
    return context->cancel_requested || context->status != LINRAIL_OK;
}

linrail_status lr_progress(linrail_context *context, const char *stage, double fraction) {
    const linrail_context_options *options = &context->options;
    bool declined = options->progress && options->progress(options->progress_data, stage, fraction);
    if (context->cancel_requested || declined) {
        /* In this order, so that other threads never see neither. */
        lr_record_failure(context, LINRAIL_CANCELLED, "cancelled during the %s stage", stage);
        context->cancel_requested = false;
    }
    return lr_failure(context);
}

double lr_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
