/* Runs row programs, and holds those that read no values. */
#include "team.h"

#include "shared/graph_programs.h"

enum {
    WORK_PER_THREAD = 1 << 14,
    ROWS_PER_TURN = 1024
};

void lr_run_rows(lr_device *device, lr_rows rows, row_range *run, const void *job) {
    int threads = lr_threads_for(device->context, rows.count + rows.entries, WORK_PER_THREAD);
    if (rows.ticket || threads == 1) {
        run(job, 0, rows.count);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t first = 0; first < rows.count; first += ROWS_PER_TURN)
        run(job, first, lr_min(rows.count, first + ROWS_PER_TURN));
}

LR_GRAPH_PROGRAMS(DEFINE_PROGRAM)

const lr_graph_programs lr_cpu_graph_programs = {LR_GRAPH_PROGRAMS(LIST_PROGRAM)};
