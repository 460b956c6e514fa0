/* Triangular solves, one column at a time. A column that lies on the plan's device is read and
 * written where it is. */
#include "backend/staging.h"
#include "sparse/operands.h"
#include "sparse/view.h"
#include "triangular/plan.h"

static lr_strided column_of(const lr_operand *side, int64_t column) {
    const linrail_dense *view = &side->view;
    int64_t offset = column * lr_column_stride(view) * (int64_t)linrail_scalar_size(view->scalar);
    return (lr_strided){(char *)view->values + offset, lr_row_stride(view), 0, NULL};
}

/* Copies a column between the caller's device and the plan's, packing it on the caller's if need
 * be. */
static linrail_status ferry(linrail_triangular *plan, const lr_operand *side, int64_t column,
                            bool is_inbound) {
    lr_device *device = plan->choice.device;
    lr_device *holder = side->holder;
    int64_t bytes = plan->view.rows * (int64_t)linrail_scalar_size(plan->view.scalar);
    lr_strided callers = column_of(side, column);
    lr_strided packed = callers;
    bool has_gaps = callers.row_stride != 1;
    if (has_gaps) {
        LR_TRY(lr_buffer_reserve(&plan->transit, holder, bytes, "packing a column"));
        packed = (lr_strided){plan->transit.memory, 1, 0, NULL};
    }
    lr_move move = {.rows = plan->view.rows,
                    .columns = 1,
                    .to = is_inbound ? packed : callers,
                    .from = is_inbound ? callers : packed};
    if (!is_inbound)
        lr_copy(holder, packed.values, device, plan->column, bytes);
    if (has_gaps)
        holder->vector[plan->view.scalar]->move(holder, &move);
    if (is_inbound)
        lr_copy(device, plan->column, holder, packed.values, bytes);
    return lr_synchronize(holder);
}

static linrail_status solve_columns(linrail_triangular *plan, linrail_operation operation,
                                    const lr_operand *b, const lr_operand *x) {
    lr_device *device = plan->choice.device;
    const lr_sweep *sweep = &plan->sweeps[operation != LINRAIL_PLAIN];
    lr_strided own = {plan->column, 1, 0, NULL};
    for (int64_t column = 0; column < b->view.columns && sweep->size > 0; column++) {
        LR_TRY(lr_progress(plan->context, "solve", (double)column / (double)b->view.columns));
        if (b->holder != device)
            LR_TRY(ferry(plan, b, column, true));
        lr_triangular_kernels_of(plan)->solve(
            device, sweep, operation == LINRAIL_CONJUGATE_TRANSPOSE,
            b->holder == device ? column_of(b, column) : own,
            x->holder == device ? column_of(x, column) : own, plan->work);
        if (x->holder != device)
            LR_TRY(ferry(plan, x, column, false));
    }
    return LINRAIL_OK;
}

static linrail_status solve(linrail_triangular *plan, linrail_operation operation,
                            const linrail_dense *given_b, const linrail_dense *given_x) {
    LR_TRY(lr_triangular_enter(plan));
    linrail_context *context = plan->context;
    lr_device *device = plan->choice.device;
    if (!plan->has_values)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the plan needs values first, from linrail_triangular_analyze or "
                       "linrail_triangular_set_values");
    lr_operand b;
    lr_operand x;
    LR_TRY(lr_check_range(context, "solve", "operation", operation, LINRAIL_CONJUGATE_TRANSPOSE));
    LR_TRY(lr_import_operands(context, &plan->view, given_b, given_x, &b, &x));
    if (plan->options.asynchronous && !device->is_host && b.holder == device && x.holder == device)
        return solve_columns(plan, operation, &b, &x);
    linrail_stage stage = lr_stage_begin(context, "solve", device->name);
    LR_TRY(solve_columns(plan, operation, &b, &x));
    LR_TRY(lr_synchronize(device));
    double products = (double)(2 * plan->sweeps[0].term_count + plan->view.rows);
    stage.flops = lr_flop_weight(plan->view.scalar) * products * (double)b.view.columns;
    lr_stage_replace(context, &plan->ledger, stage);
    return LINRAIL_OK;
}

linrail_status linrail_triangular_solve(linrail_triangular *plan, linrail_operation operation,
                                        const linrail_dense *b, const linrail_dense *x) {
    return lr_triangular_leave(plan, solve(plan, operation, b, x));
}
