/* A direct plan together with its matrix, and the checks that the tests of direct solves share. */
#ifndef TESTS_SUPPORT_SOLVER_H
#define TESTS_SUPPORT_SOLVER_H

#include "support/reference.h"
#include "support/views.h"

/* The orderings that a caller can ask for by name. */
extern const linrail_ordering named_orderings[];
extern const int32_t named_ordering_count;

typedef struct solver {
    linrail_context *context;
    linrail_direct *plan;
    model a;
    linrail_sparse view;
} solver;

/* The plan lasts until the case or the test ends. The options' `struct_size` is filled in. */
solver new_solver(linrail_context *context, model a, sparse_form form,
                  linrail_direct_options options);

/* A solver for the plainest view, with the matrix analyzed and factored. */
solver factored_solver(linrail_context *context, model a, linrail_direct_options options);

linrail_status analyze(const solver *s);
linrail_status analyze_without_values(const solver *s);
linrail_status factor(const solver *s);

/* Gives the solver another matrix, and leaves its plan as it is. */
void replace_matrix(solver *s, model a, sparse_form form);

/* These fail unless the calls succeed. */
void analyze_and_factor(const solver *s);
block solve(const solver *s, const block *b);
block solve_with(const solver *s, linrail_operation operation, const block *b);
linrail_direct_result result_of(const solver *s);
linrail_report report_of(const solver *s);

/* The report's stage of this name, or NULL. */
const linrail_stage *stage_of(const solver *s, const char *name);

/* Whether one of the report's warnings contains `words`. */
bool warns_of(const solver *s, const char *words);

/* The backward error that a successful solve promises: 45 epsilon, which is 1e-14 in double. */
double promised_error(linrail_scalar scalar);

/* Solves for random right-hand sides, and checks the backward error. */
void assert_solves(const solver *s, int32_t columns);
void assert_solves_every_operation(const solver *s, int32_t columns);

/* Checks `factor_nonzeros` and `flops` against a count under the plan's permutation. */
void assert_fill_is_counted(const solver *s);

/* Checks the log-determinant and the condition estimate against LAPACK's. */
void assert_agrees_with_lapack(const solver *s);

/* A matrix of any type, named for a case's description. */
typedef struct shape {
    const char *name;
    model (*build)(linrail_scalar scalar, int32_t size);
    int32_t size;
} shape;

#define SHAPE(kind, size)                                                                          \
    { #kind, kind##_model, size }

/* Runs `check` as one case for each shape in each type. */
void check_shapes(linrail_context *context, const shape *shapes, size_t count,
                  void (*check)(linrail_context *context, model a));

#endif
