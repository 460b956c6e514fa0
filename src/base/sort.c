#include "base/sort.h"

static void insertion_sort(int64_t *keys, int64_t count, int64_t gap) {
    for (int64_t next = gap; next < count; next++) {
        int64_t key = keys[next];
        int64_t hole = next;
        for (; hole >= gap && keys[hole - gap] > key; hole -= gap)
            keys[hole] = keys[hole - gap];
        keys[hole] = key;
    }
}

/* Shell sort, with odd gaps that shrink by about 2.3. */
void lr_sort(int64_t *keys, int64_t count) {
    int64_t sorted = 1;
    while (sorted < count && keys[sorted - 1] <= keys[sorted])
        sorted++;
    if (sorted >= count)
        return;
    for (int64_t gap = count / 4; gap > 3; gap = gap * 10 / 23)
        insertion_sort(keys, count, gap | 1);
    insertion_sort(keys, count, 1);
}

void lr_counts_to_starts(int64_t *counts, int64_t length) {
    int64_t total = 0;
    for (int64_t position = 0; position < length; position++) {
        int64_t count = counts[position];
        counts[position] = total;
        total += count;
    }
    counts[length] = total;
}
