#include "faults/jobs.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_JOBS = 100
};

const job *jobs_with(int traits, int excluded) {
    const job *const lists[] = {direct_jobs, iterative_jobs, dense_jobs, file_jobs};
    job *chosen = SCRATCH(job, MOST_JOBS + 1);
    int count = 0;
    excluded |= has_data("cells/formats") || getenv("CI") ? 0 : READS_TEST_DATA;
    for (size_t list = 0; list < LR_COUNT(lists); list++)
        for (const job *own = lists[list]; own->name && count < MOST_JOBS; own++)
            if ((own->traits & (traits | excluded)) == traits)
                chosen[count++] = *own;
    assert_in_range(count, 1, MOST_JOBS - 1);
    return chosen;
}

bool testing_at_length(void) {
    const char *setting = getenv("LINRAIL_TEST_LONG");
    return setting && strcmp(setting, "1") == 0;
}

const job *jobs_to_sweep(int traits, int excluded) {
    return jobs_with(traits, testing_at_length() ? excluded : excluded | LONG_TO_SWEEP);
}

void check_jobs(linrail_context *context, const job *list,
                void (*check)(errand work, linrail_context *context)) {
    for (const job *own = list; own->name; own++) {
        begin_case("%s", own->name);
        check(own->make(context, own->variant), context);
        end_case();
    }
}

void digest_dense(errand *work, const linrail_dense *view) {
    digest_bytes(work, view->values,
                 view->rows * view->columns * (int64_t)linrail_scalar_size(view->scalar));
}

void destroy_nothing(void *plan) {
    (void)plan;
}
