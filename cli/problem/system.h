/* What every solver of A X = B shares: from the files of A and B to the file of X. */
#ifndef CLI_SYSTEM_H
#define CLI_SYSTEM_H

#include <linrail/matrix.h>

#include "command.h"

typedef struct system_settings {
    const char *matrix;
    const char *sides; /* NULL for b = op(A)*ones */
    const char *output;
    bool transpose;
} system_settings;

extern system_settings requested_system;
extern const option system_options[];

/* B and X have the precision of A, and are complex if A or the file of B is. */
typedef struct linear_system {
    linrail_sparse a;
    linrail_operation operation;
    linrail_dense b;
    linrail_dense x; /* zeros at first, in the arena */
} linear_system;

typedef struct system_solver {
    linrail_status (*solve)(job *work, const linear_system *system);
    bool needs_one_type; /* a complex B makes a real A complex */
} system_solver;

/* Declares the output. */
linrail_status system_prepare(void);

/* Reads the system, solves it and drafts the output. `x` lies in the arena. */
linrail_status system_run(job *work, const system_solver *solver, linrail_dense *x);

/* The file of B, or what stands in for it. */
const char *system_sides_description(void);

#endif
