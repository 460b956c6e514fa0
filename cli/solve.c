/* linrail solve: solves A X = B. */
#include "arguments/common.h"
#include "arguments/values.h"
#include "command.h"
#include "problem/direct.h"
#include "problem/scalars.h"
#include "problem/sides.h"
#include "process/arena.h"
#include "process/failure.h"
#include "process/outputs.h"
#include "report/units.h"

static struct {
    const char *matrix;
    const char *sides;
    const char *output;
    double max_backward_error;
    bool transpose;
    bool no_refine;
    bool no_check;
    bool no_condition;
} settings;

static linrail_status prepare_solve(void) {
    TRY(direct_prepare());
    if (settings.no_check && settings.max_backward_error > 0)
        return FAIL(LINRAIL_INVALID_INPUT,
                    "--no-check skips the check that --max-backward-error sets; give one of them");
    return settings.output ? outputs_declare(settings.output) : LINRAIL_OK;
}

static linrail_operation operation(void) {
    return settings.transpose ? LINRAIL_TRANSPOSE : LINRAIL_PLAIN;
}

static const char *ones_product(void) {
    return settings.transpose ? "A^T*ones" : "A*ones";
}

static linrail_status make_sides(const linrail_sparse *a, const linrail_dense *given,
                                 linrail_dense *b) {
    *b = settings.sides ? sides_suited_to(given, a->scalar) : sides_for_ones(a, operation());
    int64_t row = settings.sides ? -1 : sides_first_not_finite(b);
    if (row < 0)
        return LINRAIL_OK;
    return FAIL(LINRAIL_INVALID_INPUT,
                "%s, the default right-hand side, overflows %s in row %s; give a B, or scale A",
                ones_product(), linrail_scalar_name(a->scalar), count_text(row + a->index_base));
}

static linrail_status factor_and_solve(direct_problem *problem, const linrail_dense *given,
                                       linrail_dense *x) {
    const linrail_sparse *a = &problem->matrix;
    linrail_dense b = {0};
    TRY(make_sides(a, given, &b));
    *x = sides_like(&b);
    linrail_dense b_view = sides_seen_as(&b, a->scalar);
    linrail_dense x_view = sides_seen_as(x, a->scalar);
    linrail_direct *plan = problem->plan;
    for (int64_t run = 0; run <= common.repeats; run++) {
        TRY(direct_record(problem, linrail_direct_factor(plan, a->values, LINRAIL_MEMORY_HOST)));
        TRY(direct_record(problem, linrail_direct_solve(plan, operation(), &b_view, &x_view)));
    }
    return LINRAIL_OK;
}

static linrail_status find_solution(job *work, linrail_dense *x) {
    direct_problem problem = {.work = work,
                              .options = {.max_backward_error = settings.max_backward_error,
                                          .skip_refinement = settings.no_refine,
                                          .skip_check = settings.no_check,
                                          .skip_condition = settings.no_condition}};
    linrail_dense given = {.struct_size = sizeof given};
    linrail_status status = direct_read_system(&problem, settings.matrix, settings.sides, &given);
    if (status == LINRAIL_OK)
        status = direct_analyze(&problem);
    if (status == LINRAIL_OK)
        status = factor_and_solve(&problem, &given, x);
    direct_close(&problem);
    linrail_dense_free(work->context, &given);
    return status;
}

static const char *sides_description(void) {
    return settings.sides ? settings.sides
                          : arena_format("%s, since no B was given", ones_product());
}

static linrail_status run_solve(job *work) {
    linrail_dense x = {0};
    linrail_status status = find_solution(work, &x);
    figure_list *figures = &work->account.figures;
    figures_add_text(figures, "right_hand_side", sides_description());
    TRY(status);
    if (!settings.sides)
        figures_add_real(figures, "forward_error", sides_distance_from_ones(&x));
    if (!settings.output)
        return LINRAIL_OK;
    const char *draft = NULL;
    TRY(outputs_draft(settings.output, &draft));
    return checked(work->context, linrail_write_dense(work->context, draft, &x));
}

static const option operands[] = {
    DIRECT_MATRIX_OPERAND(&settings.matrix),
    {.name = "B",
     .help = "one right-hand side in each column, in the same\nformats; default: A*ones",
     .parse = parse_text,
     .target = &settings.sides},
    {0},
};

static const option options[] = {
    {.name = "--output",
     .alias = "-o",
     .placeholder = "X",
     .help = "write the solution as .npy, .mtx, .csv, .tsv or\na table with spaces, by its name",
     .parse = parse_text,
     .target = &settings.output},
    {.name = "--transpose", .help = "solve A^T X = B", .target = &settings.transpose},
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

const command solve_command = {
    .form = {.name = "solve",
             .summary = "solve A X = B",
             .usage = "A [B] [-o X] [OPTIONS]",
             .description = "Solves A X = B by sparse factorization, and checks the answer. A run"
                            " that fails,\neven only that check, writes no file and leaves an"
                            " existing one as it was.",
             .examples = "  linrail solve A.mtx b.csv -o x.csv\n"
                         "  linrail solve A.mtx.gz --device cuda --repeat 5 --json",
             .operands = operands,
             .options = {options, analysis_options, common_options}},
    .prepare = prepare_solve,
    .run = run_solve,
};
