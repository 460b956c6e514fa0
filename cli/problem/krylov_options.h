/* The options of the iterative methods. */
#ifndef CLI_KRYLOV_OPTIONS_H
#define CLI_KRYLOV_OPTIONS_H

#include <linrail/krylov.h>

#include "arguments/syntax.h"

/* Zero stands for an option that was not given. */
typedef struct krylov_settings {
    int32_t method;
    int32_t preconditioner;
    int32_t smoother;
    double relative_tolerance;
    double absolute_tolerance;
    int64_t max_iterations;
    int64_t restart;
    int64_t smoother_degree;
    int64_t block_size;
    const char *guess;
    const char *history;
    const char *near_null_space;
} krylov_settings;

extern krylov_settings requested_krylov;
extern const option krylov_options[];
extern const option gmres_options[];
extern const option multigrid_options[];

/* Takes the method, checks the options against it and each other, and declares the history. */
linrail_status krylov_prepare(linrail_krylov_method method);

#endif
