/* Passes over panels, entry by entry. */
#include "pca/kernels.h"

enum {
    ENTRIES_PER_TASK = 1 << 15,
    RESIDUAL_COLUMNS = 32 /* of a task */
};

/* The rows that count in one row of a combination. */
typedef struct weighted_rows {
    int count;
    double weights[3];
    const double *rows[3];
} weighted_rows;

ALWAYS_INLINE void include_row(weighted_rows *sum, double weight, const double *row) {
    sum->weights[sum->count] = weight;
    sum->rows[sum->count++] = row;
}

/* `count` is a constant. The target may be one of the rows, but overlaps none otherwise. */
ALWAYS_INLINE void sum_rows(weighted_rows sum, int count, int64_t columns, double *target) {
#pragma omp simd
    for (int64_t column = 0; column < columns; column++) {
        double total = count > 0 ? sum.weights[0] * sum.rows[0][column] : 0;
        if (count > 1)
            total += sum.weights[1] * sum.rows[1][column];
        if (count > 2)
            total += sum.weights[2] * sum.rows[2][column];
        target[column] = total;
    }
}

VECTORIZED static void combine_rows(const lr_combination *job, int64_t first, int64_t end) {
    for (int64_t row = first; row < end; row++) {
        weighted_rows sum = {0};
        double scale = job->row_scales ? job->row_scales[row] : 1;
        if (job->weight != 0)
            include_row(&sum, job->weight * scale, row_of(&job->a, row));
        for (int term = 0; term < 2; term++)
            if (job->terms[term].weight != 0)
                include_row(&sum, job->terms[term].weight, row_of(&job->terms[term].panel, row));
        double *target = row_of(&job->c, row);
        if (sum.count == 0)
            sum_rows(sum, 0, job->c.columns, target);
        else if (sum.count == 1)
            sum_rows(sum, 1, job->c.columns, target);
        else if (sum.count == 2)
            sum_rows(sum, 2, job->c.columns, target);
        else
            sum_rows(sum, 3, job->c.columns, target);
    }
}

void lr_cpu_combine_serially(const lr_combination *job) {
    combine_rows(job, 0, job->c.rows);
}

static int64_t rows_per_task(const lr_panel *panel) {
    return lr_divide_up(ENTRIES_PER_TASK, panel->columns);
}

static void combine_task(const void *given, int64_t task, int worker) {
    (void)worker;
    const lr_combination *job = given;
    int64_t rows = rows_per_task(&job->c);
    combine_rows(job, task * rows, lr_min(job->c.rows, (task + 1) * rows));
}

void lr_cpu_combine(lr_device *device, const lr_combination *job) {
    int64_t tasks = lr_divide_up(job->c.rows, rows_per_task(&job->c));
    lr_run_all_tasks(device, tasks, tasks, combine_task, job);
}

VECTORIZED static void measure_task(const void *given, int64_t task, int worker) {
    (void)worker;
    const lr_residuals_job *job = given;
    int64_t first = task * RESIDUAL_COLUMNS;
    int64_t columns = lr_min(RESIDUAL_COLUMNS, job->vectors.columns - first);
    const double *values = job->values + first;
    double squares[RESIDUAL_COLUMNS] = {0};
    for (int64_t row = 0; row < job->vectors.rows; row++) {
        const double *vectors = row_of(&job->vectors, row) + first;
        const double *images = row_of(&job->images, row) + first;
        for (int64_t column = 0; column < columns; column++) {
            double difference = images[column] - values[column] * vectors[column];
            squares[column] += difference * difference;
        }
    }
    memcpy(job->squares + first, squares, (size_t)columns * sizeof(double));
}

void lr_cpu_measure_residuals(lr_device *device, const lr_residuals_job *job) {
    int64_t tasks = lr_divide_up(job->vectors.columns, RESIDUAL_COLUMNS);
    lr_run_all_tasks(device, tasks, tasks, measure_task, job);
}
