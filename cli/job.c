/* What every subcommand goes through, before and after its own work. */
#include <errno.h>
#include <string.h>

#include <linrail/io.h>

#include "arguments/common.h"
#include "command.h"
#include "process/arena.h"
#include "process/ending.h"
#include "process/failure.h"
#include "process/outputs.h"
#include "process/progress.h"
#include "program.h"
#include "report/print.h"

static int show_progress(void *unused, const char *stage, double fraction) {
    (void)unused;
    progress_show(stage, fraction);
    return ending_was_interrupted();
}

linrail_status job_progress(const char *stage, double fraction) {
    if (show_progress(NULL, stage, fraction))
        return FAIL(LINRAIL_CANCELLED, "cancelled during the %s stage", stage);
    return LINRAIL_OK;
}

static linrail_status create_context(job *work) {
    common.context.progress = show_progress;
    progress_begin();
    work->created_seconds = monotonic_seconds();
    linrail_status status = program_create_context(&common.context, &work->context);
    ending_set_context(work->context);
    return checked(work->context, status);
}

/* A direct solve's arithmetic is in its factors' precision, which may be below the matrix's. */
static const char *working_precision(const account *gathered) {
    const figure_list *figures = &gathered->figures;
    const linrail_figure *factors = find_figure(figures->items, figures->count, "factor_precision");
    return factors && factors->text ? factors->text : gathered->precision;
}

static double peak_flops(const job *work, linrail_device_kind kind) {
    linrail_device_info info = {.struct_size = sizeof info};
    if (linrail_context_device_info(work->context, kind, &info) != LINRAIL_OK)
        return 0;
    bool is_single = strcmp(working_precision(&work->account), "single") == 0;
    return is_single ? info.single_flops : info.double_flops;
}

static linrail_report context_report(const job *work) {
    linrail_report report = {.struct_size = sizeof report};
    linrail_context_report(work->context, &report);
    return report;
}

static linrail_stage read_stage(const linrail_report *report) {
    for (int32_t position = 0; position < report->stage_count; position++)
        if (strcmp(report->stages[position]->name, "read") == 0)
            return *report->stages[position];
    return (linrail_stage){0};
}

double job_read_seconds(const job *work) {
    linrail_report report = context_report(work);
    return read_stage(&report).seconds;
}

static void add_context_progress(job *work) {
    linrail_report report = context_report(work);
    account_add_progress(&work->account, &report);
    linrail_stage reading = read_stage(&report);
    reading.seconds -= work->reread_seconds;
    if (reading.name)
        account_add_stage(&work->account, &reading);
}

/* The context comes first, so that the readers' warnings precede the plan's. */
linrail_status job_record(job *work, linrail_report plan_report, linrail_status status) {
    add_context_progress(work);
    account_add_progress(&work->account, &plan_report);
    return checked(work->context, status);
}

linrail_status job_write_dense(job *work, const char *path, const linrail_dense *matrix) {
    if (!path)
        return LINRAIL_OK;
    const char *draft = NULL;
    TRY(outputs_draft(path, &draft));
    return checked(work->context, linrail_write_dense(work->context, draft, matrix));
}

static void add_context_to_account(job *work) {
    account *gathered = &work->account;
    add_context_progress(work);
    if (!gathered->device)
        return;
    gathered->cpu_peak_flops = peak_flops(work, LINRAIL_DEVICE_CPU);
    if (strcmp(gathered->device, "cpu") != 0) /* asking would otherwise start the GPU */
        gathered->gpu_peak_flops = peak_flops(work, LINRAIL_DEVICE_CUDA);
}

static linrail_status draft_plot(const job *work) {
    if (work->plot.print)
        return outputs_print(common.plot, work->plot.print, work->plot.content);
    return outputs_print(common.plot, print_time_plot, &work->account);
}

linrail_status job_run(job *work, const command *subcommand, char *const *arguments) {
    TRY(parse_arguments(&subcommand->form, arguments));
    if (subcommand->prepare)
        TRY(subcommand->prepare());
    TRY(outputs_declare_as(common.trace, OUTPUT_TRACE));
    TRY(outputs_declare_as(common.plot, OUTPUT_NAMED_RIGHTLY));
    TRY(create_context(work));
    linrail_status status = subcommand->run(work);
    add_context_to_account(work);
    TRY(status);
    if (common.trace)
        TRY(outputs_print(common.trace, print_trace, &work->account));
    if (common.plot)
        TRY(draft_plot(work));
    return outputs_seal();
}

/* The picture of a solve that did not converge is the one output of a failed run. */
static void replace_plot_alone(job *work) {
    if (draft_plot(work) != LINRAIL_OK || outputs_seal() != LINRAIL_OK ||
        outputs_commit() != LINRAIL_OK)
        account_add_warning(&work->account, arena_format("cannot write %s", common.plot));
}

static linrail_status settle_outputs(job *work, linrail_status status) {
    if (status == LINRAIL_NOT_CONVERGED && common.plot && !ending_was_interrupted())
        replace_plot_alone(work);
    if (status == LINRAIL_OK && ending_was_interrupted())
        status = FAIL(LINRAIL_CANCELLED, "cancelled before any output was replaced");
    if (status == LINRAIL_OK)
        status = outputs_commit();
    outputs_discard();
    return status;
}

/* The table can explain a failure of the numbers or of memory, but not bad input. */
static bool deserves_table(const account *gathered, linrail_status status) {
    bool can_explain = exit_code(status) == 1 || status == LINRAIL_OUT_OF_MEMORY;
    return status == LINRAIL_OK || (can_explain && gathered->device);
}

static linrail_status print_report(const account *gathered, linrail_status status) {
    const char *message = outputs_rename_drafts_in(failure_message());
    linrail_report report = account_report(gathered, status, message);
    bool is_printed = true;
    if (common.json)
        is_printed = print_json(&report);
    else if (deserves_table(gathered, status))
        is_printed = print_table(gathered);
    if (!is_printed && status == LINRAIL_OK) {
        report.status = FAIL(LINRAIL_IO_ERROR, "cannot print the report: %s", strerror(errno));
        report.message = failure_message();
    }
    print_diagnostics(&report);
    return (linrail_status)report.status;
}

int job_finish(job *work, linrail_status status) {
    ending_begin();
    progress_end();
    int code = exit_code(print_report(&work->account, settle_outputs(work, status)));
    ending_complete(code);
    ending_set_context(NULL);
    linrail_context_destroy(work->context);
    return code;
}
