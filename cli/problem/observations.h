/* What `pca`, `knn` and `cells` share: matrices whose rows are observations. */
#ifndef CLI_OBSERVATIONS_H
#define CLI_OBSERVATIONS_H

#include <linrail/source.h>

#include "command.h"

/* The row of an operand table that stores the file's name in `*path`. */
#define OBSERVATIONS_OPERAND(path)                                                                 \
    {                                                                                              \
        .name = "X",                                                                               \
        .help = "a real matrix, sparse or dense: Matrix Market,\n.npy or a text table, gzipped "   \
                "or not",                                                                          \
        .parse = parse_input, .target = (path), .is_required = true                                \
    }

typedef struct observations {
    const char *path; /* NULL if it was not given */
    linrail_sparse sparse;
    linrail_dense dense;
    linrail_rows view; /* of the one that the file filled; it has the shape too */
} observations;

/* Refuses --precision single. */
linrail_status require_double(const char *subcommand);

/* Reads `x`, and `other` if it has a path, which then needs as many columns. Makes `x` the
 * account's title. Free both, even on failure. */
linrail_status observations_read(job *work, observations *x, observations *other);

void observations_free(job *work, observations *x);

/* Row-major float64 zeros in the arena. */
linrail_dense new_table(int64_t rows, int64_t columns);

#endif
