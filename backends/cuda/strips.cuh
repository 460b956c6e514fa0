/* Cholesky and substitution in shared memory, with one thread a row. A thread takes a strip of a
 * few columns into registers, subtracts what the columns to its left contribute, and finishes it.
 * These are true substitutions: products with inverses would lose digits on hard matrices. */
#pragma once

#include "fronts.cuh"

/* A column-major matrix that is either square or a packed lower triangle. */
template <class T>
struct SharedMatrix {
    T *values;
    int stride;
    int is_packed;

    __device__ T &operator()(int row, int column) const {
        return values[column * stride - is_packed * (column * (column + 1) / 2) + row];
    }
};

constexpr int WIDEST_STRIP = 8;

/* With room for a strip to read past the end. */
__host__ __device__ constexpr int packed_entries(int order) {
    return order * (order + 1) / 2 + WIDEST_STRIP;
}

/* The columns [first, first + count) of one row. */
template <class T, int WIDTH>
struct Strip {
    T at[WIDTH];
    int row;
    int first;
    int count;

    /* Loads the strip of X - X(:, 0:depth) L(:, 0:depth)^H. Places beyond `count`, or above a
     * packed diagonal, get numbers that mean nothing: a test for them would serialize the loads. */
    __device__ void load(SharedMatrix<T> x, SharedMatrix<T> l, int depth) {
#pragma unroll
        for (int j = 0; j < WIDTH; j++)
            at[j] = x(row, first + min(j, count - 1));
        const T *own = x.values + row;
        const T *factors = l.values + first;
#pragma unroll 4
        for (int p = 0; p < depth; p++) {
            T left = -*own;
#pragma unroll
            for (int j = 0; j < WIDTH; j++)
                at[j] = multiply_add(left, conjugate(factors[j]), at[j]);
            own += x.stride - x.is_packed * (p + 1);
            factors += l.stride - (p + 1);
        }
    }

    __device__ void store(SharedMatrix<T> x) const {
        int stored = x.is_packed ? min(count, row - first + 1) : count;
#pragma unroll
        for (int j = 0; j < WIDTH; j++)
            if (j < stored)
                x(row, first + j) = at[j];
    }
};

/* Every thread factors the strip's diagonal corner for itself, which is quicker than passing each
 * column around, and substitutes its own row on the way. Returns the first failed column, which may
 * lie beyond the strip, or WIDTH. */
template <class T, int WIDTH>
__device__ int finish_with_corner(Strip<T, WIDTH> &strip, const T (&shared_corner)[WIDTH][WIDTH]) {
    T corner[WIDTH][WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
#pragma unroll
        for (int j = 0; j <= i; j++)
            corner[i][j] = shared_corner[i][j];
    int failure = WIDTH;
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        Real<T> pivot = real_part(corner[j][j]);
        bool is_positive = pivot > 0;
        failure = min(failure, is_positive ? WIDTH : j);
        Real<T> inverse = rsqrt(is_positive ? pivot : Real<T>(1));
        strip.at[j] = strip.at[j] * inverse;
#pragma unroll
        for (int i = j + 1; i < WIDTH; i++) {
            corner[i][j] = corner[i][j] * inverse;
            strip.at[i] = multiply_add(-strip.at[j], conjugate(corner[i][j]), strip.at[i]);
#pragma unroll
            for (int k = j + 1; k <= i; k++)
                corner[i][k] = multiply_add(-corner[i][j], conjugate(corner[k][j]), corner[i][k]);
        }
    }
    return failure;
}

/* Eliminates the first `pivots` columns of the packed L, which start at `first_step`. All threads
 * call it. Those whose `own` matrix is L hold its rows; any others get X = X L^-H for theirs. */
template <class T, int WIDTH>
__device__ void factor_pivots(const lr_factors &factors, int first_step, int pivots,
                              SharedMatrix<T> l, SharedMatrix<T> own, int row) {
    __shared__ T corner[WIDTH][WIDTH];
    for (int first = 0; first < pivots; first += WIDTH) {
        Strip<T, WIDTH> strip = {{}, row, first, min(WIDTH, pivots - first)};
        bool is_active = row < l.stride && (!own.is_packed || row >= first);
        bool in_corner = own.is_packed && row >= first && row < first + strip.count;
        if (is_active)
            strip.load(own, l, first);
        if (in_corner) {
#pragma unroll
            for (int j = 0; j < WIDTH; j++)
                corner[row - first][j] = strip.at[j];
        }
        __syncthreads();
        if (is_active) {
            int failure = finish_with_corner(strip, corner);
            strip.store(own);
            if (in_corner && row == first + failure)
                atomicMax(factors.failure_mark, factors.matrix.pattern.size - (first_step + row));
        }
        __syncthreads();
    }
    if (own.is_packed && row < pivots)
        factors.diagonal[first_step + row] = real_part(l(row, row));
}

/* One row of X = X L^-H, for a packed L that holds the reciprocals of its diagonal. */
template <class T, int WIDTH>
__device__ void substitute_row(SharedMatrix<T> l, SharedMatrix<T> x, int row) {
    for (int first = 0; first < l.stride; first += WIDTH) {
        Strip<T, WIDTH> strip = {{}, row, first, min(WIDTH, l.stride - first)};
        strip.load(x, l, first);
#pragma unroll
        for (int j = 0; j < WIDTH; j++) {
            const T *column = &l(first, first + min(j, strip.count - 1));
            strip.at[j] = strip.at[j] * real_part(column[j]);
#pragma unroll
            for (int i = j + 1; i < WIDTH; i++)
                strip.at[i] = multiply_add(-strip.at[j], conjugate(column[i]), strip.at[i]);
        }
        strip.store(x);
    }
}
