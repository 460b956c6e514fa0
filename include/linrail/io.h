/* Reading and writing matrices: Matrix Market, NumPy's .npy, and text tables.
 *
 * A reader knows a file's format, and gzip, by content. A writer takes them from the file's name,
 * and replaces an existing file only once the new one is complete. Warnings, and the time taken, go
 * to the context's report. Free what was read by linrail_sparse_free or linrail_dense_free. */
#ifndef LINRAIL_IO_H
#define LINRAIL_IO_H

#include <linrail/context.h>
#include <linrail/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct linrail_read_options {
    size_t struct_size;
    int32_t precision;  /* a linrail_precision */
    int32_t zero_based; /* the Matrix Market file counts rows and columns from 0 */
    int32_t as_complex; /* give complex values even if the file's are real */
    int32_t reserved;
} linrail_read_options;

/* Reads any of the formats as CSR in host memory, with sorted 32-bit indices, 64-bit offsets and no
 * duplicates. The index base is the file's, 1 unless `zero_based`, so that later messages number
 * rows as the file does. A symmetric or Hermitian file gives its lower triangle. */
linrail_status linrail_read_sparse(linrail_context *context, const char *path,
                                   const linrail_read_options *options, linrail_sparse *matrix);

/* Reads any of the formats as a dense matrix in host memory, in either layout, without gaps. A
 * vector is one column. */
linrail_status linrail_read_dense(linrail_context *context, const char *path,
                                  const linrail_read_options *options, linrail_dense *matrix);

/* Reads a file in the form in which it is stored: a Matrix Market file of coordinates, or of one
 * triangle, as `sparse`, and any other as `dense`. The other view is left empty, with NULL for
 * `sparse->offsets` or `dense->values`. */
linrail_status linrail_read_matrix(linrail_context *context, const char *path,
                                   const linrail_read_options *options, linrail_sparse *sparse,
                                   linrail_dense *dense);

/* Writes a matrix in host memory as a Matrix Market coordinate file. It refuses a name that ends in
 * .npy, .csv or .tsv. */
linrail_status linrail_write_sparse(linrail_context *context, const char *path,
                                    const linrail_sparse *matrix);

/* Writes a matrix in host memory as .npy, .mtx, .csv, .tsv or, for any other name, a table with
 * spaces. Text reads back to the same bits. */
linrail_status linrail_write_dense(linrail_context *context, const char *path,
                                   const linrail_dense *matrix);

/* The same for a row-major array of integers, such as neighbors. An .npy file holds int32. */
linrail_status linrail_write_indices(linrail_context *context, const char *path, int64_t rows,
                                     int64_t columns, const int32_t *indices);

#ifdef __cplusplus
}
#endif
#endif
