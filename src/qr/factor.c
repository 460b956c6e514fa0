/* The calls that factor one matrix: their checks, their device and their route. */
#include <stdlib.h>
#include <string.h>

#include "qr/plan.h"

enum {
    WIDE_RATIO = 2,
    TALL_RATIO = 4,
    MOST_CPU_CHOLESKY_COLUMNS = 128
};

static linrail_qr_method first_method(const lr_qr_run *run) {
    const linrail_qr *plan = run->plan;
    int32_t wanted = plan->options.method;
    if (run->source)
        return wanted == LINRAIL_QR_CHOLESKY ? LINRAIL_QR_CHOLESKY : LINRAIL_QR_TSQR;
    if (wanted != LINRAIL_QR_AUTO)
        return wanted;
    if (plan->m >= TALL_RATIO * plan->n)
        return LINRAIL_QR_CHOLESKY;
    return plan->n >= WIDE_RATIO * plan->m ? LINRAIL_QR_WIDE : LINRAIL_QR_HOUSEHOLDER;
}

static void add_bytes(lr_qr_job *job, const lr_held *held, double count) {
    const lr_dense *block = &held->block;
    linrail_context *context = held->holder->context;
    lr_device *gpu = &context->devices->gpu;
    double bytes =
        count * (double)(block->rows * block->columns) * (double)linrail_scalar_size(job->scalar);
    if (held->holder == gpu)
        job->gpu_bytes += bytes;
    else if (block->values && lr_gpu_is_usable(context) &&
             gpu->services->is_pinned(gpu, block->values))
        job->pinned_bytes += bytes;
    else
        job->pageable_bytes += bytes;
}

static lr_qr_job job_of(const lr_qr_run *run, int64_t count) {
    const double batched_bytes = 200e3; /* about what a GPU's shared memory holds */
    const linrail_qr *plan = run->plan;
    int32_t method = plan->result.method;
    double size = (double)linrail_scalar_size(plan->scalar);
    double side = (double)(method == LINRAIL_QR_TSQR ? plan->n : plan->k);
    double whole = (double)(plan->m * plan->n);
    bool streams = method == LINRAIL_QR_WIDE || (method >= LINRAIL_QR_CHOLESKY && !run->wants_q);
    bool is_too_long = method == LINRAIL_QR_HOUSEHOLDER && whole > INT32_MAX;
    double resident = size * (streams ? 7 * side * side : 3 * whole);
    double work = (method == LINRAIL_QR_CHOLESKY ? 1.5 : 1) + run->wants_q;
    double for_triangle = run->appends ? lr_flop_weight(plan->scalar) * side * side * side : 0;
    lr_qr_job job = {.scalar = plan->scalar,
                     .flops = work * plan->result.flops + for_triangle,
                     .serial_columns = side * (whole * size > batched_bytes ? (double)count : 1),
                     .resident_bytes = is_too_long ? INT64_MAX : (int64_t)fmin(0x1p62, resident),
                     .calls = lr_max(1, plan->options.expected_calls)};
    add_bytes(&job, &run->a, (double)count);
    add_bytes(&job, &run->r, (double)count);
    return job;
}

extern char **environ;

static void warn_of_lowered_precision(linrail_qr *plan) {
    for (char **setting = environ; *setting; setting++) {
        bool is_off = strcmp(*setting + strcspn(*setting, "="), "=0") == 0;
        if (!is_off && (strstr(*setting, "NVIDIA_TF32_OVERRIDE=") == *setting ||
                        strstr(*setting, "CUBLAS_EMULATE_") == *setting))
            lr_warn(&plan->journal.ledger, "%s may make cuBLAS work in another precision; unset it",
                    *setting);
    }
}

linrail_status lr_begin_factoring(const lr_qr_run *run, int64_t count, linrail_stage *stage) {
    linrail_qr *plan = run->plan;
    plan->has_q = false;
    plan->fallback_reason = NULL;
    plan->journal.ledger.stage_count = 0;
    double appended =
        2 * lr_flop_weight(plan->scalar) * (double)plan->m * (double)(plan->n * plan->n);
    plan->result.flops = run->appends ? appended : (double)count * lr_qr_flops(plan);
    if (!plan->journal.choice.device) {
        lr_qr_job job = job_of(run, count);
        LR_TRY(lr_choose_for_qr(plan->context, &job, &plan->journal.choice));
        if (!plan->journal.choice.device->is_host)
            warn_of_lowered_precision(plan);
    }
    lr_buffer *small = &plan->buffers[LR_QR_SMALL];
    int64_t bytes = sizeof plan->found + sizeof *plan->overall;
    LR_TRY(lr_buffer_reserve(small, plan->journal.choice.device, bytes, "the QR plan"));
    plan->faults = (int64_t *)small->memory;
    plan->overall = (double *)(plan->faults + LR_QR_FAULTS);
    *stage = lr_stage_begin(plan->context, "factor", plan->journal.choice.device->name);
    stage->flops = plan->result.flops;
    lr_begin_flows(plan->context);
    lr_clear_faults(plan);
    return LINRAIL_OK;
}

linrail_status lr_end_stage(linrail_qr *plan, linrail_stage stage, linrail_status status) {
    linrail_status of_copies = lr_end_flows(plan->context);
    lr_stage_replace(plan->context, &plan->journal.ledger, stage);
    return status == LINRAIL_OK ? of_copies : status;
}

static linrail_status write_r(lr_qr_run *run) {
    linrail_qr *plan = run->plan;
    LR_TRY(lr_read_faults(plan));
    if (plan->found[LR_BAD_INPUT] || plan->found[LR_BAD_OUTPUT])
        return lr_explain_faults(run);
    LR_TRY(lr_qr_progress(run, 1));
    return lr_scatter(plan, plan->r, run->r, false);
}

/* With many columns the CPU runs Householder at full speed, and that has a third fewer flops. */
static bool prefers_householder(const lr_qr_run *run) {
    const linrail_qr *plan = run->plan;
    double bytes = (double)(plan->m * plan->n) * (double)linrail_scalar_size(plan->scalar);
    return plan->options.method == LINRAIL_QR_AUTO && plan->journal.choice.device->is_host &&
           plan->n > MOST_CPU_CHOLESKY_COLUMNS &&
           4 * bytes < (double)plan->context->host_memory.limit;
}

static linrail_status run_method(lr_qr_run *run) {
    linrail_qr *plan = run->plan;
    int32_t *method = &plan->result.method;
    LR_TRY(lr_qr_progress(run, 0));
    if (*method == LINRAIL_QR_WIDE)
        return lr_run_wide(run);
    LR_TRY(lr_take_block(plan, LR_QR_R, plan->k, plan->n, &plan->r));
    if (*method == LINRAIL_QR_CHOLESKY && prefers_householder(run))
        *method = LINRAIL_QR_HOUSEHOLDER;
    if (*method == LINRAIL_QR_CHOLESKY)
        LR_TRY(lr_run_cholesky(run));
    if (plan->fallback_reason)
        *method = run->wants_q ? LINRAIL_QR_HOUSEHOLDER : LINRAIL_QR_TSQR;
    if (*method == LINRAIL_QR_HOUSEHOLDER)
        LR_TRY(lr_run_householder(run));
    if (*method == LINRAIL_QR_TSQR) {
        lr_zero_block(plan, plan->r);
        LR_TRY(lr_run_tsqr(run));
    }
    return write_r(run);
}

static linrail_status factor_run(lr_qr_run *run) {
    linrail_qr *plan = run->plan;
    linrail_stage stage;
    plan->result.method = first_method(run);
    LR_TRY(lr_begin_factoring(run, 1, &stage));
    LR_TRY(lr_end_stage(plan, stage, plan->k > 0 ? run_method(run) : LINRAIL_OK));
    plan->has_q = run->wants_q;
    return LINRAIL_OK;
}

static linrail_status factor(linrail_qr *plan, const linrail_dense *a, const linrail_dense *r) {
    LR_TRY(lr_journal_enter(&plan->journal));
    lr_qr_run run = {.plan = plan, .wants_q = plan->options.keep_q};
    LR_TRY(lr_import_factor(plan, "a", a, plan->m, plan->n, &run.a));
    LR_TRY(lr_import_r(plan, r, &run.r));
    LR_TRY(lr_check_overlap(plan, &run.a, &run.r, true, &run.is_in_place));
    return factor_run(&run);
}

linrail_status linrail_qr_factor(linrail_qr *plan, const linrail_dense *a, const linrail_dense *r) {
    return LR_PLAN_CALL(plan, factor(plan, a, r));
}

static linrail_status factor_source(linrail_qr *plan, const linrail_source *a,
                                    const linrail_dense *r) {
    LR_TRY(lr_journal_enter(&plan->journal));
    linrail_context *context = plan->context;
    linrail_source source;
    LR_TRY(lr_import_struct(context, "the source", a, &source, sizeof source));
    if (!source.read)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "the source, or its read, is NULL");
    if (plan->options.lq || plan->options.keep_q || plan->m < plan->n)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "a source needs a plan with at least as many rows as columns, and without "
                       "lq or keep_q");
    lr_qr_run run = {plan, {lr_packed(NULL, plan->m, plan->n), lr_cpu(context)}, .source = &source};
    LR_TRY(lr_import_factor(plan, "r", r, plan->n, plan->n, &run.r));
    return factor_run(&run);
}

linrail_status linrail_qr_factor_source(linrail_qr *plan, const linrail_source *a,
                                        const linrail_dense *r) {
    return LR_PLAN_CALL(plan, factor_source(plan, a, r));
}

static linrail_status extend(lr_qr_run *run) {
    linrail_qr *plan = run->plan;
    LR_TRY(lr_take_block(plan, LR_QR_R, plan->n, plan->n, &plan->r));
    LR_TRY(lr_gather(plan, run->r, plan->r, false));
    lr_copy_dense(plan, (lr_dense_copy){plan->r, plan->r, .is_upper = true});
    LR_TRY(lr_find_bad_value(plan, plan->options.lq ? "l" : "r",
                             (lr_held){plan->r, plan->journal.choice.device}, plan->options.lq, 0,
                             0));
    LR_TRY(plan->m > 0 ? lr_run_tsqr(run) : LINRAIL_OK);
    return write_r(run);
}

static linrail_status append(linrail_qr *plan, const linrail_dense *a, const linrail_dense *r) {
    LR_TRY(lr_journal_enter(&plan->journal));
    if (plan->options.keep_q)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                       "appending makes no Q; use a plan without keep_q");
    lr_qr_run run = {.plan = plan, .appends = true};
    linrail_stage stage;
    LR_TRY(lr_import_factor(plan, "a", a, plan->m, plan->n, &run.a));
    LR_TRY(lr_import_factor(plan, plan->options.lq ? "l" : "r", r, plan->n, plan->n, &run.r));
    LR_TRY(lr_check_overlap(plan, &run.a, &run.r, false, &run.is_in_place));
    plan->result.method = LINRAIL_QR_TSQR;
    LR_TRY(lr_begin_factoring(&run, 1, &stage));
    return lr_end_stage(plan, stage, plan->n > 0 ? extend(&run) : LINRAIL_OK);
}

linrail_status linrail_qr_append(linrail_qr *plan, const linrail_dense *a, const linrail_dense *r) {
    return LR_PLAN_CALL(plan, append(plan, a, r));
}
