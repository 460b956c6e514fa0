/* Elimination with complete pivoting in one diagonal tile A, in shared memory.
 *
 * It finds X and Y, each a permuted unit triangle, with X A Y = D. Nothing is exchanged: the places
 * of the eliminated columns collect X, and those of the eliminated rows collect Y. Complete
 * pivoting keeps the multipliers small, so that products with X and Y are as good as substitutions.
 * For a symmetric tile Y is X's adjoint, and D has Bunch and Parlett's 1 x 1 and 2 x 2 blocks. */
#pragma once

#include "tile.cuh"

template <class T>
struct PivotMemory {
    T square[TILE][TILE + 1]; // by columns
    T pivot_rows[2][TILE];
    InversePivot<T> inverses[TILE];
    T determinants[TILE]; // each step's factor of it
    uint8_t row_at[TILE];
    uint8_t column_at[TILE];
    uint8_t step_of_row[TILE];
    uint8_t step_of_column[TILE];
    uint32_t largest[TILE_THREADS / WARP][2];
};

/* The leading bits of an entry's size, above its place. The largest key is a good pivot. The size
 * of a complex entry is that of its larger part, which takes no arithmetic. */
template <class T>
struct PivotKey {
    static constexpr uint32_t SIZE_BITS = 0x7ffff000U;
    uint32_t bits;

    template <class V>
    __device__ static uint32_t leading_bits(V value) {
        if constexpr (IS_COMPLEX<V>)
            return max(leading_bits(value.re), leading_bits(value.im));
        else if constexpr (std::is_same_v<V, double>)
            return __double2hiint(value) & SIZE_BITS;
        else
            return __float_as_uint(value) & SIZE_BITS;
    }
    __device__ static uint32_t of(T value, int row, int column) {
        return leading_bits(value) | (0x80000000U + row * TILE + column);
    }
    __device__ bool exists() const {
        return bits != 0;
    }
    __device__ Real<T> size() const {
        if constexpr (std::is_same_v<Real<T>, double>)
            return __hiloint2double(static_cast<int>(bits & SIZE_BITS), 0);
        else
            return __uint_as_float(bits & SIZE_BITS);
    }
    __device__ int row() const {
        return bits / TILE % TILE;
    }
    __device__ int column() const {
        return bits % TILE;
    }
};

__device__ inline uint32_t warp_maximum(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, value);
#else
    for (int distance = 1; distance < WARP; distance *= 2)
        value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
#endif
}

/* Every thread keeps this same state. Two threads share a row, and take alternate columns. */
template <class T>
class TileEliminator {
  public:
    __device__ TileEliminator(const lr_factors &plan, PivotMemory<T> &shared, int size)
        : factors(plan), memory(shared), order(size), rows_left(~uint64_t{0} >> (TILE - size)),
          columns_left(rows_left) {
    }

    __device__ void run() {
        update<0>(nullptr, nullptr, false);
        while (step < order) {
            PivotKey<T> on_diagonal = largest(0);
            PivotKey<T> anywhere = largest(1);
            bool prefers_diagonal =
                on_diagonal.exists() && !(2 * on_diagonal.size() < anywhere.size());
            bool is_tiny = anywhere.size() < 2 * factors.tiny_pivot;
            if (prefers_diagonal || (is_tiny && on_diagonal.exists()))
                eliminate_one(on_diagonal.row(), on_diagonal.column());
            else if (is_symmetric())
                eliminate_two(anywhere.row(), anywhere.column());
            else
                eliminate_one(anywhere.row(), anywhere.column());
        }
    }

    /* The transpose, or for a Hermitian tile the conjugate transpose, of one entry. */
    __device__ T mirrored(T value) const {
        return factors.kind == LR_LDL_SYMMETRIC ? value : conjugate(value);
    }

    __device__ bool is_symmetric() const {
        return factors.kind != LR_LU;
    }

  private:
    const lr_factors &factors;
    PivotMemory<T> &memory;
    int order;
    int step = 0;
    uint64_t rows_left;
    uint64_t columns_left;

    __device__ T &at(int row, int column) const {
        return memory.square[column][row];
    }

    __device__ PivotKey<T> largest(int kind) const {
        uint32_t bits = 0;
#pragma unroll
        for (int warp = 0; warp < TILE_THREADS / WARP; warp++)
            bits = max(bits, memory.largest[warp][kind]);
        return {bits};
    }

    __device__ T diagonal_entry(int row, int column) const {
        T value = at(row, column);
        return factors.kind == LR_LDL_HERMITIAN ? convert<T>(real_part(value)) : value;
    }

    /* A symmetric pivot's row is taken from its column, so that rounding cannot make D unsymmetric.
     */
    __device__ void keep_pivot_row(int slot, int row, int column) const {
        int other = own_row();
        bool is_left = columns_left >> other & 1;
        if (own_half() == slot && other < order)
            memory.pivot_rows[slot][other] =
                is_symmetric() && is_left ? mirrored(at(other, column)) : at(row, other);
    }

    __device__ void record(int row, int column, InversePivot<T> inverse, T determinant) {
        /* Moving the row and the column to the front of those left takes this many exchanges. */
        int exchanges = __popcll(rows_left & ((uint64_t{1} << row) - 1)) +
                        __popcll(columns_left & ((uint64_t{1} << column) - 1));
        if (threadIdx.x == 0) {
            memory.row_at[step] = static_cast<uint8_t>(row);
            memory.column_at[step] = static_cast<uint8_t>(column);
            memory.step_of_row[row] = static_cast<uint8_t>(step);
            memory.step_of_column[column] = static_cast<uint8_t>(step);
            memory.inverses[step] = inverse;
            memory.determinants[step] = exchanges % 2 ? -determinant : determinant;
        }
        rows_left &= ~(uint64_t{1} << row);
        columns_left &= ~(uint64_t{1} << column);
        step++;
    }

    /* Subtracts RANK multiples of pivot rows from the thread's row, and finds the next candidates
     * on the way. An eliminated row changes only in the columns that are left. */
    template <int RANK>
    __device__ void update(const T *multipliers, const int *pivot_columns, bool is_pivot_row) {
        constexpr int BATCH = 64 / sizeof(Wide<T>);
        int row = own_row();
        bool is_left = rows_left >> row & 1;
        uint32_t anywhere = 0;
        bool has_work = row < order && (is_left || !is_symmetric());
        for (int first = own_half(); has_work && first < order; first += 2 * BATCH) {
            auto left = static_cast<uint32_t>(columns_left >> first);
            uint32_t changing = is_left ? ~0U : left;
            T *entries = &at(row, first);
            T values[BATCH];
#pragma unroll
            for (int j = 0; j < BATCH; j++) {
                values[j] = entries[2 * j * (TILE + 1)];
                values[j] = is_pivot_row ? T() : values[j];
#pragma unroll
                for (int slot = 0; slot < RANK; slot++)
                    values[j] = multiply_add(-multipliers[slot],
                                             memory.pivot_rows[slot][first + 2 * j], values[j]);
            }
#pragma unroll
            for (int j = 0; j < BATCH; j++) {
                uint32_t bit = 1U << 2 * j;
                if (RANK > 0 && (changing & bit))
                    entries[2 * j * (TILE + 1)] = values[j];
                if (left & bit)
                    anywhere = max(anywhere, PivotKey<T>::of(values[j], row, first + 2 * j));
            }
        }
#pragma unroll
        for (int slot = 0; slot < RANK; slot++)
            if (is_left && pivot_columns[slot] % 2 == own_half())
                at(row, pivot_columns[slot]) = -multipliers[slot];
        bool has_diagonal = is_left && (columns_left >> row & 1) && row % 2 == own_half();
        uint32_t on_diagonal =
            has_diagonal ? PivotKey<T>::of(diagonal_entry(row, row), row, row) : 0;
        on_diagonal = warp_maximum(on_diagonal);
        anywhere = warp_maximum(is_left ? anywhere : 0);
        if (threadIdx.x % WARP == 0) {
            memory.largest[threadIdx.x / WARP][0] = on_diagonal;
            memory.largest[threadIdx.x / WARP][1] = anywhere;
        }
        __syncthreads();
    }

    __device__ T raised_if_tiny(T pivot) const {
        Real<T> tiny = static_cast<Real<T>>(factors.tiny_pivot);
        if (!(squared_magnitude(pivot) < tiny * tiny))
            return pivot;
        if (threadIdx.x == 0)
            atomicAdd(factors.perturbed_count, 1);
        return convert<T>(real_part(pivot) < 0 ? -factors.raised_pivot : factors.raised_pivot);
    }

    __device__ void eliminate_one(int row, int column) {
        T pivot = raised_if_tiny(diagonal_entry(row, column));
        T inverse = reciprocal(pivot);
        bool is_pivot_row = own_row() == row;
        T multiplier = is_pivot_row ? inverse : at(own_row(), column) * inverse;
        keep_pivot_row(0, row, column);
        record(row, column, {{T(), inverse, T()}}, pivot);
        __syncthreads();
        update<1>(&multiplier, &column, is_pivot_row);
    }

    /* The block [a c; b d] has |b| = |c| above the other two, so it is far from singular, and if
     * Hermitian has one eigenvalue of each sign. */
    __device__ void eliminate_two(int second, int first) {
        if (first == second) { // only NaN, or a Hermitian diagonal's rounding, can lead here
            eliminate_one(first, first);
            return;
        }
        T a = diagonal_entry(first, first);
        T b = at(second, first);
        T c = mirrored(b);
        T d = diagonal_entry(second, second);
        T determinant = a * d - b * c;
        if (factors.kind == LR_LDL_HERMITIAN)
            determinant = convert<T>(real_part(determinant));
        T scale = reciprocal(determinant);
        T left = at(own_row(), first);
        T right = at(own_row(), second);
        const T multipliers[] = {(left * d - right * b) * scale, (right * a - left * c) * scale};
        const int columns[] = {first, second};
        keep_pivot_row(0, first, first);
        keep_pivot_row(1, second, second);
        record(first, first, {{T(), d * scale, -(b * scale)}}, determinant);
        record(second, second, {{-(c * scale), a * scale, T()}}, convert<T>(1.0F));
        __syncthreads();
        if (threadIdx.x == 0)
            at(second, first) = T(); // X has no entry within a block
        update<2>(multipliers, columns, false);
    }
};
