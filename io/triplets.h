/* From entries in file order to sorted CSR. */
#ifndef LR_IO_TRIPLETS_H
#define LR_IO_TRIPLETS_H

#include "contents.h"
#include "records.h"

enum {
    LR_DROPPED = -1 /* as a row: the entry is left out */
};

/* Entry k comes from record k of `source`; any beyond those are their mirror images, in order. */
typedef struct lr_triplets {
    int64_t rows;
    int64_t columns;
    int64_t count;
    int32_t *row_of; /* from 0 */
    int32_t *column_of;
    double *values;
    linrail_scalar scalar; /* float64 or complex128 */
    const lr_records *source;
} lr_triplets;

/* Allocates the arrays, which lr_free_triplets frees, after a failure too. */
linrail_status lr_allocate_triplets(lr_task *task, int64_t capacity, lr_triplets *triplets);
void lr_free_triplets(lr_task *task, lr_triplets *triplets);

static inline lr_value lr_triplet_value(const lr_triplets *triplets, int64_t entry) {
    return lr_load_value(triplets->values, triplets->scalar, entry);
}

static inline void lr_set_triplet(const lr_triplets *triplets, int64_t entry, int32_t row,
                                  int32_t column, lr_value value) {
    triplets->row_of[entry] = row;
    triplets->column_of[entry] = column;
    lr_store_value(triplets->values, triplets->scalar, entry, value);
}

/* The mark outlasts a transposition. */
static inline void lr_drop_triplet(const lr_triplets *triplets, int64_t entry) {
    lr_set_triplet(triplets, entry, LR_DROPPED, LR_DROPPED, (lr_value){0});
}

void lr_transpose_triplets(lr_triplets *triplets);

int64_t lr_triplet_line(const lr_triplets *triplets, int64_t entry);

/* Sums duplicates in file order and in double precision, then rounds to `scalar`. The caller frees
 * the matrix, after a failure too. */
linrail_status lr_assemble(lr_task *task, const lr_triplets *triplets, linrail_scalar scalar,
                           linrail_sparse *matrix);

/* The same, but if the entries are in CSR order already, the matrix takes over their arrays. */
linrail_status lr_assemble_or_adopt(lr_task *task, lr_triplets *triplets, linrail_scalar scalar,
                                    linrail_sparse *matrix);

#endif
