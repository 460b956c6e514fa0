/* Block Lanczos with full reorthogonalization and thick restarts. A Krylov space holds no more
 * copies of an eigenvalue than its block has columns, so a result with that many is thrown away. */
#include "eigen/lanczos.h"

#include "backend/host_lapack.h"
#include "eigen/block.h"

enum {
    STEP = 8, /* columns */
    LEAST_SIZE = 512,
    LEAST_SIZE_PER_KEPT = 4,
    LEAST_CYCLE = 64, /* columns from one restart to the next */
    SLOW_CYCLES = 6,  /* in which the residuals need not fall yet */
    MOST_CYCLES = 40
};

/* Values this close count as copies. Residuals far below that tell all others apart. */
static const double CLUSTER_WIDTH = 1e-4;
static const double LOOSEST_TOLERANCE = 1e-9;
/* A new column that is shorter than this share of the matrix's norm is too much rounding. */
static const double LEAST_PIVOT = 1e-9;

typedef struct lanczos {
    lr_eigenblock next;  /* its locked columns are the basis Q, and its active ones come next */
    lr_panel kept;       /* the Ritz vectors of the last restart */
    lr_panel projection; /* the upper triangle of Q^T A Q, with room for a step beyond a cycle */
    lr_panel rotation;
    double *values;
    double norm; /* the largest Rayleigh quotient so far, or the least norm */
    int64_t cycle_end;
} lanczos;

static int64_t kept_columns(int64_t count, int64_t width) {
    return lr_round_up(lr_max(width, count + 4 * count / 5), STEP);
}

static linrail_status prepare(lanczos *run, int64_t kept) {
    lr_eigenblock *next = &run->next;
    lr_eigensolver *solver = next->solver;
    int64_t size = solver->a->size;
    run->cycle_end = kept + lr_max(kept, LEAST_CYCLE);
    run->norm = solver->a->least_norm;
    int64_t room = run->cycle_end + STEP;
    next->locked = lr_new_panel(solver, size, room);
    next->locked.columns = 0;
    next->active = lr_new_panel(solver, size, STEP);
    next->images = lr_new_panel(solver, size, STEP);
    next->spare = lr_new_panel(solver, size, STEP);
    next->small = lr_new_panel(solver, room, STEP).values;
    next->staged = lr_new_panel(solver, room, STEP).values;
    run->kept = lr_new_panel(solver, size, kept);
    run->projection = lr_new_panel(solver, room, room);
    run->rotation = lr_new_panel(solver, run->cycle_end, kept);
    run->values = lr_new_panel(solver, 1, kept).values;
    LR_TRY(lr_failure(solver->context));
    lr_add_random_columns(solver, next->active, 0, 1);
    return LINRAIL_OK;
}

static void append(lr_eigenblock *next, lr_panel columns) {
    lr_device *device = next->solver->device;
    lr_panel room = lr_panel_columns(next->locked, next->locked.columns, columns.columns);
    device->pca->combine(device, &(lr_combination){.c = room, .weight = 1, .a = columns});
    next->locked.columns += columns.columns;
}

/* The projection's entries for the last step's columns, from a row on. */
static lr_panel couplings(const lanczos *run, int64_t first) {
    int64_t end = run->next.locked.columns;
    return (lr_panel){lr_panel_row(run->projection, first) + end - STEP, end - first, STEP,
                      run->projection.pitch};
}

static void measure_couplings(lanczos *run, int64_t first) {
    lr_panel entries = couplings(run, first);
    lr_multiply_panels(
        run->next.solver,
        (lr_panel_product){.c = entries,
                           .weight = 1,
                           .a = lr_panel_columns(run->next.locked, first, entries.rows),
                           .transposes_a = true,
                           .b = run->next.images});
}

/* What is left of the images becomes the next columns. */
static void subtract_couplings(lanczos *run, int64_t first) {
    lr_panel entries = couplings(run, first);
    lr_multiply_panels(
        run->next.solver,
        (lr_panel_product){.c = run->next.active,
                           .weight = -1,
                           .a = lr_panel_columns(run->next.locked, first, entries.rows),
                           .b = entries,
                           .terms = {{1, run->next.images}}});
}

/* The coupling to the step before is the transpose of the R that gave the last columns. */
static bool has_broken_down(lanczos *run, int64_t first) {
    lr_panel entries = couplings(run, first);
    for (int64_t column = 0; column < STEP; column++)
        run->norm = fmax(run->norm, lr_panel_row(entries, entries.rows - STEP + column)[column]);
    for (int64_t column = 0; column < STEP && entries.rows > STEP; column++)
        if (!(fabs(lr_panel_row(entries, column)[column]) > LEAST_PIVOT * run->norm))
            return true;
    return false;
}

/* Goes one step beyond the cycle's end, and leaves that step's images as they are. */
static linrail_status run_cycle(lanczos *run, bool *is_broken) {
    lr_eigenblock *next = &run->next;
    for (;;) {
        LR_TRY(lr_orthonormalize(next, true));
        LR_TRY(lr_apply_matrix(next->solver, next->images, next->active));
        int64_t first = lr_max(0, next->locked.columns - STEP);
        append(next, next->active);
        measure_couplings(run, first);
        *is_broken = has_broken_down(run, first);
        if (*is_broken || next->locked.columns > run->cycle_end)
            return lr_failure(next->solver->context);
        subtract_couplings(run, first);
    }
}

/* Cuts the basis down to the best Ritz vectors and the last step. */
static linrail_status restart(lanczos *run) {
    lr_eigenblock *next = &run->next;
    lr_eigensolver *solver = next->solver;
    lr_panel cycle = {run->projection.values, run->cycle_end, run->cycle_end,
                      run->projection.pitch};
    LR_TRY(lr_solve_dense_eigenproblem(
        solver->context, &(lr_dense_eigenproblem){cycle, run->rotation, run->values, false}));
    lr_multiply_panels(solver,
                       (lr_panel_product){.c = run->kept,
                                          .weight = 1,
                                          .a = lr_panel_columns(next->locked, 0, run->cycle_end),
                                          .b = run->rotation});
    next->locked.columns = 0;
    append(next, run->kept);
    append(next, next->active);
    memset(run->projection.values, 0, (size_t)lr_panel_bytes(run->projection));
    for (int64_t pair = 0; pair < run->kept.columns; pair++)
        lr_panel_row(run->projection, pair)[pair] = run->values[pair];
    measure_couplings(run, 0);
    subtract_couplings(run, 0);
    return lr_failure(solver->context);
}

/* The logarithm of the factor by which the worst wanted residual is too large. After a restart, a
 * Ritz vector's residual is its coupling to the last step. */
static double deficit_of(const lanczos *run) {
    const lr_eigensolver *solver = run->next.solver;
    double tolerance = fmin(solver->pairs->tolerance, LOOSEST_TOLERANCE);
    double rounding = lr_rounding_residual(solver->a, run->values[0]);
    lr_panel entries = couplings(run, 0);
    double worst = 0;
    for (int64_t pair = 0; pair < solver->pairs->count; pair++) {
        double squares = 0;
        for (int64_t column = 0; column < STEP; column++)
            squares += lr_panel_row(entries, pair)[column] * lr_panel_row(entries, pair)[column];
        worst = fmax(worst, 2 * sqrt(squares) / fmax(tolerance * run->values[pair], rounding));
    }
    return log(worst);
}

static bool may_lack_copies(const lanczos *run) {
    const lr_eigensolver *solver = run->next.solver;
    double blur = lr_rounding_residual(solver->a, run->values[0]) / CLUSTER_WIDTH;
    for (int64_t first = 0; first + STEP <= solver->pairs->count; first++) {
        double spread = run->values[first] - run->values[first + STEP - 1];
        if (!(spread > CLUSTER_WIDTH * run->values[first] + blur))
            return true;
    }
    return false;
}

/* Gives up once the deficit falls too slowly to be gone within the most cycles. */
static linrail_status converge(lanczos *run, bool *has_converged) {
    double first_deficit = 0;
    for (int cycle = 0; cycle < MOST_CYCLES; cycle++) {
        bool is_broken = false;
        LR_TRY(run_cycle(run, &is_broken));
        if (is_broken)
            break;
        LR_TRY(restart(run));
        double deficit = deficit_of(run);
        if (deficit <= 0) {
            *has_converged = !may_lack_copies(run);
            break;
        }
        first_deficit = fmax(first_deficit, deficit);
        double done = 1 - deficit / first_deficit;
        LR_TRY(lr_eigensolver_progress(run->next.solver, done));
        if (!(done * (MOST_CYCLES - SLOW_CYCLES) >= cycle - SLOW_CYCLES))
            break;
    }
    return LINRAIL_OK;
}

linrail_status lr_try_lanczos(lr_eigensolver *solver, int64_t width, lr_panel *vectors) {
    int64_t kept = kept_columns(solver->pairs->count, width);
    *vectors = (lr_panel){0};
    if (!solver->device->is_host ||
        solver->a->size < lr_max(LEAST_SIZE, LEAST_SIZE_PER_KEPT * kept))
        return LINRAIL_OK;
    lanczos run = {.next = {.solver = solver}};
    bool has_converged = false;
    LR_TRY(prepare(&run, kept));
    LR_TRY(converge(&run, &has_converged));
    lr_store_drop(&solver->store, run.next.locked.values);
    if (has_converged)
        *vectors = run.kept;
    else
        lr_store_drop(&solver->store, run.kept.values);
    return LINRAIL_OK;
}
