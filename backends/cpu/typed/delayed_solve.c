/* Solves with the factors L D M^*. With Z = X^*, that is Z = Z L^-* D^-1 M^-1. The adjoint solve of
 * LU swaps L and M, and that of L D L^T conjugates Z. Each front gathers its columns of Z into a
 * dense block, and groups of right-hand sides are independent tasks. */
#include "typed/delayed.h"
#include "typed/one_row.h"

enum {
    GROUP = 16 /* right-hand sides in one task */
};

typedef struct solve_job {
    const lr_delayed_factors *factors;
    bool adjoint;
    int32_t width;
    scalar *x;
} solve_job;

/* One group's blocks. The first two have a column for each step. */
typedef struct sweep {
    lr_factor_kind kind;
    int32_t width;
    block z;
    block middle;   /* the right-hand sides, which the forward sweep turns into Z L^-* D^-1 */
    block gathered; /* a column for each of a front's rows */
} sweep;

/* A front's part of L with the steps of its rows, or of M with those of its columns. */
typedef struct triangle {
    scalar *values;
    const int32_t *steps;
} triangle;

static triangle triangle_of(const factored_front *front, bool is_right) {
    return is_right ? (triangle){front->right, front->column_steps}
                    : (triangle){front->left, front->row_steps};
}

static void gather(const sweep *pass, block from, const int32_t *steps, int32_t first,
                   int32_t end) {
    for (int32_t i = first; i < end; i++)
        for (int32_t side = 0; side < pass->width; side++)
            *block_at(pass->gathered, side, i).values = *block_at(from, side, steps[i]).values;
}

static void scatter(const sweep *pass, block to, const int32_t *steps, int32_t end) {
    for (int32_t i = 0; i < end; i++)
        for (int32_t side = 0; side < pass->width; side++)
            *block_at(to, side, steps[i]).values = *block_at(pass->gathered, side, i).values;
}

/* Z = Z T^-*, where T is a strip of `count` columns, followed by the identity. */
static void forward_strip(const sweep *pass, int32_t count, block strip, block z) {
    product_form form = mirror_form(pass->kind);
    int below = (int)strip.stride - count;
    block lower = block_at(strip, count, 0);
    block rest = block_at(z, 0, count);
    if (pass->width == 1) {
        lr_row_divide_by_mirror(count, strip, z.values, form.conjugates);
        lr_row_subtract_mirror_product(below, count, lower, z.values, rest.values, form);
    } else {
        lr_divide_by_mirror(pass->width, count, strip, z, form.conjugates);
        lr_subtract_mirror_product(pass->width, below, count, z, lower, rest, form);
    }
}

/* Z = Z T^-1, likewise. */
static void backward_strip(const sweep *pass, int32_t count, block strip, block z) {
    int below = (int)strip.stride - count;
    block lower = block_at(strip, count, 0);
    block rest = block_at(z, 0, count);
    if (pass->width == 1) {
        lr_row_subtract_product(below, count, lower, rest.values, z.values);
        lr_row_divide(count, strip, z.values);
    } else {
        lr_subtract_product(pass->width, count, below, rest, lower, z);
        lr_divide(pass->width, count, strip, z);
    }
}

/* Z = Z D^-1. */
static void divide_by_pivots(const sweep *pass, const factored_front *front) {
    for (int32_t i = 0; i < front->pivots; i++) {
        scalar *first = block_at(pass->gathered, 0, i).values;
        scalar below = front->inverse_below[i];
        if (below == 0) {
            for (int32_t side = 0; side < pass->width; side++)
                first[side] *= front->inverse[i];
            continue;
        }
        scalar *second = first + pass->width;
        for (int32_t side = 0; side < pass->width; side++) {
            scalar held = first[side];
            first[side] = held * front->inverse[i] + second[side] * below;
            second[side] = held * mirror(pass->kind, below) + second[side] * front->inverse[i + 1];
        }
        i++;
    }
}

static void forward(const sweep *pass, const factored_front *front, bool adjoint) {
    triangle factor = triangle_of(front, adjoint);
    gather(pass, pass->middle, factor.steps, 0, front->order);
    for (int32_t first = 0; first < front->pivots; first += STRIP)
        forward_strip(pass, (int32_t)lr_min(STRIP, front->pivots - first),
                      strip_at(factor.values, front->order, first),
                      block_at(pass->gathered, 0, first));
    if (pass->kind != LR_LU)
        divide_by_pivots(pass, front);
    scatter(pass, pass->middle, factor.steps, front->order);
}

static void backward(const sweep *pass, const factored_front *front, bool adjoint) {
    triangle factor = triangle_of(front, !adjoint);
    gather(pass, pass->middle, triangle_of(front, adjoint).steps, 0, front->pivots);
    gather(pass, pass->z, factor.steps, front->pivots, front->order);
    for (int32_t first = (int32_t)lr_round_up(front->pivots, STRIP) - STRIP; first >= 0;
         first -= STRIP)
        backward_strip(pass, (int32_t)lr_min(STRIP, front->pivots - first),
                       strip_at(factor.values, front->order, first),
                       block_at(pass->gathered, 0, first));
    scatter(pass, pass->z, factor.steps, front->pivots);
}

/* From X^T to Z, or back. */
static void convert(const solve_job *job, int32_t width, block from, block to) {
    const lr_factors *analysis = &job->factors->analysis;
    bool conjugates = job->adjoint || mirror_form(analysis->kind).conjugates;
    for (int32_t step = 0; step < analysis->matrix.pattern.size; step++)
        for (int32_t side = 0; side < width; side++)
            *block_at(to, side, step).values =
                conjugate_if(conjugates, *block_at(from, side, step).values);
}

static int64_t workspace_rows(const lr_delayed_factors *factors) {
    return (int64_t)factors->analysis.matrix.pattern.size + factors->largest_order;
}

static void solve_group(const void *argument, int64_t task, int worker) {
    (void)worker;
    const solve_job *job = argument;
    const lr_delayed_factors *factors = job->factors;
    int32_t size = factors->analysis.matrix.pattern.size;
    int64_t first = task * GROUP;
    int32_t width = (int32_t)lr_min(GROUP, job->width - first);
    scalar *workspace = (scalar *)factors->solve_workspace.memory + first * workspace_rows(factors);
    sweep pass = {.kind = factors->analysis.kind,
                  .width = width,
                  .z = {job->x + first, job->width},
                  .middle = {workspace, width},
                  .gathered = {workspace + (int64_t)size * width, width}};
    convert(job, width, pass.z, pass.middle);
    for (int32_t index = 0; index < factors->front_count; index++)
        forward(&pass, factored_at(factors, index), job->adjoint);
    for (int32_t index = factors->front_count - 1; index >= 0; index--)
        backward(&pass, factored_at(factors, index), job->adjoint);
    if (IS_COMPLEX)
        convert(job, width, pass.z, pass.z);
}

linrail_status lr_delayed_solve(lr_device *host, lr_delayed_factors *factors, bool adjoint,
                                int32_t width, void *x) {
    int64_t bytes = workspace_rows(factors) * width * (int64_t)sizeof(scalar);
    if (bytes == 0)
        return LINRAIL_OK;
    if (!lr_delayed_reserve(host->context, &factors->solve_workspace, bytes, 0))
        return LINRAIL_OUT_OF_MEMORY;
    solve_job job = {factors, adjoint, width, x};
    lr_run_tasks(host, host->units, 0, lr_divide_up(width, GROUP), solve_group, &job);
    return lr_should_stop(host->context) ? lr_progress(host->context, "solve", 0) : LINRAIL_OK;
}
