#include "problem/direct.h"

#include "arguments/common.h"
#include "arguments/values.h"
#include "problem/permutation.h"
#include "problem/plan.h"
#include "problem/sides.h"
#include "process/failure.h"

static struct {
    int32_t method;
    int32_t ordering;
    int32_t pivoting;
    int32_t factor_precision;
    const char *permutation;
    double max_backward_error;
    bool no_refine;
    bool no_check;
    bool no_condition;
} settings;

static const choice orderings[] = {
    {"auto", LINRAIL_ORDERING_AUTO},
    {"nd", LINRAIL_ORDERING_ND},
    {"amd", LINRAIL_ORDERING_AMD},
    {"natural", LINRAIL_ORDERING_NATURAL},
    {0},
};

static const choice pivotings[] = {
    {"auto", LINRAIL_PIVOTING_AUTO},
    {"static", LINRAIL_PIVOTING_STATIC},
    {"delayed", LINRAIL_PIVOTING_DELAYED},
    {0},
};

static const choice factor_precisions[] = {
    {"auto", LINRAIL_PRECISION_AUTO},
    {"single", LINRAIL_PRECISION_SINGLE},
    {0},
};

const option analysis_options[] = {
    {.heading = "Options of the direct methods",
     .name = "--pivoting",
     .help =
         "static is fast; delayed is safe and runs on the\nCPU; auto delays only if static fails",
     .parse = parse_choice,
     .target = &settings.pivoting,
     .choices = pivotings},
    {.name = "--factor-precision",
     .help = "single: refine single-precision factors to full\n"
             "accuracy, and factor in double if that fails",
     .parse = parse_choice,
     .target = &settings.factor_precision,
     .choices = factor_precisions},
    {.name = "--ordering",
     .help = "nested dissection, minimum degree, or the\nfile's order; auto takes nd or amd",
     .parse = parse_choice,
     .target = &settings.ordering,
     .choices = orderings},
    {.name = "--permutation",
     .placeholder = "FILE",
     .help = "your own ordering: the rows as they are to be\neliminated, counted from 0 or from 1",
     .parse = parse_input,
     .target = &settings.permutation},
    {0},
};

const option accuracy_options[] = {
    {.name = "--max-backward-error",
     .placeholder = "E",
     .help = "fail above E; default: 45 epsilon, which is\n1e-14 in double precision",
     .parse = parse_positive,
     .target = &settings.max_backward_error},
    {.name = "--no-refine",
     .help = "skip iterative refinement, but keep the check",
     .target = &settings.no_refine},
    {.name = "--no-check",
     .help = "neither refine nor measure the backward error",
     .target = &settings.no_check},
    {.name = "--no-condition",
     .help = "skip the condition estimate",
     .target = &settings.no_condition},
    {0},
};

linrail_status direct_prepare(linrail_direct_method method) {
    settings.method = method;
    if (settings.permutation && settings.ordering != LINRAIL_ORDERING_AUTO)
        return FAIL(LINRAIL_INVALID_INPUT, "give either --ordering or --permutation, not both");
    if (method == LINRAIL_DIRECT_CHOLESKY && settings.pivoting != LINRAIL_PIVOTING_AUTO)
        return FAIL(LINRAIL_INVALID_INPUT, "--pivoting applies only with --method auto, ldl or lu");
    if (settings.no_check && settings.max_backward_error > 0)
        return FAIL(LINRAIL_INVALID_INPUT,
                    "--no-check skips the check that --max-backward-error sets; give one of them");
    return LINRAIL_OK;
}

static linrail_report report_of(direct_plan *plan) {
    linrail_report report = {.struct_size = sizeof report};
    plan_report(plan, &report);
    return report;
}

static linrail_status record(job *work, direct_plan *plan, linrail_status status) {
    return job_record(work, report_of(plan), status);
}

static linrail_status create_plan(job *work, const linrail_sparse *a, int64_t columns,
                                  direct_plan **plan) {
    linrail_direct_options options = {.struct_size = sizeof options,
                                      .method = settings.method,
                                      .ordering = settings.ordering,
                                      .pivoting = settings.pivoting,
                                      .factor_precision = settings.factor_precision,
                                      .max_backward_error = settings.max_backward_error,
                                      .skip_refinement = settings.no_refine,
                                      .skip_check = settings.no_check,
                                      .skip_condition = settings.no_condition,
                                      .want_inertia = 1,
                                      .expected_columns = columns};
    if (settings.permutation)
        TRY(read_permutation(work->context, settings.permutation, a, &options.permutation));
    return checked(work->context, plan_create(work->context, &options, plan));
}

static linrail_status analyze(job *work, direct_plan *plan, const linrail_sparse *a) {
    for (int64_t run = 0; run <= common.repeats; run++)
        TRY(record(work, plan, plan_analyze(plan, a)));
    return LINRAIL_OK;
}

static linrail_status factor_and_solve(job *work, direct_plan *plan, const linear_system *system) {
    const linrail_sparse *a = &system->a;
    linrail_dense b = sides_seen_as(&system->b, a->scalar);
    linrail_dense x = sides_seen_as(&system->x, a->scalar);
    TRY(analyze(work, plan, a));
    for (int64_t run = 0; run <= common.repeats; run++) {
        TRY(record(work, plan, plan_factor(plan, a->values)));
        TRY(record(work, plan, plan_solve(plan, system->operation, &b, &x)));
    }
    return LINRAIL_OK;
}

static void omit_what_goes_without_saying(job *work, const direct_plan *plan, int64_t rows) {
    linrail_direct_result result = {.struct_size = sizeof result};
    if (plan_get_result(plan, &result) != LINRAIL_OK)
        return;
    const struct {
        const char *name;
        bool is_omitted;
    } figures[] = {
        {"factor_precision", settings.factor_precision == LINRAIL_PRECISION_AUTO},
        {"determinant_sign", result.method == LINRAIL_DIRECT_CHOLESKY},
        {"structural_rank", result.structural_rank == rows},
        {"matchings", result.matchings == 0},
        {"delayed_pivots", result.pivoting != LINRAIL_PIVOTING_DELAYED},
        {"gmres_iterations", result.gmres_iterations == 0},
    };
    for (size_t figure = 0; figure < sizeof figures / sizeof *figures; figure++)
        if (figures[figure].is_omitted)
            account_omit(&work->account, figures[figure].name);
}

static void close_plan(job *work, direct_plan *plan, int64_t rows) {
    linrail_report report = report_of(plan);
    account_add_outcome(&work->account, &report);
    omit_what_goes_without_saying(work, plan, rows);
    plan_destroy(plan);
}

linrail_status direct_analyze(job *work, const linrail_sparse *a) {
    direct_plan *plan = NULL;
    TRY(create_plan(work, a, 1, &plan));
    linrail_status status = analyze(work, plan, a);
    close_plan(work, plan, a->rows);
    return status;
}

static linrail_status solve(job *work, const linear_system *system) {
    direct_plan *plan = NULL;
    int64_t columns = sides_seen_as(&system->b, system->a.scalar).columns;
    TRY(create_plan(work, &system->a, columns, &plan));
    linrail_status status = factor_and_solve(work, plan, system);
    close_plan(work, plan, system->a.rows);
    return status;
}

const system_solver direct_solver = {.solve = solve};
