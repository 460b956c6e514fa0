/* What the kernels of the direct solver share. */
#pragma once

#include "runtime.cuh"

constexpr int TILE = 64;
constexpr int SUBTREE_ROWS = 64;
constexpr int SUBTREE_BLOCKS_PER_UNIT = 12;
constexpr int FEW_SIDES = 8; // right-hand sides in a pass: 1, this, or a tile's width

enum Ticket {
    SUBTREE_TICKET,
    TILE_TICKET,
    FORWARD_TICKET,
    BACKWARD_TICKET
};

/* Which rows of a parent's tile row one child updates. The parent reads the child through it, so
 * each entry has one writer and needs no atomics. */
struct alignas(16) Link {
    uint64_t rows;     // one bit each
    int32_t first_row; // the child's row for the lowest bit
    int32_t updates;   // these three are the child's
    int64_t update;
    int64_t first_update;

    /* The child's row for one of the tile's, or -1. */
    __device__ int child_row(int row) const {
        uint64_t bit = uint64_t{1} << row;
        return rows & bit ? first_row + __popcll(rows & (bit - 1)) : -1;
    }
};

static_assert(TILE == 64, "a link has one bit for each row of a tile");

__device__ inline Link *links_of(const lr_factors &factors, const lr_front &front, int tile_row) {
    return static_cast<Link *>(factors.links) + front.first_link +
           int64_t{tile_row} * front.child_count;
}

template <class T>
__device__ T *panel_entry(const lr_factors &factors, const lr_front &front, int panel_row,
                          int column, int half = 0) {
    return static_cast<T *>(factors.panels) + half * factors.panel_entries +
           (front.panel - factors.first_panel) + int64_t{column} * front.stride + panel_row;
}

/* Row i of a wide block of right-hand sides starts at i * TILE. */
template <class T>
__device__ T *block_row(T *block, int64_t row) {
    return block + row * TILE;
}

/* The next task of a list, for the whole block. Blocks may start in any order, but with tickets
 * every task that a block waits for is already running. */
__device__ inline int take_ticket(const lr_factors &factors, Ticket list) {
    __shared__ int ticket;
    if (threadIdx.x == 0)
        ticket = atomicAdd(&factors.counters[list], 1);
    __syncthreads();
    return ticket;
}

/* Waits for a counter to reach `count`, and returns it. What was written before is then visible. */
__device__ inline int await_count(const int32_t *counter, int count) {
    int value = 0;
    do
        asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
    while (value < count);
    return value;
}

/* Adds 1 to a counter once all that the block has written is visible. */
__device__ inline void publish(int32_t *counter) {
    __syncthreads();
    if (threadIdx.x == 0)
        asm volatile("red.release.gpu.add.s32 [%0], 1;" ::"l"(counter) : "memory");
}

__device__ inline int32_t *counters_of(const lr_factors &factors, int front) {
    return factors.counters + factors.fronts[front].first_counter;
}

__device__ inline void publish_to_parent(const lr_factors &factors, const lr_front &front) {
    if (front.parent >= 0)
        publish(&counters_of(factors, front.parent)[LR_CHILD_TILES_DONE]);
}

__device__ inline void await_with_block(const int32_t *counter, int count) {
    if (threadIdx.x == 0 && count > 0)
        await_count(counter, count);
    __syncthreads();
}

__host__ __device__ inline int tile_columns(const lr_band &band) {
    return (band.columns + TILE - 1) / TILE;
}

/* With those above the diagonal. */
inline int64_t tiles_in(const lr_band &band) {
    return int64_t{tile_columns(band)} * lr_tile_rows(&band.trailing, TILE);
}

/* The view for a kernel that takes tickets and counts within a band. */
inline lr_factors open_band(lr_device *device, const lr_factors *factors, const lr_band *band) {
    device->services->zero(device, factors->counters,
                           sizeof(int32_t) * lr_band_counters(&band->trailing, TILE));
    return lr_band_view(factors, band);
}

/* The launchers, each instantiated for the four scalar types in its own file. */
template <class T>
struct SubtreeKernels {
    static void factor(lr_device *device, const lr_factors *factors, int64_t first, int64_t end);
};

template <class T>
struct TileKernels {
    static int shared_bytes();
    static void factor(lr_device *device, const lr_factors *factors, int64_t first, int64_t end);
    static void finish_band(lr_device *device, const lr_factors *factors, const lr_band *band);
};

template <class T>
struct PivotedKernels {
    static int shared_bytes();
    static void factor(lr_device *device, const lr_factors *factors, int64_t first, int64_t end);
    static void finish_band(lr_device *device, const lr_factors *factors, const lr_band *band);
};

/* A step's column of D^-1, in the rows before, at and after it. */
template <class T>
struct InversePivot {
    T at[3];
};

template <class T>
struct SubtreeSolve {
    static void forward(lr_device *device, const lr_factors &factors, int width, T *x, T *updates);
    static void backward(lr_device *device, const lr_factors &factors, int width, T *x);
};

template <class T>
struct TileSolve {
    static void run(lr_device *device, const lr_factors &factors, const lr_front_solve &job);
};

template <class T>
struct WideSubtreeSolve {
    static void forward(lr_device *device, const lr_factors &factors, T *x, T *updates);
    static void backward(lr_device *device, const lr_factors &factors, T *x);
};

template <class T>
struct WideSolve {
    static void run(lr_device *device, const lr_factors &factors, const lr_front_solve &job);
};

template <class T>
struct BandUpdates {
    static void add(lr_device *device, const lr_factors *factors, const lr_update_columns *child,
                    const lr_band *band);
    static void subtract(lr_device *device, const lr_factors *factors, const lr_band *finished,
                         const lr_band *band);
};

template <class T>
struct BandSolve {
    static void run(lr_device *device, const lr_factors *factors, const lr_band *band,
                    const lr_front_solve *job);
};

/* With pivoting the factored matrix is L R^H, from the panels' two halves, and its adjoint is R
 * L^H. */
inline int forward_half(const lr_factors &factors, bool adjoint) {
    return factors.kind != LR_CHOLESKY && adjoint;
}

inline int backward_half(const lr_factors &factors, bool adjoint) {
    return factors.kind != LR_CHOLESKY && !adjoint;
}

#define INSTANTIATE_FOR_SCALARS(Launchers)                                                         \
    template struct Launchers<double>;                                                             \
    template struct Launchers<float>;                                                              \
    template struct Launchers<Complex<double>>;                                                    \
    template struct Launchers<Complex<float>>
