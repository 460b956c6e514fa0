/* The members of lr_cpu_pca, and what they share. */
#ifndef LR_CPU_PCA_KERNELS_H
#define LR_CPU_PCA_KERNELS_H

#include "backend/pca_kernels.h"
#include "tasks.h"
#include "vectorized.h"

enum {
    THIN_COLUMNS = 8,
    WANTED_TASKS = 16 /* where the cut into tasks sets the order of a sum, and so is fixed */
};

ALWAYS_INLINE double *row_of(const lr_panel *panel, int64_t row) {
    return panel->values + row * panel->pitch;
}

/* At most so many rows and columns, from a given entry on. A panel without values stays so. */
ALWAYS_INLINE lr_panel window_of(const lr_panel *panel, int64_t row, int64_t column, int64_t rows,
                                 int64_t columns) {
    return (lr_panel){.values = panel->values ? row_of(panel, row) + column : NULL,
                      .rows = lr_min(rows, panel->rows - row),
                      .columns = lr_min(columns, panel->columns - column),
                      .pitch = panel->pitch};
}

/* Does a combination on the calling thread. */
void lr_cpu_combine_serially(const lr_combination *job);

/* c += weight op(a) b, for THIN_COLUMNS columns, on the calling thread. */
void lr_cpu_add_thin_product(const lr_panel_product *given);

int64_t lr_cpu_multiply_bytes(lr_device *device, const lr_panel_product *job);
void lr_cpu_multiply(lr_device *device, const lr_panel_product *job);
void lr_cpu_combine(lr_device *device, const lr_combination *job);
void lr_cpu_measure_residuals(lr_device *device, const lr_residuals_job *job);
void lr_cpu_add_sparse_gram(lr_device *device, const lr_sparse_gram_job *job);
void lr_cpu_finish_gram(lr_device *device, const lr_gram_finish *job);
void lr_cpu_project(lr_device *device, const lr_slab_product *job);
int64_t lr_cpu_square_bytes(lr_device *device, const lr_slab_product *job);
void lr_cpu_add_square(lr_device *device, const lr_slab_product *job);

#endif
