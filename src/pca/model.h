/* PCA of a stream, which the public plan and the single-cell workflow share.
 *
 * Clipping edits the stream into Y, which stays sparse: where a ceiling is negative and so clips
 * the zeros too, the whole column is raised by it. Then Z = (Y - 1 offsets^T) diag(factors) / gain.
 */
#ifndef LR_PCA_MODEL_H
#define LR_PCA_MODEL_H

#include "backend/dense_kernels.h"
#include "backend/journal.h"
#include "eigen/leading.h"
#include "slab/stream.h"
#include <linrail/pca.h>

enum {
    LR_DEFAULT_COMPONENTS = 50
};

/* Starts as zeros, and may be released at any time. */
typedef struct lr_pca {
    lr_device *device;
    linrail_pca_result result;
    double flops; /* of the latest call */

    lr_pool pool;      /* host arrays, with an item for each column */
    double *variances; /* of Y */
    double *offsets;
    double *factors;     /* 0 for a constant column */
    double gain;         /* a power of two that brings Z near 1 */
    double trace;        /* the total variance of gain Z */
    double cancellation; /* the largest offset^2 / variance */

    lr_store store;               /* device arrays */
    const double *ceilings_there; /* NULL if nothing is clipped, */
    const double *levels_there;   /* and what a zero is clipped to */
    const double *offsets_there;
    const double *factors_there;
    lr_panel weights;              /* diag(factors) V / gain */
    const double *projected_means; /* offsets^T weights */
    lr_panel scores;               /* zero between its rows */
} lr_pca;

linrail_status lr_check_pca_options(linrail_context *context, const linrail_pca_options *options);

/* The components to find, or the failure that says what the most is. The words name the sides. */
linrail_status lr_count_components(linrail_context *context, int64_t wanted, int64_t rows,
                                   const char *row_word, int64_t columns, const char *column_word,
                                   int64_t *components);

/* `options` has its components counted. A failure leaves the model released. */
linrail_status lr_pca_fit(lr_pca *pca, lr_stream *stream, const linrail_pca_options *options,
                          lr_ledger *ledger);
void lr_pca_release(lr_pca *pca);

/* The fitted scores, added to the stage "download"; and those of a fresh stream, as "project". */
linrail_status lr_download_scores(lr_journal *journal, const lr_pca *pca,
                                  const linrail_dense *scores);
linrail_status lr_project_to(lr_journal *journal, lr_pca *pca, lr_stream *stream,
                             const linrail_dense *scores);

double lr_explained_variance(const linrail_pca_result *result);

static inline lr_dense lr_dense_of(lr_panel panel) {
    return (lr_dense){panel.values, panel.rows, panel.columns, panel.pitch, true};
}

/* Eigenvectors that are projected out of Z^T Z. */
typedef struct lr_deflation {
    const double *vectors; /* row-major, in host memory */
    int64_t count;
    int64_t pitch;
    double largest; /* eigenvalue */
    double next;    /* a bound on those that are left */
} lr_deflation;

/* The steps of a fit. The deflation is optional. */
linrail_status lr_standardize(lr_pca *pca, lr_stream *stream, const linrail_pca_options *options);
linrail_status lr_clip_stream(lr_pca *pca, lr_stream *stream);
linrail_status lr_solve_by_gram(lr_pca *pca, lr_stream *stream, bool is_sparse,
                                lr_eigenpairs *pairs);
linrail_status lr_solve_by_operator(lr_pca *pca, lr_stream *stream, const lr_deflation *deflation,
                                    lr_eigenpairs *pairs);
linrail_status lr_refine_small_components(lr_pca *pca, lr_stream *stream, lr_eigenpairs *pairs,
                                          lr_ledger *ledger);
linrail_status lr_weigh_loadings(lr_pca *pca);
linrail_status lr_score_stream(lr_pca *pca, lr_stream *stream, const char *stage, lr_store *store,
                               lr_panel *scores);

#endif
