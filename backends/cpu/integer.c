/* Running totals, sorting, and the pattern of a sparse product. */
#include <omp.h>
#include <string.h>

#include "base/sort.h"
#include "marks.h"

static int64_t scan_bytes(lr_device *device, int64_t length) {
    (void)device;
    (void)length;
    return 0;
}

static void scan(lr_device *device, int64_t *counts, int64_t length, void *work) {
    (void)device;
    (void)work;
    lr_counts_to_starts(counts, length);
}

static int64_t sort_bytes(lr_device *device, const lr_sorting *sorting) {
    (void)device;
    return (sorting->range + 1) * (int64_t)sizeof(int64_t);
}

static void sort(lr_device *device, const lr_sorting *sorting, void *work) {
    int64_t *next = work;
    memset(next, 0, (size_t)sort_bytes(device, sorting));
    for (int64_t item = 0; item < sorting->count; item++)
        next[sorting->keys[item]]++;
    lr_counts_to_starts(next, sorting->range);
    for (int64_t item = 0; item < sorting->count; item++) {
        int64_t place = next[sorting->keys[item]]++;
        sorting->sorted_keys[place] = sorting->keys[item];
        sorting->sorted_items[place] = sorting->items[item];
    }
}

static int64_t multiplication_bytes(lr_device *device, const lr_multiplication *job,
                                    size_t value_size) {
    return lr_product_threads(device, job) * lr_marks_bytes(job, value_size);
}

static int64_t count_row(const lr_multiplication *job, int32_t row, int32_t *seen_in) {
    int64_t count = 0;
    for (int64_t entry = job->left.starts[row]; entry < job->left.starts[row + 1]; entry++) {
        int32_t middle = job->left.indices[entry];
        if (middle < 0)
            continue;
        for (int64_t term = job->right.starts[middle]; term < job->right.starts[middle + 1];
             term++) {
            count += seen_in[job->right.indices[term]] != row;
            seen_in[job->right.indices[term]] = row;
        }
    }
    return count;
}

static void count_product(lr_device *device, const lr_multiplication *job) {
#pragma omp parallel num_threads(lr_product_threads(device, job))
    {
        lr_marks marks = lr_fresh_marks(job, 0, omp_get_thread_num());
#pragma omp for schedule(dynamic, LR_PRODUCT_ROWS_PER_TURN)
        for (int32_t row = 0; row < job->left.rows; row++) {
            bool is_wanted = !job->wanted || job->wanted[row + 1] > job->wanted[row];
            job->product.starts[row] = is_wanted ? count_row(job, row, marks.seen_in) : 0;
        }
    }
}

const lr_integer_kernels lr_cpu_integer = {.scan_bytes = scan_bytes,
                                           .scan = scan,
                                           .sort_bytes = sort_bytes,
                                           .sort = sort,
                                           .multiplication_bytes = multiplication_bytes,
                                           .count_product = count_product};
