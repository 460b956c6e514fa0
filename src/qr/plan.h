/* A QR plan, as its routes share it. They see an LQ plan's matrices transposed, and so only QR. */
#ifndef LR_QR_PLAN_H
#define LR_QR_PLAN_H

#include "backend/flow.h"
#include "backend/journal.h"
#include "qr/choice.h"
#include <linrail/qr.h>

/* The words that kernels raise. */
enum {
    LR_BAD_INPUT,
    LR_BAD_OUTPUT,
    LR_BAD_GRAM,
    LR_QR_FAULTS
};

/* A plan's buffers grow on first need, and then stay. */
enum {
    LR_QR_SMALL, /* faults */
    LR_QR_SCALES,
    LR_QR_MATRIX, /* what Householder works on, and then Q */
    LR_QR_R,
    LR_QR_SQUARES, /* Gram matrices, or Q^H */
    LR_QR_WORK,    /* the kernels' own */
    LR_QR_SIDES,
    LR_QR_IN, /* these three are the flows' */
    LR_QR_OUT,
    LR_QR_OTHER,
    LR_QR_BUFFERS
};

struct linrail_qr {
    linrail_context *context;
    lr_journal journal;
    linrail_qr_options options;
    int64_t m;
    int64_t n;
    int64_t k;
    linrail_scalar scalar;
    bool has_q;

    lr_buffer buffers[LR_QR_BUFFERS];
    lr_buffer on_host;
    int64_t *faults;
    double *largest; /* of each column of the latest block */
    double *overall; /* one more, after the faults */
    int64_t found[LR_QR_FAULTS];
    lr_dense q;
    lr_dense r;

    linrail_qr_result result;
    const char *fallback_reason;
};

/* One factorization. */
typedef struct lr_qr_run {
    linrail_qr *plan;
    lr_held a;
    const linrail_source *source; /* in place of `a` */
    lr_held r;
    bool wants_q;
    bool appends;
    bool is_in_place; /* nothing may be written until all is known to be well */
    bool has_written;
    lr_flow rows; /* of `a`, open for as long as its chunks may stay on the device */
} lr_qr_run;

static inline const lr_dense_kernels *lr_qr_kernels(const linrail_qr *plan) {
    return plan->journal.choice.device->dense[plan->scalar];
}

static inline void lr_copy_dense(const linrail_qr *plan, lr_dense_copy job) {
    lr_qr_kernels(plan)->copy(plan->journal.choice.device, &job);
}

static inline lr_dense lr_columns_of(const linrail_qr *plan, lr_dense block, int64_t first,
                                     int64_t count) {
    return lr_part_of(block, plan->scalar, 0, block.rows, first, count);
}

static inline lr_dense lr_rows_from(const linrail_qr *plan, lr_dense block, int64_t first,
                                    int64_t count) {
    return lr_part_of(block, plan->scalar, first, count, 0, block.columns);
}

/* plan.c */

/* Of Householder QR, for R alone. */
double lr_qr_flops(const linrail_qr *plan);

/* operands.c */

/* Checks a view's type, and its shape as the caller sees it; -1 allows any number. */
linrail_status lr_import_held(const linrail_qr *plan, const char *name, const linrail_dense *view,
                              int64_t rows, int64_t columns, lr_held *held);

/* The same for A, R or Q, with the shape and the result as the routes see them. */
linrail_status lr_import_factor(const linrail_qr *plan, const char *name, const linrail_dense *view,
                                int64_t rows, int64_t columns, lr_held *held);

/* R, with k rows or m. */
linrail_status lr_import_r(const linrail_qr *plan, const linrail_dense *view, lr_held *r);

/* Fails unless the two lie apart, or, where that is allowed, start as one. */
linrail_status lr_check_overlap(const linrail_qr *plan, const lr_held *a, const lr_held *r,
                                bool may_be_one, bool *is_one);

/* blocks.c: moving and checking blocks on the plan's device. */

/* A column-major block without gaps, in one of the plan's buffers. */
linrail_status lr_take_block(linrail_qr *plan, int buffer, int64_t rows, int64_t columns,
                             lr_dense *block);
linrail_status lr_take_work(linrail_qr *plan, int64_t bytes, void **work);
void lr_zero_block(const linrail_qr *plan, lr_dense without_gaps);

/* Surveys a block into the plan's `largest`. */
linrail_status lr_find_scales(linrail_qr *plan, lr_dense block);

/* Rows or columns, of `length` values, in a chunk of about so many bytes, or less under a limit. */
int64_t lr_chunk_lines(const linrail_qr *plan, int64_t length, int64_t bytes);

/* A flow of the plan's, by columns, in chunks that suit a copy. */
lr_flow lr_plain_flow(linrail_qr *plan, lr_held whole, int buffer);

/* Copy a whole matrix in, and out. A target with more rows gets zeros in them. */
linrail_status lr_gather(linrail_qr *plan, lr_held from, lr_dense to, bool conjugates);
linrail_status lr_scatter(linrail_qr *plan, lr_dense from, lr_held to, bool conjugates);

/* Raises a fault if the block has a NaN or an infinity, and any `largest` for its columns. */
void lr_survey_block(linrail_qr *plan, lr_dense block, double *largest, int fault);

void lr_clear_faults(linrail_qr *plan);
linrail_status lr_read_faults(linrail_qr *plan);

/* Progress, unless cancelling now would leave the caller's matrix half overwritten. */
linrail_status lr_qr_progress(const lr_qr_run *run, double fraction);

/* faults.c: these run only after a fault, and return the failure. */

/* Looks for a NaN or an infinity, and fails with its place. A batch has matrices of `lines` lines.
 */
linrail_status lr_find_bad_value(linrail_qr *plan, const char *name, lr_held whole,
                                 bool is_transposed, int64_t first_row, int64_t lines);

/* The same for the run's whole input. */
linrail_status lr_search_input(lr_qr_run *run);

/* The run's input is bad, or else its R overflows. */
linrail_status lr_explain_faults(lr_qr_run *run);
linrail_status lr_refuse_overflow(const linrail_qr *plan, const char *name);

/* rows.c */

typedef linrail_status lr_rows_visitor(lr_qr_run *run, lr_dense rows, int64_t first, void *data);

/* The most rows in a chunk. */
int64_t lr_row_step(const lr_qr_run *run);

/* One pass over the run's input, in chunks of rows on the device. */
linrail_status lr_visit_rows(lr_qr_run *run, lr_rows_visitor *visit, void *data);

/* Gives the source's rows from `first` on. */
linrail_status lr_read_source(const lr_qr_run *run, int64_t first, lr_held *rows);

/* householder.c */

/* Scales the columns of `a`, factors it, and scales `r` back. Nothing waits for the device. */
linrail_status lr_factor_block(linrail_qr *plan, lr_dense a, lr_dense r, bool wants_q);

/* The routes leave R in the plan's `r` and any Q in its `q`, and faults raised. TSQR starts from
 * the `r` that is there. */
linrail_status lr_run_householder(lr_qr_run *run);
linrail_status lr_run_tsqr(lr_qr_run *run);

/* cholesky.c: sets the plan's `fallback_reason` if it gives up. */
linrail_status lr_run_cholesky(lr_qr_run *run);

/* wide.c: writes the run's `r` itself. */
linrail_status lr_run_wide(lr_qr_run *run);

/* factor.c */

/* Chooses the device on the first call, for so many matrices, and starts the stage. */
linrail_status lr_begin_factoring(const lr_qr_run *run, int64_t count, linrail_stage *stage);

/* Waits for all copies, whatever the status, and ends the stage. */
linrail_status lr_end_stage(linrail_qr *plan, linrail_stage stage, linrail_status status);

#endif
