/* Rank 0's side of the plan. It has all rows. */
#include "problem/plan.h"

#include "mpi/orders.h"
#include "process/arena.h"

struct direct_plan {
    linrail_mpi_direct *inner;
};

linrail_status plan_create(linrail_context *context, const linrail_direct_options *options,
                           direct_plan **plan) {
    *plan = arena_allocate(1, sizeof **plan);
    order_begin((order){.kind = ORDER_CREATE_PLAN, .plan_options = *options});
    return order_end(linrail_mpi_direct_create(context, MPI_COMM_WORLD, options, &(*plan)->inner));
}

void plan_destroy(direct_plan *plan) {
    order_begin((order){.kind = ORDER_DESTROY_PLAN});
    linrail_mpi_direct_destroy(plan->inner);
    order_end(LINRAIL_OK);
}

linrail_status plan_analyze(direct_plan *plan, const linrail_sparse *a) {
    order_begin((order){.kind = ORDER_ANALYZE});
    return order_end(linrail_mpi_direct_analyze(plan->inner, a, 0));
}

linrail_status plan_factor(direct_plan *plan, const void *values) {
    order_begin((order){.kind = ORDER_FACTOR});
    return order_end(linrail_mpi_direct_factor(plan->inner, values, LINRAIL_MEMORY_HOST));
}

linrail_status plan_solve(direct_plan *plan, linrail_operation operation, const linrail_dense *b,
                          const linrail_dense *x) {
    order_begin((order){.kind = ORDER_SOLVE, .operation = operation});
    return order_end(linrail_mpi_direct_solve(plan->inner, operation, b, x));
}

linrail_status plan_get_result(const direct_plan *plan, linrail_direct_result *result) {
    return linrail_mpi_direct_get_result(plan->inner, result);
}

linrail_status plan_report(direct_plan *plan, linrail_report *report) {
    return linrail_mpi_direct_report(plan->inner, report);
}
