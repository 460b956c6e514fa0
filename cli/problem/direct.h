/* What analyze and solve share: the matrix, the options of its analysis, and the plan. */
#ifndef CLI_DIRECT_H
#define CLI_DIRECT_H

#include <linrail/direct.h>
#include <linrail/io.h>

#include "arguments/values.h"
#include "command.h"

/* The row of an operand table that stores the matrix's file name in `*path`. */
#define DIRECT_MATRIX_OPERAND(path)                                                                \
    {                                                                                              \
        .name = "A",                                                                               \
        .help = "a square matrix: Matrix Market, .npy or a text\ntable, gzipped or not",           \
        .parse = parse_text, .target = (path), .is_required = true                                 \
    }

extern const option analysis_options[];

typedef struct direct_problem {
    job *work;
    linrail_direct_options options; /* direct_analyze adds those that analyze has too */
    linrail_sparse matrix;
    linrail_direct *plan;
} direct_problem;

/* Checks the analysis options against each other. */
linrail_status direct_prepare(void);

linrail_read_options direct_read_options(linrail_precision precision);
linrail_status direct_read(direct_problem *problem, const char *path, linrail_precision precision);

/* Reads the matrix and, unless `sides_path` is NULL, right-hand sides of as many rows. */
linrail_status direct_read_system(direct_problem *problem, const char *matrix_path,
                                  const char *sides_path, linrail_dense *given);

/* Creates the plan and analyzes the matrix, as often as --repeat asks. */
linrail_status direct_analyze(direct_problem *problem);

/* Passes on the status of a call on the plan, and adds the call's stages to the account. */
linrail_status direct_record(direct_problem *problem, linrail_status status);

/* Adds the plan's figures to the account, and frees the plan and the matrix. */
void direct_close(direct_problem *problem);

#endif
