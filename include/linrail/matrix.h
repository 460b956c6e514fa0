/* Views of the caller's matrices. Linrail borrows the arrays for the length of one call, and
 * writes only to a view that is passed as an output. */
#ifndef LINRAIL_MATRIX_H
#define LINRAIL_MATRIX_H

#include <linrail/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A complex number is its real part followed by its imaginary part. */
typedef enum linrail_scalar {
    LINRAIL_FLOAT64 = 0,
    LINRAIL_FLOAT32 = 1,
    LINRAIL_COMPLEX128 = 2,
    LINRAIL_COMPLEX64 = 3
} linrail_scalar;

/* Bytes in one value; 0 if `scalar` is not a linrail_scalar. */
size_t linrail_scalar_size(linrail_scalar scalar);

/* "float64", "float32", "complex128" or "complex64"; NULL for any other number. */
const char *linrail_scalar_name(linrail_scalar scalar);

typedef enum linrail_precision {
    LINRAIL_PRECISION_AUTO = 0, /* the matrix's or the .npy file's own; otherwise double */
    LINRAIL_PRECISION_DOUBLE = 1,
    LINRAIL_PRECISION_SINGLE = 2
} linrail_precision;

/* "auto", "double" or "single"; NULL for any other number. */
const char *linrail_precision_name(linrail_precision precision);

typedef enum linrail_memory {
    LINRAIL_MEMORY_HOST = 0,
    LINRAIL_MEMORY_DEVICE = 1 /* on the context's CUDA device */
} linrail_memory;

typedef enum linrail_sparse_format {
    LINRAIL_CSR = 0,
    LINRAIL_CSC = 1
} linrail_sparse_format;

typedef enum linrail_index_type {
    LINRAIL_INDEX32 = 0,
    LINRAIL_INDEX64 = 1
} linrail_index_type;

/* With any symmetry but LINRAIL_GENERAL, entries that lie in one triangle, either one, stand for
 * their mirror images too. If both triangles hold entries, the matrix is taken as stored. */
typedef enum linrail_symmetry {
    LINRAIL_GENERAL = 0,
    LINRAIL_SYMMETRIC = 1,
    LINRAIL_HERMITIAN = 2
} linrail_symmetry;

/* A compressed sparse matrix. Indices may be unsorted; duplicates are summed in stored order. */
typedef struct linrail_sparse {
    size_t struct_size;
    int64_t rows; /* dimensions are below 2^31 */
    int64_t columns;
    const void *offsets; /* rows + 1 of them for CSR, columns + 1 for CSC */
    const void *indices;
    const void *values;
    int32_t scalar;       /* a linrail_scalar */
    int32_t format;       /* a linrail_sparse_format */
    int32_t symmetry;     /* a linrail_symmetry */
    int32_t index_base;   /* 0 or 1, for offsets and indices alike */
    int32_t offset_type;  /* a linrail_index_type */
    int32_t index_type;   /* a linrail_index_type */
    int32_t index_memory; /* a linrail_memory: where offsets and indices lie */
    int32_t value_memory; /* a linrail_memory */
} linrail_sparse;

typedef enum linrail_operation {
    LINRAIL_PLAIN = 0,
    LINRAIL_TRANSPOSE = 1,
    LINRAIL_CONJUGATE_TRANSPOSE = 2
} linrail_operation;

typedef enum linrail_layout {
    LINRAIL_COLUMN_MAJOR = 0,
    LINRAIL_ROW_MAJOR = 1
} linrail_layout;

typedef struct linrail_dense {
    size_t struct_size;
    int64_t rows;
    int64_t columns;
    void *values;
    int64_t leading_dimension; /* values from one column (or row) to the next; default: no gap */
    int32_t scalar;            /* a linrail_scalar */
    int32_t layout;            /* a linrail_layout */
    int32_t memory;            /* a linrail_memory */
    int32_t reserved;
} linrail_dense;

/* Free the arrays of a matrix that Linrail made, such as by reading a file, and empty the view.
 * They accept NULL, an empty view, and the view of a failed call. */
void linrail_sparse_free(linrail_context *context, linrail_sparse *matrix);
void linrail_dense_free(linrail_context *context, linrail_dense *matrix);

#ifdef __cplusplus
}
#endif
#endif
