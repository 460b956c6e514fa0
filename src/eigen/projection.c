/* A block's small projected problems: CholeskyQR and Rayleigh-Ritz. The host factors them. */
#include <float.h>

#include "backend/host_lapack.h"
#include "backend/staging.h"
#include "eigen/block.h"

enum {
    MOST_PASSES = 12,
    /* A pass loses orthogonality as |R^-1|_F^2 does. These are the last pass's most, for a column.
     */
    STRICT_LOSS = 8,
    LOOSE_LOSS = 1000
};

static linrail_status fail_as_not_finite(linrail_context *context) {
    return LR_FAIL(context, LINRAIL_NOT_CONVERGED,
                   "the search for components met values that are not finite; scale the features");
}

static lr_panel inner_products(lr_eigenblock *block, lr_panel left, lr_panel right, bool is_upper) {
    lr_panel products = lr_panel_over(block->small, left.columns, right.columns);
    lr_multiply_panels(block->solver, (lr_panel_product){.c = products,
                                                         .weight = 1,
                                                         .a = left,
                                                         .transposes_a = true,
                                                         .is_upper = is_upper,
                                                         .b = right});
    return products;
}

/* The upper triangle of X^T right. */
static linrail_status fetch_projection(lr_eigenblock *block, lr_panel right, lr_panel *projection) {
    lr_panel products = inner_products(block, block->active, right, true);
    *projection = lr_panel_over(block->staged, products.rows, products.columns);
    LR_TRY(lr_fetch(block->solver->device, projection->values, products.values,
                    lr_panel_bytes(products)));
    for (int64_t row = 0; row < products.rows; row++)
        if (!isfinite(lr_panel_row(*projection, row)[row]))
            return fail_as_not_finite(block->solver->context);
    return LINRAIL_OK;
}

static void multiply_in_place(lr_eigenblock *block, lr_panel *panel, lr_panel factor) {
    lr_multiply_panels(
        block->solver,
        (lr_panel_product){.c = block->spare, .weight = 1, .a = *panel, .b = factor});
    lr_swap_panels(panel, &block->spare);
}

void lr_deflate(lr_eigenblock *block, lr_panel x) {
    if (block->locked.columns == 0)
        return;
    lr_panel shares = inner_products(block, block->locked, x, false);
    lr_multiply_panels(
        block->solver,
        (lr_panel_product){
            .c = x, .weight = -1, .a = block->locked, .b = shares, .terms = {{1, x}}});
}

/* factor = D R^-1, where R^T R = D G D + shift I, and D G D has a unit diagonal. Returns
 * |R^-1|_F^2, or NaN if there is no such R. `scales` is work space. */
static double invert_factor(lr_panel gram, double shift, double *scales, lr_panel factor) {
    int64_t order = gram.rows;
    for (int64_t row = 0; row < order; row++) {
        double square = lr_panel_row(gram, row)[row];
        scales[row] = square > DBL_MIN ? 1 / sqrt(square) : 0;
    }
    for (int64_t row = 0; row < order; row++) {
        double *entries = lr_panel_row(factor, row);
        memset(entries, 0, (size_t)factor.pitch * sizeof(double));
        for (int64_t column = row; column < order; column++)
            entries[column] = lr_panel_row(gram, row)[column] * scales[row] * scales[column];
        entries[row] += shift;
    }
    if (!lr_invert_cholesky_factor(factor))
        return NAN;
    double loss = 0;
    for (int64_t row = 0; row < order; row++) {
        double *entries = lr_panel_row(factor, row);
        for (int64_t column = row; column < order; column++) {
            loss += entries[column] * entries[column];
            entries[column] *= scales[row];
        }
    }
    return loss;
}

/* One pass of CholeskyQR. One that needs a shift has an infinite loss, and adds noise of the size
 * of rounding, from which later passes grow new columns in place of the dependent ones. */
static linrail_status orthonormalize_once(lr_eigenblock *block, double *loss) {
    lr_eigensolver *solver = block->solver;
    lr_deflate(block, block->active);
    lr_panel gram;
    LR_TRY(fetch_projection(block, block->active, &gram));
    double *scales = lr_panel_row(gram, gram.rows);
    lr_panel factor = lr_panel_over(scales + gram.pitch, gram.rows, gram.rows);
    *loss = invert_factor(gram, 0, scales, factor);
    bool is_shifted = !(*loss < 1 / DBL_EPSILON);
    double shift = 8 * DBL_EPSILON * (double)gram.rows * sqrt((double)solver->a->size);
    if (is_shifted && isnan(invert_factor(gram, shift, scales, factor)))
        return fail_as_not_finite(solver->context);
    multiply_in_place(block, &block->active, lr_send_panel(solver, factor, block->small));
    if (is_shifted) {
        lr_add_random_columns(solver, block->active, 1, DBL_EPSILON);
        *loss = INFINITY;
    }
    return LINRAIL_OK;
}

linrail_status lr_orthonormalize(lr_eigenblock *block, bool to_rounding) {
    double most = (to_rounding ? STRICT_LOSS : LOOSE_LOSS) * (double)block->active.columns;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        double loss = INFINITY;
        LR_TRY(orthonormalize_once(block, &loss));
        if (loss <= most)
            return LINRAIL_OK;
    }
    return LR_FAIL(block->solver->context, LINRAIL_NOT_CONVERGED,
                   "the search for components lost its basis; scale the features");
}

static linrail_status project_matrix(lr_eigenblock *block, lr_panel *projection) {
    LR_TRY(lr_apply_matrix(block->solver, block->images, block->active));
    return fetch_projection(block, block->images, projection);
}

linrail_status lr_estimate_values(lr_eigenblock *block) {
    lr_panel projection;
    LR_TRY(project_matrix(block, &projection));
    double *values = block->values + block->locked.columns;
    for (int64_t column = 0; column < projection.columns; column++)
        values[column] = fmax(0, lr_panel_row(projection, column)[column]);
    return LINRAIL_OK;
}

linrail_status lr_rayleigh_ritz(lr_eigenblock *block) {
    lr_eigensolver *solver = block->solver;
    lr_panel rotation;
    LR_TRY(project_matrix(block, &rotation));
    int64_t order = rotation.rows;
    double *values = block->values + block->locked.columns;
    double *residuals = block->residuals + block->locked.columns;
    LR_TRY(lr_solve_dense_eigenproblem(
        solver->context, &(lr_dense_eigenproblem){rotation, rotation, values, false}));
    if (!isfinite(values[0]))
        return fail_as_not_finite(solver->context);
    for (int64_t column = 0; column < order; column++) {
        values[column] = fmax(0, values[column]);
        lr_panel_row(rotation, order)[column] = values[column];
    }
    rotation.rows++; /* the values travel with it */
    rotation = lr_send_panel(solver, rotation, block->small);
    rotation.rows--;
    multiply_in_place(block, &block->active, rotation);
    multiply_in_place(block, &block->images, rotation);
    lr_residuals_job job = {block->active, block->images, lr_panel_row(rotation, order),
                            lr_panel_row(rotation, order + 1)};
    solver->device->pca->measure_residuals(solver->device, &job);
    LR_TRY(lr_fetch(solver->device, residuals, job.squares, order * (int64_t)sizeof(double)));
    for (int64_t column = 0; column < order; column++)
        residuals[column] = sqrt(residuals[column]);
    return LINRAIL_OK;
}
