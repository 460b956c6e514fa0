/* A factored plan's matrix and its inverse as operators on blocks, and the refinement built on
 * them. */
#ifndef LR_DIRECT_OPERATORS_H
#define LR_DIRECT_OPERATORS_H

#include "direct/plan.h"

/* The matrix A; A scaled as the factors have it; and that with its diagonal brought to 1. */
typedef enum lr_matrix_form {
    LR_GIVEN_MATRIX,
    LR_SCALED_MATRIX,
    LR_EQUILIBRATED_MATRIX
} lr_matrix_form;

/* Operations on the blocks of one space, with A or its adjoint, whose flops go to one stage. */
typedef struct lr_operators {
    linrail_direct *plan;
    lr_solve_space *space;
    bool adjoint;
    linrail_stage *stage;
} lr_operators;

/* to = addend + A^-1 from, by the factors, with an optional addend. The space's work is left
 * with the scaled system's solution, in the order of elimination. */
linrail_status lr_apply_inverse(const lr_operators *use, lr_matrix_form form, void *from,
                                const void *addend, void *to);

/* r = b - A x, where NULL is a zero b. */
void lr_find_residual(const lr_operators *use, const void *b, const void *x, void *r);

/* to = -A from, for the scaled matrix. */
void lr_apply_negated_matrix(const lr_operators *use, void *from, void *to);

/* The scales of the rows, and of the columns, of the matrix in use. */
const double *lr_row_scales(const lr_operators *use);
const double *lr_column_scales(const lr_operators *use);

void lr_scale_rows(const lr_operators *use, const double *scale, void *from, void *to);

/* Summarizes each column of a block. */
linrail_status lr_summarize(const lr_operators *use, const void *block, lr_summary *columns);

/* refine.c and gmres.c */

/* Measures and improves the space's x as a solution for its b, and finds its backward error. The
 * space must be as lr_apply_inverse left it when it made x. */
linrail_status lr_refine(const lr_operators *use, const lr_summary *b_columns, double *error);

/* candidate = x + A^-1 residual in the space, with each column solved by GMRES. */
linrail_status lr_correct_by_gmres(const lr_operators *use);
int64_t lr_gmres_bytes(const linrail_direct *plan);

#endif
