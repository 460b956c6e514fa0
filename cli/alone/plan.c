/* One process's plan is the library's own. */
#include "problem/plan.h"

#include "process/arena.h"

struct direct_plan {
    linrail_direct *inner;
};

linrail_status plan_create(linrail_context *context, const linrail_direct_options *options,
                           direct_plan **plan) {
    *plan = arena_allocate(1, sizeof **plan);
    return linrail_direct_create(context, options, &(*plan)->inner);
}

void plan_destroy(direct_plan *plan) {
    linrail_direct_destroy(plan->inner);
}

linrail_status plan_analyze(direct_plan *plan, const linrail_sparse *a) {
    return linrail_direct_analyze(plan->inner, a);
}

linrail_status plan_factor(direct_plan *plan, const void *values) {
    return linrail_direct_factor(plan->inner, values, LINRAIL_MEMORY_HOST);
}

linrail_status plan_solve(direct_plan *plan, linrail_operation operation, const linrail_dense *b,
                          const linrail_dense *x) {
    return linrail_direct_solve(plan->inner, operation, b, x);
}

linrail_status plan_get_result(const direct_plan *plan, linrail_direct_result *result) {
    return linrail_direct_get_result(plan->inner, result);
}

linrail_status plan_report(direct_plan *plan, linrail_report *report) {
    return linrail_direct_report(plan->inner, report);
}
