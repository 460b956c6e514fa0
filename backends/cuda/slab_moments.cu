/* Columns' moments. A warp sums a range of columns over a group of rows, in shared memory and one
 * row at a time. A row's columns differ, so no two lanes meet, and the order of each sum is that of
 * the rows. */
#include "slab.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int RANGE = 256;

__device__ void add_value(const lr_moments_job &job, int64_t column, double value,
                          lr_moments &sums) {
    if (job.ceilings && value > job.ceilings[column]) {
        sums.clipped++;
        return;
    }
    double distance = job.shifts ? value - job.shifts[column] : value;
    sums.sum += distance;
    sums.squares += distance * distance;
    sums.count++;
}

/* The first entry of a row whose column is at least `column`. */
__device__ int64_t entry_from(const lr_slab &slab, int64_t row, int64_t column) {
    if (!slab.starts)
        return row * slab.columns + column;
    return lr_lower_bound(slab.indices, slab.starts[row], slab.starts[row + 1],
                          static_cast<int32_t>(column));
}

/* Each lane first finds one row's stretch of the range. */
__device__ void add_rows(const lr_moments_job &job, int64_t first_row, int64_t end_row,
                         int64_t first_column, lr_moments *sums) {
    const lr_slab &slab = job.slab;
    int lane = threadIdx.x % WARP;
    int64_t row = first_row + lane;
    int64_t own_first = row < end_row ? entry_from(slab, row, first_column) : 0;
    int64_t own_end =
        row < end_row ? entry_from(slab, row, lr_min(slab.columns, first_column + RANGE)) : 0;
    double own_total = job.map.totals && row < end_row ? job.map.totals[slab.first_row + row] : 0;
    for (unsigned left = __ballot_sync(ALL_LANES, own_first < own_end); left; left &= left - 1) {
        int owner = __ffs(left) - 1;
        int64_t first = __shfl_sync(ALL_LANES, own_first, owner);
        int64_t end = __shfl_sync(ALL_LANES, own_end, owner);
        double total = __shfl_sync(ALL_LANES, own_total, owner);
        for (int64_t entry = first + lane; entry < end; entry += WARP) {
            int64_t column = lr_slab_column(&slab, first - first_column, entry);
            double value = slab.values[entry];
            if (job.map.totals)
                value = lr_normalized(value, total, job.map.target_sum, job.map.takes_log);
            if (value != 0)
                add_value(job, column, value, sums[column - first_column]);
        }
        __syncwarp();
    }
}

__global__ void __launch_bounds__(THREADS) sum_groups(lr_moments_job job, int64_t groups) {
    __shared__ lr_moments of_warps[THREADS / WARP][RANGE];
    lr_moments *sums = of_warps[threadIdx.x / WARP];
    int64_t columns = job.slab.columns;
    int64_t ranges = lr_divide_up(columns, RANGE);
    int64_t group = global_thread() / WARP / ranges;
    int64_t first_column = global_thread() / WARP % ranges * RANGE;
    if (group >= groups)
        return;
    for (int place = threadIdx.x % WARP; place < RANGE; place += WARP)
        sums[place] = {};
    __syncwarp();
    int64_t end = job.slab.rows * (group + 1) / groups;
    for (int64_t first = job.slab.rows * group / groups; first < end; first += WARP)
        add_rows(job, first, end, first_column, sums);
    lr_moments *partials = static_cast<lr_moments *>(job.work) + group * columns + first_column;
    for (int place = threadIdx.x % WARP; place < lr_min(RANGE, columns - first_column);
         place += WARP)
        partials[place] = sums[place];
}

constexpr int COLUMN_LANES = 8;

__global__ void add_groups(lr_moments_job job, int64_t groups) {
    int64_t columns = job.slab.columns;
    int64_t column = global_thread() / COLUMN_LANES;
    const auto *partials = static_cast<const lr_moments *>(job.work);
    lr_moments own = {};
    if (column < columns && threadIdx.x % COLUMN_LANES == 0)
        own = job.moments[column];
#pragma unroll 4
    for (int64_t group = threadIdx.x % COLUMN_LANES; group < groups && column < columns;
         group += COLUMN_LANES) {
        lr_moments part = partials[group * columns + column];
        own = {own.sum + part.sum, own.squares + part.squares, own.count + part.count,
               own.clipped + part.clipped};
    }
    own = {group_sum<COLUMN_LANES>(own.sum), group_sum<COLUMN_LANES>(own.squares),
           group_sum<COLUMN_LANES>(own.count), group_sum<COLUMN_LANES>(own.clipped)};
    if (column < columns && threadIdx.x % COLUMN_LANES == 0)
        job.moments[column] = own;
}

int64_t groups_for(const lr_device *device, const lr_slab &slab) {
    constexpr int WARPS_PER_UNIT = 32;
    constexpr int LEAST_ROWS = 16;
    int64_t groups = WARPS_PER_UNIT * device->units / lr_divide_up(slab.columns, RANGE);
    return lr_max(1, lr_min(groups, slab.rows / LEAST_ROWS));
}

int64_t moments_bytes(lr_device *device, const lr_moments_job *job) {
    return groups_for(device, job->slab) * job->slab.columns * int64_t{sizeof(lr_moments)};
}

void add_moments(lr_device *device, const lr_moments_job *job) {
    int64_t groups = groups_for(device, job->slab);
    int64_t warps = groups * lr_divide_up(job->slab.columns, RANGE);
    launch(device, sum_groups, {lr_divide_up(warps * WARP, THREADS), THREADS}, *job, groups);
    launch(device, add_groups, grid_of_threads(job->slab.columns * COLUMN_LANES), *job, groups);
}

const lr_slab_kernels KERNELS = {tidy_bytes, tidy_slab, moments_bytes, add_moments};

} // namespace

void install_slab_kernels(lr_device *device) {
    device->slab = &KERNELS;
}
