#include "problem/direct.h"

#include "arguments/common.h"
#include "arguments/values.h"
#include "problem/permutation.h"
#include "problem/scalars.h"
#include "process/arena.h"
#include "process/failure.h"
#include "report/units.h"

static struct {
    int32_t method;
    int32_t ordering;
    int32_t pivoting;
    int32_t factor_precision;
    const char *permutation;
    int32_t index_base;
} settings = {.index_base = 1};

static const choice methods[] = {
    {"auto", LINRAIL_METHOD_AUTO},
    {"cholesky", LINRAIL_METHOD_CHOLESKY},
    {"ldl", LINRAIL_METHOD_LDL},
    {"lu", LINRAIL_METHOD_LU},
    {"cg", NOT_IN_THIS_VERSION},
    {"minres", NOT_IN_THIS_VERSION},
    {"gmres", NOT_IN_THIS_VERSION},
    {"bicgstab", NOT_IN_THIS_VERSION},
    {0},
};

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

static const choice index_bases[] = {{"0", 0}, {"1", 1}, {0}};

const option analysis_options[] = {
    {.name = "--method",
     .help = "ldl needs a symmetric or Hermitian matrix, and\n"
             "cholesky a positive definite one; auto takes\nthe cheapest that works",
     .parse = parse_choice,
     .target = &settings.method,
     .choices = methods},
    {.name = "--pivoting",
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
     .parse = parse_text,
     .target = &settings.permutation},
    {.name = "--index-base",
     .help = "where Matrix Market files start counting;\ndefault: 1",
     .parse = parse_choice,
     .target = &settings.index_base,
     .choices = index_bases},
    {0},
};

linrail_status direct_prepare(void) {
    if (settings.permutation && settings.ordering != LINRAIL_ORDERING_AUTO)
        return FAIL(LINRAIL_INVALID_INPUT, "give either --ordering or --permutation, not both");
    return LINRAIL_OK;
}

linrail_read_options direct_read_options(linrail_precision precision) {
    return (linrail_read_options){.struct_size = sizeof(linrail_read_options),
                                  .precision = precision,
                                  .zero_based = settings.index_base == 0};
}

linrail_status direct_read(direct_problem *problem, const char *path, linrail_precision precision) {
    linrail_context *context = problem->work->context;
    linrail_read_options options = direct_read_options(precision);
    linrail_sparse *a = &problem->matrix;
    a->struct_size = sizeof *a;
    TRY(checked(context, linrail_read_sparse(context, path, &options, a)));
    if (a->rows != a->columns)
        return FAIL(LINRAIL_INVALID_INPUT, "%s has %s rows and %s columns, but must be square",
                    path, count_text(a->rows), count_text(a->columns));
    int64_t entries = ((const int64_t *)a->offsets)[a->rows] - a->index_base;
    problem->work->account.title =
        arena_format("%s: %s rows, %s stored entries, %s", path, count_text(a->rows),
                     count_text(entries), linrail_scalar_name(a->scalar));
    return LINRAIL_OK;
}

/* B comes first: if it is in double precision, A must be too, or B would be rounded unasked. */
linrail_status direct_read_system(direct_problem *problem, const char *matrix_path,
                                  const char *sides_path, linrail_dense *given) {
    if (!sides_path)
        return direct_read(problem, matrix_path, common.precision);
    linrail_context *context = problem->work->context;
    linrail_read_options options = direct_read_options(common.precision);
    TRY(checked(context, linrail_read_dense(context, sides_path, &options, given)));
    bool is_single = scalar_is_single(given->scalar);
    TRY(direct_read(problem, matrix_path, is_single ? common.precision : LINRAIL_PRECISION_DOUBLE));
    if (given->rows == problem->matrix.rows)
        return LINRAIL_OK;
    return FAIL(LINRAIL_INVALID_INPUT, "%s has %s rows, but %s has %s; %s", sides_path,
                count_text(given->rows), matrix_path, count_text(problem->matrix.rows),
                given->columns == problem->matrix.rows ? "store each right-hand side as a column"
                                                       : "the two must match");
}

linrail_status direct_analyze(direct_problem *problem) {
    linrail_context *context = problem->work->context;
    linrail_direct_options *options = &problem->options;
    options->struct_size = sizeof *options;
    options->method = settings.method;
    options->ordering = settings.ordering;
    options->pivoting = settings.pivoting;
    options->factor_precision = settings.factor_precision;
    options->want_inertia = 1;
    if (settings.permutation)
        TRY(read_permutation(context, settings.permutation, &problem->matrix,
                             &options->permutation));
    TRY(checked(context, linrail_direct_create(context, options, &problem->plan)));
    for (int64_t run = 0; run <= common.repeats; run++)
        TRY(direct_record(problem, linrail_direct_analyze(problem->plan, &problem->matrix)));
    return LINRAIL_OK;
}

linrail_status direct_record(direct_problem *problem, linrail_status status) {
    job *work = problem->work;
    linrail_report report = {.struct_size = sizeof report};
    /* The context comes first, so that the readers' warnings precede the plan's. */
    if (linrail_context_report(work->context, &report) == LINRAIL_OK)
        account_add_progress(&work->account, &report);
    if (linrail_direct_report(problem->plan, &report) == LINRAIL_OK)
        account_add_progress(&work->account, &report);
    return checked(work->context, status);
}

static void omit_what_goes_without_saying(const direct_problem *problem) {
    linrail_direct_result result = {.struct_size = sizeof result};
    if (linrail_direct_get_result(problem->plan, &result) != LINRAIL_OK)
        return;
    const struct {
        const char *name;
        bool is_omitted;
    } figures[] = {
        {"factor_precision", settings.factor_precision == LINRAIL_PRECISION_AUTO},
        {"determinant_sign", result.method == LINRAIL_METHOD_CHOLESKY},
        {"structural_rank", result.structural_rank == problem->matrix.rows},
        {"matchings", result.matchings == 0},
        {"delayed_pivots", result.pivoting != LINRAIL_PIVOTING_DELAYED},
        {"gmres_iterations", result.gmres_iterations == 0},
    };
    for (size_t figure = 0; figure < sizeof figures / sizeof *figures; figure++)
        if (figures[figure].is_omitted)
            account_omit(&problem->work->account, figures[figure].name);
}

void direct_close(direct_problem *problem) {
    linrail_report report = {.struct_size = sizeof report};
    if (problem->plan && linrail_direct_report(problem->plan, &report) == LINRAIL_OK)
        account_add_outcome(&problem->work->account, &report);
    omit_what_goes_without_saying(problem);
    linrail_direct_destroy(problem->plan);
    linrail_sparse_free(problem->work->context, &problem->matrix);
}
