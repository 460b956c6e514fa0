/* The table of dense kernels, with those that are too short for a file of their own. */
#include "typed/dense_jobs.h"

#include "blas.h"

enum {
    SUBSTITUTED_COLUMNS = 32 /* in one task */
};

typedef struct substitution {
    const lr_dense *r;
    const lr_dense *b;
    bool transposes;
} substitution;

static void substitute_columns(const void *given, int64_t task, int worker) {
    (void)worker;
    const substitution *job = given;
    lr_dense b =
        window_of(job->b, 0, task * SUBSTITUTED_COLUMNS, job->b->rows, SUBSTITUTED_COLUMNS);
    const scalar one = 1;
    const int sizes[] = {(int)b.rows, (int)b.columns};
    const int pitches[] = {(int)job->r->pitch, (int)b.pitch};
    bool is_row_major = job->r->is_row_major;
    TRSM("L", is_row_major ? "L" : "U", job->transposes != is_row_major ? "T" : "N", "N", &sizes[0],
         &sizes[1], &one, job->r->values, &pitches[0], b.values, &pitches[1], 1, 1, 1, 1);
}

static void substitute(lr_device *device, const lr_dense *r, bool transposes, const lr_dense *b) {
    int64_t tasks = lr_divide_up(b->columns, SUBSTITUTED_COLUMNS);
    double products = (double)b->rows * (double)b->rows * (double)b->columns;
    lr_run_all_tasks(device, workers_for_products(device, tasks, products), tasks,
                     substitute_columns, &(substitution){r, b, transposes});
}

static int64_t cholesky_bytes(lr_device *device, const lr_cholesky_job *job) {
    (void)device;
    (void)job;
    return 0;
}

const lr_dense_kernels TYPED(lr_cpu_dense) = {
    .copy = lr_copy_dense,
    .survey = lr_survey_dense,
    .multiply = lr_multiply_dense,
    .substitute = substitute,
    .triangularization_bytes = lr_triangularization_bytes,
    .triangularize = lr_triangularize,
    .gram_bytes = lr_gram_bytes,
    .add_gram = lr_add_gram,
    .cholesky_bytes = cholesky_bytes,
    .cholesky = lr_factor_gram,
    .batch_bytes = lr_batch_bytes,
    .factor_batch = lr_factor_batch,
};
