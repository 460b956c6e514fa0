/* The options of `linrail cells` that the library takes. */
#ifndef CLI_CELLS_OPTIONS_H
#define CLI_CELLS_OPTIONS_H

#include <linrail/counts_io.h>

#include "arguments/syntax.h"

extern const option workflow_options[];
extern const option counts_options[];

/* Refuses options that contradict each other. */
linrail_status check_cells_options(void);

linrail_cells_options requested_workflow(void);
linrail_counts_options requested_counts(void);

#endif
