/* What a subcommand offers, and what it is given. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdio.h>

#include <linrail/matrix.h>

#include "arguments/syntax.h"
#include "report/account.h"

typedef struct picture {
    void (*print)(FILE *file, const void *content);
    const void *content;
} picture;

typedef struct job {
    linrail_context *context;
    double created_seconds; /* of the context, on the monotonic clock */
    account account;
    double reread_seconds; /* of earlier repeats, which the stage "read" leaves out */
    picture plot;          /* if set, --plot draws it rather than the times */
} job;

typedef struct command {
    syntax form;
    /* Optional: checks the arguments as a whole and declares the outputs, before a GPU starts. */
    linrail_status (*prepare)(void);
    linrail_status (*run)(job *work);
} command;

extern const command info_command;
extern const command generate_command;
extern const command analyze_command;
extern const command solve_command;
extern const command trisolve_command;
extern const command qr_command;
extern const command pca_command;
extern const command knn_command;
extern const command cells_command;

/* Parses the arguments and runs the subcommand, leaving its outputs as drafts. */
linrail_status job_run(job *work, const command *subcommand, char *const *arguments);

/* Shows how far a stage of the command's own has come; fails after Ctrl-C. */
linrail_status job_progress(const char *stage, double fraction);

/* Passes on the status of a call on a plan, and adds the call's stages to the account. */
linrail_status job_record(job *work, linrail_report plan_report, linrail_status status);

/* The time of all reads so far. */
double job_read_seconds(const job *work);

/* Drafts a declared output in the format of its name. Does nothing if `path` is NULL. */
linrail_status job_write_dense(job *work, const char *path, const linrail_dense *matrix);

/* Replaces the outputs if all went well, prints the report, and returns the exit code. */
int job_finish(job *work, linrail_status status);

#endif
