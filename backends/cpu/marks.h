/* A thread's dense row for a sparse product, by Gustavson's method. */
#ifndef LR_CPU_MARKS_H
#define LR_CPU_MARKS_H

#include <string.h>

#include "backend/algebra_kernels.h"
#include "base/context.h"

enum {
    LR_PRODUCT_ROWS_PER_TURN = 128,
    LR_PRODUCT_ENTRIES_PER_THREAD = 1 << 13
};

/* Each has a place for every column. */
typedef struct lr_marks {
    void *sums;
    int64_t *found;
    int32_t *seen_in; /* the latest row that had the column */
} lr_marks;

static inline int lr_product_threads(const lr_device *device, const lr_multiplication *job) {
    return lr_threads_for(device->context, job->left.entries, LR_PRODUCT_ENTRIES_PER_THREAD);
}

static inline int64_t lr_marked_columns(const lr_multiplication *job) {
    return lr_round_up(job->right.columns, 16); /* whole cache lines */
}

static inline int64_t lr_marks_bytes(const lr_multiplication *job, size_t value_size) {
    return lr_marked_columns(job) * (int64_t)(value_size + sizeof(int64_t) + sizeof(int32_t));
}

static inline lr_marks lr_fresh_marks(const lr_multiplication *job, size_t value_size, int thread) {
    int64_t columns = lr_marked_columns(job);
    char *own = (char *)job->work + thread * lr_marks_bytes(job, value_size);
    int64_t *found = (int64_t *)(own + columns * (int64_t)value_size);
    lr_marks marks = {own, found, (int32_t *)(found + columns)};
    memset(marks.seen_in, 0xff, (size_t)columns * sizeof(int32_t));
    return marks;
}

#endif
