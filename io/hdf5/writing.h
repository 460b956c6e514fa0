/* Writing the elements of an h5ad file of the current generation. All of it needs the lock, and
 * what returns no status leaves its failure to lr_h5_check. */
#ifndef LR_HDF5_WRITING_H
#define LR_HDF5_WRITING_H

#include "objects.h"

/* Each replaces any attribute of that name. */
void lr_set_attribute(hid_t object, const char *name, hid_t type, hid_t space, const void *values);
void lr_set_text(hid_t object, const char *name, const char *text);
void lr_set_flag(hid_t object, const char *name, bool flag);
void lr_set_shape(hid_t group, const int64_t shape[2]);
void lr_set_columns(hid_t table, lr_strings columns);

/* Sets an element's encoding, with the version that goes with it. */
void lr_mark(hid_t object, const char *encoding);

hid_t lr_new_group(hid_t parent, const char *name, const char *encoding);
void lr_new_array(hid_t parent, const char *name, hid_t type, hid_t space, const void *values);

/* A single string if `rank` is 0. */
void lr_new_strings(hid_t parent, const char *name, int rank, lr_strings strings);

linrail_status lr_put_element(const lr_h5 *file, const lr_element *element);
linrail_status lr_append_values(const lr_h5 *file, const lr_element *part, lr_element_type stored);

/* Copies all of one h5ad into an empty file, and brings it to the current generation. */
linrail_status lr_copy_h5ad(const lr_h5 *input, const lr_h5 *output);

/* Copies the member `name` of an input's group, which lies `depth` groups deep. */
linrail_status lr_copy_member(const lr_h5 *input, hid_t group, const char *name, hid_t parent,
                              const char *new_name, int depth);

/* Before version 0.7, obs and var were lists of compounds, and so were obsm and varm. */
linrail_status lr_upgrade_table(const lr_h5 *input, const lr_h5 *output, hid_t records,
                                const char *path);
linrail_status lr_upgrade_arrays(const lr_h5 *input, const lr_h5 *output, hid_t records,
                                 const char *path);

/* Copies a dataset, stored as it was, but without its attributes. */
linrail_status lr_copy_values(const lr_h5 *input, hid_t dataset, hid_t parent, const char *name);

#endif
