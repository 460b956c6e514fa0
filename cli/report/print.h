/* The forms that a report takes. */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include <stdbool.h>
#include <stdio.h>

#include "report/account.h"

/* Warnings and the failure, on standard error. */
void print_diagnostics(const linrail_report *report);

/* These two print on standard output, and say whether it took everything. */
bool print_json(const linrail_report *report);
bool print_table(const account *source);

/* These two take an account, and suit outputs_print. */
void print_trace(FILE *file, const void *source);
void print_time_plot(FILE *file, const void *source);

#endif
