/* A matrix that is too large to hold, read a few rows at a time and as often as a job needs. */
#ifndef LINRAIL_SOURCE_H
#define LINRAIL_SOURCE_H

#include <linrail/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Linrail passes it zeroed but for its size. Set one of the views. */
typedef struct linrail_chunk {
    size_t struct_size;
    const linrail_dense *dense;
    const linrail_sparse *sparse; /* best as CSR; not for QR */
} linrail_chunk;

typedef struct linrail_source {
    size_t struct_size;
    /* Points `chunk` to as many rows as it likes, at least one, from row `first_row` on. They and
     * their view must last until the next call. Each pass starts at row 0 and goes in order. A
     * nonzero return ends the job with LINRAIL_IO_ERROR. It is called on the calling thread. */
    int (*read)(void *data, int64_t first_row, linrail_chunk *chunk);
    void *data;
} linrail_source;

/* Observations as the rows of a real matrix, in either precision and any memory. Set one of the
 * three pointers. Results do not depend on how a source cuts its chunks. A sparse matrix that is
 * CSC, or stored by one triangle, is first rewritten as CSR in host memory. */
typedef struct linrail_rows {
    size_t struct_size;
    const linrail_sparse *sparse;
    const linrail_dense *dense;
    const linrail_source *source;
    int64_t rows; /* these two are read only with a source */
    int64_t columns;
} linrail_rows;

#ifdef __cplusplus
}
#endif
#endif
