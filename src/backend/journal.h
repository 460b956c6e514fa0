/* What a plan keeps for its report: its device, its latest status, and its stages. */
#ifndef LR_BACKEND_JOURNAL_H
#define LR_BACKEND_JOURNAL_H

#include "backend/choice.h"
#include "backend/devices.h"
#include "base/arguments.h"

/* Starts as `{.context = context}`. */
typedef struct lr_journal {
    linrail_context *context;
    lr_choice choice;
    lr_ledger ledger;
    linrail_status status;
    char message[LR_MESSAGE_CAPACITY];
    linrail_figure figures[LR_MAX_FIGURES];
    const linrail_figure *figure_list[LR_MAX_FIGURES];
} lr_journal;

/* A public call's work enters first, and its outcome is kept by leaving. */
linrail_status lr_journal_enter(lr_journal *journal);
linrail_status lr_journal_leave(lr_journal *journal, linrail_status status);

/* A public call is `return LR_PLAN_CALL(plan, work(plan))`. A NULL plan does no work. */
#define LR_PLAN_CALL(plan, work)                                                                   \
    ((plan) ? lr_journal_leave(&(plan)->journal, work) : LINRAIL_INVALID_INPUT)

/* Chooses the device, unless the plan has one. */
linrail_status lr_journal_choose(lr_journal *journal, const lr_job *job);

/* A stage leaves out what the context counts as "read" meanwhile. Its end waits for the device, and
 * returns `status` or the device's failure. */
linrail_stage lr_journal_begin(const lr_journal *journal, const char *name);
linrail_status lr_journal_end(lr_journal *journal, linrail_stage stage, linrail_status status);

/* The same, added to an earlier run of the stage. */
linrail_status lr_journal_add(lr_journal *journal, linrail_stage stage, linrail_status status);

/* Forgets the stages and warnings. */
void lr_journal_clear(lr_journal *journal);

/* For the one-call form of a job, whose plan does not last. */
void lr_journal_pass_warnings(const lr_journal *journal);

/* A report of work in `scalar`, with copies of the figures. */
linrail_status lr_journal_report(lr_journal *journal, linrail_scalar scalar,
                                 const linrail_figure *figures, size_t count,
                                 linrail_report *report);

#endif
