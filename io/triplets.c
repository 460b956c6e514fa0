/* Each entry becomes a key: its column above its position in the file. Keys are dealt to their
 * rows and sorted there, which leaves duplicates side by side and in file order. */
#include "triplets.h"

#include "base/sort.h"

typedef struct assembly {
    const lr_task *task;
    const lr_triplets *triplets;
    linrail_sparse *matrix;
    int position_bits;
    int64_t *bounds; /* of each row's keys: first their count, then their start, then their end */
    int64_t *keys;
} assembly;

linrail_status lr_allocate_triplets(lr_task *task, int64_t capacity, lr_triplets *triplets) {
    triplets->row_of = lr_allocate(task->context, capacity, sizeof(int32_t));
    triplets->column_of = lr_allocate(task->context, capacity, sizeof(int32_t));
    triplets->values = lr_allocate(task->context, capacity, linrail_scalar_size(triplets->scalar));
    return lr_failure(task->context);
}

void lr_free_triplets(lr_task *task, lr_triplets *triplets) {
    lr_free(task->context, triplets->row_of);
    lr_free(task->context, triplets->column_of);
    lr_free(task->context, triplets->values);
}

void lr_transpose_triplets(lr_triplets *triplets) {
    lr_triplets original = *triplets;
    triplets->rows = original.columns;
    triplets->columns = original.rows;
    triplets->row_of = original.column_of;
    triplets->column_of = original.row_of;
}

int64_t lr_triplet_line(const lr_triplets *triplets, int64_t entry) {
    return lr_find_record(triplets->source, entry % triplets->source->count).line;
}

static bool time_to_stop(const assembly *work, int64_t step) {
    return step % LR_POLL_INTERVAL == 0 && lr_should_stop(work->task->context);
}

/* Counts the keys of a range of rows or, once there is an array for them, deals them. Each thread
 * reads every entry's row and picks out its own, so no two write to one place. */
static bool deal_keys(void *data, lr_range *range) {
    const assembly work = *(assembly *)data;
    const lr_triplets triplets = *work.triplets;
    int64_t first_row = range->begin;
    uint64_t row_count = (uint64_t)(range->end - first_row);
    if (!work.keys)
        memset(work.bounds + first_row, 0, row_count * sizeof *work.bounds);
    for (int64_t entry = 0; entry < triplets.count && !time_to_stop(&work, entry); entry++) {
        int64_t row = triplets.row_of[entry];
        if ((uint64_t)(row - first_row) >= row_count)
            continue;
        int64_t place = work.bounds[row]++;
        if (work.keys)
            work.keys[place] = (int64_t)triplets.column_of[entry] << work.position_bits | entry;
    }
    return true;
}

static int64_t first_key(const assembly *work, int64_t row) {
    return row > 0 ? work->bounds[row - 1] : 0;
}

static bool sort_rows(void *data, lr_range *range) {
    const assembly work = *(assembly *)data;
    int64_t *lengths = (int64_t *)work.matrix->offsets;
    for (int64_t row = range->begin; row < range->end; row++) {
        int64_t *keys = work.keys + first_key(&work, row);
        int64_t count = work.bounds[row] - first_key(&work, row);
        lr_sort(keys, count);
        int64_t distinct = count > 0;
        for (int64_t key = 1; key < count; key++)
            distinct += (keys[key] ^ keys[key - 1]) >> work.position_bits != 0;
        lengths[row] = distinct;
    }
    return true;
}

static bool report_overflow(const assembly *work, int64_t entry, lr_value sum, lr_fault *fault) {
    int base = work->matrix->index_base;
    return LR_FAULT(fault, lr_triplet_line(work->triplets, entry),
                    "the sum of the entries in row %d, column %d %s",
                    work->triplets->row_of[entry] + base, work->triplets->column_of[entry] + base,
                    lr_misfit_cause(sum));
}

static bool gather_rows(void *data, lr_range *range) {
    const assembly work = *(assembly *)data;
    const lr_triplets triplets = *work.triplets;
    const linrail_sparse matrix = *work.matrix;
    int64_t position_mask = ((int64_t)1 << work.position_bits) - 1;
    int64_t target = ((const int64_t *)matrix.offsets)[range->begin];
    int64_t key = first_key(&work, range->begin);
    for (int64_t row = range->begin; row < range->end; row++) {
        for (int64_t end = work.bounds[row]; key < end; target++) {
            int64_t column = work.keys[key] >> work.position_bits;
            int64_t entry = work.keys[key++] & position_mask;
            lr_value sum = lr_triplet_value(&triplets, entry);
            while (key < end && work.keys[key] >> work.position_bits == column) {
                entry = work.keys[key++] & position_mask;
                lr_value term = lr_triplet_value(&triplets, entry);
                sum = (lr_value){sum.real + term.real, sum.imaginary + term.imaginary};
            }
            if (!lr_value_fits(sum, matrix.scalar))
                return report_overflow(&work, entry, sum, &range->fault);
            ((int32_t *)matrix.indices)[target] = (int32_t)column + matrix.index_base;
            lr_store_value((void *)matrix.values, matrix.scalar, target, sum);
        }
    }
    return true;
}

static linrail_status deal_to_rows(lr_task *task, assembly *work) {
    int64_t rows = work->triplets->rows;
    int threads = lr_threads_for(task->context, work->triplets->count, LR_POLL_INTERVAL);
    int64_t rows_per_thread = rows / threads + 1;
    work->bounds = LR_NEW(&task->pool, int64_t, rows + 1);
    if (!work->bounds)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(lr_run_ranges(task, rows, rows_per_thread, 0.8, deal_keys, work));
    lr_counts_to_starts(work->bounds, rows);
    work->keys = LR_NEW(&task->pool, int64_t, work->bounds[rows]);
    if (!work->keys)
        return LINRAIL_OUT_OF_MEMORY;
    return lr_run_ranges(task, rows, rows_per_thread, 0.85, deal_keys, work);
}

linrail_status lr_assemble(lr_task *task, const lr_triplets *triplets, linrail_scalar scalar,
                           linrail_sparse *matrix) {
    assembly work = {.task = task,
                     .triplets = triplets,
                     .matrix = matrix,
                     .position_bits = __builtin_clzll((uint64_t)triplets->columns | 1) - 1};
    if (triplets->count >> work.position_bits != 0)
        return LR_REFUSE(task, LR_NO_LINE,
                         "with this many columns, at most 2^%d entries can be read",
                         work.position_bits);
    int64_t grain = lr_rows_per_range(triplets->rows, triplets->count);
    LR_TRY(deal_to_rows(task, &work));
    LR_TRY(lr_new_sparse(task, triplets->rows, triplets->columns, scalar, matrix));
    LR_TRY(lr_run_ranges(task, triplets->rows, grain, 0.9, sort_rows, &work));
    LR_TRY(lr_allocate_entries(task, matrix));
    LR_TRY(lr_run_ranges(task, triplets->rows, grain, 1, gather_rows, &work));
    lr_finish_sparse(matrix);
    lr_free(task->context, work.bounds);
    lr_free(task->context, work.keys);
    return LINRAIL_OK;
}

typedef struct adoption {
    const lr_triplets *triplets;
    linrail_sparse *matrix;
    atomic_bool is_unordered;
} adoption;

static bool check_order(void *data, lr_range *range) {
    adoption *work = data;
    const int32_t *row_of = work->triplets->row_of;
    const int32_t *column_of = work->triplets->column_of;
    bool is_ordered = !work->is_unordered;
    for (int64_t entry = lr_max(range->begin, 1); is_ordered && entry < range->end; entry++)
        is_ordered =
            (row_of[entry - 1] < row_of[entry]) |
            ((row_of[entry - 1] == row_of[entry]) & (column_of[entry - 1] < column_of[entry]));
    if (!is_ordered)
        work->is_unordered = true;
    return true;
}

static bool adopt_rows(void *data, lr_range *range) {
    const lr_triplets triplets = *((adoption *)data)->triplets;
    const linrail_sparse matrix = *((adoption *)data)->matrix;
    int64_t entry = lr_lower_bound(triplets.row_of, 0, triplets.count, (int32_t)range->begin);
    for (int64_t row = range->begin; row < range->end; row++) {
        ((int64_t *)matrix.offsets)[row] = entry + matrix.index_base;
        for (; entry < triplets.count && triplets.row_of[entry] == row; entry++)
            triplets.column_of[entry] += matrix.index_base;
    }
    return true;
}

linrail_status lr_assemble_or_adopt(lr_task *task, lr_triplets *triplets, linrail_scalar scalar,
                                    linrail_sparse *matrix) {
    /* In ordered entries, any that are dropped come first. */
    adoption work = {triplets, matrix,
                     scalar != triplets->scalar || triplets->count == 0 ||
                         triplets->row_of[0] == LR_DROPPED};
    LR_TRY(lr_run_ranges(task, triplets->count, LR_POLL_INTERVAL, 0, check_order, &work));
    if (work.is_unordered)
        return lr_assemble(task, triplets, scalar, matrix);
    LR_TRY(lr_new_sparse(task, triplets->rows, triplets->columns, scalar, matrix));
    LR_TRY(lr_run_ranges(task, triplets->rows + 1,
                         lr_rows_per_range(triplets->rows, triplets->count), 1, adopt_rows, &work));
    matrix->indices = triplets->column_of;
    matrix->values = triplets->values;
    triplets->column_of = NULL;
    triplets->values = NULL;
    return LINRAIL_OK;
}
