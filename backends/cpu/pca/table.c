#include "pca/kernels.h"

const lr_pca_kernels lr_cpu_pca = {
    .multiply_bytes = lr_cpu_multiply_bytes,
    .multiply = lr_cpu_multiply,
    .combine = lr_cpu_combine,
    .measure_residuals = lr_cpu_measure_residuals,
    .add_sparse_gram = lr_cpu_add_sparse_gram,
    .finish_gram = lr_cpu_finish_gram,
    .project = lr_cpu_project,
    .square_bytes = lr_cpu_square_bytes,
    .add_square = lr_cpu_add_square,
};
