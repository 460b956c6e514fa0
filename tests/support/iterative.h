/* A Krylov plan together with its matrix, and the checks that the tests of such plans share. */
#ifndef TESTS_SUPPORT_ITERATIVE_H
#define TESTS_SUPPORT_ITERATIVE_H

#include "support/problems.h"
#include "support/reference.h"
#include "support/views.h"

enum {
    METHOD_COUNT = LINRAIL_KRYLOV_BICGSTAB + 1, /* `auto` included */
    NAMED_METHODS = METHOD_COUNT - 1,
    BUILT_IN_COUNT = LINRAIL_PRECONDITIONER_ILU0_MATCHED + 1 /* `auto` and none included */
};

typedef struct iterative {
    linrail_context *context;
    linrail_krylov *plan;
    linrail_krylov_options options;
    model a;
    sparse_form form;
    linrail_sparse view;
} iterative;

linrail_krylov_options pairing(int method, int preconditioner);

/* The method that the tests use with a preconditioner where any would do: CG, or else GMRES. */
linrail_krylov_options usual_pairing(int preconditioner);

bool method_needs_hermitian(int method);
bool preconditioner_needs_hermitian(int preconditioner);
bool is_valid_pairing(linrail_krylov_options options);

/* A Hermitian model as it is, or its unsymmetric variant where the options allow that. */
model hardest_variant(const model *a, linrail_krylov_options options);

/* Begins a case that is named for the type, the method and the preconditioner. */
void begin_pairing(const char *name, linrail_scalar scalar, linrail_krylov_options options);

/* Runs `check` as one case for each type with each method, or with each valid pairing. */
typedef void (*pairing_check)(linrail_context *context, linrail_scalar scalar,
                              linrail_krylov_options options);
void check_methods(linrail_context *context, int preconditioner, pairing_check check);
void check_pairings(linrail_context *context, pairing_check check);

/* The plan is not set up, and lasts until the case or the test ends. */
iterative new_iterative(linrail_context *context, model a, sparse_form form,
                        linrail_krylov_options options);

/* A plan that is set up from both triangles in the tested memory. */
iterative ready_iterative(linrail_context *context, model a, linrail_krylov_options options);

linrail_status set_up_matrix(const iterative *s);

/* Gives the plan the values of another model of the same pattern. */
linrail_status renew_values(iterative *s, model a);

linrail_krylov_result krylov_result(const iterative *s);
const linrail_figure *krylov_figure(const iterative *s, const char *name);

typedef struct outcome {
    linrail_status status;
    linrail_krylov_result result; /* with a copy of the history */
    const char *message;
    block x;
    double residual; /* |b - Ax| / |b| in long double; the worst column */
} outcome;

/* Solves, and fails if a success or a reported residual is untrue. `guess` may be NULL. */
outcome attempt(const iterative *s, const block *b, const block *guess);
outcome attempt_views(const iterative *s, const linrail_dense *b, const linrail_dense *x);

void assert_outcome(const outcome *found, linrail_status expected);

/* These fail unless the call succeeds. */
outcome converge(const iterative *s, const block *b);
block preconditioned(const iterative *s, const block *r);

/* Of a fresh plan, for a random right-hand side. */
int64_t iterations_with(linrail_context *context, model a, linrail_krylov_options options);

double default_tolerance(linrail_scalar scalar);

/* The 2-norm of a column, and the largest |found - expected| / |expected| over the columns. */
long double column_norm(const block *b, int32_t column);
double relative_distance(const block *found, const block *expected);

/* Probes M^-1 with random vectors. */
void assert_is_hermitian_and_positive(const iterative *s);

#endif
