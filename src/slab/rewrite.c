/* CSC, and matrices stored by one triangle, as general CSR. Threads own ranges of the new rows, so
 * a row's entries keep their stored order. */
#include "slab/input.h"

#include <string.h>

#include "backend/staging.h"
#include "base/integers.h"
#include "base/sort.h"
#include "sparse/view.h"

enum {
    ENTRIES_PER_THREAD = 1 << 18
};

typedef struct rewriting {
    linrail_sparse from;
    bool mirrors;
    int64_t *next;    /* counts each row's entries, and then gives their places */
    int32_t *indices; /* NULL while counting */
    char *values;
} rewriting;

static linrail_status bring_to_host(lr_pool *copies, lr_device *holder, const void **array,
                                    int64_t bytes) {
    if (holder->is_host)
        return LINRAIL_OK;
    void *copy = lr_pool_allocate(copies, bytes, 1);
    LR_TRY(copy ? lr_fetch(holder, copy, *array, bytes) : LINRAIL_OUT_OF_MEMORY);
    *array = copy;
    return LINRAIL_OK;
}

static bool lies_in_one_triangle(const linrail_sparse *matrix) {
    bool has_above = false;
    bool has_below = false;
    for (int64_t line = 0; line < lr_line_count(matrix); line++) {
        int64_t end = lr_line_start(matrix, line + 1);
        for (int64_t entry = lr_line_start(matrix, line); entry < end; entry++) {
            has_above |= lr_entry_index(matrix, entry) > line;
            has_below |= lr_entry_index(matrix, entry) < line;
        }
    }
    return !(has_above && has_below);
}

static void put(const rewriting *job, int64_t row, int64_t column, int64_t entry) {
    int64_t place = job->next[row]++;
    if (!job->indices)
        return;
    job->indices[place] = (int32_t)column;
    if (job->from.scalar == LINRAIL_FLOAT64)
        ((double *)job->values)[place] = ((const double *)job->from.values)[entry];
    else
        ((float *)job->values)[place] = ((const float *)job->from.values)[entry];
}

static void put_rows(const rewriting *job, int64_t first, int64_t end) {
    const linrail_sparse *from = &job->from;
    bool is_csr = from->format == LINRAIL_CSR;
    for (int64_t line = 0; line < lr_line_count(from); line++) {
        int64_t last = lr_line_start(from, line + 1);
        for (int64_t entry = lr_line_start(from, line); entry < last; entry++) {
            int64_t row = is_csr ? line : lr_entry_index(from, entry);
            int64_t column = is_csr ? lr_entry_index(from, entry) : line;
            if (row >= first && row < end)
                put(job, row, column, entry);
            if (job->mirrors && row != column && column >= first && column < end)
                put(job, column, row, entry);
        }
    }
}

static void put_all(const linrail_context *context, const rewriting *job, int64_t entries) {
    int threads = lr_threads_for(context, entries, ENTRIES_PER_THREAD);
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++)
        put_rows(job, job->from.rows * thread / threads, job->from.rows * (thread + 1) / threads);
}

linrail_status lr_rewrite_by_rows(lr_pool *copies, lr_input_chunk *chunk) {
    linrail_context *context = copies->context;
    rewriting job = {.from = chunk->sparse};
    linrail_sparse *from = &job.from;
    int64_t entries = lr_line_start(from, lr_line_count(from));
    size_t value_size = linrail_scalar_size(from->scalar);
    LR_TRY(bring_to_host(copies, chunk->index_holder, &from->indices,
                         entries * (int64_t)lr_index_size(from->index_type)));
    LR_TRY(
        bring_to_host(copies, chunk->value_holder, &from->values, entries * (int64_t)value_size));
    LR_TRY(lr_check_pattern(context, from));
    job.mirrors = from->symmetry != LINRAIL_GENERAL && lies_in_one_triangle(from);

    /* The places of row r advance in starts[r + 1], where they end as the next row's start. */
    int64_t *starts = LR_ZEROS(copies, int64_t, from->rows + 2);
    if (!starts)
        return LINRAIL_OUT_OF_MEMORY;
    job.next = starts + 1;
    put_all(context, &job, entries);
    lr_counts_to_starts(job.next, from->rows);
    job.indices = LR_NEW(copies, int32_t, job.next[from->rows]);
    job.values = lr_pool_allocate(copies, job.next[from->rows], value_size);
    if (copies->failed)
        return LINRAIL_OUT_OF_MEMORY;
    put_all(context, &job, entries);
    chunk->sparse = (linrail_sparse){.rows = from->rows,
                                     .columns = from->columns,
                                     .offsets = starts,
                                     .indices = job.indices,
                                     .values = job.values,
                                     .scalar = from->scalar,
                                     .offset_type = LINRAIL_INDEX64};
    chunk->index_holder = lr_cpu(context);
    chunk->value_holder = lr_cpu(context);
    return LINRAIL_OK;
}
