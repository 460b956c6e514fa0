/* linrail generate: writes a model problem. */
#include <inttypes.h>
#include <string.h>

#include <linrail/io.h>

#include "arguments/common.h"
#include "arguments/spelling.h"
#include "arguments/values.h"
#include "command.h"
#include "problem/models.h"
#include "process/arena.h"
#include "process/failure.h"
#include "process/outputs.h"
#include "process/progress.h"
#include "report/units.h"

enum {
    ROWS_BETWEEN_POLLS = 256
};

enum {
    MOST_ROWS = INT32_MAX - 1
};

static struct {
    const model *kind;
    int64_t size;
    const char *output;
} settings;

static linrail_status parse_kind(const option *self, const char *text) {
    guess meant = {.typed = text};
    for (const model *row = models; row->name; row++) {
        *(const model **)self->target = row;
        if (strcmp(row->name, text) == 0)
            return LINRAIL_OK;
        guess_consider(&meant, row->name);
    }
    return FAIL(LINRAIL_INVALID_INPUT, "there is no kind '%s'; %s", text,
                guess_hint(&meant, "see 'linrail generate --help'"));
}

static void print_kinds(void) {
    puts("\nKinds, positive definite unless said otherwise:");
    for (const model *row = models; row->name; row++)
        print_help_row(row->name, row->help);
}

static linrail_status prepare_generate(void) {
    if (!settings.output)
        return FAIL(LINRAIL_INVALID_INPUT, "generate needs a file to write; add -o A.mtx");
    double rows = model_rows(settings.kind, settings.size);
    if (rows > MOST_ROWS)
        return FAIL(LINRAIL_INVALID_INPUT,
                    "%s %" PRId64 " has %.3g rows, and the most is %s; choose a smaller size",
                    settings.kind->name, settings.size, rows, count_text(MOST_ROWS));
    return outputs_declare_as(settings.output, OUTPUT_SPARSE);
}

static linrail_status check_memory(linrail_context *context, linrail_scalar scalar) {
    linrail_device_info host = {.struct_size = sizeof host};
    TRY(checked(context, linrail_context_device_info(context, LINRAIL_DEVICE_CPU, &host)));
    int64_t limit = common.context.memory_limit > 0 ? common.context.memory_limit : host.free_bytes;
    size_t entry_bytes = sizeof(int32_t) + linrail_scalar_size(scalar);
    double bytes = model_entries(settings.kind, settings.size) * (double)entry_bytes +
                   model_rows(settings.kind, settings.size) * sizeof(int64_t);
    if (bytes <= (double)limit)
        return LINRAIL_OK;
    return FAIL(LINRAIL_OUT_OF_MEMORY,
                "%s %" PRId64
                " needs %s of host memory, but the limit is %s; choose a smaller size",
                settings.kind->name, settings.size, bytes_text(bytes), bytes_text((double)limit));
}

static linrail_status fill_rows(job *work, row_builder *builder, int64_t *offsets, int64_t rows) {
    double start = monotonic_seconds();
    builder->entries = 0;
    for (builder->row = 0; builder->row < rows; builder->row++) {
        if (builder->row % ROWS_BETWEEN_POLLS == 0)
            TRY(job_progress("generate", (double)builder->row / (double)rows));
        model_fill_row(builder);
        offsets[builder->row + 1] = builder->entries;
    }
    account_add_stage(&work->account,
                      &(linrail_stage){.name = "generate",
                                       .device = "cpu",
                                       .start_seconds = start - work->created_seconds,
                                       .seconds = monotonic_seconds() - start});
    return LINRAIL_OK;
}

static linrail_status build_matrix(job *work, linrail_scalar scalar, linrail_sparse *matrix) {
    const model *kind = settings.kind;
    int64_t rows = (int64_t)model_rows(kind, settings.size);
    int64_t capacity = (int64_t)model_entries(kind, settings.size);
    int64_t *offsets = arena_allocate(rows + 1, sizeof *offsets);
    row_builder builder = {.kind = kind,
                           .size = settings.size,
                           .indices = arena_allocate(capacity, sizeof *builder.indices),
                           .values = arena_allocate(capacity, linrail_scalar_size(scalar)),
                           .scalar = scalar};
    *matrix = (linrail_sparse){.struct_size = sizeof *matrix,
                               .rows = rows,
                               .columns = rows,
                               .offsets = offsets,
                               .indices = builder.indices,
                               .values = builder.values,
                               .scalar = scalar,
                               .symmetry = kind->is_general ? LINRAIL_GENERAL : LINRAIL_SYMMETRIC,
                               .offset_type = LINRAIL_INDEX64};
    for (int64_t run = 0; run <= common.repeats; run++)
        TRY(fill_rows(work, &builder, offsets, rows));
    figure_list *figures = &work->account.figures;
    figures_add_text(figures, "kind", kind->name);
    figures_add_integer(figures, "rows", rows);
    figures_add_integer(figures, "stored_entries", builder.entries);
    return LINRAIL_OK;
}

static linrail_status run_generate(job *work) {
    linrail_scalar scalar =
        scalar_type(settings.kind->is_complex, common.precision == LINRAIL_PRECISION_SINGLE);
    TRY(check_memory(work->context, scalar));
    linrail_sparse matrix;
    TRY(build_matrix(work, scalar, &matrix));
    figures_add_text(&work->account.figures, "output", settings.output);
    const char *draft = NULL;
    TRY(outputs_draft(settings.output, &draft));
    return checked(work->context, linrail_write_sparse(work->context, draft, &matrix));
}

static const option operands[] = {
    {.name = "KIND",
     .help = "one of the kinds below",
     .parse = parse_kind,
     .target = &settings.kind,
     .is_required = true},
    {.name = "SIZE",
     .help = "points along each side of the grid, or rows",
     .parse = parse_count,
     .target = &settings.size,
     .largest = MOST_ROWS,
     .is_required = true},
    {0},
};

static const option options[] = {
    {.name = "--output", .alias = "-o", .parse = parse_text, .target = &settings.output},
    {0},
};

static const option listed[] = {
    {.name = "--output",
     .alias = "-o",
     .placeholder = "A.mtx",
     .help = "the file to write; gzipped if it ends in .gz"},
    {.name = "--precision", .placeholder = "double|single", .help = "default: double"},
    {.name = "--threads", .placeholder = "N", .help = "for formatting and compressing"},
    {.name = "--memory-limit", .placeholder = "SIZE", .help = "such as 8G; default: what is free"},
    {.name = "--json", .help = "print the report as one JSON object"},
    {0},
};

const command generate_command = {
    .form = {.name = "generate",
             .summary = "write a model problem to try things on",
             .usage = "KIND SIZE -o A.mtx [OPTIONS]",
             .description = "Writes a model problem as a Matrix Market file, the same on every"
                            " machine.",
             .examples = "  linrail generate lap3d 40 -o A.mtx\n"
                         "  linrail generate elasticity 20 -o cube.mtx.gz",
             .operands = operands,
             .options = {options, common_options},
             .listed = listed,
             .print_more_help = print_kinds},
    .prepare = prepare_generate,
    .run = run_generate,
};
