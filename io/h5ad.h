/* The core's side of writing an h5ad file. After a failure each step does nothing, and the context
 * keeps the cause. */
#ifndef LR_IO_H5AD_H
#define LR_IO_H5AD_H

#include "counts.h"

/* Some of the features, in order. */
typedef struct lr_feature_set {
    int64_t count;
    int32_t *features;
    int32_t *positions; /* of each of all features in the set, or -1 */
} lr_feature_set;

typedef struct lr_h5ad {
    lr_task *task;
    linrail_counts_file *file;
    const lr_hdf5_plugin *plugin;
    lr_hdf5_output *output;
    lr_feature_set variables; /* the rows of var */
    char replaced[LR_FAULT_CAPACITY];
} lr_h5ad;

/* What becomes of the input's contents is told under the input's name: the output's may be that of
 * a caller's draft. */
#define LR_WARN_OF_INPUT(writer, format, ...)                                                      \
    lr_warn(&(writer)->task->context->ledger, "%s: in the output, " format,                        \
            (writer)->file->access.path, __VA_ARGS__)

/* Notes the name if the input had it, unless it is one of ours that is written again. */
void lr_put(lr_h5ad *writer, lr_element element);
void lr_put_again(lr_h5ad *writer, lr_element element);
void lr_append(lr_h5ad *writer, const char *matrix, const char *name, lr_element_type type,
               lr_element_type stored, int64_t count, const void *values);

/* SciPy wants one type for offsets and indices. */
static inline lr_element_type lr_index_element(int64_t entries) {
    return entries > INT32_MAX ? LR_ELEMENT_INT64 : LR_ELEMENT_INT32;
}

/* Streams the counts of some features into a CSR matrix, and advances the progress to `until`. */
linrail_status lr_write_counts(lr_h5ad *writer, const char *parent, const char *name,
                               const lr_feature_set *set, double until);

linrail_status lr_write_results(lr_h5ad *writer, linrail_cells *plan,
                                const linrail_cells_result *result, const char *report);

#endif
