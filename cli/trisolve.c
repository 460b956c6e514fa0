/* linrail trisolve: solves T X = B for a triangular T. */
#include <linrail/triangular.h>

#include "arguments/common.h"
#include "arguments/values.h"
#include "command.h"
#include "problem/direct.h"
#include "problem/sides.h"
#include "process/failure.h"
#include "process/outputs.h"

static struct {
    const char *matrix;
    const char *sides;
    const char *output;
    int triangle;
    bool transpose;
    bool unit_diagonal;
} settings;

static linrail_status prepare_trisolve(void) {
    return settings.output ? outputs_declare(settings.output) : LINRAIL_OK;
}

/* Passes on the status of a call on the plan, and adds the call's stages to the account. */
static linrail_status record(job *work, linrail_triangular *plan, linrail_status status) {
    linrail_report report = {.struct_size = sizeof report};
    if (linrail_context_report(work->context, &report) == LINRAIL_OK)
        account_add_progress(&work->account, &report);
    if (linrail_triangular_report(plan, &report) == LINRAIL_OK)
        account_add_progress(&work->account, &report);
    return checked(work->context, status);
}

static linrail_status substitute(job *work, linrail_triangular *plan, const linrail_sparse *t,
                                 const linrail_dense *given, linrail_dense *x) {
    linrail_operation operation = settings.transpose ? LINRAIL_TRANSPOSE : LINRAIL_PLAIN;
    linrail_dense b = sides_suited_to(given, t->scalar);
    *x = sides_like(&b);
    linrail_dense b_view = sides_seen_as(&b, t->scalar);
    linrail_dense x_view = sides_seen_as(x, t->scalar);
    for (int64_t run = 0; run <= common.repeats; run++) {
        TRY(record(work, plan, linrail_triangular_analyze(plan, t)));
        TRY(record(work, plan, linrail_triangular_solve(plan, operation, &b_view, &x_view)));
    }
    linrail_dense entries = *x;
    entries.rows *= entries.columns;
    entries.columns = 1;
    if (sides_first_not_finite(&entries) >= 0)
        return FAIL(LINRAIL_INACCURATE, "the solution overflows %s; scale the system",
                    linrail_scalar_name(x->scalar));
    return LINRAIL_OK;
}

static linrail_status find_solution(job *work, linrail_dense *x) {
    direct_problem problem = {.work = work};
    linrail_dense given = {.struct_size = sizeof given};
    linrail_triangular_options options = {.struct_size = sizeof options,
                                          .triangle = settings.triangle,
                                          .unit_diagonal = settings.unit_diagonal};
    linrail_triangular *plan = NULL;
    linrail_status status = direct_read_system(&problem, settings.matrix, settings.sides, &given);
    if (status == LINRAIL_OK)
        status = checked(work->context, linrail_triangular_create(work->context, &options, &plan));
    if (status == LINRAIL_OK)
        status = substitute(work, plan, &problem.matrix, &given, x);
    linrail_report report = {.struct_size = sizeof report};
    if (linrail_triangular_report(plan, &report) == LINRAIL_OK)
        account_add_outcome(&work->account, &report);
    linrail_triangular_destroy(plan);
    direct_close(&problem);
    linrail_dense_free(work->context, &given);
    return status;
}

static linrail_status run_trisolve(job *work) {
    linrail_dense x = {0};
    TRY(find_solution(work, &x));
    if (!settings.output)
        return LINRAIL_OK;
    const char *draft = NULL;
    TRY(outputs_draft(settings.output, &draft));
    return checked(work->context, linrail_write_dense(work->context, draft, &x));
}

static const option operands[] = {
    {.name = "T",
     .help = "a triangular matrix: Matrix Market, .npy or a\ntext table, gzipped or not",
     .parse = parse_text,
     .target = &settings.matrix,
     .is_required = true},
    {.name = "B",
     .help = "one right-hand side in each column",
     .parse = parse_text,
     .target = &settings.sides,
     .is_required = true},
    {0},
};

static const choice triangles[] = {
    {"auto", LINRAIL_TRIANGLE_AUTO},
    {"lower", LINRAIL_TRIANGLE_LOWER},
    {"upper", LINRAIL_TRIANGLE_UPPER},
    {0},
};

static const option options[] = {
    {.name = "--output",
     .alias = "-o",
     .placeholder = "X",
     .help = "write the solution, in the format of its name",
     .parse = parse_text,
     .target = &settings.output},
    {.name = "--transpose", .help = "solve T^T X = B", .target = &settings.transpose},
    {.name = "--triangle",
     .help = "the one to use, if T has entries in both",
     .parse = parse_choice,
     .target = &settings.triangle,
     .choices = triangles},
    {.name = "--unit-diagonal",
     .help = "take the diagonal as 1",
     .target = &settings.unit_diagonal},
    {0},
};

const command trisolve_command = {
    .form = {.name = "trisolve",
             .summary = "solve T X = B for a triangular T",
             .usage = "T B [-o X] [OPTIONS]",
             .description = "Solves T X = B by substitution.",
             .examples = "  linrail trisolve L.mtx b.csv -o x.csv\n"
                         "  linrail trisolve A.mtx b.npy --triangle upper --transpose",
             .operands = operands,
             .options = {options, common_options}},
    .prepare = prepare_trisolve,
    .run = run_trisolve,
};
