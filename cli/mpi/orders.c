#include "mpi/orders.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum {
    NAP_NANOSECONDS = 200 * 1000
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool was_signalled;
static linrail_context *_Atomic signalled_context;

static void cancel_work(int signal_number) {
    (void)signal_number;
    was_signalled = true;
    /* NOLINTNEXTLINE(bugprone-signal-handler): it only sets an atomic flag */
    linrail_context_cancel(signalled_context);
}

void orders_catch_signals(void) {
    struct sigaction action = {.sa_handler = cancel_work, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void orders_apply_signals(linrail_context *context) {
    if (was_signalled)
        linrail_context_cancel(context);
}

/* Rank 0 may be reading for minutes, with all cores if the others leave them alone. */
static void broadcast(order *message) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(message, sizeof *message, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    int is_done = 0;
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    while (!is_done) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
}

/* Pointers mean nothing to another process. */
void order_begin(order given) {
    given.context_options.progress = NULL;
    given.plan_options.permutation = NULL;
    pthread_mutex_lock(&turn);
    broadcast(&given);
}

linrail_status order_end(linrail_status status) {
    pthread_mutex_unlock(&turn);
    return status;
}

void orders_finish(int exit_code) {
    order_begin((order){.kind = ORDER_EXIT, .exit_code = exit_code});
    MPI_Finalize();
}

typedef struct follower {
    linrail_context *context;
    linrail_mpi_direct *plan;
} follower;

/* Rank 0 gets the same status, and decides what follows. */
static void obey(follower *self, const order *given) {
    switch (given->kind) {
    case ORDER_CREATE_CONTEXT:
        linrail_mpi_context_create(MPI_COMM_WORLD, &given->context_options, &self->context);
        signalled_context = self->context;
        orders_apply_signals(self->context);
        break;
    case ORDER_CREATE_PLAN:
        linrail_mpi_direct_create(self->context, MPI_COMM_WORLD, &given->plan_options, &self->plan);
        break;
    case ORDER_ANALYZE:
        linrail_mpi_direct_analyze(self->plan, NULL, 0);
        break;
    case ORDER_FACTOR:
        linrail_mpi_direct_factor(self->plan, NULL, LINRAIL_MEMORY_HOST);
        break;
    case ORDER_SOLVE:
        linrail_mpi_direct_solve(self->plan, given->operation, NULL, NULL);
        break;
    case ORDER_DESTROY_PLAN:
        linrail_mpi_direct_destroy(self->plan);
        self->plan = NULL;
        break;
    case ORDER_EXIT:
        signalled_context = NULL;
        MPI_Finalize();
        linrail_mpi_direct_destroy(self->plan); /* if rank 0 has abandoned it */
        linrail_context_destroy(self->context);
        break;
    }
}

int orders_follow(void) {
    follower self = {0};
    order given = {0};
    do {
        broadcast(&given);
        obey(&self, &given);
    } while (given.kind != ORDER_EXIT);
    return given.exit_code;
}
