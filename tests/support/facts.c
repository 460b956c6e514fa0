#include "support/facts.h"

#include <math.h>

#include "support/cleanup.h"
#include "support/testing.h"

/* The last arguments are the lengths of the Fortran strings. */
double zlange_(const char *norm, const int *m, const int *n, const double complex *a,
               const int *lda, double *work, size_t norm_length);
void zgetrf_(const int *m, const int *n, double complex *a, const int *lda, int *pivots, int *info);
void zgecon_(const char *norm, const int *n, const double complex *a, const int *lda,
             const double *a_norm, double *reciprocal, double complex *work, double *real_work,
             int *info, size_t norm_length);
void zheev_(const char *job, const char *uplo, const int *n, double complex *a, const int *lda,
            double *eigenvalues, double complex *work, const int *work_length, double *real_work,
            int *info, size_t job_length, size_t uplo_length);

/* A spare column follows, because OpenBLAS's complex kernels read a little past their vectors. */
static block dense_copy(const model *a) {
    model whole = written_out(a);
    block dense = zero_block(a->scalar, a->order, a->order + 1);
    for (const triplet *e = whole.entries; e < whole.entries + whole.count; e++)
        block_column(&dense, e->column)[e->row] = e->value;
    return dense;
}

static void find_symmetry(const block *dense, facts *found) {
    for (int32_t column = 0; column < dense->rows; column++) {
        for (int32_t row = column; row < dense->rows; row++) {
            double complex below = block_column(dense, column)[row];
            double complex above = block_column(dense, row)[column];
            found->is_symmetric &= below == above;
            found->is_hermitian &= below == conj(above);
        }
    }
}

static void find_determinant_and_condition(block *dense, facts *found) {
    int n = dense->rows;
    int info = 0;
    int *pivots = SCRATCH(int, n);
    double *real_work = SCRATCH(double, 2 * (int64_t)n);
    double norm = zlange_("1", &n, &n, dense->values, &n, real_work, 1);
    zgetrf_(&n, &n, dense->values, &n, pivots, &info);
    for (int32_t step = 0; step < n; step++) {
        double complex pivot = block_column(dense, step)[step];
        found->log_determinant += log(cabs(pivot));
        found->determinant_sign *= (pivots[step] == step + 1 ? pivot : -pivot) / cabs(pivot);
    }
    double reciprocal = 0;
    if (info == 0)
        zgecon_("1", &n, dense->values, &n, &norm, &reciprocal,
                SCRATCH(double complex, 3 * (int64_t)n), real_work, &info, 1);
    found->condition = 1 / reciprocal;
}

static int32_t count_negative_eigenvalues(block dense) {
    int n = dense.rows;
    int length = 3 * n;
    int info = 0;
    double *eigenvalues = SCRATCH(double, n);
    zheev_("N", "L", &n, dense.values, &n, eigenvalues, SCRATCH(double complex, length), &length,
           SCRATCH(double, length), &info, 1, 1);
    assert_int_equal(info, 0);
    int32_t count = 0;
    while (count < n && eigenvalues[count] < 0)
        count++;
    return count;
}

facts facts_of(const model *a) {
    facts found = {
        .is_hermitian = true, .is_symmetric = true, .determinant_sign = 1, .condition = 1};
    if (a->order == 0)
        return found;
    block dense = dense_copy(a);
    find_symmetry(&dense, &found);
    find_determinant_and_condition(&dense, &found);
    found.negative_eigenvalues =
        found.is_hermitian ? count_negative_eigenvalues(dense_copy(a)) : -1;
    return found;
}
