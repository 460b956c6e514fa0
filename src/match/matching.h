/* Weighted matching: a choice of one entry in each row and column whose product is largest, and a
 * scaling under which those entries are the largest of all. */
#ifndef LR_MATCH_MATCHING_H
#define LR_MATCH_MATCHING_H

#include "backend/sparse_kernels.h"

/* The caller provides the arrays, of the matrix's size. */
typedef struct lr_matching {
    /* The structural rank of the nonzero entries. Below the size, the arrays mean nothing. */
    int32_t rank;
    /* Unsymmetric: the column of each row's entry. Symmetric: the row with which each forms a
     * 2 x 2 pivot, or itself; a row stays single where its own diagonal entry will do. */
    int32_t *partners;
    /* Powers of two, after which no entry is much above 1 and the matched ones are near it. For a
     * symmetric matching the two are equal. They are always normal, so matched entries fall short
     * of 1 in a matrix that would need a wider range. */
    double *row_scale;
    double *column_scale;
} lr_matching;

/* The pattern's rows are sorted, and `magnitudes` has a finite one for each entry; zeros count as
 * absent. Of a symmetric matrix only the lower triangle's are read. Magnitudes that agree to six
 * digits may tie. The result does not depend on the thread count. */
linrail_status lr_match(linrail_context *context, const lr_graph *pattern, const double *magnitudes,
                        bool is_symmetric, lr_matching *matching);

#endif
