/* linrail knn: the exact nearest neighbors among a matrix's rows. */
#include <linrail/knn.h>

#include "arguments/common.h"
#include "problem/inputs.h"
#include "problem/observations.h"
#include "process/arena.h"
#include "process/failure.h"
#include "process/outputs.h"
#include "report/units.h"

enum {
    DEFAULT_NEIGHBORS = 15
};

static struct {
    int64_t k;
    int32_t metric;
    bool skip_screening;
} settings;

static observations points;
static observations queries;

static struct {
    const char *indices;
    const char *distances;
} paths;

static linrail_status prepare_knn(void) {
    TRY(require_double("knn"));
    TRY(outputs_declare(paths.indices));
    return outputs_declare(paths.distances);
}

/* The library would refuse too large a k as well, but only after its outputs had taken memory. */
static linrail_status settle_k(void) {
    int64_t most = points.view.rows - (queries.path ? 0 : 1);
    if (most < 1)
        return FAIL(LINRAIL_INVALID_INPUT, "%s has too few rows for any neighbor", points.path);
    if (settings.k > most)
        return FAIL(LINRAIL_INVALID_INPUT, "-k is %s, but the %s rows of %s allow at most %s",
                    count_text(settings.k), count_text(points.view.rows), points.path,
                    count_text(most));
    if (settings.k == 0)
        settings.k = most < DEFAULT_NEIGHBORS ? most : DEFAULT_NEIGHBORS;
    return LINRAIL_OK;
}

static linrail_report report_of(linrail_knn *plan) {
    linrail_report report = {.struct_size = sizeof report};
    linrail_knn_report(plan, &report);
    return report;
}

static linrail_status record(job *work, linrail_knn *plan, linrail_status status) {
    return job_record(work, report_of(plan), status);
}

static linrail_status write_indices(job *work, const linrail_neighbors *found) {
    if (!paths.indices)
        return LINRAIL_OK;
    const char *draft = NULL;
    TRY(outputs_draft(paths.indices, &draft));
    return checked(work->context, linrail_write_indices(work->context, draft, found->rows, found->k,
                                                        found->indices));
}

static linrail_status search_and_write(job *work, linrail_knn *plan) {
    int64_t rows = queries.path ? queries.view.rows : points.view.rows;
    linrail_dense distances = paths.distances ? new_table(rows, settings.k) : (linrail_dense){0};
    linrail_neighbors found = {.struct_size = sizeof found,
                               .rows = rows,
                               .k = settings.k,
                               .indices = arena_allocate(rows * settings.k, sizeof(int32_t)),
                               .distances = distances.values};
    const linrail_rows *asked = queries.path ? &queries.view : NULL;
    for (int64_t run = 0; run <= common.repeats; run++) {
        TRY(record(work, plan, linrail_knn_fit(plan, &points.view)));
        TRY(record(work, plan, linrail_knn_search(plan, asked, &found)));
    }
    TRY(write_indices(work, &found));
    return job_write_dense(work, paths.distances, &distances);
}

static linrail_status compute(job *work) {
    TRY(settle_k());
    linrail_knn_options options = {
        .struct_size = sizeof options,
        .metric = settings.metric,
        .skip_screening = settings.skip_screening,
        .expected_queries = queries.path && queries.view.rows == 0 ? 1 : queries.view.rows};
    linrail_knn *plan = NULL;
    TRY(checked(work->context, linrail_knn_create(work->context, &options, &plan)));
    linrail_status status = search_and_write(work, plan);
    linrail_report report = report_of(plan);
    account_add_outcome(&work->account, &report);
    linrail_knn_destroy(plan);
    return status;
}

static linrail_status run_knn(job *work) {
    linrail_status status = observations_read(work, &points, &queries);
    if (status == LINRAIL_OK)
        status = compute(work);
    observations_free(work, &points);
    observations_free(work, &queries);
    return status;
}

static const option operands[] = {OBSERVATIONS_OPERAND(&points.path), {0}};

static const choice metrics[] = {{"euclidean", LINRAIL_EUCLIDEAN}, {"cosine", LINRAIL_COSINE}, {0}};

static const option options[] = {
    {.name = "--output",
     .alias = "-o",
     .placeholder = "INDICES",
     .help = "write the neighbors' rows, from 0, as .npy, .mtx,\n.csv, .tsv or a table with spaces",
     .parse = parse_text,
     .target = &paths.indices},
    {.name = "-k",
     .placeholder = "K",
     .help = "neighbors; default: 15, or as many as there are",
     .parse = parse_count,
     .target = &settings.k,
     .largest = INT32_MAX},
    {.name = "--distances",
     .placeholder = "D",
     .help = "write their distances",
     .parse = parse_text,
     .target = &paths.distances},
    {.name = "--metric",
     .help = "default: euclidean; cosine is 1 - cos",
     .parse = parse_choice,
     .target = &settings.metric,
     .choices = metrics},
    {.name = "--query",
     .placeholder = "Q",
     .help = "find the rows of X nearest to each row of Q",
     .parse = parse_input,
     .target = &queries.path},
    {.name = "--no-screening",
     .help = "compute every distance; the result is the same",
     .target = &settings.skip_screening},
    {0},
};

const command knn_command = {
    .form = {.name = "knn",
             .summary = "find the exact nearest neighbors of each row",
             .usage = "X [-o INDICES] [OPTIONS]",
             .description = "Finds the nearest other rows for each row of X, exactly and in double "
                            "precision.\nThey are ordered by distance, and then by position.",
             .examples = "  linrail knn scores.npy -o indices.npy -k 30 --distances D.npy\n"
                         "  linrail knn X.csv --query Q.csv --metric cosine -o nearest.csv",
             .operands = operands,
             .options = {options, input_options, common_options}},
    .prepare = prepare_knn,
    .run = run_knn,
};
