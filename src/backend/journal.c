#include "backend/journal.h"

#include <stdio.h>

linrail_status lr_journal_enter(lr_journal *journal) {
    return lr_enter_call(journal->context, journal->choice.device);
}

/* No memory of the caller's may be in use once a call has returned, even after a failure. */
linrail_status lr_journal_leave(lr_journal *journal, linrail_status status) {
    if (status != LINRAIL_OK && lr_gpu_is_ours(journal->context))
        lr_collect(&journal->context->devices->gpu);
    journal->status = status;
    snprintf(journal->message, sizeof journal->message, "%s", journal->context->message);
    return status;
}

linrail_status lr_journal_choose(lr_journal *journal, const lr_job *job) {
    return journal->choice.device ? LINRAIL_OK
                                  : lr_choose_device(journal->context, job, &journal->choice);
}

linrail_stage lr_journal_begin(const lr_journal *journal, const char *name) {
    linrail_stage stage = lr_stage_begin(journal->context, name, journal->choice.device->name);
    stage.seconds = lr_stage_seconds(&journal->context->ledger, "read");
    return stage;
}

linrail_status lr_journal_add(lr_journal *journal, linrail_stage stage, linrail_status status) {
    linrail_status waited = lr_synchronize(journal->choice.device);
    stage.seconds -= lr_stage_seconds(&journal->context->ledger, "read");
    lr_stage_add(journal->context, &journal->ledger, stage);
    return status == LINRAIL_OK ? waited : status;
}

linrail_status lr_journal_end(lr_journal *journal, linrail_stage stage, linrail_status status) {
    lr_stage_forget(&journal->ledger, stage.name);
    return lr_journal_add(journal, stage, status);
}

void lr_journal_clear(lr_journal *journal) {
    journal->ledger.stage_count = 0;
    journal->ledger.warning_count = 0;
}

void lr_journal_pass_warnings(const lr_journal *journal) {
    lr_pass_warnings(&journal->context->ledger, &journal->ledger);
}

linrail_status lr_journal_report(lr_journal *journal, linrail_scalar scalar,
                                 const linrail_figure *figures, size_t count,
                                 linrail_report *report) {
    for (size_t figure = 0; figure < count; figure++) {
        journal->figures[figure] = figures[figure];
        journal->figure_list[figure] = &journal->figures[figure];
    }
    linrail_report ours = lr_ledger_report(journal->context, &journal->ledger);
    ours.status = (int32_t)journal->status;
    ours.message = journal->message;
    ours.figures = journal->figure_list;
    ours.figure_count = (int32_t)count;
    lr_report_choice(&journal->choice, scalar, &ours);
    return lr_give_struct(report, &ours, sizeof ours);
}
