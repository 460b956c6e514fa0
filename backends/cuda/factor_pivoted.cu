/* The tiles of L D L^T and LU. Both leave the matrix as L R^H, in the two halves of the panels: R
 * is L D, or U^H. Pivoting stays within a diagonal tile, whose two halves keep the inverses of its
 * two factors with the exchanges folded in. So no other tile is ever permuted, and the tiles below
 * are finished by products on the tensor cores. */
#include "pivoting.cuh"

namespace {

template <class T>
union TileMemory {
    Pipeline<T> pipeline;
    PivotMemory<T> pivoting;
};

/* R = twist(L D), where only a complex symmetric matrix has a twist. */
template <class T>
__device__ T twist(const lr_factors &factors, T value) {
    return factors.kind == LR_LDL_SYMMETRIC ? conjugate(value) : value;
}

template <class T>
__device__ InversePivot<T> *inverse_pivots(const Tile<T> &tile) {
    return static_cast<InversePivot<T> *>(tile.factors.step_data) + tile.front.first_column +
           tile.columns.first;
}

/* The tile's lower triangle is in the first half, and the adjoint of its upper one in the second.
 */
template <class T>
__device__ void load_square(const Tile<T> &tile, PivotMemory<T> &memory) {
    int row = own_row();
    bool is_lu = tile.factors.kind == LR_LU;
#pragma unroll 4
    for (int column = own_half(); column <= row && row < tile.rows.count; column += 2) {
        T upper = load_fresh(tile.in_half(1, row, column));
        T lower = is_lu ? load_fresh(tile.in_half(0, row, column)) : twist(tile.factors, upper);
        memory.square[row][column] = conjugate(upper);
        memory.square[column][row] = lower;
    }
    __syncthreads();
}

/* X's entry for a step and one of the tile's rows. */
template <class T>
__device__ T left_inverse(const PivotMemory<T> &memory, int step, int row) {
    int earlier = memory.step_of_row[row];
    T stored = memory.square[memory.column_at[earlier]][memory.row_at[step]];
    return earlier < step ? stored : convert<T>(earlier == step ? 1.0F : 0.0F);
}

/* Y's entry for one of the tile's columns and a step. */
template <class T>
__device__ T right_inverse(const TileEliminator<T> &eliminator, const PivotMemory<T> &memory,
                           int column, int step) {
    if (eliminator.is_symmetric())
        return eliminator.mirrored(left_inverse(memory, step, column));
    int earlier = memory.step_of_column[column];
    T stored = memory.square[memory.column_at[step]][memory.row_at[earlier]];
    return earlier < step ? stored : convert<T>(earlier == step ? 1.0F : 0.0F);
}

/* The first half gets X, and the second (Y D^-1)^H. */
template <class T>
__device__ void finish_diagonal(const Tile<T> &tile, PivotMemory<T> &memory) {
    int order = tile.rows.count;
    int step = own_row();
    TileEliminator<T> eliminator(tile.factors, memory, order);
    load_square(tile, memory);
    eliminator.run();
    if (step >= order)
        return;
    InversePivot<T> inverse = memory.inverses[step];
    int side = is_zero(inverse.at[0]) ? 1 : -1;
    int partner = min(step + side, order - 1);
    T coupling = side > 0 ? inverse.at[2] : inverse.at[0];
#pragma unroll 2
    for (int line = own_half(); line < order; line += 2) {
        T right = right_inverse(eliminator, memory, line, step) * inverse.at[1];
        right = multiply_add(right_inverse(eliminator, memory, line, partner), coupling, right);
        *tile.in_half(0, step, line) = left_inverse(memory, step, line);
        *tile.in_half(1, step, line) = conjugate(right);
    }
    int whole_step = tile.front.first_column + tile.columns.first + step;
    if (own_half() == 0) {
        inverse_pivots(tile)[step] = inverse;
        tile.factors.diagonal[whole_step] = magnitude(memory.determinants[step]);
    } else {
        tile.factors.half_turns[whole_step] = half_turns(memory.determinants[step]);
    }
}

/* Multiplies one half of the tile, in place, by the adjoint of the diagonal tile's other half. */
template <class T>
__device__ void apply_inverse(const Tile<T> &tile, Pipeline<T> &pipeline) {
    bool wanted = tile.holds(Patch<T>::warp_row(), Patch<T>::warp_column());
    Patch<T> product = {};
    add_product(product, wanted, pipeline, tile.operand(tile.half, tile.rows),
                tile.operand(1 - tile.half, tile.columns), tile.columns.first,
                tile.columns.first + tile.columns.count);
    store_patch(tile, product,
                [&](int row, int column, T value) { *tile.in_panel(row, column) = -value; });
}

/* L comes from R itself, and not from a product of its own, so that L R^H stays symmetric. */
template <class T>
__device__ void divide_by_pivots(const Tile<T> &tile) {
    int row = own_row();
    int count = tile.columns.count;
    __syncthreads();
#pragma unroll 4
    for (int column = own_half(); column < count && row < tile.rows.count; column += 2) {
        const T *inverse = inverse_pivots(tile)[column].at;
        T sum = T();
#pragma unroll
        for (int side = -1; side <= 1; side++) {
            T right = *tile.in_half(1, row, max(0, min(column + side, count - 1)));
            sum = multiply_add(twist(tile.factors, right), inverse[side + 1], sum);
        }
        *tile.in_half(0, row, column) = sum;
    }
}

/* Leaves a tile of the pivot columns in the panels: LU's in both halves, and otherwise in the
 * second. */
template <class T>
__device__ void form_halves(Tile<T> &tile, Pipeline<T> &pipeline) {
    bool is_lu = tile.factors.kind == LR_LU;
#pragma unroll 1
    for (tile.half = 0; tile.half <= is_lu; tile.half++) {
        Patch<T> sum;
        tile.right = 1 - tile.half;
        form_tile(tile, pipeline, sum);
        if (tile.has_pivots())
            store_patch(tile, sum, [&](int row, int column, T value) {
                *tile.in_half(is_lu ? tile.half : 1, row, column) = twist(tile.factors, value);
            });
        else
            store_update(tile, sum);
    }
}

template <class T>
__global__ void __launch_bounds__(TILE_THREADS, sizeof(T) > 8 ? 2 : 4)
    factor_pivoted_tile(const __grid_constant__ lr_factors factors,
                        const __grid_constant__ lr_band band) {
    extern __shared__ int4 shared[];
    auto &memory = *reinterpret_cast<TileMemory<T> *>(shared);
    Tile<T> tile = next_tile<T>(factors, band);
    if (tile.task.row < tile.task.column)
        return;
    form_halves(tile, memory.pipeline);
    if (!tile.has_pivots())
        return;
    if (tile.is_diagonal()) {
        __syncthreads();
        finish_diagonal(tile, memory.pivoting);
    } else {
        await_diagonal(tile);
#pragma unroll 1
        for (tile.half = factors.kind != LR_LU; tile.half < 2; tile.half++)
            apply_inverse(tile, memory.pipeline);
        if (factors.kind != LR_LU)
            divide_by_pivots(tile);
    }
    publish(tile.finished_tiles(tile.task.row));
}

} // namespace

template <class T>
int PivotedKernels<T>::shared_bytes() {
    return sizeof(TileMemory<T>);
}

template <class T>
void PivotedKernels<T>::factor(lr_device *device, const lr_factors *factors, int64_t first,
                               int64_t end) {
    launch(device, factor_pivoted_tile<T>, {end - first, TILE_THREADS, shared_bytes()}, *factors,
           lr_band{});
}

template <class T>
void PivotedKernels<T>::finish_band(lr_device *device, const lr_factors *factors,
                                    const lr_band *band) {
    launch(device, factor_pivoted_tile<T>, {tiles_in(*band), TILE_THREADS, shared_bytes()},
           open_band(device, factors, band), *band);
}

INSTANTIATE_FOR_SCALARS(PivotedKernels);
