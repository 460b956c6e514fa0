/* Every BLAS and LAPACK routine that Linrail calls. */
#ifndef LR_CPU_BLAS_H
#define LR_CPU_BLAS_H

#include <stddef.h>

/* The Fortran interface, with 32-bit integers and the strings' lengths at the end. */
typedef void lr_gemm(const char *op_a, const char *op_b, const int *m, const int *n, const int *k,
                     const void *alpha, const void *a, const int *lda, const void *b,
                     const int *ldb, const void *beta, void *c, const int *ldc, size_t, size_t);
typedef void lr_herk(const char *triangle, const char *op, const int *n, const int *k,
                     const void *alpha, const void *a, const int *lda, const void *beta, void *c,
                     const int *ldc, size_t, size_t);
typedef void lr_gemv(const char *op, const int *m, const int *n, const void *alpha, const void *a,
                     const int *lda, const void *x, const int *incx, const void *beta, void *y,
                     const int *incy, size_t);
typedef void lr_trmm(const char *side, const char *triangle, const char *op, const char *diagonal,
                     const int *m, const int *n, const void *alpha, const void *a, const int *lda,
                     void *b, const int *ldb, size_t, size_t, size_t, size_t);

lr_gemm sgemm_, dgemm_, cgemm_, zgemm_;
lr_gemv sgemv_, dgemv_, cgemv_, zgemv_;
lr_trmm strmm_, dtrmm_, ctrmm_, ztrmm_, strsm_, dtrsm_, ctrsm_, ztrsm_;
lr_herk ssyrk_, dsyrk_, csyrk_, zsyrk_, cherk_, zherk_;

void dpotrf_(const char *triangle, const int *n, double *a, const int *lda, int *info, size_t);
void dtrtri_(const char *triangle, const char *diagonal, const int *n, double *a, const int *lda,
             int *info, size_t, size_t);
void dsyevd_(const char *job, const char *triangle, const int *n, double *a, const int *lda,
             double *values, double *work, const int *lwork, int *iwork, const int *liwork,
             int *info, size_t, size_t);
void dsyevr_(const char *job, const char *range, const char *triangle, const int *n, double *a,
             const int *lda, const double *least, const double *most, const int *first,
             const int *last, const double *tolerance, int *found, double *values, double *vectors,
             const int *ldv, int *supports, double *work, const int *lwork, int *iwork,
             const int *liwork, int *info, size_t, size_t, size_t);

/* Between these two calls the BLAS runs serially, as our tasks need for speed and for repeatable
 * bits. The setting is the process's, so it returns when the last user is done. */
void lr_blas_begin_serial(void);
void lr_blas_end_serial(void);

const char *lr_blas_description(void);

/* The most of the processor's peak rate that its kernels can reach. */
double lr_blas_share_of_peak(void);

#endif
