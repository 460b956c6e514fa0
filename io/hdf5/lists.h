/* Datasets that HDF5 reads whole: lists, or lists of rows. It gets them in slices, since it takes a
 * few KiB for each chunk that one call touches. All of it needs the lock. */
#ifndef LR_HDF5_LISTS_H
#define LR_HDF5_LISTS_H

#include "objects.h"

/* Gives the length of a list that is safe to read. The readers below need this check, or else
 * lr_h5_check_chunks. */
linrail_status lr_h5_check_list(const lr_h5 *file, hid_t dataset, int64_t *length);

/* Selects rows of `space`, and gives a new space of their shape. */
hid_t lr_h5_select_rows(hid_t space, int64_t first, int64_t count);

/* The values, and the strings that they point to, last until it returns. */
typedef void (*lr_slice_taker)(void *data, int64_t first, int64_t count, const void *values);

linrail_status lr_h5_read_list(const lr_h5 *file, hid_t dataset, hid_t type, lr_slice_taker take,
                               void *data);

/* Pointers among the values are left dangling. */
linrail_status lr_h5_read_values(const lr_h5 *file, hid_t dataset, hid_t type, void *values);

#endif
