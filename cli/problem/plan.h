/* The calls of linrail/direct.h on host arrays, which each program makes in its own way. */
#ifndef CLI_PLAN_H
#define CLI_PLAN_H

#include <linrail/direct.h>

typedef struct direct_plan direct_plan;

linrail_status plan_create(linrail_context *context, const linrail_direct_options *options,
                           direct_plan **plan);
void plan_destroy(direct_plan *plan);
linrail_status plan_analyze(direct_plan *plan, const linrail_sparse *a);
linrail_status plan_factor(direct_plan *plan, const void *values);
linrail_status plan_solve(direct_plan *plan, linrail_operation operation, const linrail_dense *b,
                          const linrail_dense *x);
linrail_status plan_get_result(const direct_plan *plan, linrail_direct_result *result);
linrail_status plan_report(direct_plan *plan, linrail_report *report);

#endif
