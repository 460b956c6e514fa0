#include "base/context.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/integers.h"

enum {
    LARGEST_STRUCT_SIZE = 4096
};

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

static bool is_plausible_size(size_t size) {
    return size >= sizeof(size_t) && size <= LARGEST_STRUCT_SIZE;
}

linrail_status lr_begin_one_call(linrail_context *context, const void *result) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    lr_clear_failure(context);
    if (result && !is_plausible_size(*(const size_t *)result))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "result has no struct_size");
    return LINRAIL_OK;
}

linrail_status lr_import_struct(linrail_context *context, const char *name, const void *theirs,
                                void *ours, size_t size) {
    memset(ours, 0, size);
    if (!theirs)
        return LINRAIL_OK;
    size_t their_size = *(const size_t *)theirs;
    if (!is_plausible_size(their_size))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "struct_size of %s is %zu; set it to the struct's sizeof", name, their_size);
    for (size_t byte = size; byte < their_size; byte++)
        if (((const char *)theirs)[byte] != 0)
            return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                           "%s sets a field that Linrail %s lacks; use a newer library", name,
                           LINRAIL_VERSION);
    memcpy(ours, theirs, their_size < size ? their_size : size);
    return LINRAIL_OK;
}

bool lr_export_struct(void *theirs, const void *ours, size_t size) {
    if (!theirs || !is_plausible_size(*(size_t *)theirs))
        return false;
    size_t their_size = *(size_t *)theirs;
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, their_size < size ? their_size : size);
    *(size_t *)theirs = their_size;
    return true;
}

double lr_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
