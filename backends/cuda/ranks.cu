/* Each row's level or color, in one launch. A thread takes a row, and a rank is its own ready flag.
 * Those of its own block it reads in shared memory, so a long chain costs little for each row. */
#include "team.cuh"

namespace {

constexpr int THREADS = 512;
constexpr int32_t PENDING = -1;

/* The warp loops as one and no lane blocks, since its rows may need each other. */
__global__ void __launch_bounds__(THREADS)
    rank_block(const __grid_constant__ lr_ranking_job job, Patience patience) {
    __shared__ volatile int32_t own_ranks[THREADS];
    volatile int32_t *ranks = job.ranks;
    const lr_graph &pattern = job.lower.pattern;
    own_ranks[threadIdx.x] = PENDING;
    int64_t first = take_ticket(job.ranks + pattern.size, ~0U) * THREADS;
    int32_t row = static_cast<int32_t>(lr_min(first + threadIdx.x, pattern.size - 1));
    bool is_open = row == first + threadIdx.x;
    lr_entry_range side = lr_side_of_row(&job.lower, row);
    lr_taken_ranks taken = {};
    int32_t rank = 0;
    while (__any_sync(ALL_LANES, is_open) && !patience.runs_out()) {
        for (; is_open && side.first < side.end; side.first++) {
            if (!lr_is_term(&job.lower, row, side.first))
                continue;
            int32_t other = pattern.neighbors[side.first];
            int32_t others = other >= first ? own_ranks[other - first] : ranks[other];
            if (others == PENDING)
                break;
            lr_take_rank(&taken, others);
        }
        if (is_open && side.first == side.end) {
            rank = lr_free_rank(taken, job.is_color);
            own_ranks[threadIdx.x] = rank;
            ranks[row] = rank;
            is_open = false;
        }
    }
    raise_fact(job.count, rank + 1);
}

} // namespace

void rank_rows(lr_device *device, const lr_ranking_job *job) {
    int64_t size = job->lower.pattern.size;
    {
        CurrentGpu gpu(device);
        gpu->check(cudaMemsetAsync(job->ranks, 0xff, sizeof(int32_t) * (size + 1), gpu->stream));
    }
    launch(device, rank_block, {lr_divide_up(size, THREADS), THREADS}, *job,
           patience_for(device, 1024 * size));
}
