/* An HDF5 file of counts. */
#ifndef LR_HDF5_INPUT_H
#define LR_HDF5_INPUT_H

#include "stream.h"

struct lr_hdf5_input {
    lr_h5 file;
    lr_stream stream;
    lr_bands bands;
    int64_t cells;
    int64_t features;
    int64_t *chunk_offsets;
    int64_t chunk_capacity;
    linrail_sparse sparse; /* the latest chunk is one of these */
    linrail_dense dense;
};

/* These need the lock. Each of the first two reads the labels and opens the matrix. */
linrail_status lr_open_10x(lr_hdf5_input *input, const linrail_counts_options *options,
                           lr_hdf5_counts *counts);
linrail_status lr_open_h5ad(lr_hdf5_input *input, const linrail_counts_options *options,
                            lr_hdf5_counts *counts);
linrail_status lr_open_dense(lr_hdf5_input *input, hid_t parent, const char *name);
linrail_status lr_open_sparse(lr_hdf5_input *input, hid_t group, lr_storage storage, int64_t cells,
                              int64_t features);

/* Takes the strings of `place` as `labels`, if they are as many as the matrix's cells or features.
 */
linrail_status lr_adopt_labels(const lr_hdf5_input *input, const char *place, lr_strings strings,
                               bool are_of_cells, const char ***labels);

/* The `read` of the input's source. */
int lr_read_chunk(void *data, int64_t first_row, linrail_chunk *chunk);

/* "csr_matrix" or "csc_matrix", and the shape, of a sparse h5ad group of any generation. */
lr_h5_name lr_sparse_encoding(hid_t group);
linrail_status lr_read_sparse_shape(const lr_h5 *file, hid_t group, int64_t shape[2]);

#endif
