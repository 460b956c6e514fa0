/* The float16 sketch of points, by which the tensor cores screen pairs. */
#pragma once

#include <cuda_fp16.h>

#include "knn.cuh"

/* Rows are stored in bands of 32 columns: all rows' first band, and then all their second. */
constexpr int BAND = 32;
constexpr int POINT_TILE = 32;  // slots are padded to this
constexpr int QUERY_TILE = 256; // and queries to this

struct HalfRows {
    __half *values;
    int64_t rows; // with the padding
    int bands;

    static HalfRows take(Carver &carver, int64_t rows, int64_t columns) {
        int64_t bands = lr_divide_up(columns, BAND);
        return {carver.take<__half>(rows * bands * BAND), rows, static_cast<int>(bands)};
    }
    __device__ __half *at(int64_t row, int band) const {
        return values + (band * rows + row) * BAND;
    }
};

/* The sketch of x is x~ = half((x - center) scale). Points are dealt to slots by a multiplication
 * modulo a prime, so that no order of the caller's puts a query's neighbors into few classes. */
struct Sketch {
    double *center;
    int64_t *widest; // the lr_magnitude_mark of any point's coordinate after centering
    HalfRows halves;
    float *biases; // -|y~|^2 / 2; minus infinity in a slot that cannot be a neighbor
    int64_t prime;
    int64_t multiplier;

    Sketch(const lr_point_set &set, Carver &carver);

    __device__ int64_t point_in(int64_t slot) const {
        return slot * multiplier % prime;
    }

    /* The points stay below 2^13, which leaves room for queries beyond them. */
    __device__ double scale() const {
        double largest = __longlong_as_double(*widest);
        return largest > 0x1p-900 ? ldexp(1.0, 12 - ilogb(largest)) : 0x1p912;
    }
};

constexpr double LEAST_HALF = 0x1p-14; // smaller ones become zero

/* A warp writes one row, of zeros if there are no values, and returns |x~|^2. That is infinite if
 * the row lies beyond the range of float16. */
__device__ inline double sketch_row(const Sketch &sketch, const double *values, int64_t columns,
                                    const HalfRows &to, int64_t row) {
    double scale = sketch.scale();
    double square = 0;
    int lane = threadIdx.x % WARP;
    for (int band = 0; band < to.bands; band++) {
        int64_t column = int64_t{band} * BAND + lane;
        double scaled =
            values && column < columns ? (values[column] - sketch.center[column]) * scale : 0;
        __half half = __double2half(fabs(scaled) < LEAST_HALF ? 0 : scaled);
        to.at(row, band)[lane] = half;
        double kept = __half2float(half);
        square += kept * kept;
    }
    return group_sum<WARP>(square);
}

/* knn_sketch.cu */
int64_t sketch_bytes(lr_device *device, const lr_point_set *set);
void make_sketch(lr_device *device, const lr_point_set *set);
