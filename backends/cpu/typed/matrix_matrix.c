/* The product of two sparse matrices. */
#include <omp.h>

#include "base/sort.h"
#include "marks.h"
#include "typed/scalar.h"

static void multiply_row(const lr_multiplication *job, int32_t row, lr_marks marks) {
    const lr_csr *right = &job->right;
    scalar *sums = marks.sums;
    int64_t count = 0;
    for (int64_t entry = job->left.starts[row]; entry < job->left.starts[row + 1]; entry++) {
        int32_t middle = job->left.indices[entry];
        if (middle < 0)
            continue;
        scalar factor = ((const scalar *)job->left.values)[entry];
        for (int64_t term = right->starts[middle]; term < right->starts[middle + 1]; term++) {
            int32_t column = right->indices[term];
            if (marks.seen_in[column] != row) {
                marks.seen_in[column] = row;
                marks.found[count++] = column;
                sums[column] = 0;
            }
            sums[column] += factor * ((const scalar *)right->values)[term];
        }
    }
    lr_sort(marks.found, count);
    int64_t first = job->product.starts[row];
    for (int64_t place = 0; place < count; place++) {
        job->product.indices[first + place] = (int32_t)marks.found[place];
        ((scalar *)job->product.values)[first + place] = sums[marks.found[place]];
    }
}

static void multiply(lr_device *device, const lr_multiplication *job) {
#pragma omp parallel num_threads(lr_product_threads(device, job))
    {
        lr_marks marks = lr_fresh_marks(job, sizeof(scalar), omp_get_thread_num());
#pragma omp for schedule(dynamic, LR_PRODUCT_ROWS_PER_TURN)
        for (int32_t row = 0; row < job->left.rows; row++)
            if (lr_row_length(&job->product, row) > 0)
                multiply_row(job, row, marks);
    }
}

const lr_algebra_kernels TYPED(lr_cpu_algebra) = {.multiply = multiply};
