#include "support/sources.h"

static int read_chunk(void *data, int64_t first_row, linrail_chunk *chunk) {
    feed *rows = data;
    if (first_row == 0) {
        rows->passes++;
        rows->next_chunk = 0;
        rows->next_row = 0;
    }
    rows->was_read_out_of_order |=
        first_row != rows->next_row || rows->next_chunk == rows->chunk_count;
    if (rows->was_read_out_of_order || rows->next_chunk == rows->failing_chunk)
        return 7;
    chunk->dense = &rows->chunks[rows->next_chunk++];
    rows->next_row += chunk->dense->rows;
    return 0;
}

feed *new_feed(linrail_context *context, const block *a, int32_t most_rows) {
    feed *rows = SCRATCH(feed, 1);
    *rows = (feed){.source = {sizeof rows->source, read_chunk, rows},
                   .chunks = SCRATCH(linrail_dense, a->rows),
                   .failing_chunk = -1};
    uint64_t seed = (uint64_t)most_rows;
    for (int32_t first = 0; first < a->rows; rows->chunk_count++) {
        int32_t chunk = rows->chunk_count;
        int32_t count = chunk == 1 ? 1 : 1 + random_below(&seed, most_rows);
        block part = part_of(a, first, (int32_t)lr_min(count, a->rows - first), 0, a->columns);
        dense_form form = {chunk % 2, chunk % 3 == 2 ? tested_memory() : LINRAIL_MEMORY_HOST,
                           chunk % 5};
        rows->chunks[chunk] = dense_view(context, &part, form);
        first += part.rows;
    }
    return rows;
}
