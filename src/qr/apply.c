/* What a kept Q is for: writing it, multiplying by it, and least squares. */
#include "backend/staging.h"
#include "backend/vector_kernels.h"
#include "qr/plan.h"

static const double SINGULAR_SHARE = 0.03; /* of 1 / epsilon */

/* Y = Q B or Q^T B for the routes' Q, perhaps conjugated, perhaps with a substitution beside it. */
typedef struct application {
    lr_held b;
    lr_held y;
    bool transposes;
    bool conjugates;
    bool solves;
} application;

static linrail_status enter_with_q(linrail_qr *plan) {
    LR_TRY(lr_journal_enter(&plan->journal));
    if (plan->has_q)
        return LINRAIL_OK;
    return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                   "this needs a plan with keep_q, and a successful linrail_qr_factor first");
}

static linrail_stage begin_stage(linrail_qr *plan, const char *name) {
    lr_begin_flows(plan->context);
    lr_clear_faults(plan);
    return lr_stage_begin(plan->context, name, plan->journal.choice.device->name);
}

static linrail_status get_q(linrail_qr *plan, const linrail_dense *q) {
    lr_held to;
    LR_TRY(enter_with_q(plan));
    LR_TRY(lr_import_factor(plan, "q", q, plan->m, plan->k, &to));
    linrail_stage stage = begin_stage(plan, "apply");
    return lr_end_stage(plan, stage,
                        plan->k > 0 ? lr_scatter(plan, plan->q, to, false) : LINRAIL_OK);
}

linrail_status linrail_qr_get_q(linrail_qr *plan, const linrail_dense *q) {
    return LR_PLAN_CALL(plan, get_q(plan, q));
}

/* One substitution shows how much the inverse of R, with its columns scaled, can magnify. */
static linrail_status require_full_rank(linrail_qr *plan, lr_dense probe) {
    lr_device *device = plan->journal.choice.device;
    int64_t size = plan->k;
    int64_t scale_bytes = size * (int64_t)sizeof(double);
    int64_t probe_bytes = lr_round_up(size * (int64_t)linrail_scalar_size(plan->scalar), 8);
    lr_dense scaled;
    LR_TRY(lr_take_block(plan, LR_QR_SQUARES, size, size, &scaled));
    LR_TRY(lr_buffer_reserve(&plan->on_host, lr_cpu(plan->context), scale_bytes + probe_bytes,
                             "the rank test"));
    double *largest = (double *)(plan->on_host.memory + probe_bytes);
    LR_TRY(lr_find_scales(plan, plan->r));
    lr_copy_dense(plan, (lr_dense_copy){scaled, plan->r, .largest = plan->largest});
    device->vector[plan->scalar]->probe(device, probe.values, size, LR_PROBE_ALTERNATING, 0);
    lr_qr_kernels(plan)->substitute(device, &scaled, false, &probe);
    LR_TRY(lr_fetch(device, plan->on_host.memory, probe.values, probe_bytes));
    LR_TRY(lr_fetch(device, largest, plan->largest, scale_bytes));
    for (int64_t row = 0; row < size; row++) {
        double scale = ldexp(largest[row], lr_column_exponent(largest[row]));
        double growth = scale * lr_magnitude_at(plan->scalar, plan->on_host.memory, row);
        if (!(growth * lr_epsilon(plan->scalar) < SINGULAR_SHARE))
            return LR_FAIL(plan->context, LINRAIL_SINGULAR,
                           "the matrix's %s are dependent to working precision; drop some, or "
                           "regularize",
                           plan->options.lq ? "rows" : "columns");
    }
    return LINRAIL_OK;
}

/* conj(Q) B is the conjugate of Q conj(B). */
static void multiply(linrail_qr *plan, const application *use, lr_dense b, lr_dense y) {
    const lr_dense_kernels *kernels = lr_qr_kernels(plan);
    lr_device *device = plan->journal.choice.device;
    if (use->solves && !use->transposes)
        kernels->substitute(device, &plan->r, true, &b);
    if (use->conjugates && !use->transposes)
        lr_copy_dense(plan, (lr_dense_copy){b, b, .conjugates = true});
    lr_dense_product job = {y, use->transposes ? lr_transposed(plan->q) : plan->q, b,
                            .conjugates_a = use->conjugates && use->transposes};
    kernels->multiply(device, &job);
    if (use->solves && use->transposes)
        kernels->substitute(device, &plan->r, false, &y);
}

static linrail_status apply_to_all(linrail_qr *plan, const application *use) {
    lr_device *device = plan->journal.choice.device;
    int64_t columns = use->b.block.columns;
    lr_dense both;
    LR_TRY(lr_take_block(plan, LR_QR_SIDES, plan->m + plan->k, columns, &both));
    lr_dense b = lr_rows_from(plan, both, 0, use->b.block.rows);
    lr_dense y = lr_rows_from(plan, both, b.rows, use->y.block.rows);
    if (plan->k == 0) {
        lr_zero_block(plan, both);
        return lr_scatter(plan, y, use->y, false);
    }
    LR_TRY(use->solves ? require_full_rank(plan, lr_packed(both.values, plan->k, 1)) : LINRAIL_OK);
    LR_TRY(lr_gather(plan, use->b, b, false));
    LR_TRY(lr_find_bad_value(plan, "b", (lr_held){b, device}, false, 0, 0));
    multiply(plan, use, b, y);
    lr_survey_block(plan, y, NULL, LR_BAD_OUTPUT);
    LR_TRY(lr_read_faults(plan));
    if (plan->found[LR_BAD_OUTPUT])
        return lr_refuse_overflow(plan, "the result");
    return lr_scatter(plan, y, use->y, use->conjugates && !use->transposes);
}

/* An LQ plan's Q is the transpose of the routes'. */
static linrail_status run_application(linrail_qr *plan, linrail_operation operation, bool solves,
                                      const linrail_dense *b, const linrail_dense *y) {
    application use = {.transposes = (operation != LINRAIL_PLAIN) != (plan->options.lq != 0),
                       .conjugates = operation == LINRAIL_CONJUGATE_TRANSPOSE,
                       .solves = solves};
    LR_TRY(lr_import_held(plan, "b", b, use.transposes ? plan->m : plan->k, -1, &use.b));
    int64_t columns = use.b.block.columns;
    LR_TRY(lr_import_held(plan, solves ? "x" : "y", y, use.transposes ? plan->k : plan->m, columns,
                          &use.y));
    linrail_stage stage = begin_stage(plan, solves ? "solve" : "apply");
    stage.flops = lr_flop_weight(plan->scalar) * (double)(2 * plan->m + solves * plan->k) *
                  (double)(plan->k * columns);
    bool is_empty = columns == 0 || use.y.block.rows == 0;
    return lr_end_stage(plan, stage, is_empty ? LINRAIL_OK : apply_to_all(plan, &use));
}

static linrail_status apply(linrail_qr *plan, linrail_operation operation, const linrail_dense *b,
                            const linrail_dense *y) {
    LR_TRY(enter_with_q(plan));
    LR_TRY(lr_check_range(plan->context, "apply", "operation", operation,
                          LINRAIL_CONJUGATE_TRANSPOSE));
    return run_application(plan, operation, false, b, y);
}

linrail_status linrail_qr_apply(linrail_qr *plan, linrail_operation operation,
                                const linrail_dense *b, const linrail_dense *y) {
    return LR_PLAN_CALL(plan, apply(plan, operation, b, y));
}

static linrail_status solve(linrail_qr *plan, const linrail_dense *b, const linrail_dense *x) {
    LR_TRY(enter_with_q(plan));
    if (plan->m < plan->n)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT, "%s",
                       plan->options.lq
                           ? "least squares with more rows than columns needs a plan without lq"
                           : "a system with more columns than rows needs a plan with lq");
    return run_application(plan, LINRAIL_CONJUGATE_TRANSPOSE, true, b, x);
}

linrail_status linrail_qr_solve(linrail_qr *plan, const linrail_dense *b, const linrail_dense *x) {
    return LR_PLAN_CALL(plan, solve(plan, b, x));
}
