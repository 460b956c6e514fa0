/* The fronts' memory on the plan's device. One routine both measures it and fills it, so the
 * prediction is exact, and the GPU is asked for it in one piece. */
#include "direct/operators.h"

static lr_solve_space lay_out_solve(const linrail_direct *plan, lr_arena *arena, int32_t width) {
    size_t value_size = linrail_scalar_size(plan->view.scalar);
    size_t factor_size = linrail_scalar_size(lr_factor_scalar(plan));
    int64_t block = (int64_t)plan->size * width;
    int64_t update_rows = plan->needs.update_vector_rows;
    lr_solve_space space = {.width = width};
    space.b = lr_arena_take(arena, block, value_size);
    space.x = lr_arena_take(arena, block, value_size);
    space.candidate = lr_arena_take(arena, block, value_size);
    space.residual = lr_arena_take(arena, block, value_size);
    space.work = lr_arena_take(arena, block, value_size);
    space.narrow_work = lr_arena_take(arena, plan->route.is_narrow ? block : 0, factor_size);
    space.update_vectors = lr_arena_take(arena, update_rows * width, factor_size);
    space.summaries = LR_TAKE(arena, lr_summary, (int64_t)LR_PARTS * width);
    return space;
}

static void lay_out_sides(linrail_direct *plan, lr_arena *arena) {
    lr_factors *factors = &plan->factors;
    factors->rows.order = LR_SHARE(arena, plan->tree.order, plan->size);
    factors->rows.step = LR_SHARE(arena, plan->tree.step, plan->size);
    factors->rows.scale = plan->resident.scaling.rows;
    factors->columns = factors->rows;
    if (plan->route.kind == LR_LU)
        factors->columns.scale = plan->resident.scaling.columns;
    if (lr_moves_columns(plan)) {
        factors->columns.order = LR_SHARE(arena, plan->columns.order, plan->size);
        factors->columns.step = LR_SHARE(arena, plan->columns.step, plan->size);
    }
}

static void lay_out_pivots(linrail_direct *plan, lr_arena *arena) {
    lr_factors *factors = &plan->factors;
    factors->diagonal = LR_TAKE(arena, double, plan->size);
    factors->half_turns =
        plan->route.kind == LR_CHOLESKY ? NULL : LR_TAKE(arena, double, plan->size);
    plan->findings = LR_TAKE(arena, lr_factor_findings, 1);
    if (plan->findings) {
        factors->failure_mark = &plan->findings->failure_mark;
        factors->perturbed_count = &plan->findings->perturbed_count;
    }
}

/* A pivot this small would cost more digits, by the growth that it causes, than raising it does. */
static void set_pivot_limits(lr_factors *factors, linrail_scalar scalar) {
    factors->tiny_pivot = pow(lr_epsilon(scalar), 0.75);
    factors->raised_pivot = sqrt(lr_epsilon(scalar));
}

static int64_t lay_out(linrail_direct *plan, char *memory) {
    lr_arena arena = {.device = plan->journal.choice.device, .memory = memory};
    plan->factors = (lr_factors){.kind = (int32_t)plan->route.kind,
                                 .values_are_wide = plan->route.is_narrow,
                                 .matrix = plan->resident.matrix,
                                 .end_step = plan->size};
    set_pivot_limits(&plan->factors, lr_factor_scalar(plan));
    lay_out_sides(plan, &arena);
    if (!plan->route.is_delayed) {
        lay_out_pivots(plan, &arena);
        plan->engine->lay_out(plan, &arena);
    }
    plan->single = lay_out_solve(plan, &arena, 1);
    return arena.bytes;
}

int64_t lr_plan_device_bytes(linrail_direct *plan) {
    return lr_resident_bytes(&plan->resident, plan->view.value_memory) + lay_out(plan, NULL) +
           plan->needs.other_device_bytes;
}

static int64_t matrix_bytes_held(const linrail_direct *plan) {
    return plan->resident.storage.bytes + plan->resident.incoming.bytes;
}

int64_t lr_plan_room(const linrail_direct *plan) {
    return lr_account_room(lr_device_account(plan->journal.choice.device)) +
           matrix_bytes_held(plan);
}

bool lr_plan_could_fit(const linrail_direct *plan) {
    return plan->result.predicted_bytes <= lr_device_account(plan->journal.choice.device)->limit &&
           plan->needs.host_bytes <= plan->context->host_memory.limit;
}

linrail_status lr_plan_check_room(linrail_direct *plan) {
    linrail_context *context = plan->context;
    LR_TRY(lr_account_check(context, lr_device_account(plan->journal.choice.device),
                            plan->result.predicted_bytes - matrix_bytes_held(plan),
                            "the factorization"));
    return lr_account_check(context, &context->host_memory, plan->needs.host_bytes,
                            "a factorization too large for the GPU");
}

linrail_status lr_plan_take_storage(linrail_direct *plan) {
    if (plan->storage.memory)
        return LINRAIL_OK;
    lr_device *device = plan->journal.choice.device;
    if (!lr_plan_could_fit(plan) || plan->needs.host_bytes > 0)
        LR_TRY(lr_plan_check_room(plan));
    LR_TRY(lr_buffer_reserve(&plan->storage, device, lay_out(plan, NULL), "the factorization"));
    lay_out(plan, plan->storage.memory);
    linrail_status status = plan->route.is_delayed ? LINRAIL_OK : plan->engine->start(plan);
    if (status != LINRAIL_OK)
        lr_buffer_release(&plan->storage);
    return status;
}

static int64_t solve_bytes(const linrail_direct *plan, int32_t width) {
    lr_arena arena = {.device = plan->journal.choice.device};
    lay_out_solve(plan, &arena, width);
    return arena.bytes;
}

int64_t lr_plan_spare_for_gmres(const linrail_direct *plan, int64_t room) {
    bool may_take = !lr_is_always_stable(plan) && !plan->krylov_storage.memory;
    return may_take && lr_gmres_bytes(plan) <= room ? lr_gmres_bytes(plan) : 0;
}

bool lr_plan_has_room_for(const linrail_direct *plan, int32_t width) {
    int64_t room = lr_account_room(lr_device_account(plan->journal.choice.device));
    if (plan->result.perturbed_pivots > 0 || plan->route.is_narrow)
        room -= lr_plan_spare_for_gmres(plan, room);
    return solve_bytes(plan, width) - plan->wide_storage.bytes <= room;
}

linrail_status lr_plan_solve_space(linrail_direct *plan, int32_t width, lr_solve_space *space) {
    *space = plan->single;
    if (width == 1)
        return LINRAIL_OK;
    lr_device *device = plan->journal.choice.device;
    LR_TRY(lr_buffer_reserve(&plan->wide_storage, device, solve_bytes(plan, width),
                             "solving for several right-hand sides"));
    *space = lay_out_solve(plan, &(lr_arena){device, plan->wide_storage.memory, 0}, width);
    return LINRAIL_OK;
}
