/* out += Y^T (Y x - 1 shifts^T) in one pass over Y. A task takes a strip of x's columns, one cache
 * line wide and packed, so that it and its sums stay in the L2 cache. Where there are few strips,
 * Y's rows are cut into parts too, which the task that ends last adds in order. */
#include "base/context.h"
#include "pca/kernels.h"

enum {
    LANES = 4,
    STRIP = 2 * LANES,
    LINE_BYTES = STRIP * sizeof(double),
    LEAST_PART_ENTRIES = 20 /* for each of Y's columns, which repays the packing and the adding */
};

typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), may_alias));

typedef struct line {
    lanes low;
    lanes high;
} line;

typedef struct strips {
    const lr_slab_product *job;
    int64_t count;
    int64_t parts;
    int64_t workers;
    line *packed;      /* a strip for each worker */
    line *sums;        /* and one for each task */
    int32_t *finished; /* counts each strip's parts */
} strips;

static strips cut(const lr_device *device, const lr_slab_product *job) {
    strips all = {.job = job, .count = lr_divide_up(job->x.columns, STRIP), .parts = 1};
    int64_t most_parts = job->slab.entries / (LEAST_PART_ENTRIES * job->slab.columns);
    while (2 * all.parts <= most_parts && all.count * all.parts < 2 * (int64_t)WANTED_TASKS)
        all.parts *= 2;
    all.workers = lr_min(all.count * all.parts, lr_threads(device->context));
    return all;
}

int64_t lr_cpu_square_bytes(lr_device *device, const lr_slab_product *job) {
    strips all = cut(device, job);
    int64_t lines = (all.workers + all.count * all.parts) * job->slab.columns;
    return (lines + 1) * LINE_BYTES + all.count * (int64_t)sizeof(int32_t);
}

ALWAYS_INLINE void add_multiple(line *sum, double factor, const line *term) {
    sum->low += factor * term->low;
    sum->high += factor * term->high;
}

/* The first `width` values, and then zeros. */
ALWAYS_INLINE void load_line(line *to, const double *from, int64_t width) {
    if (width == STRIP) {
        memcpy(to, from, sizeof *to);
        return;
    }
    memset(to, 0, sizeof *to);
    memcpy(to, from, (size_t)width * sizeof(double));
}

ALWAYS_INLINE void square_row(const int32_t *restrict indices, const double *restrict values,
                              int64_t length, const line *restrict shifts, const line *restrict x,
                              line *restrict sums) {
    line even = {-shifts->low, -shifts->high};
    line odd = {{0}, {0}};
    int64_t entry = 0;
#pragma GCC unroll 2
    for (; entry + 1 < length; entry += 2) {
        add_multiple(&even, values[entry], &x[indices[entry]]);
        add_multiple(&odd, values[entry + 1], &x[indices[entry + 1]]);
    }
    if (entry < length)
        add_multiple(&even, values[entry], &x[indices[entry]]);
    const line image = {even.low + odd.low, even.high + odd.high};
#pragma GCC unroll 4
    for (entry = 0; entry < length; entry++)
        add_multiple(&sums[indices[entry]], values[entry], &image);
}

ALWAYS_INLINE void add_parts(const strips *all, int64_t strip, int64_t width) {
    int64_t size = all->job->slab.columns;
    const line *sums = all->sums + strip * all->parts * size;
    for (int64_t row = 0; row < size; row++) {
        line total = sums[row];
        for (int64_t part = 1; part < all->parts; part++)
            add_multiple(&total, 1, &sums[part * size + row]);
        double terms[STRIP];
        memcpy(terms, &total, sizeof terms);
        double *out = row_of(&all->job->out, row) + strip * STRIP;
        for (int64_t column = 0; column < width; column++)
            out[column] += terms[column];
    }
}

VECTORIZED static void square_part(const void *given, int64_t task, int worker) {
    const strips *all = given;
    const lr_slab_product *job = all->job;
    const lr_slab slab = job->slab;
    int64_t strip = task / all->parts;
    int64_t part = task % all->parts;
    int64_t width = lr_min(STRIP, job->x.columns - strip * STRIP);
    line *x = all->packed + worker * slab.columns;
    line *sums = all->sums + task * slab.columns;
    line shifts = {{0}, {0}};
    if (job->shifts)
        load_line(&shifts, job->shifts + strip * STRIP, width);
    for (int64_t row = 0; row < slab.columns; row++)
        load_line(&x[row], row_of(&job->x, row) + strip * STRIP, width);
    memset(sums, 0, (size_t)slab.columns * sizeof *sums);
    int64_t end_row = slab.rows * (part + 1) / all->parts;
    for (int64_t row = slab.rows * part / all->parts; row < end_row; row++) {
        int64_t start = slab.starts[row];
        square_row(slab.indices + start, slab.values + start, slab.starts[row + 1] - start, &shifts,
                   x, sums);
    }
    if (__atomic_add_fetch(&all->finished[strip], 1, __ATOMIC_ACQ_REL) == all->parts)
        add_parts(all, strip, width);
}

void lr_cpu_add_square(lr_device *device, const lr_slab_product *job) {
    strips all = cut(device, job);
    int64_t tasks = all.count * all.parts;
    size_t gap = -(uintptr_t)job->work % LINE_BYTES;
    all.packed = (line *)((char *)job->work + gap);
    all.sums = all.packed + all.workers * job->slab.columns;
    all.finished = (int32_t *)(all.sums + tasks * job->slab.columns);
    memset(all.finished, 0, (size_t)all.count * sizeof(int32_t));
    lr_run_all_tasks(device, all.workers, tasks, square_part, &all);
}
