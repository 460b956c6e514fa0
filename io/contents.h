/* The matrix that a file held, and its conversion to the form that was asked for. */
#ifndef LR_IO_CONTENTS_H
#define LR_IO_CONTENTS_H

#include "task.h"
#include "value.h"

enum {
    LR_LARGEST_DIMENSION = INT32_MAX - 1
};

/* A reader fills one of the two. The arrays are not the pool's, since they outlive the task. */
typedef struct lr_contents {
    linrail_sparse sparse;
    linrail_dense dense;
} lr_contents;

/* The type to give, for a file that holds values of this kind. */
linrail_scalar lr_result_scalar(const lr_task *task, bool is_complex, bool is_single);

/* Says why a value failed lr_value_fits, as the end of a sentence about it. */
const char *lr_misfit_cause(lr_value value);

/* Row offsets and names take memory that no entry vouches for, so a huge count must be plausible.
 * `source` is what declares the shape. */
linrail_status lr_check_shape(lr_task *task, int64_t line, const char *source, int64_t rows,
                              int64_t columns, int64_t entries);

linrail_status lr_new_dense(lr_task *task, int64_t rows, int64_t columns, linrail_scalar scalar,
                            linrail_layout layout, linrail_dense *matrix);

/* A CSR matrix is made in three steps: lr_new_sparse, whose offsets then take each row's length;
 * lr_allocate_entries, which turns those into starts counted from 0; and lr_finish_sparse, which
 * adds the base to them. Indices are stored with the base from the first. */
linrail_status lr_new_sparse(lr_task *task, int64_t rows, int64_t columns, linrail_scalar scalar,
                             linrail_sparse *matrix);
linrail_status lr_allocate_entries(lr_task *task, linrail_sparse *matrix);
void lr_finish_sparse(linrail_sparse *matrix);

/* How many rows make a range of about LR_POLL_INTERVAL entries. */
int64_t lr_rows_per_range(int64_t rows, int64_t entries);

/* Each fills its side of the contents from the other, if that is the one that the reader filled. */
linrail_status lr_make_sparse(lr_task *task, lr_contents *contents);
linrail_status lr_make_dense(lr_task *task, lr_contents *contents);

#endif
