/* linrail trisolve: solves T X = B for a triangular T. */
#include <linrail/triangular.h>

#include "arguments/common.h"
#include "arguments/values.h"
#include "command.h"
#include "problem/inputs.h"
#include "problem/sides.h"
#include "problem/system.h"
#include "process/failure.h"

static struct {
    int32_t triangle;
    bool conjugate_transpose;
    bool unit_diagonal;
} settings;

static linrail_status prepare_trisolve(void) {
    if (settings.conjugate_transpose && requested_system.transpose)
        return FAIL(LINRAIL_INVALID_INPUT,
                    "give either --transpose or --conjugate-transpose, not both");
    return system_prepare();
}

static linrail_report report_of(linrail_triangular *plan) {
    linrail_report report = {.struct_size = sizeof report};
    linrail_triangular_report(plan, &report);
    return report;
}

static linrail_status record(job *work, linrail_triangular *plan, linrail_status status) {
    return job_record(work, report_of(plan), status);
}

static linrail_status substitute(job *work, linrail_triangular *plan, const linear_system *system) {
    linrail_operation operation =
        settings.conjugate_transpose ? LINRAIL_CONJUGATE_TRANSPOSE : system->operation;
    linrail_dense b = sides_seen_as(&system->b, system->a.scalar);
    linrail_dense x = sides_seen_as(&system->x, system->a.scalar);
    for (int64_t run = 0; run <= common.repeats; run++) {
        TRY(record(work, plan, linrail_triangular_analyze(plan, &system->a)));
        TRY(record(work, plan, linrail_triangular_solve(plan, operation, &b, &x)));
    }
    if (sides_first_not_finite(&system->x) >= 0)
        return FAIL(LINRAIL_INACCURATE, "the solution overflows %s; scale the system",
                    linrail_scalar_name(system->x.scalar));
    return LINRAIL_OK;
}

static linrail_status solve(job *work, const linear_system *system) {
    int64_t columns = sides_seen_as(&system->b, system->a.scalar).columns;
    linrail_triangular_options options = {.struct_size = sizeof options,
                                          .triangle = settings.triangle,
                                          .unit_diagonal = settings.unit_diagonal,
                                          .expected_columns = columns};
    linrail_triangular *plan = NULL;
    TRY(checked(work->context, linrail_triangular_create(work->context, &options, &plan)));
    linrail_status status = substitute(work, plan, system);
    linrail_report report = report_of(plan);
    account_add_outcome(&work->account, &report);
    linrail_triangular_destroy(plan);
    return status;
}

static linrail_status run_trisolve(job *work) {
    static const system_solver solver = {.solve = solve};
    linrail_dense x = {0};
    return system_run(work, &solver, &x);
}

static const option operands[] = {
    {.name = "T",
     .help = "a triangular matrix: Matrix Market, .npy or a\ntext table, gzipped or not",
     .parse = parse_input,
     .target = &requested_system.matrix,
     .is_required = true},
    {.name = "B",
     .help = "one right-hand side in each column",
     .parse = parse_input,
     .target = &requested_system.sides,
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
    {.name = "--conjugate-transpose",
     .help = "solve T^H X = B",
     .target = &settings.conjugate_transpose},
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
             .options = {system_options, options, input_options, common_options}},
    .prepare = prepare_trisolve,
    .run = run_trisolve,
};
