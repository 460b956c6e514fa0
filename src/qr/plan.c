/* A QR plan's life, and its report. */
#include "qr/plan.h"

#include "sparse/view.h"

const char *linrail_qr_method_name(linrail_qr_method method) {
    static const char *const names[] = {"auto",         "householder", "wide",
                                        "cholesky-qr2", "tsqr",        "batched"};
    return (size_t)method < LR_COUNT(names) ? names[method] : NULL;
}

static linrail_status check_method(const linrail_qr *plan) {
    int32_t method = plan->options.method;
    bool needs_wide = method == LINRAIL_QR_WIDE;
    bool needs_tall = method == LINRAIL_QR_CHOLESKY || method == LINRAIL_QR_TSQR;
    if ((needs_wide && plan->m > plan->n) || (needs_tall && plan->m < plan->n))
        return LR_FAIL(
            plan->context, LINRAIL_INVALID_INPUT,
            "the method %s needs at least as many %s; use auto", linrail_qr_method_name(method),
            needs_wide != (plan->options.lq != 0) ? "columns as rows" : "rows as columns");
    if (method == LINRAIL_QR_TSQR && plan->options.keep_q)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                       "the method tsqr makes no Q; use auto or householder");
    return LINRAIL_OK;
}

static linrail_status describe(linrail_qr *plan, const linrail_qr_options *options, int64_t rows,
                               int64_t columns) {
    linrail_context *context = plan->context;
    linrail_qr_options *ours = &plan->options;
    LR_TRY(lr_import_struct(context, "options", options, ours, sizeof *ours));
    LR_TRY(lr_check_range(context, "options", "method", ours->method, LINRAIL_QR_TSQR));
    LR_TRY(lr_check_range(context, "options", "reserved", ours->reserved, 0));
    LR_TRY(lr_check_range(context, "options", "expected_calls", ours->expected_calls, INT64_MAX));
    LR_TRY(lr_check_range(context, "shape", "rows", rows, INT32_MAX - 1));
    LR_TRY(lr_check_range(context, "shape", "columns", columns, INT32_MAX - 1));
    LR_TRY(lr_check_range(context, "shape", "scalar", plan->scalar, LINRAIL_COMPLEX64));
    plan->m = ours->lq ? columns : rows;
    plan->n = ours->lq ? rows : columns;
    plan->k = lr_min(rows, columns);
    plan->result.flops = lr_qr_flops(plan);
    return check_method(plan);
}

double lr_qr_flops(const linrail_qr *plan) {
    double k = (double)plan->k;
    return lr_flop_weight(plan->scalar) * 2 * k * k * ((double)lr_max(plan->m, plan->n) - k / 3);
}

linrail_status linrail_qr_create(linrail_context *context, const linrail_qr_options *options,
                                 int64_t rows, int64_t columns, linrail_scalar scalar,
                                 linrail_qr **created) {
    if (created)
        *created = NULL;
    LR_TRY(lr_begin_creating(context, created));
    linrail_qr plan = {.context = context, .journal.context = context, .scalar = scalar};
    LR_TRY(describe(&plan, options, rows, columns));
    *created = lr_allocate(context, 1, sizeof plan);
    if (!*created)
        return LINRAIL_OUT_OF_MEMORY;
    **created = plan;
    return LINRAIL_OK;
}

void linrail_qr_destroy(linrail_qr *plan) {
    if (!plan)
        return;
    for (int buffer = 0; buffer < LR_QR_BUFFERS; buffer++)
        lr_buffer_release(&plan->buffers[buffer]);
    lr_buffer_release(&plan->on_host);
    lr_free(plan->context, plan);
}

linrail_status linrail_qr_get_result(const linrail_qr *plan, linrail_qr_result *result) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    linrail_qr_result ours = plan->result;
    ours.fell_back = plan->fallback_reason != NULL;
    return lr_give_struct(result, &ours, sizeof ours);
}

linrail_status linrail_qr_report(linrail_qr *plan, linrail_report *report) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    const linrail_figure figures[] = {
        lr_text_figure("method", linrail_qr_method_name(plan->result.method)),
        lr_real_figure("flops", plan->result.flops),
        lr_text_figure("fallback_reason", plan->fallback_reason)};
    return lr_journal_report(&plan->journal, plan->scalar, figures, LR_COUNT(figures), report);
}

linrail_status linrail_qr_r(linrail_context *context, const linrail_qr_options *options,
                            const linrail_dense *a, const linrail_dense *r,
                            linrail_qr_result *result) {
    linrail_dense view;
    linrail_qr *plan = NULL;
    LR_TRY(lr_begin_one_call(context, result));
    LR_TRY(lr_import_dense(context, "a", a, &view));
    LR_TRY(linrail_qr_create(context, options, view.rows, view.columns, view.scalar, &plan));
    linrail_status status = linrail_qr_factor(plan, a, r);
    linrail_qr_get_result(plan, result);
    lr_journal_pass_warnings(&plan->journal);
    linrail_qr_destroy(plan);
    return status;
}
