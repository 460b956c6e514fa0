/* A block's products of tiles of L with a few vectors. It reads each tile before it waits for the
 * vector to multiply it by. */
#pragma once

#include "fronts.cuh"

/* A line is a row of L going forward, and a column going back. */
constexpr int LINE_LANES = 4;
constexpr int LINE_THREADS = TILE * LINE_LANES;
constexpr int TERMS = TILE / LINE_LANES;

__device__ inline int own_line() {
    return threadIdx.x / LINE_LANES;
}

__device__ inline int own_part() {
    return threadIdx.x % LINE_LANES;
}

/* A thread's terms of its line in a tile of L, or of L^H. */
template <class T, bool IS_ADJOINT>
struct Terms {
    T at[TERMS];

    __device__ Terms(const lr_factors &factors, const lr_front &front, lr_span rows,
                     lr_span columns, int half) {
        const T *corner = panel_entry<T>(factors, front, rows.panel_row, columns.first, half);
        bool is_triangle = rows.first == columns.first && factors.kind == LR_CHOLESKY;
#pragma unroll
        for (int term = 0; term < TERMS; term++) {
            int across = own_part() + LINE_LANES * term;
            int row = IS_ADJOINT ? across : own_line();
            int column = IS_ADJOINT ? own_line() : across;
            bool is_held =
                row < rows.count && column < columns.count && (!is_triangle || column <= row);
            at[term] = is_held ? corner[int64_t{column} * front.stride + row] : T();
        }
    }

    template <int WIDTH>
    __device__ void add_times(const T (&vectors)[TILE][WIDTH], T (&sums)[WIDTH]) const {
#pragma unroll
        for (int term = 0; term < TERMS; term++) {
            T entry = IS_ADJOINT ? conjugate(at[term]) : at[term];
#pragma unroll
            for (int side = 0; side < WIDTH; side++)
                sums[side] =
                    multiply_add(entry, vectors[own_part() + LINE_LANES * term][side], sums[side]);
        }
    }
};

/* A block's running sum of products. Two buffers in turn need only one barrier a tile. */
template <class T, int WIDTH>
struct LineSums {
    using Vectors = T[TILE][WIDTH];
    Vectors (&buffers)[2];
    T at[WIDTH] = {};
    int turn = 0;
    int known_count = 0;

    /* Adds terms times the `count` rows x[step_of(row)], which are ready when `counter` is at
     * `needed`. */
    template <bool IS_ADJOINT, class StepOf>
    __device__ void add(const Terms<T, IS_ADJOINT> &terms, const T *x, int count, StepOf step_of,
                        const int32_t *counter, int needed) {
        Vectors &vectors = buffers[turn ^= 1];
        for (int slot = threadIdx.x; slot < TILE * WIDTH; slot += LINE_THREADS) {
            int row = slot / WIDTH;
            int64_t step = row < count ? step_of(row) : 0;
            if (known_count < needed)
                known_count = await_count(counter, needed);
            vectors[row][slot % WIDTH] =
                row < count ? load_fresh(x + step * WIDTH + slot % WIDTH) : T();
        }
        __syncthreads();
        terms.add_times(vectors, at);
    }

    /* Makes the first lane of a line start from -b, so that the negated sum is b less the products.
     */
    __device__ void start_from(const T *b, int count) {
#pragma unroll
        for (int side = 0; side < WIDTH; side++)
            if (own_part() == 0 && own_line() < count)
                at[side] = -load_fresh(b + own_line() * WIDTH + side);
    }

    __device__ void store(T *target, int count, Real<T> sign) {
#pragma unroll
        for (int side = 0; side < WIDTH; side++) {
            T sum = group_sum<LINE_LANES>(at[side]);
            if (own_part() == 0 && own_line() < count)
                target[own_line() * WIDTH + side] = sum * sign;
            at[side] = T();
        }
    }

    /* Stores the inverse times the remainder. */
    template <bool IS_ADJOINT>
    __device__ void store_solved(const Terms<T, IS_ADJOINT> &inverse, T *target, int count) {
        Vectors &remainder = buffers[turn ^= 1];
        store(&remainder[0][0], TILE, -1);
        __syncthreads();
        inverse.add_times(remainder, at);
        store(target, count, 1);
    }
};
