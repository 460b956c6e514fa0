/* The loop of pcg.c on a GPU, with your own kernels on your own stream.
 *
 * The context is given that stream and the plan is asynchronous, so the triangular solves queue up
 * between the kernels. Vectors and scalars stay on the GPU, and the host waits only to test for
 * convergence, every few iterations. */
#include <string.h>

#include <cub/block/block_reduce.cuh>
#include <cuda_runtime.h>

#include <linrail/linrail.h>

#include "poisson.h"

constexpr int THREADS = 256;
constexpr int BLOCKS = ROWS / THREADS;
constexpr int ITERATIONS_PER_TEST = 4;
constexpr int EXIT_SKIPPED = 77;
static_assert(ROWS % THREADS == 0, "the kernels take one row a thread, and test no bounds");

/* Lies in GPU memory. */
struct iteration_state {
    double x[ROWS], r[ROWS], z[ROWS], p[ROWS], q[ROWS];
    double rho[2];    /* r . z, of even and of odd iterations */
    double curvature; /* p . q */
    double squares;   /* r . r */
};

static linrail_context *context;
static cudaStream_t stream;

static void check(linrail_status status) {
    if (status == LINRAIL_OK)
        return;
    fprintf(stderr, "%s: %s\n", linrail_status_name(status), linrail_context_message(context));
    exit(EXIT_FAILURE);
}

static void check(cudaError_t error) {
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
    exit(EXIT_FAILURE);
}

__device__ static int own_row() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ static void start(iteration_state *state) {
    int row = own_row();
    state->x[row] = 0;
    state->r[row] = 1;
    state->p[row] = 0;
    if (row == 0)
        state->rho[1] = INFINITY; /* makes the first direction z itself */
}

/* For one block, which is enough at this size. */
__global__ static void dot(const double *x, const double *y, double *result) {
    using reduction = cub::BlockReduce<double, THREADS>;
    __shared__ reduction::TempStorage storage;
    double sum = 0;
    for (int row = threadIdx.x; row < ROWS; row += THREADS)
        sum += x[row] * y[row];
    sum = reduction(storage).Sum(sum);
    if (threadIdx.x == 0)
        *result = sum;
}

/* p = z + beta p */
__global__ static void update_direction(iteration_state *state, int parity) {
    int row = own_row();
    double beta = state->rho[parity] / state->rho[1 - parity];
    state->p[row] = state->z[row] + beta * state->p[row];
}

/* q = A p */
__global__ static void multiply(iteration_state *state) {
    int row = own_row();
    state->q[row] = poisson_product(state->p, row);
}

/* x += alpha p, r -= alpha q */
__global__ static void update_solution(iteration_state *state, int parity) {
    int row = own_row();
    double alpha = state->rho[parity] / state->curvature;
    state->x[row] += alpha * state->p[row];
    state->r[row] -= alpha * state->q[row];
}

static void create_context() {
    linrail_context_options options = {};
    options.struct_size = sizeof options;
    options.device = LINRAIL_DEVICE_CUDA;
    options.cuda_stream = stream;
    check(linrail_context_create(&options, &context));
}

/* The plan copies the factor to the GPU. */
static linrail_triangular *plan_factor() {
    static lower_factor l;
    incomplete_cholesky(&l);
    linrail_sparse view = {};
    view.struct_size = sizeof view;
    view.rows = ROWS;
    view.columns = ROWS;
    view.offsets = l.offsets;
    view.indices = l.indices;
    view.values = l.values;
    linrail_triangular_options options = {};
    options.struct_size = sizeof options;
    options.asynchronous = 1;
    linrail_triangular *plan = nullptr;
    check(linrail_triangular_create(context, &options, &plan));
    check(linrail_triangular_analyze(plan, &view));
    return plan;
}

static linrail_dense device_column(double *values) {
    linrail_dense view = {};
    view.struct_size = sizeof view;
    view.rows = ROWS;
    view.columns = 1;
    view.values = values;
    view.memory = LINRAIL_MEMORY_DEVICE;
    return view;
}

/* Nothing here waits for the GPU. */
static void enqueue_iteration(linrail_triangular *plan, iteration_state *state, int parity) {
    linrail_dense r = device_column(state->r);
    linrail_dense z = device_column(state->z);
    check(linrail_triangular_solve(plan, LINRAIL_PLAIN, &r, &z));
    check(linrail_triangular_solve(plan, LINRAIL_TRANSPOSE, &z, &z));
    dot<<<1, THREADS, 0, stream>>>(state->r, state->z, &state->rho[parity]);
    update_direction<<<BLOCKS, THREADS, 0, stream>>>(state, parity);
    multiply<<<BLOCKS, THREADS, 0, stream>>>(state);
    dot<<<1, THREADS, 0, stream>>>(state->p, state->q, &state->curvature);
    update_solution<<<BLOCKS, THREADS, 0, stream>>>(state, parity);
    check(cudaGetLastError());
}

static void fetch(double *to, const double *from, size_t count) {
    check(cudaMemcpyAsync(to, from, count * sizeof *to, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
}

static bool has_converged(iteration_state *state) {
    double squares = 0;
    dot<<<1, THREADS, 0, stream>>>(state->r, state->r, &state->squares);
    fetch(&squares, &state->squares, 1);
    return squares <= TOLERANCE * TOLERANCE * ROWS;
}

/* Starts from x = 0, and returns the number of iterations. */
static int conjugate_gradients(linrail_triangular *plan, double *x) {
    iteration_state *state = nullptr;
    check(cudaMalloc(&state, sizeof *state));
    start<<<BLOCKS, THREADS, 0, stream>>>(state);
    int iterations = 0;
    while (iterations < MOST_ITERATIONS && !has_converged(state))
        for (int step = 0; step < ITERATIONS_PER_TEST; step++, iterations++)
            enqueue_iteration(plan, state, iterations % 2);
    check(linrail_triangular_wait(plan)); /* an asynchronous solve's failure shows here */
    fetch(x, state->x, ROWS);
    check(cudaFree(state));
    return iterations;
}

static int leave_without_gpu() {
    const char *requirement = getenv("LINRAIL_REQUIRE_CUDA");
    fputs("there is no usable GPU\n", stderr);
    return requirement && strcmp(requirement, "1") == 0 ? EXIT_FAILURE : EXIT_SKIPPED;
}

int main() {
    static double x[ROWS];
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0)
        return leave_without_gpu();
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    create_context();
    linrail_triangular *plan = plan_factor();
    int iterations = conjugate_gradients(plan, x);
    linrail_triangular_destroy(plan);
    linrail_context_destroy(context);
    check(cudaStreamDestroy(stream));
    return judge_solution(x, iterations);
}
