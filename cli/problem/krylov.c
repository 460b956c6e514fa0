#include "problem/krylov.h"

#include <math.h>

#include "arguments/common.h"
#include "problem/inputs.h"
#include "problem/scalars.h"
#include "problem/sides.h"
#include "process/arena.h"
#include "process/failure.h"
#include "report/convergence.h"
#include "report/units.h"

static const krylov_settings *const settings = &requested_krylov;

static linrail_report report_of(linrail_krylov *plan) {
    linrail_report report = {.struct_size = sizeof report};
    linrail_krylov_report(plan, &report);
    return report;
}

static linrail_status record(job *work, linrail_krylov *plan, linrail_status status) {
    return job_record(work, report_of(plan), status);
}

/* The default is spelled out, so that the picture marks the tolerance that the plan was given. */
static double relative_tolerance(linrail_scalar scalar) {
    if (settings->relative_tolerance > 0 || settings->absolute_tolerance > 0)
        return settings->relative_tolerance;
    return scalar_is_single(scalar) ? 1e-5 : 1e-8;
}

static linrail_status read_guess(job *work, const linear_system *system, linrail_dense *guess) {
    TRY(read_columns_for(work, settings->guess, &system->a, guess));
    if (guess->columns == system->b.columns)
        return LINRAIL_OK;
    return FAIL(LINRAIL_INVALID_INPUT, "%s must have a column for each right-hand side: %s, not %s",
                settings->guess, count_text(system->b.columns), count_text(guess->columns));
}

static linrail_status create_plan(job *work, const linear_system *system, linrail_krylov **plan) {
    const linrail_sparse *a = &system->a;
    linrail_krylov_options options = {.struct_size = sizeof options,
                                      .method = settings->method,
                                      .preconditioner = settings->preconditioner,
                                      .relative_tolerance = relative_tolerance(a->scalar),
                                      .absolute_tolerance = settings->absolute_tolerance,
                                      .max_iterations = settings->max_iterations,
                                      .restart = (int32_t)settings->restart,
                                      .use_initial_guess = settings->guess != NULL,
                                      .smoother = settings->smoother,
                                      .smoother_degree = (int32_t)settings->smoother_degree,
                                      .block_size = (int32_t)settings->block_size,
                                      .expected_columns = system->b.columns};
    if (settings->near_null_space) {
        linrail_dense *modes = arena_allocate(1, sizeof *modes); /* each set-up reads it */
        TRY(read_columns_for(work, settings->near_null_space, a, modes));
        options.near_null_space = modes;
    }
    return checked(work->context, linrail_krylov_create(work->context, &options, plan));
}

/* Each run sets up anew, or `auto` would start from the preconditioner that the last one reached.
 */
static linrail_status iterate(job *work, linrail_krylov *plan, const linear_system *system,
                              const linrail_dense *guess) {
    linrail_sparse a = system->a;
    if (system->operation == LINRAIL_TRANSPOSE)
        a.format = LINRAIL_CSC; /* the rows of A are the columns of its transpose */
    for (int64_t run = 0; run <= common.repeats; run++) {
        if (settings->guess)
            sides_assign(&system->x, guess);
        TRY(record(work, plan, linrail_krylov_setup(plan, &a)));
        TRY(record(work, plan, linrail_krylov_solve(plan, &system->b, &system->x)));
    }
    return LINRAIL_OK;
}

static void omit_what_goes_without_saying(account *gathered, const linrail_krylov_result *result) {
    if (settings->preconditioner != LINRAIL_PRECONDITIONER_AUTO)
        account_omit(gathered, "preconditioner_reason");
    if (result->trial_iterations == 0)
        account_omit(gathered, "trial_iterations");
    if (result->shift == 0)
        account_omit(gathered, "shift");
}

static linrail_dense history_of(const linrail_krylov_result *result) {
    return (linrail_dense){.struct_size = sizeof(linrail_dense),
                           .rows = result->history_length,
                           .columns = 1,
                           .values = (void *)result->history};
}

/* Of several columns, the one whose history is kept need not be the one where `auto` changed. */
static const convergence *convergence_of(const linrail_krylov_result *result,
                                         const linear_system *system, bool has_converged) {
    linrail_dense history = history_of(result);
    double relative_to_b = settings->absolute_tolerance / sides_least_norm(&system->b);
    convergence *course = arena_allocate(1, sizeof *course);
    *course = (convergence){.method = linrail_krylov_method_name(result->method),
                            .preconditioner = linrail_preconditioner_name(result->preconditioner),
                            .history = sides_converted(&history, LINRAIL_FLOAT64).values,
                            .length = history.rows,
                            .takeover = system->b.columns == 1 ? result->trial_iterations : 0,
                            .columns = system->b.columns,
                            .tolerance = fmax(relative_tolerance(system->a.scalar), relative_to_b),
                            .true_residual = result->relative_residual,
                            .has_converged = has_converged};
    return course;
}

/* Passes on the status of the solve, and takes what must outlive the plan. */
static linrail_status take_outcome(job *work, linrail_krylov *plan, const linear_system *system,
                                   linrail_status status) {
    linrail_report report = report_of(plan);
    linrail_krylov_result result = {.struct_size = sizeof result};
    linrail_krylov_get_result(plan, &result);
    account_add_outcome(&work->account, &report);
    omit_what_goes_without_saying(&work->account, &result);
    if (common.plot)
        work->plot = (picture){print_convergence_plot,
                               convergence_of(&result, system, status == LINRAIL_OK)};
    TRY(status);
    linrail_dense history = history_of(&result);
    return job_write_dense(work, settings->history, &history);
}

static linrail_status solve(job *work, const linear_system *system) {
    linrail_dense guess = {0};
    linrail_krylov *plan = NULL;
    if (settings->guess)
        TRY(read_guess(work, system, &guess));
    TRY(create_plan(work, system, &plan));
    linrail_status status = take_outcome(work, plan, system, iterate(work, plan, system, &guess));
    linrail_krylov_destroy(plan);
    return status;
}

/* Solved as two real columns, a complex one would have neither its residual nor its tolerance. */
const system_solver krylov_solver = {.solve = solve, .needs_one_type = true};
