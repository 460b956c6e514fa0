/* A triangular plan takes its pattern, and its values. */
#include <inttypes.h>
#include <math.h>

#include "backend/staging.h"
#include "sparse/view.h"
#include "triangular/plan.h"

/* The first entry below the diagonal, or above it, that the caller's matrix holds; or -1. */
static int64_t first_entry_on_side(const lr_pattern *pattern, bool is_lower) {
    const lr_graph *graph = &pattern->graph;
    for (int32_t row = 0; row < graph->size; row++) {
        for (int64_t entry = graph->starts[row]; entry < graph->starts[row + 1]; entry++) {
            int32_t column = graph->neighbors[entry];
            if (column != row && (column < row) == is_lower && lr_is_stored(pattern, entry))
                return entry;
        }
    }
    return -1;
}

static linrail_status find_triangle(linrail_triangular *plan) {
    plan->is_lower = plan->options.triangle != LINRAIL_TRIANGLE_UPPER;
    if (plan->options.triangle != LINRAIL_TRIANGLE_AUTO)
        return LINRAIL_OK;
    int64_t above = first_entry_on_side(&plan->pattern, false);
    plan->is_lower = above < 0;
    int64_t below = plan->is_lower ? -1 : first_entry_on_side(&plan->pattern, true);
    if (below < 0)
        return LINRAIL_OK;
    const lr_graph *graph = &plan->pattern.graph;
    int32_t base = plan->view.index_base;
    return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                   "the matrix is not triangular: it has entries at (%d, %d) and at (%d, %d), and "
                   "stored zeros count; say which triangle to use",
                   lr_row_of_entry(graph, below) + base, graph->neighbors[below] + base,
                   lr_row_of_entry(graph, above) + base, graph->neighbors[above] + base);
}

/* The longest chain of rows that wait for one another, which a GPU takes one by one. */
static linrail_status count_levels(linrail_context *context, const lr_graph *graph,
                                   int32_t *count) {
    int32_t *levels = lr_allocate(context, graph->size, sizeof *levels);
    if (!levels)
        return LINRAIL_OUT_OF_MEMORY;
    for (int32_t row = 0; row < graph->size; row++) {
        int32_t deepest = 0;
        for (int64_t entry = graph->starts[row];
             entry < graph->starts[row + 1] && graph->neighbors[entry] < row; entry++)
            deepest = (int32_t)lr_max(deepest, levels[graph->neighbors[entry]]);
        levels[row] = deepest + 1;
        *count = (int32_t)lr_max(*count, levels[row]);
    }
    lr_free(context, levels);
    return LINRAIL_OK;
}

/* What the analysis costs the CPU, as bytes from memory. A small pattern stays in cache. */
static double analysis_bytes(double entries) {
    const double cached_entries = 1e6;
    return 200 * fmin(entries, cached_entries) + 680 * fmax(0, entries - cached_entries);
}

/* With one column the job is mostly the analysis. Each further one reads three vectors and the
 * triangle, which cores side by side share. It is packed, and goes to a GPU and back by itself. */
static linrail_status choose_device(linrail_triangular *plan) {
    const double steps_of_copies = 60;
    const double crossings = 5;
    double sharers = fmin(4, lr_threads(plan->context));
    double entries = (double)plan->pattern.entries;
    double size = (double)linrail_scalar_size(plan->view.scalar);
    double vector_bytes = size * (double)plan->view.rows;
    double column_bytes = (size + sizeof(int32_t)) * entries / 2 / sharers + 3 * vector_bytes;
    double further = fmax(0, (double)plan->options.expected_columns - 1);
    lr_job job = {.scalar = plan->view.scalar,
                  .memory_bytes = analysis_bytes(entries) + further * column_bytes,
                  .input_bytes = size * entries + further * crossings * vector_bytes,
                  .serial_steps = further * steps_of_copies,
                  .input_on_gpu = plan->view.value_memory == LINRAIL_MEMORY_DEVICE};
    int32_t levels = 0;
    if (lr_gpu_could_win(plan->context, &job))
        LR_TRY(count_levels(plan->context, &plan->pattern.graph, &levels));
    job.serial_steps += (8 + ceil(further / LR_TRIANGULAR_COLUMNS)) * levels;
    return lr_choose_device(plan->context, &job, &plan->journal.choice);
}

/* T and its transpose have mirrored patterns, so one ranking serves both sweeps. */
static linrail_status schedule(linrail_triangular *plan) {
    lr_builder *builder = &plan->builder;
    bool may_be_padded = plan->options.triangle != LINRAIL_TRIANGLE_AUTO;
    lr_sweep sweep = {.triangle = {.pattern = plan->resident.matrix.pattern,
                                   .sources = may_be_padded ? plan->resident.map.sources : NULL,
                                   .is_lower = true,
                                   .is_transposed = !plan->is_lower}};
    lr_ranking ranking;
    LR_TRY(lr_rank_rows(builder, &builder->scratch, &sweep.triangle, false, &ranking));
    LR_TRY(lr_place_rows(builder, &plan->store, &ranking, &sweep));
    for (int transposed = 0; transposed < LR_SWEEPS; transposed++) {
        LR_TRY(lr_progress(plan->context, "analyze", (1.0 + transposed) / (1 + LR_SWEEPS)));
        sweep.triangle.is_lower = plan->is_lower != transposed;
        sweep.triangle.is_transposed = transposed;
        LR_TRY(lr_plan_sweep(builder, &plan->store, plan->options.unit_diagonal, &sweep));
        plan->sweeps[transposed] = sweep;
    }
    lr_store_release(&builder->scratch);
    return lr_synchronize(builder->device);
}

static linrail_status move_to_device(linrail_triangular *plan) {
    lr_device *device = plan->journal.choice.device;
    plan->store.device = device;
    plan->resident =
        (lr_resident){.device = device, .pattern = &plan->pattern, .scalar = plan->view.scalar};
    LR_TRY(lr_resident_reserve(&plan->resident));
    LR_TRY(lr_buffer_reserve(&plan->work, device, lr_triangular_work_bytes(plan, 1, true),
                             "the right-hand side"));
    if (plan->options.asynchronous && !device->is_host) {
        plan->timer = device->services->create_timer(device);
        if (!plan->timer)
            return LR_FAIL(plan->context, LINRAIL_DEVICE_ERROR, "%s gave no timer", device->name);
    }
    return lr_builder_open(&plan->builder, device, plan->view.scalar);
}

static linrail_status take_pattern(linrail_triangular *plan, const linrail_sparse *view) {
    LR_TRY(lr_progress(plan->context, "analyze", 0));
    LR_TRY(lr_pattern_create(&plan->pool, view, &plan->pattern));
    LR_TRY(find_triangle(plan));
    if (!plan->journal.choice.device)
        LR_TRY(choose_device(plan));
    LR_TRY(move_to_device(plan));
    return schedule(plan);
}

/* The resident matrix leaves a row unscaled exactly if its diagonal is zero. */
static linrail_status refuse_zero_diagonal(linrail_triangular *plan) {
    double *excess = lr_allocate(plan->context, plan->view.rows, sizeof *excess);
    if (!excess)
        return LINRAIL_OUT_OF_MEMORY;
    linrail_status status =
        lr_fetch(plan->journal.choice.device, excess, plan->resident.scaling.excess,
                 plan->view.rows * (int64_t)sizeof *excess);
    int64_t row = 0;
    while (status == LINRAIL_OK && row < plan->view.rows - 1 && excess[row] != 1)
        row++;
    lr_free(plan->context, excess);
    LR_TRY(status);
    return LR_FAIL(plan->context, LINRAIL_SINGULAR,
                   "the diagonal entry of row %" PRId64 " is zero or missing; if the diagonal is "
                   "meant to be 1, say that it is a unit one",
                   row + plan->view.index_base);
}

static linrail_status load_values(linrail_triangular *plan, lr_device *holder, const void *values) {
    lr_device *device = plan->journal.choice.device;
    LR_TRY(lr_resident_load(&plan->resident, holder, values));
    LR_TRY(lr_resident_check_finite(&plan->resident, plan->view.index_base));
    if (!plan->options.unit_diagonal && plan->resident.survey.most[LR_HAS_ZERO_DIAGONAL] > 0)
        return refuse_zero_diagonal(plan);
    for (int index = 0; index < LR_SWEEPS; index++)
        lr_fill_sweep(&plan->builder, &plan->sweeps[index], plan->resident.matrix.values, NULL);
    return lr_synchronize(device);
}

static linrail_status set_values(linrail_triangular *plan, const void *values,
                                 linrail_memory memory) {
    LR_TRY(lr_journal_enter(&plan->journal));
    linrail_context *context = plan->context;
    if (!plan->is_analyzed)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the plan needs a successful linrail_triangular_analyze first");
    plan->has_values = false;
    lr_device *holder = NULL;
    LR_TRY(lr_values_holder(context, &plan->pattern, values, memory, &holder));
    linrail_stage stage = lr_stage_begin(context, "values", plan->journal.choice.device->name);
    linrail_status status = load_values(plan, holder, values);
    lr_stage_replace(context, &plan->journal.ledger, stage);
    plan->has_values = status == LINRAIL_OK;
    return status;
}

static linrail_status analyze(linrail_triangular *plan, const linrail_sparse *t) {
    LR_TRY(lr_journal_enter(&plan->journal));
    linrail_context *context = plan->context;
    linrail_sparse view;
    LR_TRY(lr_import_square(context, "t", t, &view));
    lr_triangular_clear(plan);
    plan->view = lr_without_arrays(view);
    linrail_stage stage = lr_stage_begin(context, "analyze", lr_cpu(context)->name);
    stage.seconds = lr_stage_seconds(&context->ledger, "start");
    linrail_status status = take_pattern(plan, &view);
    stage.seconds -= lr_stage_seconds(&context->ledger, "start"); /* a stage of its own */
    lr_stage_replace(context, &plan->journal.ledger, stage);
    LR_TRY(status);
    plan->is_analyzed = true;
    bool has_values = view.values || plan->pattern.stored_entries == 0;
    return has_values ? set_values(plan, view.values, view.value_memory) : LINRAIL_OK;
}

linrail_status linrail_triangular_analyze(linrail_triangular *plan, const linrail_sparse *t) {
    return LR_PLAN_CALL(plan, analyze(plan, t));
}

linrail_status linrail_triangular_set_values(linrail_triangular *plan, const void *values,
                                             linrail_memory memory) {
    return LR_PLAN_CALL(plan, set_values(plan, values, memory));
}
