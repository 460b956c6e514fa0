/* What a dataset may ask for. HDF5 trusts a file's sizes, and takes its buffers outside the
 * accounts, so these checks come before it reads. They need the lock. */
#ifndef LR_HDF5_BOUNDS_H
#define LR_HDF5_BOUNDS_H

#include "file.h"
#include "filters.h"

#define LR_OVERSIZED_CHUNK "more is stored than it can hold"

/* The most cells, features or items of a list that the file may claim. */
static inline int64_t lr_h5_most_names(const lr_h5 *file) {
    const int64_t on_trust = 1 << 25;
    return lr_min(lr_max(on_trust, file->size), INT32_MAX - 1);
}

/* Refuses a dataset that is far larger than what is stored of it. */
linrail_status lr_h5_check_size(const lr_h5 *file, hid_t dataset);

/* The same, and then a chunk that does not inflate to just its size. */
linrail_status lr_h5_check_chunks(const lr_h5 *file, hid_t dataset);

/* Reads a chunk as it is stored, if it fits, and sets the size: 0 if HDF5 has no such chunk to
 * give. It forgives HDF5's errors. */
void lr_read_raw_chunk(hid_t dataset, const hsize_t *start, uint32_t *skipped_filters,
                       lr_workspace *space);

#endif
