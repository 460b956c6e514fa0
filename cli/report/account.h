/* The command's report as it is gathered from the context, the plan and the command itself. It
 * copies what it is given, and so outlives all three. */
#ifndef CLI_ACCOUNT_H
#define CLI_ACCOUNT_H

#include <linrail/report.h>

/* Every run of one stage. If there are several, the first is a warm-up. */
typedef struct stage_history {
    linrail_stage *runs;
    int64_t count;
    int64_t capacity;
} stage_history;

typedef struct figure_list {
    const linrail_figure **items;
    int32_t count;
} figure_list;

typedef struct account {
    const char *title; /* what the job worked on, for people; may be NULL */
    const char *device;
    const char *device_reason;
    const char *precision;
    stage_history *stages; /* in the order in which they started */
    const char **warnings;
    int32_t stage_count;
    int32_t warning_count;
    figure_list figures;
    figure_list omitted; /* by name: those that only the JSON shows */
    int64_t peak_host_bytes;
    int64_t peak_device_bytes;
    double cpu_peak_flops; /* per second, in the precision of the arithmetic; 0 if unknown */
    double gpu_peak_flops;
} account;

void account_add_stage(account *self, const linrail_stage *stage);

/* Adds a warning, unless it has been given. */
void account_add_warning(account *self, const char *warning);

/* Adds the stages that ran since the source's last report, and its new warnings. */
void account_add_progress(account *self, const linrail_report *source);

/* Takes the device, the precision and the figures from a plan's last report. */
void account_add_outcome(account *self, const linrail_report *source);

/* The whole report, with each stage's median time. */
linrail_report account_report(const account *self, linrail_status status, const char *message);

/* The sum of a report's stage times. */
double total_seconds(const linrail_report *report);

/* Leaves a figure out of the table for people, where it would say nothing. */
void account_omit(account *self, const char *name);

/* NULL if none has the name. */
const linrail_figure *find_figure(const linrail_figure *const *figures, int32_t count,
                                  const char *name);

void figures_add_text(figure_list *list, const char *name, const char *text);
void figures_add_integer(figure_list *list, const char *name, int64_t integer);
void figures_add_real(figure_list *list, const char *name, double real);
void figures_add_group(figure_list *list, const char *name, const figure_list *members);

#endif
