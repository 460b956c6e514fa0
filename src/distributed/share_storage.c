/* A share's memory on its device. One routine both measures it and fills it. */
#include "distributed/share.h"

static const char PURPOSE[] = "this rank's share of the factorization";

static lr_side lay_out_side(const lr_share *share, lr_arena *arena, const lr_side *side) {
    lr_side shared = {0};
    shared.order = LR_SHARE(arena, side->order, share->brief.size);
    shared.step = LR_SHARE(arena, side->step, share->brief.size);
    return shared;
}

/* What rank 0 finds in its plan. */
static lr_factors lay_out_matrix(const lr_share *share, lr_arena *arena) {
    const lr_brief *brief = &share->brief;
    lr_factors factors = {.kind = brief->kind,
                          .values_are_wide = brief->value_scalar != brief->scalar,
                          .matrix = share->matrix,
                          .end_step = brief->size,
                          .tiny_pivot = brief->tiny_pivot,
                          .raised_pivot = brief->raised_pivot};
    lr_graph *pattern = &factors.matrix.pattern;
    pattern->starts = LR_SHARE(arena, pattern->starts, (int64_t)brief->size + 1);
    pattern->neighbors = LR_SHARE(arena, pattern->neighbors, factors.matrix.entries);
    factors.matrix.values =
        lr_arena_take(arena, factors.matrix.entries, linrail_scalar_size(brief->value_scalar));
    factors.rows = lay_out_side(share, arena, &share->rows);
    factors.columns =
        brief->moves_columns ? lay_out_side(share, arena, &share->columns) : factors.rows;
    factors.rows.scale = LR_TAKE(arena, double, lr_scale_count(share));
    if (factors.rows.scale)
        factors.columns.scale = factors.rows.scale + lr_scale_count(share) - brief->size;
    factors.diagonal = LR_TAKE(arena, double, brief->size);
    if (brief->kind != LR_CHOLESKY)
        factors.half_turns = LR_TAKE(arena, double, brief->size);
    factors.failure_mark = LR_TAKE(arena, int32_t, 1);
    factors.perturbed_count = LR_TAKE(arena, int32_t, 1);
    return factors;
}

static void lay_out_pieces(lr_share *share, lr_arena *arena) {
    lr_factors *factors = &share->factors;
    lr_share_tree(&share->tree, arena, factors);
    lr_share_schedule(&share->schedule, arena, factors);
    /* The updates and the steps' data belong to the zone. */
    factors->update_entries = 0;
    lr_lay_out_fronts(&share->kernels->shape, share->brief.scalar, share->schedule.link_count, 0,
                      arena, factors);
    factors->update_entries = share->schedule.update_entries;
}

static void lay_out_bands(lr_share *share, lr_arena *arena) {
    const lr_mapping *mapping = &share->mapping;
    lr_factors *factors = &share->band_factors;
    *factors = share->factors;
    factors->update_rows = LR_SHARE(arena, share->node_rows, mapping->sizes.node_rows);
    factors->positions = LR_SHARE(arena, share->node_positions, mapping->sizes.node_rows);
    factors->counter_count = 0;
    for (int32_t node = 0; node < mapping->sizes.nodes; node++)
        factors->counter_count =
            lr_max(factors->counter_count,
                   lr_band_counters(&mapping->nodes[node].front, mapping->sizes.tile));
    factors->counters = LR_TAKE(arena, int32_t, factors->counter_count);
}

/* Bytes on the device, and those among them that messages touch. */
typedef struct footprint {
    int64_t bytes;
    int64_t zone_bytes;
} footprint;

static footprint lay_out(lr_share *share, char *memory) {
    lr_arena arena = {.device = share->device, .memory = memory};
    int64_t step_bytes = share->brief.size * share->kernels->shape.step_bytes;
    void *heap = LR_TAKE(&arena, char, share->heap_bytes);
    void *step_data = LR_TAKE(&arena, char, step_bytes);
    int64_t zone_bytes = arena.bytes;
    share->factors = share->plan ? share->plan->factors : lay_out_matrix(share, &arena);
    lay_out_pieces(share, &arena);
    share->factors.updates = heap;
    share->factors.step_data = step_data;
    lay_out_bands(share, &arena);
    return (footprint){arena.bytes, zone_bytes};
}

static footprint measure(const lr_share *share) {
    lr_share measured = *share;
    return lay_out(&measured, NULL);
}

/* x follows the zone. */
static footprint measure_solve(const lr_share *share, int32_t width) {
    lr_arena arena = {.device = share->device};
    lr_arena_take(&arena, share->vector_rows * width, (size_t)lr_entry_bytes(share));
    int64_t zone_bytes = arena.bytes;
    if (!share->plan)
        lr_arena_take(&arena, (int64_t)share->brief.size * width, (size_t)lr_entry_bytes(share));
    return (footprint){arena.bytes, zone_bytes};
}

static int64_t value_bytes(const lr_share *share) {
    return share->matrix.entries * (int64_t)linrail_scalar_size(share->brief.value_scalar);
}

static int64_t scale_bytes(const lr_share *share) {
    return lr_scale_count(share) * (int64_t)sizeof(double);
}

int64_t lr_share_bytes(const lr_share *share) {
    return measure(share).bytes + measure_solve(share, 1).bytes;
}

static linrail_status take_zone(const lr_share *share, footprint size, const char *purpose,
                                lr_buffer *storage, lr_buffer *mirror, lr_zone *zone) {
    LR_TRY(lr_buffer_reserve(storage, share->device, size.bytes, purpose));
    if (share->is_mirrored)
        LR_TRY(lr_buffer_reserve(mirror, lr_cpu(share->team->context), size.zone_bytes,
                                 "passing the GPU's messages"));
    *zone = (lr_zone){share->device, storage->memory, mirror->memory};
    return LINRAIL_OK;
}

static linrail_status take_solve_storage(lr_share *share, int32_t width) {
    footprint size = measure_solve(share, width);
    LR_TRY(take_zone(share, size, "this rank's share of the solve", &share->solve_storage,
                     &share->solve_mirror, &share->solve_zone));
    share->x = share->solve_storage.memory + size.zone_bytes;
    share->device->services->zero(share->device, share->x, (size_t)(size.bytes - size.zone_bytes));
    return LINRAIL_OK;
}

linrail_status lr_widen_solves(lr_share *share, int32_t width) {
    if (width <= share->solve_width)
        return LINRAIL_OK;
    share->solve_width = 0;
    LR_TRY(lr_team_agree(share->team, take_solve_storage(share, width)));
    share->solve_width = width;
    return LINRAIL_OK;
}

static linrail_status take_storage(lr_share *share) {
    linrail_context *context = share->team->context;
    lr_device *device = share->device;
    LR_TRY(lr_account_check(context, lr_device_account(device), lr_share_bytes(share), PURPOSE));
    LR_TRY(
        take_zone(share, measure(share), PURPOSE, &share->storage, &share->mirror, &share->zone));
    if (!device->is_host) {
        LR_TRY(
            lr_buffer_reserve(&share->host_values, lr_cpu(context), value_bytes(share), PURPOSE));
        LR_TRY(
            lr_buffer_reserve(&share->host_scales, lr_cpu(context), scale_bytes(share), PURPOSE));
    }
    LR_TRY(take_solve_storage(share, 1));
    lay_out(share, share->storage.memory);
    if (share->kernels->prepare && share->tree.front_count > 0)
        share->kernels->prepare(device, &share->factors);
    return lr_synchronize(device);
}

static void release_storage(lr_share *share) {
    lr_buffer *buffers[] = {&share->storage,      &share->solve_storage, &share->mirror,
                            &share->solve_mirror, &share->host_values,   &share->host_scales};
    for (size_t index = 0; index < LR_COUNT(buffers); index++)
        lr_buffer_release(buffers[index]);
    share->solve_width = 0;
}

/* Half the room is left for other uses, such as the blocks of rank 0's plan. */
static bool has_room_for(const lr_share *share, int32_t width) {
    footprint size = measure_solve(share, width);
    int64_t host_room = lr_account_room(&share->team->context->host_memory);
    return size.bytes <= lr_account_room(lr_device_account(share->device)) / 2 &&
           (!share->is_mirrored || size.zone_bytes <= host_room / 2);
}

static int32_t widest_solve(const lr_share *share) {
    const lr_front_shape *shape = &share->kernels->shape;
    int32_t width = shape->lesser_solve_width > 0 ? shape->lesser_solve_width : shape->solve_width;
    while (width > 1 && !has_room_for(share, width))
        width = shape->lesser_solve_width > 0 ? 1 : width / 2;
    MPI_Allreduce(MPI_IN_PLACE, &width, 1, MPI_INT32_T, MPI_MIN, share->team->communicator);
    return width;
}

linrail_status lr_start_share(lr_share *share) {
    linrail_status status = lr_team_agree(share->team, take_storage(share));
    if (status != LINRAIL_OK) {
        release_storage(share);
        return status;
    }
    share->solve_width = 1;
    int32_t width = widest_solve(share);
    if (share->plan)
        share->plan->needs.most_solve_width = width;
    return LINRAIL_OK;
}

void lr_release_share(lr_share *share) {
    release_storage(share);
    lr_pool_release(&share->pool);
    *share = (lr_share){.team = share->team,
                        .plan = share->plan,
                        .relay = share->relay,
                        .pool = {.context = share->team->context}};
}
