/* The B and X of a solve. */
#ifndef LR_SPARSE_OPERANDS_H
#define LR_SPARSE_OPERANDS_H

#include "backend/devices.h"
#include "backend/vector_kernels.h"

typedef struct lr_operand {
    linrail_dense view;
    lr_device *holder;
} lr_operand;

/* The columns of a view that has not been checked yet; 0 if it has none to read. */
int64_t lr_columns_claimed(const linrail_dense *theirs);

/* Checks that a view suits the square matrix. */
linrail_status lr_import_operand(linrail_context *context, const linrail_sparse *matrix,
                                 const char *name, const linrail_dense *theirs, lr_operand *ours);

/* Checks that both suit the square matrix and each other, and that they are one view or apart. */
linrail_status lr_import_operands(linrail_context *context, const linrail_sparse *matrix,
                                  const linrail_dense *given_b, const linrail_dense *given_x,
                                  lr_operand *b, lr_operand *x);

/* The operand's columns from `first` on, where they lie. */
lr_strided lr_columns_from(const lr_operand *side, int64_t first);

/* Copy a column to a vector without gaps on `device`, and back. `transit` grows if it is needed. */
linrail_status lr_load_column(const lr_operand *side, int64_t column, lr_device *device,
                              void *vector, lr_buffer *transit);
linrail_status lr_store_column(const lr_operand *side, int64_t column, lr_device *device,
                               void *vector, lr_buffer *transit);

#endif
