/* A direct solver's plan, as its stages share it. */
#ifndef LR_DIRECT_PLAN_H
#define LR_DIRECT_PLAN_H

#include "backend/choice.h"
#include "backend/devices.h"
#include "backend/vector_kernels.h"
#include "direct/schedule.h"
#include "sparse/pattern.h"
#include <linrail/direct.h>

enum {
    LR_MAX_SOLVE_WIDTH = 16,
    LR_INERTIA_FIGURES = 3
};

typedef enum lr_plan_state {
    LR_PLAN_EMPTY,
    LR_PLAN_ANALYZED,
    LR_PLAN_FACTORED
} lr_plan_state;

/* Row-major blocks of right-hand sides on the plan's device, all in the caller's numbering but
 * `work`. */
typedef struct lr_solve_space {
    int32_t width;
    void *b;
    void *x;
    void *candidate; /* for x, until it proves better */
    void *residual;
    void *work;
    void *update_vectors;
    lr_summary *summaries;
} lr_solve_space;

/* What a factorization tells the host. */
typedef struct lr_factor_findings {
    lr_survey survey;
    int32_t failure_mark;
    lr_summary log_parts[LR_PARTS];
} lr_factor_findings;

struct linrail_direct {
    linrail_context *context;
    linrail_direct_options options;
    lr_plan_state state;
    lr_choice choice;

    /* From analysis, in host memory. */
    linrail_sparse view; /* the analyzed matrix's description, without its arrays */
    lr_pool pattern_pool;
    lr_pattern pattern;
    lr_pool tree_pool;
    lr_front_tree tree;
    lr_schedule schedule;

    /* From the first factorization, on the device. */
    lr_buffer storage;
    lr_factors factors;
    lr_value_map map;
    lr_scaling scaling;
    lr_factor_findings *findings;
    lr_solve_space single;
    lr_survey survey; /* of the latest values */

    /* Taken by the first solve that needs them. */
    lr_buffer wide_storage;
    lr_buffer transit[2]; /* packed blocks on their way from or to the other device: b, x */

    linrail_direct_result result;
    linrail_status status; /* of the latest call */
    char message[LR_MESSAGE_CAPACITY];
    lr_ledger ledger;
    linrail_figure figures[LR_MAX_FIGURES];
    const linrail_figure *figure_list[LR_MAX_FIGURES];
};

static inline const lr_direct_kernels *lr_plan_kernels(const linrail_direct *plan) {
    return plan->choice.device->direct[plan->view.scalar];
}

static inline const lr_vector_kernels *lr_plan_vectors(const linrail_direct *plan) {
    return plan->choice.device->vector[plan->view.scalar];
}

static inline const lr_sparse_kernels *lr_plan_sparse(const linrail_direct *plan) {
    return plan->choice.device->sparse[plan->view.scalar];
}

/* Starts a public call that needs the plan to have reached `state`. */
linrail_status lr_plan_enter(linrail_direct *plan, lr_plan_state state);

/* Ends a public call, keeping its outcome for the report. */
linrail_status lr_plan_leave(linrail_direct *plan, linrail_status status);

/* Takes the plan back to `state`, and forgets the figures, and for LR_PLAN_EMPTY the memory, that
 * came after it. */
void lr_plan_rewind(linrail_direct *plan, lr_plan_state state);

/* The bytes that lr_plan_take_storage will take. */
int64_t lr_plan_storage_bytes(linrail_direct *plan);

/* Takes the device's memory, and brings the analysis there, unless that was done before. */
linrail_status lr_plan_take_storage(linrail_direct *plan);

/* The workspace for blocks of `width` right-hand sides. */
linrail_status lr_plan_solve_space(linrail_direct *plan, int32_t width, lr_solve_space *space);

/* About as many real multiply-adds as the device does between two reports of progress. */
double lr_plan_slice_flops(const linrail_direct *plan);

typedef enum lr_inverse_of {
    LR_GIVEN_MATRIX,
    LR_EQUILIBRATED_MATRIX
} lr_inverse_of;

/* to = addend + A^-1 from, with an optional addend. Adds its flops to `stage`. */
void lr_apply_inverse(const linrail_direct *plan, const lr_solve_space *space, lr_inverse_of which,
                      void *from, const void *addend, void *to, linrail_stage *stage);

/* Summarizes each column of a block. */
linrail_status lr_summarize(const linrail_direct *plan, const lr_solve_space *space,
                            const void *block, lr_summary *columns);

/* Measures and improves space->x as a solution for space->b. Adds to the stage's
 * flops, and to the plan's backward error and steps. */
linrail_status lr_refine(linrail_direct *plan, lr_solve_space *space, bool adjoint,
                         const lr_summary *b_columns, linrail_stage *stage);

double lr_plan_tolerance(const linrail_direct *plan);

linrail_status lr_estimate_condition(linrail_direct *plan);

#endif
