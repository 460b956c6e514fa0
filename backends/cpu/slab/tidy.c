/* Sorts a slab's rows, sums their duplicates, and checks their values. What is tidy is only read.
 */
#include <omp.h>

#include "base/context.h"
#include "slab/kernels.h"
#include "vectorized.h"

enum {
    ENTRIES_PER_TURN = 1 << 14,
    SHORT_ROW = 32, /* is sorted by insertion */
    DIGIT_BITS = 8,
    RADIX = 1 << DIGIT_BITS
};

typedef struct sparse_row {
    int64_t length;
    int32_t *indices;
    double *values;
} sparse_row;

typedef struct row_survey {
    uint32_t largest_index; /* a negative one is larger than any column */
    int64_t rises;          /* from one index to the next */
    int64_t falls;
} row_survey;

VECTORIZED static row_survey survey(sparse_row row) {
    row_survey found = {.largest_index = (uint32_t)row.indices[0]};
    for (int64_t entry = 1; entry < row.length; entry++) {
        uint32_t index = (uint32_t)row.indices[entry];
        found.largest_index = index > found.largest_index ? index : found.largest_index;
        found.rises += row.indices[entry] > row.indices[entry - 1];
        found.falls += row.indices[entry] < row.indices[entry - 1];
    }
    return found;
}

static void reverse(sparse_row row) {
    for (int64_t low = 0, high = row.length - 1; low < high; low++, high--) {
        int32_t index = row.indices[low];
        double value = row.values[low];
        row.indices[low] = row.indices[high];
        row.values[low] = row.values[high];
        row.indices[high] = index;
        row.values[high] = value;
    }
}

static void insertion_sort(sparse_row row) {
    for (int64_t next = 1; next < row.length; next++) {
        int32_t index = row.indices[next];
        double value = row.values[next];
        int64_t hole = next;
        for (; hole > 0 && row.indices[hole - 1] > index; hole--) {
            row.indices[hole] = row.indices[hole - 1];
            row.values[hole] = row.values[hole - 1];
        }
        row.indices[hole] = index;
        row.values[hole] = value;
    }
}

static void sort_by_digit(sparse_row from, sparse_row to, int shift) {
    int64_t next[RADIX + 1] = {0};
    for (int64_t entry = 0; entry < from.length; entry++)
        next[(from.indices[entry] >> shift & (RADIX - 1)) + 1]++;
    for (int digit = 1; digit < RADIX; digit++)
        next[digit] += next[digit - 1];
    for (int64_t entry = 0; entry < from.length; entry++) {
        int64_t place = next[from.indices[entry] >> shift & (RADIX - 1)]++;
        to.indices[place] = from.indices[entry];
        to.values[place] = from.values[entry];
    }
}

/* Passes go in pairs, so that the row ends where it began. */
static void radix_sort(sparse_row row, sparse_row spare, int64_t largest_index) {
    for (int shift = 0; largest_index >> shift > 0; shift += 2 * DIGIT_BITS) {
        sort_by_digit(row, spare, shift);
        sort_by_digit(spare, row, shift + DIGIT_BITS);
    }
}

static void sum_duplicates(sparse_row row) {
    int64_t first = 0;
    for (int64_t entry = 1; entry < row.length; entry++) {
        if (row.indices[entry] != row.indices[first]) {
            first = entry;
            continue;
        }
        row.values[first] += row.values[entry];
        row.values[entry] = 0;
    }
}

/* False if an index lies outside the columns. Every sort is stable. */
static bool put_in_order(sparse_row row, sparse_row spare, int64_t columns) {
    row_survey found = survey(row);
    if (found.largest_index >= columns)
        return false;
    if (found.rises == row.length - 1)
        return true;
    if (found.falls == row.length - 1) {
        reverse(row);
        return true;
    }
    if (found.falls > 0 && row.length <= SHORT_ROW)
        insertion_sort(row);
    else if (found.falls > 0)
        radix_sort(row, spare, found.largest_index);
    sum_duplicates(row);
    return true;
}

/* Infinity and NaN have larger marks than any finite value. */
VECTORIZED static int64_t largest_mark(const double *values, int64_t count) {
    int64_t largest = 0;
    for (int64_t entry = 0; entry < count; entry++)
        largest = lr_max(largest, lr_magnitude_mark(values[entry]) & INT64_MAX);
    return largest;
}

static void raise_to(int64_t *fact, int64_t mark) {
    *fact = lr_max(*fact, mark);
}

/* Of the entries from `first` to `end`, which begin in row `row`. */
static void check_values(const lr_slab *slab, int64_t row, int64_t first, int64_t end,
                         int64_t *facts) {
    int64_t largest = largest_mark(slab->values + first, end - first);
    if (largest >= lr_magnitude_mark(INFINITY)) {
        for (int64_t entry = first; entry < end; entry++) {
            if (isfinite(slab->values[entry]))
                continue;
            while (lr_slab_start(slab, row + 1) <= entry)
                row++;
            int64_t column = lr_slab_column(slab, lr_slab_start(slab, row), entry);
            raise_to(&facts[LR_SLAB_NOT_FINITE], lr_place_mark(slab->first_row + row, column));
            slab->values[entry] = 0;
        }
        largest = largest_mark(slab->values + first, end - first);
    }
    raise_to(&facts[LR_SLAB_LARGEST], largest);
}

static int threads_of(const lr_device *device, const lr_slab *slab) {
    return lr_threads_for(device->context, slab->entries, ENTRIES_PER_TURN);
}

/* Sorting has room for a row on each thread, or for a second slab if that is less. */
static int64_t spare_entries(const lr_device *device, const lr_slab *slab, int64_t longest_row) {
    return lr_min(slab->entries, threads_of(device, slab) * longest_row);
}

int64_t lr_cpu_tidy_bytes(lr_device *device, const lr_slab *slab, int64_t longest_row) {
    int64_t entries = slab->starts ? spare_entries(device, slab, longest_row) : 0;
    return entries * (int64_t)(sizeof(double) + sizeof(int32_t));
}

static void tidy_sparse(lr_device *device, const lr_slab *slab, int64_t longest_row, int64_t *facts,
                        void *work) {
    int64_t room = spare_entries(device, slab, longest_row);
    double *spare_values = work;
    int32_t *spare_indices = (int32_t *)(spare_values + room);
    int64_t rows_per_turn = lr_divide_up(slab->rows, lr_divide_up(slab->entries, ENTRIES_PER_TURN));
#pragma omp parallel for schedule(dynamic, rows_per_turn) num_threads(threads_of(device, slab))    \
    reduction(max                                                                                  \
              : facts[:LR_SLAB_FACTS])
    for (int64_t row = 0; row < slab->rows; row++) {
        int64_t start = slab->starts[row];
        int64_t length = slab->starts[row + 1] - start;
        if (length == 0)
            continue;
        int64_t own = room == slab->entries ? start : omp_get_thread_num() * longest_row;
        sparse_row entries = {length, slab->indices + start, slab->values + start};
        sparse_row spare = {length, spare_indices + own, spare_values + own};
        if (put_in_order(entries, spare, slab->columns)) {
            check_values(slab, row, start, start + length, facts);
            continue;
        }
        memset(entries.indices, 0, (size_t)length * sizeof *entries.indices);
        memset(entries.values, 0, (size_t)length * sizeof *entries.values);
        raise_to(&facts[LR_SLAB_BAD_INDEX], lr_place_mark(slab->first_row + row, 0));
    }
}

static void tidy_dense(lr_device *device, const lr_slab *slab, int64_t *facts) {
#pragma omp parallel for num_threads(threads_of(device, slab)) reduction(max                       \
                                                                         : facts[:LR_SLAB_FACTS])
    for (int64_t first = 0; first < slab->entries; first += ENTRIES_PER_TURN) {
        int64_t end = lr_min(first + ENTRIES_PER_TURN, slab->entries);
        check_values(slab, first / slab->columns, first, end, facts);
    }
}

void lr_cpu_tidy(lr_device *device, const lr_slab *slab, int64_t longest_row, int64_t *facts,
                 void *work) {
    if (!slab->starts)
        tidy_dense(device, slab, facts);
    else if (slab->entries > 0)
        tidy_sparse(device, slab, longest_row, facts, work);
}
