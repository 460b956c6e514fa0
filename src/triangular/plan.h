/* A triangular plan, as its stages share it. */
#ifndef LR_TRIANGULAR_PLAN_H
#define LR_TRIANGULAR_PLAN_H

#include "backend/choice.h"
#include "sparse/resident.h"
#include "triangular/sweep.h"
#include <linrail/triangular.h>

enum {
    LR_SWEEPS = 2, /* T's, and its transpose's */
    LR_TRIANGULAR_FIGURES = 2
};

struct linrail_triangular {
    linrail_context *context;
    linrail_triangular_options options;
    linrail_status status; /* of the latest call */
    bool is_analyzed;
    bool has_values;
    bool is_lower;
    lr_choice choice;

    linrail_sparse view; /* the analyzed matrix's description, without its arrays */
    lr_pool pool;
    lr_pattern pattern;
    lr_resident resident;
    lr_buffer storage;
    lr_sweep sweeps[LR_SWEEPS]; /* on the device */
    void *work;
    void *column;      /* for a B or X that lies on the other device */
    lr_buffer transit; /* the same, packed, on that device */

    char message[LR_MESSAGE_CAPACITY];
    lr_ledger ledger;
    linrail_figure figures[LR_TRIANGULAR_FIGURES];
    const linrail_figure *figure_list[LR_TRIANGULAR_FIGURES];
};

/* Starts a public call. */
linrail_status lr_triangular_enter(linrail_triangular *plan);

/* Ends one, keeping its outcome for the report. */
linrail_status lr_triangular_leave(linrail_triangular *plan, linrail_status status);

/* Releases all that an analysis made. */
void lr_triangular_clear(linrail_triangular *plan);

static inline const lr_triangular_kernels *
lr_triangular_kernels_of(const linrail_triangular *plan) {
    return plan->choice.device->triangular[plan->view.scalar];
}

#endif
