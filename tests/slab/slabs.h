/* Slabs in host memory, and their copies on the tested device. */
#ifndef TESTS_SLAB_SLABS_H
#define TESTS_SLAB_SLABS_H

#include "backend/devices.h"
#include "backend/slab_kernels.h"
#include "support/devices.h"
#include "support/numbers.h"

enum {
    FIRST_ROW = 1000
};

typedef struct slab_shape {
    int32_t rows;
    int32_t columns;
    int32_t longest_row; /* 0 for a dense slab */
} slab_shape;

static inline lr_device *device_of(linrail_context *context) {
    return testing_gpu() ? lr_try_gpu(context) : lr_cpu(context);
}

/* Indices and values are zeros. The middle row is the longest, and some others are empty. */
static inline lr_slab blank_slab(uint64_t *seed, slab_shape shape) {
    lr_slab slab = {.first_row = FIRST_ROW, .rows = shape.rows, .columns = shape.columns};
    if (shape.longest_row > 0) {
        slab.starts = SCRATCH(int64_t, slab.rows + 1);
        for (int32_t row = 0; row < shape.rows; row++) {
            int32_t length = row % 11 == 10 ? 0 : random_below(seed, shape.longest_row + 1);
            slab.starts[row + 1] =
                slab.starts[row] + (row == shape.rows / 2 ? shape.longest_row : length);
        }
        slab.indices = SCRATCH(int32_t, slab.starts[slab.rows]);
    }
    slab.entries = lr_slab_start(&slab, slab.rows);
    slab.values = SCRATCH(double, slab.entries);
    return slab;
}

/* NULL stays NULL. */
static inline void *on_device(linrail_context *context, const void *array, int64_t count,
                              size_t size) {
    if (!array)
        return NULL;
    const void *from = count > 0 ? array : scratch(1, size);
    return place(context, tested_memory(), from, lr_max(count, 1) * (int64_t)size);
}

static inline void *from_device(linrail_context *context, const void *array, int64_t count,
                                size_t size) {
    assert_ok(context, lr_synchronize(device_of(context)));
    return retrieve(context, tested_memory(), array, count * (int64_t)size);
}

static inline lr_slab slab_on_device(linrail_context *context, lr_slab slab) {
    slab.starts = on_device(context, slab.starts, slab.rows + 1, sizeof *slab.starts);
    slab.indices = on_device(context, slab.indices, slab.entries, sizeof *slab.indices);
    slab.values = on_device(context, slab.values, slab.entries, sizeof *slab.values);
    return slab;
}

/* Full of NaN, which a kernel may not read. */
static inline void *dirty_work(linrail_context *context, int64_t bytes) {
    return on_device(context, memset(scratch(bytes + 1, 1), 0xff, (size_t)bytes), bytes, 1);
}

/* On the tested device. */
static inline linrail_context *context_with_threads(int threads) {
    return new_context((linrail_context_options){.device = tested_device(), .threads = threads});
}

#endif
