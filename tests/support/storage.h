/* Stores a table in each of the ways that a caller may, until the case or the test ends. */
#ifndef TESTS_SUPPORT_STORAGE_H
#define TESTS_SUPPORT_STORAGE_H

#include "support/tables.h"
#include "support/views.h"

typedef enum site {
    IN_HOST,
    IN_PINNED,
    IN_DEVICE /* the tested one */
} site;

typedef enum entry_order {
    SORTED_ENTRIES,
    REVERSED_ENTRIES,
    SHUFFLED_ENTRIES
} entry_order;

/* A zeroed one is dense float64 by rows, in host memory. */
typedef struct storage {
    linrail_scalar scalar;
    site value_site;
    int32_t gap;        /* for a dense matrix */
    int32_t chunk_rows; /* if positive, a source with chunks of up to so many rows */
    bool is_mixed;      /* each chunk is stored in another way */
    bool is_by_columns;
    bool is_sparse; /* the rest is for a sparse matrix */
    bool has_duplicates;
    bool has_zeros;
    site index_site;
    linrail_index_type offset_type;
    linrail_index_type index_type;
    int32_t index_base;
    entry_order order;
    int triangle; /* of a symmetric matrix: -1 for the lower alone, and 1 for the upper */
} storage;

#define AS_DENSE ((storage){0})
#define AS_CSR ((storage){.is_sparse = true})

/* A list that has every field's every value, but for triangles. The table must suit float32. */
enum {
    STORAGE_COUNT = 21
};

storage listed_storage(int index);

const linrail_rows *stored(linrail_context *context, const table *x, storage form);

/* The state of a source. It wipes the values of a chunk once they need last no longer. */
typedef struct chunked {
    linrail_source source;
    struct stored_chunk *chunks;
    int32_t chunk_count;
    int32_t next_chunk;
    int32_t lent_chunk;
    int64_t next_row;
    int32_t passes;
    int32_t reads;
    int32_t failing_read; /* counted from 1 */
} chunked;

static inline chunked *chunks_of(const linrail_rows *x) {
    return x->source->data;
}

linrail_memory memory_of(site where);
void *put_at(linrail_context *context, site where, const void *from, int64_t bytes);

/* An output full of NaN, and what it holds later. The second fails if a gap was written to. */
const linrail_dense *blank_table(linrail_context *context, int64_t rows, int64_t columns,
                                 storage form);
table table_in(linrail_context *context, const linrail_dense *view);

#endif
