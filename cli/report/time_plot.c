/* Where the time went, as an SVG with one bar for each stage, laid end to end in time. */
#include <string.h>

#include "process/arena.h"
#include "report/print.h"
#include "report/svg.h"
#include "report/units.h"

enum {
    HEADER_HEIGHT = 60,
    ROW_HEIGHT = 28,
    BAR_HEIGHT = 20,
    BASELINE = 15,
    BARS_LEFT = 160,
    BARS_WIDTH = 440
};

static void print_bar(FILE *file, int top, double start, double length, const char *color) {
    fprintf(file, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n",
            BARS_LEFT + BARS_WIDTH * start, top, 1 + BARS_WIDTH * length, BAR_HEIGHT, color);
}

static void print_stage(FILE *file, int top, const linrail_stage *stage, double earlier,
                        double total) {
    const char *color = strcmp(stage->device, "cpu") == 0 ? "#3b6ea5" : "#d9822b";
    const char *right_aligned = "text-anchor=\"end\"";
    int baseline = top + BASELINE;
    svg_text(file, SVG_MARGIN, baseline, "", arena_format("%s (%s)", stage->name, stage->device));
    print_bar(file, top, 0, 1, "#f0f0f0");
    print_bar(file, top, earlier / total, stage->seconds / total, color);
    svg_text(file, SVG_WIDTH - 4 * SVG_MARGIN, baseline, right_aligned,
             seconds_text(stage->seconds));
    svg_text(file, SVG_WIDTH - SVG_MARGIN, baseline, right_aligned,
             arena_format("%.1f%%", 100 * stage->seconds / total));
}

void print_time_plot(FILE *file, const void *source) {
    linrail_report report = account_report(source, LINRAIL_OK, "");
    double total = total_seconds(&report);
    int height = HEADER_HEIGHT + ROW_HEIGHT * report.stage_count + SVG_MARGIN;
    svg_begin(file, height, arena_format("Where the time went: %s in all", seconds_text(total)));
    double earlier = 0;
    for (int32_t stage = 0; stage < report.stage_count && total > 0; stage++) {
        print_stage(file, HEADER_HEIGHT + ROW_HEIGHT * stage, report.stages[stage], earlier, total);
        earlier += report.stages[stage]->seconds;
    }
    svg_end(file);
}
