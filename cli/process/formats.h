/* What the names of output files say about their formats. */
#ifndef CLI_FORMATS_H
#define CLI_FORMATS_H

#include <linrail/context.h>

typedef enum output_kind {
    OUTPUT_DENSE,
    OUTPUT_SPARSE,
    OUTPUT_TRACE,
    OUTPUT_NAMED_RIGHTLY /* its option takes one ending alone */
} output_kind;

/* Fails if the name ends like a well-known format that the output would not have. */
linrail_status check_output_name(const char *path, output_kind kind);

#endif
