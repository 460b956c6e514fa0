/* The matrices that a subcommand reads. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include <linrail/io.h>

#include "arguments/values.h"
#include "command.h"

/* The row of an operand table that stores the matrix's file name in `*path`. */
#define MATRIX_OPERAND(path)                                                                       \
    {                                                                                              \
        .name = "A",                                                                               \
        .help = "a square matrix: Matrix Market, .npy or a text\ntable, gzipped or not",           \
        .parse = parse_input, .target = (path), .is_required = true                                \
    }

extern const option input_options[];

/* How the command line asks for files to be read. */
linrail_read_options requested_reading(void);

/* Reads a square matrix, and makes it the account's title. The caller frees it, even on failure. */
linrail_status read_square_matrix(job *work, const char *path, const linrail_read_options *options,
                                  linrail_sparse *a);

/* Reads columns with as many rows as `a` has, and copies them into the arena in its type. */
linrail_status read_columns_for(job *work, const char *path, const linrail_sparse *a,
                                linrail_dense *columns);

#endif
