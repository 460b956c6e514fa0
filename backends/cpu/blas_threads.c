#include <omp.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "base/machine.h"
#include "blas.h"

/* Weak, so that another BLAS links too. It must then be a serial build. */
int openblas_get_num_threads(void) __attribute__((weak));
void openblas_set_num_threads(int threads) __attribute__((weak));
char *openblas_get_config(void) __attribute__((weak));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int users;
static int callers_threads;

/* An OpenMP build of OpenBLAS would change the caller's OpenMP setting too, and any other would
 * restart threads that the caller has ended. */
static void set_threads(int threads) {
    if (threads == openblas_get_num_threads())
        return;
    int openmp_threads = omp_get_max_threads();
    openblas_set_num_threads(threads);
    omp_set_num_threads(openmp_threads);
}

void lr_blas_begin_serial(void) {
    if (!openblas_set_num_threads)
        return;
    pthread_mutex_lock(&lock);
    if (users++ == 0) {
        callers_threads = openblas_get_num_threads();
        set_threads(1);
    }
    pthread_mutex_unlock(&lock);
}

void lr_blas_end_serial(void) {
    if (!openblas_set_num_threads)
        return;
    pthread_mutex_lock(&lock);
    if (--users == 0)
        set_threads(callers_threads);
    pthread_mutex_unlock(&lock);
}

const char *lr_blas_description(void) {
    return openblas_get_config ? openblas_get_config() : "a BLAS other than OpenBLAS";
}

/* An OpenBLAS that does not know the processor falls back on narrower vectors. */
double lr_blas_share_of_peak(void) {
    const char *description = lr_blas_description();
    bool has_avx2_kernels = strstr(description, " Haswell") || strstr(description, " Zen");
    return has_avx2_kernels ? 4.0 / lr_machine_vector_doubles() : 1;
}
