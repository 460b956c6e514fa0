/* From a route to its fronts: the ordering, the device, and the schedule that suits both. */
#include <math.h>
#include <string.h>

#include "direct/plan.h"
#include "order/ordering.h"

enum {
    /* What it is worth to fault in and form L and its updates, estimate the condition, and solve.
     */
    PASSES_OVER_FACTOR = 38,
    PASSES_OVER_COLUMN = 17, /* to pack, permute and substitute a right-hand side */
    PASSES_OF_CHECK = 13,
    CROSSINGS_OF_COLUMN = 5, /* B twice and X once; packing them on the host is worth two more */
    BLOCK_COLUMNS = 64,
    HYBRID_BLOCK_COLUMNS = 8,
    STEPS_OF_BLOCK = 400,         /* its launches and waits */
    MOST_SERIAL_ROWS = 1 << 15,   /* of a column, for which the CPU's threads gain little */
    SERIAL_FLOPS_OF_UNKNOWN = 220 /* what that adds for each of those rows */
};

static linrail_status eliminate(linrail_direct *plan, lr_pool *scratch, const lr_graph *graph,
                                lr_elimination *elimination) {
    const int32_t *order = plan->order;
    if (!plan->has_order) {
        plan->result.ordering = plan->options.ordering;
        LR_TRY(lr_find_ordering(scratch, graph, &plan->result.ordering, elimination));
        order = elimination->order;
    }
    bool keeps_pairs = lr_keeps_pairs(plan, order);
    if (!keeps_pairs)
        LR_TRY(lr_join_pairs(plan, scratch, &order));
    if (plan->has_order || !keeps_pairs)
        return lr_eliminate(scratch, graph, order, elimination);
    return LINRAIL_OK;
}

/* Real flops for each one of a real Cholesky factorization of the same shape. */
static double flop_weight(const linrail_direct *plan) {
    return lr_flop_weight(plan->view.scalar) * (plan->route.kind == LR_LU ? 2 : 1);
}

static void describe_route(linrail_direct *plan, const lr_elimination *elimination) {
    static const int32_t methods[] = {[LR_CHOLESKY] = LINRAIL_DIRECT_CHOLESKY,
                                      [LR_LDL_HERMITIAN] = LINRAIL_DIRECT_LDL,
                                      [LR_LDL_SYMMETRIC] = LINRAIL_DIRECT_LDL,
                                      [LR_LU] = LINRAIL_DIRECT_LU};
    linrail_direct_result *result = &plan->result;
    const lr_route *route = &plan->route;
    result->method = methods[route->kind];
    result->pivoting = route->is_delayed ? LINRAIL_PIVOTING_DELAYED : LINRAIL_PIVOTING_STATIC;
    if (route->kind == LR_CHOLESKY)
        result->pivoting = LINRAIL_PIVOTING_AUTO;
    result->factor_precision =
        lr_is_single(lr_factor_scalar(plan)) ? LINRAIL_PRECISION_SINGLE : LINRAIL_PRECISION_DOUBLE;
    result->factor_nonzeros =
        route->kind == LR_LU ? 2 * elimination->nonzeros - plan->size : elimination->nonzeros;
    result->flops = flop_weight(plan) * elimination->flops;
}

/* A lower bound on the tree's height that costs one walk: down the last children. */
static double last_path_length(const lr_elimination *elimination) {
    int32_t column = elimination->size - 1;
    while (column > 0 && elimination->parent[column - 1] == column)
        column--;
    return elimination->size - column;
}

static double further_columns(const linrail_direct *plan) {
    return fmax(0, (double)plan->options.expected_columns - 1);
}

/* The factorization's price includes one column. Each block of further ones goes down the tree and
 * up again, and reads the factors both ways. */
static void add_further_columns(const linrail_direct *plan, lr_job *job) {
    double columns = further_columns(plan);
    double blocks = ceil(columns / BLOCK_COLUMNS);
    double terms = (double)plan->result.factor_nonzeros * (plan->route.kind == LR_LU ? 1 : 2);
    double bytes = columns * plan->size * (double)linrail_scalar_size(plan->view.scalar);
    double passes = PASSES_OVER_COLUMN + (plan->options.skip_check ? 0 : PASSES_OF_CHECK);
    job->flops += columns * 2 * terms * lr_flop_weight(job->scalar);
    job->serial_flops += columns * SERIAL_FLOPS_OF_UNKNOWN * fmin(plan->size, MOST_SERIAL_ROWS);
    job->memory_bytes += passes * bytes + blocks * terms * (double)linrail_scalar_size(job->scalar);
    job->input_bytes += CROSSINGS_OF_COLUMN * bytes;
    job->serial_steps += blocks * (2 * job->serial_steps + STEPS_OF_BLOCK);
}

static lr_job describe_job(const linrail_direct *plan, const lr_elimination *elimination) {
    linrail_scalar scalar = lr_factor_scalar(plan);
    double value_bytes = (double)linrail_scalar_size(scalar);
    lr_job job = {
        .scalar = scalar,
        .flops = plan->result.flops,
        .cpu_slowness = lr_blas_slowness(plan->context),
        .memory_bytes = PASSES_OVER_FACTOR * value_bytes * (double)plan->result.factor_nonzeros,
        .input_bytes = (value_bytes + sizeof(int32_t)) * (double)plan->pattern.entries,
        .serial_steps = last_path_length(elimination),
        .input_on_gpu = plan->view.value_memory == LINRAIL_MEMORY_DEVICE,
    };
    add_further_columns(plan, &job);
    return job;
}

static linrail_status choose_device(linrail_direct *plan, const lr_job *job) {
    if (plan->route.is_delayed && !job->input_on_gpu &&
        plan->context->options.device == LINRAIL_DEVICE_AUTO) {
        lr_set_choice(&plan->journal.choice, lr_cpu(plan->context),
                      "delayed pivoting runs on the CPU");
        return LINRAIL_OK;
    }
    return lr_choose_device(plan->context, job, &plan->journal.choice);
}

static linrail_status place_by(linrail_direct *plan, const lr_engine *engine) {
    plan->engine = engine;
    plan->needs = (lr_engine_needs){0};
    LR_TRY(engine->place(plan));
    plan->room_when_placed = lr_plan_room(plan);
    plan->result.predicted_bytes = lr_plan_device_bytes(plan);
    plan->result.predicted_host_bytes = plan->needs.host_bytes;
    return LINRAIL_OK;
}

/* Where nothing fits, the plan is left with whichever needs less. */
static linrail_status place_on_gpu(linrail_direct *plan) {
    LR_TRY(place_by(plan, &lr_resident_engine));
    int64_t resident_bytes = plan->result.predicted_bytes;
    if (resident_bytes <= lr_plan_room(plan))
        return LINRAIL_OK;
    LR_TRY(place_by(plan, &lr_hybrid_engine));
    bool saves = plan->result.predicted_bytes < resident_bytes;
    return saves ? LINRAIL_OK : place_by(plan, &lr_resident_engine);
}

static linrail_status shape_fronts(linrail_direct *plan, const lr_elimination *elimination) {
    const lr_device *device = lr_factor_device(plan);
    const lr_direct_kernels *kernels = lr_plan_kernels(plan);
    if (!kernels)
        return LR_FAIL(plan->context, LINRAIL_DEVICE_UNAVAILABLE,
                       "%s has too little shared memory to factor in %s; use the CPU",
                       device->description, linrail_scalar_name(lr_factor_scalar(plan)));
    lr_plan_drop_shape(plan);
    LR_TRY(lr_group_fronts(&plan->tree_pool, elimination, &kernels->shape, &plan->tree));
    LR_TRY(lr_apply_matching(plan, kernels->shape.tile));
    plan->resident.device = plan->journal.choice.device;
    plan->result.executed_flops = flop_weight(plan) * plan->tree.executed_flops;
    if (plan->outer_engine && !plan->route.is_delayed)
        return place_by(plan, plan->outer_engine);
    return device->is_host ? place_by(plan, &lr_resident_engine) : place_on_gpu(plan);
}

/* Under `auto`, a job goes to the CPU if the GPU cannot hold it, or only too slowly. */
static bool leaves_gpu(linrail_direct *plan, lr_job job) {
    linrail_context *context = plan->context;
    lr_device *cpu = lr_cpu(context);
    int64_t room = lr_plan_room(plan);
    if (plan->result.predicted_bytes > room) {
        lr_set_choice(&plan->journal.choice, cpu, "the GPU would need %s, and has room for %s",
                      lr_size_text(plan->result.predicted_bytes).text, lr_size_text(room).text);
        return true;
    }
    if (plan->engine != &lr_hybrid_engine)
        return false;
    job.bytes_kept_on_host = (double)plan->needs.host_bytes;
    double cpu_ms = 1e3 * lr_cpu_seconds(&job, &cpu->rates, lr_threads(context));
    job.input_bytes +=
        2 * job.bytes_kept_on_host * ceil(further_columns(plan) / HYBRID_BLOCK_COLUMNS);
    double gpu_ms = 1e3 * lr_gpu_seconds(&job, &plan->journal.choice.device->rates);
    lr_set_choice(&plan->journal.choice, gpu_ms < cpu_ms ? plan->journal.choice.device : cpu,
                  "predicted %.0f ms on the GPU, which has no room for the factors, and %.0f ms on "
                  "the CPU",
                  gpu_ms, cpu_ms);
    return plan->journal.choice.device == cpu;
}

static linrail_status choose_and_shape(linrail_direct *plan, const lr_elimination *elimination) {
    linrail_context *context = plan->context;
    lr_job job = describe_job(plan, elimination);
    LR_TRY(choose_device(plan, &job));
    if (plan->journal.choice.device->is_host || context->options.device != LINRAIL_DEVICE_AUTO)
        return shape_fronts(plan, elimination);
    if (!lr_plan_kernels(plan)) {
        lr_set_choice(&plan->journal.choice, lr_cpu(context), "the GPU cannot factor in %s",
                      linrail_scalar_name(lr_factor_scalar(plan)));
        return shape_fronts(plan, elimination);
    }
    LR_TRY(shape_fronts(plan, elimination));
    return leaves_gpu(plan, job) ? shape_fronts(plan, elimination) : LINRAIL_OK;
}

/* The lists that grow with the fill. A factor that could never be held is left without them, so
 * that its figures come at once and the factorization refuses it. */
static linrail_status list_rows_and_tasks(linrail_direct *plan, const lr_graph *graph) {
    if (!lr_plan_could_fit(plan))
        return LINRAIL_OK;
    LR_TRY(lr_find_front_rows(&plan->tree_pool, graph, &plan->tree));
    return plan->engine->list(plan);
}

static linrail_status shape(linrail_direct *plan, lr_pool *scratch) {
    lr_graph graph;
    lr_elimination elimination;
    LR_TRY(lr_matched_graph(plan, scratch, &graph));
    LR_TRY(eliminate(plan, scratch, &graph, &elimination));
    describe_route(plan, &elimination);
    LR_TRY(lr_progress(plan->context, "analyze", 0.85));
    LR_TRY(plan->journal.choice.device ? shape_fronts(plan, &elimination)
                                       : choose_and_shape(plan, &elimination));
    while (plan->resident.device != plan->journal.choice.device) /* the engine chose another */
        LR_TRY(shape_fronts(plan, &elimination));
    LR_TRY(list_rows_and_tasks(plan, &graph));
    memcpy(plan->order, plan->tree.order, sizeof *plan->order * plan->size);
    plan->has_order = true;
    plan->is_shaped = true;
    return lr_progress(plan->context, "analyze", 1);
}

linrail_status lr_plan_shape(linrail_direct *plan) {
    linrail_context *context = plan->context;
    linrail_stage stage = lr_stage_begin(context, "analyze", lr_cpu(context)->name);
    stage.seconds = lr_stage_seconds(&context->ledger, "start");
    lr_pool scratch = {.context = context};
    lr_open_spares(&context->spare_pages);
    linrail_status status = shape(plan, &scratch);
    lr_pool_release(&scratch);
    lr_close_spares(&context->spare_pages);
    stage.seconds -= lr_stage_seconds(&context->ledger, "start"); /* a stage of its own */
    lr_stage_add(context, &plan->journal.ledger, stage);
    return status;
}

/* New fronts from the old ones' order would have another order, and so other bits. */
linrail_status lr_plan_place_again(linrail_direct *plan) {
    if (plan->outer_engine || plan->route.is_delayed || !plan->tree.update_rows)
        return lr_plan_shape(plan);
    linrail_stage stage = lr_stage_begin(plan->context, "analyze", lr_cpu(plan->context)->name);
    linrail_status status = place_on_gpu(plan);
    if (status == LINRAIL_OK && lr_plan_could_fit(plan))
        status = plan->engine->list(plan);
    if (status != LINRAIL_OK)
        lr_plan_drop_shape(plan);
    lr_stage_add(plan->context, &plan->journal.ledger, stage);
    return status;
}
