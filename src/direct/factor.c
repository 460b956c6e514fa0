/* Factoring new values: by the cheapest route whose factors prove good, and with a verdict. */
#include <inttypes.h>

#include "direct/plan.h"
#include "sparse/view.h"

static const double NEARLY_SINGULAR = 1e-2; /* as condition times epsilon, like the next */
static const double SIGNS_IN_DOUBT = 0.1;

static linrail_status refuse_indefinite(linrail_direct *plan, int32_t row) {
    plan->result.failed_row = row + plan->view.index_base;
    return LR_FAIL(plan->context, LINRAIL_NOT_POSITIVE_DEFINITE,
                   "the matrix is not positive definite%s: the pivot of row %" PRId64
                   " is not positive; LDL can factor an indefinite matrix",
                   lr_is_single(plan->view.scalar) ? " in single precision" : "",
                   plan->result.failed_row);
}

/* Sets `tries_again` if the plan has taken another route, and otherwise fails. */
static linrail_status answer_bad_pivot(linrail_direct *plan, int32_t bad_pivot, bool *tries_again) {
    bool is_cholesky = plan->route.kind == LR_CHOLESKY;
    if (is_cholesky && plan->options.method == LINRAIL_DIRECT_AUTO) {
        *tries_again = true;
        return lr_abandon_cholesky(plan);
    }
    LR_TRY(lr_strengthen_route(plan, true, tries_again));
    if (*tries_again)
        return LINRAIL_OK;
    if (is_cholesky)
        return refuse_indefinite(plan, bad_pivot);
    return LR_FAIL(plan->context, LINRAIL_SINGULAR,
                   "the matrix is singular: column %d is a combination of others",
                   bad_pivot + plan->view.index_base);
}

static bool needs_verifying(const linrail_direct *plan) {
    const lr_route *route = &plan->route;
    bool is_asked = !plan->options.skip_condition || plan->options.want_inertia;
    if (plan->size == 0)
        return false;
    if (lr_is_always_stable(plan)) /* but rounding can make a zero pivot positive */
        return plan->options.skip_condition && plan->options.want_inertia;
    return is_asked || route->is_delayed || plan->result.perturbed_pivots > 0;
}

static void forget_inertia(linrail_direct *plan) {
    plan->result.positive_eigenvalues = -1;
    plan->result.negative_eigenvalues = -1;
    plan->result.zero_eigenvalues = -1;
}

static void forget_determinant(linrail_direct *plan) {
    plan->result.log_determinant = NAN;
    plan->result.determinant_sign[0] = NAN;
    plan->result.determinant_sign[1] = NAN;
}

/* NaN without a condition estimate. */
static double accuracy_lost(const linrail_direct *plan) {
    return plan->result.condition_estimate * lr_epsilon(plan->view.scalar);
}

/* A matrix can seem nearly singular under a scaling that was made for other values, or for its
 * diagonal alone. */
static bool may_be_badly_scaled(const linrail_direct *plan) {
    return !plan->route.is_matched || !plan->matching.is_current;
}

static linrail_status pass_verdict(linrail_direct *plan, lr_trust trust) {
    double condition = plan->result.condition_estimate;
    double loss = accuracy_lost(plan);
    if (loss > NEARLY_SINGULAR)
        lr_warn(&plan->journal.ledger,
                "the matrix is singular or nearly so (condition about %.1e); a solution may have "
                "few correct digits, or none",
                condition);
    else if (trust == LR_FACTORS_POOR && !plan->route.is_delayed)
        lr_warn(&plan->journal.ledger,
                "static pivoting gave poor factors, so the matrix may be singular or "
                "nearly so; delayed pivoting would tell");
    else if (trust != LR_FACTORS_CONTRACT)
        lr_warn(&plan->journal.ledger,
                "the matrix is singular or nearly so; a solution may have few "
                "correct digits, or none");
    bool is_certain =
        needs_verifying(plan) && trust == LR_FACTORS_CONTRACT && !(loss > SIGNS_IN_DOUBT);
    if (!is_certain && !lr_is_always_stable(plan) && plan->size > 0)
        forget_inertia(plan);
    plan->state = LR_PLAN_FACTORED;
    return LINRAIL_OK;
}

static linrail_status try_route(linrail_direct *plan, bool *tries_again) {
    int32_t bad_pivot = -1;
    lr_trust trust = LR_FACTORS_CONTRACT;
    bool is_close = true;
    lr_plan_forget_factors(plan);
    if (!plan->is_shaped)
        LR_TRY(lr_plan_shape(plan));
    LR_TRY(lr_factor_numerically(plan, &bad_pivot));
    plan->has_factored = true;
    if (bad_pivot >= 0)
        return answer_bad_pivot(plan, bad_pivot, tries_again);
    if (needs_verifying(plan))
        LR_TRY(lr_verify_factors(plan, &trust, &is_close));
    if (!is_close && (plan->result.perturbed_pivots > 0 ||
                      (trust == LR_FACTORS_POOR && !plan->route.is_delayed)))
        forget_determinant(plan);
    if (trust == LR_FACTORS_POOR || (trust == LR_FACTORS_STABLE && may_be_badly_scaled(plan)))
        LR_TRY(lr_strengthen_route(plan, trust == LR_FACTORS_POOR, tries_again));
    if (*tries_again)
        return LINRAIL_OK;
    if (!plan->options.skip_condition)
        LR_TRY(lr_estimate_condition(plan));
    if (accuracy_lost(plan) > NEARLY_SINGULAR && may_be_badly_scaled(plan))
        LR_TRY(lr_strengthen_route(plan, false, tries_again));
    return *tries_again ? LINRAIL_OK : pass_verdict(plan, trust);
}

linrail_status lr_factor_resident(linrail_direct *plan) {
    for (bool tries_again = true; tries_again;) {
        tries_again = false;
        linrail_status status = try_route(plan, &tries_again);
        if (status != LINRAIL_OK)
            forget_inertia(plan); /* beside a zero pivot, others may be zeros that were rounded */
        if (status != LINRAIL_OK && isfinite(plan->result.log_determinant))
            forget_determinant(plan);
        LR_TRY(status);
    }
    return LINRAIL_OK;
}

/* Other plans may have taken the GPU's memory since the analysis, or given it back. */
static linrail_status fit_to_room(linrail_direct *plan) {
    if (plan->storage.memory || plan->journal.choice.device->is_host || !plan->is_shaped)
        return LINRAIL_OK;
    int64_t room = lr_plan_room(plan);
    bool is_short = room < plan->room_when_placed && room < plan->result.predicted_bytes;
    bool has_grown = room > plan->room_when_placed && plan->engine == &lr_hybrid_engine;
    return is_short || has_grown ? lr_plan_place_again(plan) : LINRAIL_OK;
}

linrail_status lr_plan_room_for_values(linrail_direct *plan, void **values) {
    *values = NULL;
    if (plan->pattern.needs_map || !plan->journal.choice.device->is_host)
        return LINRAIL_OK;
    if (!plan->resident.storage.memory)
        LR_TRY(lr_plan_check_room(plan));
    LR_TRY(lr_resident_reserve(&plan->resident));
    *values = plan->resident.matrix.values;
    return LINRAIL_OK;
}

static linrail_status load_values(linrail_direct *plan, lr_device *holder, const void *values) {
    linrail_context *context = plan->context;
    lr_device *device = plan->journal.choice.device;
    LR_TRY(lr_progress(context, "factor", 0));
    LR_TRY(fit_to_room(plan));
    if (!plan->resident.storage.memory)
        LR_TRY(lr_plan_check_room(plan));
    linrail_stage stage = lr_stage_begin(context, "factor", device->name);
    linrail_status status = lr_resident_load(&plan->resident, holder, values);
    lr_stage_add(context, &plan->journal.ledger, stage);
    return status;
}

static linrail_status factor(linrail_direct *plan, const void *values, linrail_memory memory) {
    LR_TRY(lr_plan_enter(plan, LR_PLAN_ANALYZED));
    linrail_context *context = plan->context;
    lr_plan_rewind(plan, LR_PLAN_ANALYZED);
    lr_device *holder = NULL;
    LR_TRY(lr_values_holder(context, &plan->pattern, values, memory, &holder));
    LR_TRY(load_values(plan, holder, values));
    LR_TRY(lr_follow_values(plan, &plan->resident));
    return lr_factor_resident(plan);
}

linrail_status linrail_direct_factor(linrail_direct *plan, const void *values,
                                     linrail_memory memory) {
    return LR_PLAN_CALL(plan, factor(plan, values, memory));
}
