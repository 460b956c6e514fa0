/* A block's product of two tall operands into one tile of registers: on the float64 tensor cores
 * from sm_80 on, and by multiply-adds otherwise. */
#pragma once

#include "fronts.cuh"

constexpr int TILE_THREADS = 128;

/* Each of four warps holds a quarter of the tile, and each thread 4 rows by 8 columns of that.
 * Rows and columns are dealt to the tensor cores so that a thread's operands come in pairs. */
template <class T>
struct Patch {
    static constexpr int ROWS = 4;
    static constexpr int COLUMNS = 8;
    T at[ROWS][COLUMNS];

    __device__ static int group() {
        return threadIdx.x % WARP / 4;
    }
    __device__ static int member() {
        return threadIdx.x % 4;
    }
    __device__ static int warp_row() {
        return threadIdx.x / WARP % 2 * (TILE / 2);
    }
    __device__ static int warp_column() {
        return threadIdx.x / WARP / 2 * (TILE / 2);
    }
    __device__ static int row(int i) {
        return warp_row() + i / 2 * 16 + 2 * group() + i % 2;
    }
    __device__ static int column(int j) {
        return warp_column() + j / 4 * 16 + 4 * member() + j % 4;
    }
};

/* A few columns of an operand in shared memory. The padding spreads a warp's reads over all banks.
 */
template <class T>
struct Stage {
    static constexpr int DEPTH = sizeof(T) > 8 ? 8 : 16;
    alignas(16) T at[DEPTH][TILE + 4];
};

template <class T>
struct Pipeline {
    static constexpr int STAGES = 3;
    Stage<T> a[STAGES];
    Stage<T> b[STAGES];
};

/* Up to TILE rows of a column-major matrix, aligned to 16 bytes and padded with zeros to that. */
template <class T>
struct Operand {
    const T *values;
    int stride;
    int rows;
};

/* Starts copying 16 bytes, or zeros unless `is_inside`. */
__device__ inline void start_copy(void *to, const void *from, bool is_inside) {
#if __CUDA_ARCH__ >= 800
    auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                 "r"(is_inside ? 16 : 0)
                 : "memory");
#else
    *static_cast<int4 *>(to) = is_inside ? __ldcg(static_cast<const int4 *>(from)) : int4{};
#endif
}

__device__ inline void end_copy_group() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int PENDING>
__device__ void await_copy_groups() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
    __syncthreads();
}

template <class T>
__device__ void start_stage(Stage<T> &stage, Operand<T> operand, int first, int end) {
    constexpr int CHUNK = 16 / sizeof(T);
    constexpr int CHUNKS = TILE / CHUNK; // in a column
    constexpr int COLUMNS_AT_ONCE = TILE_THREADS / CHUNKS;
    int row = threadIdx.x % CHUNKS * CHUNK;
    int column = threadIdx.x / CHUNKS;
    const T *from = operand.values + int64_t{first + column} * operand.stride + row;
#pragma unroll
    for (int offset = 0; offset < Stage<T>::DEPTH; offset += COLUMNS_AT_ONCE) {
        start_copy(&stage.at[column + offset][row], from,
                   row < operand.rows && first + column + offset < end);
        from += int64_t{COLUMNS_AT_ONCE} * operand.stride;
    }
}

template <class T>
struct alignas(2 * sizeof(T) < 16 ? 2 * sizeof(T) : 16) Pair {
    T at[2];
};

template <class T>
__device__ Pair<T> load_pair(const T &first) {
    return reinterpret_cast<const Pair<T> &>(first);
}

/* C += A B for 16 x 8 x 8. `c` is (top, bottom) x (left, right), and `a` (top, bottom) x (k, k +
 * 4). */
__device__ inline void multiply_fragments(double &top_left, double &top_right, double &bottom_left,
                                          double &bottom_right, const double (&a)[4],
                                          const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+d"(top_left), "+d"(top_right), "+d"(bottom_left), "+d"(bottom_right)
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#elif __CUDA_ARCH__ >= 800
    auto multiply = [](double &left, double &right, double row, double column) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(left), "+d"(right)
            : "d"(row), "d"(column));
    };
    multiply(top_left, top_right, a[0], b[0]);
    multiply(bottom_left, bottom_right, a[1], b[0]);
    multiply(top_left, top_right, a[2], b[1]);
    multiply(bottom_left, bottom_right, a[3], b[1]);
#endif
}

/* The same with B conjugated, as four real products. */
__device__ inline void multiply_fragments(Complex<double> &top_left, Complex<double> &top_right,
                                          Complex<double> &bottom_left,
                                          Complex<double> &bottom_right,
                                          const Complex<double> (&a)[4],
                                          const Complex<double> (&b)[2]) {
    const double a_re[] = {a[0].re, a[1].re, a[2].re, a[3].re};
    const double a_im[] = {a[0].im, a[1].im, a[2].im, a[3].im};
    const double b_re[] = {b[0].re, b[1].re};
    const double b_im[] = {b[0].im, b[1].im};
    const double minus_b_im[] = {-b[0].im, -b[1].im};
    multiply_fragments(top_left.re, top_right.re, bottom_left.re, bottom_right.re, a_re, b_re);
    multiply_fragments(top_left.im, top_right.im, bottom_left.im, bottom_right.im, a_im, b_re);
    multiply_fragments(top_left.re, top_right.re, bottom_left.re, bottom_right.re, a_im, b_im);
    multiply_fragments(top_left.im, top_right.im, bottom_left.im, bottom_right.im, a_re,
                       minus_b_im);
}

template <class T>
__device__ void add_on_tensor_cores(Patch<T> &sum, const Stage<T> &a, const Stage<T> &b) {
    using P = Patch<T>;
#pragma unroll
    for (int first = 0; first < Stage<T>::DEPTH; first += 8) {
        int k = first + P::member();
#pragma unroll
        for (int j = 0; j < P::COLUMNS; j += 4) {
            int column = P::warp_column() + 4 * j + 2 * P::group();
            Pair<T> near_b = load_pair(b.at[k][column]);
            Pair<T> far_b = load_pair(b.at[k + 4][column]);
#pragma unroll
            for (int i = 0; i < P::ROWS; i += 2) {
                Pair<T> near_a = load_pair(a.at[k][P::row(i)]);
                Pair<T> far_a = load_pair(a.at[k + 4][P::row(i)]);
                const T rows[] = {near_a.at[0], near_a.at[1], far_a.at[0], far_a.at[1]};
#pragma unroll
                for (int odd = 0; odd < 2; odd++) {
                    const T columns[] = {near_b.at[odd], far_b.at[odd]};
                    multiply_fragments(sum.at[i][j + odd], sum.at[i][j + 2 + odd],
                                       sum.at[i + 1][j + odd], sum.at[i + 1][j + 2 + odd], rows,
                                       columns);
                }
            }
        }
    }
}

template <class T>
__device__ void add_by_multiply_adds(Patch<T> &sum, const Stage<T> &a, const Stage<T> &b) {
    using P = Patch<T>;
#pragma unroll 4
    for (int k = 0; k < Stage<T>::DEPTH; k++) {
#pragma unroll
        for (int j = 0; j < P::COLUMNS; j++) {
            T factor = conjugate(load_pair(b.at[k][P::column(j - j % 2)]).at[j % 2]);
#pragma unroll
            for (int i = 0; i < P::ROWS; i++)
                sum.at[i][j] = multiply_add(load_pair(a.at[k][P::row(i - i % 2)]).at[i % 2], factor,
                                            sum.at[i][j]);
        }
    }
}

template <class T>
__device__ void add_stage(Patch<T> &sum, const Stage<T> &a, const Stage<T> &b) {
#if __CUDA_ARCH__ >= 800
    constexpr bool HAS_TENSOR_CORES = std::is_same_v<Real<T>, double>;
#else
    constexpr bool HAS_TENSOR_CORES = false;
#endif
    if constexpr (HAS_TENSOR_CORES)
        add_on_tensor_cores(sum, a, b);
    else
        add_by_multiply_adds(sum, a, b);
}

/* sum += A(:, first:end) B(:, first:end)^H, column by column. All threads call it; a warp whose
 * patch is not `wanted` only helps to copy. */
template <class T>
__device__ void add_product(Patch<T> &sum, bool wanted, Pipeline<T> &pipeline, Operand<T> a,
                            Operand<T> b, int first, int end) {
    constexpr int STAGES = Pipeline<T>::STAGES;
    constexpr int DEPTH = Stage<T>::DEPTH;
    auto start = [&](int stage, int column) {
        if (column < end) {
            start_stage(pipeline.a[stage], a, column, end);
            start_stage(pipeline.b[stage], b, column, end);
        }
        end_copy_group();
    };
#pragma unroll
    for (int stage = 0; stage < STAGES - 1; stage++)
        start(stage, first + stage * DEPTH);
    int current = 0;
    int vacant = STAGES - 1;
    for (int column = first; column < end; column += DEPTH) {
        await_copy_groups<STAGES - 2>();
        start(vacant, column + (STAGES - 1) * DEPTH);
        if (wanted)
            add_stage(sum, pipeline.a[current], pipeline.b[current]);
        vacant = current;
        current = current == STAGES - 1 ? 0 : current + 1;
    }
    await_copy_groups<0>();
}
