#include "team.h"

enum {
    WORK_PER_THREAD = 1 << 14,
    WORK_PER_TURN = 1 << 16,
    MOST_ROWS_PER_TURN = 1024
};

void lr_run_rows(lr_device *device, lr_rows rows, row_range *run, const void *job) {
    int threads = lr_threads_for(device->context, rows.count + rows.entries, WORK_PER_THREAD);
    if (rows.ticket || threads == 1) {
        run(job, 0, rows.count);
        return;
    }
    int64_t turns = lr_divide_up(rows.count + rows.entries, WORK_PER_TURN);
    int64_t step = lr_min(MOST_ROWS_PER_TURN, lr_divide_up(rows.count, turns));
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t first = 0; first < rows.count; first += step)
        run(job, first, lr_min(rows.count, first + step));
}
