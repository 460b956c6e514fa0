/* The Gram matrix of sparse rows, in plain doubles. Each entry is summed by one task, in the order
 * of the slab's rows, so the cut into tasks does not bear on the bits. */
#include "base/context.h"
#include "pca/kernels.h"

enum {
    BAND_ENTRIES = 1 << 15, /* of the rows of G that are added to together, in the L2 cache */
    BLOCK_ROWS = 4096,      /* of the slab, which pass over each band together */
    TASKS_PER_THREAD = 6,
    ENTRIES_PER_THREAD = 1 << 11,
    MIRRORED_ROWS = 32
};

typedef struct shared_gram {
    const lr_sparse_gram_job *job;
    int64_t tasks;
} shared_gram;

/* Adds a row's products for its entries from `entry` on, as long as their columns lie before the
 * band's end. Returns the first entry that is left. */
ALWAYS_INLINE int64_t add_row(const lr_sparse_gram_job *job, int64_t entry, int64_t end,
                              int64_t band_end) {
    const int32_t *restrict indices = job->slab.indices;
    const double *restrict values = job->slab.values;
    for (; entry < end && indices[entry] < band_end; entry++) {
        double *restrict sums = row_of(&job->sums, indices[entry]);
        double value = values[entry];
#pragma GCC unroll 4
        for (int64_t other = entry; other < end; other++)
            sums[indices[other]] += value * values[other];
    }
    return entry;
}

VECTORIZED static void add_to_range(const void *given, int64_t task, int worker) {
    (void)worker;
    const shared_gram *shared = given;
    const lr_slab *slab = &shared->job->slab;
    int64_t first = slab->columns * task / shared->tasks;
    int64_t end = slab->columns * (task + 1) / shared->tasks;
    int64_t band_rows = lr_divide_up(BAND_ENTRIES, slab->columns - first);
    int64_t cursors[BLOCK_ROWS];
    for (int64_t block = 0; block < slab->rows; block += BLOCK_ROWS) {
        const int64_t *starts = slab->starts + block;
        int64_t rows = lr_min(BLOCK_ROWS, slab->rows - block);
        for (int64_t row = 0; row < rows; row++)
            cursors[row] =
                lr_lower_bound(slab->indices, starts[row], starts[row + 1], (int32_t)first);
        for (int64_t band = first; band < end; band += band_rows)
            for (int64_t row = 0; row < rows; row++)
                cursors[row] = add_row(shared->job, cursors[row], starts[row + 1],
                                       lr_min(end, band + band_rows));
    }
}

/* The early ranges have the most work, and are taken first. */
void lr_cpu_add_sparse_gram(lr_device *device, const lr_sparse_gram_job *job) {
    int64_t threads = lr_threads_for(device->context, job->slab.entries, ENTRIES_PER_THREAD);
    int64_t tasks = threads == 1 ? 1 : lr_min(job->slab.columns, TASKS_PER_THREAD * threads);
    lr_run_all_tasks(device, tasks, tasks, add_to_range, &(shared_gram){job, tasks});
}

/* A task finishes some rows from the diagonal on, and the columns that mirror them. */
VECTORIZED static void finish_rows(const void *given, int64_t task, int worker) {
    (void)worker;
    const lr_gram_finish *job = given;
    const lr_panel *gram = &job->gram;
    int64_t first = task * MIRRORED_ROWS;
    int64_t end = lr_min(gram->rows, first + MIRRORED_ROWS);
    for (int64_t row = first; row < end; row++) {
        double *entries = row_of(gram, row);
        double total = job->means ? job->rows * job->means[row] : 0;
        double factor = job->factors[row];
        for (int64_t column = row; column < gram->columns; column++) {
            double centered = entries[column] - (job->means ? total * job->means[column] : 0);
            entries[column] = centered * factor * job->factors[column];
        }
    }
    for (int64_t column = first + 1; column < gram->columns; column++)
        for (int64_t row = first; row < lr_min(end, column); row++)
            row_of(gram, column)[row] = row_of(gram, row)[column];
}

void lr_cpu_finish_gram(lr_device *device, const lr_gram_finish *job) {
    int64_t tasks = lr_divide_up(job->gram.rows, MIRRORED_ROWS);
    lr_run_all_tasks(device, tasks, tasks, finish_rows, job);
}
