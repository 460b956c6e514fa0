/* Builds sparse matrices from one another on a device. Only counts come to the host. */
#ifndef LR_SPARSE_BUILDER_H
#define LR_SPARSE_BUILDER_H

#include "backend/row_programs.h"
#include "backend/store.h"

typedef struct lr_builder {
    lr_device *device;
    linrail_scalar scalar;
    size_t value_size;
    const lr_graph_programs *graph;
    const lr_value_programs *values;
    lr_store scratch; /* for arrays that no result needs; whoever starts a build releases it */
    lr_store own;
    int64_t *facts;
    int64_t found[LR_FACTS];
    void *work;
    int64_t work_bytes;
} lr_builder;

linrail_status lr_builder_open(lr_builder *builder, lr_device *device, linrail_scalar scalar);

/* Accepts a zeroed builder. */
void lr_builder_close(lr_builder *builder);

/* Zeroes the facts for a program, and afterwards brings them to `found`. */
int64_t *lr_fresh_facts(lr_builder *builder);
linrail_status lr_read_facts(lr_builder *builder);

static inline lr_rows lr_each(int64_t count) {
    return (lr_rows){.count = count};
}

static inline lr_rows lr_rows_of(const lr_csr *matrix) {
    return (lr_rows){.count = matrix->rows, .entries = matrix->entries, .longest = matrix->longest};
}

static inline void *lr_take_values(const lr_builder *builder, lr_store *store, int64_t count) {
    return lr_store_take(store, count, builder->value_size);
}

/* Turns the row lengths in a matrix's `starts` into starts, and finds `entries` and `longest`. */
linrail_status lr_total_rows(lr_builder *builder, lr_csr *matrix);

/* Takes the indices and values of a matrix whose entries are counted. */
linrail_status lr_take_entries(const lr_builder *builder, lr_store *store, lr_csr *matrix);

/* Sorts the items stably into `sorted_items`; NULL items are 0, 1, 2, ... If `starts` is given, it
 * gets the range + 1 places at which the keys start. */
linrail_status lr_group(lr_builder *builder, lr_sorting sorting, int64_t *starts);

/* Makes the pattern of a transposition's `to`, from its `from` and any `order`; and its values. */
linrail_status lr_plan_transposition(lr_builder *builder, lr_store *store, lr_transposition *job);
void lr_fill_transposition(const lr_builder *builder, const lr_transposition *job);

/* Counts a product's entries. Filling it takes them, the first time, and makes its values. */
linrail_status lr_plan_multiplication(lr_builder *builder, lr_store *store, lr_multiplication *job);
linrail_status lr_fill_multiplication(lr_builder *builder, lr_store *store, lr_multiplication *job);

/* Chooses how products read a matrix, and then gives that layout the matrix's latest values. */
linrail_status lr_plan_layout(lr_builder *builder, lr_store *store, const lr_csr *matrix,
                              lr_layout *layout);
void lr_fill_layout(const lr_builder *builder, const lr_layout *layout);

#endif
