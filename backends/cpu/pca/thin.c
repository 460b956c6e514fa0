/* Products whose B has just THIN_COLUMNS columns. Each entry of A is used too seldom to repay the
 * BLAS's packing, so these loops read A's rows where they lie, a few at a time. */
#include "pca/kernels.h"

enum {
    GROUP = 4 /* of A's rows */
};

typedef double lanes __attribute__((vector_size(THIN_COLUMNS / 2 * sizeof(double)),
                                    aligned(sizeof(double)), may_alias));

ALWAYS_INLINE lanes *halves_of(const lr_panel *panel, int64_t row) {
    return (lanes *)row_of(panel, row);
}

/* `count` is a constant, here and below. */
ALWAYS_INLINE void add_to_rows(const lr_panel_product *job, int64_t first, int count) {
    lanes sums[GROUP][2] = {0};
    for (int64_t inner = 0; inner < job->b.rows; inner++) {
        const lanes *factors = halves_of(&job->b, inner);
        for (int member = 0; member < count; member++)
            for (int half = 0; half < 2; half++)
                sums[member][half] += row_of(&job->a, first + member)[inner] * factors[half];
    }
    for (int member = 0; member < count; member++)
        for (int half = 0; half < 2; half++)
            halves_of(&job->c, first + member)[half] += job->weight * sums[member][half];
}

ALWAYS_INLINE void add_from_rows(const lr_panel_product *job, int64_t first, int count) {
    lanes factors[GROUP][2];
    for (int member = 0; member < count; member++)
        for (int half = 0; half < 2; half++)
            factors[member][half] = job->weight * halves_of(&job->b, first + member)[half];
    for (int64_t row = 0; row < job->c.rows; row++) {
        lanes *target = halves_of(&job->c, row);
        lanes sums[2] = {target[0], target[1]};
        for (int member = 0; member < count; member++)
            for (int half = 0; half < 2; half++)
                sums[half] += row_of(&job->a, first + member)[row] * factors[member][half];
        target[0] = sums[0];
        target[1] = sums[1];
    }
}

ALWAYS_INLINE void use_rows(const lr_panel_product *job, int64_t first, int count) {
    if (job->transposes_a)
        add_from_rows(job, first, count);
    else
        add_to_rows(job, first, count);
}

VECTORIZED void lr_cpu_add_thin_product(const lr_panel_product *given) {
    const lr_panel_product job = *given;
    int64_t row = 0;
    for (; row + GROUP <= job.a.rows; row += GROUP)
        use_rows(&job, row, GROUP);
    for (; row < job.a.rows; row++)
        use_rows(&job, row, 1);
}
