/* What iterations are predicted to cost, and how many are left. */
#include "krylov/plan.h"

/* The CPU's rate stands for any number of threads, so that they change no choice. */
static const double HOST_BYTES_PER_SECOND = 20e9;
static const double SHARE_OF_BANDWIDTH = 0.85;
static const double KERNEL_SECONDS = 3e-6;
static const double HOP_SECONDS = 0.3e-6;

lr_effort lr_iteration_effort(const linrail_krylov *plan, lr_effort preconditioner) {
    const lr_method *method = lr_method_of(plan);
    double weight = lr_flop_weight(plan->view.scalar);
    lr_effort effort = {.flops = weight * method->vector_reads * (double)plan->view.rows,
                        .bytes = method->vector_reads * (double)lr_vector_bytes(plan),
                        .kernels = method->passes};
    lr_add_effort(&effort, method->products, preconditioner);
    lr_add_effort(&effort, method->products,
                  lr_product_effort(&plan->builder, &plan->system.layout.matrix, 2));
    return effort;
}

double lr_effort_seconds(const linrail_krylov *plan, lr_effort effort) {
    const lr_device *device = plan->journal.choice.device;
    if (device->is_host)
        return effort.bytes / HOST_BYTES_PER_SECOND;
    return effort.bytes / (SHARE_OF_BANDWIDTH * device->rates.bytes_per_second) +
           effort.kernels * KERNEL_SECONDS + effort.hops * HOP_SECONDS;
}

double lr_iteration_seconds(const linrail_krylov *plan) {
    return lr_effort_seconds(plan, lr_iteration_effort(plan, plan->preconditioner.effort));
}

static double least_of_first(const lr_run *run, int64_t iterations) {
    const lr_history *history = &run->plan->history;
    const double *residuals = history->values + history->kept + run->rung_start;
    double least = INFINITY;
    for (int64_t iteration = 1; iteration <= iterations; iteration++)
        least = fmin(least, residuals[iteration]);
    return least;
}

double lr_least_residual(const lr_run *run) {
    return least_of_first(run, run->now.iterations - run->rung_start);
}

/* The rate is that of the least residual, over the last three quarters of the iterations. */
double lr_iterations_left(const lr_run *run) {
    int64_t done = run->now.iterations - run->rung_start;
    int64_t since = (done + 3) / 4;
    double earlier = least_of_first(run, since);
    double least = lr_least_residual(run);
    if (!(least < earlier))
        return INFINITY;
    double goal = run->now.target / run->b_norm;
    return fmax(0, log(least / goal)) / log(earlier / least) * (double)(done - since);
}
