/* Makes the sketch. A point with more than k earlier copies is nobody's neighbor, and is left out,
 * so that thousands of equal points do not flood each other's lists. */
#include "knn_sketch.cuh"

#include "backend/algebra_kernels.h"

namespace {

constexpr int SAMPLES = 256;

int64_t prime_from(int64_t least) {
    for (int64_t number = lr_max(least, 2);; number++) {
        int64_t divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        if (divisor * divisor > number)
            return number;
    }
}

/* Points in the order of their hashes, and of their positions among equal ones. */
struct Copies {
    int32_t *hashes;
    int32_t *points;
    lr_sorting sorting;
    void *sorting_work;
    bool *repeats; // the point before, in that order
    bool *is_spare;

    Copies(lr_device *device, int64_t count, Carver &carver) {
        hashes = carver.take<int32_t>(count);
        points = carver.take<int32_t>(count);
        sorting = {count,
                   INT32_MAX,
                   hashes,
                   points,
                   carver.take<int32_t>(count),
                   carver.take<int32_t>(count)};
        sorting_work = carver.take<char>(device->integer->sort_bytes(device, &sorting));
        repeats = carver.take<bool>(count);
        is_spare = carver.take<bool>(count);
    }
};

/* Any center is valid. A sample's median ignores outliers, and lies where points are crowded. */
__global__ void find_center(lr_slab points, Sketch sketch) {
    __shared__ double sample[SAMPLES];
    int64_t column = blockIdx.x;
    double own = points.values[points.rows * threadIdx.x / SAMPLES * points.columns + column];
    sample[threadIdx.x] = own;
    __syncthreads();
    int rank = 0;
    for (int other = 0; other < SAMPLES; other++)
        rank += precedes(sample[other], other, own, threadIdx.x);
    if (rank == SAMPLES / 2)
        sketch.center[column] = own;
    if (global_thread() == 0)
        *sketch.widest = 0;
}

__device__ uint64_t scramble(uint64_t bits) {
    constexpr uint64_t ODD = 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * ODD;
    bits = (bits ^ bits >> 29) * ODD;
    return bits ^ bits >> 32;
}

__global__ void hash_points(lr_slab points, Sketch sketch, Copies copies) {
    int64_t point = global_thread() / WARP;
    if (point >= points.rows)
        return;
    uint64_t hash = 0;
    double widest = 0;
    for (int64_t column = threadIdx.x % WARP; column < points.columns; column += WARP) {
        double value = points.values[point * points.columns + column];
        hash += scramble(scramble(__double_as_longlong(value + 0.0)) + column);
        widest = fmax(widest, fabs(value - sketch.center[column]));
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        hash += __shfl_xor_sync(ALL_LANES, hash, distance);
        widest = fmax(widest, __shfl_xor_sync(ALL_LANES, widest, distance));
    }
    if (threadIdx.x % WARP > 0)
        return;
    copies.hashes[point] = static_cast<int32_t>(hash % INT32_MAX);
    copies.points[point] = static_cast<int32_t>(point);
    raise_fault(sketch.widest, lr_magnitude_mark(widest));
}

__global__ void find_repeats(lr_slab points, Copies copies) {
    const lr_sorting &sorted = copies.sorting;
    int64_t place = global_thread() / WARP;
    if (place >= points.rows)
        return;
    bool repeats = place > 0 && sorted.sorted_keys[place] == sorted.sorted_keys[place - 1];
    for (int64_t column = threadIdx.x % WARP; repeats && column < points.columns; column += WARP)
        repeats = points.values[sorted.sorted_items[place] * points.columns + column] ==
                  points.values[sorted.sorted_items[place - 1] * points.columns + column];
    repeats = __all_sync(ALL_LANES, repeats);
    if (threadIdx.x % WARP == 0)
        copies.repeats[place] = repeats;
}

__global__ void find_spares(Copies copies, int64_t k) {
    int64_t place = global_thread();
    if (place >= copies.sorting.count)
        return;
    int64_t earlier = 0;
    while (earlier <= k && copies.repeats[place - earlier])
        earlier++;
    copies.is_spare[copies.sorting.sorted_items[place]] = earlier > k;
}

__global__ void fill_slots(lr_slab points, Sketch sketch, Copies copies) {
    int64_t slot = global_thread() / WARP;
    if (slot >= sketch.halves.rows)
        return;
    int64_t point = slot < sketch.prime ? sketch.point_in(slot) : points.rows;
    bool counts = point < points.rows && !copies.is_spare[point];
    const double *values = counts ? points.values + point * points.columns : nullptr;
    double square = sketch_row(sketch, values, points.columns, sketch.halves, slot);
    if (threadIdx.x % WARP == 0)
        sketch.biases[slot] = counts ? static_cast<float>(-square / 2) : -INFINITY;
}

} // namespace

Sketch::Sketch(const lr_point_set &set, Carver &carver) {
    constexpr double GOLDEN_SHARE = 0.6180339887;
    prime = prime_from(set.points.rows);
    multiplier = static_cast<int64_t>(GOLDEN_SHARE * static_cast<double>(prime));
    center = carver.take<double>(set.points.columns);
    widest = carver.take<int64_t>(1);
    halves = HalfRows::take(carver, lr_round_up(prime, POINT_TILE), set.points.columns);
    biases = carver.take<float>(halves.rows);
}

int64_t sketch_bytes(lr_device *device, const lr_point_set *set) {
    Carver carver = {nullptr};
    Sketch sketch(*set, carver);
    Copies copies(device, set->points.rows, carver);
    return carver.bytes;
}

void make_sketch(lr_device *device, const lr_point_set *set) {
    const lr_slab &points = set->points;
    Carver carver = {set->summary};
    Sketch sketch(*set, carver);
    Copies copies(device, points.rows, carver);
    launch(device, find_center, {points.columns, SAMPLES}, points, sketch);
    launch(device, hash_points, grid_of_threads(points.rows * WARP), points, sketch, copies);
    device->integer->sort(device, &copies.sorting, copies.sorting_work);
    launch(device, find_repeats, grid_of_threads(points.rows * WARP), points, copies);
    launch(device, find_spares, grid_of_threads(points.rows), copies, set->k);
    launch(device, fill_slots, grid_of_threads(sketch.halves.rows * WARP), points, sketch, copies);
}
