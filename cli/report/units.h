/* Amounts as people read them. The texts lie in the arena. */
#ifndef CLI_UNITS_H
#define CLI_UNITS_H

#include <stdint.h>

const char *count_text(int64_t count);                    /* 1,234,567 */
const char *seconds_text(double seconds);                 /* 12.3 ms */
const char *bytes_text(double bytes);                     /* 1.50 GiB */
const char *metric_text(double amount, const char *unit); /* 30.1 Gflop */
const char *percent_text(double part, double whole);      /* 4.2% */

#endif
