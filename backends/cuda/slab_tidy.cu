/* Sorts a slab's rows, sums their duplicates, and checks their values. */
#include "slab.cuh"

namespace {

constexpr int THREADS = 128;

/* One row's entries, which a warp shares. */
struct Row {
    int32_t *indices;
    double *values;
    int64_t length;

    __device__ void exchange(int64_t first, int64_t second) const {
        int32_t index = indices[first];
        double value = values[first];
        indices[first] = indices[second];
        values[first] = values[second];
        indices[second] = index;
        values[second] = value;
    }
};

/* A bitonic network whose comparisons all point one way, so that any length will do. */
__device__ void sort_row(Row row) {
    for (int64_t half = 1; half < row.length; half *= 2) {
        for (int64_t stride = half; stride > 0; stride /= 2) {
            int64_t flip = stride == half ? 2 * half - 1 : stride;
            for (int64_t pair = threadIdx.x % WARP;; pair += WARP) {
                int64_t low = 2 * pair - (pair & (stride - 1));
                if (low >= row.length)
                    break;
                int64_t high = low ^ flip;
                if (high < row.length && row.indices[high] < row.indices[low])
                    row.exchange(low, high);
            }
            __syncwarp();
        }
    }
}

__device__ void sum_duplicates(Row row) {
    for (int64_t first = threadIdx.x % WARP; first < row.length; first += WARP) {
        if (first > 0 && row.indices[first - 1] == row.indices[first])
            continue;
        for (int64_t next = first + 1; next < row.length && row.indices[next] == row.indices[first];
             next++) {
            row.values[first] += row.values[next];
            row.values[next] = 0;
        }
    }
}

/* False if an index lies outside the columns. */
__device__ bool order_row(Row row, int64_t columns) {
    bool is_inside = true;
    bool rises = true;
    bool falls = true;
#pragma unroll 4
    for (int64_t entry = threadIdx.x % WARP; entry < row.length; entry += WARP) {
        int32_t index = row.indices[entry];
        is_inside &= index >= 0 && index < columns;
        rises &= entry == 0 || row.indices[entry - 1] < index;
        falls &= entry == 0 || row.indices[entry - 1] > index;
    }
    if (!__all_sync(ALL_LANES, is_inside))
        return false;
    if (__all_sync(ALL_LANES, rises))
        return true;
    if (__all_sync(ALL_LANES, falls)) {
        for (int64_t entry = threadIdx.x % WARP; entry < row.length / 2; entry += WARP)
            row.exchange(entry, row.length - 1 - entry);
    } else {
        sort_row(row);
        sum_duplicates(row);
    }
    __syncwarp();
    return true;
}

__device__ void raise_largest(int64_t *facts, double largest) {
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        largest = fmax(largest, __shfl_xor_sync(ALL_LANES, largest, distance));
    if (threadIdx.x % WARP == 0)
        raise_fault(&facts[LR_SLAB_LARGEST], lr_magnitude_mark(largest));
}

__global__ void tidy_rows(lr_slab slab, int64_t *facts) {
    int64_t number = global_thread() / WARP;
    if (number >= slab.rows)
        return;
    int64_t start = slab.starts[number];
    Row row = {slab.indices + start, slab.values + start, slab.starts[number + 1] - start};
    if (!order_row(row, slab.columns)) {
        raise_fault(&facts[LR_SLAB_BAD_INDEX], lr_place_mark(slab.first_row + number, 0));
        for (int64_t entry = threadIdx.x % WARP; entry < row.length; entry += WARP) {
            row.indices[entry] = 0;
            row.values[entry] = 0;
        }
        return;
    }
    double largest = 0;
    for (int64_t entry = threadIdx.x % WARP; entry < row.length; entry += WARP) {
        double magnitude = fabs(row.values[entry]);
        if (magnitude < INFINITY) {
            largest = fmax(largest, magnitude);
            continue;
        }
        raise_fault(&facts[LR_SLAB_NOT_FINITE],
                    lr_place_mark(slab.first_row + number, row.indices[entry]));
        row.values[entry] = 0;
    }
    raise_largest(facts, largest);
}

__global__ void tidy_dense(lr_slab slab, int64_t *facts) {
    double largest = 0;
    for (int64_t entry = global_thread(); entry < slab.entries; entry += gridDim.x * THREADS) {
        double magnitude = fabs(slab.values[entry]);
        if (magnitude < INFINITY) {
            largest = fmax(largest, magnitude);
            continue;
        }
        raise_fault(&facts[LR_SLAB_NOT_FINITE],
                    lr_place_mark(slab.first_row + entry / slab.columns, entry % slab.columns));
        slab.values[entry] = 0;
    }
    raise_largest(facts, largest);
}

} // namespace

int64_t tidy_bytes(lr_device *, const lr_slab *, int64_t) {
    return 0;
}

void tidy_slab(lr_device *device, const lr_slab *slab, int64_t, int64_t *facts, void *) {
    if (slab->starts)
        launch(device, tidy_rows, grid_of_threads(slab->rows * WARP), *slab, facts);
    else
        launch(device, tidy_dense,
               striding_grid(device, lr_divide_up(slab->entries, THREADS), THREADS), *slab, facts);
}
