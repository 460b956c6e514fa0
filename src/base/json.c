/* A report as JSON, whatever the locale and whatever bytes a message quotes. */
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include <linrail/report.h>

enum {
    SCHEMA = 1
};

typedef struct writer {
    char *text;
    size_t capacity;
    size_t length;
    bool needs_comma;
} writer;

static void put_byte(writer *out, char byte) {
    if (out->length + 1 < out->capacity)
        out->text[out->length] = byte;
    out->length++;
}

static void put(writer *out, const char *text) {
    for (; *text; text++)
        put_byte(out, *text);
}

/* Starts a value, under a key unless `key` is NULL. */
static void begin_value(writer *out, const char *key) {
    if (out->needs_comma)
        put(out, ", ");
    out->needs_comma = true;
    if (!key)
        return;
    put(out, "\"");
    put(out, key);
    put(out, "\": ");
}

static void open_group(writer *out, const char *key, const char *bracket) {
    begin_value(out, key);
    put(out, bracket);
    out->needs_comma = false;
}

static void close_group(writer *out, const char *bracket) {
    put(out, bracket);
    out->needs_comma = true;
}

static void put_literal(writer *out, const char *key, const char *literal) {
    begin_value(out, key);
    put(out, literal);
}

static void put_string(writer *out, const char *key, const char *text) {
    put_literal(out, key, text ? "\"" : "null");
    if (!text)
        return;
    while (*text) {
        lr_character next = lr_next_character(text, SIZE_MAX);
        if (next.length == 0 || lr_is_control(next.code)) {
            char escape[16];
            snprintf(escape, sizeof escape, "\\u%04x", next.length == 0 ? 0xfffdU : next.code);
            put(out, escape);
            text += next.length == 0 ? 1 : next.length;
            continue;
        }
        if (*text == '"' || *text == '\\')
            put_byte(out, '\\');
        for (; next.length > 0; next.length--)
            put_byte(out, *text++);
    }
    put(out, "\"");
}

static void put_integer(writer *out, const char *key, int64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    put_literal(out, key, digits);
}

/* JSON has no infinity, so the largest double stands for it. */
static void put_real(writer *out, const char *key, double value) {
    if (!isfinite(value)) {
        const char *largest = value > 0 ? "1.7976931348623157e308" : "-1.7976931348623157e308";
        put_literal(out, key, isnan(value) ? "null" : largest);
        return;
    }
    char digits[40];
    snprintf(digits, sizeof digits, "%.15g", value);
    if (strtod(digits, NULL) != value)
        snprintf(digits, sizeof digits, "%.17g", value);
    begin_value(out, key);
    for (const char *next = digits; *next;) {
        size_t point_length = strcspn(next, "0123456789+-e"); /* the locale's decimal point */
        put_byte(out, (char)(point_length > 0 ? '.' : *next));
        next += point_length > 0 ? point_length : 1;
    }
}

static void put_figures(writer *out, const char *key, const linrail_figure *const *figures,
                        int32_t count) {
    open_group(out, key, "{");
    for (int32_t position = 0; position < count; position++) {
        const linrail_figure *figure = figures[position];
        if (figure->kind == LINRAIL_FIGURE_TEXT)
            put_string(out, figure->name, figure->text);
        else if (figure->kind == LINRAIL_FIGURE_INTEGER)
            put_integer(out, figure->name, figure->integer);
        else if (figure->kind == LINRAIL_FIGURE_REAL)
            put_real(out, figure->name, figure->real);
        else if (figure->kind == LINRAIL_FIGURE_GROUP)
            put_figures(out, figure->name, figure->members, figure->member_count);
        else
            put_literal(out, figure->name, "null");
    }
    close_group(out, "}");
}

static void put_stage(writer *out, const linrail_stage *stage) {
    open_group(out, NULL, "{");
    put_string(out, "name", stage->name);
    put_string(out, "device", stage->device);
    put_real(out, "seconds", stage->seconds);
    put_real(out, "flops", stage->flops);
    put_integer(out, "bytes_to_device", stage->bytes_to_device);
    put_integer(out, "bytes_to_host", stage->bytes_to_host);
    close_group(out, "}");
}

static void put_report(writer *out, const linrail_report *report) {
    open_group(out, NULL, "{");
    put_integer(out, "schema", SCHEMA);
    put_string(out, "status", linrail_status_name((linrail_status)report->status));
    put_string(out, "message", report->message ? report->message : "");
    open_group(out, "warnings", "[");
    for (int32_t warning = 0; warning < report->warning_count; warning++)
        put_string(out, NULL, report->warnings[warning]);
    close_group(out, "]");
    put_string(out, "device", report->device);
    put_string(out, "device_reason", report->device_reason);
    put_string(out, "precision", report->precision);
    open_group(out, "stages", "[");
    for (int32_t stage = 0; stage < report->stage_count; stage++)
        put_stage(out, report->stages[stage]);
    close_group(out, "]");
    put_integer(out, "peak_host_bytes", report->peak_host_bytes);
    put_integer(out, "peak_device_bytes", report->peak_device_bytes);
    put_figures(out, "result", report->figures, report->figure_count);
    close_group(out, "}");
}

size_t linrail_report_json(const linrail_report *report, char *text, size_t capacity) {
    writer out = {.text = text, .capacity = text ? capacity : 0};
    if (report)
        put_report(&out, report);
    if (text && capacity > 0)
        text[out.length < out.capacity ? out.length : out.capacity - 1] = '\0';
    return out.length;
}
