/* How an iterative solve converged, as a picture. */
#ifndef CLI_CONVERGENCE_H
#define CLI_CONVERGENCE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct convergence {
    const char *method;
    const char *preconditioner;
    const double *history; /* relative residuals, at the start and after each iteration */
    int64_t length;
    int64_t takeover; /* the iteration after which the preconditioner took over; 0 if unknown */
    int64_t columns;
    double tolerance;
    double true_residual;
    bool has_converged;
} convergence;

/* Takes a convergence, and suits outputs_print. */
void print_convergence_plot(FILE *file, const void *source);

#endif
