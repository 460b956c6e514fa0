/* CholeskyQR2: R1 from A^H A, then R2 from Q1^H Q1 for Q1 = A R1^-1, and R = R2 R1.
 *
 * Substitution makes A = Q1 R1 hold to rounding, however poor R1 is. So if the second Gram matrix
 * is near the identity, Q1 is well conditioned, and R is as good as Householder's. No step depends
 * on the columns' scales, as long as their squares are in range. */
#include "backend/vector_kernels.h"
#include "qr/plan.h"

static linrail_status run_gram_job(linrail_qr *plan, lr_gram_job job) {
    lr_device *device = plan->journal.choice.device;
    LR_TRY(lr_take_work(plan, lr_qr_kernels(plan)->gram_bytes(device, &job), &job.work));
    lr_qr_kernels(plan)->add_gram(device, &job);
    return LINRAIL_OK;
}

/* One pass. A chunk is added to `job.gram`, which then holds only what `total` has rounded away. */
typedef struct pass {
    lr_gram_job job;
    lr_dense total;
    lr_dense spare;
    bool has_total;
} pass;

static void add_square(const linrail_qr *plan, double factor, lr_dense from, double keep,
                       lr_dense to) {
    lr_device *device = plan->journal.choice.device;
    device->vector[plan->scalar]->add_multiple(device, (lr_pair){factor, 0}, from.values, keep,
                                               to.values, plan->n * plan->n);
}

/* Kahan's summation, without which many chunks would cost digits. */
static void carry_to_total(const linrail_qr *plan, pass *sums) {
    add_square(plan, 1, sums->total, 0, sums->spare);
    add_square(plan, 1, sums->job.gram, 1, sums->total);
    add_square(plan, -1, sums->total, 1, sums->spare);
    add_square(plan, 1, sums->spare, 1, sums->job.gram);
    sums->has_total = true;
}

static linrail_status add_rows(lr_qr_run *run, lr_dense rows, int64_t first, void *data) {
    pass *sums = data;
    lr_gram_job job = sums->job;
    job.a = rows;
    if (job.kept.values)
        job.kept = lr_rows_from(run->plan, job.kept, first, rows.rows);
    if (job.r.values && first > 0)
        carry_to_total(run->plan, sums);
    return run_gram_job(run->plan, job);
}

static const char *reason_for(int64_t fault) {
    if (fault == LR_GRAM_OUT_OF_RANGE)
        return "a column is zero, or too large or small to be squared";
    if (fault == LR_FAR_FROM_IDENTITY)
        return "the second Gram matrix is far from the identity, so A is ill conditioned";
    return fault ? "the Gram matrix is not positive definite, so A is ill conditioned" : NULL;
}

static linrail_status factor_gram(lr_qr_run *run, pass sums) {
    linrail_qr *plan = run->plan;
    lr_device *device = plan->journal.choice.device;
    LR_TRY(lr_visit_rows(run, add_rows, &sums));
    if (sums.has_total)
        add_square(plan, 1, sums.total, 1, sums.job.gram);
    lr_survey_block(plan, sums.job.gram, NULL, LR_BAD_INPUT);
    lr_cholesky_job job = {sums.job.gram, sums.job.r.values != NULL, plan->faults + LR_BAD_GRAM,
                           NULL};
    LR_TRY(lr_take_work(plan, lr_qr_kernels(plan)->cholesky_bytes(device, &job), &job.work));
    lr_qr_kernels(plan)->cholesky(device, &job);
    LR_TRY(lr_read_faults(plan));
    int64_t fault = plan->found[LR_BAD_GRAM];
    if (plan->found[LR_BAD_INPUT] && !sums.job.r.values)
        LR_TRY(lr_search_input(run));
    lr_clear_faults(plan);
    plan->fallback_reason = reason_for(fault);
    return LINRAIL_OK;
}

linrail_status lr_run_cholesky(lr_qr_run *run) {
    linrail_qr *plan = run->plan;
    lr_dense squares;
    lr_dense q = {0};
    LR_TRY(lr_take_block(plan, LR_QR_SQUARES, plan->n, 4 * plan->n, &squares));
    LR_TRY(run->wants_q ? lr_take_block(plan, LR_QR_MATRIX, plan->m, plan->n, &q) : LINRAIL_OK);
    lr_zero_block(plan, squares);
    lr_dense first = lr_columns_of(plan, squares, 0, plan->n);
    lr_dense second = lr_columns_of(plan, squares, plan->n, plan->n);
    pass careful = {{.r = first, .gram = second, .kept = q},
                    .total = lr_columns_of(plan, squares, 2 * plan->n, plan->n),
                    .spare = lr_columns_of(plan, squares, 3 * plan->n, plan->n)};
    LR_TRY(factor_gram(run, (pass){.job.gram = first}));
    LR_TRY(plan->fallback_reason ? LINRAIL_OK : factor_gram(run, careful));
    if (plan->fallback_reason)
        return LINRAIL_OK;
    lr_qr_kernels(plan)->multiply(plan->journal.choice.device,
                                  &(lr_dense_product){.c = plan->r, .a = second, .b = first});
    lr_copy_dense(plan, (lr_dense_copy){plan->r, plan->r, .is_upper = true});
    plan->q = q;
    return run->wants_q ? run_gram_job(plan, (lr_gram_job){.a = q, .r = second, .kept = q})
                        : LINRAIL_OK;
}
