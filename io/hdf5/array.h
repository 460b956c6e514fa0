/* A large dataset of numbers, read in blocks: its chunks, or else runs of its rows. A list is one
 * column. Blocks are found, read and decoded without HDF5 wherever that can be done. */
#ifndef LR_HDF5_ARRAY_H
#define LR_HDF5_ARRAY_H

#include "filters.h"
#include "objects.h"

/* Each type in which a block's values can lie in memory. */
#define LR_FOR_NUMBER_TYPES(X)                                                                     \
    X(INT8, int8_t)                                                                                \
    X(UINT8, uint8_t)                                                                              \
    X(INT16, int16_t)                                                                              \
    X(UINT16, uint16_t)                                                                            \
    X(INT32, int32_t)                                                                              \
    X(UINT32, uint32_t)                                                                            \
    X(INT64, int64_t)                                                                              \
    X(UINT64, uint64_t)                                                                            \
    X(FLOAT, float)                                                                                \
    X(DOUBLE, double)

#define LR_NAME_NUMBER(name, type) LR_NUMBER_##name,
typedef enum lr_number {
    LR_FOR_NUMBER_TYPES(LR_NAME_NUMBER)
} lr_number;

typedef enum lr_route {
    LR_BY_LIBRARY,    /* HDF5 does it all, on one thread at a time */
    LR_BY_RAW_CHUNKS, /* HDF5 reads, and we decode */
    LR_BY_ADDRESSES,  /* chunks, by the table of extents */
    LR_CONTIGUOUS
} lr_route;

typedef struct lr_extent {
    int64_t address;
    uint32_t size; /* 0 if the chunk was never written */
    uint32_t skipped_filters;
} lr_extent;

typedef struct lr_array {
    const lr_h5 *file;
    hid_t dataset;
    lr_h5_name name;
    int rank;
    int64_t shape[2];
    int64_t block_shape[2];
    int64_t blocks_across;
    lr_number number;
    lr_route route;
    lr_pipeline pipeline;
    int64_t address;
    lr_extent *extents; /* row by row */
} lr_array;

/* These need the lock. The array must start as zeros, and be closed whatever the result. */
linrail_status lr_open_array(const lr_h5 *file, hid_t parent, const char *name, int rank,
                             lr_array *array);
void lr_close_array(lr_array *array);
hid_t lr_number_type(lr_number number);

/* Fills the extents, which start as zeros, from the file. False if its index is of another kind. */
bool lr_index_chunks(const lr_array *array);

static inline int64_t lr_block_bytes(const lr_array *array) {
    return array->block_shape[0] * array->block_shape[1] * array->pipeline.value_bytes;
}

/* Rows [first_row, end_row) of an array, wanted row by row without gaps. */
typedef struct lr_request {
    const lr_array *array;
    int64_t first_row;
    int64_t end_row;
    void *target;
    lr_number number;    /* of the target: FLOAT, DOUBLE, or INT32 for indices */
    int64_t index_bound; /* indices lie below it */
} lr_request;

typedef enum lr_outcome {
    LR_DECODED,
    LR_NEEDS_DOUBLE, /* an integer is not a float */
    LR_BAD_INDEX,
    LR_BAD_BLOCK,
    LR_READ_FAILED
} lr_outcome;

typedef struct lr_block_fault {
    lr_outcome outcome;
    int64_t row; /* of a bad index */
    char text[LR_H5_TEXT_CAPACITY];
} lr_block_fault;

int64_t lr_count_blocks(const lr_request *request);

/* Serves the request's block of that number. For any thread that does not hold the lock. */
bool lr_serve_block(const lr_request *request, int64_t number, lr_workspace space,
                    lr_block_fault *fault);

#endif
