/* A plan's figures, as a struct and as a report. */
#include <string.h>

#include "direct/plan.h"

linrail_status linrail_direct_get_result(const linrail_direct *plan,
                                         linrail_direct_result *result) {
    bool is_done = plan && lr_export_struct(result, &plan->result, sizeof plan->result);
    return is_done ? LINRAIL_OK : LINRAIL_INVALID_INPUT;
}

/* Stores the figures and then the inertia's members, and returns how many the former are. */
static int32_t list_figures(linrail_direct *plan) {
    static const char *const methods[] = {[LINRAIL_METHOD_CHOLESKY] = "cholesky"};
    static const char *const orderings[] = {[LINRAIL_ORDERING_NATURAL] = "natural",
                                            [LINRAIL_ORDERING_GIVEN] = "given",
                                            [LINRAIL_ORDERING_AMD] = "amd",
                                            [LINRAIL_ORDERING_ND] = "nd"};
    const linrail_direct_result *result = &plan->result;
    const linrail_figure figures[] = {
        lr_text_figure("method", methods[result->method]),
        lr_text_figure("ordering", orderings[result->ordering]),
        lr_count_figure("factor_nonzeros", result->factor_nonzeros),
        lr_real_figure("flops", result->flops),
        lr_real_figure("executed_flops", result->executed_flops),
        lr_count_figure("predicted_bytes", result->predicted_bytes),
        lr_real_figure("backward_error", result->backward_error),
        lr_real_figure("condition_estimate", result->condition_estimate),
        lr_real_figure("log_determinant", result->log_determinant),
        lr_count_figure("refinement_steps", result->refinement_steps),
        lr_count_figure("perturbed_pivots", result->perturbed_pivots),
        lr_count_figure("failed_row", result->failed_row),
        {.name = "inertia"},
        lr_count_figure("positive", result->positive_eigenvalues),
        lr_count_figure("negative", result->negative_eigenvalues),
        lr_count_figure("zero", result->zero_eigenvalues),
    };
    _Static_assert(LR_COUNT(figures) <= LR_MAX_FIGURES, "the plan has room for its figures");
    memcpy(plan->figures, figures, sizeof figures);
    for (size_t figure = 0; figure < LR_COUNT(figures); figure++)
        plan->figure_list[figure] = &plan->figures[figure];
    int32_t count = LR_COUNT(figures) - LR_INERTIA_FIGURES;
    if (result->positive_eigenvalues >= 0) {
        linrail_figure *inertia = &plan->figures[count - 1];
        inertia->kind = LINRAIL_FIGURE_GROUP;
        inertia->members = &plan->figure_list[count];
        inertia->member_count = LR_INERTIA_FIGURES;
    }
    return count;
}

linrail_status linrail_direct_report(linrail_direct *plan, linrail_report *report) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    linrail_report ours = lr_ledger_report(plan->context, &plan->ledger);
    ours.status = (int32_t)plan->status;
    ours.message = plan->message;
    ours.figure_count = list_figures(plan);
    ours.figures = plan->figure_list;
    if (plan->choice.device) {
        ours.device = plan->choice.device->name;
        ours.device_reason = plan->choice.reason;
        ours.precision = lr_is_single(plan->view.scalar) ? "single" : "double";
    }
    return lr_export_struct(report, &ours, sizeof ours) ? LINRAIL_OK : LINRAIL_INVALID_INPUT;
}
