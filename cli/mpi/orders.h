/* Rank 0 runs the command, and announces each collective call. The other ranks see no arguments and
 * no files: they join those calls with no rows of their own. */
#ifndef CLI_ORDERS_H
#define CLI_ORDERS_H

#include <linrail/mpi.h>

typedef enum order_kind {
    ORDER_CREATE_CONTEXT,
    ORDER_CREATE_PLAN,
    ORDER_ANALYZE,
    ORDER_FACTOR,
    ORDER_SOLVE,
    ORDER_DESTROY_PLAN,
    ORDER_EXIT
} order_kind;

typedef struct order {
    order_kind kind;
    linrail_context_options context_options;
    linrail_direct_options plan_options;
    linrail_operation operation;
    int exit_code;
} order;

/* Rank 0's call goes between these two, which keep its other threads away from MPI. */
void order_begin(order given);
linrail_status order_end(linrail_status status);

/* Gives the last order, and finalizes MPI. Any later order waits for the end of the process. */
void orders_finish(int exit_code);

/* The other ranks' whole life after MPI_Init. Returns rank 0's exit code. */
int orders_follow(void);

/* Makes SIGINT and SIGTERM cancel the work, until the command installs handlers of its own. */
void orders_catch_signals(void);

/* Cancels a new context if such a signal has come. */
void orders_apply_signals(linrail_context *context);

#endif
