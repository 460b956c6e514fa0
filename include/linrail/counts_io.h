/* Files of counts: 10x folders, 10x HDF5, h5ad, Matrix Market, .npy and text tables with names; and
 * the h5ad of a workflow's results.
 *
 * A file's format is known by its content. The HDF5 formats are served by liblinrail_hdf5.so, which
 * is loaded from beside the core library on first need. Warnings, and the time taken, go to the
 * context's report. */
#ifndef LINRAIL_COUNTS_IO_H
#define LINRAIL_COUNTS_IO_H

#include <linrail/cells.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct linrail_counts_options {
    size_t struct_size;
    const char *genome;     /* of a file that has several */
    const char *layer;      /* of an h5ad file, in place of X */
    int32_t raw;            /* an h5ad file's `raw`, in place of X */
    int32_t cells_are_rows; /* of a plain matrix or table; by default genes are */
    int32_t all_features;   /* counts as genes, whatever their type */
    int32_t reserved;
} linrail_counts_options;

typedef struct linrail_counts_file linrail_counts_file;

/* `path` is a file, or a 10x folder. An HDF5 file's matrix is not read yet. */
linrail_status linrail_counts_open(linrail_context *context, const char *path,
                                   const linrail_counts_options *options,
                                   linrail_counts_file **file);

/* Accepts NULL. */
void linrail_counts_close(linrail_counts_file *file);

/* The counts, with their names, for plans of the file's context and until it is closed. The
 * matrix's `rows` and `columns` are always filled in. */
const linrail_counts *linrail_counts_of(const linrail_counts_file *file);

/* Such as "10x-folder" or "h5ad". */
const char *linrail_counts_format(const linrail_counts_file *file);

/* Writes the file's matrix and annotations, with the results of the plan's whole run on them, as an
 * h5ad that scanpy carries on from. `report` is stored too; by default, the plan's own. `path` may
 * not be the input or one of its files, and is replaced only once the new file is complete. */
linrail_status linrail_write_h5ad(linrail_counts_file *file, linrail_cells *plan,
                                  const linrail_report *report, const char *path);

/* Fails as linrail_write_h5ad would for this path, or for want of HDF5, but writes nothing. Worth
 * calling before a long run. */
linrail_status linrail_check_h5ad_path(linrail_counts_file *file, const char *path);

#ifdef __cplusplus
}
#endif
#endif
