/* Iterative refinement by the measured backward error, going on to GMRES where it stalls.
 *
 * A badly scaled system meets the tolerance even with a poor solution, since |A| |x| pairs its
 * largest row with its largest unknown. So refinement then goes on by the scaled system's error. */
#include <float.h>
#include <math.h>

#include "direct/operators.h"

enum {
    MOST_STEPS = 30,
    MOST_GMRES_STEPS = 4,
    MARGIN = 4 /* below the tolerance, so that a residual rounded another way still meets it */
};

/* The scaled error is not promised, so no step is spent on its last digit. */
static const double SCALED_SLACK = 32;

typedef struct refiner {
    const lr_operators *use;
    const lr_summary *b_columns;
    lr_summary scaled_x_columns[LR_MAX_SOLVE_WIDTH];
    bool aims_at_scaled;
    double backward_error; /* of the space's x */
    double error;          /* the same, or the scaled one if that is the aim */
    int64_t steps;
} refiner;

/* |r| / (|A| |x| + |b|), in a type wide enough for the product. */
static double backward_error(double residual, double matrix, double x, double b) {
    if (isinf(residual) || isinf(x))
        return INFINITY;
    return residual == 0 ? 0 : (double)(residual / ((long double)fmin(matrix, DBL_MAX) * x + b));
}

/* Leaves the residual of `x` in the space, and finds the worst column's backward error. */
static linrail_status measure(const refiner *refine, const void *x, double *error) {
    const lr_operators *use = refine->use;
    const lr_solve_space *space = use->space;
    linrail_context *context = use->plan->context;
    double norm = use->plan->resident.survey.most[use->adjoint ? LR_ADJOINT_NORM : LR_NORM];
    lr_summary x_columns[LR_MAX_SOLVE_WIDTH];
    lr_summary r_columns[LR_MAX_SOLVE_WIDTH];
    lr_find_residual(use, space->b, x, space->residual);
    LR_TRY(lr_summarize(use, x, x_columns));
    LR_TRY(lr_summarize(use, space->residual, r_columns));
    *error = 0;
    for (int32_t column = 0; column < space->width; column++)
        *error =
            fmax(*error, backward_error(r_columns[column].largest, norm, x_columns[column].largest,
                                        refine->b_columns[column].largest));
    return lr_should_stop(context) ? lr_progress(context, "refine", 0) : LINRAIL_OK;
}

/* The same figure for the scaled system, from the residual in the space. */
static linrail_status measure_scaled(const refiner *refine, double *error) {
    const lr_operators *use = refine->use;
    const lr_solve_space *space = use->space;
    double norm = SCALED_SLACK * use->plan->resident.survey.most[LR_SCALED_NORM];
    lr_summary r_columns[LR_MAX_SOLVE_WIDTH];
    lr_scale_rows(use, lr_row_scales(use), space->residual, space->work);
    LR_TRY(lr_summarize(use, space->work, r_columns));
    *error = 0;
    for (int32_t column = 0; column < space->width; column++)
        *error = fmax(*error, backward_error(r_columns[column].largest, norm,
                                             refine->scaled_x_columns[column].largest, 0));
    return LINRAIL_OK;
}

/* Takes the candidate if it is better, and otherwise restores the residual of x. */
static linrail_status weigh_candidate(refiner *refine, bool *has_halved) {
    lr_solve_space *space = refine->use->space;
    void *candidate = space->candidate;
    double measured = 0;
    LR_TRY(measure(refine, candidate, &measured));
    double error = refine->aims_at_scaled ? INFINITY : measured;
    if (refine->aims_at_scaled &&
        measured <= fmax(refine->backward_error, lr_plan_tolerance(refine->use->plan) / MARGIN))
        LR_TRY(measure_scaled(refine, &error));
    *has_halved = error <= refine->error / 2;
    if (error >= refine->error) {
        lr_find_residual(refine->use, space->b, space->x, space->residual);
        return LINRAIL_OK;
    }
    space->candidate = space->x;
    space->x = candidate;
    refine->backward_error = measured;
    refine->error = error;
    refine->steps++;
    return LINRAIL_OK;
}

static linrail_status improve(refiner *refine) {
    const lr_operators *use = refine->use;
    lr_solve_space *space = use->space;
    double tolerance = lr_plan_tolerance(use->plan);
    bool has_halved = true;
    while (has_halved && refine->error > tolerance / MARGIN && refine->steps < MOST_STEPS) {
        LR_TRY(lr_apply_inverse(use, LR_GIVEN_MATRIX, space->residual, space->x, space->candidate));
        LR_TRY(weigh_candidate(refine, &has_halved));
    }
    double stalled = fmax(tolerance / 2, lr_epsilon(use->plan->view.scalar));
    has_halved = true;
    for (int step = 0; has_halved && refine->error > stalled && step < MOST_GMRES_STEPS; step++) {
        LR_TRY(lr_correct_by_gmres(use));
        LR_TRY(weigh_candidate(refine, &has_halved));
    }
    return LINRAIL_OK;
}

static linrail_status improve_scaled(refiner *refine) {
    refine->aims_at_scaled = true;
    LR_TRY(measure_scaled(refine, &refine->error));
    return isfinite(refine->error) ? improve(refine) : LINRAIL_OK;
}

linrail_status lr_refine(const lr_operators *use, const lr_summary *b_columns, double *error) {
    linrail_direct *plan = use->plan;
    bool refines = !plan->options.skip_refinement;
    bool checks_scaled = refines && !lr_is_always_stable(plan);
    refiner refine = {.use = use, .b_columns = b_columns};
    if (checks_scaled)
        LR_TRY(lr_summarize(use, use->space->work, refine.scaled_x_columns));
    LR_TRY(measure(&refine, use->space->x, &refine.backward_error));
    refine.error = refine.backward_error;
    if (refines && isfinite(refine.error))
        LR_TRY(improve(&refine));
    if (checks_scaled && refine.error <= lr_plan_tolerance(plan))
        LR_TRY(improve_scaled(&refine));
    plan->result.refinement_steps = lr_max(plan->result.refinement_steps, refine.steps);
    *error = refine.backward_error;
    return LINRAIL_OK;
}
