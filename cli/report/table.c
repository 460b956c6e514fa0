/* The report for people. It knows no job: a figure's name tells its unit. */
#include <math.h>
#include <string.h>

#include "process/arena.h"
#include "report/print.h"
#include "report/text.h"
#include "report/units.h"

enum {
    LABEL_WIDTH = 22,
    INDENT = 2,
    PROSE_WIDTH = 80 - LABEL_WIDTH - 1
};

static const char RANKS[] = "ranks"; /* a figure with a table of its own */

typedef struct unit {
    const char *suffix; /* of a figure's name */
    const char *label;  /* takes the suffix's place */
    const char *symbol; /* NULL for a size in memory */
} unit;

static const unit units[] = {
    {"flops_per_second", "rate", "flop/s"},
    {"bytes_per_second", "bandwidth", "B/s"},
    {"flops", "flops", "flop"},
    {"bytes", "memory", NULL},
    {0},
};

static const unit *unit_of(const char *name) {
    size_t length = strlen(name);
    for (const unit *row = units; row->suffix; row++) {
        size_t suffix_length = strlen(row->suffix);
        if (length >= suffix_length && strcmp(name + length - suffix_length, row->suffix) == 0)
            return row;
    }
    return NULL;
}

static const char *label_of(const char *name) {
    const unit *measure = unit_of(name);
    size_t stem = strlen(name) - (measure ? strlen(measure->suffix) : 0);
    char *label = arena_format("%.*s%s", (int)stem, name, measure ? measure->label : "");
    for (char *gap = strchr(label, '_'); gap; gap = strchr(gap, '_'))
        *gap = ' ';
    return label;
}

static const char *number_text(const linrail_figure *figure) {
    bool is_integer = figure->kind == LINRAIL_FIGURE_INTEGER;
    double amount = is_integer ? (double)figure->integer : figure->real;
    const unit *measure = unit_of(figure->name);
    if (measure)
        return measure->symbol ? metric_text(amount, measure->symbol) : bytes_text(amount);
    if (is_integer)
        return count_text(figure->integer);
    bool is_logarithm = strncmp(figure->name, "log_", strlen("log_")) == 0;
    return arena_format(is_logarithm ? "%.10g" : "%.3g", amount);
}

/* A group of counts on one line, as "3 positive, 0 negative"; NULL for any other group. */
static const char *counts_text(const linrail_figure *group) {
    const char *text = "";
    for (int32_t position = 0; position < group->member_count; position++) {
        const linrail_figure *member = group->members[position];
        if (member->kind != LINRAIL_FIGURE_INTEGER)
            return NULL;
        text = arena_format("%s%s%s %s", text, position > 0 ? ", " : "", number_text(member),
                            label_of(member->name));
    }
    return text;
}

static void print_line(int indent, const char *label, const char *value) {
    printf("%*s%-*s ", indent, "", LABEL_WIDTH - indent, label);
    print_as_text(stdout, value, "");
    putchar('\n');
}

/* How much of `prose` fits on a line, up to the end of a word. */
static int fitting_length(const char *prose) {
    size_t length = strcspn(prose, " ");
    while (prose[length]) {
        size_t longer = length + 1 + strcspn(prose + length + 1, " ");
        if (longer > PROSE_WIDTH)
            break;
        length = longer;
    }
    return (int)length;
}

static void print_prose(int indent, const char *label, const char *prose) {
    while (*prose) {
        int length = fitting_length(prose);
        print_line(indent, label, arena_format("%.*s", length, prose));
        prose += length + (prose[length] == ' ');
        label = "";
    }
}

/* A complex number or a group of counts on one line; NULL for any other group. */
static const char *group_text(const linrail_figure *group) {
    const linrail_figure *real = find_figure(group->members, group->member_count, "real");
    const linrail_figure *imaginary = find_figure(group->members, group->member_count, "imaginary");
    if (!real || !imaginary)
        return counts_text(group);
    if (imaginary->real == 0)
        return arena_format("%+.6g", real->real);
    return arena_format("%.6g %c %.6gi", real->real, imaginary->real < 0 ? '-' : '+',
                        fabs(imaginary->real));
}

/* NULL for a group that needs several lines. */
static const char *value_text(const linrail_figure *figure, const char *method) {
    if (figure->kind == LINRAIL_FIGURE_TEXT)
        return figure->text;
    if (figure->kind == LINRAIL_FIGURE_GROUP)
        return group_text(figure);
    /* An LU count over a Cholesky time gives rates beyond the peak, so no count stands alone. */
    if (method && strstr(figure->name, "flops"))
        return arena_format("%s (%s)", number_text(figure), method);
    return number_text(figure);
}

/* QR's count is Householder's, whatever the method. */
static const char *counted_method(const linrail_figure *const *figures, int32_t count) {
    const linrail_figure *method = find_figure(figures, count, "method");
    if (find_figure(figures, count, "fallback_reason"))
        return "as for householder";
    return method ? method->text : NULL;
}

/* People need to hear of the factors' place only if it is not the usual one. */
static bool goes_without_saying(const linrail_figure *figure) {
    if (figure->kind == LINRAIL_FIGURE_TEXT)
        return strcmp(figure->name, "memory") == 0 && strcmp(figure->text, "resident") == 0;
    return figure->kind == LINRAIL_FIGURE_NULL ||
           (strcmp(figure->name, "predicted_host_bytes") == 0 && figure->integer == 0);
}

static void print_figures(const linrail_figure *const *figures, int32_t count,
                          const figure_list *omitted, int indent) {
    const char *method = counted_method(figures, count);
    for (int32_t position = 0; position < count; position++) {
        const linrail_figure *figure = figures[position];
        if (goes_without_saying(figure) || strcmp(figure->name, RANKS) == 0 ||
            find_figure(omitted->items, omitted->count, figure->name))
            continue;
        const char *value = value_text(figure, method);
        if (value && strstr(figure->name, "_reason")) {
            print_prose(indent, label_of(figure->name), value);
        } else if (value) {
            print_line(indent, label_of(figure->name), value);
        } else {
            printf("%*s%s\n", indent, "", label_of(figure->name));
            print_figures(figure->members, figure->member_count, omitted, indent + INDENT);
        }
    }
}

static void print_row(const char *stage, const char *device, const char *time, const char *share,
                      const char *rate, const char *of_peak, const char *copied) {
    char *row = arena_format("%-10s %-7s %9s %6s %13s %8s %10s", stage, device, time, share, rate,
                             of_peak, copied);
    int length = (int)strlen(row);
    while (row[length - 1] == ' ')
        length--;
    printf("%.*s\n", length, row);
}

/* A screened search counts every pair's flops, but does few of them in float64. */
static bool is_screened(const linrail_report *report, const linrail_stage *stage) {
    const linrail_figure *kind = find_figure(report->figures, report->figure_count, "screening");
    return strcmp(stage->name, "knn") == 0 && kind && kind->text && strcmp(kind->text, "none") != 0;
}

static void print_stage(const account *source, const linrail_stage *stage, double total,
                        bool has_peak) {
    bool on_cpu = strcmp(stage->device, "cpu") == 0;
    double peak = on_cpu ? source->cpu_peak_flops : source->gpu_peak_flops;
    double rate = stage->seconds > 0 ? stage->flops / stage->seconds : 0;
    int64_t copied = stage->bytes_to_device + stage->bytes_to_host;
    print_row(stage->name, stage->device, seconds_text(stage->seconds),
              percent_text(stage->seconds, total), rate > 0 ? metric_text(rate, "flop/s") : "",
              has_peak && rate > 0 && peak > 0 ? percent_text(rate, peak) : "",
              copied > 0 ? bytes_text((double)copied) : "");
}

static void print_stages(const account *source, const linrail_report *report) {
    double total = total_seconds(report);
    const linrail_stage *longest = report->stages[0];
    int64_t repeats = 0;
    putchar('\n');
    print_row("stage", "device", "time", "share", "rate", "of peak",
              report->peak_device_bytes > 0 ? "copied" : "");
    for (int32_t position = 0; position < report->stage_count; position++) {
        const linrail_stage *stage = report->stages[position];
        print_stage(source, stage, total, !is_screened(report, stage));
        if (stage->seconds > longest->seconds)
            longest = stage;
        if (source->stages[position].count - 1 > repeats)
            repeats = source->stages[position].count - 1;
    }
    printf("\nThe %s stage dominates, with %s of %s.\n", longest->name,
           percent_text(longest->seconds, total), seconds_text(total));
    if (repeats > 0)
        printf("Repeated stages show the median of %s after a warm-up.\n", count_text(repeats));
}

static void print_peak_memory(const linrail_report *report) {
    const char *peaks = arena_format("%s on the host", bytes_text((double)report->peak_host_bytes));
    if (report->peak_device_bytes > 0)
        peaks =
            arena_format("%s, %s on the GPU", peaks, bytes_text((double)report->peak_device_bytes));
    print_line(0, "peak memory", peaks);
}

static void print_rank_row(const char *rank, const char *const *cells) {
    printf("%-10s %-7s %12s %12s %12s %12s\n", rank, cells[0], cells[1], cells[2], cells[3],
           cells[4]);
}

static void print_ranks(const linrail_figure *ranks) {
    putchar('\n');
    print_rank_row("rank", (const char *[]){"device", "flops", "host peak", "GPU peak", "sent"});
    for (int32_t rank = 0; rank < ranks->member_count; rank++) {
        const linrail_figure *const *figures = ranks->members[rank]->members;
        const char *cells[] = {figures[0]->text ? figures[0]->text : "none",
                               number_text(figures[1]), number_text(figures[2]),
                               number_text(figures[3]), bytes_text((double)figures[4]->integer)};
        print_rank_row(ranks->members[rank]->name, cells);
    }
}

bool print_table(const account *source) {
    linrail_report report = account_report(source, LINRAIL_OK, "");
    if (source->title) {
        print_as_text(stdout, source->title, "");
        fputs("\n\n", stdout);
    }
    if (report.device) {
        print_line(0, "device", arena_format("%s (%s)", report.device, report.device_reason));
        print_line(0, "precision", report.precision);
    }
    print_figures(report.figures, report.figure_count, &source->omitted, 0);
    if (report.device)
        print_peak_memory(&report);
    const linrail_figure *ranks = find_figure(report.figures, report.figure_count, RANKS);
    if (ranks)
        print_ranks(ranks);
    if (report.stage_count > 0)
        print_stages(source, &report);
    return fflush(stdout) == 0 && !ferror(stdout);
}
