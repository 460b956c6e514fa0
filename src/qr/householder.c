/* Householder QR of a whole matrix, and of one streamed in blocks of rows. */
#include "qr/plan.h"

/* Powers of two keep the squares in range, and change neither Q nor any digit of R. */
linrail_status lr_factor_block(linrail_qr *plan, lr_dense a, lr_dense r, bool wants_q) {
    lr_device *device = plan->journal.choice.device;
    if (!device->is_host && a.rows * a.columns > INT32_MAX)
        return LR_FAIL(
            plan->context, LINRAIL_DEVICE_UNAVAILABLE,
            "Householder QR on a GPU takes fewer than 2^31 entries at once; use the CPU");
    lr_triangularization job = {a, r, wants_q, NULL};
    LR_TRY(
        lr_take_work(plan, lr_qr_kernels(plan)->triangularization_bytes(device, &job), &job.work));
    LR_TRY(lr_find_scales(plan, a));
    lr_copy_dense(plan, (lr_dense_copy){a, a, .largest = plan->largest});
    lr_qr_kernels(plan)->triangularize(device, &job);
    lr_copy_dense(plan, (lr_dense_copy){r, r, .largest = plan->largest, .unscales = true});
    lr_survey_block(plan, r, NULL, LR_BAD_OUTPUT);
    return LINRAIL_OK;
}

linrail_status lr_run_householder(lr_qr_run *run) {
    linrail_qr *plan = run->plan;
    lr_dense matrix;
    LR_TRY(lr_take_block(plan, LR_QR_MATRIX, plan->m, plan->n, &matrix));
    LR_TRY(lr_gather(plan, run->a, matrix, false));
    LR_TRY(lr_qr_progress(run, 0.1));
    plan->q = lr_columns_of(plan, matrix, 0, plan->k);
    return lr_factor_block(plan, matrix, plan->r, run->wants_q);
}

/* R below which `filled` rows wait. Short chunks are collected, so that the result does not depend
 * on how a source cuts its rows. */
typedef struct stack {
    lr_dense block;
    int64_t filled;
} stack;

static linrail_status reduce(linrail_qr *plan, stack *waiting) {
    lr_copy_dense(plan,
                  (lr_dense_copy){lr_rows_from(plan, waiting->block, 0, plan->n), .from = plan->r});
    lr_dense used = lr_rows_from(plan, waiting->block, 0, plan->n + waiting->filled);
    waiting->filled = 0;
    return lr_factor_block(plan, used, plan->r, false);
}

static linrail_status add_rows(lr_qr_run *run, lr_dense rows, int64_t first, void *data) {
    linrail_qr *plan = run->plan;
    stack *waiting = data;
    for (int64_t done = 0; done < rows.rows;) {
        int64_t top = plan->n + waiting->filled;
        int64_t count = lr_min(rows.rows - done, waiting->block.rows - top);
        lr_copy_dense(plan, (lr_dense_copy){lr_rows_from(plan, waiting->block, top, count),
                                            .from = lr_rows_from(plan, rows, done, count)});
        waiting->filled += count;
        done += count;
        if (top + count == waiting->block.rows || first + done == plan->m)
            LR_TRY(reduce(plan, waiting));
    }
    return LINRAIL_OK;
}

linrail_status lr_run_tsqr(lr_qr_run *run) {
    linrail_qr *plan = run->plan;
    stack waiting = {0};
    LR_TRY(lr_take_block(plan, LR_QR_MATRIX, plan->n + lr_row_step(run), plan->n, &waiting.block));
    return lr_visit_rows(run, add_rows, &waiting);
}
