/* Sums over a whole grid within one launch, in an order that depends on its size alone. */
#pragma once

#include "runtime.cuh"

constexpr int SUMMING_THREADS = 256;

/* No more blocks than the GPU holds at once. Each strides through the items. */
inline Grid summing_grid(const lr_device *device, int64_t threads) {
    constexpr int BLOCKS_PER_UNIT = 8;
    int64_t most = lr_min(LR_MOST_PARTIALS, BLOCKS_PER_UNIT * device->units);
    return {lr_max(1, lr_min(most, lr_divide_up(threads, SUMMING_THREADS))), SUMMING_THREADS};
}

/* Leaves the block's sums with its first thread. */
template <class W, int COUNT>
__device__ void sum_over_block(W (&sums)[COUNT]) {
    constexpr int WARPS = SUMMING_THREADS / WARP;
    __shared__ W of_warps[COUNT][WARPS];
#pragma unroll
    for (int sum = 0; sum < COUNT; sum++) {
        W of_warp = group_sum<WARP>(sums[sum]);
        if (threadIdx.x % WARP == 0)
            of_warps[sum][threadIdx.x / WARP] = of_warp;
    }
    __syncthreads();
    if (threadIdx.x >= WARP)
        return;
#pragma unroll
    for (int sum = 0; sum < COUNT; sum++)
        sums[sum] = group_sum<WARPS>(of_warps[sum][threadIdx.x % WARPS]);
}

/* True in one thread, of the block that ends last, which then holds the grid's sums. The counter of
 * ended blocks comes first in `partials`, and wraps back to zero. */
template <class W, int COUNT>
__device__ bool sum_over_grid(W (&sums)[COUNT], void *partials) {
    W *of_blocks = reinterpret_cast<W *>(static_cast<lr_pair *>(partials) + 1);
    sum_over_block(sums);
    if (gridDim.x == 1)
        return threadIdx.x == 0;
    bool is_last = false;
    if (threadIdx.x == 0) {
#pragma unroll
        for (int sum = 0; sum < COUNT; sum++)
            of_blocks[sum * LR_MOST_PARTIALS + blockIdx.x] = sums[sum];
        __threadfence();
        is_last = atomicInc(static_cast<unsigned *>(partials), gridDim.x - 1) == gridDim.x - 1;
    }
    if (!__syncthreads_or(is_last))
        return false;
#pragma unroll
    for (int sum = 0; sum < COUNT; sum++) {
        sums[sum] = W();
#pragma unroll
        for (int turn = 0; turn < LR_MOST_PARTIALS / SUMMING_THREADS; turn++) {
            int block = turn * SUMMING_THREADS + threadIdx.x;
            W partial =
                block < gridDim.x ? load_fresh(of_blocks + sum * LR_MOST_PARTIALS + block) : W();
            sums[sum] = sums[sum] + partial;
        }
    }
    sum_over_block(sums);
    return threadIdx.x == 0;
}

__device__ inline bool is_halted(const int32_t *halt) {
    return halt && *halt;
}
