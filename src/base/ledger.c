#include "base/ledger.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/arguments.h"
#include "base/context.h"

linrail_stage lr_stage_begin(const linrail_context *context, const char *name, const char *device) {
    return (linrail_stage){.name = name,
                           .device = device,
                           .start_seconds = lr_seconds() - context->created_seconds,
                           .bytes_to_device = -context->bytes_to_device,
                           .bytes_to_host = -context->bytes_to_host};
}

static int32_t find_stage(const lr_ledger *ledger, const char *name) {
    int32_t position = 0;
    while (position < ledger->stage_count && strcmp(ledger->stages[position].name, name) != 0)
        position++;
    return position;
}

void lr_stage_enter(lr_ledger *ledger, linrail_stage stage) {
    int32_t position = find_stage(ledger, stage.name);
    if (position == LR_MAX_STAGES)
        return;
    ledger->stages[position] = stage;
    if (position == ledger->stage_count)
        ledger->stage_count++;
}

void lr_stage_replace(const linrail_context *context, lr_ledger *ledger, linrail_stage stage) {
    stage.seconds += lr_seconds() - context->created_seconds - stage.start_seconds;
    stage.bytes_to_device += context->bytes_to_device;
    stage.bytes_to_host += context->bytes_to_host;
    lr_stage_enter(ledger, stage);
}

void lr_stage_add(const linrail_context *context, lr_ledger *ledger, linrail_stage stage) {
    int32_t position = find_stage(ledger, stage.name);
    if (position == ledger->stage_count) {
        lr_stage_replace(context, ledger, stage);
        return;
    }
    linrail_stage earlier = ledger->stages[position];
    stage.seconds += earlier.seconds;
    stage.flops += earlier.flops;
    stage.bytes_to_device += earlier.bytes_to_device;
    stage.bytes_to_host += earlier.bytes_to_host;
    lr_stage_replace(context, ledger, stage);
    ledger->stages[position].start_seconds = earlier.start_seconds;
}

double lr_stage_seconds(const lr_ledger *ledger, const char *name) {
    int32_t position = find_stage(ledger, name);
    return position < ledger->stage_count ? ledger->stages[position].seconds : 0;
}

void lr_stage_forget(lr_ledger *ledger, const char *name) {
    int32_t position = find_stage(ledger, name);
    if (position == ledger->stage_count)
        return;
    ledger->stage_count--;
    for (; position < ledger->stage_count; position++)
        ledger->stages[position] = ledger->stages[position + 1];
}

static void drop_warning(lr_ledger *ledger, int32_t position) {
    ledger->warning_count--;
    for (; position < ledger->warning_count; position++) {
        memcpy(ledger->warnings[position], ledger->warnings[position + 1], LR_WARNING_CAPACITY);
        ledger->is_passing[position] = ledger->is_passing[position + 1];
    }
}

static void make_room_for_warning(lr_ledger *ledger) {
    drop_warning(ledger, 0);
    snprintf(ledger->warnings[0], LR_WARNING_CAPACITY, "earlier warnings are left out");
    ledger->is_passing[0] = false;
}

void lr_warn(lr_ledger *ledger, const char *format, ...) {
    char text[LR_WARNING_CAPACITY] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (int32_t earlier = 0; earlier < ledger->warning_count; earlier++)
        if (strcmp(ledger->warnings[earlier], text) == 0)
            return;
    if (ledger->warning_count == LR_MAX_WARNINGS)
        make_room_for_warning(ledger);
    memcpy(ledger->warnings[ledger->warning_count], text, sizeof text);
    ledger->is_passing[ledger->warning_count++] = ledger->takes_passing;
}

void lr_drop_passing_warnings(lr_ledger *ledger) {
    for (int32_t position = ledger->warning_count - 1; position >= 0; position--)
        if (ledger->is_passing[position])
            drop_warning(ledger, position);
}

void lr_begin_passing_warnings(lr_ledger *ledger) {
    lr_drop_passing_warnings(ledger);
    ledger->takes_passing = true;
}

void lr_end_passing_warnings(lr_ledger *ledger) {
    ledger->takes_passing = false;
}

void lr_pass_warnings(lr_ledger *ledger, const lr_ledger *source) {
    lr_begin_passing_warnings(ledger);
    for (int32_t warning = 0; warning < source->warning_count; warning++)
        lr_warn(ledger, "%s", source->warnings[warning]);
    lr_end_passing_warnings(ledger);
}

linrail_report lr_ledger_report(const linrail_context *context, lr_ledger *ledger) {
    for (int32_t stage = 0; stage < ledger->stage_count; stage++)
        ledger->stage_list[stage] = &ledger->stages[stage];
    for (int32_t warning = 0; warning < ledger->warning_count; warning++)
        ledger->warning_list[warning] = ledger->warnings[warning];
    return (linrail_report){.status = context->status,
                            .message = context->message,
                            .warning_count = ledger->warning_count,
                            .warnings = ledger->warning_list,
                            .stage_count = ledger->stage_count,
                            .stages = ledger->stage_list,
                            .peak_host_bytes = context->host_memory.peak,
                            .peak_device_bytes = context->device_memory.peak};
}

linrail_status linrail_context_report(linrail_context *context, linrail_report *report) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    linrail_report ours = lr_ledger_report(context, &context->ledger);
    return lr_give_struct(report, &ours, sizeof ours);
}

linrail_figure lr_text_figure(const char *name, const char *text) {
    int32_t kind = text ? LINRAIL_FIGURE_TEXT : LINRAIL_FIGURE_NULL;
    return (linrail_figure){.name = name, .kind = kind, .text = text};
}

linrail_figure lr_count_figure(const char *name, int64_t count) {
    int32_t kind = count >= 0 ? LINRAIL_FIGURE_INTEGER : LINRAIL_FIGURE_NULL;
    return (linrail_figure){.name = name, .kind = kind, .integer = count};
}

linrail_figure lr_real_figure(const char *name, double real) {
    int32_t kind = isnan(real) ? LINRAIL_FIGURE_NULL : LINRAIL_FIGURE_REAL;
    return (linrail_figure){.name = name, .kind = kind, .real = real};
}
