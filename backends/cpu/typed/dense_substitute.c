/* B = R^-1 B or R^-T B, with a task for each few columns of B. */
#include "blas.h"
#include "typed/dense_jobs.h"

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
    TRSM("L", "U", job->transposes ? "T" : "N", "N", &sizes[0], &sizes[1], &one, job->r->values,
         &pitches[0], b.values, &pitches[1], 1, 1, 1, 1);
}

void lr_substitute_dense(lr_device *device, const lr_dense *r, bool transposes, const lr_dense *b) {
    int64_t tasks = lr_divide_up(b->columns, SUBSTITUTED_COLUMNS);
    double products = (double)b->rows * (double)b->rows * (double)b->columns;
    lr_run_all_tasks(device, workers_for_products(device, tasks, products), tasks,
                     substitute_columns, &(substitution){r, b, transposes});
}
