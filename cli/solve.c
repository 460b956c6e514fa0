/* linrail solve: solves A X = B. */
#include "arguments/common.h"
#include "arguments/values.h"
#include "command.h"
#include "problem/direct.h"
#include "problem/inputs.h"
#include "problem/krylov.h"
#include "problem/sides.h"
#include "process/failure.h"
#include "process/outputs.h"
#include "program.h"

enum {
    ITERATIVE = 100 /* added to a linrail_krylov_method, to set it apart from the direct ones */
};

static int32_t method;

static linrail_status prepare_direct(void) {
    const char *owners = "--method cg, minres, gmres or bicgstab";
    TRY(refuse_options(krylov_options, owners));
    TRY(refuse_options(gmres_options, "--method gmres"));
    TRY(refuse_options(multigrid_options, owners));
    return direct_prepare(method);
}

static linrail_status prepare_iterative(void) {
    const char *owners = "--method auto, cholesky, ldl or lu";
    TRY(refuse_options(analysis_options, owners));
    TRY(refuse_options(accuracy_options, owners));
    return krylov_prepare(method - ITERATIVE);
}

static linrail_status prepare_solve(void) {
    outputs_let_replace(requested_system.output, requested_krylov.guess);
    TRY(system_prepare());
    return method >= ITERATIVE ? prepare_iterative() : prepare_direct();
}

static linrail_status run_solve(job *work) {
    linrail_dense x = {0};
    const system_solver *solver = method >= ITERATIVE ? &krylov_solver : &direct_solver;
    if (method >= ITERATIVE && program_ranks() > 1)
        account_add_warning(
            &work->account,
            "iterative methods are not distributed, so this one runs on rank 0 alone");
    linrail_status status = system_run(work, solver, &x);
    figure_list *figures = &work->account.figures;
    figures_add_text(figures, "right_hand_side", system_sides_description());
    if (status == LINRAIL_OK && !requested_system.sides)
        figures_add_real(figures, "forward_error", sides_distance_from_ones(&x));
    return status;
}

static const option operands[] = {
    MATRIX_OPERAND(&requested_system.matrix),
    {.name = "B",
     .help = "one right-hand side in each column, in the same\nformats; default: A*ones",
     .parse = parse_input,
     .target = &requested_system.sides},
    {0},
};

static const choice methods[] = {
    DIRECT_METHODS,
    {"cg", ITERATIVE + LINRAIL_KRYLOV_CG},
    {"minres", ITERATIVE + LINRAIL_KRYLOV_MINRES},
    {"gmres", ITERATIVE + LINRAIL_KRYLOV_GMRES},
    {"bicgstab", ITERATIVE + LINRAIL_KRYLOV_BICGSTAB},
    {0},
};

static const option options[] = {
    {.name = "--method",
     .help = "the first four factor A, and auto takes the\n"
             "cheapest that works; the others iterate. ldl and\n"
             "minres need a symmetric or Hermitian matrix,\n"
             "cholesky and cg a positive definite one",
     .parse = parse_choice,
     .target = &method,
     .choices = methods},
    {0},
};

const command solve_command = {
    .form = {.name = "solve",
             .summary = "solve A X = B",
             .usage = "A [B] [-o X] [OPTIONS]",
             .description =
                 "Solves A X = B by sparse factorization or by iteration, and checks the answer.\n"
                 "A run that fails, even only that check, writes no X and leaves an existing file\n"
                 "as it was.",
             .examples =
                 "  linrail solve A.mtx b.csv -o x.csv\n"
                 "  linrail solve A.mtx b.npy --method cg --rtol 1e-10 --plot convergence.svg\n"
                 "  linrail solve A.mtx.gz --device cuda --repeat 5 --json",
             .operands = operands,
             .options = {options, system_options, input_options, analysis_options, accuracy_options,
                         krylov_options, gmres_options, multigrid_options, common_options}},
    .prepare = prepare_solve,
    .run = run_solve,
};
