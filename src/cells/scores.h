/* Gene scores and ranks, from each gene's mean and variance. All arrays lie in host memory, and
 * have an item for each gene. Equal means and variances give equal bits. */
#ifndef LR_CELLS_SCORES_H
#define LR_CELLS_SCORES_H

#include "base/context.h"

typedef struct lr_gene_moments {
    int64_t genes; /* at least one */
    const double *means;
    const double *variances; /* finite, as are the means; neither is negative */
} lr_gene_moments;

/* vst's sigma, from R's interpolated loess of log10 variance on log10 mean; 0 for a constant gene.
 * A singular fit takes a pseudoinverse, as R's does, and warns in the ledger. */
linrail_status lr_expected_deviations(linrail_context *context, lr_ledger *ledger,
                                      lr_gene_moments moments, double *deviations);

/* scanpy's flavor `seurat`. A gene that has no score gets -INFINITY. */
void lr_binned_dispersions(lr_gene_moments moments, double *scores);

/* Lists the genes by falling score, with ties by position. No score is NaN. */
linrail_status lr_order_by_score(linrail_context *context, int64_t genes, const double *scores,
                                 int32_t *order);

#endif
