/* Each entry becomes a key: its column above its position in the file. Keys are dealt to their
 * rows and sorted there, which leaves duplicates side by side and in file order. */
#include "triplets.h"

enum {
    SHORT_ROW = 32 /* sorted by insertion */
};

typedef struct assembly {
    const lr_task *task;
    const lr_triplets *triplets;
    linrail_sparse *matrix;
    int position_bits;
    int64_t *bounds; /* of each row's keys: first their count, then their start, then their end */
    uint64_t *keys;
} assembly;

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
            work.keys[place] =
                (uint64_t)triplets.column_of[entry] << work.position_bits | (uint64_t)entry;
    }
    return true;
}

static void insertion_sort(uint64_t *keys, int64_t count) {
    for (int64_t next = 1; next < count; next++) {
        uint64_t key = keys[next];
        int64_t place = next;
        for (; place > 0 && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

static void sift_down(uint64_t *heap, int64_t count, int64_t place, uint64_t key) {
    for (int64_t child = 2 * place + 1; child < count; child = 2 * place + 1) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] < key)
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = key;
}

/* Unlike qsort it takes no memory, and it can be cancelled. */
static void heap_sort(const assembly *work, uint64_t *keys, int64_t count) {
    for (int64_t root = count / 2; root >= 0 && !time_to_stop(work, root); root--)
        sift_down(keys, count, root, keys[root]);
    for (int64_t last = count - 1; last > 0 && !time_to_stop(work, last); last--) {
        uint64_t key = keys[last];
        keys[last] = keys[0];
        sift_down(keys, last, 0, key);
    }
}

static void sort_keys(const assembly *work, uint64_t *keys, int64_t count) {
    int64_t sorted = 1;
    while (sorted < count && keys[sorted - 1] < keys[sorted])
        sorted++;
    if (sorted >= count)
        return;
    if (count <= SHORT_ROW)
        insertion_sort(keys, count);
    else
        heap_sort(work, keys, count);
}

static int64_t first_key(const assembly *work, int64_t row) {
    return row > 0 ? work->bounds[row - 1] : 0;
}

static bool sort_rows(void *data, lr_range *range) {
    const assembly work = *(assembly *)data;
    int64_t *lengths = (int64_t *)work.matrix->offsets;
    for (int64_t row = range->begin; row < range->end; row++) {
        uint64_t *keys = work.keys + first_key(&work, row);
        int64_t count = work.bounds[row] - first_key(&work, row);
        sort_keys(&work, keys, count);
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
    uint64_t position_mask = ((uint64_t)1 << work.position_bits) - 1;
    int64_t target = ((const int64_t *)matrix.offsets)[range->begin];
    int64_t key = first_key(&work, range->begin);
    for (int64_t row = range->begin; row < range->end; row++) {
        for (int64_t end = work.bounds[row]; key < end; target++) {
            uint64_t column = work.keys[key] >> work.position_bits;
            int64_t entry = (int64_t)(work.keys[key++] & position_mask);
            lr_value sum = lr_triplet_value(&triplets, entry);
            while (key < end && work.keys[key] >> work.position_bits == column) {
                entry = (int64_t)(work.keys[key++] & position_mask);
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
    lr_lengths_to_starts(work->bounds, rows);
    work->keys = LR_NEW(&task->pool, uint64_t, work->bounds[rows]);
    if (!work->keys)
        return LINRAIL_OUT_OF_MEMORY;
    return lr_run_ranges(task, rows, rows_per_thread, 0.85, deal_keys, work);
}

linrail_status lr_assemble(lr_task *task, const lr_triplets *triplets, linrail_scalar scalar,
                           linrail_sparse *matrix) {
    assembly work = {.task = task,
                     .triplets = triplets,
                     .matrix = matrix,
                     .position_bits = __builtin_clzll((uint64_t)triplets->columns | 1)};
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
