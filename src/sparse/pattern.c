#include "sparse/pattern.h"

#include <inttypes.h>

#include "backend/devices.h"
#include "backend/staging.h"
#include "base/sort.h"
#include "sparse/view.h"

enum {
    ENTRIES_PER_THREAD = 1 << 14,
    ROWS_PER_TURN = 512
};

static linrail_status fetch_array(lr_pool *scratch, const char *name, linrail_memory memory,
                                  const void **array, int64_t count, size_t size) {
    lr_device *holder = NULL;
    if (count == 0 || !*array)
        return LINRAIL_OK;
    LR_TRY(lr_device_holding(scratch->context, name, *array, memory, &holder));
    if (holder->is_host)
        return LINRAIL_OK;
    void *copy = lr_pool_allocate(scratch, count, size);
    if (!copy)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(lr_fetch(holder, copy, *array, count * (int64_t)size));
    *array = copy;
    return LINRAIL_OK;
}

linrail_status lr_fetch_indices(lr_pool *scratch, linrail_sparse *view, int64_t first_row) {
    LR_TRY(fetch_array(scratch, "a.offsets", view->index_memory, &view->offsets, view->rows + 1,
                       lr_index_size(view->offset_type)));
    LR_TRY(lr_check_block_offsets(scratch->context, view, first_row));
    LR_TRY(fetch_array(scratch, "a.indices", view->index_memory, &view->indices,
                       lr_line_start(view, view->rows), lr_index_size(view->index_type)));
    return lr_check_block_pattern(scratch->context, view, first_row);
}

typedef struct line_facts {
    bool is_sorted;   /* strictly */
    bool has_earlier; /* an index before its line's own */
    bool has_later;
    int64_t longest;
} line_facts;

static line_facts inspect_lines(const linrail_sparse *view, int threads) {
    int is_sorted = 1;
    int has_earlier = 0;
    int has_later = 0;
    int64_t longest = 0;
#pragma omp parallel for num_threads(threads) reduction(& : is_sorted)                             \
    reduction(| : has_earlier, has_later) reduction(max : longest)
    for (int64_t line = 0; line < view->rows; line++) {
        int64_t start = lr_line_start(view, line);
        int64_t end = lr_line_start(view, line + 1);
        int64_t previous = -1;
        longest = lr_max(longest, end - start);
        for (int64_t entry = start; entry < end; entry++) {
            int64_t index = lr_entry_index(view, entry);
            is_sorted &= index > previous;
            has_earlier |= index < line;
            has_later |= index > line;
            previous = index;
        }
    }
    return (line_facts){is_sorted, has_earlier, has_later, longest};
}

/* If every entry before the diagonal has its mirror, equal counts leave no other entry after it. */
static bool is_symmetric(const lr_graph *graph, int threads) {
    int64_t surplus = 0;
    int lacks_mirror = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, ROWS_PER_TURN)                     \
    reduction(+ : surplus) reduction(| : lacks_mirror)
    for (int32_t row = 0; row < graph->size; row++) {
        for (int64_t entry = graph->starts[row]; entry < graph->starts[row + 1]; entry++) {
            int32_t other = graph->neighbors[entry];
            surplus += (other > row) - (other < row);
            if (other < row && !lacks_mirror)
                lacks_mirror = lr_find_entry(graph, other, row) < 0;
        }
    }
    return surplus == 0 && !lacks_mirror;
}

/* Copies the sorted lines, and keeps them if their pattern is symmetric. */
static linrail_status try_as_stored(lr_pool *pool, const linrail_sparse *view, int threads,
                                    lr_pattern *pattern) {
    int64_t *starts = LR_NEW(pool, int64_t, view->rows + 1);
    int32_t *neighbors = LR_NEW(pool, int32_t, pattern->stored_entries);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for nowait
        for (int64_t line = 0; line <= view->rows; line++)
            starts[line] = lr_line_start(view, line);
#pragma omp for nowait
        for (int64_t entry = 0; entry < pattern->stored_entries; entry++)
            neighbors[entry] = (int32_t)lr_entry_index(view, entry);
    }
    lr_graph graph = {(int32_t)view->rows, starts, neighbors};
    if (is_symmetric(&graph, threads)) {
        pattern->graph = graph;
        pattern->entries = pattern->stored_entries;
        pattern->needs_map = view->format == LINRAIL_CSC;
    } else {
        lr_free(pool->context, starts);
        lr_free(pool->context, neighbors);
    }
    return LINRAIL_OK;
}

/* Each stored entry is a term of its own line and, off the diagonal, of the line that it points to.
 * A term's key is its column, whether it came from another line, and its place in its own. */
typedef struct term_lists {
    const linrail_sparse *view;
    line_facts facts;
    int threads;
    int64_t *starts;
    int64_t *keys;
} term_lists;

static const int64_t FROM_OTHER_LINE = (int64_t)1 << 31;

static int32_t key_column(int64_t key) {
    return (int32_t)(key >> 32);
}

static void count_terms(const term_lists *terms) {
    const linrail_sparse *view = terms->view;
#pragma omp parallel for num_threads(terms->threads)
    for (int64_t line = 0; line < view->rows; line++) {
        int64_t start = lr_line_start(view, line);
        int64_t end = lr_line_start(view, line + 1);
        __atomic_fetch_add(&terms->starts[line], end - start, __ATOMIC_RELAXED);
        for (int64_t entry = start; entry < end; entry++) {
            int64_t index = lr_entry_index(view, entry);
            if (index != line)
                __atomic_fetch_add(&terms->starts[index], 1, __ATOMIC_RELAXED);
        }
    }
    lr_counts_to_starts(terms->starts, view->rows);
}

/* A line's own terms go first or last, so that a sorted triangle gives nearly sorted lists. */
static void list_terms(const term_lists *terms, int64_t *arrived) {
    const linrail_sparse *view = terms->view;
    bool own_first = terms->facts.has_earlier;
#pragma omp parallel for num_threads(terms->threads)
    for (int64_t line = 0; line < view->rows; line++) {
        int64_t start = lr_line_start(view, line);
        int64_t length = lr_line_start(view, line + 1) - start;
        int64_t own = own_first ? terms->starts[line] : terms->starts[line + 1] - length;
        for (int64_t place = 0; place < length; place++) {
            int64_t index = lr_entry_index(view, start + place);
            terms->keys[own + place] = index << 32 | place;
            if (index == line)
                continue;
            int64_t slot = __atomic_fetch_add(&arrived[index], 1, __ATOMIC_RELAXED);
            if (own_first)
                slot += lr_line_start(view, index + 1) - lr_line_start(view, index);
            terms->keys[terms->starts[index] + slot] = line << 32 | FROM_OTHER_LINE | place;
        }
    }
}

static bool stands_for_mirror(const term_lists *terms) {
    bool is_triangle = !terms->facts.has_earlier || !terms->facts.has_later;
    return terms->view->symmetry != LINRAIL_GENERAL && is_triangle;
}

static int64_t term_source(const term_lists *terms, int32_t row, int64_t key) {
    const linrail_sparse *view = terms->view;
    bool from_other_line = key & FROM_OTHER_LINE;
    int32_t column = key_column(key);
    bool is_mirror = column != row && from_other_line == (view->format == LINRAIL_CSR);
    if (is_mirror && !stands_for_mirror(terms))
        return LR_NO_SOURCE;
    int64_t entry = lr_line_start(view, from_other_line ? column : row);
    entry += key & (FROM_OTHER_LINE - 1);
    return 2 * entry + (is_mirror && view->symmetry == LINRAIL_HERMITIAN);
}

/* Where a row's entries and duplicates go. With NULL arrays they are only counted. */
typedef struct row_output {
    int64_t entry;
    int64_t duplicate;
    int32_t *neighbors;
    int64_t *sources;
    lr_duplicate *duplicates;
} row_output;

static row_output merge_terms(const term_lists *terms, int32_t row, row_output out) {
    int64_t term = terms->starts[row];
    int64_t end = terms->starts[row + 1];
    for (; term < end; out.entry++) {
        int32_t column = key_column(terms->keys[term]);
        int64_t first_source = LR_NO_SOURCE;
        for (; term < end && key_column(terms->keys[term]) == column; term++) {
            int64_t source = term_source(terms, row, terms->keys[term]);
            if (first_source == LR_NO_SOURCE) {
                first_source = source;
            } else if (source != LR_NO_SOURCE) {
                if (out.duplicates)
                    out.duplicates[out.duplicate] = (lr_duplicate){out.entry, source};
                out.duplicate++;
            }
        }
        if (out.neighbors) {
            out.neighbors[out.entry] = column;
            out.sources[out.entry] = first_source;
        }
    }
    return out;
}

static linrail_status merge_rows(lr_pool *pool, const term_lists *terms, int64_t *duplicate_starts,
                                 lr_pattern *pattern) {
    int32_t size = (int32_t)terms->view->rows;
    int64_t *starts = LR_NEW(pool, int64_t, size + 1);
    if (!starts)
        return LINRAIL_OUT_OF_MEMORY;
#pragma omp parallel for num_threads(terms->threads) schedule(dynamic, ROWS_PER_TURN)
    for (int32_t row = 0; row < size; row++) {
        lr_sort(terms->keys + terms->starts[row], terms->starts[row + 1] - terms->starts[row]);
        row_output counts = merge_terms(terms, row, (row_output){0});
        starts[row] = counts.entry;
        duplicate_starts[row] = counts.duplicate;
    }
    lr_counts_to_starts(starts, size);
    lr_counts_to_starts(duplicate_starts, size);
    int32_t *neighbors = LR_NEW(pool, int32_t, starts[size]);
    int64_t *sources = LR_NEW(pool, int64_t, starts[size]);
    lr_duplicate *duplicates = LR_NEW(pool, lr_duplicate, duplicate_starts[size]);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
#pragma omp parallel for num_threads(terms->threads) schedule(dynamic, ROWS_PER_TURN)
    for (int32_t row = 0; row < size; row++)
        merge_terms(
            terms, row,
            (row_output){starts[row], duplicate_starts[row], neighbors, sources, duplicates});
    pattern->graph = (lr_graph){size, starts, neighbors};
    pattern->entries = starts[size];
    pattern->map = (lr_value_map){sources, duplicates, duplicate_starts[size]};
    return LINRAIL_OK;
}

static linrail_status symmetrize(lr_pool *pool, lr_pool *scratch, term_lists terms,
                                 lr_pattern *pattern) {
    const linrail_sparse *view = terms.view;
    if (terms.facts.longest >= FROM_OTHER_LINE)
        return LR_FAIL(pool->context, LINRAIL_INVALID_INPUT,
                       "one row or column stores %" PRId64 " entries; sum its duplicates first",
                       terms.facts.longest);
    terms.starts = LR_ZEROS(scratch, int64_t, view->rows + 1);
    int64_t *row_counts = LR_ZEROS(scratch, int64_t, view->rows + 1);
    if (scratch->failed)
        return LINRAIL_OUT_OF_MEMORY;
    count_terms(&terms);
    terms.keys = LR_NEW(scratch, int64_t, terms.starts[view->rows]);
    if (!terms.keys)
        return LINRAIL_OUT_OF_MEMORY;
    list_terms(&terms, row_counts);
    pattern->needs_map = true;
    pattern->is_mirrored = stands_for_mirror(&terms) &&
                           (view->symmetry == LINRAIL_HERMITIAN || !lr_is_complex(view->scalar));
    return merge_rows(pool, &terms, row_counts, pattern);
}

static linrail_status build(lr_pool *pool, lr_pool *scratch, linrail_sparse view,
                            lr_pattern *pattern) {
    LR_TRY(lr_fetch_indices(scratch, &view, 0));
    *pattern = (lr_pattern){.stored_entries = lr_line_start(&view, view.rows)};
    int threads = lr_threads_for(pool->context, pattern->stored_entries, ENTRIES_PER_THREAD);
    line_facts facts = inspect_lines(&view, threads);
    if (facts.is_sorted && facts.has_earlier == facts.has_later)
        LR_TRY(try_as_stored(pool, &view, threads, pattern));
    if (pattern->graph.starts)
        return LINRAIL_OK;
    return symmetrize(pool, scratch,
                      (term_lists){.view = &view, .facts = facts, .threads = threads}, pattern);
}

linrail_status lr_pattern_create(lr_pool *pool, const linrail_sparse *view, lr_pattern *pattern) {
    lr_pool scratch = {.context = pool->context};
    linrail_status status = build(pool, &scratch, *view, pattern);
    lr_pool_release(&scratch);
    return status;
}

int32_t lr_row_of_entry(const lr_graph *graph, int64_t entry) {
    int32_t row = 0;
    while (graph->starts[row + 1] <= entry)
        row++;
    return row;
}
