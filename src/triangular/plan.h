/* A triangular plan, as its stages share it. */
#ifndef LR_TRIANGULAR_PLAN_H
#define LR_TRIANGULAR_PLAN_H

#include "backend/journal.h"
#include "sparse/resident.h"
#include "triangular/sweep.h"
#include <linrail/triangular.h>

enum {
    LR_SWEEPS = 2,             /* T's, and its transpose's */
    LR_TRIANGULAR_COLUMNS = 16 /* in one launch on a GPU */
};

struct linrail_triangular {
    linrail_context *context;
    lr_journal journal;
    linrail_triangular_options options;
    bool is_analyzed;
    bool has_values;
    bool is_lower;

    linrail_sparse view; /* the analyzed matrix's description, without its arrays */
    lr_pool pool;
    lr_pattern pattern;
    lr_resident resident;
    lr_builder builder;
    lr_store store;
    lr_sweep sweeps[LR_SWEEPS];
    lr_buffer work;
    lr_buffer transit; /* a column with gaps, packed on the other device */

    void *timer;           /* if solves need not be waited for */
    linrail_stage awaited; /* the latest of them; without a name if there is none */
};

/* Releases all that an analysis made. */
void lr_triangular_clear(linrail_triangular *plan);

/* What a solve of so many columns at once takes, if they lie on the other device or not. */
int64_t lr_triangular_work_bytes(const linrail_triangular *plan, int64_t width, bool ferries);

static inline const lr_triangular_kernels *
lr_triangular_kernels_of(const linrail_triangular *plan) {
    return plan->journal.choice.device->triangular[plan->view.scalar];
}

#endif
