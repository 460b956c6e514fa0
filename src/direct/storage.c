/* A plan's memory on its device. One routine both measures it and fills it, so the prediction is
 * exact, and the GPU is asked for it in one piece. */
#include "backend/staging.h"
#include "direct/plan.h"

typedef struct layout {
    linrail_direct *plan;
    lr_arena arena;
    size_t value_size;
} layout;

static layout begin_layout(linrail_direct *plan, char *memory) {
    return (layout){plan, {.memory = memory}, linrail_scalar_size(plan->view.scalar)};
}

/* An array of the analysis as the device sees it: itself on the host, and otherwise a copy. */
static const void *share(layout *lay, const void *array, int64_t count, size_t size) {
    lr_device *device = lay->plan->choice.device;
    if (device->is_host)
        return array;
    void *copy = lr_arena_take(&lay->arena, count, size);
    if (copy)
        lr_copy(device, copy, lr_cpu(device->context), array, count * (int64_t)size);
    return copy;
}

#define SHARE(lay, array, count) share(lay, array, count, sizeof *(array))

static void *take_values(layout *lay, int64_t count) {
    return lr_arena_take(&lay->arena, count, lay->value_size);
}

static lr_solve_space lay_out_solve(layout *lay, int32_t width) {
    const lr_front_tree *tree = &lay->plan->tree;
    int64_t block = (int64_t)tree->size * width;
    lr_solve_space space = {.width = width};
    space.b = take_values(lay, block);
    space.x = take_values(lay, block);
    space.candidate = take_values(lay, block);
    space.residual = take_values(lay, block);
    space.work = take_values(lay, block);
    space.update_vectors = take_values(lay, tree->update_row_count * width);
    space.summaries = LR_TAKE(&lay->arena, lr_summary, (int64_t)LR_PARTS * width);
    return space;
}

static void lay_out_matrix(layout *lay) {
    linrail_direct *plan = lay->plan;
    const lr_pattern *pattern = &plan->pattern;
    int32_t size = pattern->graph.size;
    lr_matrix *matrix = &plan->factors.matrix;
    matrix->pattern.size = size;
    matrix->pattern.starts = SHARE(lay, pattern->graph.starts, (int64_t)size + 1);
    matrix->pattern.neighbors = SHARE(lay, pattern->graph.neighbors, pattern->entries);
    matrix->entries = pattern->entries;
    matrix->values = take_values(lay, pattern->entries);
    plan->map = pattern->map;
    if (pattern->map.sources) {
        plan->map.sources = SHARE(lay, pattern->map.sources, pattern->entries);
        plan->map.duplicates = SHARE(lay, pattern->map.duplicates, pattern->map.duplicate_count);
    }
    plan->scaling.scale = LR_TAKE(&lay->arena, double, size);
    plan->scaling.excess = LR_TAKE(&lay->arena, double, size);
    plan->factors.rows.scale = plan->scaling.scale;
}

static void lay_out_tree(layout *lay) {
    const lr_front_tree *tree = &lay->plan->tree;
    lr_factors *factors = &lay->plan->factors;
    factors->rows.order = SHARE(lay, tree->order, tree->size);
    factors->rows.step = SHARE(lay, tree->step, tree->size);
    factors->columns = factors->rows;
    factors->front_of = SHARE(lay, tree->front_of, tree->size);
    factors->fronts = SHARE(lay, tree->fronts, tree->front_count);
    factors->children = SHARE(lay, tree->children, tree->front_count);
    factors->update_rows = SHARE(lay, tree->update_rows, tree->update_row_count);
    factors->positions = SHARE(lay, tree->positions, tree->update_row_count);
}

static void lay_out_schedule(layout *lay) {
    const lr_schedule *schedule = &lay->plan->schedule;
    lr_factors *factors = &lay->plan->factors;
    factors->subtrees = SHARE(lay, schedule->subtrees, schedule->subtree_count);
    factors->factor_tasks = SHARE(lay, schedule->factor_tasks, schedule->factor_count);
    factors->forward_tasks = SHARE(lay, schedule->forward_tasks, schedule->forward_count);
    factors->backward_tasks = SHARE(lay, schedule->backward_tasks, schedule->backward_count);
    factors->subtree_count = schedule->subtree_count;
    factors->forward_count = schedule->forward_count;
    factors->backward_count = schedule->backward_count;
    factors->panel_entries = schedule->panel_entries;
    factors->scratch_entries = schedule->scratch_entries;
    factors->counter_count = schedule->counter_count;
    factors->workers = schedule->workers;
}

static void lay_out_fronts(layout *lay) {
    linrail_direct *plan = lay->plan;
    const lr_schedule *schedule = &plan->schedule;
    lr_factors *factors = &plan->factors;
    int64_t link_bytes = lr_plan_kernels(plan)->shape.link_bytes;
    /* The caller's values pass through the panels on their way into the matrix. */
    factors->panels =
        take_values(lay, lr_max(schedule->panel_entries, plan->pattern.stored_entries));
    factors->updates = take_values(lay, schedule->update_entries);
    factors->scratch = take_values(lay, schedule->scratch_entries * schedule->workers);
    factors->links = LR_TAKE(&lay->arena, char, schedule->link_count *link_bytes);
    factors->counters = LR_TAKE(&lay->arena, int32_t, schedule->counter_count);
    factors->diagonal = LR_TAKE(&lay->arena, double, plan->tree.size);
    plan->findings = LR_TAKE(&lay->arena, lr_factor_findings, 1);
    factors->failure_mark = plan->findings ? &plan->findings->failure_mark : NULL;
}

static int64_t lay_out(linrail_direct *plan, char *memory) {
    layout lay = begin_layout(plan, memory);
    lay_out_matrix(&lay);
    lay_out_tree(&lay);
    lay_out_schedule(&lay);
    lay_out_fronts(&lay);
    plan->single = lay_out_solve(&lay, 1);
    return lay.arena.bytes;
}

int64_t lr_plan_storage_bytes(linrail_direct *plan) {
    return lay_out(plan, NULL);
}

linrail_status lr_plan_take_storage(linrail_direct *plan) {
    if (plan->storage.memory)
        return LINRAIL_OK;
    lr_device *device = plan->choice.device;
    LR_TRY(lr_buffer_reserve(&plan->storage, device, plan->result.predicted_bytes,
                             "the factorization"));
    lay_out(plan, plan->storage.memory);
    if (lr_plan_kernels(plan)->prepare)
        lr_plan_kernels(plan)->prepare(device, &plan->factors);
    return LINRAIL_OK;
}

linrail_status lr_plan_solve_space(linrail_direct *plan, int32_t width, lr_solve_space *space) {
    *space = plan->single;
    if (width == 1)
        return LINRAIL_OK;
    layout lay = begin_layout(plan, NULL);
    lay_out_solve(&lay, width);
    LR_TRY(lr_buffer_reserve(&plan->wide_storage, plan->choice.device, lay.arena.bytes,
                             "solving for several right-hand sides"));
    lay = begin_layout(plan, plan->wide_storage.memory);
    *space = lay_out_solve(&lay, width);
    return LINRAIL_OK;
}
