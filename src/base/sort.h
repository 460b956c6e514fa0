#ifndef LR_BASE_SORT_H
#define LR_BASE_SORT_H

#include <stdint.h>

/* Sorts ascending, in place and without workspace. Quickest on short or nearly sorted lists. */
void lr_sort(int64_t *keys, int64_t count);

/* Replaces counts[0, length) by their running totals before each, and stores the whole total in
 * counts[length]. */
void lr_counts_to_starts(int64_t *counts, int64_t length);

#endif
