/* A stored matrix in batches of lines, of which the next is read while one is in use. Lines are the
 * rows, or a CSC matrix's columns. */
#ifndef LR_HDF5_STREAM_H
#define LR_HDF5_STREAM_H

#include "array.h"
#include "crew.h"

enum {
    LR_BATCH_ENTRIES = 1 << 22
};

typedef enum lr_storage {
    LR_STORED_DENSE,
    LR_STORED_CSR,
    LR_STORED_CSC
} lr_storage;

typedef struct lr_stored_matrix {
    lr_storage storage;
    int64_t lines;
    int64_t line_length;
    int64_t *offsets; /* checked; NULL if dense */
    lr_array values;
    lr_array indices;
} lr_stored_matrix;

typedef struct lr_batch {
    int64_t first_line;
    int64_t end_line; /* the same, while it holds nothing */
    int32_t *indices;
    void *values;
    int64_t capacity;
} lr_batch;

typedef struct lr_hand {
    lr_workspace space;
    int64_t faulty_task;
    lr_block_fault fault;
} lr_hand;

typedef struct lr_stream {
    const lr_h5 *file;
    lr_stored_matrix matrix;
    linrail_scalar scalar; /* float32 until a value needs more */
    int64_t batch_entries;
    lr_batch batches[2];
    lr_batch *loading; /* the crew's, or NULL */
    lr_request requests[2];
    lr_crew crew;
    int hand_count;
    lr_hand *hands;
    unsigned char *buffers;
} lr_stream;

/* These need no lock, and must not hold it. A batch lasts until the next call. */
linrail_status lr_fetch_batch(lr_stream *stream, int64_t first_line, const lr_batch **batch);
void lr_rest_stream(lr_stream *stream); /* frees all that fetching took */

static inline size_t lr_value_size(const lr_stream *stream) {
    return stream->scalar == LINRAIL_FLOAT32 ? sizeof(float) : sizeof(double);
}

/* The end of as many lines from `first` on as have at most so many entries, but at least one. */
int64_t lr_end_of_lines(const int64_t *offsets, int64_t lines, int64_t first, int64_t entries);

/* The rows of a CSC matrix, a band at a time. */
typedef struct lr_bands {
    int64_t *offsets; /* of all rows */
    int64_t *places;
    lr_batch band;
} lr_bands;

/* Makes the band hold `row`. */
linrail_status lr_fetch_band(lr_stream *stream, lr_bands *bands, int64_t row);
void lr_free_bands(const lr_h5 *file, lr_bands *bands);

#endif
