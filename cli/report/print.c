/* What is printed on every ending. The watchdog calls it too, so it keeps out of the arena. */
#include "report/print.h"

#include <stdlib.h>

#include "report/text.h"

static void print_diagnostic(const char *kind, const char *text) {
    fprintf(stderr, "linrail: %s: ", kind);
    print_as_text(stderr, text, "");
    fputc('\n', stderr);
}

void print_diagnostics(const linrail_report *report) {
    for (int32_t warning = 0; warning < report->warning_count; warning++)
        print_diagnostic("warning", report->warnings[warning]);
    if (report->status != LINRAIL_OK)
        print_diagnostic(linrail_status_name((linrail_status)report->status), report->message);
}

bool print_json(const linrail_report *report) {
    size_t capacity = linrail_report_json(report, NULL, 0) + 1;
    char *text = malloc(capacity);
    if (!text)
        return false;
    linrail_report_json(report, text, capacity);
    bool is_printed = puts(text) >= 0 && fflush(stdout) == 0;
    free(text);
    return is_printed;
}
