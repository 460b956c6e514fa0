/* Products and sums of dense panels. They are our own, since loading cuBLAS would take many times
 * as long as a whole PCA. */
#include "pca.cuh"
#include "product.cuh"

namespace {

__device__ double add_terms(double value, const lr_term (&terms)[2], int64_t row, int64_t column) {
#pragma unroll
    for (const lr_term &term : terms)
        if (term.weight != 0)
            value += term.weight * entry(term.panel, row, column);
    return value;
}

/* A product with few tiles has its long sums cut into parts, which a second kernel adds in order.
 */
struct Tiling {
    lr_panel across; // a as depth x rows
    int parts;
    int part_depth;
    double *partials;
    Carver carver;

    Tiling(const lr_device *device, const lr_panel_product &job) : carver{job.work} {
        constexpr int BLOCKS_PER_UNIT = 2;
        constexpr int LEAST_DEPTH = 64;
        int64_t depth = job.b.rows;
        int64_t tiles = lr_divide_up(job.c.rows, TILE) * lr_divide_up(job.c.columns, TILE);
        int64_t wanted = BLOCKS_PER_UNIT * device->units / (job.is_upper ? tiles / 2 + 1 : tiles);
        /* Uncut, a row of the product has the same bits however many others there are. */
        wanted = job.transposes_a ? lr_max(1, lr_min(wanted, depth / LEAST_DEPTH)) : 1;
        part_depth =
            static_cast<int>(lr_round_up(lr_divide_up(depth, wanted), Stage<double>::DEPTH));
        parts = static_cast<int>(lr_divide_up(depth, part_depth));
        partials = carver.take<double>(parts > 1 ? parts * job.c.rows * job.c.columns : 0);
        int64_t pitch = lr_round_up(job.c.rows, 2);
        across = job.transposes_a
                     ? job.a
                     : lr_panel{carver.take<double>(depth * pitch), depth, job.c.rows, pitch};
    }
};

__device__ Operand<double> operand_from(const lr_panel &panel, int64_t first_column) {
    return {panel.values + first_column, static_cast<int>(panel.pitch),
            static_cast<int>(lr_min(TILE, panel.columns - first_column))};
}

__global__ void __launch_bounds__(TILE_THREADS, 4)
    multiply_tiles(const __grid_constant__ lr_panel_product job, Tiling tiling) {
    using P = Patch<double>;
    extern __shared__ double2 shared[];
    int64_t across = lr_divide_up(job.c.columns, TILE);
    int64_t tile = blockIdx.x / tiling.parts;
    int part = blockIdx.x % tiling.parts;
    int64_t top = tile / across * TILE;
    int64_t left = tile % across * TILE;
    if (job.is_upper && left < top)
        return;
    P sum = {};
    int first = part * tiling.part_depth;
    int end = static_cast<int>(lr_min(job.b.rows, int64_t{first} + tiling.part_depth));
    bool wanted = top + P::warp_row() < job.c.rows && left + P::warp_column() < job.c.columns;
    add_product(sum, wanted, *reinterpret_cast<Pipeline<double> *>(shared),
                operand_from(tiling.across, top), operand_from(job.b, left), first, end);
#pragma unroll
    for (int i = 0; i < P::ROWS; i++) {
#pragma unroll
        for (int j = 0; j < P::COLUMNS; j++) {
            int64_t row = top + P::row(i);
            int64_t column = left + P::column(j);
            if (row >= job.c.rows || column >= job.c.columns)
                continue;
            if (tiling.parts > 1)
                tiling.partials[(part * job.c.rows + row) * job.c.columns + column] = sum.at[i][j];
            else
                entry(job.c, row, column) =
                    add_terms(job.weight * sum.at[i][j], job.terms, row, column);
        }
    }
}

__global__ void add_parts(const __grid_constant__ lr_panel_product job, Tiling tiling) {
    await_earlier_kernels();
    int64_t row = global_thread() / job.c.columns;
    int64_t column = global_thread() % job.c.columns;
    if (row >= job.c.rows || (job.is_upper && column / TILE < row / TILE))
        return;
    double sum = 0;
#pragma unroll 4
    for (int part = 0; part < tiling.parts; part++)
        sum += tiling.partials[part * job.c.rows * job.c.columns + global_thread()];
    entry(job.c, row, column) = add_terms(job.weight * sum, job.terms, row, column);
}

int64_t multiply_bytes(lr_device *device, const lr_panel_product *job) {
    return Tiling(device, *job).carver.bytes;
}

void multiply(lr_device *device, const lr_panel_product *job) {
    constexpr int SHARED_BYTES = sizeof(Pipeline<double>);
    Tiling tiling(device, *job);
    const lr_panel &a = job->a;
    if (!job->transposes_a)
        copy_block<double>(device,
                           {tiling.across.values, a.rows, a.columns, tiling.across.pitch, false},
                           {a.values, a.rows, a.columns, a.pitch, true});
    int64_t tiles = lr_divide_up(job->c.rows, TILE) * lr_divide_up(job->c.columns, TILE);
    /* Launched early, its blocks would crowd onto whichever multiprocessors are free first. */
    launch(device, multiply_tiles, {tiles * tiling.parts, TILE_THREADS, SHARED_BYTES}, *job,
           tiling);
    if (tiling.parts > 1)
        launch_early(device, add_parts, grid_of_threads(job->c.rows * job->c.columns), *job,
                     tiling);
}

__global__ void combine_entries(const __grid_constant__ lr_combination job) {
    await_earlier_kernels();
    int64_t row = global_thread() / job.c.columns;
    int64_t column = global_thread() % job.c.columns;
    if (row >= job.c.rows)
        return;
    double weight = job.row_scales ? job.weight * job.row_scales[row] : job.weight;
    double value = job.weight != 0 ? weight * entry(job.a, row, column) : 0;
    entry(job.c, row, column) = add_terms(value, job.terms, row, column);
}

void combine(lr_device *device, const lr_combination *job) {
    launch_early(device, combine_entries, grid_of_threads(job->c.rows * job->c.columns), *job);
}

constexpr int RESIDUAL_THREADS = 1024;
constexpr int RESIDUAL_COLUMNS = 4; // for each block

__global__ void __launch_bounds__(RESIDUAL_THREADS) sum_residuals(lr_residuals_job job) {
    __shared__ double sums[RESIDUAL_THREADS];
    int64_t column = int64_t{blockIdx.x} * RESIDUAL_COLUMNS + threadIdx.x % RESIDUAL_COLUMNS;
    int64_t rows = column < job.vectors.columns ? job.vectors.rows : 0;
    double sum = 0;
#pragma unroll 4
    for (int64_t row = threadIdx.x / RESIDUAL_COLUMNS; row < rows;
         row += RESIDUAL_THREADS / RESIDUAL_COLUMNS) {
        double residual =
            entry(job.images, row, column) - job.values[column] * entry(job.vectors, row, column);
        sum += residual * residual;
    }
    sums[threadIdx.x] = sum;
    for (int half = RESIDUAL_THREADS / 2; half >= RESIDUAL_COLUMNS; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x < RESIDUAL_COLUMNS && column < job.vectors.columns)
        job.squares[column] = sums[threadIdx.x];
}

void measure_residuals(lr_device *device, const lr_residuals_job *job) {
    launch(device, sum_residuals,
           {lr_divide_up(job->vectors.columns, RESIDUAL_COLUMNS), RESIDUAL_THREADS}, *job);
}

const lr_pca_kernels KERNELS = {multiply_bytes,    multiply,        combine,
                                measure_residuals, add_sparse_gram, finish_gram,
                                project_slab,      square_bytes,    add_square};

} // namespace

void install_pca_kernels(lr_device *device) {
    device->pca = &KERNELS;
}
