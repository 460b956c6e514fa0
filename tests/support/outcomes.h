/* What calls say of themselves: refusals, and the parts of a report. */
#ifndef TESTS_SUPPORT_OUTCOMES_H
#define TESTS_SUPPORT_OUTCOMES_H

#include <stdbool.h>

#include "support/testing.h"

/* Fails unless `call` returns LINRAIL_INVALID_INPUT, with a message that has these words. */
#define assert_invalid(context, call, words)                                                       \
    do {                                                                                           \
        assert_status(context, call, LINRAIL_INVALID_INPUT);                                       \
        assert_contains(linrail_context_message(context), words);                                  \
    } while (0)

/* These fail if the report lacks the name, or has a figure of another kind under it. */
int64_t integer_figure(const linrail_report *report, const char *name);
double real_figure(const linrail_report *report, const char *name);
const char *text_figure(const linrail_report *report, const char *name);

bool has_stage(const linrail_report *report, const char *name);
bool has_warning(const linrail_report *report, const char *words);

linrail_report report_of_context(linrail_context *context);

/* The report is of a success in float64 on the tested device. */
void assert_ran_as_asked(const linrail_report *report);

#endif
