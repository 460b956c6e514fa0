/* T = Y x - 1 shifts^T. Each sum runs through a row's entries one by one, so neither the row's
 * place nor a stored zero changes it. */
#include "pca/kernels.h"

enum {
    ROWS_PER_TASK = 128,
    GROUP = 4 /* entries for each pass over a row of T */
};

/* `count` is a constant. */
ALWAYS_INLINE void add_entries(const lr_slab_product *job, int64_t start, int64_t entry, int count,
                               double *restrict sums) {
    const double *rows[GROUP];
    double values[GROUP];
    for (int member = 0; member < count; member++) {
        rows[member] = row_of(&job->x, lr_slab_column(&job->slab, start, entry + member));
        values[member] = job->slab.values[entry + member];
    }
    int64_t columns = job->x.columns;
    for (int64_t column = 0; column < columns; column++) {
        double sum = sums[column];
        for (int member = 0; member < count; member++)
            sum += values[member] * rows[member][column];
        sums[column] = sum;
    }
}

VECTORIZED static void project_rows(const void *given, int64_t task, int worker) {
    (void)worker;
    const lr_slab_product *job = given;
    int64_t end_row = lr_min(job->slab.rows, (task + 1) * ROWS_PER_TASK);
    for (int64_t row = task * ROWS_PER_TASK; row < end_row; row++) {
        double *sums = row_of(&job->out, row);
        memset(sums, 0, (size_t)job->x.columns * sizeof(double));
        int64_t start = lr_slab_start(&job->slab, row);
        int64_t end = lr_slab_start(&job->slab, row + 1);
        int64_t entry = start;
        for (; entry + GROUP <= end; entry += GROUP)
            add_entries(job, start, entry, GROUP, sums);
        for (; entry < end; entry++)
            add_entries(job, start, entry, 1, sums);
        if (job->shifts)
            for (int64_t column = 0; column < job->x.columns; column++)
                sums[column] -= job->shifts[column];
    }
}

void lr_cpu_project(lr_device *device, const lr_slab_product *job) {
    int64_t tasks = lr_divide_up(job->slab.rows, ROWS_PER_TASK);
    lr_run_all_tasks(device, tasks, tasks, project_rows, job);
}
