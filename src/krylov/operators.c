/* A and M^-1 applied to a plan's vectors, whoever supplies them. */
#include <stdio.h>
#include <stdlib.h>

#include "backend/staging.h"
#include "krylov/plan.h"

enum {
    HARMLESS_EXPONENT = 16,
    LARGEST_STEP = 1000 /* an exponent that a double can hold */
};

bool lr_calls_back(const linrail_krylov *plan) {
    return plan->apply_operator || plan->options.preconditioner >= LINRAIL_PRECONDITIONER_CALLBACK;
}

static linrail_dense view_of(const linrail_krylov *plan, const lr_device *device, void *vector) {
    return (linrail_dense){.struct_size = sizeof(linrail_dense),
                           .rows = plan->view.rows,
                           .columns = 1,
                           .values = vector,
                           .leading_dimension = plan->view.rows,
                           .scalar = plan->view.scalar,
                           .memory = device->is_host ? LINRAIL_MEMORY_HOST : LINRAIL_MEMORY_DEVICE};
}

/* The caller's code never sees the vectors of a halted iteration. */
static linrail_status fetch_halt(linrail_krylov *plan, const int32_t *halt, int32_t *value) {
    *value = LR_RUNNING;
    return halt ? lr_fetch(plan->journal.choice.device, value, halt, sizeof *value) : LINRAIL_OK;
}

static linrail_status call_back(linrail_krylov *plan, linrail_apply_callback apply, void *data,
                                void *x, void *y) {
    linrail_context *context = plan->context;
    lr_device *device = plan->journal.choice.device;
    lr_device *wanted = NULL;
    int64_t bytes = lr_vector_bytes(plan);
    LR_TRY(lr_device_holding(context, "", NULL, plan->options.callback_memory, &wanted));
    linrail_dense from = view_of(plan, wanted, x);
    linrail_dense to = view_of(plan, wanted, y);
    if (wanted != device) {
        int64_t stride = lr_round_up(bytes, 256);
        LR_TRY(lr_buffer_reserve(&plan->callback_vectors, wanted, 2 * stride, "the callback"));
        from.values = plan->callback_vectors.memory;
        to.values = plan->callback_vectors.memory + stride;
        lr_copy(wanted, from.values, device, x, bytes);
    }
    int refusal =
        apply(data, &from, &to, wanted->is_host ? NULL : wanted->services->stream(wanted));
    lr_clear_failure(context); /* of any plan that the callback used */
    if (refusal)
        return LR_FAIL(context, LINRAIL_CANCELLED, "a callback returned %d", refusal);
    if (wanted == device)
        return LINRAIL_OK;
    lr_copy(device, y, wanted, to.values, bytes);
    return lr_synchronize(wanted);
}

static void take_products(linrail_krylov *plan, void *against, void *y) {
    lr_pass pass = plan->pass;
    pass.halt = NULL;
    pass.r = against;
    pass.q = y;
    lr_passes(plan)->take_products(plan->journal.choice.device, &pass);
}

linrail_status lr_apply_operator(linrail_krylov *plan, void *x, void *y, void *against,
                                 const int32_t *halt) {
    if (!plan->apply_operator) {
        lr_multiply(&plan->builder, &plan->system.layout,
                    (lr_product){x, y, .against = against, .iteration = plan->pass.iteration,
                                 .partials = plan->pass.partials, .halt = halt});
        return LINRAIL_OK;
    }
    int32_t is_halted = LR_RUNNING;
    LR_TRY(fetch_halt(plan, halt, &is_halted));
    if (is_halted)
        return LINRAIL_OK;
    LR_TRY(call_back(plan, plan->apply_operator, plan->operator_data, x, y));
    if (against)
        take_products(plan, against, y);
    return LINRAIL_OK;
}

/* A preconditioner need not be accurate. */
static linrail_status solve_directly(linrail_krylov *plan, void *r, void *z) {
    linrail_context *context = plan->context;
    linrail_dense from = view_of(plan, plan->journal.choice.device, r);
    linrail_dense to = view_of(plan, plan->journal.choice.device, z);
    linrail_status status =
        linrail_direct_solve(plan->options.direct_preconditioner, LINRAIL_PLAIN, &from, &to);
    char cause[LR_MESSAGE_CAPACITY];
    snprintf(cause, sizeof cause, "%s", context->message);
    lr_clear_failure(context);
    if (status == LINRAIL_OK || status == LINRAIL_INACCURATE)
        return LINRAIL_OK;
    return LR_FAIL(context, status, "in the direct preconditioner: %s", cause);
}

linrail_status lr_precondition(linrail_krylov *plan, void *r, void *z, const int32_t *halt) {
    const linrail_krylov_options *options = &plan->options;
    if (options->preconditioner < LINRAIL_PRECONDITIONER_CALLBACK) {
        lr_apply_preconditioner(&plan->preconditioner, r, z, halt);
        return LINRAIL_OK;
    }
    int32_t is_halted = LR_RUNNING;
    LR_TRY(fetch_halt(plan, halt, &is_halted));
    if (is_halted)
        return LINRAIL_OK;
    if (options->direct_preconditioner)
        return solve_directly(plan, r, z);
    return call_back(plan, options->apply_preconditioner, options->preconditioner_data, r, z);
}

linrail_status lr_recompute_residual(linrail_krylov *plan) {
    lr_device *device = plan->journal.choice.device;
    const lr_pass *pass = &plan->pass;
    if (plan->apply_operator) {
        LR_TRY(lr_apply_operator(plan, pass->x, pass->r, NULL, NULL));
        device->vector[plan->view.scalar]->add_multiple(device, (lr_pair){1, 0}, plan->b, -1,
                                                        pass->r, pass->rows);
        return LINRAIL_OK;
    }
    lr_matrix matrix = lr_matrix_of(&plan->intake.matrix);
    device->sparse[plan->view.scalar]->residual(device, &matrix, false, 1, plan->b, pass->x,
                                                pass->r);
    return LINRAIL_OK;
}

linrail_status lr_norm(linrail_krylov *plan, void *vector, double *norm) {
    lr_pair square;
    take_products(plan, vector, vector);
    LR_TRY(lr_fetch(plan->journal.choice.device, &square, plan->pass.iteration->now.products,
                    sizeof square));
    *norm = square.first < INFINITY ? sqrt(square.first) : INFINITY;
    return LINRAIL_OK;
}

void lr_scale_exactly(const linrail_krylov *plan, void *values, int64_t count, int exponent) {
    lr_device *device = plan->journal.choice.device;
    while (exponent != 0) {
        int step = (int)lr_max(-LARGEST_STEP, lr_min(LARGEST_STEP, exponent));
        device->vector[plan->view.scalar]->add_multiple(device, (lr_pair){ldexp(1, step), 0},
                                                        values, 0, values, count);
        exponent -= step;
    }
}

int lr_centering_exponent(int magnitude_exponent) {
    return abs(magnitude_exponent) > HARMLESS_EXPONENT ? -magnitude_exponent : 0;
}
