/* Applying the factors, and iterative refinement by the measured backward error. */
#include <float.h>
#include <math.h>

#include "backend/staging.h"
#include "direct/plan.h"

enum {
    MOST_STEPS = 10,
    MARGIN = 4 /* below the tolerance, so that a residual rounded another way still meets it */
};

void lr_apply_inverse(const linrail_direct *plan, const lr_solve_space *space, lr_inverse_of which,
                      void *from, const void *addend, void *to, linrail_stage *stage) {
    lr_device *device = plan->choice.device;
    const lr_side *rows = &plan->factors.rows;
    const lr_side *columns = &plan->factors.columns;
    bool is_given = which == LR_GIVEN_MATRIX;
    int32_t width = space->width;
    lr_move move = {.rows = plan->tree.size,
                    .columns = width,
                    .to = {space->work, width, 1, NULL},
                    .from = {from, width, 1, rows->order},
                    .scale = is_given ? rows->scale : plan->scaling.excess};
    lr_plan_vectors(plan)->move(device, &move);
    lr_plan_kernels(plan)->solve(device, &plan->factors, false, width, space->work,
                                 space->update_vectors);
    move.from = move.to;
    move.to = (lr_strided){to, width, 1, columns->order};
    move.scale = is_given ? columns->scale : plan->scaling.excess;
    move.addend = addend;
    lr_plan_vectors(plan)->move(device, &move);
    stage->flops +=
        4 * lr_flop_weight(plan->view.scalar) * (double)plan->result.factor_nonzeros * width;
}

linrail_status lr_summarize(const linrail_direct *plan, const lr_solve_space *space,
                            const void *block, lr_summary *columns) {
    lr_device *device = plan->choice.device;
    lr_summary parts[LR_MAX_SOLVE_WIDTH][LR_PARTS];
    lr_plan_vectors(plan)->summarize(device, block, plan->tree.size, space->width,
                                     space->summaries);
    LR_TRY(lr_fetch(device, parts, space->summaries, space->width * (int64_t)sizeof parts[0]));
    for (int32_t column = 0; column < space->width; column++) {
        columns[column] = parts[column][0];
        for (int part = 1; part < LR_PARTS; part++)
            columns[column] = lr_combine_summaries(columns[column], parts[column][part]);
    }
    return LINRAIL_OK;
}

/* |r| / (|A| |x| + |b|), in a type wide enough for the product. */
static double backward_error(double residual, double matrix, double x, double b) {
    if (isinf(residual) || isinf(x))
        return INFINITY;
    return residual == 0 ? 0 : (double)(residual / ((long double)fmin(matrix, DBL_MAX) * x + b));
}

/* Leaves the residual of `x` in the space, and finds the worst column's backward error. */
static linrail_status measure(const linrail_direct *plan, const lr_solve_space *space, bool adjoint,
                              const lr_summary *b_columns, const void *x, linrail_stage *stage,
                              double *error) {
    lr_summary x_columns[LR_MAX_SOLVE_WIDTH];
    lr_summary r_columns[LR_MAX_SOLVE_WIDTH];
    lr_plan_sparse(plan)->residual(plan->choice.device, &plan->factors.matrix, adjoint,
                                   space->width, space->b, x, space->residual);
    stage->flops +=
        2 * lr_flop_weight(plan->view.scalar) * (double)plan->pattern.entries * space->width;
    LR_TRY(lr_summarize(plan, space, x, x_columns));
    LR_TRY(lr_summarize(plan, space, space->residual, r_columns));
    *error = 0;
    for (int32_t column = 0; column < space->width; column++)
        *error = fmax(*error, backward_error(r_columns[column].largest, plan->survey.norm,
                                             x_columns[column].largest, b_columns[column].largest));
    return lr_should_stop(plan->context) ? lr_progress(plan->context, "refine", 0) : LINRAIL_OK;
}

linrail_status lr_refine(linrail_direct *plan, lr_solve_space *space, bool adjoint,
                         const lr_summary *b_columns, linrail_stage *stage) {
    double target = lr_plan_tolerance(plan) / MARGIN;
    double error = 0;
    int64_t steps = 0;
    LR_TRY(measure(plan, space, adjoint, b_columns, space->x, stage, &error));
    bool is_converging = !plan->options.skip_refinement && isfinite(error);
    while (is_converging && error > target && steps < MOST_STEPS) {
        void *candidate = space->candidate;
        double new_error = 0;
        lr_apply_inverse(plan, space, LR_GIVEN_MATRIX, space->residual, space->x, candidate, stage);
        LR_TRY(measure(plan, space, adjoint, b_columns, candidate, stage, &new_error));
        is_converging = new_error <= error / 2;
        if (new_error < error) {
            space->candidate = space->x;
            space->x = candidate;
            error = new_error;
            steps++;
        }
    }
    plan->result.backward_error = fmax(plan->result.backward_error, error);
    plan->result.refinement_steps = lr_max(plan->result.refinement_steps, steps);
    return LINRAIL_OK;
}
