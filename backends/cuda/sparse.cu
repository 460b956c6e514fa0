#include "rows.cuh"

namespace {

/* The value at the mirror image of an entry of `row`. */
template <class T>
__device__ T mirror_value(const lr_graph &pattern, const T *values, int32_t row, int64_t entry) {
    return values[lr_find_entry(&pattern, pattern.neighbors[entry], row)];
}

template <class T>
__device__ T source_value(const T *stored, int64_t source) {
    if (source == LR_NO_SOURCE)
        return T();
    return source % 2 ? conjugate(stored[source / 2]) : stored[source / 2];
}

template <class T>
__global__ void gather_first_terms(lr_matrix matrix, const int64_t *sources, const T *stored) {
    RowShare share = share_of_row(matrix.pattern, global_team());
    T *values = static_cast<T *>(matrix.values);
    for (int64_t entry = share.first; entry < share.end; entry += ROW_LANES)
        values[entry] = sources ? source_value(stored, sources[entry])
                                : mirror_value(matrix.pattern, stored, share.row, entry);
}

/* The thread at an entry's first duplicate adds them all, in order. */
template <class T>
__global__ void add_duplicates(T *values, lr_value_map map, const T *stored) {
    int64_t term = global_thread();
    if (term >= map.duplicate_count)
        return;
    int64_t entry = map.duplicates[term].entry;
    if (term > 0 && map.duplicates[term - 1].entry == entry)
        return;
    T sum = values[entry];
    for (; term < map.duplicate_count && map.duplicates[term].entry == entry; term++)
        sum = sum + source_value(stored, map.duplicates[term].source);
    values[entry] = sum;
}

template <class T>
void gather_values(lr_device *device, const lr_matrix *matrix, const lr_value_map *map,
                   const void *stored) {
    const T *terms = static_cast<const T *>(stored);
    launch(device, gather_first_terms<T>, grid_of_teams(matrix->pattern.size), *matrix,
           map->sources, terms);
    launch(device, add_duplicates<T>, grid_of_threads(map->duplicate_count),
           static_cast<T *>(matrix->values), *map, terms);
}

template <class T>
__global__ void scale_row(lr_matrix matrix, lr_scaling scaling) {
    if (global_thread() >= matrix.pattern.size)
        return;
    int32_t row = static_cast<int32_t>(global_thread());
    int64_t entry = lr_find_entry(&matrix.pattern, row, row);
    const T *values = static_cast<const T *>(matrix.values);
    lr_set_scaling(scaling, row, entry < 0 ? 0 : magnitude(values[entry]));
}

template <class T>
void scale_by_diagonal(lr_device *device, const lr_matrix *matrix, lr_scaling scaling) {
    launch(device, scale_row<T>, grid_of_threads(matrix->pattern.size), *matrix, scaling);
}

/* An integer maximum does not depend on the order of arrival. Reading first spares most atomics. */
__device__ void raise_to(int64_t *largest, int64_t value) {
    auto *target = reinterpret_cast<long long *>(largest);
    if (value > __ldcg(target))
        atomicMax(target, static_cast<long long>(value));
}

/* Doubles that are not negative are ordered as their bits are. For all threads of a block. */
__device__ void raise_norm(double *norm, double row_sum) {
    __shared__ double warp_largest[WARP];
    for (int distance = ROW_LANES; distance < WARP; distance *= 2)
        row_sum = fmax(row_sum, __shfl_xor_sync(ALL_LANES, row_sum, distance));
    if (threadIdx.x % WARP == 0)
        warp_largest[threadIdx.x / WARP] = row_sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (unsigned warp = 1; warp < blockDim.x / WARP; warp++)
            row_sum = fmax(row_sum, warp_largest[warp]);
        raise_to(reinterpret_cast<int64_t *>(norm), __double_as_longlong(row_sum));
    }
    __syncthreads();
}

template <class T>
__global__ void survey_row(lr_matrix matrix, lr_scaling scaling, bool is_mirrored, double tolerance,
                           lr_survey *survey) {
    RowShare share = share_of_row(matrix.pattern, global_team());
    const T *values = static_cast<const T *>(matrix.values);
    double row_weight = lr_unit_weight(scaling, share.row);
    double sum = 0;
    double scaled_sum = 0;
    for (int64_t entry = share.first; entry < share.end; entry += ROW_LANES) {
        int32_t column = matrix.pattern.neighbors[entry];
        double column_weight = lr_unit_weight(scaling, column);
        double size = magnitude(values[entry]);
        double scaled = size * row_weight * column_weight;
        sum += size;
        scaled_sum += scaled;
        if (!isfinite(size))
            raise_to(&survey->nonfinite_mark, matrix.entries - entry);
        if (column > share.row || (column < share.row && is_mirrored))
            continue;
        T mirror = conjugate(mirror_value(matrix.pattern, values, share.row, entry));
        double difference = magnitude(convert<Wide<T>>(values[entry]) - convert<Wide<T>>(mirror));
        if (difference * row_weight * column_weight > tolerance * (1 + scaled))
            raise_to(&survey->unsymmetric_mark, matrix.entries - entry);
    }
    raise_norm(&survey->norm, group_sum<ROW_LANES>(sum));
    raise_norm(&survey->scaled_norm, group_sum<ROW_LANES>(scaled_sum));
}

template <class T>
void survey(lr_device *device, const lr_matrix *matrix, lr_scaling scaling, bool is_mirrored,
            double tolerance, lr_survey *found) {
    launch(device, survey_row<T>, grid_of_teams(matrix->pattern.size), *matrix, scaling,
           is_mirrored, tolerance, found);
}

template <class T>
__global__ void residual_entry(lr_matrix matrix, bool adjoint, int width, const T *b, const T *x,
                               T *r) {
    int64_t target = global_team();
    int64_t column = target % width;
    RowShare share = share_of_row(matrix.pattern, target / width);
    const T *values = static_cast<const T *>(matrix.values);
    Wide<T> sum = {};
    Wide<T> excess = {}; // Kahan's: a long row's rounding would pass the tolerance
#pragma unroll 4
    for (int64_t entry = share.first; entry < share.end; entry += ROW_LANES) {
        T value = adjoint ? conjugate(mirror_value(matrix.pattern, values, share.row, entry))
                          : values[entry];
        T factor = x[int64_t{matrix.pattern.neighbors[entry]} * width + column];
        Wide<T> term = multiply_add(convert<Wide<T>>(value), convert<Wide<T>>(factor), -excess);
        Wide<T> next = sum + term;
        excess = (next - sum) - term;
        sum = next;
    }
    sum = group_sum<ROW_LANES>(sum);
    if (share.leads)
        r[target] = convert<T>(convert<Wide<T>>(b[target]) - sum);
}

template <class T>
void residual(lr_device *device, const lr_matrix *matrix, bool adjoint, int32_t width,
              const void *b, const void *x, void *r) {
    launch(device, residual_entry<T>, grid_of_teams(int64_t{matrix->pattern.size} * width), *matrix,
           adjoint, width, static_cast<const T *>(b), static_cast<const T *>(x),
           static_cast<T *>(r));
}

template <class T>
const lr_sparse_kernels KERNELS = {gather_values<T>, scale_by_diagonal<T>, survey<T>, residual<T>};

} // namespace

void install_sparse_kernels(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->sparse[scalar] = &KERNELS<decltype(zero)>;
    });
}
