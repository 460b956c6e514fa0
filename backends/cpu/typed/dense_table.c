#include "typed/dense_jobs.h"

const lr_dense_kernels TYPED(lr_cpu_dense) = {
    .copy = lr_copy_dense,
    .survey = lr_survey_dense,
    .multiply = lr_multiply_dense,
    .substitute = lr_substitute_dense,
    .triangularization_bytes = lr_triangularization_bytes,
    .triangularize = lr_triangularize,
    .gram_bytes = lr_gram_bytes,
    .add_gram = lr_add_gram,
    .cholesky_bytes = lr_gram_factor_bytes,
    .cholesky = lr_factor_gram,
    .batch_bytes = lr_batch_bytes,
    .factor_batch = lr_factor_batch,
};
