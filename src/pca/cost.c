#include "pca/cost.h"

#include <math.h>

int64_t lr_pca_bytes(int64_t rows, int64_t columns, int64_t components) {
    double panels = 8 * ((double)rows + 12 * (double)columns) * (double)components;
    return (int64_t)fmin(panels, 0x1p60);
}

bool lr_rows_beat_gram(lr_pca_size size) {
    const double least_columns = 512;
    double terms = size.entries + 4 * size.rows;
    return size.columns > least_columns && 4 * terms < size.columns * size.columns;
}

static double gram_flops(lr_pca_size size) {
    double by_pairs = 20 * size.entries * size.entries / size.rows;
    return fmin(by_pairs, size.rows * size.columns * size.columns);
}

/* For one vector. Sparse flops count fourfold. */
static double product_flops(lr_pca_size size) {
    double by_rows = fmin(16 * size.entries, 4 * size.rows * size.columns);
    return fmin(by_rows, 2 * size.columns * size.columns);
}

/* The eigensolver's passes over its basis, which are little beside products with a Gram matrix. */
static double basis_bytes(lr_pca_size size, double components) {
    return 1e4 * size.columns * (components + 10);
}

void lr_add_pca_work(lr_job *job, lr_pca_size size, double components) {
    const double usual_products = 16;
    double block = fmin(2 * components, size.columns);
    job->flops += usual_products * block * product_flops(size);
    job->serial_flops += 260 * block * block * block; /* the small dense eigenproblems */
    if (size.columns > LR_MOST_GRAM_COLUMNS || lr_rows_beat_gram(size))
        job->memory_bytes += basis_bytes(size, components);
    else
        job->flops += gram_flops(size);
}
