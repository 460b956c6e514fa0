/* Matrices of magnitudes, and the checks that the tests of matching share. Their memory lasts until
 * the case or the test ends. */
#ifndef TESTS_MATCH_MATRICES_H
#define TESTS_MATCH_MATRICES_H

#include <float.h>
#include <stdlib.h>

#include "base/sort.h"
#include "match/matching.h"
#include "support/devices.h"
#include "support/numbers.h"

typedef struct entry {
    int32_t row;
    int32_t column;
    double magnitude;
} entry;

typedef struct entry_list {
    int32_t size;
    int64_t count;
    entry *entries;
} entry_list;

typedef struct matrix {
    lr_graph pattern;
    double *magnitudes;
    bool is_symmetric;
} matrix;

typedef double draw_function(uint64_t *seed);

static inline double draw_uniform(uint64_t *seed) {
    return (1 + random_below(seed, 1 << 20)) * 0x1p-20;
}

static inline double draw_tie(uint64_t *seed) {
    return 1 + random_below(seed, 3);
}

static inline double draw_wide(uint64_t *seed) {
    return exp2(60 * draw_uniform(seed) - 30);
}

static inline entry_list new_list(int32_t size, int64_t capacity) {
    return (entry_list){size, 0, SCRATCH(entry, 2 * capacity)};
}

/* Adds an entry and its mirror. Duplicates are summed. */
static inline void add_pair(entry_list *list, int32_t row, int32_t column, double magnitude,
                            double mirror) {
    list->entries[list->count++] = (entry){row, column, magnitude};
    if (row != column)
        list->entries[list->count++] = (entry){column, row, mirror};
}

static inline int compare_entries(const void *first, const void *second) {
    const entry *a = first;
    const entry *b = second;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

static inline matrix assemble(entry_list list, bool is_symmetric) {
    int64_t *starts = SCRATCH(int64_t, list.size + 1);
    int32_t *neighbors = SCRATCH(int32_t, list.count);
    double *magnitudes = SCRATCH(double, list.count);
    if (list.count > 0)
        qsort(list.entries, (size_t)list.count, sizeof(entry), compare_entries);
    int64_t last = -1;
    for (int64_t index = 0; index < list.count; index++) {
        const entry *next = &list.entries[index];
        if (index == 0 || compare_entries(next - 1, next) != 0) {
            neighbors[++last] = next->column;
            starts[next->row]++;
        }
        magnitudes[last] += next->magnitude;
    }
    lr_counts_to_starts(starts, list.size);
    return (matrix){{list.size, starts, neighbors}, magnitudes, is_symmetric};
}

static inline matrix from_rows(int32_t size, const double *rows, bool is_symmetric) {
    entry_list list = new_list(size, (int64_t)size * size);
    for (int32_t row = 0; row < size; row++) {
        for (int32_t column = 0; column <= row; column++)
            add_pair(&list, row, column, rows[row * size + column], rows[column * size + row]);
    }
    return assemble(list, is_symmetric);
}

/* A five-point stencil. */
static inline matrix mesh(int32_t side, draw_function *draw, bool has_diagonal, bool is_symmetric) {
    uint64_t seed = (uint64_t)side;
    entry_list list = new_list(side * side, 3LL * side * side);
    for (int32_t row = 0; row < list.size; row++) {
        int32_t columns[] = {has_diagonal ? row : -1, row % side > 0 ? row - 1 : -1, row - side};
        for (size_t index = 0; index < LR_COUNT(columns); index++) {
            double magnitude = draw(&seed);
            if (columns[index] >= 0)
                add_pair(&list, row, columns[index], magnitude,
                         is_symmetric ? magnitude : draw(&seed));
        }
    }
    return assemble(list, is_symmetric);
}

static inline double magnitude_at(const matrix *a, int32_t row, int32_t column) {
    int64_t found = lr_find_entry(&a->pattern, row, column);
    return found < 0 ? 0 : a->magnitudes[found];
}

static inline double scaled_at(const matrix *a, const lr_matching *m, int32_t row, int32_t column) {
    return ldexp(magnitude_at(a, row, column),
                 ilogb(m->row_scale[row]) + ilogb(m->column_scale[column]));
}

static inline lr_matching blank_matching(const matrix *a) {
    int32_t size = a->pattern.size;
    return (lr_matching){-1, SCRATCH(int32_t, size), SCRATCH(double, size), SCRATCH(double, size)};
}

static inline linrail_status try_match(linrail_context *context, const matrix *a, lr_matching *m) {
    lr_clear_failure(context);
    return lr_match(context, &a->pattern, a->magnitudes, a->is_symmetric, m);
}

static inline lr_matching match(linrail_context *context, const matrix *a) {
    lr_matching m = blank_matching(a);
    assert_ok(context, try_match(context, a, &m));
    return m;
}

static inline bool is_normal_power_of_two(double scale) {
    return isnormal(scale) && scale == ldexp(1, ilogb(scale));
}

/* Rounding two scales to powers of two moves an entry by at most this factor. */
#define ROUNDING 2.0001

static inline void assert_scaling_bounds_entries(const matrix *a, const lr_matching *m) {
    const lr_graph *pattern = &a->pattern;
    assert_int_equal(m->rank, pattern->size);
    for (int32_t row = 0; row < pattern->size; row++) {
        assert_true(is_normal_power_of_two(m->row_scale[row]));
        assert_true(is_normal_power_of_two(m->column_scale[row]));
        for (int64_t index = pattern->starts[row]; index < pattern->starts[row + 1]; index++)
            assert_at_most(scaled_at(a, m, row, pattern->neighbors[index]), ROUNDING);
    }
}

static inline void assert_keeps_its_promises(const matrix *a, const lr_matching *m) {
    assert_scaling_bounds_entries(a, m);
    bool *is_taken = SCRATCH(bool, a->pattern.size);
    for (int32_t row = 0; row < a->pattern.size; row++) {
        int32_t partner = m->partners[row];
        assert_in_range(partner, 0, a->pattern.size - 1);
        assert_false(is_taken[partner]);
        is_taken[partner] = true;
        if (!a->is_symmetric || partner != row)
            assert_at_most(1 / ROUNDING, scaled_at(a, m, row, partner));
        if (a->is_symmetric) {
            assert_int_equal(m->partners[partner], row);
            assert_true(m->row_scale[row] == m->column_scale[row]);
        }
    }
}

#endif
