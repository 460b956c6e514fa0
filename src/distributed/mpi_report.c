#include "distributed/mpi_report.h"

#include <stdio.h>
#include <string.h>

#include "distributed/mpi_plan.h"

typedef struct lr_rank_figures {
    lr_word name;
    linrail_figure group;
    linrail_figure members[LR_RANK_FIGURES];
    const linrail_figure *member_list[LR_RANK_FIGURES];
} lr_rank_figures;

void lr_shared_report_allocate(lr_shared_report *report, lr_pool *pool, int ranks) {
    report->records = LR_ZEROS(pool, lr_rank_record, ranks);
    report->rank_figures = LR_NEW(pool, lr_rank_figures, ranks);
    report->rank_list = LR_NEW(pool, const linrail_figure *, ranks);
}

void lr_set_word(lr_word word, const char *text) {
    snprintf(word, LR_WORD_CAPACITY, "%s", text ? text : "");
}

static const char *text_or_null(const char *text) {
    return *text ? text : NULL;
}

static void append_figures(lr_flat_report *flat, const linrail_figure *const *figures,
                           int32_t count) {
    for (int32_t position = 0; position < count; position++)
        flat->figures[flat->figure_count++] = *figures[position];
}

static void flatten_figures(lr_flat_report *flat, const linrail_report *source) {
    flat->top_count = source->figure_count;
    flat->figure_count = 0;
    append_figures(flat, source->figures, source->figure_count);
    for (int32_t position = 0; position < flat->figure_count; position++) {
        const linrail_figure *figure = &flat->figures[position];
        lr_set_word(flat->figure_names[position], figure->name);
        lr_set_word(flat->figure_texts[position], figure->text);
        append_figures(flat, figure->members, figure->member_count);
    }
}

static void flatten(lr_flat_report *flat, linrail_direct *direct) {
    linrail_report source = {.struct_size = sizeof source};
    linrail_direct_report(direct, &source);
    flat->state = direct->state;
    flat->result = direct->result;
    flat->ledger = direct->journal.ledger;
    lr_set_word(flat->device, source.device);
    lr_set_word(flat->precision, source.precision);
    snprintf(flat->device_reason, sizeof flat->device_reason, "%s",
             source.device_reason ? source.device_reason : "");
    for (int32_t stage = 0; stage < source.stage_count; stage++) {
        lr_set_word(flat->stage_names[stage], source.stages[stage]->name);
        lr_set_word(flat->stage_devices[stage], source.stages[stage]->device);
    }
    flatten_figures(flat, &source);
}

static void restore_pointers(lr_shared_report *report) {
    lr_flat_report *flat = &report->flat;
    for (int32_t stage = 0; stage < flat->ledger.stage_count; stage++) {
        flat->ledger.stages[stage].name = flat->stage_names[stage];
        flat->ledger.stages[stage].device = flat->stage_devices[stage];
    }
    int32_t next_member = flat->top_count;
    for (int32_t position = 0; position < flat->figure_count; position++) {
        linrail_figure *figure = &flat->figures[position];
        figure->name = flat->figure_names[position];
        figure->text = text_or_null(flat->figure_texts[position]);
        figure->members = figure->member_count > 0 ? report->flat_list + next_member : NULL;
        next_member += figure->member_count;
        report->flat_list[position] = figure;
        report->top_list[position] = figure;
    }
    report->top_list[flat->top_count] = &report->ranks;
}

static linrail_figure group_of(const char *name, const linrail_figure *const *members, int count) {
    return (linrail_figure){
        .name = name, .kind = LINRAIL_FIGURE_GROUP, .members = members, .member_count = count};
}

static void list_rank(lr_rank_figures *figures, int rank, const lr_rank_record *record) {
    const linrail_figure members[LR_RANK_FIGURES] = {
        lr_text_figure("device", text_or_null(record->device)),
        lr_real_figure("flops", record->flops),
        lr_count_figure("peak_host_bytes", record->peak_host_bytes),
        lr_count_figure("peak_device_bytes", record->peak_device_bytes),
        lr_count_figure("bytes_sent", record->bytes_sent),
    };
    memcpy(figures->members, members, sizeof members);
    for (int member = 0; member < LR_RANK_FIGURES; member++)
        figures->member_list[member] = &figures->members[member];
    snprintf(figures->name, sizeof figures->name, "%d", rank);
    figures->group = group_of(figures->name, figures->member_list, LR_RANK_FIGURES);
}

void lr_share_report(lr_shared_report *report, lr_team *team, linrail_direct *direct,
                     const lr_rank_record *record, linrail_status status) {
    report->status = status;
    memcpy(report->message, team->context->message, sizeof report->message);
    if (direct)
        flatten(&report->flat, direct);
    MPI_Bcast(&report->flat, sizeof report->flat, MPI_BYTE, 0, team->communicator);
    MPI_Allgather(record, sizeof *record, MPI_BYTE, report->records, sizeof *record, MPI_BYTE,
                  team->communicator);
    restore_pointers(report);
    for (int rank = 0; rank < team->size; rank++) {
        list_rank(&report->rank_figures[rank], rank, &report->records[rank]);
        report->rank_list[rank] = &report->rank_figures[rank].group;
    }
    report->ranks = group_of("ranks", report->rank_list, team->size);
}

linrail_status linrail_mpi_direct_get_result(const linrail_mpi_direct *plan,
                                             linrail_direct_result *result) {
    return plan ? lr_give_struct(result, &plan->report.flat.result, sizeof *result)
                : LINRAIL_INVALID_INPUT;
}

linrail_status linrail_mpi_direct_get_rank_result(const linrail_mpi_direct *plan, int rank,
                                                  linrail_mpi_rank_result *result) {
    if (!plan || rank < 0 || rank >= plan->team.size)
        return LINRAIL_INVALID_INPUT;
    const lr_rank_record *record = &plan->report.records[rank];
    linrail_mpi_rank_result ours = {.device = text_or_null(record->device),
                                    .flops = record->flops,
                                    .peak_host_bytes = record->peak_host_bytes,
                                    .peak_device_bytes = record->peak_device_bytes,
                                    .bytes_sent = record->bytes_sent};
    return lr_give_struct(result, &ours, sizeof ours);
}

linrail_status linrail_mpi_direct_report(linrail_mpi_direct *plan, linrail_report *report) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    lr_shared_report *shared = &plan->report;
    lr_flat_report *flat = &shared->flat;
    linrail_report ours = lr_ledger_report(plan->team.context, &flat->ledger);
    ours.status = (int32_t)shared->status;
    ours.message = shared->message;
    ours.device = text_or_null(flat->device);
    ours.device_reason = text_or_null(flat->device_reason);
    ours.precision = text_or_null(flat->precision);
    ours.figures = shared->top_list;
    ours.figure_count = flat->top_count + 1;
    ours.peak_host_bytes = 0;
    ours.peak_device_bytes = 0;
    for (int rank = 0; rank < plan->team.size; rank++) {
        const lr_rank_record *record = &shared->records[rank];
        ours.peak_host_bytes = lr_max(ours.peak_host_bytes, record->peak_host_bytes);
        ours.peak_device_bytes = lr_max(ours.peak_device_bytes, record->peak_device_bytes);
    }
    return lr_give_struct(report, &ours, sizeof ours);
}
