/* Where the programs linrail and linrail-mpi differ. Each defines all of this but program_run. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

#include <linrail/context.h>

typedef struct program {
    const char *name;  /* as it is typed */
    const char *title; /* as it stands in a sentence */
    const char *summary;
    const char *examples;
    const struct command *const *commands; /* ends with NULL */
} program;

extern const program this_program;

/* Does what the arguments ask, and returns the exit code. */
int program_run(int argc, char **argv);

/* How many processes work on the job. */
int program_ranks(void);

linrail_status program_create_context(const linrail_context_options *options,
                                      linrail_context **context);

/* Ends all of those processes without unwinding. Safe from any thread. */
_Noreturn void program_exit(int code);

#endif
