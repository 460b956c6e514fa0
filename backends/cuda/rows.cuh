/* Kernels over a sparse matrix give each row a small team of lanes. */
#pragma once

#include "runtime.cuh"

constexpr int ROW_LANES = 8;

/* A lane's entries are first, first + ROW_LANES, ... below end. Spare teams have none. */
struct RowShare {
    int32_t row;
    int64_t first;
    int64_t end;
    bool leads; // the team of a real row
};

template <int LANES = ROW_LANES>
__device__ RowShare share_of_row(const lr_graph &pattern, int64_t row) {
    int lane = threadIdx.x % LANES;
    if (row >= pattern.size)
        return {0, 0, 0, false};
    return {static_cast<int32_t>(row), pattern.starts[row] + lane, pattern.starts[row + 1],
            lane == 0};
}

__device__ inline int64_t global_team() {
    return global_thread() / ROW_LANES;
}

inline Grid grid_of_teams(int64_t teams) {
    return grid_of_threads(teams * ROW_LANES);
}

/* The value at the mirror image of an entry of `row`. */
template <class T>
__device__ T mirror_value(const lr_graph &pattern, const T *values, int32_t row, int64_t entry) {
    return values[lr_find_entry(&pattern, pattern.neighbors[entry], row)];
}
