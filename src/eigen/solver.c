#include "eigen/solver.h"

#include <float.h>

#include "backend/staging.h"

lr_eigensolver lr_eigensolver_for(const lr_symmetric *a, lr_eigenpairs *pairs) {
    return (lr_eigensolver){.a = a,
                            .pairs = pairs,
                            .context = a->device->context,
                            .device = a->device,
                            .store = {.device = a->device},
                            .pool = {.context = a->device->context}};
}

void lr_eigensolver_release(lr_eigensolver *solver) {
    lr_store_release(&solver->store);
    lr_pool_release(&solver->pool);
    solver->work = NULL;
    solver->work_bytes = 0;
    solver->draw_capacity = 0;
}

linrail_status lr_eigensolver_progress(lr_eigensolver *solver, double fraction) {
    solver->progress = fmax(solver->progress, fraction);
    return lr_progress(solver->context, "pca", solver->progress);
}

lr_panel lr_new_panel(lr_eigensolver *solver, int64_t rows, int64_t columns) {
    lr_panel panel = lr_panel_over(NULL, rows, columns);
    panel.values = lr_store_take(&solver->store, rows * panel.pitch, sizeof(double));
    if (panel.values)
        solver->device->services->zero(solver->device, panel.values, (size_t)lr_panel_bytes(panel));
    return panel;
}

lr_panel lr_new_host_panel(lr_eigensolver *solver, int64_t rows, int64_t columns) {
    lr_panel panel = lr_panel_over(NULL, rows, columns);
    panel.values = lr_pool_allocate_zeros(&solver->pool, rows * panel.pitch, sizeof(double));
    return panel;
}

lr_panel lr_send_panel(lr_eigensolver *solver, lr_panel panel, double *memory) {
    lr_copy(solver->device, memory, lr_cpu(solver->context), panel.values, lr_panel_bytes(panel));
    panel.values = memory;
    return panel;
}

void lr_multiply_panels(lr_eigensolver *solver, lr_panel_product job) {
    const lr_pca_kernels *kernels = solver->device->pca;
    int64_t bytes = kernels->multiply_bytes(solver->device, &job);
    if (bytes > solver->work_bytes) {
        lr_store_drop(&solver->store, solver->work);
        solver->work = lr_store_take(&solver->store, bytes, 1);
        solver->work_bytes = bytes;
    }
    if (solver->store.failed)
        return;
    job.work = solver->work;
    kernels->multiply(solver->device, &job);
    double products = (double)job.c.rows * (double)job.c.columns * (double)job.b.rows;
    solver->pairs->flops += job.is_upper ? products : 2 * products;
}

linrail_status lr_apply_with_terms(lr_eigensolver *solver, lr_panel out, double weight, lr_panel x,
                                   const lr_term terms[2]) {
    const lr_symmetric *a = solver->a;
    LR_TRY(lr_eigensolver_progress(solver, 0));
    solver->pairs->products++;
    if (a->matrix.values) { /* the host is fastest along A's rows, and a GPU along its columns */
        lr_multiply_panels(solver, (lr_panel_product){.c = out,
                                                      .weight = weight,
                                                      .a = a->matrix,
                                                      .transposes_a = !solver->device->is_host,
                                                      .b = x,
                                                      .terms = {terms[0], terms[1]}});
        return LINRAIL_OK;
    }
    LR_TRY(a->apply(a->data, x, out));
    solver->pairs->flops += a->flops_per_vector * (double)x.columns;
    lr_combination sum = {.c = out, .weight = weight, .a = out, .terms = {terms[0], terms[1]}};
    if (weight != 1 || terms[0].weight != 0 || terms[1].weight != 0)
        solver->device->pca->combine(solver->device, &sum);
    return LINRAIL_OK;
}

linrail_status lr_apply_matrix(lr_eigensolver *solver, lr_panel out, lr_panel x) {
    const lr_term none[2] = {{0}};
    return lr_apply_with_terms(solver, out, 1, x, none);
}

/* Uniform in [-1, 1), from a mixed counter. */
static double draw(uint64_t *seed) {
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t bits = ++*seed * odd;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * odd;
    return (double)(bits >> 11) * DBL_EPSILON - 1;
}

static bool reserve_draws(lr_eigensolver *solver, int64_t count) {
    if (count > solver->draw_capacity) {
        solver->draws = LR_NEW(&solver->pool, double, count);
        solver->placed_draws = LR_STORED(&solver->store, double, count);
        solver->draw_capacity = count;
    }
    return solver->draws && solver->placed_draws;
}

/* Entry (i, j) is s_i r_(2i + j), for random signs s and numbers r. That is as sure to meet every
 * eigenvector as independent entries are, and takes only three draws a row. */
void lr_add_random_columns(lr_eigensolver *solver, lr_panel x, double keep, double norm) {
    int64_t numbers = 2 * x.rows + lr_round_up(x.columns, 2);
    int64_t count = numbers + x.rows;
    if (!reserve_draws(solver, count))
        return;
    for (int64_t index = 0; index < count; index++) {
        double number = draw(&solver->seed);
        solver->draws[index] = index < numbers ? number : copysign(1, number);
    }
    lr_copy(solver->device, solver->placed_draws, lr_cpu(solver->context), solver->draws,
            count * (int64_t)sizeof(double));
    lr_combination sum = {.c = x,
                          .weight = norm * sqrt(3 / (double)x.rows),
                          .row_scales = solver->placed_draws + numbers,
                          .a = {solver->placed_draws, x.rows, x.columns, 2},
                          .terms = {{keep, x}}};
    solver->device->pca->combine(solver->device, &sum);
}

double lr_rounding_residual(const lr_symmetric *a, double largest) {
    return DBL_EPSILON * (32 + 2 * sqrt((double)a->size)) * fmax(largest, a->least_norm);
}

double lr_residual_bound(const lr_eigensolver *solver, double largest, double value) {
    return fmax(solver->pairs->tolerance * value, lr_rounding_residual(solver->a, largest));
}
