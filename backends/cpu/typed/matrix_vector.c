/* A sparse matrix times a vector. */
#include "typed/parts.h"

#include "shared/product.h"

typedef struct product_job {
    lr_csr matrix;
    lr_product product;
} product_job;

VECTORIZED static void multiply_part(const void *given, int64_t first, int64_t end, wide *found) {
    const product_job job = *(const product_job *)given;
    const scalar *values = job.matrix.values;
    const scalar *x = job.product.x;
    wide sums[2] = {0};
    int64_t entry = job.matrix.starts[first];
    for (int64_t row = first; row < end; row++) {
        int64_t row_end = job.matrix.starts[row + 1];
        scalar even = 0; /* two sums halve the chain of additions */
        scalar odd = 0;
        for (; entry + 1 < row_end; entry += 2) {
            even += values[entry] * x[job.matrix.indices[entry]];
            odd += values[entry + 1] * x[job.matrix.indices[entry + 1]];
        }
        if (entry < row_end)
            even += values[entry] * x[job.matrix.indices[entry]];
        entry = row_end;
        finish_product(&job.product, row, even + odd, sums);
    }
    found[0] = sums[0];
    found[1] = sums[1];
}

static void apply(lr_device *device, const lr_layout *layout, const lr_product *product) {
    if (is_halted(product->halt))
        return;
    product_job job = {layout->matrix, *product};
    wide sums[2];
    sum_over_parts(device, job.matrix.rows, job.matrix.rows + job.matrix.entries, multiply_part,
                   &job, 2, sums);
    if (product->against)
        after_product(product, sums);
}

const lr_product_kernels TYPED(lr_cpu_product) = {.apply = apply};
