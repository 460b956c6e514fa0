/* A Krylov plan, as its stages share it. */
#ifndef LR_KRYLOV_PLAN_H
#define LR_KRYLOV_PLAN_H

#include "backend/journal.h"
#include "precond/preconditioner.h"
#include "sparse/intake.h"
#include "sparse/operands.h"

enum {
    LR_MOST_RUNGS = 4
};

/* The preconditioners that `auto` may take, from the cheapest up. */
typedef struct lr_rung {
    linrail_preconditioner kind;
    int32_t visits;
    double spent_seconds; /* these three are from when the rung was left */
    double whole_seconds; /* as predicted; infinite if it was stuck */
    double least_residual;
} lr_rung;

typedef struct lr_ladder {
    int32_t count;
    int32_t at;
    lr_rung rungs[LR_MOST_RUNGS];
} lr_ladder;

/* Relative residuals in host memory: the kept column's, and then the running one's. */
typedef struct lr_history {
    double *values;
    int64_t capacity;
    int64_t kept;
    int64_t length;
} lr_history;

struct linrail_krylov {
    linrail_context *context;
    lr_journal journal;
    linrail_krylov_options options; /* with the method in use */
    int32_t asked_method;
    bool is_set_up;
    bool has_method; /* and its vectors */
    bool has_values;

    linrail_sparse view; /* the matrix's description, without its arrays */
    linrail_apply_callback apply_operator;
    void *operator_data;
    lr_builder builder;
    lr_store store;
    lr_intake intake;
    lr_scaling scaling; /* for the survey */
    lr_survey *survey;
    int exponent; /* the plan's matrix is the caller's times 2 to this */
    lr_system system;

    lr_preconditioner preconditioner;
    bool is_refreshed;        /* its structure is from earlier values */
    int64_t fresh_iterations; /* of the last solve before that */
    lr_ladder ladder;
    char reason[LR_REASON_CAPACITY];

    lr_pass pass; /* with the method's vectors */
    void *b;
    void *kept; /* the iterate with the least recomputed residual */
    lr_summary *summaries;
    void *recording;    /* of a few iterations */
    bool cannot_record; /* in this solve */
    lr_buffer transit;
    lr_buffer callback_vectors; /* on the other device */

    lr_history history;
    linrail_krylov_result result;
};

/* The solve of one column, in the plan's scaling. */
typedef struct lr_run {
    linrail_krylov *plan;
    lr_operand b;
    lr_operand x;
    int64_t column;
    linrail_stage stage;
    int exponent; /* the plan's b is the caller's times 2 to this */
    double b_norm;
    double target;
    double residual; /* of x, recomputed */
    double kept_residual;
    lr_standing now;    /* as last fetched */
    int64_t rung_start; /* the iteration at which the preconditioner in use began */

    bool wants_change;
} lr_run;

static inline const lr_krylov_kernels *lr_passes(const linrail_krylov *plan) {
    return plan->journal.choice.device->krylov[plan->view.scalar];
}

static inline int64_t lr_vector_bytes(const linrail_krylov *plan) {
    return plan->view.rows * (int64_t)linrail_scalar_size(plan->view.scalar);
}

/* plan.c */

/* Releases all that a set-up made. */
void lr_krylov_clear(linrail_krylov *plan);

void lr_forget_solve(linrail_krylov *plan);

/* values.c: copies the caller's values in, finds their traits, and refuses what the method cannot
 * solve. */
linrail_status lr_krylov_take_values(linrail_krylov *plan, const void *values,
                                     linrail_memory memory);

/* setup.c: builds a preconditioner, which replaces the plan's only if that succeeds. */
linrail_status lr_install_preconditioner(linrail_krylov *plan, linrail_preconditioner kind);

/* vectors.c */

linrail_status lr_take_common_vectors(linrail_krylov *plan);

/* Settles the method and takes its own vectors, unless that was done before. */
linrail_status lr_prepare_method(linrail_krylov *plan);

/* GMRES keeps M^-1 of its basis, unless M is a diagonal. */
linrail_status lr_take_second_basis(linrail_krylov *plan, linrail_preconditioner kind);

/* methods.c */

typedef struct lr_method {
    const char *name;
    int vectors;         /* how many of r, z, q, p, w, s and t it uses */
    int products;        /* in an iteration, and as many applications of M */
    double vector_reads; /* and writes, in an iteration's passes */
    double passes;
    linrail_status (*begin)(linrail_krylov *plan);
    linrail_status (*iterate)(linrail_krylov *plan, int64_t turn); /* of the cycle */
    void (*settle)(linrail_krylov *plan);                          /* takes the pending step */
} lr_method;

const lr_method *lr_method_of(const linrail_krylov *plan);

/* operators.c */

bool lr_calls_back(const linrail_krylov *plan);

/* y = A x, and with `against` the iteration's products. Both do nothing once `halt` is set. */
linrail_status lr_apply_operator(linrail_krylov *plan, void *x, void *y, void *against,
                                 const int32_t *halt);
linrail_status lr_precondition(linrail_krylov *plan, void *r, void *z, const int32_t *halt);

/* r = b - A x. */
linrail_status lr_recompute_residual(linrail_krylov *plan);

linrail_status lr_norm(linrail_krylov *plan, void *vector, double *norm);

/* Multiplies by 2 to the exponent. */
void lr_scale_exactly(const linrail_krylov *plan, void *values, int64_t count, int exponent);

/* The exponent that brings a magnitude near 1, or 0 where it is near enough. */
int lr_centering_exponent(int magnitude_exponent);

/* effort.c: predictions from sizes and the device's attributes, never from a stopwatch. */

lr_effort lr_iteration_effort(const linrail_krylov *plan, lr_effort preconditioner);
double lr_effort_seconds(const linrail_krylov *plan, lr_effort effort);
double lr_iteration_seconds(const linrail_krylov *plan);

/* How many more iterations the run needs at its recent rate; infinite if it makes no progress. */
double lr_iterations_left(const lr_run *run);

/* The least relative residual that the preconditioner in use has reached. */
double lr_least_residual(const lr_run *run);

/* cycle.c */

/* Iterates from x and its residual r until the method halts or `auto` wants a change, and leaves
 * the cycle's best iterate in x. */
linrail_status lr_run_cycle(lr_run *run);

linrail_status lr_record_residual(lr_run *run, double residual);
void lr_drop_recording(linrail_krylov *plan);

/* column.c */

/* Checks that a column is finite, and finds its largest magnitude. */
linrail_status lr_load_checked(linrail_krylov *plan, const lr_operand *side, const char *name,
                               int64_t column, void *vector, double *largest);

/* Solves for the run's column and stores it. Unless the run's residual has reached its target,
 * `now.halt` says why. */
linrail_status lr_solve_column(lr_run *run);

/* automatic.c */

/* Lists the rungs for the latest values, and builds or refreshes the one to start from. */
linrail_status lr_start_ladder(linrail_krylov *plan);

/* Whether another rung promises to finish sooner than the one in use. */
bool lr_wants_change(const lr_run *run);

/* Takes the most promising other rung, if one can be built. */
linrail_status lr_change_rung(lr_run *run, bool is_stuck, bool *has_changed);

#endif
