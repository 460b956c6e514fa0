/* The words of backends/shared/ that need no scalar type, and how row programs are launched. */
#pragma once

#include "patience.cuh"

#define ROW_FUNCTION static __device__ __forceinline__

struct row_team {
    int lane;
    int lanes;
    unsigned mask;
    void *scratch;
    Patience patience;
};

ROW_FUNCTION void team_sync(row_team team) {
    __syncwarp(team.mask);
}

template <class T, class Combine>
ROW_FUNCTION T combine_lanes(row_team team, T value, Combine combine) {
    for (int distance = team.lanes / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(team.mask, value, distance));
    return value;
}

ROW_FUNCTION int64_t team_total(row_team team, int64_t count) {
    return combine_lanes(team, count, [](int64_t a, int64_t b) { return a + b; });
}

ROW_FUNCTION double team_sum(row_team team, double value) {
    return combine_lanes(team, value, [](double a, double b) { return a + b; });
}

ROW_FUNCTION double team_most(row_team team, double value) {
    return combine_lanes(team, value, [](double a, double b) { return fmax(a, b); });
}

ROW_FUNCTION int64_t team_place(row_team team, bool keeps, int64_t *next) {
    unsigned keepers = team.lanes == 1 ? keeps * team.mask : __ballot_sync(team.mask, keeps);
    keepers &= team.mask;
    int64_t place = *next + __popc(keepers & ((1U << threadIdx.x % WARP) - 1));
    *next += __popc(keepers);
    return place;
}

/* Most lanes find the fact raised already. Of the others in a warp, those with one value agree on
 * who raises it. */
ROW_FUNCTION void raise_fact(int64_t *fact, int64_t value) {
    if (value <= __ldcg(fact))
        return;
    unsigned alike = __match_any_sync(__activemask(), value);
    if (threadIdx.x % WARP == __ffs(alike) - 1)
        atomicMax(reinterpret_cast<long long *>(fact), value);
}

ROW_FUNCTION void add_fact(int64_t *fact, int64_t value) {
    atomicAdd(reinterpret_cast<unsigned long long *>(fact), value);
}

ROW_FUNCTION void await_row(row_team team, const volatile int32_t *flag) {
    while (!*flag && !team.patience.runs_out()) {
    }
}

ROW_FUNCTION void publish_row(row_team team, volatile int32_t *flag) {
    __threadfence();
    team_sync(team);
    if (team.lane == 0)
        *flag = 1;
}

/* Volatile, so that it stays behind the wait and passes the multiprocessor's own cache. */
template <class T>
ROW_FUNCTION T load_published(const T *address) {
    if constexpr (IS_COMPLEX<T>)
        return {load_published(&address->re), load_published(&address->im)};
    else
        return *static_cast<const volatile T *>(address);
}

template <class Job, void (*PROGRAM)(row_team, int64_t, const Job *)>
__global__ void run_program(lr_rows rows, int lane_bits, Patience patience,
                            const __grid_constant__ Job job) {
    extern __shared__ double2 scratch[];
    await_earlier_kernels();
    int64_t block = rows.ticket ? take_ticket(rows.ticket, 0) : blockIdx.x;
    int64_t row = (block * blockDim.x + threadIdx.x) >> lane_bits;
    if (row >= rows.count)
        return;
    int lanes = 1 << lane_bits;
    int lane = threadIdx.x & (lanes - 1);
    unsigned mask = ALL_LANES >> (WARP - lanes) << (threadIdx.x % WARP - lane);
    char *own = reinterpret_cast<char *>(scratch) + (threadIdx.x >> lane_bits) * rows.scratch_bytes;
    PROGRAM({lane, lanes, mask, own, patience}, row, &job);
}

/* Few lanes a row waste the least. More repay where rows are few, wait for each other, need scratch
 * or may be very long. */
inline int lanes_for_rows(const lr_device *device, const lr_rows &rows) {
    constexpr int THREADS_PER_UNIT = 1024;
    constexpr int LONGEST_SHARE = 256;
    if (rows.entries == 0)
        return 1;
    int64_t average = lr_divide_up(rows.entries, rows.count);
    bool is_small = rows.entries < THREADS_PER_UNIT * device->units * 4;
    if (rows.scratch_bytes > 0)
        return lanes_for(lr_max(average, rows.longest / 2), 1);
    int share = is_small || rows.ticket ? 2 : 8;
    return static_cast<int>(
        lr_max(lanes_for(average, share), lanes_for(rows.longest, LONGEST_SHARE)));
}

template <class Job, void (*PROGRAM)(row_team, int64_t, const Job *)>
void launch_program(lr_device *device, lr_rows rows, const Job *job) {
    if (rows.count == 0)
        return;
    int lanes = lanes_for_rows(device, rows);
    int threads = rows.scratch_bytes > 0 ? 64 : 256;
    Grid grid = {lr_divide_up(rows.count * lanes, threads), threads,
                 threads / lanes * rows.scratch_bytes};
    launch_early(device, run_program<Job, PROGRAM>, grid, rows, __builtin_ctz(lanes),
                 patience_for(device, rows.count + rows.entries), *job);
}
