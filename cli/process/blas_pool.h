#ifndef CLI_PROCESS_BLAS_POOL_H
#define CLI_PROCESS_BLAS_POOL_H

/* Ends the threads that OpenBLAS starts when it is loaded. They spin for a tenth of a second on the
 * cores that Linrail's own threads need, and Linrail gives them no work. The library cannot do
 * this, since its caller may be using them. */
void blas_pool_dismiss(void);

#endif
