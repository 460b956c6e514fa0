#include "problem/cells_options.h"

#include "arguments/values.h"
#include "process/failure.h"

static linrail_cells_options workflow = {.struct_size = sizeof workflow};
static linrail_counts_options reading = {.struct_size = sizeof reading};

static struct {
    bool scale;
    bool no_scale;
    bool skip_log;
    bool skip_screening;
    bool raw;
    bool cells_are_rows;
    bool all_features;
} flags;

linrail_status check_cells_options(void) {
    if (flags.scale && flags.no_scale)
        return FAIL(LINRAIL_INVALID_INPUT, "give --scale or --no-scale, not both");
    if (flags.raw && reading.layer)
        return FAIL(LINRAIL_INVALID_INPUT, "give --raw or --layer, not both");
    return LINRAIL_OK;
}

linrail_cells_options requested_workflow(void) {
    linrail_cells_options options = workflow;
    if (flags.scale || flags.no_scale)
        options.scaling = flags.scale ? LINRAIL_SCALING_UNIT : LINRAIL_SCALING_NONE;
    options.skip_log = flags.skip_log;
    options.skip_screening = flags.skip_screening;
    return options;
}

linrail_counts_options requested_counts(void) {
    linrail_counts_options options = reading;
    options.raw = flags.raw;
    options.cells_are_rows = flags.cells_are_rows;
    options.all_features = flags.all_features;
    return options;
}

static const choice recipes[] = {
    {"seurat", LINRAIL_RECIPE_SEURAT},
    {"scanpy", LINRAIL_RECIPE_SCANPY},
    {"cudacell", LINRAIL_RECIPE_CUDACELL},
    {0},
};

static const choice gene_scores[] = {
    {"vst", LINRAIL_SCORE_VST},
    {"seurat", LINRAIL_SCORE_BINNED},
    {"dispersion", LINRAIL_SCORE_DISPERSION},
    {0},
};

static linrail_status parse_target_sum(const option *self, const char *text) {
    TRY(parse_positive(self, text));
    double sum = *(const double *)self->target;
    return sum >= 1e-30 && sum <= 1e30 ? LINRAIL_OK
                                       : refuse_value(self, text, "from 1e-30 to 1e30");
}

const option workflow_options[] = {
    {.name = "--recipe",
     .help = "presets of the options below; default: seurat",
     .parse = parse_choice,
     .target = &workflow.recipe,
     .choices = recipes},
    {.name = "--genes",
     .placeholder = "N",
     .help = "variable genes to select; default: 2000",
     .parse = parse_count,
     .target = &workflow.genes,
     .largest = INT32_MAX},
    {.name = "--components",
     .placeholder = "N",
     .help = "default: 50, or 30 for cudacell",
     .parse = parse_count,
     .target = &workflow.components,
     .largest = INT32_MAX},
    {.name = "-k",
     .placeholder = "K",
     .help = "neighbors besides the cell itself; default: 15",
     .parse = parse_count,
     .target = &workflow.k,
     .largest = INT32_MAX},
    {.name = "--gene-score",
     .help = "those of the three recipes, in their order",
     .parse = parse_choice,
     .target = &workflow.gene_score,
     .choices = gene_scores},
    {.name = "--minimum-mean",
     .placeholder = "M",
     .help = "select no gene whose mean is less",
     .parse = parse_nonnegative,
     .target = &workflow.minimum_mean},
    {.name = "--target-sum",
     .placeholder = "S",
     .help = "of each normalized cell; default: 10000",
     .parse = parse_target_sum,
     .target = &workflow.target_sum},
    {.name = "--no-log", .help = "leave out log1p", .target = &flags.skip_log},
    {.name = "--scale",
     .help = "scale genes to unit variance, as seurat and\ncudacell do",
     .target = &flags.scale},
    {.name = "--no-scale", .help = "only center them, as scanpy does", .target = &flags.no_scale},
    {.name = "--clip",
     .placeholder = "SD|none",
     .help = "clip at so many standard deviations above a\ngene's mean; seurat clips at 10",
     .parse = parse_bound,
     .target = &workflow.clip},
    {.name = "--no-screening",
     .help = "compute every distance; the result is the same",
     .target = &flags.skip_screening},
    {0},
};

const option counts_options[] = {
    {.heading = "Reading",
     .name = "--genome",
     .placeholder = "NAME",
     .help = "of an input that has several",
     .parse = parse_text,
     .target = &reading.genome},
    {.name = "--layer",
     .placeholder = "NAME",
     .help = "a layer of an h5ad file, in place of X",
     .parse = parse_text,
     .target = &reading.layer},
    {.name = "--raw",
     .help = "the raw matrix of an h5ad file, in place of X",
     .target = &flags.raw},
    {.name = "--cells-are-rows",
     .help = "of a plain matrix or table; by default genes are",
     .target = &flags.cells_are_rows},
    {.name = "--all-features",
     .help = "count antibodies and other features as genes",
     .target = &flags.all_features},
    {0},
};
