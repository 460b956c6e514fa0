/* Principal components of a sparse or dense matrix, always computed in float64.
 *
 * With Z_ij = (min(x_ij, ceiling_j) - center_j) / scale_j, the loadings V are the leading
 * eigenvectors of Z^T Z, and the scores are Z V. Z is never formed whole, and neither host nor
 * device must hold the whole matrix. Variances divide by n - 1. */
#ifndef LINRAIL_PCA_H
#define LINRAIL_PCA_H

#include <linrail/context.h>
#include <linrail/report.h>
#include <linrail/source.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum linrail_pca_method {
    LINRAIL_PCA_AUTO = 0,
    LINRAIL_PCA_DENSE_GRAM = 1,  /* Z^T Z from dense tiles of rows */
    LINRAIL_PCA_SPARSE_GRAM = 2, /* from each row's pairs; not for dense rows or large means */
    LINRAIL_PCA_OPERATOR = 3     /* no Gram matrix: each product is a pass over the rows */
} linrail_pca_method;

/* As reports spell it, such as "dense-gram"; NULL for any other number. */
const char *linrail_pca_method_name(linrail_pca_method method);

typedef struct linrail_pca_options {
    size_t struct_size;
    int64_t components; /* at most min(rows - 1, columns); default: 50, or that most */
    int32_t scale;      /* to unit variance; a constant column stays zero, with a warning */
    int32_t method;     /* a linrail_pca_method */
    /* Values are clipped at so many standard deviations above their column's mean, and then
     * centered again. Default: not at all. */
    double clip;
    /* Each pair gets |Z^T Z v - lambda v| <= tolerance * lambda, or as near as rounding allows
     * beside the largest eigenvalue. Default: 1e-12. */
    double tolerance;
} linrail_pca_options;

/* The arrays lie in host memory, and belong to the plan until its next fit. Without a fit, all is
 * zero. */
typedef struct linrail_pca_result {
    size_t struct_size;
    int64_t rows;
    int64_t columns;
    int64_t components;
    const double *loadings;  /* columns x components, row-major; largest entries are positive */
    const double *variances; /* of the scores, falling */
    const double *ratios;    /* their shares of Z's total variance */
    const double *centers;   /* one for each column, as are the next two */
    const double *scales;
    const double *ceilings; /* infinite where nothing is clipped */
    double residual;        /* the largest |Z^T Z v - lambda v|, over the largest lambda */
    int64_t products;       /* of Z^T Z with a block of vectors */
    int64_t constant_columns;
    int32_t method; /* the linrail_pca_method that ran */
    int32_t reserved;
} linrail_pca_result;

typedef struct linrail_pca linrail_pca;

linrail_status linrail_pca_create(linrail_context *context, const linrail_pca_options *options,
                                  linrail_pca **plan);

/* Accepts NULL. */
void linrail_pca_destroy(linrail_pca *plan);

/* Finds the components of at least two rows, and keeps their scores on the plan's device, which the
 * first fit chooses. NaN, infinity, and a largest magnitude outside 1e-100 to 1e100 (other than 0)
 * are LINRAIL_INVALID_INPUT. */
linrail_status linrail_pca_fit(linrail_pca *plan, const linrail_rows *x);

/* The next two need a fit. Scores are float64, rows x components, in either layout and any memory.
 */
linrail_status linrail_pca_get_scores(linrail_pca *plan, const linrail_dense *scores);

/* The scores of other rows with the same columns. */
linrail_status linrail_pca_project(linrail_pca *plan, const linrail_rows *x,
                                   const linrail_dense *scores);

/* These two leave the context's message as it is, so they can follow a failure. Without a fit the
 * result is all zeros. The stages are "pca", "project" and "download". The figures are `rows`,
 * `columns`, `components`, `method`, `products`, `residual` and `explained_variance`, the sum of
 * the ratios. Time spent in a source goes to the context's stage "read". */
linrail_status linrail_pca_get_result(const linrail_pca *plan, linrail_pca_result *result);
linrail_status linrail_pca_report(linrail_pca *plan, linrail_report *report);

/* Scores in one call, of as many components as `scores` has columns. `options` and `result` may be
 * NULL; the result has no arrays. Warnings go to the context's report. */
linrail_status linrail_principal_components(linrail_context *context,
                                            const linrail_pca_options *options,
                                            const linrail_rows *x, const linrail_dense *scores,
                                            linrail_pca_result *result);

#ifdef __cplusplus
}
#endif
#endif
