#include "support/views.h"

#include <string.h>

#include "sparse/view.h"

enum {
    BLANK_BYTE = 0xff /* makes a NaN of any type */
};

typedef struct triplet_list {
    triplet *entries;
    int64_t count;
    uint64_t seed;
} triplet_list;

/* A duplicate stores v as 2v and -v, whose sum is exact and of which neither would do alone. */
static void list_entry(triplet_list *list, triplet next, const sparse_form *form) {
    if (form->has_duplicates && random_below(&list->seed, 3) == 0) {
        list->entries[list->count] = next;
        list->entries[list->count++].value *= 2;
        next.value = -next.value;
    }
    list->entries[list->count++] = next;
}

static void list_stray_zeros(triplet_list *list, const model *a, triangles stored) {
    for (int32_t row = 1; row < a->order; row += 3) {
        triplet zero = {.row = row, .column = random_below(&list->seed, row)};
        bool is_upper = stored == UPPER_TRIANGLE || (stored == BOTH_TRIANGLES && row % 2 == 0);
        list->entries[list->count++] = is_upper ? mirror_image(a, zero) : zero;
    }
}

static triplet_list list_entries(const model *a, const sparse_form *form) {
    triplet_list list = {.entries = SCRATCH(triplet, 4 * a->count + a->order)};
    for (int64_t position = 0; position < a->count; position++) {
        triplet stored = a->entries[position];
        bool is_diagonal = stored.row == stored.column;
        if (is_diagonal && stored.value == 0 && form->omits_zero_diagonal)
            continue;
        if (is_diagonal || form->stored != UPPER_TRIANGLE)
            list_entry(&list, stored, form);
        if (has_mirror_image(a, stored) && form->stored != LOWER_TRIANGLE)
            list_entry(&list, mirror_image(a, stored), form);
    }
    if (form->has_stray_zeros)
        list_stray_zeros(&list, a, form->stored);
    return list;
}

static void shuffle(triplet_list *list) {
    const int32_t *permutation = random_permutation(&list->seed, (int32_t)list->count);
    triplet *shuffled = SCRATCH(triplet, list->count);
    for (int64_t position = 0; position < list->count; position++)
        shuffled[position] = list->entries[permutation[position]];
    list->entries = shuffled;
}

/* A stable counting sort by row or by column. Returns where each one's entries end. */
static const int64_t *sort_entries(triplet_list *list, int32_t order, bool by_row) {
    int64_t *next = SCRATCH(int64_t, order + 1);
    for (const triplet *e = list->entries; e < list->entries + list->count; e++)
        next[(by_row ? e->row : e->column) + 1]++;
    for (int32_t line = 0; line < order; line++)
        next[line + 1] += next[line];
    triplet *sorted = SCRATCH(triplet, list->count);
    for (const triplet *e = list->entries; e < list->entries + list->count; e++)
        sorted[next[by_row ? e->row : e->column]++] = *e;
    list->entries = sorted;
    return next;
}

static void fill_arrays(linrail_context *context, linrail_sparse *view, const triplet_list *list,
                        const int64_t *line_ends) {
    int64_t offset_bytes = (view->rows + 1) * (int64_t)lr_index_size(view->offset_type);
    int64_t index_bytes = list->count * (int64_t)lr_index_size(view->index_type);
    int64_t value_bytes = list->count * (int64_t)linrail_scalar_size(view->scalar);
    void *offsets = scratch(offset_bytes, 1);
    void *indices = scratch(index_bytes, 1);
    void *values = scratch(value_bytes, 1);
    for (int64_t line = 0; line <= view->rows; line++)
        lr_store_index(offsets, view->offset_type, line,
                       view->index_base + (line > 0 ? line_ends[line - 1] : 0));
    for (int64_t position = 0; position < list->count; position++) {
        triplet e = list->entries[position];
        int32_t index = view->format == LINRAIL_CSR ? e.column : e.row;
        lr_store_index(indices, view->index_type, position, view->index_base + index);
        store_value(values, view->scalar, position, e.value);
    }
    view->offsets = place(context, view->index_memory, offsets, offset_bytes);
    view->indices = place(context, view->index_memory, indices, index_bytes);
    view->values = place(context, view->value_memory, values, value_bytes);
}

linrail_sparse sparse_view(linrail_context *context, const model *a, sparse_form form) {
    if (a->symmetry == LINRAIL_GENERAL)
        form.stored = BOTH_TRIANGLES;
    if (form.stored != BOTH_TRIANGLES && form.symmetry == LINRAIL_GENERAL)
        form.symmetry = a->symmetry;
    linrail_sparse view = {.struct_size = sizeof view,
                           .rows = a->order,
                           .columns = a->order,
                           .scalar = a->scalar,
                           .format = form.format,
                           .symmetry = form.symmetry,
                           .index_base = form.index_base,
                           .offset_type = form.offset_type,
                           .index_type = form.index_type,
                           .index_memory = form.index_memory,
                           .value_memory = form.value_memory};
    triplet_list list = list_entries(a, &form);
    bool is_by_row = form.format == LINRAIL_CSR;
    if (form.is_shuffled)
        shuffle(&list);
    else
        sort_entries(&list, a->order, !is_by_row);
    fill_arrays(context, &view, &list, sort_entries(&list, a->order, is_by_row));
    return view;
}

void overwrite_entry(const linrail_sparse *view, int32_t row, int32_t column,
                     double complex value) {
    int64_t position = lr_line_start(view, row);
    while (position < lr_line_start(view, row + 1) && lr_entry_index(view, position) != column)
        position++;
    assert_true(position < lr_line_start(view, row + 1));
    store_value((void *)view->values, view->scalar, position, value);
}

static int64_t position_in(const linrail_dense *view, int64_t row, int64_t column) {
    bool is_by_row = view->layout == LINRAIL_ROW_MAJOR;
    int64_t length = is_by_row ? view->columns : view->rows;
    int64_t stride = view->leading_dimension > 0 ? view->leading_dimension : length;
    return is_by_row ? row * stride + column : column * stride + row;
}

/* The array ends with its last value, not with a last gap. */
static int64_t bytes_in(const linrail_dense *view) {
    if (view->rows == 0 || view->columns == 0)
        return 0;
    int64_t last = position_in(view, view->rows - 1, view->columns - 1);
    return (last + 1) * (int64_t)linrail_scalar_size(view->scalar);
}

static linrail_dense make_view(linrail_context *context, const block *b, dense_form form,
                               bool is_blank) {
    int64_t length = form.layout == LINRAIL_ROW_MAJOR ? b->columns : b->rows;
    linrail_dense view = {.struct_size = sizeof view,
                          .rows = b->rows,
                          .columns = b->columns,
                          .leading_dimension = form.gap > 0 ? length + form.gap : 0,
                          .scalar = b->scalar,
                          .layout = form.layout,
                          .memory = form.memory};
    int64_t bytes = bytes_in(&view);
    void *values = memset(scratch(bytes, 1), BLANK_BYTE, (size_t)bytes);
    for (int64_t at = 0; at < block_size(b) && !is_blank; at++)
        store_value(values, b->scalar, position_in(&view, at % b->rows, at / b->rows),
                    b->values[at]);
    view.values = place(context, form.memory, values, bytes);
    return view;
}

linrail_dense dense_view(linrail_context *context, const block *b, dense_form form) {
    return make_view(context, b, form, false);
}

linrail_dense blank_view(linrail_context *context, const block *b, dense_form form) {
    return make_view(context, b, form, true);
}

block block_of(linrail_context *context, const linrail_dense *view) {
    block b = zero_block(view->scalar, (int32_t)view->rows, (int32_t)view->columns);
    int64_t bytes = bytes_in(view);
    size_t size = linrail_scalar_size(b.scalar);
    unsigned char *values = retrieve(context, view->memory, view->values, bytes);
    for (int64_t at = 0; at < block_size(&b); at++) {
        int64_t position = position_in(view, at % b.rows, at / b.rows);
        b.values[at] = load_value(values, b.scalar, position);
        memset(values + (size_t)position * size, BLANK_BYTE, size);
    }
    for (int64_t byte = 0; byte < bytes; byte++)
        if (values[byte] != BLANK_BYTE)
            fail_msg("the gap at value %zu was written to", (size_t)byte / size);
    return b;
}

void assert_same_bits(const block *one, const block *other) {
    assert_int_equal(block_size(one), block_size(other));
    size_t bytes = (size_t)block_size(one) * sizeof(double complex);
    assert_true(memcmp((const void *)one->values, (const void *)other->values, bytes) == 0);
}
