/* linrail cells: from a file of counts to an h5ad with genes, components and neighbors. */
#include <string.h>

#include "arguments/common.h"
#include "arguments/values.h"
#include "problem/cells_options.h"
#include "problem/observations.h"
#include "process/arena.h"
#include "process/failure.h"
#include "process/outputs.h"
#include "report/components.h"
#include "report/units.h"

static const char *input;
static const char *output;

static linrail_status parse_h5ad_name(const option *self, const char *text) {
    return parse_name_ending(self, text, ".h5ad");
}

static void spare_10x_files(const char *prefix) {
    static const char *const parts[] = {"matrix.mtx", "genes.tsv", "features.tsv", "barcodes.tsv"};
    for (size_t part = 0; part < sizeof parts / sizeof *parts; part++) {
        outputs_spare(arena_format("%s%s", prefix, parts[part]));
        outputs_spare(arena_format("%s%s.gz", prefix, parts[part]));
    }
}

/* The input may be a 10x folder, or a matrix with its tables beside it. */
static void spare_files_of_input(void) {
    const char *matrix = strstr(input, "matrix.mtx");
    spare_10x_files(arena_format("%s/", input));
    if (matrix)
        spare_10x_files(arena_format("%.*s", (int)(matrix - input), input));
}

static linrail_status prepare_cells(void) {
    TRY(require_double("cells"));
    TRY(check_cells_options());
    spare_files_of_input();
    return outputs_declare_as(output, OUTPUT_NAMED_RIGHTLY);
}

static linrail_report report_of(linrail_cells *plan) {
    linrail_report report = {.struct_size = sizeof report};
    linrail_cells_report(plan, &report);
    return report;
}

static linrail_status run_steps(job *work, linrail_cells *plan, const linrail_counts *counts) {
    double opening = job_read_seconds(work);
    for (int64_t run = 0; run <= common.repeats; run++) {
        work->reread_seconds = job_read_seconds(work) - opening;
        linrail_status status = linrail_cells_run(plan, counts);
        TRY(job_record(work, report_of(plan), status));
    }
    return LINRAIL_OK;
}

static linrail_status draw(job *work, linrail_cells *plan, const linrail_counts *counts) {
    linrail_cells_result result = {.struct_size = sizeof result};
    linrail_cells_get_result(plan, &result);
    linrail_dense scores = new_table(result.cells, result.pca->components);
    TRY(checked(work->context, linrail_cells_get_scores(plan, &scores)));
    work->plot = (picture){print_chart, chart_of_cells(&result, counts->feature_names, &scores)};
    return LINRAIL_OK;
}

/* The file stores the command's report so far, which has the reader's stages and warnings too. */
static linrail_status write_output(job *work, linrail_cells *plan, linrail_counts_file *file) {
    linrail_report report = account_report(&work->account, LINRAIL_OK, "");
    const char *draft = NULL;
    TRY(outputs_draft(output, &draft));
    return checked(work->context, linrail_write_h5ad(file, plan, &report, draft));
}

static linrail_status run_and_write(job *work, linrail_cells *plan, linrail_counts_file *file) {
    const linrail_counts *counts = linrail_counts_of(file);
    const char *format = linrail_counts_format(file);
    work->account.title =
        arena_format("%s: %s cells x %s features", input, count_text(counts->matrix->rows),
                     count_text(counts->matrix->columns));
    linrail_status status = run_steps(work, plan, counts);
    linrail_report report = report_of(plan);
    account_add_outcome(&work->account, &report);
    figures_add_text(&work->account.figures, "format", format);
    TRY(status);
    if (output)
        TRY(write_output(work, plan, file));
    return common.plot ? draw(work, plan, counts) : LINRAIL_OK;
}

static linrail_status run_cells(job *work) {
    linrail_cells_options workflow = requested_workflow();
    linrail_counts_options reading = requested_counts();
    linrail_context *context = work->context;
    linrail_cells *plan = NULL;
    linrail_counts_file *file = NULL;
    linrail_status status = checked(context, linrail_cells_create(context, &workflow, &plan));
    if (status == LINRAIL_OK)
        status = checked(context, linrail_counts_open(context, input, &reading, &file));
    if (status == LINRAIL_OK && output)
        status = checked(context, linrail_check_h5ad_path(file, output));
    if (status == LINRAIL_OK)
        status = run_and_write(work, plan, file);
    linrail_cells_destroy(plan);
    linrail_counts_close(file);
    return status;
}

static const option operands[] = {
    {.name = "INPUT",
     .help =
         "counts: a 10x folder, 10x HDF5, h5ad, Matrix\nMarket, .npy or a text table with names",
     .parse = parse_input,
     .target = &input,
     .is_required = true},
    {0},
};

static const option options[] = {
    {.name = "--output",
     .alias = "-o",
     .placeholder = "OUT.h5ad",
     .help = "write the input with the results, for scanpy",
     .parse = parse_h5ad_name,
     .target = &output},
    {0},
};

const command cells_command = {
    .form = {.name = "cells",
             .summary = "take single-cell counts to a neighbor graph",
             .usage = "INPUT [-o OUT.h5ad] [OPTIONS]",
             .description =
                 "Normalizes counts, selects variable genes, and finds principal "
                 "components, exact\nneighbors and their graph, all in double precision.",
             .examples =
                 "  linrail cells filtered_feature_bc_matrix.h5 -o pbmc.h5ad --plot pbmc.svg\n"
                 "  linrail cells atlas.h5ad --layer counts --recipe scanpy -o out.h5ad",
             .operands = operands,
             .options = {options, workflow_options, counts_options, common_options}},
    .prepare = prepare_cells,
    .run = run_cells,
};
