#include "support/storage.h"

#include <string.h>

enum {
    NAN_BYTE = 0xff
};

storage listed_storage(int index) {
    static const storage list[STORAGE_COUNT] = {
        {0},
        {.is_by_columns = true, .gap = 3},
        {.gap = 1, .value_site = IN_DEVICE},
        {.is_by_columns = true, .value_site = IN_DEVICE, .scalar = LINRAIL_FLOAT32, .gap = 2},
        {.value_site = IN_PINNED, .scalar = LINRAIL_FLOAT32, .gap = 5},
        {.value_site = IN_PINNED},
        {.value_site = IN_DEVICE},
        {.is_sparse = true},
        {.is_sparse = true, .value_site = IN_DEVICE, .index_site = IN_DEVICE},
        {.is_sparse = true, .is_by_columns = true, .index_base = 1, .has_zeros = true},
        {.is_sparse = true, .order = REVERSED_ENTRIES, .offset_type = LINRAIL_INDEX64},
        {.is_sparse = true, .has_duplicates = true, .index_type = LINRAIL_INDEX64},
        {.is_sparse = true,
         .scalar = LINRAIL_FLOAT32,
         .value_site = IN_PINNED,
         .index_site = IN_PINNED,
         .has_zeros = true},
        {.is_sparse = true,
         .value_site = IN_DEVICE,
         .index_site = IN_DEVICE,
         .offset_type = LINRAIL_INDEX64,
         .index_type = LINRAIL_INDEX64,
         .index_base = 1,
         .order = SHUFFLED_ENTRIES,
         .has_duplicates = true,
         .has_zeros = true},
        {.is_sparse = true,
         .is_by_columns = true,
         .scalar = LINRAIL_FLOAT32,
         .index_site = IN_DEVICE,
         .index_type = LINRAIL_INDEX64,
         .order = SHUFFLED_ENTRIES,
         .has_duplicates = true},
        {.is_sparse = true, .value_site = IN_DEVICE, .index_base = 1, .order = SHUFFLED_ENTRIES},
        {.chunk_rows = 9, .value_site = IN_PINNED},
        {.chunk_rows = 1, .is_sparse = true},
        {.chunk_rows = 70, .is_sparse = true, .value_site = IN_PINNED, .index_site = IN_PINNED},
        {.chunk_rows = 11, .is_mixed = true},
        {.chunk_rows = 30, .is_mixed = true, .is_sparse = true}};
    return list[index];
}

linrail_memory memory_of(site where) {
    return where == IN_DEVICE ? tested_memory() : LINRAIL_MEMORY_HOST;
}

typedef struct pinned_array {
    linrail_context *context;
    void *memory;
} pinned_array;

static void free_pinned(void *object) {
    pinned_array *array = object;
    linrail_free_pinned(array->context, array->memory);
}

void *put_at(linrail_context *context, site where, const void *from, int64_t bytes) {
    if (where != IN_PINNED || bytes == 0)
        return place(context, memory_of(where), from, bytes);
    pinned_array *array = SCRATCH(pinned_array, 1);
    array->context = context;
    defer(free_pinned, array);
    assert_ok(context, linrail_allocate_pinned(context, (size_t)bytes, &array->memory));
    return memcpy(array->memory, from, (size_t)bytes);
}

static int64_t line_count(const table *x, const storage *form) {
    return form->is_by_columns ? x->columns : x->rows;
}

static int64_t line_length(const table *x, const storage *form) {
    return form->is_by_columns ? x->rows : x->columns;
}

static double value_in_line(const table *x, const storage *form, int64_t line, int64_t index) {
    return form->is_by_columns ? table_row(x, index)[line] : table_row(x, line)[index];
}

/* A view, and a second copy of its values. */
typedef struct stored_chunk {
    linrail_rows *rows;
    void *values;
    const void *spare;
    int64_t bytes;
    bool is_in_host;
} stored_chunk;

static stored_chunk place_values(linrail_context *context, const storage *form, const void *values,
                                 int64_t count) {
    stored_chunk chunk = {.rows = SCRATCH(linrail_rows, 1),
                          .spare = values,
                          .bytes = count * (int64_t)linrail_scalar_size(form->scalar),
                          .is_in_host = memory_of(form->value_site) == LINRAIL_MEMORY_HOST};
    chunk.rows->struct_size = sizeof *chunk.rows;
    chunk.values = put_at(context, form->value_site, values, chunk.bytes);
    return chunk;
}

/* A table without values gives NaN. */
static stored_chunk store_dense(linrail_context *context, const table *x, const storage *form) {
    int64_t length = line_length(x, form);
    int64_t stride = length + form->gap;
    int64_t count = table_size(x) > 0 ? line_count(x, form) * stride - form->gap : 0;
    size_t size = linrail_scalar_size(form->scalar);
    void *values = memset(scratch(count, size), NAN_BYTE, (size_t)count * size);
    for (int64_t line = 0; x->values && line < line_count(x, form); line++)
        for (int64_t index = 0; index < length; index++)
            store_value(values, form->scalar, line * stride + index,
                        value_in_line(x, form, line, index));
    stored_chunk chunk = place_values(context, form, values, count);
    linrail_dense view = {.struct_size = sizeof view,
                          .rows = x->rows,
                          .columns = x->columns,
                          .values = chunk.values,
                          .leading_dimension = form->gap > 0 ? stride : 0,
                          .scalar = form->scalar,
                          .layout = form->is_by_columns ? LINRAIL_COLUMN_MAJOR : LINRAIL_ROW_MAJOR,
                          .memory = memory_of(form->value_site)};
    chunk.rows->dense = scratch_copy(&view, 1, sizeof view);
    return chunk;
}

/* How many entries stand for a value: two halves, itself, or none. */
static int copies_of(const table *x, const storage *form, int64_t line, int64_t index) {
    if ((index - line) * form->triangle * (form->is_by_columns ? -1 : 1) < 0)
        return 0;
    if (value_in_line(x, form, line, index) == 0)
        return form->has_zeros && (line + index) % 7 == 0;
    return form->has_duplicates && (line + index) % 3 == 0 ? 2 : 1;
}

static void reorder(int64_t *indices, int64_t count, entry_order order, uint64_t seed) {
    for (int64_t at = 0; order != SORTED_ENTRIES && at < count; at++) {
        int64_t other = order == SHUFFLED_ENTRIES ? random_below(&seed, (int32_t)at + 1)
                                                  : lr_max(at, count - 1 - at);
        int64_t index = indices[at];
        indices[at] = indices[other];
        indices[other] = index;
    }
}

static const void *put_integers(linrail_context *context, const storage *form,
                                linrail_index_type type, int64_t *numbers, int64_t count) {
    for (int64_t at = 0; at < count; at++)
        numbers[at] += form->index_base;
    if (type == LINRAIL_INDEX64)
        return put_at(context, form->index_site, numbers, 8 * count);
    int32_t *narrow = SCRATCH(int32_t, count);
    for (int64_t at = 0; at < count; at++)
        narrow[at] = (int32_t)numbers[at];
    return put_at(context, form->index_site, narrow, 4 * count);
}

static int64_t *line_offsets(const table *x, const storage *form) {
    int64_t *offsets = SCRATCH(int64_t, line_count(x, form) + 1);
    for (int64_t line = 0; line < line_count(x, form); line++) {
        offsets[line + 1] = offsets[line];
        for (int64_t index = 0; index < line_length(x, form); index++)
            offsets[line + 1] += copies_of(x, form, line, index);
    }
    return offsets;
}

static stored_chunk store_sparse(linrail_context *context, const table *x, const storage *form) {
    int64_t lines = line_count(x, form);
    int64_t *offsets = line_offsets(x, form);
    int64_t count = offsets[lines];
    int64_t *indices = SCRATCH(int64_t, count);
    void *values = scratch(count, linrail_scalar_size(form->scalar));
    for (int64_t line = 0; line < lines; line++) {
        int64_t end = offsets[line];
        for (int64_t index = 0; index < line_length(x, form); index++)
            for (int copy = copies_of(x, form, line, index); copy > 0; copy--)
                indices[end++] = index;
        reorder(indices + offsets[line], end - offsets[line], form->order, (uint64_t)line);
        for (int64_t at = offsets[line]; at < end; at++)
            store_value(values, form->scalar, at,
                        value_in_line(x, form, line, indices[at]) /
                            copies_of(x, form, line, indices[at]));
    }
    stored_chunk chunk = place_values(context, form, values, count);
    linrail_sparse view = {.struct_size = sizeof view,
                           .rows = x->rows,
                           .columns = x->columns,
                           .values = chunk.values,
                           .scalar = form->scalar,
                           .format = form->is_by_columns ? LINRAIL_CSC : LINRAIL_CSR,
                           .symmetry = form->triangle ? LINRAIL_SYMMETRIC : LINRAIL_GENERAL,
                           .index_base = form->index_base,
                           .offset_type = form->offset_type,
                           .index_type = form->index_type,
                           .index_memory = memory_of(form->index_site),
                           .value_memory = memory_of(form->value_site)};
    view.offsets = put_integers(context, form, form->offset_type, offsets, lines + 1);
    view.indices = put_integers(context, form, form->index_type, indices, count);
    chunk.rows->sparse = scratch_copy(&view, 1, sizeof view);
    return chunk;
}

static stored_chunk store_whole(linrail_context *context, const table *x, const storage *form) {
    return form->is_sparse ? store_sparse(context, x, form) : store_dense(context, x, form);
}

/* Fails a read that is out of order. */
static int read_chunk(void *data, int64_t first_row, linrail_chunk *chunk) {
    chunked *source = data;
    const stored_chunk *lent = &source->chunks[source->lent_chunk];
    if (lent->is_in_host)
        memset(lent->values, NAN_BYTE, (size_t)lent->bytes);
    if (first_row == 0) {
        source->passes++;
        source->next_chunk = 0;
        source->next_row = 0;
    }
    if (++source->reads == source->failing_read || first_row != source->next_row ||
        source->next_chunk == source->chunk_count)
        return 7;
    source->lent_chunk = source->next_chunk++;
    lent = &source->chunks[source->lent_chunk];
    if (lent->is_in_host)
        memcpy(lent->values, lent->spare, (size_t)lent->bytes);
    chunk->dense = lent->rows->dense;
    chunk->sparse = lent->rows->sparse;
    source->next_row += chunk->dense ? chunk->dense->rows : chunk->sparse->rows;
    return 0;
}

/* Goes round the list, from a sparse form or from a dense one. A chunk is never CSC. */
static storage mixed_storage(const storage *form, int32_t chunk) {
    storage mixed = listed_storage((5 * chunk + (form->is_sparse ? 7 : 0)) % 16);
    mixed.is_by_columns &= !mixed.is_sparse;
    return mixed;
}

static const linrail_rows *store_chunks(linrail_context *context, const table *x,
                                        const storage *form) {
    chunked *source = SCRATCH(chunked, 1);
    source->source = (linrail_source){sizeof source->source, read_chunk, source};
    source->chunks = SCRATCH(stored_chunk, x->rows);
    uint64_t seed = (uint64_t)form->chunk_rows;
    for (int64_t first = 0; first < x->rows; source->chunk_count++) {
        int64_t count = 1 + random_below(&seed, form->chunk_rows);
        table part = {lr_min(count, x->rows - first), x->columns, table_row(x, first)};
        storage own = form->is_mixed ? mixed_storage(form, source->chunk_count) : *form;
        source->chunks[source->chunk_count] = store_whole(context, &part, &own);
        first += part.rows;
    }
    linrail_rows rows = {sizeof rows, .source = &source->source, x->rows, x->columns};
    return scratch_copy(&rows, 1, sizeof rows);
}

const linrail_rows *stored(linrail_context *context, const table *x, storage form) {
    return form.chunk_rows > 0 ? store_chunks(context, x, &form)
                               : store_whole(context, x, &form).rows;
}

const linrail_dense *blank_table(linrail_context *context, int64_t rows, int64_t columns,
                                 storage form) {
    return store_dense(context, &(table){rows, columns, NULL}, &form).rows->dense;
}

table table_in(linrail_context *context, const linrail_dense *view) {
    block held = block_of(context, view);
    table x = zero_table(view->rows, view->columns);
    for (int32_t column = 0; column < x.columns; column++)
        for (int64_t row = 0; row < x.rows; row++)
            table_row(&x, row)[column] = creal(block_column(&held, column)[row]);
    return x;
}
