/* The program linrail. */
#include <unistd.h>

#include "command.h"
#include "process/blas_pool.h"
#include "program.h"

static const command *const commands[] = {
    &info_command, &generate_command, &analyze_command, &solve_command, &trisolve_command,
    &qr_command,   &pca_command,      &knn_command,     &cells_command, NULL,
};

const program this_program = {
    .name = "linrail",
    .title = "Linrail",
    .summary = "Linear algebra on GPUs and CPUs, with a report of what it cost.",
    .examples = "  linrail generate lap3d 40 -o A.mtx\n"
                "  linrail solve A.mtx -o x.npy",
    .commands = commands,
};

int program_ranks(void) {
    return 1;
}

linrail_status program_create_context(const linrail_context_options *options,
                                      linrail_context **context) {
    return linrail_context_create(options, context);
}

void program_exit(int code) {
    _exit(code);
}

int main(int argc, char **argv) {
    blas_pool_dismiss();
    return program_run(argc, argv);
}
