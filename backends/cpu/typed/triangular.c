/* Substitution in the rows' own order, which reads memory in one pass. Threads share the columns,
 * or the rows of one color. */
#include "backend/triangular_kernels.h"
#include "base/context.h"
#include "typed/scalar.h"

enum {
    TERMS_PER_THREAD = 1 << 14,
    ROWS_PER_TURN = 2048
};

static int32_t chunk_rows(lr_device *device, int32_t size, int32_t levels) {
    (void)device;
    (void)size;
    (void)levels;
    return 0;
}

static void rank_rows(lr_device *device, const lr_ranking_job *job) {
    (void)device;
    const lr_graph *pattern = &job->lower.pattern;
    for (int32_t row = 0; row < pattern->size; row++) {
        lr_taken_ranks taken = {0};
        lr_entry_range side = lr_side_of_row(&job->lower, row);
        for (int64_t entry = side.first; entry < side.end; entry++)
            if (lr_is_term(&job->lower, row, entry))
                lr_take_rank(&taken, job->ranks[pattern->neighbors[entry]]);
        job->ranks[row] = lr_free_rank(taken, job->is_color);
        *job->count = lr_max(*job->count, job->ranks[row] + 1);
    }
}

/* A complex divisor is brought to size 1 first, since its square may not be in range. */
static scalar divide(scalar value, scalar divisor) {
    if (!IS_COMPLEX)
        return value / divisor;
    real size = (real)magnitude(divisor);
    return value * conjugate(divisor / size) / size;
}

static scalar *entry_of(lr_strided block, int64_t row, int64_t column) {
    int64_t line = block.rows ? block.rows[row] : row;
    return (scalar *)block.values + line * block.row_stride + column * block.column_stride;
}

/* Solves the rows [first, end) of one column. conj(T) x = b is T conj(x) = conj(b). */
static void solve_rows(const lr_sweep *sweep, const lr_substitution *given, int64_t column,
                       int64_t first, int64_t end) {
    const lr_substitution job = *given;
    const lr_csr terms = sweep->terms;
    const scalar *values = terms.values;
    const scalar *diagonal = sweep->diagonal;
    scalar *solved = (scalar *)job.solved + column * terms.rows;
    for (int64_t turn = first; turn < end; turn++) {
        int64_t row = sweep->triangle.is_lower ? turn : first + end - 1 - turn;
        scalar remainder = conjugate_if(job.conjugates, *entry_of(job.b, row, column));
        for (int64_t term = terms.starts[row]; term < terms.starts[row + 1]; term++)
            remainder -= values[term] * solved[terms.indices[term]];
        scalar unknown = diagonal ? divide(remainder, diagonal[row]) : remainder;
        solved[row] = unknown;
        if (job.x.values)
            *entry_of(job.x, row, column) = conjugate_if(job.conjugates, unknown);
    }
}

static void solve_by_colors(const lr_sweep *sweep, const lr_substitution *job, int threads) {
#pragma omp parallel num_threads(threads)
    for (int32_t turn = 0; turn < sweep->levels; turn++) {
        int32_t color = sweep->triangle.is_lower ? turn : sweep->levels - 1 - turn;
        int64_t end = sweep->color_starts[color + 1];
#pragma omp for
        for (int64_t first = sweep->color_starts[color]; first < end; first += ROWS_PER_TURN)
            solve_rows(sweep, job, 0, first, lr_min(end, first + ROWS_PER_TURN));
    }
}

static void solve(lr_device *device, const lr_sweep *sweep, const lr_substitution *job) {
    if (job->halt && *job->halt)
        return;
    int64_t work = sweep->terms.rows + sweep->terms.entries;
    if (sweep->color_starts && job->width == 1) {
        int64_t per_color = work / lr_max(1, sweep->levels);
        solve_by_colors(sweep, job, lr_threads_for(device->context, per_color, TERMS_PER_THREAD));
        return;
    }
    int threads = lr_threads_for(device->context, (job->width - 1) * work, TERMS_PER_THREAD);
#pragma omp parallel for num_threads(threads)
    for (int32_t column = 0; column < job->width; column++)
        solve_rows(sweep, job, column, 0, sweep->terms.rows);
}

const lr_triangular_kernels TYPED(lr_cpu_triangular) = {
    .chunk_rows = chunk_rows, .rank_rows = rank_rows, .solve = solve};
