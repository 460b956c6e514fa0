#include "typed/assemble.h"

#include <string.h>

static void clear(block target, int32_t rows, int32_t columns) {
    if (target.stride == rows) {
        memset(target.values, 0, sizeof(scalar) * rows * columns);
        return;
    }
    for (int32_t column = 0; column < columns; column++)
        memset(block_at(target, 0, column).values, 0, sizeof(scalar) * rows);
}

static wide matrix_value(const lr_factors *factors, int64_t entry) {
    if (factors->values_are_wide)
        return ((const wide *)factors->matrix.values)[entry];
    return ((const scalar *)factors->matrix.values)[entry];
}

/* What a half has in the column of `vertex`, for an entry of that row of the pattern. It is the
 * mirror of the entry's value, except in L of LU, which takes the value across the diagonal. */
static wide column_value(const lr_factors *factors, int half, int32_t vertex, int64_t entry) {
    const lr_graph *pattern = &factors->matrix.pattern;
    if (factors->kind == LR_LU && half == 0)
        return matrix_value(factors, lr_find_entry(pattern, pattern->neighbors[entry], vertex));
    wide value = matrix_value(factors, entry);
    return IS_COMPLEX && mirror_conjugates(factors) ? (wide)conj(value) : value;
}

/* The two scales are applied in turn, since their product could overflow. */
static void place_entries(const open_front *open, int half, lr_span rows, lr_span columns,
                          block target) {
    const lr_factors *factors = open->factors;
    const lr_graph *pattern = &factors->matrix.pattern;
    const lr_side *row_side = half == 0 ? &factors->rows : &factors->columns;
    const lr_side *column_side = half == 0 ? &factors->columns : &factors->rows;
    int32_t first_step = lr_step_of_row(open->front, open->factors->update_rows, rows.first);
    int32_t last_step =
        lr_step_of_row(open->front, open->factors->update_rows, rows.first + rows.count - 1);
    for (int32_t column = 0; column < columns.count; column++) {
        int32_t pivot = open->front->first_column + columns.first + column;
        int32_t vertex = column_side->order[pivot];
        int32_t lowest = pivot > first_step ? pivot : first_step;
        for (int64_t entry = pattern->starts[vertex]; entry < pattern->starts[vertex + 1];
             entry++) {
            int32_t other = pattern->neighbors[entry];
            int32_t step = row_side->step[other];
            if (step < lowest || step > last_step)
                continue;
            wide value = column_value(factors, half, vertex, entry);
            if (value == 0)
                continue;
            int32_t row = lr_front_row(open->front, factors->update_rows, step) - rows.first;
            wide scaled = value * column_side->scale[vertex] * row_side->scale[other];
            *block_at(target, row, column).values = (scalar)scaled;
        }
    }
}

static void add_child(const open_front *open, int half, const lr_front *child, lr_span rows,
                      lr_span columns, block target) {
    const int32_t *positions = open->factors->positions + child->first_update;
    const scalar *update = open->child_updates[half] + lr_passed_update(open->factors, child);
    lr_span from_rows = landing_rows(open->factors, child, rows);
    lr_span from_columns = landing_rows(open->factors, child, columns);
    int32_t end = from_rows.first + from_rows.count;
    for (int32_t j = from_columns.first; j < from_columns.first + from_columns.count; j++) {
        const scalar *restrict source = update + lr_update_column(child->updates, TILE, j);
        scalar *restrict column = block_at(target, 0, positions[j] - columns.first).values;
#pragma GCC unroll 4
        for (int32_t i = j > from_rows.first ? j : from_rows.first; i < end; i++)
            column[positions[i] - rows.first] += source[i];
    }
}

void lr_assemble(const open_front *open, lr_span rows, lr_span columns) {
    for (int half = 0; half < half_count(open->factors); half++) {
        block target = front_block(open, half, rows, columns);
        clear(target, rows.count, columns.count);
        if (columns.first < open->front->pivots)
            place_entries(open, half, rows, columns, target);
        for (int32_t slot = 0; slot < open->front->child_count; slot++)
            add_child(open, half, child_of(open->factors, open->front, slot), rows, columns,
                      target);
    }
}
