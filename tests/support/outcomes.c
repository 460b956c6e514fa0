#include "support/outcomes.h"

#include <string.h>

#include "support/devices.h"

static linrail_figure named_figure(const linrail_report *report, const char *name,
                                   linrail_figure_kind kind) {
    for (int32_t at = 0; at < report->figure_count; at++)
        if (strcmp(report->figures[at]->name, name) == 0 && report->figures[at]->kind == (int)kind)
            return *report->figures[at];
    fail_msg("the report has no figure \"%s\" of kind %d", name, kind);
    return (linrail_figure){0};
}

int64_t integer_figure(const linrail_report *report, const char *name) {
    return named_figure(report, name, LINRAIL_FIGURE_INTEGER).integer;
}

double real_figure(const linrail_report *report, const char *name) {
    return named_figure(report, name, LINRAIL_FIGURE_REAL).real;
}

const char *text_figure(const linrail_report *report, const char *name) {
    return named_figure(report, name, LINRAIL_FIGURE_TEXT).text;
}

bool has_stage(const linrail_report *report, const char *name) {
    for (int32_t at = 0; at < report->stage_count; at++)
        if (strcmp(report->stages[at]->name, name) == 0)
            return true;
    return false;
}

bool has_warning(const linrail_report *report, const char *words) {
    for (int32_t at = 0; at < report->warning_count; at++)
        if (strstr(report->warnings[at], words))
            return true;
    return false;
}

linrail_report report_of_context(linrail_context *context) {
    linrail_report report = {.struct_size = sizeof report};
    assert_int_equal(linrail_context_report(context, &report), LINRAIL_OK);
    return report;
}

void assert_ran_as_asked(const linrail_report *report) {
    assert_int_equal(report->status, LINRAIL_OK);
    assert_contains(report->device, testing_gpu() ? "cuda" : "cpu");
    assert_string_equal(report->device_reason, "requested");
    assert_string_equal(report->precision, "double");
}
