/* CholeskyQR2: R1 from A^H A, then R2 from Q1^H Q1 for Q1 = A R1^-1, and R = R2 R1.
 *
 * Substitution makes A = Q1 R1 hold to rounding, however poor R1 is. So if the second Gram matrix
 * is near the identity, Q1 is well conditioned, and R is as good as Householder's. No step depends
 * on the columns' scales, as long as their squares are in range. */
#include "qr/plan.h"

static linrail_status run_gram_job(linrail_qr *plan, lr_gram_job job) {
    lr_device *device = plan->choice.device;
    LR_TRY(lr_take_work(plan, lr_dense_of(plan)->gram_bytes(device, &job), &job.work));
    lr_dense_of(plan)->add_gram(device, &job);
    return LINRAIL_OK;
}

static linrail_status add_rows(lr_qr_run *run, lr_dense rows, int64_t first, void *data) {
    lr_gram_job job = *(const lr_gram_job *)data;
    job.a = rows;
    if (job.kept.values)
        job.kept = lr_rows_from(run->plan, job.kept, first, rows.rows);
    return run_gram_job(run->plan, job);
}

static const char *reason_for(int64_t fault) {
    if (fault == LR_GRAM_OUT_OF_RANGE)
        return "a column is zero, or too large or small to be squared";
    if (fault == LR_FAR_FROM_IDENTITY)
        return "the second Gram matrix is far from the identity, so A is ill conditioned";
    return fault ? "the Gram matrix is not positive definite, so A is ill conditioned" : NULL;
}

static linrail_status factor_gram(lr_qr_run *run, lr_gram_job pass) {
    linrail_qr *plan = run->plan;
    lr_device *device = plan->choice.device;
    device->services->zero(device, pass.gram.values,
                           (size_t)(plan->n * plan->n) * linrail_scalar_size(plan->scalar));
    LR_TRY(lr_visit_rows(run, add_rows, &pass));
    lr_cholesky_job job = {pass.gram, pass.r.values != NULL, plan->faults + LR_BAD_GRAM, NULL};
    LR_TRY(lr_take_work(plan, lr_dense_of(plan)->cholesky_bytes(device, &job), &job.work));
    lr_dense_of(plan)->cholesky(device, &job);
    LR_TRY(lr_read_faults(plan));
    plan->fallback_reason = reason_for(plan->found[LR_BAD_GRAM]);
    return LINRAIL_OK;
}

linrail_status lr_run_cholesky(lr_qr_run *run) {
    linrail_qr *plan = run->plan;
    lr_dense both;
    lr_dense q = {0};
    LR_TRY(lr_take_block(plan, LR_QR_SQUARES, plan->n, 2 * plan->n, &both));
    LR_TRY(run->wants_q ? lr_take_block(plan, LR_QR_MATRIX, plan->m, plan->n, &q) : LINRAIL_OK);
    lr_dense first = lr_columns_of(plan, both, 0, plan->n);
    lr_dense second = lr_columns_of(plan, both, plan->n, plan->n);
    LR_TRY(factor_gram(run, (lr_gram_job){.gram = first}));
    if (!plan->fallback_reason)
        LR_TRY(factor_gram(run, (lr_gram_job){.r = first, .gram = second, .kept = q}));
    if (plan->fallback_reason)
        return LINRAIL_OK;
    lr_dense_of(plan)->multiply(plan->choice.device,
                                &(lr_dense_product){.c = plan->r, .a = second, .b = first});
    lr_copy_dense(plan, (lr_dense_copy){plan->r, plan->r, .is_upper = true});
    plan->q = q;
    return run->wants_q ? run_gram_job(plan, (lr_gram_job){.a = q, .r = second, .kept = q})
                        : LINRAIL_OK;
}
