/* The jobs of sweep.py: each a family of problems that grow with one size. */
#ifndef BENCH_SWEEP_JOBS_H
#define BENCH_SWEEP_JOBS_H

#include <linrail/linrail.h>

typedef struct problem {
    linrail_sparse sparse;
    linrail_dense dense; /* the input, or the right-hand side */
    linrail_dense queries;
    linrail_dense output;
    linrail_neighbors neighbors;
} problem;

typedef struct series {
    const char *name;
    void (*make)(problem *made, int64_t size);
    /* From host memory to host memory, with a fresh plan. */
    linrail_status (*run)(linrail_context *context, const problem *given);
} series;

/* Or NULL. */
const series *find_series(const char *name);

void free_problem(problem *made);

#endif
