/* LAPACK sees the transposes of our panels, and so their lower triangles. */
#include "backend/host_lapack.h"

#include <float.h>
#include <limits.h>

#include "base/context.h"
#include "blas.h"
#include "pca/kernels.h"

enum {
    WORK_PER_ROW = 96 /* lets the reduction to a tridiagonal matrix work in blocks */
};

bool lr_invert_cholesky_factor(lr_panel gram) {
    const int order = (int)gram.rows;
    const int pitch = (int)gram.pitch;
    int info = 0;
    lr_blas_begin_serial();
    dpotrf_("L", &order, gram.values, &pitch, &info, 1);
    if (info == 0)
        dtrtri_("L", "N", &order, gram.values, &pitch, &info, 1, 1);
    lr_blas_end_serial();
    return info == 0;
}

/* LAPACK's arrays. It leaves the wanted pairs at the start of the last two, rising. */
typedef struct workspace {
    int lengths[2];
    double *reals;
    int *integers;
    double *values;
    double *vectors; /* one after the other, without gaps */
} workspace;

static bool select_pairs(const lr_dense_eigenproblem *problem, const workspace *work) {
    const int order = (int)problem->matrix.rows;
    const int pitch = (int)problem->matrix.pitch;
    const int first = order + 1 - (int)problem->vectors.columns;
    const double unused = 0;
    const double tolerance = 2 * DBL_MIN;
    int found = 0;
    int info = 0;
    dsyevr_("V", "I", "L", &order, problem->matrix.values, &pitch, &unused, &unused, &first, &order,
            &tolerance, &found, work->values, work->vectors, &order,
            work->integers + work->lengths[1], work->reals, &work->lengths[0], work->integers,
            &work->lengths[1], &info, 1, 1, 1);
    return info == 0 && found == problem->vectors.columns;
}

static bool find_all_pairs(const lr_dense_eigenproblem *problem, const workspace *work) {
    const int order = (int)problem->matrix.rows;
    const int pitch = (int)problem->matrix.pitch;
    int64_t count = problem->vectors.columns;
    int info = 0;
    dsyevd_("V", "L", &order, problem->matrix.values, &pitch, work->values, work->reals,
            &work->lengths[0], work->integers, &work->lengths[1], &info, 1, 1);
    memmove(work->values, work->values + order - count, (size_t)count * sizeof(double));
    for (int64_t pair = 0; pair < count; pair++)
        memcpy(work->vectors + pair * order, row_of(&problem->matrix, order - count + pair),
               (size_t)order * sizeof(double));
    return info == 0;
}

static void solve(const lr_dense_eigenproblem *problem, const workspace *work) {
    const lr_panel *vectors = &problem->vectors;
    lr_blas_begin_serial();
    bool succeeded = problem->selects ? select_pairs(problem, work) : find_all_pairs(problem, work);
    lr_blas_end_serial();
    for (int64_t pair = 0; pair < vectors->columns; pair++) {
        int64_t rising = vectors->columns - 1 - pair;
        problem->values[pair] = succeeded ? work->values[rising] : NAN;
        for (int64_t row = 0; row < vectors->rows; row++)
            row_of(vectors, row)[pair] =
                succeeded ? work->vectors[rising * vectors->rows + row] : 0;
    }
}

linrail_status lr_solve_dense_eigenproblem(linrail_context *context,
                                           const lr_dense_eigenproblem *problem) {
    int64_t order = problem->matrix.rows;
    int64_t reals = order * (WORK_PER_ROW + (problem->selects ? 0 : 2 * order));
    if (reals > INT_MAX)
        return LR_FAIL(context, LINRAIL_OUT_OF_MEMORY,
                       "LAPACK cannot find all eigenvectors of a matrix of order %lld; ask for "
                       "fewer components",
                       (long long)order);
    lr_pool pool = {.context = context};
    workspace work = {.lengths = {(int)reals, 10 * (int)order}};
    work.reals = LR_NEW(&pool, double, reals);
    work.integers = LR_NEW(&pool, int, 12 * order);
    work.values = LR_NEW(&pool, double, order);
    int64_t entries = order * problem->vectors.columns;
    work.vectors = problem->selects ? LR_NEW(&pool, double, entries) : work.reals;
    linrail_status status = pool.failed ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK;
    if (status == LINRAIL_OK)
        solve(problem, &work);
    lr_pool_release(&pool);
    return status;
}
