/* An elimination order from a file. */
#ifndef CLI_PERMUTATION_H
#define CLI_PERMUTATION_H

#include <linrail/io.h>

/* Gives the order in the form that a plan for `a` takes. It counts from 0 if it holds a 0. */
linrail_status read_permutation(linrail_context *context, const char *path, const linrail_sparse *a,
                                const void **permutation);

#endif
