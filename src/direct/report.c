/* A plan's figures, as a struct and as a report. */
#include "direct/plan.h"

const char *linrail_direct_method_name(linrail_direct_method method) {
    static const char *const names[] = {"auto", "cholesky", "ldl", "lu"};
    return (size_t)method < LR_COUNT(names) ? names[method] : NULL;
}

const char *linrail_pivoting_name(linrail_pivoting pivoting) {
    static const char *const names[] = {"auto", "static", "delayed"};
    return (size_t)pivoting < LR_COUNT(names) ? names[pivoting] : NULL;
}

const char *linrail_solve_route_name(linrail_solve_route route) {
    static const char *const names[] = {"in-place", "host", "streamed"};
    return (size_t)route < LR_COUNT(names) ? names[route] : NULL;
}

linrail_status linrail_direct_get_result(const linrail_direct *plan,
                                         linrail_direct_result *result) {
    return plan ? lr_give_struct(result, &plan->result, sizeof plan->result)
                : LINRAIL_INVALID_INPUT;
}

/* Null for the zero of an enumeration, which stands for no choice. */
static linrail_figure choice_figure(const char *name, int32_t choice, const char *text) {
    return lr_text_figure(name, choice == 0 ? NULL : text);
}

static const char *memory_name(const linrail_direct_result *result) {
    if (result->predicted_host_bytes < 0)
        return NULL;
    return result->predicted_host_bytes > 0 ? "hybrid" : "resident";
}

/* A group is null unless its first member is known. */
static linrail_figure group_figure(const char *name, lr_figure_group *group,
                                   const linrail_figure *members, int32_t count) {
    for (int32_t member = 0; member < count; member++) {
        group->members[member] = members[member];
        group->list[member] = &group->members[member];
    }
    bool is_known = members[0].kind != LINRAIL_FIGURE_NULL;
    return (linrail_figure){.name = name,
                            .kind = is_known ? LINRAIL_FIGURE_GROUP : LINRAIL_FIGURE_NULL,
                            .members = group->list,
                            .member_count = is_known ? count : 0};
}

linrail_status linrail_direct_report(linrail_direct *plan, linrail_report *report) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    const linrail_direct_result *result = &plan->result;
    const linrail_figure sign[] = {lr_real_figure("real", result->determinant_sign[0]),
                                   lr_real_figure("imaginary", result->determinant_sign[1])};
    const linrail_figure inertia[] = {lr_count_figure("positive", result->positive_eigenvalues),
                                      lr_count_figure("negative", result->negative_eigenvalues),
                                      lr_count_figure("zero", result->zero_eigenvalues)};
    const linrail_figure figures[] = {
        choice_figure("method", result->method, linrail_direct_method_name(result->method)),
        choice_figure("ordering", result->ordering, linrail_ordering_name(result->ordering)),
        choice_figure("pivoting", result->pivoting, linrail_pivoting_name(result->pivoting)),
        choice_figure("factor_precision", result->factor_precision,
                      linrail_precision_name(result->factor_precision)),
        lr_count_figure("factor_nonzeros", result->factor_nonzeros),
        lr_real_figure("flops", result->flops),
        lr_real_figure("executed_flops", result->executed_flops),
        lr_count_figure("predicted_bytes", result->predicted_bytes),
        lr_count_figure("predicted_host_bytes", result->predicted_host_bytes),
        lr_text_figure("memory", memory_name(result)),
        choice_figure("solve_route", result->solve_route,
                      linrail_solve_route_name(result->solve_route)),
        lr_real_figure("backward_error", result->backward_error),
        lr_real_figure("condition_estimate", result->condition_estimate),
        lr_real_figure("log_determinant", result->log_determinant),
        group_figure("determinant_sign", &plan->sign_figures, sign, LR_COUNT(sign)),
        lr_count_figure("refinement_steps", result->refinement_steps),
        lr_count_figure("gmres_iterations", result->gmres_iterations),
        lr_count_figure("matchings", result->matchings),
        lr_count_figure("structural_rank", result->structural_rank),
        lr_count_figure("perturbed_pivots", result->perturbed_pivots),
        lr_count_figure("delayed_pivots", result->delayed_pivots),
        lr_count_figure("failed_row", result->failed_row),
        group_figure("inertia", &plan->inertia_figures, inertia, LR_COUNT(inertia)),
    };
    _Static_assert(LR_COUNT(figures) <= LR_MAX_FIGURES, "the journal has room");
    return lr_journal_report(&plan->journal, plan->view.scalar, figures, LR_COUNT(figures), report);
}
