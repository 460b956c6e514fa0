/* A plan's life: creation, the states that it passes through, and the one-call solve. */
#include "direct/plan.h"

#include <math.h>

#include "direct/owner.h"
#include "sparse/operands.h"
#include "sparse/view.h"

static const double TOLERANCE_IN_EPSILONS = 45;
static const double SLICE_SECONDS_AT_PEAK = 0.25;

static linrail_status import_options(linrail_context *context, const linrail_direct_options *theirs,
                                     linrail_direct_options *ours) {
    const char *name = "options";
    LR_TRY(lr_import_struct(context, name, theirs, ours, sizeof *ours));
    LR_TRY(lr_check_range(context, name, "method", ours->method, LINRAIL_DIRECT_LU));
    LR_TRY(lr_check_range(context, name, "ordering", ours->ordering, LINRAIL_ORDERING_ND));
    LR_TRY(lr_check_range(context, name, "pivoting", ours->pivoting, LINRAIL_PIVOTING_DELAYED));
    LR_TRY(lr_check_range(context, name, "factor_precision", ours->factor_precision,
                          LINRAIL_PRECISION_SINGLE));
    LR_TRY(lr_check_range(context, name, "expected_columns", ours->expected_columns, INT64_MAX));
    if (!(ours->max_backward_error >= 0))
        return LR_FAIL(
            context, LINRAIL_INVALID_INPUT,
            "options.max_backward_error is %g; it must be positive, or 0 for the default",
            ours->max_backward_error);
    if (ours->permutation && ours->ordering == LINRAIL_ORDERING_AUTO)
        ours->ordering = LINRAIL_ORDERING_GIVEN;
    if (!ours->permutation == (ours->ordering == LINRAIL_ORDERING_GIVEN))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "options.permutation and LINRAIL_ORDERING_GIVEN go together, and with no "
                       "other ordering");
    return LINRAIL_OK;
}

linrail_status linrail_direct_create(linrail_context *context,
                                     const linrail_direct_options *options,
                                     linrail_direct **created) {
    if (created)
        *created = NULL;
    LR_TRY(lr_begin_creating(context, created));
    linrail_direct_options ours;
    LR_TRY(import_options(context, options, &ours));
    linrail_direct *plan = lr_allocate(context, 1, sizeof *plan);
    if (!plan)
        return LINRAIL_OUT_OF_MEMORY;
    *plan = (linrail_direct){.context = context,
                             .journal.context = context,
                             .options = ours,
                             .pattern_pool = {.context = context},
                             .matching.pool = {.context = context},
                             .tree_pool = {.context = context}};
    lr_plan_rewind(plan, LR_PLAN_EMPTY);
    *created = plan;
    return LINRAIL_OK;
}

const linrail_context *lr_direct_owner(const linrail_direct *plan) {
    return plan->context;
}

void linrail_direct_destroy(linrail_direct *plan) {
    if (!plan)
        return;
    lr_plan_rewind(plan, LR_PLAN_EMPTY);
    lr_free(plan->context, plan);
}

static void forget_solve(linrail_direct *plan) {
    plan->result.backward_error = NAN;
    plan->result.refinement_steps = -1;
    plan->result.gmres_iterations = -1;
    lr_stage_forget(&plan->journal.ledger, "solve");
    lr_stage_forget(&plan->journal.ledger, "refine");
}

void lr_plan_forget_factors(linrail_direct *plan) {
    linrail_direct_result *result = &plan->result;
    plan->state = (lr_plan_state)lr_min(plan->state, LR_PLAN_ANALYZED);
    result->condition_estimate = NAN;
    result->log_determinant = NAN;
    result->determinant_sign[0] = NAN;
    result->determinant_sign[1] = NAN;
    result->perturbed_pivots = -1;
    result->delayed_pivots = -1;
    result->positive_eigenvalues = -1;
    result->negative_eigenvalues = -1;
    result->zero_eigenvalues = -1;
    result->failed_row = -1;
}

static void forget_factorization(linrail_direct *plan) {
    lr_plan_forget_factors(plan);
    plan->journal.ledger.warning_count = 0;
    lr_stage_forget(&plan->journal.ledger, "factor");
    lr_stage_forget(&plan->journal.ledger, "verify");
    lr_stage_forget(&plan->journal.ledger, "condition");
}

void lr_plan_drop_shape(linrail_direct *plan) {
    lr_device *host = lr_cpu(plan->context);
    plan->is_shaped = false;
    plan->result.solve_route = LINRAIL_SOLVE_IN_PLACE;
    plan->state = (lr_plan_state)lr_min(plan->state, LR_PLAN_ANALYZED);
    if (plan->delayed.factors)
        host->delayed[plan->view.scalar]->destroy(host, plan->delayed.factors);
    plan->delayed.factors = NULL;
    if (plan->engine && plan->engine->release)
        plan->engine->release(plan);
    lr_buffer_release(&plan->delayed.scales);
    lr_buffer_release(&plan->delayed.block);
    lr_buffer_release(&plan->storage);
    lr_buffer_release(&plan->wide_storage);
    lr_pool_release(&plan->tree_pool);
}

void lr_plan_drop_order(linrail_direct *plan) {
    lr_plan_drop_shape(plan);
    plan->has_order &= plan->options.ordering == LINRAIL_ORDERING_GIVEN;
}

static void forget_analysis(linrail_direct *plan) {
    plan->result = (linrail_direct_result){.factor_nonzeros = -1,
                                           .flops = NAN,
                                           .executed_flops = NAN,
                                           .predicted_bytes = -1,
                                           .predicted_host_bytes = -1,
                                           .structural_rank = -1,
                                           .matchings = -1};
    lr_stage_forget(&plan->journal.ledger, "analyze");
    lr_stage_forget(&plan->journal.ledger, "match");
    lr_plan_drop_shape(plan);
    lr_resident_release(&plan->resident);
    lr_buffer_release(&plan->host_values);
    lr_buffer_release(&plan->krylov_storage);
    for (size_t side = 0; side < LR_COUNT(plan->transit); side++)
        lr_buffer_release(&plan->transit[side]);
    lr_pool_release(&plan->matching.pool);
    lr_pool_release(&plan->pattern_pool);
    plan->matching = (lr_plan_matching){.pool = {.context = plan->context}};
    plan->route = (lr_route){0};
    plan->has_order = false;
    plan->has_factored = false;
}

void lr_plan_rewind(linrail_direct *plan, lr_plan_state state) {
    plan->state = state;
    if (state < LR_PLAN_ANALYZED)
        forget_analysis(plan);
    if (state < LR_PLAN_FACTORED)
        forget_factorization(plan);
    forget_solve(plan);
}

linrail_status lr_plan_enter(linrail_direct *plan, lr_plan_state state) {
    LR_TRY(lr_journal_enter(&plan->journal));
    if (plan->state >= state)
        return LINRAIL_OK;
    return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT, "the plan needs a successful %s first",
                   plan->state == LR_PLAN_EMPTY ? "linrail_direct_analyze"
                                                : "linrail_direct_factor");
}

double lr_default_tolerance(linrail_scalar scalar) {
    return TOLERANCE_IN_EPSILONS * lr_epsilon(scalar);
}

double lr_plan_tolerance(const linrail_direct *plan) {
    double chosen = plan->options.max_backward_error;
    return chosen > 0 ? chosen : lr_default_tolerance(plan->view.scalar);
}

double lr_plan_slice_flops(const linrail_direct *plan) {
    linrail_scalar scalar = lr_factor_scalar(plan);
    double peak = lr_peak_flops(&plan->journal.choice.device->rates, scalar);
    return SLICE_SECONDS_AT_PEAK * peak / lr_flop_weight(scalar) /
           (plan->route.kind == LR_LU ? 2 : 1);
}

lr_pace lr_plan_pace(const linrail_direct *plan) {
    return (lr_pace){.device = plan->journal.choice.device,
                     .total_flops = plan->tree.executed_flops,
                     .flops_between_reports = lr_plan_slice_flops(plan)};
}

static linrail_status solve_once(linrail_direct *plan, const linrail_sparse *a,
                                 const linrail_dense *b, const linrail_dense *x) {
    linrail_sparse view;
    LR_TRY(lr_import_sparse(plan->context, "a", a, &view));
    LR_TRY(linrail_direct_analyze(plan, a));
    LR_TRY(linrail_direct_factor(plan, view.values, view.value_memory));
    return linrail_direct_solve(plan, LINRAIL_PLAIN, b, x);
}

linrail_status linrail_solve(linrail_context *context, const linrail_direct_options *options,
                             const linrail_sparse *a, const linrail_dense *b,
                             const linrail_dense *x, linrail_direct_result *result) {
    linrail_direct *plan = NULL;
    LR_TRY(lr_begin_one_call(context, result));
    LR_TRY(linrail_direct_create(context, options, &plan));
    plan->options.expected_columns = lr_columns_claimed(b);
    linrail_status status = solve_once(plan, a, b, x);
    linrail_direct_get_result(plan, result);
    lr_journal_pass_warnings(&plan->journal);
    linrail_direct_destroy(plan);
    return status;
}
