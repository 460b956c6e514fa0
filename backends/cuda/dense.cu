/* The table of dense kernels, with those that are one call of cuBLAS. */
#include "dense.cuh"
#include "vendor.cuh"

namespace {

lr_dense transposed(lr_dense block) {
    return {block.values, block.columns, block.rows, block.pitch, !block.is_row_major};
}

/* A row-major c is made as c^T = b^T a^T. */
template <class T>
void multiply(lr_device *device, const lr_dense_product *job) {
    bool turns = job->c.is_row_major;
    lr_dense c = turns ? transposed(job->c) : job->c;
    lr_dense a = turns ? transposed(job->b) : job->a;
    lr_dense b = turns ? transposed(job->a) : job->b;
    cublasOperation_t of_row_major = job->conjugates_a ? CUBLAS_OP_C : CUBLAS_OP_T;
    Libraries<T> with(device);
    with.check(with.call.gemm(with.blas, a.is_row_major ? of_row_major : CUBLAS_OP_N,
                              b.is_row_major ? CUBLAS_OP_T : CUBLAS_OP_N, narrowed(c.rows),
                              narrowed(c.columns), narrowed(a.columns), &ONE<T>, a.values,
                              pitch_of(a), b.values, pitch_of(b), &ZERO<T>, c.values, pitch_of(c)),
               "cuBLAS's gemm");
    lr_dense_survey survey = {c, nullptr, job->fault, INT64_MAX, c.rows};
    if (job->fault)
        survey_dense<T>(device, &survey);
}

template <class T>
void substitute(lr_device *device, const lr_dense *r, bool transposes, const lr_dense *b) {
    Libraries<T> with(device);
    with.check(with.call.trsm(with.blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER,
                              transposes ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                              narrowed(b->rows), narrowed(b->columns), &ONE<T>, r->values,
                              pitch_of(*r), b->values, pitch_of(*b)),
               "cuBLAS's trsm");
}

template <class T>
const lr_dense_kernels KERNELS = {load_vendor,       copy_dense<T>,  survey_dense<T>,
                                  multiply<T>,       substitute<T>,  triangularization_bytes<T>,
                                  triangularize<T>,  gram_bytes<T>,  add_gram<T>,
                                  cholesky_bytes<T>, factor_gram<T>, batch_bytes<T>,
                                  factor_batch<T>};

} // namespace

void install_dense_kernels(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->dense[scalar] = &KERNELS<decltype(zero)>;
    });
}
