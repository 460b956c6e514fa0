/* Solving: the caller's right-hand sides travel to the plan's device and back in blocks. */
#include <inttypes.h>
#include <math.h>

#include "backend/staging.h"
#include "direct/operators.h"
#include "sparse/operands.h"
#include "sparse/view.h"

typedef struct solver {
    linrail_direct *plan;
    lr_operand b;
    lr_operand x;
    bool conjugates; /* A^T x = b is A^H conj(x) = conj(b) */
    lr_solve_space space;
    linrail_stage stage;
    lr_operators use;
    lr_summary b_columns[LR_MAX_SOLVE_WIDTH];
} solver;

static lr_buffer *transit_of(const solver *solve, const lr_operand *side) {
    return &solve->plan->transit[side == &solve->x];
}

static int64_t block_bytes(const solver *solve) {
    return (int64_t)solve->plan->size * solve->space.width *
           (int64_t)linrail_scalar_size(solve->plan->view.scalar);
}

/* Whether the operand is a block as it lies. */
static bool is_packed(const solver *solve, const lr_operand *side) {
    return solve->space.width == 1 && lr_row_stride(&side->view) == 1 && !solve->conjugates;
}

static bool needs_transit(const solver *solve, const lr_operand *side) {
    return side->holder != solve->plan->journal.choice.device && !is_packed(solve, side);
}

/* A full pass costs about as much as two lesser ones. It is given up where its memory is short. */
static int32_t choose_width(linrail_direct *plan, int64_t columns) {
    const lr_front_shape *shape = &lr_plan_kernels(plan)->shape;
    int32_t lesser = shape->lesser_solve_width;
    if (columns <= plan->needs.most_single_columns)
        return 1;
    int32_t width = (int32_t)lr_min(columns, shape->solve_width);
    if (lesser > 0 && width > 1)
        width = width > 2 * lesser ? shape->solve_width : lesser;
    if (plan->needs.most_solve_width > 0)
        width = (int32_t)lr_min(width, plan->needs.most_solve_width);
    while (width > 1 && !lr_plan_has_room_for(plan, width))
        width = lesser == 0 ? width / 2 : (width > lesser ? lesser : 1);
    return width;
}

static linrail_status take_workspace(solver *solve) {
    linrail_direct *plan = solve->plan;
    LR_TRY(lr_plan_solve_space(plan, choose_width(plan, solve->b.view.columns), &solve->space));
    const lr_operand *sides[] = {&solve->b, &solve->x};
    for (size_t side = 0; side < LR_COUNT(sides); side++)
        if (needs_transit(solve, sides[side]))
            LR_TRY(lr_buffer_reserve(transit_of(solve, sides[side]), sides[side]->holder,
                                     block_bytes(solve), "packing right-hand sides"));
    return LINRAIL_OK;
}

/* The move from the operand's columns at `first` to a packed block on its own device. */
static lr_move packing(const solver *solve, const lr_operand *side, int64_t first, void *block) {
    const linrail_dense *view = &side->view;
    int64_t offset = first * lr_column_stride(view) * (int64_t)linrail_scalar_size(view->scalar);
    void *packed = needs_transit(solve, side) ? transit_of(solve, side)->memory : block;
    return (lr_move){
        .rows = view->rows,
        .columns = (int32_t)lr_min(solve->space.width, view->columns - first),
        .conjugate = solve->conjugates,
        .to = {packed, solve->space.width, 1, NULL},
        .from = {(char *)view->values + offset, lr_row_stride(view), lr_column_stride(view), NULL},
    };
}

/* Brings a block of B to the device, and checks that it is finite. */
static linrail_status load_block(solver *solve, int64_t first) {
    linrail_direct *plan = solve->plan;
    lr_device *holder = solve->b.holder;
    lr_move move = packing(solve, &solve->b, first, solve->space.b);
    void *packed = move.from.values;
    if (!is_packed(solve, &solve->b)) {
        packed = move.to.values;
        if (move.columns < solve->space.width)
            holder->services->zero(holder, packed, (size_t)block_bytes(solve));
        holder->vector[plan->view.scalar]->move(holder, &move);
    }
    if (packed != solve->space.b)
        lr_copy(plan->journal.choice.device, solve->space.b, holder, packed, block_bytes(solve));
    LR_TRY(lr_summarize(&solve->use, solve->space.b, solve->b_columns));
    int64_t base = plan->view.index_base;
    for (int32_t column = 0; column < move.columns; column++)
        if (isinf(solve->b_columns[column].largest))
            return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                           "b is NaN or infinite in row %" PRId64 ", column %" PRId64,
                           solve->b_columns[column].largest_row + base, first + column + base);
    return LINRAIL_OK;
}

static linrail_status store_block(const solver *solve, int64_t first) {
    linrail_direct *plan = solve->plan;
    lr_device *holder = solve->x.holder;
    lr_move move = packing(solve, &solve->x, first, solve->space.x);
    lr_strided callers = move.from;
    move.from = move.to;
    move.to = callers;
    void *packed = is_packed(solve, &solve->x) ? callers.values : move.from.values;
    if (packed != solve->space.x)
        lr_copy(holder, packed, plan->journal.choice.device, solve->space.x, block_bytes(solve));
    if (!is_packed(solve, &solve->x))
        holder->vector[plan->view.scalar]->move(holder, &move);
    LR_TRY(lr_synchronize(plan->journal.choice.device));
    LR_TRY(lr_synchronize(solve->b.holder));
    return lr_synchronize(holder);
}

static linrail_status refine_block(solver *solve, double *error) {
    linrail_direct *plan = solve->plan;
    linrail_stage stage =
        lr_stage_begin(plan->context, "refine", plan->journal.choice.device->name);
    lr_operators use = solve->use;
    use.stage = &stage;
    linrail_status status = lr_refine(&use, solve->b_columns, error);
    lr_stage_add(plan->context, &plan->journal.ledger, stage);
    return status;
}

/* Refines the block, and factors again by a stronger route if that falls short. No route could meet
 * a tolerance far below the default. */
static linrail_status check_block(solver *solve, bool *has_refactored) {
    linrail_direct *plan = solve->plan;
    double error = 0;
    LR_TRY(refine_block(solve, &error));
    double reachable = fmax(lr_plan_tolerance(plan), lr_default_tolerance(plan->view.scalar));
    /* If factors of a finite condition give an overflow, their pivots are not to blame. */
    bool may_delay = isfinite(error) || !isfinite(plan->result.condition_estimate);
    if (error > reachable && !plan->options.skip_refinement)
        LR_TRY(lr_strengthen_route(plan, may_delay, has_refactored));
    if (*has_refactored)
        return lr_factor_resident(plan);
    plan->result.backward_error = fmax(plan->result.backward_error, error);
    return LINRAIL_OK;
}

/* The stage "solve" takes in the copies both ways, and pauses for the check. */
static linrail_status solve_block(solver *solve, int64_t first, bool *has_refactored) {
    linrail_direct *plan = solve->plan;
    linrail_context *context = plan->context;
    LR_TRY(load_block(solve, first));
    LR_TRY(lr_apply_inverse(&solve->use, LR_GIVEN_MATRIX, solve->space.b, NULL, solve->space.x));
    if (!plan->options.skip_check) {
        LR_TRY(lr_synchronize(plan->journal.choice.device));
        lr_stage_add(context, &plan->journal.ledger, solve->stage);
        linrail_status status = check_block(solve, has_refactored);
        solve->stage = lr_stage_begin(context, solve->stage.name, solve->stage.device);
        LR_TRY(status);
    }
    if (lr_should_stop(context))
        return lr_progress(context, "solve", 0);
    return *has_refactored ? take_workspace(solve) : store_block(solve, first);
}

static linrail_status solve_blocks(solver *solve) {
    int64_t columns = solve->b.view.columns;
    LR_TRY(take_workspace(solve));
    /* A bad later column must be found before X, which may be B, is written. */
    for (int64_t first = solve->space.width; first < columns; first += solve->space.width)
        LR_TRY(load_block(solve, first));
    for (int64_t first = 0; first < columns;) {
        bool has_refactored = false;
        LR_TRY(lr_progress(solve->plan->context, "solve", (double)first / (double)columns));
        LR_TRY(solve_block(solve, first, &has_refactored));
        first += has_refactored ? 0 : solve->space.width;
    }
    return LINRAIL_OK;
}

static linrail_status judge(linrail_direct *plan) {
    linrail_direct_result *result = &plan->result;
    result->refinement_steps = lr_max(result->refinement_steps, 0);
    if (plan->options.skip_check)
        return LINRAIL_OK;
    result->backward_error = fmax(result->backward_error, 0);
    if (result->backward_error <= lr_plan_tolerance(plan))
        return LINRAIL_OK;
    if (isinf(result->backward_error))
        return LR_FAIL(plan->context, LINRAIL_INACCURATE,
                       "the solution or its residual overflows %s; scale the system",
                       linrail_scalar_name(plan->view.scalar));
    return LR_FAIL(plan->context, LINRAIL_INACCURATE,
                   "the backward error is %.2e, above the %.2e allowed; %s", result->backward_error,
                   lr_plan_tolerance(plan),
                   plan->options.skip_refinement ? "turn refinement on, or allow more"
                                                 : "refinement could not lower it");
}

static linrail_status solve_system(linrail_direct *plan, linrail_operation operation,
                                   const linrail_dense *b, const linrail_dense *x) {
    LR_TRY(lr_plan_enter(plan, LR_PLAN_FACTORED));
    linrail_context *context = plan->context;
    lr_plan_rewind(plan, LR_PLAN_FACTORED);
    LR_TRY(lr_check_range(context, "solve", "operation", operation, LINRAIL_CONJUGATE_TRANSPOSE));
    solver solve = {
        .plan = plan,
        .use = {plan, &solve.space, operation != LINRAIL_PLAIN, &solve.stage},
        .conjugates = operation == LINRAIL_TRANSPOSE && lr_is_complex(plan->view.scalar),
    };
    LR_TRY(lr_import_operands(context, &plan->view, b, x, &solve.b, &solve.x));
    plan->result.gmres_iterations = 0;
    solve.stage = lr_stage_begin(context, "solve", plan->journal.choice.device->name);
    bool is_empty = solve.b.view.rows == 0 || solve.b.view.columns == 0;
    linrail_status status = is_empty ? LINRAIL_OK : solve_blocks(&solve);
    lr_stage_add(context, &plan->journal.ledger, solve.stage);
    return status == LINRAIL_OK ? judge(plan) : status;
}

linrail_status linrail_direct_solve(linrail_direct *plan, linrail_operation operation,
                                    const linrail_dense *b, const linrail_dense *x) {
    return LR_PLAN_CALL(plan, solve_system(plan, operation, b, x));
}
