#include "support/spectra.h"

#include <math.h>

#include "base/integers.h"
#include "support/cleanup.h"
#include "support/testing.h"

typedef void qr_routine(const int *m, const int *n, void *a, const int *lda, void *tau, void *work,
                        const int *work_length, int *info);
qr_routine dgeqrf_, sgeqrf_, zgeqrf_, cgeqrf_;

void zungqr_(const int *m, const int *n, const int *k, double complex *a, const int *lda,
             const double complex *tau, double complex *work, const int *work_length, int *info);
void zgels_(const char *operation, const int *m, const int *n, const int *sides, double complex *a,
            const int *lda, double complex *b, const int *ldb, double complex *work,
            const int *work_length, int *info, size_t operation_length);
void zgesvd_(const char *job_u, const char *job_v, const int *m, const int *n, double complex *a,
             const int *lda, double *values, double complex *u, const int *ldu, double complex *v,
             const int *ldv, double complex *work, const int *work_length, double *real_work,
             int *info, size_t job_u_length, size_t job_v_length);

/* A spare column follows, because OpenBLAS's complex kernels read a little past their vectors. */
static block padded_copy(const block *a, int32_t rows) {
    block padded = zero_block(a->scalar, rows, a->columns + 1);
    put_part(&padded, 0, 0, a);
    padded.columns--;
    return padded;
}

typedef struct workspace {
    int length;
    double complex *values;
} workspace;

static workspace workspace_for(int lines) {
    int length = 64 * (lines + 80);
    return (workspace){length, SCRATCH(double complex, length + 1)};
}

static void make_diagonal_positive(block *r) {
    for (int32_t row = 0; row < r->rows; row++)
        if (creal(*entry_at(r, row, row)) < 0)
            for (int32_t column = row; column < r->columns; column++)
                *entry_at(r, row, column) *= -1;
}

block lapack_r(const block *a, linrail_scalar computed_in) {
    static qr_routine *const routines[] = {dgeqrf_, sgeqrf_, zgeqrf_, cgeqrf_};
    block r = zero_block(a->scalar, (int32_t)lr_min(a->rows, a->columns), a->columns);
    void *values = scratch(block_size(a) + a->rows, linrail_scalar_size(computed_in));
    for (int64_t at = 0; at < block_size(a); at++)
        store_value(values, computed_in, at, a->values[at]);
    workspace work = workspace_for(a->columns);
    int info = 0;
    routines[computed_in](&a->rows, &a->columns, values, &a->rows, SCRATCH(double complex, r.rows),
                          work.values, &work.length, &info);
    assert_int_equal(info, 0);
    for (int32_t column = 0; column < r.columns; column++)
        for (int32_t row = 0; row < r.rows && row <= column; row++)
            *entry_at(&r, row, column) =
                load_value(values, computed_in, (int64_t)column * a->rows + row);
    make_diagonal_positive(&r);
    return r;
}

block lapack_solution(const block *a, const block *b) {
    block factors = padded_copy(a, a->rows);
    block x = padded_copy(b, (int32_t)lr_max(a->rows, a->columns));
    workspace work = workspace_for(x.rows + x.columns);
    int info = 0;
    zgels_("N", &a->rows, &a->columns, &x.columns, factors.values, &a->rows, x.values, &x.rows,
           work.values, &work.length, &info, 1);
    assert_int_equal(info, 0);
    return part_of(&x, 0, a->columns, 0, x.columns);
}

const double *singular_values(const block *a) {
    const int one = 1;
    block copy = padded_copy(a, a->rows);
    int64_t count = lr_min(a->rows, a->columns);
    double *values = SCRATCH(double, count);
    workspace work = workspace_for(a->rows + a->columns);
    int info = 0;
    zgesvd_("N", "N", &a->rows, &a->columns, copy.values, &a->rows, values, NULL, &one, NULL, &one,
            work.values, &work.length, SCRATCH(double, 5 * count), &info, 1, 1);
    assert_int_equal(info, 0);
    return values;
}

double graded_value(double condition, int32_t index, int32_t count) {
    return index == 0 ? 1 : pow(condition, -(double)index / (count - 1));
}

static block orthonormal_block(linrail_scalar scalar, int32_t rows, int32_t columns,
                               uint64_t seed) {
    block noise = noise_block(scalar, rows, columns, seed);
    block q = padded_copy(&noise, rows);
    double complex *tau = SCRATCH(double complex, columns);
    workspace work = workspace_for(columns);
    int info = 0;
    zgeqrf_(&rows, &columns, q.values, &rows, tau, work.values, &work.length, &info);
    zungqr_(&rows, &columns, &columns, q.values, &rows, tau, work.values, &work.length, &info);
    assert_int_equal(info, 0);
    return q;
}

block graded_block(linrail_scalar scalar, int32_t rows, int32_t columns, double condition,
                   uint64_t seed) {
    int32_t count = (int32_t)lr_min(rows, columns);
    block u = orthonormal_block(scalar, rows, count, 2 * seed);
    block v = orthonormal_block(scalar, columns, count, 2 * seed + 1);
    for (int32_t column = 0; column < count; column++) {
        double value = graded_value(condition, column, count);
        for (int32_t row = 0; row < columns; row++)
            *entry_at(&v, row, column) *= value;
    }
    block right = operated(LINRAIL_CONJUGATE_TRANSPOSE, &v);
    block a = multiplied(LINRAIL_PLAIN, &u, &right);
    round_to_type(&a);
    return a;
}
