/* The B and X of a solve. */
#ifndef LR_SPARSE_OPERANDS_H
#define LR_SPARSE_OPERANDS_H

#include "backend/devices.h"

typedef struct lr_operand {
    linrail_dense view;
    lr_device *holder;
} lr_operand;

/* Checks that both suit the square matrix and each other, and that they are one view or apart. */
linrail_status lr_import_operands(linrail_context *context, const linrail_sparse *matrix,
                                  const linrail_dense *given_b, const linrail_dense *given_x,
                                  lr_operand *b, lr_operand *x);

#endif
