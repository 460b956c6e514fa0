/* Every job of the library, in each of its routes, as a small errand. */
#ifndef TESTS_FAULTS_JOBS_H
#define TESTS_FAULTS_JOBS_H

#include "support/errands.h"

/* A job's traits. */
enum {
    FOR_CPU = 1,
    FOR_GPU = 2, /* and it takes memory there */
    FOR_BOTH = FOR_CPU | FOR_GPU,
    SWEPT_BY_ITS_AREA = 4, /* whose tests refuse each of its allocations, and cancel it */
    WRITES_A_FILE = 8,
    HAS_DATA_ON_THE_DEVICE = 16, /* the tested one */
    LONG_TO_SWEEP = 32,
    READS_TEST_DATA = 64 /* and is left out where that is absent, except in CI */
};

typedef struct job {
    const char *name;
    /* The inputs last until the case or the test ends. Those on a GPU belong to `context`. */
    errand (*make)(linrail_context *context, int variant);
    int variant;
    int traits;
} job;

/* Each list ends with a job that has no name. */
extern const job direct_jobs[];
extern const job iterative_jobs[];
extern const job dense_jobs[];
extern const job file_jobs[];

/* The jobs that have all of the traits and none of the excluded ones, in a list of that kind. */
const job *jobs_with(int traits, int excluded);

/* Whether LINRAIL_TEST_LONG=1 asks for what takes too long for CI. */
bool testing_at_length(void);

/* Like `jobs_with`, but only then with the jobs that are long to sweep. */
const job *jobs_to_sweep(int traits, int excluded);

/* Runs `check` as one case for each job of a list. */
void check_jobs(linrail_context *context, const job *list,
                void (*check)(errand work, linrail_context *context));

static inline int tested_trait(void) {
    return testing_gpu() ? FOR_GPU : FOR_CPU;
}

/* Of a view in host memory without gaps. */
void digest_dense(errand *work, const linrail_dense *view);

/* For an errand that has no plan. */
void destroy_nothing(void *plan);

/* The file that a job with WRITES_A_FILE writes. No other job uses its folder. */
const char *path_written_by(const errand *work);

#endif
