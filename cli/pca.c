/* linrail pca: the principal components of a matrix's rows. */
#include <linrail/pca.h>

#include "arguments/common.h"
#include "problem/inputs.h"
#include "problem/observations.h"
#include "process/failure.h"
#include "process/outputs.h"
#include "report/components.h"

static linrail_pca_options settings = {.struct_size = sizeof settings};
static bool scales;

static observations fitted;
static observations projected;

static struct {
    const char *scores;
    const char *loadings;
    const char *variances;
    const char *projection;
} paths;

static linrail_status prepare_pca(void) {
    TRY(require_double("pca"));
    if (!projected.path != !paths.projection)
        return FAIL(LINRAIL_INVALID_INPUT,
                    "--project X2 and --projected SCORES2 go together; give both");
    settings.scale = scales;
    TRY(outputs_declare(paths.scores));
    TRY(outputs_declare(paths.loadings));
    TRY(outputs_declare(paths.variances));
    return outputs_declare(paths.projection);
}

static linrail_report report_of(linrail_pca *plan) {
    linrail_report report = {.struct_size = sizeof report};
    linrail_pca_report(plan, &report);
    return report;
}

static linrail_status record(job *work, linrail_pca *plan, linrail_status status) {
    return job_record(work, report_of(plan), status);
}

static linrail_status write_loadings(job *work, const linrail_pca_result *result) {
    linrail_dense loadings = {.struct_size = sizeof loadings,
                              .rows = result->columns,
                              .columns = result->components,
                              .values = (void *)result->loadings,
                              .layout = LINRAIL_ROW_MAJOR};
    return job_write_dense(work, paths.loadings, &loadings);
}

static linrail_status write_variances(job *work, const linrail_pca_result *result) {
    linrail_dense table = new_table(result->components, 2);
    double(*rows)[2] = table.values;
    for (int64_t component = 0; component < result->components; component++) {
        rows[component][0] = result->variances[component];
        rows[component][1] = result->ratios[component];
    }
    return job_write_dense(work, paths.variances, &table);
}

static linrail_status give_scores(job *work, linrail_pca *plan, const linrail_pca_result *result) {
    linrail_dense scores = new_table(result->rows, result->components);
    for (int64_t run = 0; run <= common.repeats; run++)
        TRY(record(work, plan, linrail_pca_get_scores(plan, &scores)));
    if (common.plot)
        work->plot = (picture){print_chart, chart_of_components(result, &scores)};
    return job_write_dense(work, paths.scores, &scores);
}

static linrail_status project(job *work, linrail_pca *plan, int64_t components) {
    linrail_dense scores = new_table(projected.view.rows, components);
    for (int64_t run = 0; run <= common.repeats; run++)
        TRY(record(work, plan, linrail_pca_project(plan, &projected.view, &scores)));
    return job_write_dense(work, paths.projection, &scores);
}

static linrail_status fit_and_write(job *work, linrail_pca *plan) {
    for (int64_t run = 0; run <= common.repeats; run++)
        TRY(record(work, plan, linrail_pca_fit(plan, &fitted.view)));
    linrail_pca_result result = {.struct_size = sizeof result};
    linrail_pca_get_result(plan, &result);
    if (paths.scores || common.plot)
        TRY(give_scores(work, plan, &result));
    if (projected.path)
        TRY(project(work, plan, result.components));
    TRY(write_loadings(work, &result));
    return write_variances(work, &result);
}

static linrail_status compute(job *work) {
    linrail_pca *plan = NULL;
    TRY(checked(work->context, linrail_pca_create(work->context, &settings, &plan)));
    linrail_status status = fit_and_write(work, plan);
    linrail_report report = report_of(plan);
    account_add_outcome(&work->account, &report);
    linrail_pca_destroy(plan);
    return status;
}

static linrail_status run_pca(job *work) {
    linrail_status status = observations_read(work, &fitted, &projected);
    if (status == LINRAIL_OK)
        status = compute(work);
    observations_free(work, &fitted);
    observations_free(work, &projected);
    return status;
}

static const option operands[] = {OBSERVATIONS_OPERAND(&fitted.path), {0}};

static const choice methods[] = {
    {"auto", LINRAIL_PCA_AUTO},
    {"dense-gram", LINRAIL_PCA_DENSE_GRAM},
    {"sparse-gram", LINRAIL_PCA_SPARSE_GRAM},
    {"operator", LINRAIL_PCA_OPERATOR},
    {0},
};

static const option options[] = {
    {.name = "--output",
     .alias = "-o",
     .placeholder = "SCORES",
     .help = "write the scores as .npy, .mtx, .csv, .tsv or a\ntable with spaces, by its name",
     .parse = parse_text,
     .target = &paths.scores},
    {.name = "--components",
     .placeholder = "N",
     .help = "default: 50, or as many as X has",
     .parse = parse_count,
     .target = &settings.components,
     .largest = INT32_MAX},
    {.name = "--scale", .help = "scale each column to unit variance", .target = &scales},
    {.name = "--clip",
     .placeholder = "SD",
     .help = "clip at so many standard deviations above a\ncolumn's mean",
     .parse = parse_bound,
     .target = &settings.clip},
    {.name = "--method",
     .help = "auto, the default, goes by the shape and density",
     .parse = parse_choice,
     .target = &settings.method,
     .choices = methods},
    {.name = "--tolerance",
     .placeholder = "T",
     .help = "of each eigenpair's residual; default: 1e-12",
     .parse = parse_fraction,
     .target = &settings.tolerance},
    {.name = "--loadings",
     .placeholder = "V",
     .help = "write a column of loadings for each component",
     .parse = parse_text,
     .target = &paths.loadings},
    {.name = "--variances",
     .placeholder = "FILE",
     .help = "write a row for each component: its variance,\nand its share of the total",
     .parse = parse_text,
     .target = &paths.variances},
    {.name = "--project",
     .placeholder = "X2",
     .help = "score other rows with the components of X",
     .parse = parse_input,
     .target = &projected.path},
    {.name = "--projected",
     .placeholder = "SCORES2",
     .help = "write those scores",
     .parse = parse_text,
     .target = &paths.projection},
    {0},
};

const command pca_command = {
    .form = {.name = "pca",
             .summary = "find the principal components of a matrix's rows",
             .usage = "X [-o SCORES] [OPTIONS]",
             .description = "Finds the leading principal components of the rows of X, in double "
                            "precision.\nColumns are centered, and a sparse X stays sparse.",
             .examples = "  linrail pca X.npy -o scores.npy --components 20 --scale\n"
                         "  linrail pca X.mtx --loadings V.csv --plot pca.svg\n"
                         "  linrail pca X.npy --project new.npy --projected new_scores.npy",
             .operands = operands,
             .options = {options, input_options, common_options}},
    .prepare = prepare_pca,
    .run = run_pca,
};
