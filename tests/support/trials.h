/* Seeded random trials, and the random ways of storing a system that they draw. */
#ifndef TESTS_SUPPORT_TRIALS_H
#define TESTS_SUPPORT_TRIALS_H

#include "support/solver.h"

/* Runs `check` as one case for each seed below `count`. */
void run_trials(linrail_context *context, int count,
                void (*check)(linrail_context *context, uint64_t *seed));

bool random_flag(uint64_t *seed);
linrail_memory random_memory(uint64_t *seed);
sparse_form random_sparse_form(uint64_t *seed, const model *a);
dense_form random_dense_form(uint64_t *seed);

/* Solves with any operation, views and number of columns, and checks the backward error. */
void check_random_solve(const solver *s, uint64_t *seed);

#endif
