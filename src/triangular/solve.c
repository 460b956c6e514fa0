/* Triangular solves, a few columns at a time. Columns that lie on the plan's device are read and
 * written where they are. */
#include "sparse/operands.h"
#include "triangular/plan.h"

typedef struct solver {
    linrail_triangular *plan;
    linrail_operation operation;
    lr_operand b;
    lr_operand x;
    int64_t width;
    lr_strided ferried; /* for a B or X that lies on the other device */
} solver;

int64_t lr_triangular_work_bytes(const linrail_triangular *plan, int64_t width, bool ferries) {
    int64_t values = (1 + ferries) * plan->view.rows * width + 1;
    return values * (int64_t)linrail_scalar_size(plan->view.scalar);
}

/* Fewer columns share a pass where memory is short. */
static linrail_status take_work(solver *solve) {
    linrail_triangular *plan = solve->plan;
    lr_device *device = plan->journal.choice.device;
    bool ferries = solve->b.holder != device || solve->x.holder != device;
    int64_t room = plan->work.bytes + lr_account_room(lr_device_account(device));
    solve->width =
        lr_min(solve->b.view.columns, device->is_host ? device->units : LR_TRIANGULAR_COLUMNS);
    while (solve->width > 1 && lr_triangular_work_bytes(plan, solve->width, ferries) > room)
        solve->width /= 2;
    LR_TRY(lr_buffer_reserve(&plan->work, device,
                             lr_triangular_work_bytes(plan, solve->width, ferries),
                             "the right-hand sides"));
    char *ferried = plan->work.memory + lr_triangular_work_bytes(plan, solve->width, false);
    solve->ferried = (lr_strided){ferried, 1, plan->view.rows, NULL};
    return LINRAIL_OK;
}

static linrail_status ferry(solver *solve, const lr_operand *side, int64_t first, int64_t width) {
    linrail_triangular *plan = solve->plan;
    lr_device *device = plan->journal.choice.device;
    int64_t bytes = plan->view.rows * (int64_t)linrail_scalar_size(plan->view.scalar);
    for (int64_t column = 0; column < width && side->holder != device; column++) {
        char *own = (char *)solve->ferried.values + column * bytes;
        LR_TRY(side == &solve->b
                   ? lr_load_column(side, first + column, device, own, &plan->transit)
                   : lr_store_column(side, first + column, device, own, &plan->transit));
    }
    return LINRAIL_OK;
}

static linrail_status solve_columns(solver *solve) {
    linrail_triangular *plan = solve->plan;
    lr_device *device = plan->journal.choice.device;
    int64_t columns = solve->b.view.columns;
    if (columns == 0 || plan->view.rows == 0)
        return LINRAIL_OK;
    LR_TRY(take_work(solve));
    for (int64_t first = 0; first < columns; first += solve->width) {
        lr_substitution job = {
            .b = solve->b.holder == device ? lr_columns_from(&solve->b, first) : solve->ferried,
            .x = solve->x.holder == device ? lr_columns_from(&solve->x, first) : solve->ferried,
            .width = (int32_t)lr_min(solve->width, columns - first),
            .conjugates = solve->operation == LINRAIL_CONJUGATE_TRANSPOSE,
            .solved = plan->work.memory};
        LR_TRY(lr_progress(plan->context, "solve", (double)first / (double)columns));
        LR_TRY(ferry(solve, &solve->b, first, job.width));
        lr_triangular_kernels_of(plan)->solve(
            device, &plan->sweeps[solve->operation != LINRAIL_PLAIN], &job);
        LR_TRY(ferry(solve, &solve->x, first, job.width));
    }
    return LINRAIL_OK;
}

/* Its stage gets its time from the device's timer, once the plan is waited for. */
static linrail_status solve_later(solver *solve, linrail_stage stage) {
    linrail_triangular *plan = solve->plan;
    lr_device *device = plan->journal.choice.device;
    device->services->press_timer(device, plan->timer, false);
    LR_TRY(solve_columns(solve));
    device->services->press_timer(device, plan->timer, true);
    plan->awaited = stage;
    return LINRAIL_OK;
}

static linrail_status solve_system(linrail_triangular *plan, linrail_operation operation,
                                   const linrail_dense *b, const linrail_dense *x) {
    LR_TRY(lr_journal_enter(&plan->journal));
    linrail_context *context = plan->context;
    lr_device *device = plan->journal.choice.device;
    if (!plan->has_values)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the plan needs values first, from linrail_triangular_analyze or "
                       "linrail_triangular_set_values");
    solver solve = {.plan = plan, .operation = operation};
    LR_TRY(lr_check_range(context, "solve", "operation", operation, LINRAIL_CONJUGATE_TRANSPOSE));
    LR_TRY(lr_import_operands(context, &plan->view, b, x, &solve.b, &solve.x));
    linrail_stage stage = lr_stage_begin(context, "solve", device->name);
    double products = (double)(2 * plan->sweeps[0].terms.entries + plan->view.rows);
    stage.flops = lr_flop_weight(plan->view.scalar) * products * (double)solve.b.view.columns;
    plan->awaited.name = NULL;
    if (plan->timer && solve.b.holder == device && solve.x.holder == device)
        return solve_later(&solve, stage);
    LR_TRY(solve_columns(&solve));
    LR_TRY(lr_synchronize(device));
    lr_stage_replace(context, &plan->journal.ledger, stage);
    return LINRAIL_OK;
}

linrail_status linrail_triangular_solve(linrail_triangular *plan, linrail_operation operation,
                                        const linrail_dense *b, const linrail_dense *x) {
    return LR_PLAN_CALL(plan, solve_system(plan, operation, b, x));
}

static linrail_status await_solves(linrail_triangular *plan) {
    LR_TRY(lr_journal_enter(&plan->journal));
    lr_device *device = plan->journal.choice.device;
    linrail_stage stage = plan->awaited;
    plan->awaited.name = NULL;
    LR_TRY(device ? lr_synchronize(device) : LINRAIL_OK);
    if (!device || !stage.name)
        return LINRAIL_OK;
    stage.seconds = device->services->timer_seconds(device, plan->timer);
    stage.bytes_to_device = 0;
    stage.bytes_to_host = 0;
    lr_stage_enter(&plan->journal.ledger, stage);
    return LINRAIL_OK;
}

linrail_status linrail_triangular_wait(linrail_triangular *plan) {
    return LR_PLAN_CALL(plan, await_solves(plan));
}
