/* A square sparse matrix: its values, scaling, survey and residuals. */
#include "rows.cuh"

namespace {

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

template <int LANES>
__device__ double group_maximum(double value) {
    for (int distance = 1; distance < LANES; distance *= 2)
        value = fmax(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

/* Doubles that are not negative are ordered as their bits are, and an integer maximum does not
 * depend on the order of arrival. Reading first spares most atomics. */
__device__ void raise_to(double *most, double figure) {
    if (figure > __ldcg(most))
        atomicMax(reinterpret_cast<long long *>(most), __double_as_longlong(figure));
}

template <class T>
__device__ lr_survey survey_row(const lr_matrix &matrix, lr_scaling scaling, bool is_mirrored,
                                double tolerance, RowShare share) {
    const T *values = static_cast<const T *>(matrix.values);
    lr_survey found = {};
    found.most[LR_HAS_ZERO_DIAGONAL] = share.leads && scaling.excess[share.row] == 1;
    for (int64_t entry = share.first; entry < share.end; entry += ROW_LANES) {
        int32_t column = matrix.pattern.neighbors[entry];
        Wide<T> value = convert<Wide<T>>(values[entry]);
        Wide<T> mirror = column == share.row ? value : conjugate(value);
        if (!is_mirrored && column != share.row)
            mirror = convert<Wide<T>>(mirror_value(matrix.pattern, values, share.row, entry));
        lr_survey_entry(&found, scaling, tolerance,
                        {share.row, column, static_cast<double>(matrix.entries - entry),
                         real_part(value), magnitude(value), magnitude(mirror),
                         magnitude(value - conjugate(mirror)), magnitude(value - mirror)});
    }
#pragma unroll
    for (int figure = LR_NORM; figure <= LR_SCALED_NORM; figure++)
        found.most[figure] = group_sum<ROW_LANES>(found.most[figure]);
    return found;
}

/* A team takes several rows, over which the warp's final reduction is spread. */
constexpr int SURVEYED_ROWS = 8;

template <class T>
__global__ void survey_rows(lr_matrix matrix, lr_scaling scaling, bool is_mirrored,
                            double tolerance, lr_survey *survey) {
    int teams = blockDim.x / ROW_LANES;
    int64_t row = int64_t{blockIdx.x} * teams * SURVEYED_ROWS + threadIdx.x / ROW_LANES;
    lr_survey own = {};
    for (int done = 0; done < SURVEYED_ROWS; done++, row += teams) {
        lr_survey found = survey_row<T>(matrix, scaling, is_mirrored, tolerance,
                                        share_of_row(matrix.pattern, row));
#pragma unroll
        for (int figure = 0; figure < LR_SURVEY_FIGURES; figure++)
            lr_raise(&own.most[figure], found.most[figure]);
    }
    double mine = 0; // lane i keeps figure i
#pragma unroll
    for (int figure = 0; figure < LR_SURVEY_FIGURES; figure++) {
        double most = group_maximum<WARP>(own.most[figure]);
        mine = threadIdx.x % WARP == figure ? most : mine;
    }
    if (threadIdx.x % WARP < LR_SURVEY_FIGURES)
        raise_to(&survey->most[threadIdx.x % WARP], mine);
}

template <class T>
void survey(lr_device *device, const lr_matrix *matrix, lr_scaling scaling, bool is_mirrored,
            double tolerance, lr_survey *found) {
    launch(device, survey_rows<T>, grid_of_teams(lr_divide_up(matrix->pattern.size, SURVEYED_ROWS)),
           *matrix, scaling, is_mirrored, tolerance, found);
}

template <class T>
__global__ void rebalance_line(lr_matrix matrix, bool is_symmetric, const double *from,
                               lr_scaling scaling, double *has_moved) {
    const lr_graph &pattern = matrix.pattern;
    RowShare share = share_of_row(pattern, global_team());
    const T *values = static_cast<const T *>(matrix.values);
    const double *from_columns = from + pattern.size;
    double in_row = 0;
    double in_column = 0;
    for (int64_t entry = share.first; entry < share.end; entry += ROW_LANES) {
        int32_t other = pattern.neighbors[entry];
        lr_raise(&in_row,
                 lr_scaled(magnitude(values[entry]), from[share.row], from_columns[other]));
        if (!is_symmetric)
            lr_raise(&in_column,
                     lr_scaled(magnitude(mirror_value(pattern, values, share.row, entry)),
                               from[other], from_columns[share.row]));
    }
    in_row = group_maximum<ROW_LANES>(in_row);
    in_column = is_symmetric ? in_row : group_maximum<ROW_LANES>(in_column);
    if (share.leads && lr_rebalance_line(from, pattern.size, share.row, in_row, in_column, scaling))
        *has_moved = 1;
}

template <class T>
void rebalance(lr_device *device, const lr_matrix *matrix, bool is_symmetric, const double *from,
               lr_scaling scaling, double *has_moved) {
    launch(device, rebalance_line<T>, grid_of_teams(matrix->pattern.size), *matrix, is_symmetric,
           from, scaling, has_moved);
}

/* LANES lanes share an entry of r. In a wide block one is best, since x is then read in whole rows.
 */
template <class T, int LANES>
__global__ void residual_entry(lr_matrix matrix, bool adjoint, int width, const T *b, const T *x,
                               T *r) {
    int64_t target = global_thread() / LANES;
    int64_t column = target % width;
    RowShare share = share_of_row<LANES>(matrix.pattern, target / width);
    const T *values = static_cast<const T *>(matrix.values);
    Wide<T> sum = {};
    Wide<T> excess = {}; // Kahan's: a long row's rounding would pass the tolerance
#pragma unroll 4
    for (int64_t entry = share.first; entry < share.end; entry += LANES) {
        T value = adjoint ? conjugate(mirror_value(matrix.pattern, values, share.row, entry))
                          : values[entry];
        T factor = x[int64_t{matrix.pattern.neighbors[entry]} * width + column];
        Wide<T> term = multiply_add(convert<Wide<T>>(value), convert<Wide<T>>(factor), -excess);
        Wide<T> next = sum + term;
        excess = (next - sum) - term;
        sum = next;
    }
    sum = group_sum<LANES>(sum);
    if (share.leads)
        r[target] = convert<T>(convert<Wide<T>>(b ? b[target] : T()) - sum);
}

template <class T>
void residual(lr_device *device, const lr_matrix *matrix, bool adjoint, int32_t width,
              const void *b, const void *x, void *r) {
    int64_t entries = int64_t{matrix->pattern.size} * width;
    bool is_wide = width >= WARP;
    launch(device, is_wide ? residual_entry<T, 1> : residual_entry<T, ROW_LANES>,
           is_wide ? grid_of_threads(entries) : grid_of_teams(entries), *matrix, adjoint, width,
           static_cast<const T *>(b), static_cast<const T *>(x), static_cast<T *>(r));
}

template <class T>
const lr_sparse_kernels KERNELS = {gather_values<T>, scale_by_diagonal<T>, survey<T>, rebalance<T>,
                                   residual<T>};

} // namespace

void install_sparse_kernels(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->sparse[scalar] = &KERNELS<decltype(zero)>;
    });
}
