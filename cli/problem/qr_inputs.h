/* The files that `linrail qr` reads, checked against each other and brought to one precision. */
#ifndef CLI_QR_INPUTS_H
#define CLI_QR_INPUTS_H

#include "command.h"

typedef struct qr_input {
    const char *path;     /* NULL if it was not given */
    linrail_dense file;   /* as it was read */
    linrail_dense matrix; /* as it is used: the same, or a copy in the arena */
} qr_input;

typedef struct qr_inputs {
    qr_input a;
    qr_input earlier; /* the factor to append to, made square with zeros, in the type of A */
    qr_input solved;  /* this and the next may be complex beside a real A */
    qr_input applied;
} qr_inputs;

/* Reads those that have a path, and makes A the account's title. Free them even on failure. */
linrail_status qr_inputs_read(job *work, bool is_lq, qr_inputs *inputs);

void qr_inputs_free(job *work, qr_inputs *inputs);

#endif
