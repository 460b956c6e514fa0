/* How the process ends: with exactly one report, and soon after Ctrl-C whatever it was doing. */
#ifndef CLI_ENDING_H
#define CLI_ENDING_H

#include <stdbool.h>

#include <linrail/context.h>

/* From here on SIGINT and SIGTERM cancel the work. If it has not stopped half a second later, a
 * watchdog abandons it. */
void ending_watch(bool json);

/* Names the context that a signal cancels; NULL before it is destroyed. */
void ending_set_context(linrail_context *context);

bool ending_was_interrupted(void);

/* Between these two the watchdog waits, so that outputs are replaced and reported as one step.
 * After them it ends the process with `code`, and prints nothing. */
void ending_begin(void);
void ending_complete(int code);

/* Discards unfinished outputs, reports the failure and exits, without unwinding. */
_Noreturn void ending_abandon(linrail_status status, const char *message);

#endif
