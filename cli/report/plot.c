/* Where the time went, as an SVG with one bar for each stage, laid end to end in time. */
#include <string.h>

#include "process/arena.h"
#include "report/print.h"
#include "report/units.h"

enum {
    WIDTH = 760,
    MARGIN = 20,
    HEADER_HEIGHT = 60,
    ROW_HEIGHT = 28,
    BAR_HEIGHT = 20,
    BASELINE = 15,
    BARS_LEFT = 160,
    BARS_WIDTH = 440
};

static void print_text(FILE *file, int x, int y, const char *attributes, const char *text) {
    fprintf(file, "<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, attributes, text);
}

static void print_bar(FILE *file, int top, double start, double length, const char *color) {
    fprintf(file, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n",
            BARS_LEFT + BARS_WIDTH * start, top, 1 + BARS_WIDTH * length, BAR_HEIGHT, color);
}

static void print_stage(FILE *file, int top, const linrail_stage *stage, double earlier,
                        double total) {
    const char *color = strcmp(stage->device, "cpu") == 0 ? "#3b6ea5" : "#d9822b";
    const char *right_aligned = "text-anchor=\"end\"";
    int baseline = top + BASELINE;
    print_text(file, MARGIN, baseline, "", arena_format("%s (%s)", stage->name, stage->device));
    print_bar(file, top, 0, 1, "#f0f0f0");
    print_bar(file, top, earlier / total, stage->seconds / total, color);
    print_text(file, WIDTH - 4 * MARGIN, baseline, right_aligned, seconds_text(stage->seconds));
    print_text(file, WIDTH - MARGIN, baseline, right_aligned,
               arena_format("%.1f%%", 100 * stage->seconds / total));
}

void print_time_plot(FILE *file, const void *source) {
    linrail_report report = account_report(source, LINRAIL_OK, "");
    double total = total_seconds(&report);
    int height = HEADER_HEIGHT + ROW_HEIGHT * report.stage_count + MARGIN;
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"13\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            WIDTH, height, WIDTH, height);
    print_text(file, MARGIN, MARGIN + BASELINE, "font-size=\"16\" font-weight=\"bold\"",
               arena_format("Where the time went: %s in all", seconds_text(total)));
    double earlier = 0;
    for (int32_t stage = 0; stage < report.stage_count && total > 0; stage++) {
        print_stage(file, HEADER_HEIGHT + ROW_HEIGHT * stage, report.stages[stage], earlier, total);
        earlier += report.stages[stage]->seconds;
    }
    fputs("</svg>\n", file);
}
