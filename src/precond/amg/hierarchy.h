/* Smoothed-aggregation multigrid. Each level's matrix is P^H A P of the one above. */
#ifndef LR_PRECOND_AMG_HIERARCHY_H
#define LR_PRECOND_AMG_HIERARCHY_H

#include "precond/preconditioner.h"

enum {
    LR_MOST_LEVELS = 24,
    LR_MOST_SMOOTHER_DEGREE = 8
};

/* What leads from one level to the next. */
typedef struct lr_coarsening {
    lr_prolongation_job factors;
    int32_t aggregate_count;
    lr_multiplication p;
    lr_transposition r;
    lr_multiplication ap;
    lr_multiplication rap;
    lr_layout prolongator;
    lr_layout restrictor;
} lr_coarsening;

typedef struct lr_level {
    lr_layout layout;
    lr_weighing_job weighing;
    int32_t block;          /* rows in a node */
    int32_t vectors;        /* in the near-null space */
    const void *null_space; /* NULL for constants */
    lr_coarsening down;
    int32_t degree;
    double factors[LR_MOST_SMOOTHER_DEGREE]; /* of the smoother's sweeps */
    void *b;                                 /* the finest level has the caller's b and x */
    void *x;
    void *spare;
} lr_level;

typedef struct lr_hierarchy {
    int32_t count;
    lr_level levels[LR_MOST_LEVELS];
    lr_inversion_job coarsest; /* without an inverse, the last level is only smoothed */
    void *spare_inverse;
} lr_hierarchy;

/* aggregate.c: gives each node of a weighed level its aggregate, or none, and counts them. */
linrail_status lr_aggregate(lr_builder *builder, lr_store *store, lr_level *level);

/* coarsen.c: makes the matrices that lead down from an aggregated level, and renews their values.
 */
linrail_status lr_plan_coarsening(lr_builder *builder, lr_store *store, lr_level *level);
linrail_status lr_refresh_coarsening(lr_builder *builder, lr_store *store, lr_level *level);

/* cycle.c */
void lr_choose_smoother(const lr_system *system, int32_t depth, lr_level *level);
lr_effort lr_cycle_effort(const lr_builder *builder, const lr_hierarchy *hierarchy);
void lr_apply_cycle(const lr_preconditioner *m, const void *r, void *z, const int32_t *halt);

#endif
