/* linrail qr: factors a dense matrix, and uses its Q on request. */
#include <string.h>

#include <linrail/qr.h>

#include "arguments/common.h"
#include "arguments/values.h"
#include "command.h"
#include "problem/inputs.h"
#include "problem/qr_inputs.h"
#include "problem/sides.h"
#include "process/failure.h"
#include "process/outputs.h"

typedef struct qr_output {
    const char *path; /* NULL if it was not asked for */
    linrail_dense matrix;
} qr_output;

static struct {
    int32_t method;
    bool lq;
} settings;

static qr_inputs inputs;

static struct { qr_output r, q, x, y; } results;

static bool needs_q(void) {
    return results.q.path || inputs.solved.path || inputs.applied.path;
}

static linrail_status check_options(void) {
    if (!inputs.solved.path != !results.x.path)
        return FAIL(LINRAIL_INVALID_INPUT, "--solve B and --x X go together; give both");
    if (!inputs.applied.path != !results.y.path)
        return FAIL(LINRAIL_INVALID_INPUT, "--apply B and --y Y go together; give both");
    if (inputs.earlier.path && settings.method != LINRAIL_QR_AUTO &&
        settings.method != LINRAIL_QR_TSQR)
        return FAIL(LINRAIL_INVALID_INPUT, "--append applies only with --method auto or tsqr");
    if (needs_q() && (inputs.earlier.path || settings.method == LINRAIL_QR_TSQR))
        return FAIL(LINRAIL_INVALID_INPUT, "%s makes no Q, which --q, --solve and --apply need",
                    inputs.earlier.path ? "--append" : "--method tsqr");
    return LINRAIL_OK;
}

static linrail_status prepare_qr(void) {
    TRY(check_options());
    outputs_let_replace(results.r.path, inputs.earlier.path);
    TRY(outputs_declare(results.r.path));
    TRY(outputs_declare(results.q.path));
    TRY(outputs_declare(results.x.path));
    return outputs_declare(results.y.path);
}

/* A wide system is solved through L Q, but no file may hold other factors than were asked for. */
static linrail_status orient_for_solving(const linrail_dense *a) {
    if (!inputs.solved.path || a->rows == a->columns)
        return LINRAIL_OK;
    bool is_wide = a->rows < a->columns;
    if (!is_wide && settings.lq)
        return FAIL(LINRAIL_INVALID_INPUT, "--solve factors a tall matrix as Q R; drop --lq");
    if (is_wide && !settings.lq && (results.r.path || results.q.path || results.y.path))
        return FAIL(LINRAIL_INVALID_INPUT,
                    "--solve factors a wide matrix as L Q; add --lq, or drop -o, --q and --apply");
    settings.lq = is_wide;
    return LINRAIL_OK;
}

/* A single run writes R over an A of its shape, which halves the memory. */
static linrail_dense room_for_r(const linrail_dense *a, int64_t rows, int64_t columns) {
    if (inputs.earlier.path)
        return sides_like(&inputs.earlier.matrix);
    if (common.repeats == 0 && rows == a->rows && columns == a->columns)
        return *a;
    return sides_shaped(a, rows, columns);
}

static void make_room(const linrail_dense *a) {
    int64_t inner = a->rows < a->columns ? a->rows : a->columns;
    int64_t q_rows = settings.lq ? inner : a->rows;
    int64_t q_columns = settings.lq ? a->columns : inner;
    const linrail_dense *solved = &inputs.solved.matrix;
    const linrail_dense *applied = &inputs.applied.matrix;
    results.r.matrix =
        settings.lq ? room_for_r(a, a->rows, inner) : room_for_r(a, inner, a->columns);
    if (results.q.path)
        results.q.matrix = sides_shaped(a, q_rows, q_columns);
    if (results.x.path)
        results.x.matrix = sides_shaped(solved, a->columns, solved->columns);
    if (results.y.path)
        results.y.matrix = sides_shaped(applied, q_columns, applied->columns);
}

static linrail_report report_of(linrail_qr *plan) {
    linrail_report report = {.struct_size = sizeof report};
    linrail_qr_report(plan, &report);
    return report;
}

static linrail_status record(job *work, linrail_qr *plan, linrail_status status) {
    return job_record(work, report_of(plan), status);
}

static linrail_status factor(linrail_qr *plan) {
    if (!inputs.earlier.path)
        return linrail_qr_factor(plan, &inputs.a.matrix, &results.r.matrix);
    sides_assign(&results.r.matrix, &inputs.earlier.matrix);
    return linrail_qr_append(plan, &inputs.a.matrix, &results.r.matrix);
}

static linrail_status solve(linrail_qr *plan) {
    linrail_dense b = sides_seen_as(&inputs.solved.matrix, inputs.a.matrix.scalar);
    linrail_dense x = sides_seen_as(&results.x.matrix, inputs.a.matrix.scalar);
    return linrail_qr_solve(plan, &b, &x);
}

static linrail_status apply(linrail_qr *plan) {
    linrail_dense b = sides_seen_as(&inputs.applied.matrix, inputs.a.matrix.scalar);
    linrail_dense y = sides_seen_as(&results.y.matrix, inputs.a.matrix.scalar);
    return linrail_qr_apply(plan, LINRAIL_CONJUGATE_TRANSPOSE, &b, &y);
}

/* The library calls this stage "apply" too, which would pass for another run of --apply. */
static linrail_status copy_out_q(job *work, linrail_qr *plan) {
    TRY(checked(work->context, linrail_qr_get_q(plan, &results.q.matrix)));
    linrail_report report = report_of(plan);
    for (int32_t position = 0; position < report.stage_count; position++) {
        linrail_stage stage = *report.stages[position];
        if (strcmp(stage.name, "apply") == 0) {
            stage.name = "q";
            account_add_stage(&work->account, &stage);
        }
    }
    return LINRAIL_OK;
}

static linrail_status run_stages(job *work, linrail_qr *plan) {
    for (int64_t run = 0; run <= common.repeats; run++) {
        TRY(record(work, plan, factor(plan)));
        if (results.x.path)
            TRY(record(work, plan, solve(plan)));
        if (results.y.path)
            TRY(record(work, plan, apply(plan)));
    }
    for (int64_t run = 0; results.q.path && run <= common.repeats; run++)
        TRY(copy_out_q(work, plan));
    return LINRAIL_OK;
}

static linrail_status compute(job *work, const linrail_dense *a) {
    linrail_qr_options options = {.struct_size = sizeof options,
                                  .method = settings.method,
                                  .lq = settings.lq,
                                  .keep_q = needs_q(),
                                  .expected_calls = common.repeats + 1};
    linrail_qr *plan = NULL;
    TRY(checked(work->context,
                linrail_qr_create(work->context, &options, a->rows, a->columns, a->scalar, &plan)));
    make_room(a);
    linrail_status status = run_stages(work, plan);
    linrail_report report = report_of(plan);
    account_add_outcome(&work->account, &report);
    linrail_qr_destroy(plan);
    return status;
}

/* As column-major, a factor with one column would become a vector in an .npy file. */
static linrail_status write_factor(job *work, const qr_output *output) {
    linrail_dense matrix = output->matrix;
    if (matrix.columns == 1) {
        matrix.layout = LINRAIL_ROW_MAJOR;
        matrix.leading_dimension = 1;
    }
    return job_write_dense(work, output->path, &matrix);
}

static linrail_status read_compute_and_write(job *work) {
    TRY(qr_inputs_read(work, settings.lq, &inputs));
    TRY(orient_for_solving(&inputs.a.matrix));
    TRY(compute(work, &inputs.a.matrix));
    TRY(write_factor(work, &results.r));
    TRY(write_factor(work, &results.q));
    TRY(job_write_dense(work, results.x.path, &results.x.matrix));
    return job_write_dense(work, results.y.path, &results.y.matrix);
}

static linrail_status run_qr(job *work) {
    linrail_status status = read_compute_and_write(work);
    qr_inputs_free(work, &inputs);
    return status;
}

static const option operands[] = {
    {.name = "A",
     .help = "a matrix of any shape: Matrix Market, .npy or a\ntext table, gzipped or not",
     .parse = parse_input,
     .target = &inputs.a.path,
     .is_required = true},
    {0},
};

static const choice methods[] = {
    {"auto", LINRAIL_QR_AUTO}, {"householder", LINRAIL_QR_HOUSEHOLDER},
    {"wide", LINRAIL_QR_WIDE}, {"cholesky-qr2", LINRAIL_QR_CHOLESKY},
    {"tsqr", LINRAIL_QR_TSQR}, {0},
};

static const option options[] = {
    {.name = "--output",
     .alias = "-o",
     .placeholder = "R",
     .help = "write R as .npy, .mtx, .csv, .tsv or a table\nwith spaces, by its name",
     .parse = parse_text,
     .target = &results.r.path},
    {.name = "--lq", .help = "factor A = L Q instead; -o writes L", .target = &settings.lq},
    {.name = "--q",
     .placeholder = "Q",
     .help = "write the thin Q",
     .parse = parse_text,
     .target = &results.q.path},
    {.name = "--method",
     .help = "auto, the default, goes by the shape",
     .parse = parse_choice,
     .target = &settings.method,
     .choices = methods},
    {.name = "--solve",
     .placeholder = "B",
     .help = "minimize |A X - B|; for a wide A, find the\nleast X with A X = B",
     .parse = parse_input,
     .target = &inputs.solved.path},
    {.name = "--x",
     .placeholder = "X",
     .help = "write that solution",
     .parse = parse_text,
     .target = &results.x.path},
    {.name = "--apply",
     .placeholder = "B",
     .help = "multiply: Y = Q^H B",
     .parse = parse_input,
     .target = &inputs.applied.path},
    {.name = "--y",
     .placeholder = "Y",
     .help = "write that product",
     .parse = parse_text,
     .target = &results.y.path},
    {.name = "--append",
     .placeholder = "R0",
     .help = "factor an earlier R with A's rows below it",
     .parse = parse_input,
     .target = &inputs.earlier.path},
    {0},
};

const command qr_command = {
    .form = {.name = "qr",
             .summary = "factor a dense A = Q R, or solve by least squares",
             .usage = "A [-o R] [OPTIONS]",
             .description = "Factors A = Q R, where R is upper triangular and its diagonal is real "
                            "and not\nnegative. Q is formed only if an option needs it.",
             .examples = "  linrail qr A.npy -o R.npy\n"
                         "  linrail qr A.csv --solve b.csv --x x.csv\n"
                         "  linrail qr more_rows.npy --append R.npy -o R.npy",
             .operands = operands,
             .options = {options, input_options, common_options}},
    .prepare = prepare_qr,
    .run = run_qr,
};
