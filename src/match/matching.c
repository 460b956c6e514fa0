#include "match/matching.h"

#include "match/assignment.h"

static linrail_status solve(lr_assignment *problem, lr_matching *matching) {
    LR_TRY(lr_start_assignment(problem));
    LR_TRY(lr_complete_assignment(problem));
    matching->rank = problem->matched;
    if (problem->matched < problem->pattern.size)
        return LINRAIL_OK;
    LR_TRY(lr_center_duals(problem));
    lr_write_scales(problem, matching);
    lr_write_partners(problem, matching->partners);
    return LINRAIL_OK;
}

linrail_status lr_match(linrail_context *context, const lr_graph *pattern, const double *magnitudes,
                        bool is_symmetric, lr_matching *matching) {
    matching->rank = 0;
    if (pattern->size == 0)
        return LINRAIL_OK;
    lr_pool pool = {.context = context};
    lr_assignment problem;
    linrail_status status =
        lr_assignment_create(&pool, pattern, magnitudes, is_symmetric, &problem);
    if (status == LINRAIL_OK)
        status = solve(&problem, matching);
    lr_pool_release(&pool);
    return status;
}
