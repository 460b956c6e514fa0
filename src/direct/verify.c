/* Whether the factored matrix F stands for the scaled matrix A.
 *
 * Refinement multiplies an error by I - F^-1 A. If that shrinks a random vector away, then every
 * matrix between F and A is nonsingular, so A has F's inertia and about its condition. A null
 * vector of A is a fixed point, so a singular matrix cannot pass, however its pivots were
 * perturbed. */
#include "direct/operators.h"

static const double VANISHED = 1e-7; /* far below a random vector's share of any one direction */
static const double SLOWEST_SHRINKING = 0.3;
static const double STABLE_IN_EPSILONS = 1e3;

/* Leaves -A v in the space's residual for the new v. */
static linrail_status iterate(const lr_operators *use, double *size) {
    const lr_solve_space *space = use->space;
    lr_summary error;
    LR_TRY(lr_apply_inverse(use, LR_SCALED_MATRIX, space->residual, space->x, space->x));
    LR_TRY(lr_summarize(use, space->x, &error));
    *size = error.largest;
    if (*size > VANISHED)
        lr_apply_negated_matrix(use, space->x, space->residual);
    return lr_progress(use->plan->context, "verify", *size > VANISHED ? 0.5 : 1);
}

/* After one step, A v is the residual of solving for A times the random vector. */
static linrail_status check_stability(const lr_operators *use, double size, bool *is_stable) {
    const linrail_direct *plan = use->plan;
    lr_summary residual;
    LR_TRY(lr_summarize(use, use->space->residual, &residual));
    double allowed = STABLE_IN_EPSILONS * lr_epsilon(plan->view.scalar) * (1 + size) *
                     plan->resident.survey.most[LR_LARGEST_SCALED];
    *is_stable = isfinite(size) && residual.largest <= allowed && !plan->route.is_narrow &&
                 plan->result.perturbed_pivots == 0;
    return LINRAIL_OK;
}

static linrail_status verify(const lr_operators *use, lr_trust *trust, bool *is_close) {
    const linrail_direct *plan = use->plan;
    const lr_solve_space *space = use->space;
    double size = 1;
    bool is_stable = false;
    lr_plan_vectors(plan)->probe(plan->journal.choice.device, space->x, plan->size, LR_PROBE_RANDOM,
                                 0);
    lr_apply_negated_matrix(use, space->x, space->residual);
    LR_TRY(iterate(use, &size));
    if (size > VANISHED)
        LR_TRY(check_stability(use, size, &is_stable));
    int steps = 1;
    for (double before = INFINITY; size > VANISHED && size < SLOWEST_SHRINKING * before; steps++) {
        before = size;
        LR_TRY(iterate(use, &size));
    }
    *is_close = size <= VANISHED && steps <= 2;
    *trust = is_stable ? LR_FACTORS_STABLE : LR_FACTORS_POOR;
    if (size <= VANISHED)
        *trust = LR_FACTORS_CONTRACT;
    return LINRAIL_OK;
}

linrail_status lr_verify_factors(linrail_direct *plan, lr_trust *trust, bool *is_close) {
    linrail_stage stage =
        lr_stage_begin(plan->context, "verify", plan->journal.choice.device->name);
    linrail_status status =
        verify(&(lr_operators){plan, &plan->single, false, &stage}, trust, is_close);
    lr_stage_add(plan->context, &plan->journal.ledger, stage);
    return status;
}
