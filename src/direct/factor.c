/* The numeric factorization: new values in, checks, and the schedule's slices in order. */
#include <inttypes.h>

#include "backend/staging.h"
#include "direct/plan.h"
#include "sparse/view.h"

/* Assembly in floating point leaves about this much asymmetry. Refinement uses the true entries. */
static const double ASYMMETRY_IN_EPSILONS = 256;

static void load_values(linrail_direct *plan, lr_device *holder, const void *values) {
    lr_device *device = plan->choice.device;
    const lr_matrix *matrix = &plan->factors.matrix;
    int64_t bytes = plan->pattern.stored_entries * (int64_t)linrail_scalar_size(plan->view.scalar);
    if (!plan->pattern.needs_map) {
        lr_copy(device, matrix->values, holder, values, bytes);
        return;
    }
    if (holder != device) {
        lr_copy(device, plan->factors.panels, holder, values, bytes);
        values = plan->factors.panels;
    }
    lr_plan_sparse(plan)->gather_values(device, matrix, &plan->map, values);
}

typedef struct position {
    int64_t row;
    int64_t column;
} position;

/* In the caller's numbering. */
static position marked_position(const linrail_direct *plan, int64_t mark) {
    const lr_graph *graph = &plan->pattern.graph;
    int64_t entry = plan->pattern.entries - mark;
    int64_t base = plan->view.index_base;
    return (position){lr_row_of_entry(graph, entry) + base, graph->neighbors[entry] + base};
}

static linrail_status refuse_asymmetry(linrail_direct *plan, position at) {
    if (at.row == at.column)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                       "Cholesky needs a Hermitian matrix, but the diagonal is not real in row "
                       "%" PRId64,
                       at.row);
    bool is_complex = lr_is_complex(plan->view.scalar);
    return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                   "Cholesky needs a %s matrix, but the entry in row %" PRId64 ", column %" PRId64
                   " is not %s the one in row %" PRId64 ", column %" PRId64 "%s",
                   is_complex ? "Hermitian" : "symmetric", at.row, at.column,
                   is_complex ? "the conjugate of" : "equal to", at.column, at.row,
                   plan->view.symmetry == LINRAIL_GENERAL
                       ? "; if only one triangle is stored, declare the symmetry"
                       : "");
}

static linrail_status check_values(linrail_direct *plan) {
    lr_device *device = plan->choice.device;
    const lr_matrix *matrix = &plan->factors.matrix;
    double tolerance = ASYMMETRY_IN_EPSILONS * lr_epsilon(plan->view.scalar);
    device->services->zero(device, plan->findings, sizeof *plan->findings);
    lr_plan_sparse(plan)->scale_by_diagonal(device, matrix, plan->scaling);
    lr_plan_sparse(plan)->survey(device, matrix, plan->scaling, plan->pattern.is_mirrored,
                                 tolerance, &plan->findings->survey);
    LR_TRY(lr_fetch(device, &plan->survey, &plan->findings->survey, sizeof plan->survey));
    if (plan->survey.nonfinite_mark > 0) {
        position at = marked_position(plan, plan->survey.nonfinite_mark);
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                       "the matrix is NaN or infinite in row %" PRId64 ", column %" PRId64, at.row,
                       at.column);
    }
    if (plan->survey.unsymmetric_mark > 0)
        return refuse_asymmetry(plan, marked_position(plan, plan->survey.unsymmetric_mark));
    return LINRAIL_OK;
}

/* The host runs ahead of the device, and waits for it only to report progress now and then. */
static linrail_status run_slices(linrail_direct *plan) {
    lr_device *device = plan->choice.device;
    const lr_direct_kernels *kernels = lr_plan_kernels(plan);
    double started = 0;
    double reported = 0;
    kernels->begin(device, &plan->factors);
    for (int64_t index = 0; index < plan->schedule.slice_count; index++) {
        const lr_slice *slice = &plan->schedule.slices[index];
        if (slice->is_subtrees)
            kernels->factor_subtrees(device, &plan->factors, slice->first, slice->end);
        else
            kernels->factor_tiles(device, &plan->factors, slice->first, slice->end);
        started += slice->flops;
        if (started - reported >= lr_plan_slice_flops(plan) || lr_should_stop(plan->context)) {
            reported = started;
            LR_TRY(lr_synchronize(device));
            LR_TRY(lr_progress(plan->context, "factor", started / plan->tree.executed_flops));
        }
    }
    return LINRAIL_OK;
}

static linrail_status refuse_indefinite(linrail_direct *plan, int32_t failure_mark) {
    int32_t step = plan->tree.size - failure_mark;
    plan->result.failed_row = plan->tree.order[step] + plan->view.index_base;
    return LR_FAIL(
        plan->context, LINRAIL_NOT_POSITIVE_DEFINITE,
        "the matrix is not positive definite%s: the pivot of row %" PRId64 " is not positive",
        lr_is_single(plan->view.scalar) ? " in single precision" : "", plan->result.failed_row);
}

static linrail_status conclude(linrail_direct *plan) {
    lr_device *device = plan->choice.device;
    const lr_factors *factors = &plan->factors;
    lr_plan_vectors(plan)->sum_logs(device, factors->diagonal, factors->rows.scale,
                                    factors->rows.order, plan->tree.size,
                                    plan->findings->log_parts);
    lr_factor_findings findings;
    LR_TRY(lr_fetch(device, &findings, plan->findings, sizeof findings));
    LR_TRY(lr_progress(plan->context, "factor", 1));
    if (findings.failure_mark > 0)
        return refuse_indefinite(plan, findings.failure_mark);
    linrail_direct_result *result = &plan->result;
    result->log_determinant = 0;
    for (int part = 0; part < LR_PARTS; part++)
        result->log_determinant += 2 * findings.log_parts[part].sum;
    result->perturbed_pivots = 0;
    result->positive_eigenvalues = plan->tree.size;
    result->negative_eigenvalues = 0;
    result->zero_eigenvalues = 0;
    return LINRAIL_OK;
}

static linrail_status factor_values(linrail_direct *plan, lr_device *holder, const void *values) {
    LR_TRY(lr_progress(plan->context, "factor", 0));
    LR_TRY(lr_plan_take_storage(plan));
    load_values(plan, holder, values);
    if (holder != plan->choice.device && !holder->is_host)
        LR_TRY(lr_synchronize(holder));
    LR_TRY(check_values(plan));
    LR_TRY(run_slices(plan));
    return conclude(plan);
}

static linrail_status factor(linrail_direct *plan, const void *values, linrail_memory memory) {
    LR_TRY(lr_plan_enter(plan, LR_PLAN_ANALYZED));
    linrail_context *context = plan->context;
    lr_plan_rewind(plan, LR_PLAN_ANALYZED);
    LR_TRY(lr_check_range(context, "values", "memory", memory, LINRAIL_MEMORY_DEVICE));
    bool has_entries = plan->pattern.stored_entries > 0;
    if (!values && has_entries)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "values is NULL");
    lr_device *holder = NULL;
    LR_TRY(lr_device_holding(context, "values", has_entries ? values : NULL, memory, &holder));
    linrail_stage stage = lr_stage_begin(context, "factor", plan->choice.device->name);
    linrail_status status = factor_values(plan, holder, values);
    stage.flops = status == LINRAIL_OK ? plan->result.flops : 0;
    lr_stage_replace(context, &plan->ledger, stage);
    if (status == LINRAIL_OK && !plan->options.skip_condition)
        status = lr_estimate_condition(plan);
    if (status == LINRAIL_OK)
        plan->state = LR_PLAN_FACTORED;
    return status;
}

linrail_status linrail_direct_factor(linrail_direct *plan, const void *values,
                                     linrail_memory memory) {
    return lr_plan_leave(plan, factor(plan, values, memory));
}
