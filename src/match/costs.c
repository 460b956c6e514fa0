/* The assignment problem of a matrix. */
#include <float.h>
#include <string.h>

#include "match/assignment.h"

enum {
    FRACTION_BITS = DBL_MANT_DIG - 1,
    EXPONENT_BIAS = DBL_MAX_EXP - 1
};

/* -log2(magnitude). The exponent is taken apart, so scaling by a power of two rounds nothing. */
static inline int32_t cost_of(double magnitude) {
    if (magnitude == 0)
        return LR_NO_EDGE;
    int32_t exponent = -EXPONENT_BIAS;
    if (magnitude < DBL_MIN) {
        magnitude /= DBL_EPSILON;
        exponent -= FRACTION_BITS;
    }
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    exponent += (int32_t)(bits >> FRACTION_BITS);
    int64_t fraction = (int64_t)(bits & ((UINT64_C(1) << FRACTION_BITS) - 1));
    float rest = fraction == 0 ? 0 : log2f(1 + (float)fraction * (float)DBL_EPSILON);
    return -exponent * LR_OCTAVE - (int32_t)(rest * LR_OCTAVE);
}

/* A symmetric matrix's mirror entries may differ by rounding, so only its lower triangle is read.
 */
static void set_row_costs(const lr_assignment *problem, const double *magnitudes) {
    const lr_graph pattern = problem->pattern;
    int32_t *costs = problem->rows.costs;
#pragma omp parallel for num_threads(problem->threads) schedule(static)
    for (int32_t row = 0; row < pattern.size; row++) {
        problem->diagonal_costs[row] = LR_NO_EDGE;
        for (int64_t entry = pattern.starts[row]; entry < pattern.starts[row + 1]; entry++) {
            int32_t column = pattern.neighbors[entry];
            if (problem->is_symmetric && column > row)
                break;
            costs[entry] = cost_of(magnitudes[entry]);
            if (column == row)
                problem->diagonal_costs[row] = costs[entry];
        }
    }
}

static void set_column_costs(const lr_assignment *problem) {
    const lr_graph pattern = problem->pattern;
#pragma omp parallel for num_threads(problem->threads) schedule(static)
    for (int32_t column = 0; column < pattern.size; column++) {
        for (int64_t entry = pattern.starts[column + 1]; entry-- > pattern.starts[column];) {
            int32_t row = pattern.neighbors[entry];
            if (problem->is_symmetric && row <= column)
                break;
            problem->columns.costs[entry] =
                problem->rows.costs[lr_find_entry(&pattern, row, column)];
        }
    }
}

static lr_side new_side(lr_pool *pool, int32_t size, int32_t *costs) {
    lr_side side = {.costs = costs};
    side.duals = LR_NEW(pool, int64_t, size);
    side.mates = LR_NEW(pool, int32_t, size);
    return side;
}

linrail_status lr_assignment_create(lr_pool *pool, const lr_graph *pattern,
                                    const double *magnitudes, bool is_symmetric,
                                    lr_assignment *problem) {
    int32_t size = pattern->size;
    int64_t entries = pattern->starts[size];
    *problem = (lr_assignment){.context = pool->context,
                               .pattern = *pattern,
                               .is_symmetric = is_symmetric,
                               .threads = lr_threads_for(pool->context, entries, LR_MATCH_GRAIN)};
    int32_t *row_costs = LR_NEW(pool, int32_t, entries);
    int32_t *column_costs = is_symmetric ? row_costs : LR_NEW(pool, int32_t, entries);
    problem->rows = new_side(pool, size, row_costs);
    problem->columns = new_side(pool, size, column_costs);
    problem->diagonal_costs = LR_NEW(pool, int32_t, size);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    set_row_costs(problem, magnitudes);
    set_column_costs(problem);
    return lr_poll_matching(problem);
}
