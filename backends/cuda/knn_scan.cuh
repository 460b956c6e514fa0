/* A warp's scores s = x~ . y~ - |y~|^2 / 2 of 64 queries against tiles of slots, on the tensor
 * cores. A larger score is a nearer point. A dot product does not mind the order of its terms, so
 * each lane loads its 16 bytes of a row's band just as they lie, without shared memory. */
#pragma once

#include "knn_sketch.cuh"

constexpr int SCAN_THREADS = 128;
constexpr int LANE_QUERIES = 8; // rows group, group + 8, ... of the warp's 64
constexpr int LANE_POINTS = 8;  // slots 2 member and the next, and the same 8, 16 and 24 further on
static_assert(QUERY_TILE == SCAN_THREADS / 4 * LANE_QUERIES && POINT_TILE == 4 * LANE_POINTS);

using Scores = float[LANE_QUERIES][LANE_POINTS];

__device__ inline int query_of_lane(int i) {
    return threadIdx.x / WARP * 64 + i * 8 + threadIdx.x % WARP / 4;
}

__device__ inline int slot_of_lane(int j) {
    return j / 2 * 8 + threadIdx.x % 4 * 2 + j % 2;
}

__device__ inline uint4 load_band(const HalfRows &rows, int64_t row, int band) {
    return __ldg(reinterpret_cast<const uint4 *>(rows.at(row, band)) + threadIdx.x % 4);
}

/* 16 queries by 8 slots by 16 columns. */
__device__ inline void add_products(float *top, float *bottom, uint2 upper, uint2 lower,
                                    uint2 slots) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(top[0]), "+f"(top[1]), "+f"(bottom[0]), "+f"(bottom[1])
        : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(slots.x), "r"(slots.y));
#else
    auto add_half = [&](unsigned high, unsigned low, unsigned columns) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
            "{%0, %1, %2, %3};"
            : "+f"(top[0]), "+f"(top[1]), "+f"(bottom[0]), "+f"(bottom[1])
            : "r"(high), "r"(low), "r"(columns));
    };
    add_half(upper.x, lower.x, slots.x);
    add_half(upper.y, lower.y, slots.y);
#endif
}

struct QueryBand {
    uint4 rows[LANE_QUERIES];

    __device__ void load(const HalfRows &queries, int64_t first, int band) {
#pragma unroll
        for (int i = 0; i < LANE_QUERIES; i++)
            rows[i] = load_band(queries, first + query_of_lane(i), band);
    }
};

__device__ inline void add_band(Scores &scores, const QueryBand &queries, const HalfRows &points,
                                int64_t first_slot, int band) {
#pragma unroll
    for (int j = 0; j < LANE_POINTS; j += 2) {
        uint4 slots = load_band(points, first_slot + j * 4 + threadIdx.x % WARP / 4, band);
#pragma unroll
        for (int i = 0; i < LANE_QUERIES; i += 2) {
            uint4 upper = queries.rows[i];
            uint4 lower = queries.rows[i + 1];
            add_products(&scores[i][j], &scores[i + 1][j], {upper.x, upper.y}, {lower.x, lower.y},
                         {slots.x, slots.y});
            add_products(&scores[i][j], &scores[i + 1][j], {upper.z, upper.w}, {lower.z, lower.w},
                         {slots.z, slots.w});
        }
    }
}

/* Asks for a later tile's first bands and its biases, a cache line for each thread. */
template <int BANDS>
__device__ void prefetch_tile(const Sketch &sketch, int64_t first_slot) {
    constexpr int LINES = POINT_TILE * BAND * sizeof(__half) / 128;
    if (threadIdx.x > BANDS * LINES || first_slot >= sketch.halves.rows)
        return;
    const void *line = sketch.biases + first_slot;
    if (threadIdx.x != BANDS * LINES)
        line = sketch.halves.at(first_slot + threadIdx.x % LINES * 2, threadIdx.x / LINES);
    asm volatile("prefetch.global.L1 [%0];" ::"l"(line));
}

struct TileRange {
    int64_t first;
    int64_t end;
    int64_t step;
};

/* Calls `take(scores, first_slot)` for each tile. With HELD bands, the queries stay in registers; 0
 * stands for any number of them, loaded again for each tile. */
template <int HELD, class Take>
__device__ void scan_tiles(const Sketch &sketch, const HalfRows &queries, int64_t first_query,
                           TileRange tiles, Take take) {
    constexpr int TILES_AHEAD = 3;
    QueryBand held[HELD > 0 ? HELD : 1];
#pragma unroll
    for (int band = 0; band < HELD; band++)
        held[band].load(queries, first_query, band);
    for (int64_t tile = tiles.first; tile < tiles.end; tile += tiles.step) {
        int64_t first_slot = tile * POINT_TILE;
        prefetch_tile<HELD>(sketch, first_slot + TILES_AHEAD * tiles.step * POINT_TILE);
        Scores scores;
#pragma unroll
        for (int j = 0; j < LANE_POINTS; j += 2) {
            float2 biases = __ldg(
                reinterpret_cast<const float2 *>(sketch.biases + first_slot + slot_of_lane(j)));
#pragma unroll
            for (int i = 0; i < LANE_QUERIES; i++) {
                scores[i][j] = biases.x;
                scores[i][j + 1] = biases.y;
            }
        }
        if constexpr (HELD > 0) {
#pragma unroll
            for (int band = 0; band < HELD; band++)
                add_band(scores, held[band], sketch.halves, first_slot, band);
        } else {
            for (int band = 0; band < queries.bands; band++) {
                held[0].load(queries, first_query, band);
                add_band(scores, held[0], sketch.halves, first_slot, band);
            }
        }
        take(scores, first_slot);
    }
}
