/* The iterative methods: the plan that sets up and solves, and its residual history. */
#ifndef CLI_KRYLOV_H
#define CLI_KRYLOV_H

#include "problem/krylov_options.h"
#include "problem/system.h"

extern const system_solver krylov_solver;

#endif
