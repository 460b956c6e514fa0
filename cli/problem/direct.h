/* The direct methods: their options, and the plan that analyzes, factors and solves. */
#ifndef CLI_DIRECT_H
#define CLI_DIRECT_H

#include <linrail/direct.h>

#include "problem/system.h"

/* Rows of a table of choices. */
#define DIRECT_METHODS                                                                             \
    {"auto", LINRAIL_DIRECT_AUTO}, {"cholesky", LINRAIL_DIRECT_CHOLESKY},                          \
        {"ldl", LINRAIL_DIRECT_LDL}, {                                                             \
        "lu", LINRAIL_DIRECT_LU                                                                    \
    }

extern const option analysis_options[];
extern const option accuracy_options[];

/* Takes the method, and checks the options against each other. */
linrail_status direct_prepare(linrail_direct_method method);

/* Analyzes the matrix, as often as --repeat asks, and adds the figures to the account. */
linrail_status direct_analyze(job *work, const linrail_sparse *a);

extern const system_solver direct_solver;

#endif
