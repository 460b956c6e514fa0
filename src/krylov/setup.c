/* A Krylov plan takes its device, its matrix or operator, and its preconditioner. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "krylov/plan.h"
#include "sparse/view.h"

enum {
    HERMITIAN_PRODUCTS = 160, /* that a set-up and a solve are typically worth */
    GENERAL_PRODUCTS = 250,
    STEPS_OF_COLUMN = 2000,         /* the launches and waits of a hundred iterations */
    LEAST_THREADED_ROWS = 1 << 15,  /* below which the CPU iterates mostly on one core */
    SERIAL_FLOPS_OF_UNKNOWN = 70000 /* what that adds to a column, for each row */
};

/* Columns are solved one by one. Beyond the first they need no set-up, and no trials. */
static void add_further_columns(const linrail_krylov *plan, lr_job *job) {
    const double share_of_first = 0.5;
    double columns = fmax(0, (double)plan->options.expected_columns - 1);
    double serial_rows = plan->view.rows < LEAST_THREADED_ROWS ? (double)plan->view.rows : 0;
    job->memory_bytes += columns * share_of_first * job->memory_bytes;
    job->serial_flops += columns * SERIAL_FLOPS_OF_UNKNOWN * serial_rows;
    job->input_bytes += columns * 3 * (double)lr_vector_bytes(plan); /* B twice, and X */
    job->serial_steps += columns * STEPS_OF_COLUMN;
}

/* Where the callbacks want their vectors counts as where the input lies. */
static linrail_status choose_device(linrail_krylov *plan, int64_t entries, bool is_on_gpu) {
    linrail_context *context = plan->context;
    bool has_callback = plan->apply_operator || plan->options.apply_preconditioner;
    bool calls_on_gpu = plan->options.callback_memory == LINRAIL_MEMORY_DEVICE;
    if (has_callback && !calls_on_gpu && context->options.device == LINRAIL_DEVICE_AUTO) {
        lr_set_choice(&plan->journal.choice, lr_cpu(context), "the callbacks work in host memory");
        return LINRAIL_OK;
    }
    double size = (double)linrail_scalar_size(plan->view.scalar);
    double bytes = (double)entries * (size + sizeof(int32_t));
    /* The method `auto` is settled on the device, and is mostly CG. */
    bool is_general = plan->options.method == LINRAIL_KRYLOV_GMRES ||
                      plan->options.method == LINRAIL_KRYLOV_BICGSTAB;
    double products = is_general ? GENERAL_PRODUCTS : HERMITIAN_PRODUCTS;
    lr_job job = {.scalar = plan->view.scalar,
                  .memory_bytes = products * (bytes + 10 * (double)lr_vector_bytes(plan)),
                  .input_bytes = bytes,
                  .serial_steps = 6 * products,
                  .input_on_gpu = is_on_gpu || (has_callback && calls_on_gpu)};
    add_further_columns(plan, &job);
    return lr_choose_device(context, &job, &plan->journal.choice);
}

static linrail_status open_device(linrail_krylov *plan) {
    lr_device *device = plan->journal.choice.device;
    plan->store.device = device;
    plan->system = (lr_system){.builder = &plan->builder,
                               .options = &plan->options,
                               .traits = {.zero_row = -1, .nonpositive_row = -1},
                               .index_base = plan->view.index_base};
    plan->system.layout.matrix.rows = (int32_t)plan->view.rows;
    return lr_builder_open(&plan->builder, device, plan->view.scalar);
}

/* Kept row-major, as the prolongator's entries are. */
static linrail_status take_null_space(linrail_krylov *plan) {
    const char *name = "near_null_space";
    lr_device *device = plan->journal.choice.device;
    lr_operand given;
    LR_TRY(
        lr_import_operand(plan->context, &plan->view, name, plan->options.near_null_space, &given));
    int64_t columns = given.view.columns;
    if (columns > LR_MOST_NULL_VECTORS)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                       "near_null_space has %" PRId64 " columns; it may have up to %d", columns,
                       LR_MOST_NULL_VECTORS);
    if (columns == 0 || plan->view.rows == 0)
        return LINRAIL_OK;
    char *copy = lr_take_values(&plan->builder, &plan->store, plan->view.rows * columns);
    LR_TRY(lr_store_check(&plan->store));
    for (int64_t column = 0; column < columns; column++) {
        double largest = 0;
        LR_TRY(lr_load_checked(plan, &given, name, column, plan->b, &largest));
        lr_scale_exactly(plan, plan->b, plan->view.rows, largest > 0 ? -ilogb(largest) : 0);
        lr_move move = {.rows = plan->view.rows,
                        .columns = 1,
                        .to = {copy + column * (int64_t)plan->builder.value_size, columns, 0, NULL},
                        .from = {plan->b, 1, 0, NULL}};
        device->vector[plan->view.scalar]->move(device, &move);
    }
    plan->system.null_space = copy;
    plan->system.null_vectors = (int32_t)columns;
    return LINRAIL_OK;
}

linrail_status lr_install_preconditioner(linrail_krylov *plan, linrail_preconditioner kind) {
    lr_preconditioner built;
    LR_TRY(lr_take_second_basis(plan, kind));
    LR_TRY(lr_build_preconditioner(&built, &plan->system, kind));
    lr_drop_recording(plan);
    lr_release_preconditioner(&plan->preconditioner);
    plan->preconditioner = built;
    plan->is_refreshed = false;
    plan->fresh_iterations = 0;
    plan->pass.is_diagonal = lr_is_diagonal(kind);
    plan->pass.weights = built.weights;
    return LINRAIL_OK;
}

static linrail_status prepare_preconditioner(linrail_krylov *plan) {
    linrail_preconditioner kind = plan->options.preconditioner;
    if (kind == LINRAIL_PRECONDITIONER_AUTO)
        return lr_start_ladder(plan);
    snprintf(plan->reason, sizeof plan->reason, "requested");
    if (plan->preconditioner.system)
        return lr_refresh_preconditioner(&plan->preconditioner);
    return lr_install_preconditioner(plan, kind);
}

static linrail_status take_values(linrail_krylov *plan, const void *values, linrail_memory memory) {
    LR_TRY(lr_progress(plan->context, "setup", 0.1));
    LR_TRY(lr_krylov_take_values(plan, values, memory));
    LR_TRY(lr_prepare_method(plan));
    plan->is_refreshed = true; /* unless another is installed */
    LR_TRY(prepare_preconditioner(plan));
    plan->has_values = true;
    return LINRAIL_OK;
}

static linrail_status take_matrix(linrail_krylov *plan, const linrail_sparse *view) {
    lr_store *store = &plan->store;
    int64_t size = view->rows;
    LR_TRY(open_device(plan));
    LR_TRY(lr_take_pattern(&plan->builder, store, view, &plan->intake));
    LR_TRY(lr_plan_layout(&plan->builder, store, &plan->intake.matrix, &plan->system.layout));
    plan->scaling.rows = LR_STORED(store, double, size);
    plan->scaling.columns = plan->scaling.rows;
    plan->scaling.excess = LR_STORED(store, double, size);
    plan->survey = LR_STORED(store, lr_survey, 1);
    LR_TRY(lr_take_common_vectors(plan));
    if (plan->options.near_null_space)
        LR_TRY(take_null_space(plan));
    plan->is_set_up = true;
    return take_values(plan, view->values, view->value_memory);
}

/* Offsets in host memory tell the entries, and those on the GPU settle the device anyway. */
static linrail_status choose_for_matrix(linrail_krylov *plan, const linrail_sparse *view) {
    lr_device *holder = NULL;
    LR_TRY(lr_device_holding(plan->context, "offsets", view->offsets, view->index_memory, &holder));
    int64_t entries = holder->is_host ? lr_max(0, lr_line_start(view, view->rows)) : 0;
    bool is_on_gpu = !holder->is_host || view->value_memory == LINRAIL_MEMORY_DEVICE;
    return choose_device(plan, entries, is_on_gpu);
}

static linrail_status set_up(linrail_krylov *plan, const linrail_sparse *a) {
    LR_TRY(lr_journal_enter(&plan->journal));
    linrail_context *context = plan->context;
    linrail_sparse view;
    LR_TRY(lr_import_square(context, "a", a, &view));
    if (plan->options.block_size > 1 && view.rows % plan->options.block_size != 0)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the matrix's %" PRId64 " rows are no multiple of the block size, %d",
                       view.rows, plan->options.block_size);
    lr_krylov_clear(plan);
    plan->view = lr_without_arrays(view);
    if (!plan->journal.choice.device)
        LR_TRY(choose_for_matrix(plan, &view));
    linrail_stage stage = lr_stage_begin(context, "setup", plan->journal.choice.device->name);
    linrail_status status = take_matrix(plan, &view);
    lr_stage_replace(context, &plan->journal.ledger, stage);
    return status;
}

linrail_status linrail_krylov_setup(linrail_krylov *plan, const linrail_sparse *a) {
    return LR_PLAN_CALL(plan, set_up(plan, a));
}

static linrail_status take_operator(linrail_krylov *plan) {
    linrail_preconditioner kind = plan->options.preconditioner;
    bool is_automatic = kind == LINRAIL_PRECONDITIONER_AUTO;
    LR_TRY(open_device(plan));
    LR_TRY(lr_take_common_vectors(plan));
    LR_TRY(lr_prepare_method(plan));
    plan->ladder = (lr_ladder){0};
    snprintf(plan->reason, sizeof plan->reason, "%s",
             is_automatic ? "an operator has no entries to build one from" : "requested");
    LR_TRY(lr_install_preconditioner(plan, is_automatic ? LINRAIL_PRECONDITIONER_NONE : kind));
    plan->has_values = true;
    return lr_synchronize(plan->journal.choice.device);
}

static linrail_status set_up_operator(linrail_krylov *plan, int64_t rows, linrail_scalar scalar,
                                      linrail_apply_callback apply, void *data) {
    LR_TRY(lr_journal_enter(&plan->journal));
    linrail_context *context = plan->context;
    int32_t kind = plan->options.preconditioner;
    LR_TRY(lr_check_range(context, "operator", "rows", rows, INT32_MAX - 1));
    LR_TRY(lr_check_range(context, "operator", "scalar", scalar, LINRAIL_COMPLEX64));
    if (!apply)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "the operator's callback is NULL");
    if (kind > LINRAIL_PRECONDITIONER_NONE && kind < LINRAIL_PRECONDITIONER_CALLBACK)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%s needs a matrix's entries, which an operator does not give; supply the "
                       "preconditioner as a callback",
                       linrail_preconditioner_name(kind));
    lr_krylov_clear(plan);
    plan->view = (linrail_sparse){.rows = rows, .columns = rows, .scalar = (int32_t)scalar};
    plan->apply_operator = apply;
    plan->operator_data = data;
    if (!plan->journal.choice.device)
        LR_TRY(choose_device(plan, rows, false));
    linrail_stage stage = lr_stage_begin(context, "setup", plan->journal.choice.device->name);
    linrail_status status = take_operator(plan);
    lr_stage_replace(context, &plan->journal.ledger, stage);
    return status;
}

linrail_status linrail_krylov_setup_operator(linrail_krylov *plan, int64_t rows,
                                             linrail_scalar scalar, linrail_apply_callback apply,
                                             void *data) {
    return LR_PLAN_CALL(plan, set_up_operator(plan, rows, scalar, apply, data));
}

static linrail_status set_values(linrail_krylov *plan, const void *values, linrail_memory memory) {
    LR_TRY(lr_journal_enter(&plan->journal));
    linrail_context *context = plan->context;
    if (!plan->is_set_up)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the plan needs a matrix from linrail_krylov_setup first");
    plan->has_values = false;
    lr_forget_solve(plan);
    linrail_stage stage = lr_stage_begin(context, "setup", plan->journal.choice.device->name);
    linrail_status status = take_values(plan, values, memory);
    lr_stage_replace(context, &plan->journal.ledger, stage);
    return status;
}

linrail_status linrail_krylov_set_values(linrail_krylov *plan, const void *values,
                                         linrail_memory memory) {
    return LR_PLAN_CALL(plan, set_values(plan, values, memory));
}
