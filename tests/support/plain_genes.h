/* Synthetic counts, and the first two steps of the single-cell workflow in their plainest form. */
#ifndef TESTS_SUPPORT_PLAIN_GENES_H
#define TESTS_SUPPORT_PLAIN_GENES_H

#include "support/tables.h"

/* Poisson counts of cells of five types and unequal depths, with a rare burst. No cell is empty. */
table count_table(int64_t cells, int64_t genes, uint64_t seed);

double total_of(const table *counts, int64_t cell);
table plain_normalized(const table *counts, double target_sum, bool takes_log);

/* Seurat's vst of counts. */
const double *plain_vst(const table *counts);

/* scanpy's binned dispersion of normalized counts; NaN for a constant gene. */
const double *plain_binned(const table *normalized);

const double *plain_dispersion(const table *values);

#endif
