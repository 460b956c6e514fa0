/* A caller's square matrix, taken to a device as sorted rows of a symmetric pattern. One that is
 * stored so is checked and copied there, and only any other's pattern visits the host. */
#ifndef LR_SPARSE_INTAKE_H
#define LR_SPARSE_INTAKE_H

#include "sparse/builder.h"
#include "sparse/pattern.h"

typedef struct lr_intake {
    lr_csr matrix;
    lr_pattern form; /* with its map on the device, and without a graph */
    void *incoming;  /* the caller's values from the other device, if they need the map */
} lr_intake;

linrail_status lr_take_pattern(lr_builder *builder, lr_store *store, const linrail_sparse *view,
                               lr_intake *intake);

/* Copies the caller's values in. */
linrail_status lr_load_values(const lr_builder *builder, lr_store *store, lr_intake *intake,
                              lr_device *holder, const void *values);

static inline lr_matrix lr_matrix_of(const lr_csr *matrix) {
    return (lr_matrix){lr_pattern_of(matrix), matrix->entries, matrix->values};
}

/* The matrix's arrays in host memory: themselves, or copies in a store of the host's. */
linrail_status lr_bring_to_host(const lr_builder *builder, lr_store *host, const lr_csr *matrix,
                                lr_csr *copy);

#endif
