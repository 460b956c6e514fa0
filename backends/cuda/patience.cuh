/* Bounds every wait of one row for another. */
#pragma once

#include "runtime.cuh"

/* A thread polls at most as often as if all of a kernel's work came before it, in series. Then it
 * tells the host, and goes on as if it had what it waited for. */
struct Patience {
    int64_t polls;
    volatile int *gave_up;

    __device__ bool runs_out() {
        if (--polls > 0)
            return false;
        *gave_up = 1;
        return true;
    }
};

inline Patience patience_for(lr_device *device, int64_t work) {
    constexpr int64_t LEAST_POLLS = int64_t{1} << 24;
    constexpr int64_t POLLS_PER_ENTRY = 1024;
    return {LEAST_POLLS + POLLS_PER_ENTRY * work, static_cast<Gpu *>(device->state)->gave_up};
}

/* Blocks that wait for one another take their work in the order in which they start, so that none
 * waits for a block that has no place on the GPU. The counter starts at `first`. */
__device__ inline int64_t take_ticket(void *counter, unsigned first) {
    __shared__ unsigned ticket;
    if (threadIdx.x == 0)
        ticket = atomicAdd(static_cast<unsigned *>(counter), 1) - first;
    __syncthreads();
    return ticket;
}
