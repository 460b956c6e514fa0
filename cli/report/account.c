#include "report/account.h"

#include <stdlib.h>
#include <string.h>

#include "process/arena.h"

/* A copy of `count` items with room for `capacity`. */
static void *enlarged(const void *items, int64_t count, int64_t capacity, size_t size) {
    void *copy = arena_allocate(capacity, size);
    if (count > 0)
        memcpy(copy, items, (size_t)count * size);
    return copy;
}

static stage_history *history_of(account *self, const linrail_stage *stage) {
    for (int32_t position = 0; position < self->stage_count; position++)
        if (strcmp(self->stages[position].runs->name, stage->name) == 0)
            return &self->stages[position];
    int32_t position = self->stage_count++;
    self->stages = enlarged(self->stages, position, position + 1, sizeof *self->stages);
    for (; position > 0 && self->stages[position - 1].runs->start_seconds > stage->start_seconds;
         position--)
        self->stages[position] = self->stages[position - 1];
    self->stages[position] = (stage_history){0};
    return &self->stages[position];
}

void account_add_stage(account *self, const linrail_stage *stage) {
    stage_history *history = history_of(self, stage);
    int64_t count = history->count;
    if (count > 0 && history->runs[count - 1].start_seconds == stage->start_seconds)
        count--; /* the same run again, which may have grown since */
    if (count == history->capacity) {
        history->capacity = 2 * count + 1;
        history->runs = enlarged(history->runs, count, history->capacity, sizeof *stage);
    }
    history->runs[count] = *stage;
    history->runs[count].name = arena_copy(stage->name);
    history->runs[count].device = arena_copy(stage->device);
    history->count = count + 1;
}

void account_add_warning(account *self, const char *warning) {
    int32_t count = self->warning_count;
    for (int32_t position = 0; position < count; position++)
        if (strcmp(self->warnings[position], warning) == 0)
            return;
    self->warnings = enlarged(self->warnings, count, count + 1, sizeof *self->warnings);
    self->warnings[self->warning_count++] = arena_copy(warning);
}

void account_add_progress(account *self, const linrail_report *source) {
    for (int32_t stage = 0; stage < source->stage_count; stage++)
        account_add_stage(self, source->stages[stage]);
    for (int32_t warning = 0; warning < source->warning_count; warning++)
        account_add_warning(self, source->warnings[warning]);
    if (source->peak_host_bytes > self->peak_host_bytes)
        self->peak_host_bytes = source->peak_host_bytes;
    if (source->peak_device_bytes > self->peak_device_bytes)
        self->peak_device_bytes = source->peak_device_bytes;
}

static void add_figure(figure_list *list, const linrail_figure *figure) {
    figure_list members = {0};
    for (int32_t member = 0; member < figure->member_count; member++)
        add_figure(&members, figure->members[member]);
    linrail_figure *copy = enlarged(figure, 1, 1, sizeof *figure);
    copy->name = arena_copy(figure->name);
    copy->text = arena_copy(figure->text);
    copy->members = members.items;
    list->items = enlarged(list->items, list->count, list->count + 1, sizeof(linrail_figure *));
    list->items[list->count++] = copy;
}

void account_add_outcome(account *self, const linrail_report *source) {
    self->device = arena_copy(source->device);
    self->device_reason = arena_copy(source->device_reason);
    self->precision = arena_copy(source->precision);
    for (int32_t figure = 0; figure < source->figure_count; figure++)
        add_figure(&self->figures, source->figures[figure]);
}

void account_omit(account *self, const char *name) {
    add_figure(&self->omitted, &(linrail_figure){.name = name});
}

void figures_add_text(figure_list *list, const char *name, const char *text) {
    int32_t kind = text ? LINRAIL_FIGURE_TEXT : LINRAIL_FIGURE_NULL;
    add_figure(list, &(linrail_figure){.name = name, .kind = kind, .text = text});
}

void figures_add_integer(figure_list *list, const char *name, int64_t integer) {
    add_figure(list,
               &(linrail_figure){.name = name, .kind = LINRAIL_FIGURE_INTEGER, .integer = integer});
}

void figures_add_real(figure_list *list, const char *name, double real) {
    add_figure(list, &(linrail_figure){.name = name, .kind = LINRAIL_FIGURE_REAL, .real = real});
}

void figures_add_group(figure_list *list, const char *name, const figure_list *members) {
    add_figure(list, &(linrail_figure){.name = name,
                                       .kind = LINRAIL_FIGURE_GROUP,
                                       .members = members->items,
                                       .member_count = members->count});
}

const linrail_figure *find_figure(const linrail_figure *const *figures, int32_t count,
                                  const char *name) {
    for (int32_t position = 0; position < count; position++)
        if (strcmp(figures[position]->name, name) == 0)
            return figures[position];
    return NULL;
}

static int compare_times(const void *left, const void *right) {
    double difference =
        ((const linrail_stage *)left)->seconds - ((const linrail_stage *)right)->seconds;
    return (difference > 0) - (difference < 0);
}

static const linrail_stage *median_run(const stage_history *history) {
    int64_t warm_ups = history->count > 1;
    int64_t count = history->count - warm_ups;
    linrail_stage *runs = enlarged(history->runs + warm_ups, count, count, sizeof *runs);
    qsort(runs, (size_t)count, sizeof *runs, compare_times);
    linrail_stage *median = &runs[count / 2];
    median->seconds = (median->seconds + runs[(count - 1) / 2].seconds) / 2;
    return median;
}

linrail_report account_report(const account *self, linrail_status status, const char *message) {
    const linrail_stage **stages = arena_allocate(self->stage_count, sizeof(linrail_stage *));
    for (int32_t stage = 0; stage < self->stage_count; stage++)
        stages[stage] = median_run(&self->stages[stage]);
    return (linrail_report){.struct_size = sizeof(linrail_report),
                            .status = status,
                            .message = message,
                            .warnings = self->warnings,
                            .warning_count = self->warning_count,
                            .device = self->device,
                            .device_reason = self->device_reason,
                            .precision = self->precision,
                            .stages = stages,
                            .stage_count = self->stage_count,
                            .figures = self->figures.items,
                            .figure_count = self->figures.count,
                            .peak_host_bytes = self->peak_host_bytes,
                            .peak_device_bytes = self->peak_device_bytes};
}

double total_seconds(const linrail_report *report) {
    double total = 0;
    for (int32_t stage = 0; stage < report->stage_count; stage++)
        total += report->stages[stage]->seconds;
    return total;
}
