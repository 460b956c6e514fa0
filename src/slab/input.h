/* The caller's rows, checked, as chunks that are dense or general CSR. */
#ifndef LR_SLAB_INPUT_H
#define LR_SLAB_INPUT_H

#include "backend/devices.h"
#include <linrail/source.h>

/* One view is filled in. A sparse one has its offsets in host memory. */
typedef struct lr_input_chunk {
    int64_t rows;
    bool is_dense;
    linrail_dense dense;
    linrail_sparse sparse;
    lr_device *index_holder;
    lr_device *value_holder;
} lr_input_chunk;

typedef struct lr_input {
    linrail_context *context;
    const char *name;
    int64_t rows;
    int64_t columns;
    int64_t index_base;    /* by which messages count */
    linrail_source source; /* or, without its `read`, the one chunk */
    lr_input_chunk chunk;
    lr_pool copies; /* that the chunk points to */
} lr_input;

/* The input must not move, and is closed even after a failure. */
linrail_status lr_input_open(linrail_context *context, const char *name, const linrail_rows *rows,
                             lr_input *input);
void lr_input_close(lr_input *input);

/* Makes `chunk` the rows from `first` on, once no work needs the chunk before. */
linrail_status lr_input_read(lr_input *input, int64_t first);

/* For the choice of a device. A source's entries are guessed. */
double lr_input_entries(const lr_input *input);
bool lr_input_is_on_gpu(const lr_input *input);

/* Rewrites a chunk that is CSC, or stands for its mirror image too, as general CSR on the host. */
linrail_status lr_rewrite_by_rows(lr_pool *copies, lr_input_chunk *chunk);

#endif
