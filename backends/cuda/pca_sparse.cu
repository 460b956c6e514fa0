/* A sparse slab's Gram matrix, and its products with panels. */
#include "pca.cuh"

#include "backend/algebra_kernels.h"

namespace {

/* Integer sums are the same in any order, so atomics repeat their bits. By Cauchy and Schwarz no
 * partial sum passes 2^62, and each term is rounded at 2^-61 of the two columns' norms. */
__global__ void add_pairs(lr_sparse_gram_job job) {
    const lr_slab &slab = job.slab;
    int64_t row = global_thread() / WARP;
    if (row >= slab.rows)
        return;
    auto *sums = reinterpret_cast<unsigned long long *>(job.sums.values);
    int64_t start = slab.starts[row];
    int64_t end = slab.starts[row + 1];
    for (int64_t right = start + threadIdx.x % WARP; right < end; right += WARP) {
        int32_t column = slab.indices[right];
        double value = slab.values[right] * job.units[column];
#pragma unroll 4
        for (int64_t left = start; left <= right; left++) {
            int32_t other = __ldg(&slab.indices[left]);
            double term = __ldg(&slab.values[left]) * __ldg(&job.units[other]) * value;
            if (term != 0)
                atomicAdd(&sums[other * job.sums.pitch + column], __double2ll_rn(term));
        }
    }
}

__global__ void finish_entries(lr_gram_finish job) {
    int64_t row = global_thread() / job.gram.columns;
    int64_t column = global_thread() % job.gram.columns;
    if (row > column)
        return;
    double sum = entry(job.gram, row, column);
    if (job.units)
        sum = static_cast<double>(__double_as_longlong(sum)) / job.units[row] / job.units[column];
    if (job.means)
        sum -= job.rows * job.means[row] * job.means[column];
    double value = sum * job.factors[row] * job.factors[column];
    entry(job.gram, row, column) = value;
    entry(job.gram, column, row) = value;
}

/* A warp sums weighted rows of a panel, for a strip of two columns a lane. */
constexpr int STRIP = 2 * WARP;

struct WeightedRow {
    int32_t row;
    double weight;
};

template <class Term>
__device__ double2 sum_rows(const lr_panel &panel, int64_t column, int64_t first, int64_t end,
                            Term term_of) {
    double2 sum = {0, 0};
    for (; first < end; first += WARP) {
        int64_t own = first + threadIdx.x % WARP;
        WeightedRow term = own < end ? term_of(own) : WeightedRow{0, 0};
        int count = static_cast<int>(lr_min(WARP, end - first));
#pragma unroll 8
        for (int lane = 0; lane < count; lane++) {
            int32_t row = __shfl_sync(ALL_LANES, term.row, lane);
            double weight = __shfl_sync(ALL_LANES, term.weight, lane);
            double2 pair = {0, 0};
            if (column < panel.columns)
                pair = *reinterpret_cast<const double2 *>(&entry(panel, row, column));
            sum.x += weight * pair.x;
            sum.y += weight * pair.y;
        }
    }
    return sum;
}

__device__ int64_t line_of_warp(const lr_panel &panel) {
    return global_thread() / WARP / lr_divide_up(panel.columns, STRIP);
}

__device__ int64_t column_of_lane(const lr_panel &panel) {
    return global_thread() / WARP % lr_divide_up(panel.columns, STRIP) * STRIP +
           threadIdx.x % WARP * 2;
}

Grid grid_of_strips(int64_t lines, const lr_panel &panel) {
    return grid_of_threads(lines * lr_divide_up(panel.columns, STRIP) * WARP);
}

__global__ void project_rows(lr_slab_product job) {
    const lr_slab &slab = job.slab;
    int64_t row = line_of_warp(job.x);
    int64_t column = column_of_lane(job.x);
    if (row >= slab.rows)
        return;
    int64_t start = lr_slab_start(&slab, row);
    double2 sum = sum_rows(job.x, column, start, lr_slab_start(&slab, row + 1), [&](int64_t at) {
        return WeightedRow{static_cast<int32_t>(lr_slab_column(&slab, start, at)), slab.values[at]};
    });
    if (column < job.x.columns)
        entry(job.out, row, column) = job.shifts ? sum.x - job.shifts[column] : sum.x;
    if (column + 1 < job.x.columns)
        entry(job.out, row, column + 1) = job.shifts ? sum.y - job.shifts[column + 1] : sum.y;
}

/* T = Y x, and the slab's entries in the order of their columns. */
struct SquareWork {
    Carver carver;
    lr_panel image;
    int32_t *rows; // of the entries
    int32_t *entries;
    lr_sorting sorting;
    void *sorting_work;

    SquareWork(lr_device *device, const lr_slab_product &job) : carver{job.work} {
        const lr_slab &slab = job.slab;
        int64_t pitch = lr_round_up(job.x.columns, 2);
        image = {carver.take<double>(slab.rows * pitch), slab.rows, job.x.columns, pitch};
        rows = carver.take<int32_t>(slab.entries);
        entries = carver.take<int32_t>(slab.entries);
        sorting = {slab.entries,
                   slab.columns,
                   slab.indices,
                   entries,
                   carver.take<int32_t>(slab.entries),
                   carver.take<int32_t>(slab.entries)};
        sorting_work = carver.take<char>(device->integer->sort_bytes(device, &sorting));
    }
};

__global__ void list_entries(lr_slab slab, SquareWork work) {
    int64_t row = global_thread() / WARP;
    if (row >= slab.rows)
        return;
    for (int64_t at = slab.starts[row] + threadIdx.x % WARP; at < slab.starts[row + 1];
         at += WARP) {
        work.rows[at] = static_cast<int32_t>(row);
        work.entries[at] = static_cast<int32_t>(at);
    }
}

__global__ void add_columns(lr_slab_product job, SquareWork work) {
    int64_t line = line_of_warp(job.x);
    int64_t column = column_of_lane(job.x);
    if (line >= job.slab.columns)
        return;
    const int32_t *keys = work.sorting.sorted_keys;
    int64_t first = lr_lower_bound(keys, 0, job.slab.entries, static_cast<int32_t>(line));
    int64_t end = lr_lower_bound(keys, first, job.slab.entries, static_cast<int32_t>(line + 1));
    double2 sum = sum_rows(work.image, column, first, end, [&](int64_t place) {
        int32_t at = work.sorting.sorted_items[place];
        return WeightedRow{work.rows[at], job.slab.values[at]};
    });
    if (first < end && column < job.x.columns)
        entry(job.out, line, column) += sum.x;
    if (first < end && column + 1 < job.x.columns)
        entry(job.out, line, column + 1) += sum.y;
}

} // namespace

void add_sparse_gram(lr_device *device, const lr_sparse_gram_job *job) {
    launch(device, add_pairs, grid_of_threads(job->slab.rows * WARP), *job);
}

void finish_gram(lr_device *device, const lr_gram_finish *job) {
    launch(device, finish_entries, grid_of_threads(job->gram.rows * job->gram.columns), *job);
}

void project_slab(lr_device *device, const lr_slab_product *job) {
    launch(device, project_rows, grid_of_strips(job->slab.rows, job->x), *job);
}

int64_t square_bytes(lr_device *device, const lr_slab_product *job) {
    return SquareWork(device, *job).carver.bytes;
}

void add_square(lr_device *device, const lr_slab_product *job) {
    if (job->slab.entries == 0)
        return;
    SquareWork work(device, *job);
    lr_slab_product forth = *job;
    forth.out = work.image;
    project_slab(device, &forth);
    launch(device, list_entries, grid_of_threads(job->slab.rows * WARP), job->slab, work);
    device->integer->sort(device, &work.sorting, work.sorting_work);
    launch(device, add_columns, grid_of_strips(job->slab.columns, job->x), *job, work);
}
