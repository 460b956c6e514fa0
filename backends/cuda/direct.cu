/* The direct solver's table of kernels, and the steps that set a factorization up. */
#include "fronts.cuh"
#include "rows.cuh"

namespace {

/* One warp for each tile row of each tiled front, which the forward tasks list. */
__global__ void build_links(lr_factors factors) {
    int64_t task = global_thread() / WARP;
    if (task >= factors.forward_count)
        return;
    lr_tile_task tile = factors.forward_tasks[task];
    const lr_front front = factors.fronts[tile.front];
    lr_span span = lr_tile_span(&front, TILE, tile.row);
    for (int slot = threadIdx.x % WARP; slot < front.child_count; slot += WARP) {
        const lr_front &child = factors.fronts[factors.children[front.first_child + slot]];
        const int32_t *positions = factors.positions + child.first_update;
        int first = static_cast<int>(lr_lower_bound(positions, 0, child.updates, span.first));
        Link link = {0, first, child.updates, lr_passed_update(&factors, &child),
                     child.first_update};
        for (int row = first; row < child.updates && positions[row] < span.first + span.count;
             row++)
            link.rows |= uint64_t{1} << (positions[row] - span.first);
        links_of(factors, front, tile.row)[slot] = link;
    }
}

void prepare(lr_device *device, const lr_factors *factors) {
    launch(device, build_links, grid_of_threads(factors->forward_count * WARP), *factors);
}

template <class T>
__device__ T scaled(T value, double first, double second) {
    if constexpr (IS_COMPLEX<T>)
        return {lr_scaled(value.re, first, second), lr_scaled(value.im, first, second)};
    else
        return lr_scaled(value, first, second);
}

/* Fills each pivot's column of one half of the panels from the matrix, whose values are of type V.
 * The second half's column is the conjugate of the pivot's row. So is the first half's, if the
 * matrix is Hermitian. The pivots are the factors' steps, all in the band if that has columns. */
template <class T, class V>
__global__ void place_entries(lr_factors factors, lr_band band, int half) {
    const lr_graph &pattern = factors.matrix.pattern;
    if (global_team() >= factors.end_step - factors.first_step)
        return;
    int32_t pivot = factors.first_step + static_cast<int32_t>(global_team());
    if (band.columns == 0 && factors.front_of[pivot] < 0)
        return;
    const lr_side own = half ? factors.rows : factors.columns;
    const lr_side others = half ? factors.columns : factors.rows;
    RowShare share = share_of_row(pattern, own.order[pivot]);
    const lr_front front =
        band.columns > 0 ? band.trailing : factors.fronts[factors.front_of[pivot]];
    const V *values = static_cast<const V *>(factors.matrix.values);
    T *column = panel_entry<T>(factors, front, 0, pivot - front.first_column, half);
    for (int64_t entry = share.first; entry < share.end; entry += ROW_LANES) {
        int32_t other = pattern.neighbors[entry];
        int32_t step = others.step[other];
        if (step < pivot)
            continue;
        V value = factors.kind == LR_LDL_SYMMETRIC ? values[entry] : conjugate(values[entry]);
        if (factors.kind == LR_LU && half == 0)
            value = mirror_value(pattern, values, share.row, entry);
        if (is_zero(value))
            continue;
        int row = lr_front_row(&front, factors.update_rows, step);
        column[row < front.pivots ? row : row + front.gap] =
            convert<T>(scaled(convert<Wide<T>>(value), own.scale[share.row], others.scale[other]));
    }
}

void reset_counters(lr_device *device, const lr_factors *factors) {
    device->services->zero(device, factors->counters, sizeof(int32_t) * factors->counter_count);
}

/* A band of updates has no steps, and a second half only for LU. */
template <class T>
void fill_panels(lr_device *device, const lr_factors &factors, const lr_band &band) {
    bool has_steps = factors.end_step > factors.first_step;
    size_t halves = factors.kind == LR_LU || (factors.kind != LR_CHOLESKY && has_steps) ? 2 : 1;
    device->services->zero(device, factors.panels, halves * sizeof(T) * factors.panel_entries);
    auto *kernel = factors.values_are_wide ? place_entries<T, Wide<T>> : place_entries<T, T>;
    for (int half = 0; half <= (factors.kind == LR_LU); half++)
        launch(device, kernel, grid_of_teams(factors.end_step - factors.first_step), factors, band,
               half);
}

template <class T>
void begin(lr_device *device, const lr_factors *factors) {
    reset_counters(device, factors);
    fill_panels<T>(device, *factors, lr_band{});
}

template <class T>
void start_band(lr_device *device, const lr_factors *factors, const lr_band *band) {
    lr_factors view = lr_band_view(factors, band);
    view.first_step = band->trailing.first_column;
    view.end_step = view.first_step + (band->trailing.pivots > 0 ? band->columns : 0);
    fill_panels<T>(device, view, *band);
}

template <class T>
void solve(lr_device *device, const lr_factors *factors, const lr_front_solve *job) {
    T *x = static_cast<T *>(job->x);
    reset_counters(device, factors);
    if (job->width == TILE) {
        WideSolve<T>::run(device, *factors, *job);
        return;
    }
    if (job->sweeps & LR_FORWARD)
        SubtreeSolve<T>::forward(device, *factors, job->width, x,
                                 static_cast<T *>(job->update_vectors));
    TileSolve<T>::run(device, *factors, *job);
    if (job->sweeps & LR_BACKWARD)
        SubtreeSolve<T>::backward(device, *factors, job->width, x);
}

constexpr lr_front_shape front_shape() {
    lr_front_shape shape = {};
    shape.tile = TILE;
    shape.alignment = 4; // for 16-byte copies of any scalar type
    shape.subtree_rows = SUBTREE_ROWS;
    shape.workers_per_unit = SUBTREE_BLOCKS_PER_UNIT;
    shape.solve_width = TILE;
    shape.lesser_solve_width = FEW_SIDES;
    shape.front_cost = 40000;
    shape.update_cost = 100;
    shape.zero_cost = 300;
    shape.least_subtree_work = 1e6;
    shape.most_subtree_work = 1e6;
    shape.link_bytes = sizeof(Link);
    shape.inverts_diagonal = true;
    return shape;
}

/* With pivoting all fronts are tiled. Fewer and larger ones also leave more pivots to choose from.
 */
template <class T>
constexpr lr_front_shape pivoted_shape() {
    lr_front_shape shape = front_shape();
    shape.subtree_rows = 0;
    shape.front_cost = 100000;
    shape.step_bytes = sizeof(InversePivot<T>);
    shape.ldl_halves = 2;
    return shape;
}

template <class T, class Tiles>
const lr_band_kernels BANDS = {start_band<T>, BandUpdates<T>::add, BandUpdates<T>::subtract,
                               Tiles::finish_band, BandSolve<T>::run};

template <class T>
const lr_direct_kernels CHOLESKY = {front_shape(),
                                    prepare,
                                    begin<T>,
                                    SubtreeKernels<T>::factor,
                                    TileKernels<T>::factor,
                                    solve<T>,
                                    &BANDS<T, TileKernels<T>>};

template <class T>
const lr_direct_kernels PIVOTED = {
    pivoted_shape<T>(),          prepare, begin<T>, nullptr, PivotedKernels<T>::factor, solve<T>,
    &BANDS<T, PivotedKernels<T>>};

} // namespace

void install_direct_kernels(lr_device *device) {
    int shared_bytes = CurrentGpu(device)->shared_bytes;
    for_each_scalar([=](linrail_scalar scalar, auto zero) {
        using T = decltype(zero);
        if (TileKernels<T>::shared_bytes() < shared_bytes)
            device->direct[scalar] = &CHOLESKY<T>;
        if (PivotedKernels<T>::shared_bytes() < shared_bytes)
            device->pivoted[scalar] = &PIVOTED<T>;
    });
}
