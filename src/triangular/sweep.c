#include "triangular/sweep.h"

#include "base/context.h"
#include "base/sort.h"

enum {
    ENTRIES_PER_THREAD = 1 << 15,
    ROWS_PER_TURN = 1024
};

typedef struct entry_range {
    int64_t first;
    int64_t end;
} entry_range;

/* A row's entries strictly inside the triangle. */
static entry_range terms_of(const lr_pattern *pattern, lr_sweep_form form, int32_t row) {
    entry_range whole = {pattern->graph.starts[row], pattern->graph.starts[row + 1]};
    int64_t split =
        lr_lower_bound(pattern->graph.neighbors, whole.first, whole.end, row + !form.is_lower);
    return form.is_lower ? (entry_range){whole.first, split} : (entry_range){split, whole.end};
}

/* The matrix's entry for a term of `row`. */
static int64_t source_of(const lr_pattern *pattern, lr_sweep_form form, int32_t row,
                         int64_t entry) {
    const lr_graph *graph = &pattern->graph;
    return form.is_transposed ? lr_find_entry(graph, graph->neighbors[entry], row) : entry;
}

static bool is_term(const lr_pattern *pattern, lr_sweep_form form, int32_t row, int64_t entry) {
    return !form.may_be_padded || lr_is_stored(pattern, source_of(pattern, form, row, entry));
}

static int32_t row_in_turn(const lr_pattern *pattern, lr_sweep_form form, int32_t turn) {
    return form.is_lower ? turn : pattern->graph.size - 1 - turn;
}

/* A row's level is one more than that of any row that it needs. Returns how many there are. */
static int32_t find_levels(const lr_pattern *pattern, lr_sweep_form form, int32_t *levels) {
    int32_t count = 0;
    for (int32_t turn = 0; turn < pattern->graph.size; turn++) {
        int32_t row = row_in_turn(pattern, form, turn);
        entry_range terms = terms_of(pattern, form, row);
        int64_t level = 0;
        for (int64_t entry = terms.first; entry < terms.end; entry++)
            if (is_term(pattern, form, row, entry))
                level = lr_max(level, levels[pattern->graph.neighbors[entry]] + 1);
        levels[row] = (int32_t)level;
        count = (int32_t)lr_max(count, level + 1);
    }
    return count;
}

/* Replaces each row's level by its slot. */
static linrail_status assign_slots(lr_pool *pool, const lr_pattern *pattern, lr_sweep_form form,
                                   int32_t level_count, int32_t *slot_of, int32_t *rows) {
    int64_t *next = LR_ZEROS(pool, int64_t, (int64_t)level_count + 1);
    if (!next)
        return LINRAIL_OUT_OF_MEMORY;
    for (int32_t row = 0; row < pattern->graph.size; row++)
        next[slot_of[row]]++;
    lr_counts_to_starts(next, level_count);
    for (int32_t turn = 0; turn < pattern->graph.size; turn++) {
        int32_t row = row_in_turn(pattern, form, turn);
        slot_of[row] = form.by_levels ? (int32_t)next[slot_of[row]]++ : turn;
        rows[slot_of[row]] = row;
    }
    lr_free(pool->context, next);
    return LINRAIL_OK;
}

static linrail_status list_terms(lr_pool *pool, const lr_pattern *pattern, lr_sweep_form form,
                                 const int32_t *slot_of, lr_sweep *sweep) {
    int32_t size = pattern->graph.size;
    int threads = lr_threads_for(pool->context, pattern->graph.starts[size], ENTRIES_PER_THREAD);
    int64_t *starts = LR_NEW(pool, int64_t, (int64_t)size + 1);
    if (!starts)
        return LINRAIL_OUT_OF_MEMORY;
#pragma omp parallel for num_threads(threads)
    for (int32_t row = 0; row < size; row++) {
        entry_range terms = terms_of(pattern, form, row);
        int64_t count = 0;
        for (int64_t entry = terms.first; entry < terms.end; entry++)
            count += is_term(pattern, form, row, entry);
        starts[slot_of[row]] = count;
    }
    lr_counts_to_starts(starts, size);
    int32_t *needs = LR_NEW(pool, int32_t, starts[size]);
    int64_t *sources = LR_NEW(pool, int64_t, starts[size] + size);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
#pragma omp parallel for num_threads(threads) schedule(dynamic, ROWS_PER_TURN)
    for (int32_t row = 0; row < size; row++) {
        entry_range terms = terms_of(pattern, form, row);
        int64_t term = starts[slot_of[row]];
        for (int64_t entry = terms.first; entry < terms.end; entry++) {
            if (!is_term(pattern, form, row, entry))
                continue;
            needs[term] = slot_of[pattern->graph.neighbors[entry]];
            sources[term++] = source_of(pattern, form, row, entry);
        }
        sources[starts[size] + slot_of[row]] =
            form.is_unit ? -1 : lr_find_entry(&pattern->graph, row, row);
    }
    sweep->term_count = starts[size];
    sweep->starts = starts;
    sweep->needs = needs;
    sweep->sources = sources;
    return LINRAIL_OK;
}

linrail_status lr_build_sweep(lr_pool *pool, const lr_pattern *pattern, lr_sweep_form form,
                              lr_sweep *sweep) {
    int32_t *rows = LR_NEW(pool, int32_t, pattern->graph.size);
    int32_t *slot_of = LR_NEW(pool, int32_t, pattern->graph.size);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    *sweep = (lr_sweep){.size = pattern->graph.size, .rows = rows};
    sweep->levels = find_levels(pattern, form, slot_of);
    LR_TRY(assign_slots(pool, pattern, form, sweep->levels, slot_of, rows));
    LR_TRY(list_terms(pool, pattern, form, slot_of, sweep));
    lr_free(pool->context, slot_of);
    return LINRAIL_OK;
}
