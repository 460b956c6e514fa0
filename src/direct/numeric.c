/* One numeric factorization by the plan's route, and the figures that its pivots give. */
#include "backend/staging.h"
#include "direct/plan.h"

static void record_pivots(linrail_direct *plan, lr_pair determinant, int64_t zero_pivots) {
    linrail_direct_result *result = &plan->result;
    bool is_hermitian = plan->route.kind == LR_CHOLESKY || plan->route.kind == LR_LDL_HERMITIAN;
    double half_turns =
        fmod(determinant.second + (lr_moves_columns(plan) && plan->matching.is_odd), 2);
    bool is_real = is_hermitian || !lr_is_complex(plan->view.scalar);
    double modulus = zero_pivots == 0;
    result->log_determinant = zero_pivots > 0 ? -INFINITY : determinant.first;
    result->determinant_sign[0] = modulus * cos(M_PI * half_turns);
    result->determinant_sign[1] = is_real ? 0 : modulus * sin(M_PI * half_turns);
    if (!is_hermitian || !isfinite(determinant.second))
        return;
    result->negative_eigenvalues = llround(determinant.second);
    result->zero_eigenvalues = zero_pivots;
    result->positive_eigenvalues = plan->size - result->negative_eigenvalues - zero_pivots;
}

static linrail_status factor_statically(linrail_direct *plan, int32_t *bad_pivot) {
    lr_device *device = plan->journal.choice.device;
    const lr_factors *factors = &plan->factors;
    device->services->zero(device, plan->findings, sizeof *plan->findings);
    LR_TRY(plan->engine->factor(plan));
    if (lr_should_stop(plan->context))
        return lr_progress(plan->context, "factor", 0);
    lr_pivots pivots = {plan->size,
                        factors->diagonal,
                        factors->half_turns,
                        factors->rows.order,
                        factors->columns.order,
                        factors->rows.scale,
                        factors->columns.scale};
    lr_plan_vectors(plan)->sum_pivots(device, &pivots, plan->findings->determinant_parts);
    lr_factor_findings findings;
    LR_TRY(lr_fetch(device, &findings, plan->findings, sizeof findings));
    if (findings.failure_mark > 0) {
        *bad_pivot = plan->tree.order[plan->size - findings.failure_mark];
        return LINRAIL_OK;
    }
    record_pivots(plan, lr_sum_parts(findings.determinant_parts), 0);
    plan->result.perturbed_pivots = findings.perturbed_count;
    plan->result.delayed_pivots = 0;
    return LINRAIL_OK;
}

/* The analysis, the values and the scales, all in host memory. */
static linrail_status bring_to_host(linrail_direct *plan) {
    lr_delayed_path *path = &plan->delayed;
    lr_factors *analysis = &path->analysis;
    lr_arena host = {.device = lr_cpu(plan->context)};
    int64_t bytes = 2 * (int64_t)sizeof(double) * plan->size;
    LR_TRY(lr_buffer_reserve(&path->scales, host.device, bytes, "the scaling"));
    const double *scales = (const double *)path->scales.memory;
    *analysis =
        (lr_factors){.kind = (int32_t)plan->route.kind,
                     .rows = {plan->tree.order, plan->tree.step, scales},
                     .columns = {plan->columns.order, plan->columns.step, scales + plan->size}};
    lr_share_tree(&plan->tree, &host, analysis);
    LR_TRY(lr_fetch(plan->journal.choice.device, path->scales.memory, plan->resident.scaling.rows,
                    bytes));
    return lr_resident_on_host(&plan->resident, &plan->host_values, &analysis->matrix);
}

static linrail_status factor_with_delays(linrail_direct *plan, int32_t *bad_pivot) {
    lr_device *host = lr_cpu(plan->context);
    lr_delayed_path *path = &plan->delayed;
    lr_delayed_findings findings = {0};
    LR_TRY(bring_to_host(plan));
    LR_TRY(host->delayed[plan->view.scalar]->factor(host, &path->analysis, plan->tree.front_count,
                                                    &path->factors, &findings));
    int64_t scale_exponent = 0;
    for (int64_t index = 0; index < 2 * (int64_t)plan->size; index++)
        scale_exponent += ilogb(path->analysis.rows.scale[index]);
    lr_pair determinant = {findings.log_determinant - M_LN2 * (double)scale_exponent,
                           findings.half_turns};
    record_pivots(plan, determinant, findings.zero_pivots);
    plan->result.perturbed_pivots = 0;
    plan->result.delayed_pivots = findings.delayed_pivots;
    plan->result.executed_flops = lr_flop_weight(plan->view.scalar) * findings.flops;
    if (findings.zero_pivots > 0)
        *bad_pivot = plan->columns.order[findings.first_zero_step];
    return LINRAIL_OK;
}

static linrail_status factor_by_route(linrail_direct *plan, int32_t *bad_pivot) {
    LR_TRY(lr_plan_take_storage(plan));
    if (plan->route.is_matched) {
        if (!plan->matching.is_uploaded)
            lr_resident_set_matched_scales(&plan->resident, plan->matching.scales);
        plan->matching.is_uploaded = true;
        LR_TRY(lr_resident_rebalance(&plan->resident, plan->route.kind != LR_LU));
    }
    LR_TRY(plan->route.is_delayed ? factor_with_delays(plan, bad_pivot)
                                  : factor_statically(plan, bad_pivot));
    return lr_progress(plan->context, "factor", 1);
}

linrail_status lr_factor_numerically(linrail_direct *plan, int32_t *bad_pivot) {
    linrail_stage stage = lr_stage_begin(plan->context, "factor", lr_factor_device(plan)->name);
    *bad_pivot = -1;
    linrail_status status = factor_by_route(plan, bad_pivot);
    stage.flops = status == LINRAIL_OK && *bad_pivot < 0 ? plan->result.flops : 0;
    lr_stage_add(plan->context, &plan->journal.ledger, stage);
    return status;
}
