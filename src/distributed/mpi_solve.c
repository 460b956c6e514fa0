/* Solving: the ranks' rows of B go to rank 0 in row-major order, and those of X come back so. */
#include <inttypes.h>

#include "backend/staging.h"
#include "distributed/mpi_plan.h"
#include "sparse/operands.h"

typedef struct solver {
    linrail_mpi_direct *plan;
    linrail_operation operation;
    int64_t columns;
    lr_operand b;
    lr_operand x;
    lr_spread_array rows;
} solver;

static linrail_status check_no_rows(linrail_context *context, const char *name,
                                    const linrail_dense *theirs) {
    linrail_dense view;
    LR_TRY(lr_import_struct(context, name, theirs, &view, sizeof view));
    if (view.rows == 0)
        return LINRAIL_OK;
    return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                   "%s has %" PRId64 " rows, but this rank has none of the matrix", name,
                   view.rows);
}

static linrail_status import_operands(solver *solve, const linrail_dense *b,
                                      const linrail_dense *x) {
    const linrail_mpi_direct *plan = solve->plan;
    linrail_context *context = plan->team.context;
    LR_TRY(lr_check_state(plan));
    if (plan->is_on_root && lr_is_root(plan))
        return LINRAIL_OK; /* its plan checks them */
    linrail_sparse block = {.rows = lr_own_block(plan)->rows, .scalar = plan->whole.scalar};
    if (block.rows == 0) {
        LR_TRY(check_no_rows(context, "b", b));
        return check_no_rows(context, "x", x);
    }
    LR_TRY(lr_import_operands(context, &block, b, x, &solve->b, &solve->x));
    solve->columns = solve->b.view.columns;
    return LINRAIL_OK;
}

/* Moves an operand to or from packed rows on its own device. */
static void repack(const lr_operand *side, char *packed, bool is_packing) {
    const linrail_dense *view = &side->view;
    int64_t size = (int64_t)linrail_scalar_size(view->scalar);
    for (int64_t first = 0; first < view->columns; first += LR_MAX_SOLVE_WIDTH) {
        lr_strided callers = lr_columns_from(side, first);
        lr_strided ours = {packed + first * size, view->columns, 1, NULL};
        lr_move move = {.rows = view->rows,
                        .columns = (int32_t)lr_min(LR_MAX_SOLVE_WIDTH, view->columns - first),
                        .to = is_packing ? ours : callers,
                        .from = is_packing ? callers : ours};
        side->holder->vector[view->scalar]->move(side->holder, &move);
    }
}

static linrail_status take_room(solver *solve) {
    linrail_mpi_direct *plan = solve->plan;
    int64_t rows = lr_is_root(plan) ? plan->whole.rows : lr_own_block(plan)->rows;
    int64_t bytes = 0;
    solve->rows.size = solve->columns * (int64_t)linrail_scalar_size(plan->whole.scalar);
    if (__builtin_mul_overflow(rows, solve->rows.size, &bytes))
        bytes = INT64_MAX / 2;
    LR_TRY(lr_buffer_reserve(&plan->vectors, lr_cpu(plan->team.context), bytes,
                             "gathering right-hand sides"));
    solve->rows.whole = plan->vectors.memory;
    solve->rows.part = plan->vectors.memory;
    const lr_operand *sides[] = {&solve->b, &solve->x};
    for (size_t side = 0; side < LR_COUNT(sides); side++)
        if (sides[side]->holder && !sides[side]->holder->is_host)
            LR_TRY(lr_buffer_reserve(&plan->packed_on_gpu, sides[side]->holder,
                                     lr_own_bytes(plan, &solve->rows), "packing right-hand sides"));
    return LINRAIL_OK;
}

static linrail_status load_b(solver *solve) {
    linrail_mpi_direct *plan = solve->plan;
    LR_TRY(take_room(solve));
    lr_device *holder = solve->b.holder;
    int64_t bytes = lr_own_bytes(plan, &solve->rows);
    if (!holder || bytes == 0)
        return LINRAIL_OK;
    char *part = lr_own_part(plan, &solve->rows);
    char *packed = holder->is_host ? part : plan->packed_on_gpu.memory;
    repack(&solve->b, packed, true);
    return holder->is_host ? LINRAIL_OK : lr_fetch(holder, part, packed, bytes);
}

static linrail_status store_x(const solver *solve) {
    linrail_mpi_direct *plan = solve->plan;
    lr_device *holder = solve->x.holder;
    int64_t bytes = lr_own_bytes(plan, &solve->rows);
    if (!holder || bytes == 0)
        return LINRAIL_OK;
    char *part = lr_own_part(plan, &solve->rows);
    char *packed = holder->is_host ? part : plan->packed_on_gpu.memory;
    if (!holder->is_host)
        lr_copy(holder, packed, lr_cpu(plan->team.context), part, bytes);
    repack(&solve->x, packed, false);
    return lr_synchronize(holder);
}

static linrail_status solve_on_root(const solver *solve) {
    linrail_dense whole = {.struct_size = sizeof whole,
                           .rows = solve->plan->whole.rows,
                           .columns = solve->columns,
                           .values = solve->rows.whole,
                           .scalar = solve->plan->whole.scalar,
                           .layout = LINRAIL_ROW_MAJOR};
    return linrail_direct_solve(solve->plan->direct, solve->operation, &whole, &whole);
}

/* An inaccurate solution is delivered too, and keeps its status. */
static linrail_status solve_blocks(solver *solve) {
    linrail_mpi_direct *plan = solve->plan;
    for (int rank = 0; rank < plan->team.size; rank++)
        solve->columns = lr_max(solve->columns, plan->requests[rank].columns);
    linrail_stage begun = lr_begin_transit(plan);
    LR_TRY(lr_team_agree(&plan->team, load_b(solve)));
    lr_gather_parts(plan, &solve->rows);
    lr_end_transit(plan, begun);
    linrail_status status =
        lr_join_root(plan, lr_is_root(plan) ? solve_on_root(solve) : LINRAIL_OK);
    if (status != LINRAIL_OK && status != LINRAIL_INACCURATE)
        return status;
    begun = lr_begin_transit(plan);
    lr_scatter_parts(plan, &solve->rows);
    linrail_status stored = store_x(solve);
    status = lr_team_agree(&plan->team, stored == LINRAIL_OK ? status : stored);
    lr_end_transit(plan, begun);
    return status;
}

linrail_status linrail_mpi_direct_solve(linrail_mpi_direct *plan, linrail_operation operation,
                                        const linrail_dense *b, const linrail_dense *x) {
    LR_TRY(lr_begin_call(plan, LR_CALL_SOLVE));
    solver solve = {.plan = plan, .operation = operation, .columns = -1};
    linrail_status status = import_operands(&solve, b, x);
    lr_call_request request = {.operation = (int32_t)operation, .columns = solve.columns};
    status = lr_agree_on_request(plan, request, status);
    if (lr_is_root(plan) && plan->direct->state == LR_PLAN_FACTORED)
        lr_plan_rewind(plan->direct, LR_PLAN_FACTORED);
    if (status != LINRAIL_OK)
        return lr_end_call(plan, status);
    if (!plan->is_on_root)
        return lr_end_call(plan, solve_blocks(&solve));
    if (lr_is_root(plan))
        status = linrail_direct_solve(plan->direct, operation, b, x);
    return lr_end_call(plan, lr_join_root(plan, status));
}
