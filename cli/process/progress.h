/* A progress bar on standard error, if that is a terminal and the work takes a while. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

double monotonic_seconds(void);

void progress_begin(void);
void progress_show(const char *stage, double fraction);

/* Erases the bar for good. Safe from any thread. */
void progress_end(void);

#endif
