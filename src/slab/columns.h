/* Means and variances of a stream's columns. All arrays lie in host memory, with an item a column.
 */
#ifndef LR_SLAB_COLUMNS_H
#define LR_SLAB_COLUMNS_H

#include "slab/stream.h"

/* Set the first four fields. */
typedef struct lr_column_survey {
    lr_stream *stream;
    const char *stage;
    lr_normalization map;
    lr_pool *pool; /* for the arrays that it returns */

    lr_slab_visitor *before; /* optional: sees each slab of the first pass first */
    void *before_data;
    lr_moments *moments; /* of the latest pass, with its shifts and ceilings */
    const double *shifts;
    const double *ceilings;
} lr_column_survey;

/* One pass. Both arrays are optional. */
linrail_status lr_survey_columns(lr_column_survey *survey, const double *shifts,
                                 const double *ceilings);

/* From the latest pass, over all rows and after clipping: the mean, and the sum of the squared
 * distances from a point. */
double lr_surveyed_mean(const lr_column_survey *survey, int64_t column);
double lr_surveyed_squares(const lr_column_survey *survey, int64_t column, double point);

/* Whether sums about zero would lose over three digits of this variance. */
static inline bool lr_mean_is_large(double mean, double variance) {
    return mean * mean > 1e3 * variance;
}

/* After a pass without shifts or ceilings. Large means take one more. A column that is constant up
 * to rounding gets the variance 0. */
linrail_status lr_find_variances(lr_column_survey *survey, double *means, double *variances);

#endif
