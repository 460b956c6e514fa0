/* What the PCA kernels share, and the parts of their table. */
#pragma once

#include "dense.cuh"

#include "backend/pca_kernels.h"

__device__ inline double &entry(const lr_panel &panel, int64_t row, int64_t column) {
    return panel.values[row * panel.pitch + column];
}

/* pca_sparse.cu */
void add_sparse_gram(lr_device *device, const lr_sparse_gram_job *job);
void finish_gram(lr_device *device, const lr_gram_finish *job);
void project_slab(lr_device *device, const lr_slab_product *job);
int64_t square_bytes(lr_device *device, const lr_slab_product *job);
void add_square(lr_device *device, const lr_slab_product *job);
