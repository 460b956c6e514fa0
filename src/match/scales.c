/* From duals to powers of two. */
#include <float.h>
#include <string.h>

#include "match/assignment.h"

/* Returns whether any dual was out of range. */
static bool clamp_duals(const lr_assignment *problem, int64_t *duals) {
    bool has_clamped = false;
#pragma omp parallel for num_threads(problem->threads) schedule(static) reduction(|| : has_clamped)
    for (int32_t vertex = 0; vertex < problem->pattern.size; vertex++) {
        if (duals[vertex] < -LR_LARGEST_DUAL || duals[vertex] > LR_LARGEST_DUAL) {
            duals[vertex] = duals[vertex] < 0 ? -LR_LARGEST_DUAL : LR_LARGEST_DUAL;
            has_clamped = true;
        }
    }
    return has_clamped;
}

/* A long chain of large entries can need more range than a double has. Then no entry is let above
 * 1, and some matched ones fall below it. */
static void bring_into_range(const lr_assignment *problem) {
    bool has_clamped_rows = clamp_duals(problem, problem->rows.duals);
    if (!clamp_duals(problem, problem->columns.duals) && !has_clamped_rows)
        return;
    lr_tighten_duals(problem, &problem->rows, &problem->columns);
    clamp_duals(problem, problem->rows.duals);
    lr_tighten_duals(problem, &problem->columns, &problem->rows);
    clamp_duals(problem, problem->columns.duals);
}

static double nearest_power_of_two(int64_t dual) {
    int64_t biased_exponent = (dual + LR_OCTAVE / 2 + (DBL_MAX_EXP - 1LL) * LR_OCTAVE) / LR_OCTAVE;
    uint64_t bits = (uint64_t)biased_exponent << (DBL_MANT_DIG - 1);
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* For a symmetric matrix (v, u) is as optimal as (u, v), and so is their mean. */
void lr_write_scales(lr_assignment *problem, lr_matching *matching) {
    bring_into_range(problem);
    int64_t *row_duals = problem->rows.duals;
    int64_t *column_duals = problem->columns.duals;
#pragma omp parallel for num_threads(problem->threads) schedule(static)
    for (int32_t vertex = 0; vertex < problem->pattern.size; vertex++) {
        if (problem->is_symmetric) {
            row_duals[vertex] = (row_duals[vertex] + column_duals[vertex]) / 2;
            column_duals[vertex] = row_duals[vertex];
        }
        matching->row_scale[vertex] = nearest_power_of_two(row_duals[vertex]);
        matching->column_scale[vertex] = nearest_power_of_two(column_duals[vertex]);
    }
}
