/* Analysis: the ordering, the device, and the fronts that suit it. */
#include <inttypes.h>

#include "direct/plan.h"
#include "order/ordering.h"
#include "sparse/view.h"

enum {
    PASSES_OVER_FACTOR = 12 /* to form L and its updates, to estimate the condition and to solve */
};

static linrail_status import_permutation(linrail_direct *plan, lr_pool *scratch, int32_t *order) {
    const linrail_sparse *view = &plan->view;
    bool *is_taken = LR_ZEROS(scratch, bool, view->rows);
    if (!is_taken)
        return LINRAIL_OUT_OF_MEMORY;
    int64_t base = view->index_base;
    for (int64_t step = 0; step < view->rows; step++) {
        int64_t row = lr_load_index(plan->options.permutation, view->index_type, step);
        bool is_in_range = row >= base && row < view->rows + base;
        if (!is_in_range || is_taken[row - base])
            return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                           "entry %" PRId64 " of the permutation is %" PRId64 ", which %s; it must "
                           "hold each row from %" PRId64 " to %" PRId64 " once",
                           step + base, row, is_in_range ? "came before" : "is no row", base,
                           view->rows - 1 + base);
        is_taken[row - base] = true;
        order[step] = (int32_t)(row - base);
    }
    return LINRAIL_OK;
}

static linrail_status find_ordering(linrail_direct *plan, lr_pool *scratch,
                                    lr_elimination *elimination) {
    const lr_graph *graph = &plan->pattern.graph;
    plan->result.ordering = plan->options.ordering;
    if (plan->options.ordering != LINRAIL_ORDERING_GIVEN)
        return lr_find_ordering(scratch, graph, &plan->result.ordering, elimination);
    int32_t *order = LR_NEW(scratch, int32_t, graph->size);
    if (!order)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(import_permutation(plan, scratch, order));
    return lr_eliminate(scratch, graph, order, elimination);
}

/* A lower bound on the tree's height that costs one walk: down the last children. */
static double last_path_length(const lr_elimination *elimination) {
    int32_t column = elimination->size - 1;
    while (column > 0 && elimination->parent[column - 1] == column)
        column--;
    return elimination->size - column;
}

static linrail_status choose_device(linrail_direct *plan, const lr_elimination *elimination) {
    linrail_scalar scalar = plan->view.scalar;
    double value_bytes = (double)linrail_scalar_size(scalar);
    lr_job job = {
        .scalar = scalar,
        .flops = plan->result.flops,
        .memory_bytes = PASSES_OVER_FACTOR * value_bytes * (double)elimination->nonzeros,
        .input_bytes = (value_bytes + sizeof(int32_t)) * (double)plan->pattern.entries,
        .serial_steps = last_path_length(elimination),
        .input_on_gpu = plan->view.value_memory == LINRAIL_MEMORY_DEVICE,
    };
    return lr_choose_device(plan->context, &job, &plan->choice);
}

static linrail_status shape_fronts(linrail_direct *plan, const lr_elimination *elimination) {
    const lr_device *device = plan->choice.device;
    const lr_direct_kernels *kernels = lr_plan_kernels(plan);
    if (!kernels)
        return LR_FAIL(plan->context, LINRAIL_DEVICE_UNAVAILABLE,
                       "%s has too little shared memory to factor in %s; use the CPU",
                       device->description, linrail_scalar_name(plan->view.scalar));
    lr_pool_release(&plan->tree_pool);
    LR_TRY(lr_group_fronts(&plan->tree_pool, elimination, &kernels->shape, &plan->tree));
    LR_TRY(lr_place_fronts(&plan->tree_pool, &kernels->shape, device->units, &plan->tree,
                           &plan->schedule));
    plan->result.executed_flops = lr_flop_weight(plan->view.scalar) * plan->tree.executed_flops;
    plan->result.predicted_bytes = lr_plan_storage_bytes(plan);
    return LINRAIL_OK;
}

/* Under `auto`, a job that the GPU cannot hold goes to the CPU. */
static linrail_status choose_and_shape(linrail_direct *plan, const lr_elimination *elimination) {
    linrail_context *context = plan->context;
    LR_TRY(choose_device(plan, elimination));
    if (plan->choice.device->is_host || context->options.device != LINRAIL_DEVICE_AUTO)
        return shape_fronts(plan, elimination);
    if (!lr_plan_kernels(plan)) {
        lr_set_choice(&plan->choice, lr_cpu(context), "the GPU cannot factor in %s",
                      linrail_scalar_name(plan->view.scalar));
        return shape_fronts(plan, elimination);
    }
    LR_TRY(shape_fronts(plan, elimination));
    int64_t room = context->device_memory.limit - context->device_memory.used;
    if (plan->result.predicted_bytes <= room)
        return LINRAIL_OK;
    lr_set_choice(&plan->choice, lr_cpu(context), "the GPU would need %s, and has room for %s",
                  lr_size_text(plan->result.predicted_bytes).text, lr_size_text(room).text);
    return shape_fronts(plan, elimination);
}

/* The lists that grow with the fill. A factor that could never be held is left without them, so
 * that its figures come at once and the factorization refuses it. */
static linrail_status list_rows_and_tasks(linrail_direct *plan) {
    if (plan->result.predicted_bytes > lr_device_account(plan->choice.device)->limit)
        return LINRAIL_OK;
    LR_TRY(lr_find_front_rows(&plan->tree_pool, &plan->pattern.graph, &plan->tree));
    return lr_list_tasks(&plan->tree_pool, &lr_plan_kernels(plan)->shape, lr_plan_slice_flops(plan),
                         &plan->tree, &plan->schedule);
}

static linrail_status analyze_pattern(linrail_direct *plan, lr_pool *scratch,
                                      const linrail_sparse *view) {
    linrail_context *context = plan->context;
    LR_TRY(lr_progress(context, "analyze", 0));
    LR_TRY(lr_pattern_create(&plan->pattern_pool, view, &plan->pattern));
    LR_TRY(lr_progress(context, "analyze", 0.05));
    lr_elimination elimination;
    LR_TRY(find_ordering(plan, scratch, &elimination));
    plan->result.method = LINRAIL_METHOD_CHOLESKY;
    plan->result.factor_nonzeros = elimination.nonzeros;
    plan->result.flops = lr_flop_weight(view->scalar) * elimination.flops;
    LR_TRY(lr_progress(context, "analyze", 0.85));
    LR_TRY(plan->choice.device ? shape_fronts(plan, &elimination)
                               : choose_and_shape(plan, &elimination));
    LR_TRY(list_rows_and_tasks(plan));
    return lr_progress(context, "analyze", 1);
}

static linrail_status analyze(linrail_direct *plan, const linrail_sparse *a) {
    LR_TRY(lr_plan_enter(plan, LR_PLAN_EMPTY));
    linrail_context *context = plan->context;
    linrail_sparse view;
    LR_TRY(lr_import_square(context, "a", a, &view));
    lr_plan_rewind(plan, LR_PLAN_EMPTY);
    plan->view = view;
    plan->view.offsets = NULL;
    plan->view.indices = NULL;
    plan->view.values = NULL;
    linrail_stage stage = lr_stage_begin(context, "analyze", lr_cpu(context)->name);
    stage.seconds = lr_stage_seconds(&context->ledger, "start");
    lr_pool scratch = {.context = context};
    linrail_status status = analyze_pattern(plan, &scratch, &view);
    lr_pool_release(&scratch);
    stage.seconds -= lr_stage_seconds(&context->ledger, "start"); /* a stage of its own */
    lr_plan_rewind(plan, status == LINRAIL_OK ? LR_PLAN_ANALYZED : LR_PLAN_EMPTY);
    lr_stage_replace(context, &plan->ledger, stage);
    return status;
}

linrail_status linrail_direct_analyze(linrail_direct *plan, const linrail_sparse *a) {
    return lr_plan_leave(plan, analyze(plan, a));
}

linrail_status linrail_direct_permutation(linrail_direct *plan, void *permutation) {
    LR_TRY(lr_plan_enter(plan, LR_PLAN_ANALYZED));
    if (!permutation && plan->tree.size > 0)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT, "permutation is NULL");
    lr_export_order(&plan->view, plan->tree.order, permutation);
    return LINRAIL_OK;
}
