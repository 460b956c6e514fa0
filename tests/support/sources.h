/* A source of a block's rows in uneven chunks, which differ in layout and memory. */
#ifndef TESTS_SUPPORT_SOURCES_H
#define TESTS_SUPPORT_SOURCES_H

#include "support/blocks.h"
#include "support/views.h"

typedef struct feed {
    linrail_source source;
    linrail_dense *chunks; /* a test may spoil them */
    int32_t chunk_count;
    int32_t next_chunk;
    int64_t next_row;
    int32_t passes;
    int32_t failing_chunk; /* -1 for none */
    bool was_read_out_of_order;
} feed;

/* Each chunk has from 1 to `most_rows` rows. It lasts until the case or the test ends. */
feed *new_feed(linrail_context *context, const block *a, int32_t most_rows);

#endif
