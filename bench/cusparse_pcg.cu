/* Conjugate gradients as NVIDIA recommends them: cuSPARSE and cuBLAS, each triangular solve
 * analyzed once. Built and driven by cusparse_pcg.py. Its buffers stay allocated until the process
 * ends. */
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusparse.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define OK(call)                                                                                   \
    do {                                                                                           \
        if (call) {                                                                                \
            fprintf(stderr, "failed: %s\n", #call);                                                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum {
    PLAIN,
    JACOBI,
    IC0
};
static const double one = 1, zero = 0;
static const cusparseSpMVAlg_t spmv_method = CUSPARSE_SPMV_ALG_DEFAULT;
static const cusparseSpSVAlg_t spsv_method = CUSPARSE_SPSV_ALG_DEFAULT;
static const cusparseSolvePolicy_t by_level = CUSPARSE_SOLVE_POLICY_USE_LEVEL;

static double now_ms(void) {
    struct timespec t;
    OK(cudaDeviceSynchronize());
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}

static void *device_bytes(size_t bytes) {
    void *p;
    OK(cudaMalloc(&p, bytes + 16));
    return p;
}

static cusparseDnVecDescr_t vector(int n, double *values) {
    cusparseDnVecDescr_t v;
    OK(cusparseCreateDnVec(&v, n, values, CUDA_R_64F));
    return v;
}

static cusparseSpMatDescr_t csr(int n, int nnz, int *ptr, int *idx, double *val) {
    cusparseSpMatDescr_t m;
    OK(cusparseCreateCsr(&m, n, n, nnz, ptr, idx, val, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                         CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    return m;
}

/* All arrays are on the device. `work` holds 5n doubles; l* is the lower triangle, factored in
 * place. `out` takes the set-up's ms, the solve's ms, the iterations, and the ms of one forward and
 * backward solve. Afterwards `work` holds r, p, q, t and z, and with IC(0) L t = r, L^T z = t. */
extern "C" void pcg(int mode, int max_iterations, int n, int nnz, int *ptr, int *idx, double *val,
                    int lnnz, int *lptr, int *lidx, double *lval, double *inverse_diagonal,
                    double *b, double *x, double *work, double *out) {
    static cusparseHandle_t sparse;
    static cublasHandle_t blas;
    if (!sparse) {
        OK(cusparseCreate(&sparse));
        OK(cublasCreate(&blas));
    }
    const cusparseOperation_t op[2] = {CUSPARSE_OPERATION_NON_TRANSPOSE,
                                       CUSPARSE_OPERATION_TRANSPOSE};
    double *r = work, *p = r + n, *q = p + n, *t = q + n, *z = mode == PLAIN ? r : t + n;
    cusparseDnVecDescr_t vp = vector(n, p), vq = vector(n, q),
                         v[3] = {vector(n, r), vector(n, t), vector(n, z)};
    cusparseSpMatDescr_t a = csr(n, nnz, ptr, idx, val), l = csr(n, lnnz, lptr, lidx, lval);
    cusparseSpSVDescr_t plan[2];
    size_t bytes;

    double start = now_ms();
    OK(cusparseSpMV_bufferSize(sparse, op[0], &one, a, vp, &zero, vq, CUDA_R_64F, spmv_method,
                               &bytes));
    void *spmv = device_bytes(bytes);
    OK(cusparseSpMV_preprocess(sparse, op[0], &one, a, vp, &zero, vq, CUDA_R_64F, spmv_method,
                               spmv));
    if (mode == IC0) {
        cusparseMatDescr_t general;
        csric02Info_t info;
        int size;
        OK(cusparseCreateMatDescr(&general));
        OK(cusparseCreateCsric02Info(&info));
        OK(cusparseDcsric02_bufferSize(sparse, n, lnnz, general, lval, lptr, lidx, info, &size));
        void *buffer = device_bytes(size);
        OK(cusparseDcsric02_analysis(sparse, n, lnnz, general, lval, lptr, lidx, info, by_level,
                                     buffer));
        OK(cusparseDcsric02(sparse, n, lnnz, general, lval, lptr, lidx, info, by_level, buffer));
        cusparseFillMode_t lower = CUSPARSE_FILL_MODE_LOWER;
        OK(cusparseSpMatSetAttribute(l, CUSPARSE_SPMAT_FILL_MODE, &lower, sizeof lower));
        for (int s = 0; s < 2; s++) {
            OK(cusparseSpSV_createDescr(&plan[s]));
            OK(cusparseSpSV_bufferSize(sparse, op[s], &one, l, v[s], v[s + 1], CUDA_R_64F,
                                       spsv_method, plan[s], &bytes));
            OK(cusparseSpSV_analysis(sparse, op[s], &one, l, v[s], v[s + 1], CUDA_R_64F,
                                     spsv_method, plan[s], device_bytes(bytes)));
        }
    }
    out[0] = now_ms() - start;

    start = now_ms();
    double norm_b, norm_r, rz = 1, rz_new, pq;
    OK(cudaMemset(x, 0, n * sizeof *x));
    OK(cudaMemset(p, 0, n * sizeof *p));
    OK(cublasDcopy(blas, n, b, 1, r, 1));
    OK(cublasDnrm2(blas, n, b, 1, &norm_b));
    int iterations = 0;
    for (; iterations < max_iterations; iterations++) {
        if (mode == JACOBI)
            OK(cublasDdgmm(blas, CUBLAS_SIDE_LEFT, n, 1, r, n, inverse_diagonal, 1, z, n));
        for (int s = 0; mode == IC0 && s < 2; s++)
            OK(cusparseSpSV_solve(sparse, op[s], &one, l, v[s], v[s + 1], CUDA_R_64F, spsv_method,
                                  plan[s]));
        OK(cublasDdot(blas, n, r, 1, z, 1, &rz_new));
        if (mode == PLAIN)
            norm_r = sqrt(rz_new);
        else
            OK(cublasDnrm2(blas, n, r, 1, &norm_r));
        if (!(norm_r > 1e-8 * norm_b))
            break;
        double beta = rz_new / rz;
        rz = rz_new;
        OK(cublasDgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, 1, &beta, p, n, &one, z, n, p, n));
        OK(cusparseSpMV(sparse, op[0], &one, a, vp, &zero, vq, CUDA_R_64F, spmv_method, spmv));
        OK(cublasDdot(blas, n, p, 1, q, 1, &pq));
        double alpha = rz / pq, minus_alpha = -alpha;
        OK(cublasDaxpy(blas, n, &alpha, p, 1, x, 1));
        OK(cublasDaxpy(blas, n, &minus_alpha, q, 1, r, 1));
    }
    out[1] = now_ms() - start;
    out[2] = iterations;

    start = now_ms();
    for (int s = 0; mode == IC0 && s < 40; s++)
        OK(cusparseSpSV_solve(sparse, op[s % 2], &one, l, v[s % 2], v[s % 2 + 1], CUDA_R_64F,
                              spsv_method, plan[s % 2]));
    out[3] = (now_ms() - start) / 20;
}
