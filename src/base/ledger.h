/* The storage behind a report. Its capacity is fixed, so that reporting never allocates. */
#ifndef LR_BASE_LEDGER_H
#define LR_BASE_LEDGER_H

#include <stdbool.h>

#include <linrail/report.h>

enum {
    LR_MAX_STAGES = 12,
    LR_MAX_WARNINGS = 12,
    LR_MAX_FIGURES = 32,
    LR_WARNING_CAPACITY = 512
};

typedef struct lr_ledger {
    int32_t stage_count;
    int32_t warning_count;
    linrail_stage stages[LR_MAX_STAGES];
    const linrail_stage *stage_list[LR_MAX_STAGES];
    char warnings[LR_MAX_WARNINGS][LR_WARNING_CAPACITY];
    const char *warning_list[LR_MAX_WARNINGS];
    bool is_passing[LR_MAX_WARNINGS];
    bool takes_passing;
} lr_ledger;

/* Starts timing a stage. The strings must outlive the ledger. The caller may add to `flops`. */
linrail_stage lr_stage_begin(const linrail_context *context, const char *name, const char *device);

/* Ends a stage and enters it, in place of an earlier run of that name or added to one. */
void lr_stage_replace(const linrail_context *context, lr_ledger *ledger, linrail_stage stage);
void lr_stage_add(const linrail_context *context, lr_ledger *ledger, linrail_stage stage);

/* Enters a stage that was measured otherwise, in place of an earlier run of that name. */
void lr_stage_enter(lr_ledger *ledger, linrail_stage stage);

/* The time entered under a name, or 0. */
double lr_stage_seconds(const lr_ledger *ledger, const char *name);

/* Drops a stage whose figures no longer hold. */
void lr_stage_forget(lr_ledger *ledger, const char *name);

/* Adds a warning, unless the ledger already has it. In a full ledger the oldest gives way. */
void lr_warn(lr_ledger *ledger, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A passing warning is of one call alone, and is dropped when the next such call starts. */
void lr_drop_passing_warnings(lr_ledger *ledger);

/* Drops them, and takes all warnings as passing until the end. */
void lr_begin_passing_warnings(lr_ledger *ledger);
void lr_end_passing_warnings(lr_ledger *ledger);

/* Makes the warnings of `source` the ledger's passing ones. */
void lr_pass_warnings(lr_ledger *ledger, const lr_ledger *source);

/* A report of the ledger's stages and warnings, and of the context's status and memory. */
linrail_report lr_ledger_report(const linrail_context *context, lr_ledger *ledger);

/* Figures for a report. A NULL text, a negative count and a NaN each give a null figure. */
linrail_figure lr_text_figure(const char *name, const char *text);
linrail_figure lr_count_figure(const char *name, int64_t count);
linrail_figure lr_real_figure(const char *name, double real);

#endif
