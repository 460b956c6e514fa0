#include "process/blas_pool.h"

#include <dlfcn.h>
#include <string.h>

enum {
    OWN_THREADS = 1 /* as opposed to none, or OpenMP's */
};

static void find(const char *name, void *function) {
    void *symbol = dlsym(RTLD_DEFAULT, name);
    memcpy(function, &symbol, sizeof symbol);
}

void blas_pool_dismiss(void) {
    int (*kind_of_threads)(void) = NULL;
    void (*set_threads)(int) = NULL;
    int (*end_threads)(void) = NULL;
    find("openblas_get_parallel", &kind_of_threads);
    find("openblas_set_num_threads", &set_threads);
    find("blas_thread_shutdown_", &end_threads);
    if (!kind_of_threads || !set_threads || !end_threads || kind_of_threads() != OWN_THREADS)
        return;
    set_threads(1);
    end_threads();
}
