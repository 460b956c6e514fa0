#include "eigen/whole.h"

#include <float.h>

#include "backend/host_lapack.h"
#include "backend/staging.h"

enum {
    IDENTITY_COLUMNS = 128, /* of one product */
    LEAST_SELECTING_SIZE = 256,
    LEAST_SIZE_PER_SELECTED = 6,
    ROUNDING_ALLOWANCE = 16 /* LAPACK's reduction rounds more often than one product does */
};

typedef struct whole_problem {
    lr_eigensolver host; /* the same problem, with the matrix in host memory */
    lr_panel scratch;
    lr_panel vectors;
    lr_panel images;
    double *squares;
} whole_problem;

static linrail_status apply_to_identity(lr_eigensolver *solver, lr_panel matrix) {
    int64_t size = matrix.rows;
    int64_t width = lr_min(size, IDENTITY_COLUMNS);
    lr_panel staged = lr_new_host_panel(solver, size, width);
    lr_panel units = lr_new_panel(solver, size, width);
    lr_panel images = lr_new_panel(solver, size, width);
    for (int64_t first = 0; first < size; first += width) {
        LR_TRY(lr_eigensolver_progress(solver, (double)first / (double)size / 2));
        int64_t count = lr_min(width, size - first);
        memset(staged.values, 0, (size_t)lr_panel_bytes(staged));
        for (int64_t column = 0; column < count; column++)
            lr_panel_row(staged, first + column)[column] = 1;
        lr_send_panel(solver, staged, units.values);
        LR_TRY(lr_apply_matrix(solver, lr_panel_columns(images, 0, count),
                               lr_panel_columns(units, 0, count)));
        LR_TRY(lr_fetch(solver->device, staged.values, images.values, lr_panel_bytes(images)));
        for (int64_t row = 0; row < size; row++)
            memcpy(lr_panel_row(matrix, row) + first, lr_panel_row(staged, row),
                   (size_t)count * sizeof(double));
    }
    return LINRAIL_OK;
}

static linrail_status bring_to_host(lr_eigensolver *solver, lr_panel *matrix) {
    const lr_symmetric *a = solver->a;
    *matrix = a->matrix;
    if (a->matrix.values && solver->device->is_host)
        return LINRAIL_OK;
    *matrix = lr_new_host_panel(solver, a->size, a->matrix.values ? a->matrix.pitch : a->size);
    matrix->columns = a->size;
    LR_TRY(lr_failure(solver->context));
    if (!a->matrix.values)
        return apply_to_identity(solver, *matrix);
    int64_t last_gap = (matrix->pitch - a->size) * (int64_t)sizeof(double);
    return lr_fetch(solver->device, matrix->values, a->matrix.values,
                    lr_panel_bytes(*matrix) - last_gap);
}

static void copy_rows(lr_panel to, lr_panel from) {
    for (int64_t row = 0; row < to.rows; row++)
        memcpy(lr_panel_row(to, row), lr_panel_row(from, row), (size_t)to.columns * sizeof(double));
}

static bool are_orthonormal(whole_problem *whole) {
    lr_panel vectors = whole->vectors;
    lr_panel gram = lr_panel_over(whole->scratch.values, vectors.columns, vectors.columns);
    lr_multiply_panels(&whole->host, (lr_panel_product){.c = gram,
                                                        .weight = 1,
                                                        .a = vectors,
                                                        .transposes_a = true,
                                                        .is_upper = true,
                                                        .b = vectors});
    double bound = 8 * DBL_EPSILON * sqrt((double)vectors.rows);
    for (int64_t row = 0; row < gram.rows; row++)
        for (int64_t column = row; column < gram.columns; column++)
            if (!(fabs(lr_panel_row(gram, row)[column] - (row == column)) <= bound))
                return false;
    return true;
}

static linrail_status attempt(whole_problem *whole, bool selects, bool *is_accurate) {
    lr_eigensolver *host = &whole->host;
    lr_eigenpairs *pairs = host->pairs;
    LR_TRY(lr_eigensolver_progress(host, 0.5));
    copy_rows(whole->scratch, host->a->matrix);
    LR_TRY(lr_solve_dense_eigenproblem(
        host->context,
        &(lr_dense_eigenproblem){whole->scratch, whole->vectors, pairs->values, selects}));
    pairs->flops += (selects ? 4 : 14) * pow((double)host->a->size, 3) / 3;
    for (int64_t pair = 0; pair < pairs->count; pair++)
        if (pairs->values[pair] < 0)
            pairs->values[pair] = 0;
    LR_TRY(lr_apply_matrix(host, whole->images, whole->vectors));
    host->device->pca->measure_residuals(
        host->device,
        &(lr_residuals_job){whole->vectors, whole->images, pairs->values, whole->squares});
    double largest = pairs->values[0];
    *is_accurate = !selects || are_orthonormal(whole);
    pairs->residual = 0;
    for (int64_t pair = 0; pair < pairs->count; pair++) {
        double residual = sqrt(whole->squares[pair]);
        double rounding = ROUNDING_ALLOWANCE * lr_rounding_residual(host->a, largest);
        *is_accurate &= residual <= fmax(pairs->tolerance * pairs->values[pair], rounding);
        pairs->residual = largest > 0 ? fmax(pairs->residual, residual / largest) : 0;
    }
    return lr_failure(host->context);
}

/* The residual of a given matrix is reported whatever it is, since nothing could make it smaller.
 */
static linrail_status solve_on_host(whole_problem *whole, bool is_operator) {
    lr_eigensolver *host = &whole->host;
    lr_eigenpairs *pairs = host->pairs;
    int64_t size = host->a->size;
    whole->scratch = lr_new_host_panel(host, size, size);
    whole->vectors = lr_new_host_panel(host, size, pairs->count);
    whole->images = lr_new_host_panel(host, size, pairs->count);
    whole->squares = LR_NEW(&host->pool, double, pairs->count);
    LR_TRY(lr_failure(host->context));
    bool is_accurate = false;
    if (size >= LEAST_SELECTING_SIZE && size >= LEAST_SIZE_PER_SELECTED * pairs->count)
        LR_TRY(attempt(whole, true, &is_accurate));
    if (!is_accurate)
        LR_TRY(attempt(whole, false, &is_accurate));
    if (!isfinite(pairs->values[0]) || (is_operator && !is_accurate))
        return LR_FAIL(host->context, LINRAIL_NOT_CONVERGED,
                       "the components' residual stays at %.1e of the largest variance, since the "
                       "products round too much; scale the features, or raise the tolerance",
                       pairs->residual);
    copy_rows((lr_panel){pairs->vectors, size, pairs->count, pairs->count}, whole->vectors);
    return LINRAIL_OK;
}

linrail_status lr_solve_whole(lr_eigensolver *solver) {
    lr_symmetric on_host = *solver->a;
    on_host.device = lr_cpu(solver->context);
    solver->pairs->is_full = true;
    LR_TRY(bring_to_host(solver, &on_host.matrix));
    whole_problem whole = {.host = lr_eigensolver_for(&on_host, solver->pairs)};
    whole.host.progress = solver->progress;
    linrail_status status = solve_on_host(&whole, !solver->a->matrix.values);
    lr_eigensolver_release(&whole.host);
    return status;
}
