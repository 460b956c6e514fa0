#include "problem/krylov_options.h"

#include "arguments/values.h"
#include "process/failure.h"
#include "process/outputs.h"

/* The library's limits, which are refused here under the options' names and before any reading. */
enum {
    LONGEST_RESTART = 10000,
    LARGEST_BLOCK = 8,
    HIGHEST_DEGREE = 8
};

krylov_settings requested_krylov;

static const choice preconditioners[] = {
    {"auto", LINRAIL_PRECONDITIONER_AUTO},
    {"none", LINRAIL_PRECONDITIONER_NONE},
    {"jacobi", LINRAIL_PRECONDITIONER_JACOBI},
    {"ic0", LINRAIL_PRECONDITIONER_IC0},
    {"ilu0", LINRAIL_PRECONDITIONER_ILU0},
    {"ic0-color", LINRAIL_PRECONDITIONER_IC0_COLOR},
    {"ilu0-color", LINRAIL_PRECONDITIONER_ILU0_COLOR},
    {"fsai", LINRAIL_PRECONDITIONER_FSAI},
    {"amg", LINRAIL_PRECONDITIONER_AMG},
    {"ilu0-matched", LINRAIL_PRECONDITIONER_ILU0_MATCHED},
    {0},
};

static const choice smoothers[] = {
    {"chebyshev", LINRAIL_SMOOTHER_CHEBYSHEV},
    {"l1-jacobi", LINRAIL_SMOOTHER_L1_JACOBI},
    {0},
};

/* With 1e8 mistyped for 1e-8, x = 0 would pass as a solution. */
static linrail_status parse_relative_tolerance(const option *self, const char *text) {
    TRY(parse_nonnegative(self, text));
    if (*(const double *)self->target >= 1)
        return refuse_value(self, text, "below 1, such as 1e-10");
    return LINRAIL_OK;
}

const option krylov_options[] = {
    {.heading = "Options of the iterative methods",
     .name = "--precond",
     .help =
         "auto starts with the cheapest, and moves to a\nstronger one if that will finish sooner",
     .parse = parse_choice,
     .target = &requested_krylov.preconditioner,
     .choices = preconditioners},
    {.name = "--rtol",
     .placeholder = "R",
     .help = "succeed when |b - Ax| <= R |b|; default without\n--atol: 1e-8, or 1e-5 in single "
             "precision",
     .parse = parse_relative_tolerance,
     .target = &requested_krylov.relative_tolerance},
    {.name = "--atol",
     .placeholder = "T",
     .help = "succeed when |b - Ax| <= T",
     .parse = parse_nonnegative,
     .target = &requested_krylov.absolute_tolerance},
    {.name = "--maxiter",
     .placeholder = "N",
     .help = "iterations for each column; default: 20,000",
     .parse = parse_count,
     .target = &requested_krylov.max_iterations,
     .largest = INT32_MAX},
    {.name = "--guess",
     .placeholder = "FILE",
     .help = "start from this X rather than from zero",
     .parse = parse_input,
     .target = &requested_krylov.guess},
    {.name = "--history",
     .placeholder = "FILE",
     .help = "write the relative residual of each iteration",
     .parse = parse_text,
     .target = &requested_krylov.history},
    {0},
};

const option gmres_options[] = {
    {.name = "--restart",
     .placeholder = "N",
     .help = "gmres restarts after N iterations; default: 40",
     .parse = parse_count,
     .target = &requested_krylov.restart,
     .largest = LONGEST_RESTART},
    {0},
};

const option multigrid_options[] = {
    {.heading = "Options of amg, also where auto takes it",
     .name = "--near-null-space",
     .placeholder = "FILE",
     .help =
         "up to 8 columns that A nearly annihilates, such\nas rigid body modes; default: constants",
     .parse = parse_input,
     .target = &requested_krylov.near_null_space},
    {.name = "--block-size",
     .placeholder = "N",
     .help = "consecutive unknowns that form a node; default: 1",
     .parse = parse_count,
     .target = &requested_krylov.block_size,
     .largest = LARGEST_BLOCK},
    {.name = "--smoother",
     .help = "default: chebyshev",
     .parse = parse_choice,
     .target = &requested_krylov.smoother,
     .choices = smoothers},
    {.name = "--smoother-degree",
     .placeholder = "N",
     .help = "sweeps before, and after, a coarse correction",
     .parse = parse_count,
     .target = &requested_krylov.smoother_degree,
     .largest = HIGHEST_DEGREE},
    {0},
};

/* The library would read two zeros as a request for its default. */
static linrail_status check_tolerances(const krylov_settings *settings) {
    if (was_given(&settings->relative_tolerance) && settings->relative_tolerance == 0 &&
        settings->absolute_tolerance == 0)
        return FAIL(LINRAIL_INVALID_INPUT,
                    "--rtol 0 needs a positive --atol, since rounding leaves a residual");
    return LINRAIL_OK;
}

linrail_status krylov_prepare(linrail_krylov_method method) {
    krylov_settings *settings = &requested_krylov;
    settings->method = method;
    if (method != LINRAIL_KRYLOV_GMRES)
        TRY(refuse_options(gmres_options, "--method gmres"));
    if (settings->preconditioner != LINRAIL_PRECONDITIONER_AMG &&
        settings->preconditioner != LINRAIL_PRECONDITIONER_AUTO)
        TRY(refuse_options(multigrid_options, "--precond amg or auto"));
    TRY(check_tolerances(settings));
    return outputs_declare(settings->history);
}
