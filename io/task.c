#include "task.h"

#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char gzip_extension[] = ".gz";

lr_task lr_task_begin(linrail_context *context, const char *stage, const char *path) {
    lr_clear_failure(context);
    return (lr_task){.context = context,
                     .path = path,
                     .stage = lr_stage_begin(context, stage, "cpu"),
                     .pool = {.context = context}};
}

linrail_status lr_task_check(lr_task *task) {
    if (!task->path || !*task->path)
        return LR_FAIL(task->context, LINRAIL_INVALID_INPUT, "the name of the file to %s is %s",
                       task->stage.name, task->path ? "empty" : "NULL");
    return lr_task_poll(task);
}

linrail_status lr_task_end(lr_task *task, linrail_status status) {
    lr_pool_release(&task->pool);
    lr_stage_add(task->context, &task->context->ledger, task->stage);
    return status;
}

linrail_status lr_task_poll(lr_task *task) {
    return lr_progress(task->context, task->stage.name, task->done);
}

static bool ends_with(const char *text, size_t length, const char *ending) {
    size_t ending_length = strlen(ending);
    return length >= ending_length &&
           strncasecmp(text + length - ending_length, ending, ending_length) == 0;
}

bool lr_has_gzip_extension(const char *path) {
    return ends_with(path, strlen(path), gzip_extension);
}

bool lr_has_extension(const char *path, const char *extension) {
    size_t ignored = lr_has_gzip_extension(path) ? strlen(gzip_extension) : 0;
    return ends_with(path, strlen(path) - ignored, extension);
}

void lr_describe_fault(lr_fault *fault, int64_t line, const char *format, ...) {
    fault->line = line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->text, sizeof fault->text, format, arguments);
    va_end(arguments);
}

void lr_record_refusal(lr_task *task, int64_t line, const char *format, ...) {
    char place[32] = "";
    if (line != LR_NO_LINE)
        snprintf(place, sizeof place, ", line %" PRId64, line);
    char cause[LR_FAULT_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    lr_record_failure(task->context, LINRAIL_INVALID_INPUT, "%s%s: %s", task->path, place, cause);
}

linrail_status lr_fail_system(const lr_task *task, const char *verb, int error) {
    char buffer[128];
    return LR_FAIL(task->context, LINRAIL_IO_ERROR, "cannot %s %s: %s", verb, task->path,
                   strerror_r(error, buffer, sizeof buffer));
}

void lr_task_warn(lr_task *task, const char *format, ...) {
    char text[LR_FAULT_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    lr_warn(&task->context->ledger, "%s: %s", task->path, text);
}

linrail_status lr_run_ranges(lr_task *task, int64_t count, int64_t grain, double until,
                             lr_range_work work, void *data) {
    double from = task->done;
    double advance = until > from ? until - from : 0;
    _Atomic int64_t first_faulty = count;
    lr_fault fault = {0};
    int threads = lr_threads_for(task->context, lr_divide_up(count, grain), 1);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t begin = 0; begin < count; begin += grain) {
        if (begin > first_faulty || lr_should_stop(task->context))
            continue;
        if (omp_get_thread_num() == 0) {
            task->done = from + advance * (double)begin / (double)count;
            lr_task_poll(task);
        }
        lr_range range = {.begin = begin, .end = lr_min(begin + grain, count)};
        if (work(data, &range))
            continue;
#pragma omp critical(lr_first_fault)
        if (begin < first_faulty) {
            first_faulty = begin;
            fault = range.fault;
        }
    }
    task->done = from + advance;
    LR_TRY(lr_task_poll(task));
    return first_faulty == count ? LINRAIL_OK : LR_REFUSE(task, fault.line, "%s", fault.text);
}
