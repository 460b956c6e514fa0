/* A correction by flexible GMRES on the scaled system, with the factors as its preconditioner. It
 * removes the few large errors that perturbed pivots leave, on which plain refinement diverges. */
#include <complex.h>

#include "backend/staging.h"
#include "direct/operators.h"

enum {
    MOST_ITERATIONS = 20
};

static const double REDUCTION_IN_EPSILONS = 1e4;

typedef struct gmres {
    lr_operators use; /* on single vectors */
    char *vectors;
    int64_t vector_bytes;
    /* The Hessenberg matrix by columns, rotated to triangular form, and its right-hand side. */
    double complex triangle[MOST_ITERATIONS][MOST_ITERATIONS + 1];
    double complex target[MOST_ITERATIONS + 1];
    double complex cosines[MOST_ITERATIONS];
    double sines[MOST_ITERATIONS];
} gmres;

static void *basis(const gmres *state, int index) {
    return state->vectors + 2 * state->vector_bytes * index;
}

/* F^-1 times that basis vector. */
static void *direction(const gmres *state, int index) {
    return (char *)basis(state, index) + state->vector_bytes;
}

static void add_multiple(const gmres *state, double complex factor, const void *x, double keep,
                         void *y) {
    const linrail_direct *plan = state->use.plan;
    lr_plan_vectors(plan)->add_multiple(plan->journal.choice.device,
                                        (lr_pair){creal(factor), cimag(factor)}, x, keep, y,
                                        plan->size);
}

static linrail_status dot(const gmres *state, const void *x, const void *y, double complex *sum) {
    const linrail_direct *plan = state->use.plan;
    lr_pair *on_device = (lr_pair *)state->use.space->summaries;
    lr_pair parts[LR_PARTS];
    lr_plan_vectors(plan)->dot(plan->journal.choice.device, x, y, plan->size, on_device);
    LR_TRY(lr_fetch(plan->journal.choice.device, parts, on_device, sizeof parts));
    lr_pair whole = lr_sum_parts(parts);
    *sum = whole.first + I * whole.second;
    return LINRAIL_OK;
}

/* Gives a vector the length 1, in two steps so that no square overflows. A length of 0 says that it
 * is of no use. */
static linrail_status normalize(const gmres *state, void *vector, double *length) {
    lr_summary summary;
    double complex square = 0;
    *length = 0;
    LR_TRY(lr_summarize(&state->use, vector, &summary));
    if (summary.largest == 0 || isinf(summary.largest))
        return LINRAIL_OK;
    double normalizer = lr_normalizer(summary.largest);
    add_multiple(state, normalizer, vector, 0, vector);
    LR_TRY(dot(state, vector, vector, &square));
    add_multiple(state, 1 / sqrt(creal(square)), vector, 0, vector);
    *length = sqrt(creal(square)) / normalizer;
    return LINRAIL_OK;
}

/* Arnoldi's step on -A F^-1, by modified Gram-Schmidt. */
static linrail_status extend_basis(gmres *state, int step, double *length) {
    void *next = basis(state, step + 1);
    double complex *column = state->triangle[step];
    LR_TRY(lr_apply_inverse(&state->use, LR_SCALED_MATRIX, basis(state, step), NULL,
                            direction(state, step)));
    lr_apply_negated_matrix(&state->use, direction(state, step), next);
    for (int earlier = 0; earlier <= step; earlier++) {
        LR_TRY(dot(state, basis(state, earlier), next, &column[earlier]));
        add_multiple(state, -column[earlier], basis(state, earlier), 1, next);
    }
    return normalize(state, next, length);
}

static void rotate(const gmres *state, int index, double complex *values) {
    double complex upper = values[index];
    double complex lower = values[index + 1];
    values[index] = conj(state->cosines[index]) * upper + state->sines[index] * lower;
    values[index + 1] = state->cosines[index] * lower - state->sines[index] * upper;
}

/* Removes the new column's entry below the diagonal. False if the column adds nothing. */
static bool triangulate(gmres *state, int step, double below) {
    double complex *column = state->triangle[step];
    for (int earlier = 0; earlier < step; earlier++)
        rotate(state, earlier, column);
    double length = hypot(cabs(column[step]), below);
    if (!(length > 0 && length < INFINITY))
        return false;
    state->cosines[step] = column[step] / length;
    state->sines[step] = below / length;
    column[step] = length;
    state->target[step + 1] = 0;
    rotate(state, step, state->target);
    return true;
}

/* Replaces the first basis vector, a residual r, by about A^-1 r. */
static linrail_status solve_column(gmres *state) {
    linrail_direct *plan = state->use.plan;
    double enough = fmin(1e-2, REDUCTION_IN_EPSILONS * lr_epsilon(plan->view.scalar));
    double length = 0;
    int steps = 0;
    LR_TRY(normalize(state, basis(state, 0), &length));
    state->target[0] = 1;
    for (double below = length;
         below > 0 && steps < MOST_ITERATIONS && cabs(state->target[steps]) > enough; steps++) {
        LR_TRY(extend_basis(state, steps, &below));
        LR_TRY(lr_progress(plan->context, "refine", (double)steps / MOST_ITERATIONS));
        if (!triangulate(state, steps, below))
            break;
    }
    plan->result.gmres_iterations += steps;
    plan->journal.choice.device->services->zero(plan->journal.choice.device, basis(state, 0),
                                                (size_t)state->vector_bytes);
    for (int step = steps - 1; step >= 0; step--) {
        double complex weight = state->target[step] / state->triangle[step][step];
        for (int earlier = 0; earlier < step; earlier++)
            state->target[earlier] -= weight * state->triangle[step][earlier];
        add_multiple(state, -weight * length, direction(state, step), 1, basis(state, 0));
    }
    return LINRAIL_OK;
}

int64_t lr_gmres_bytes(const linrail_direct *plan) {
    return (2 * MOST_ITERATIONS + 1) * (int64_t)linrail_scalar_size(plan->view.scalar) * plan->size;
}

linrail_status lr_correct_by_gmres(const lr_operators *use) {
    linrail_direct *plan = use->plan;
    lr_device *device = plan->journal.choice.device;
    const lr_solve_space *space = use->space;
    int64_t value_size = (int64_t)linrail_scalar_size(plan->view.scalar);
    gmres state = {.use = *use, .vector_bytes = value_size * plan->size};
    LR_TRY(lr_buffer_reserve(&plan->krylov_storage, device, lr_gmres_bytes(plan), "GMRES"));
    state.use.space = &plan->single;
    state.vectors = plan->krylov_storage.memory;
    lr_strided vector = {basis(&state, 0), 1, 1, NULL};
    for (int64_t offset = 0; offset < value_size * space->width; offset += value_size) {
        lr_move move = {.rows = plan->size,
                        .columns = 1,
                        .to = vector,
                        .from = {(char *)space->residual + offset, space->width, 1, NULL},
                        .scale = lr_row_scales(use)};
        lr_plan_vectors(plan)->move(device, &move);
        LR_TRY(solve_column(&state));
        move.to = (lr_strided){(char *)space->candidate + offset, space->width, 1, NULL};
        move.from = vector;
        move.scale = lr_column_scales(use);
        move.addend = (char *)space->x + offset;
        lr_plan_vectors(plan)->move(device, &move);
    }
    return LINRAIL_OK;
}
