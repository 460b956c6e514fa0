/* Neighbors by way of the sketch, in two scans that sort nothing.
 *
 * The first scan deals half of the slots into classes, and keeps each class's best score. The k-th
 * best of those belongs to k different points, and so bounds the k-th distance. The second scan
 * lists every slot that may lie within that bound, and float64 differences rank the list. A query
 * whose list overflows gets every distance instead. */
#include "knn_scan.cuh"

namespace {

constexpr int LEAST_POINTS = 2048;
constexpr int MOST_NEIGHBORS = 640;   // whose list fits a block's shared memory
constexpr int MOST_COLUMNS = 1 << 15; // beyond which the error bound says nothing
constexpr int SEGMENT_CLASSES = 8;

int64_t segments_for(int64_t k) {
    constexpr int CLASSES_PER_NEIGHBOR = 4;
    return lr_max(8, lr_divide_up(CLASSES_PER_NEIGHBOR * (k + 1), SEGMENT_CLASSES));
}

struct Screen {
    Carver carver;
    HalfRows queries;
    int64_t segments; // of the first scan: segment s has the tiles s, s + segments, ...
    int capacity;
    double *squares; // |x~|^2
    float *bests;
    float *thresholds;
    int32_t *counts;
    int32_t *slots;
    Leftovers leftovers;
    void *exact_work;

    Screen(lr_device *device, const lr_search &job) : carver{job.work} {
        int64_t rows = lr_round_up(job.queries.rows, QUERY_TILE);
        queries = HalfRows::take(carver, rows, job.queries.columns);
        segments = segments_for(job.set.k);
        capacity = static_cast<int>(lr_round_up(6 * (job.set.k + 1) + 160, WARP));
        squares = carver.take<double>(rows);
        bests = carver.take<float>(rows * segments * SEGMENT_CLASSES);
        thresholds = carver.take<float>(rows);
        counts = carver.take<int32_t>(rows);
        slots = carver.take<int32_t>(job.queries.rows * capacity);
        leftovers = {carver.take<int32_t>(1), carver.take<int32_t>(rows)};
        exact_work = carver.take<char>(exact_bytes(device, job));
    }
};

__global__ void sketch_queries(lr_slab queries, Sketch sketch, Screen screen) {
    int64_t row = global_thread() / WARP;
    const double *values = row < queries.rows ? queries.values + row * queries.columns : nullptr;
    double square = sketch_row(sketch, values, queries.columns, screen.queries, row);
    if (threadIdx.x % WARP == 0)
        screen.squares[row] = square;
    if (global_thread() == 0)
        *screen.leftovers.count = 0;
}

constexpr int SCANS_PER_UNIT = 3;

template <int HELD>
__global__ void __launch_bounds__(SCAN_THREADS, SCANS_PER_UNIT)
    find_bests(Sketch sketch, Screen screen) {
    int64_t groups = screen.queries.rows / QUERY_TILE;
    int64_t first_query = blockIdx.x % groups * QUERY_TILE;
    int64_t segment = blockIdx.x / groups;
    float2 bests[LANE_QUERIES];
#pragma unroll
    for (float2 &best : bests)
        best = {-INFINITY, -INFINITY};
    TileRange tiles = {segment, sketch.halves.rows / POINT_TILE / 2, screen.segments};
    scan_tiles<
        HELD>(sketch, screen.queries, first_query, tiles, [&](const Scores &scores, int64_t) {
#pragma unroll
        for (int i = 0; i < LANE_QUERIES; i++) {
#pragma unroll
            for (int j = 0; j < LANE_POINTS; j += 2)
                bests[i] = {fmaxf(bests[i].x, scores[i][j]), fmaxf(bests[i].y, scores[i][j + 1])};
        }
    });
#pragma unroll
    for (int i = 0; i < LANE_QUERIES; i++) {
        int64_t first =
            ((first_query + query_of_lane(i)) * screen.segments + segment) * SEGMENT_CLASSES;
        *reinterpret_cast<float2 *>(screen.bests + first + slot_of_lane(0)) = bests[i];
    }
}

/* Maps the bits of floats to integers of the same order, and back. */
__device__ int32_t in_order(int32_t bits) {
    return bits < 0 ? bits ^ INT32_MAX : bits;
}

/* By a warp's bisection. */
__device__ float nth_largest(const float *values, int count, int64_t n) {
    int64_t low = in_order(__float_as_int(-INFINITY));
    int64_t high = __float_as_int(INFINITY);
    while (low < high) {
        int32_t middle = static_cast<int32_t>((low + high + 1) >> 1);
        int reached = 0;
        for (int place = threadIdx.x % WARP; place - threadIdx.x % WARP < count; place += WARP)
            reached += __popc(__ballot_sync(
                ALL_LANES, place < count && in_order(__float_as_int(values[place])) >= middle));
        if (reached >= n)
            low = middle;
        else
            high = middle - 1;
    }
    return __int_as_float(in_order(static_cast<int32_t>(low)));
}

/* The least score that a neighbor can have, if k points reach `score`. In the sketch's units, let X
 * be |x~|, d the distance of x~ and y~, and D that of the points; note that |y~| <= X + d.
 *
 * Products of halves are exact, and each addition errs by at most 2^-22 of all the terms'
 * magnitudes, which allows for the tensor cores' truncation. With c = (columns + 4) 2^-22, the
 * computed X^2 - 2 s then lies within c (2 X |y~| + |y~|^2) <= c (5 X^2 + 3 d^2) of d^2.
 *
 * A coordinate is rounded by u = 2^-11 of itself, or by LEAST_HALF, so |D - d| <= u d + e, where
 * e = 2 u X + 2 LEAST_HALF sqrt(columns). A further 1% in u and e covers float64's own rounding,
 * and `blur` the distances that underflow would make equal. */
__device__ float least_score(const lr_search &job, double scale, double square, double score) {
    double columns = static_cast<double>(job.queries.columns);
    double c = (columns + 4) * 0x1p-22;
    double u = 1.01 * 0x1p-11;
    double e = 2 * u * sqrt(square) + 2.02 * LEAST_HALF * sqrt(columns);
    double blur = scale * (0x1p-500 * sqrt(columns) + 0x1p-1073 / job.unit);
    double kth_sketched = sqrt(fmax(0.0, square - 2 * score + 5 * c * square) / (1 - 3 * c));
    double kth = kth_sketched * (1 + u) + e + blur;
    double reach = (kth + e) / (1 - u);
    return __double2float_rd((square - reach * reach - c * (5 * square + 3 * reach * reach)) / 2);
}

/* A query without a finite threshold lists nothing, and counts as overflowing. */
__global__ void set_thresholds(const __grid_constant__ lr_search job, Sketch sketch,
                               Screen screen) {
    int64_t query = global_thread() / WARP;
    int classes = static_cast<int>(screen.segments * SEGMENT_CLASSES);
    float score = nth_largest(screen.bests + query * classes, classes, job.set.k + job.skips_self);
    if (threadIdx.x % WARP > 0)
        return;
    float threshold = least_score(job, sketch.scale(), screen.squares[query], score);
    bool lists =
        query < job.queries.rows && screen.squares[query] < INFINITY && isfinite(threshold);
    screen.thresholds[query] = lists ? threshold : NAN;
    screen.counts[query] = lists ? 0 : screen.capacity + 1;
}

/* `hits` has a bit for each of the lane's slots. False once the list overflows. */
__device__ bool list_slots(const Screen &screen, int64_t query, int64_t first_slot, unsigned hits) {
    int place = atomicAdd(&screen.counts[query], __popc(hits));
    if (place + __popc(hits) > screen.capacity)
        return false;
    for (; hits; hits &= hits - 1)
        screen.slots[query * screen.capacity + place++] =
            static_cast<int32_t>(first_slot + slot_of_lane(__ffs(hits) - 1));
    return true;
}

template <int HELD>
__global__ void __launch_bounds__(SCAN_THREADS, HELD == 2 ? 2 : SCANS_PER_UNIT)
    list_candidates(Sketch sketch, Screen screen, int64_t parts) {
    int64_t groups = screen.queries.rows / QUERY_TILE;
    int64_t first_query = blockIdx.x % groups * QUERY_TILE;
    int64_t part = blockIdx.x / groups;
    float thresholds[LANE_QUERIES];
#pragma unroll
    for (int i = 0; i < LANE_QUERIES; i++)
        thresholds[i] = screen.thresholds[first_query + query_of_lane(i)];
    int64_t count = sketch.halves.rows / POINT_TILE;
    TileRange tiles = {count * part / parts, count * (part + 1) / parts, 1};
    auto take = [&](const Scores &scores, int64_t first_slot) {
#pragma unroll
        for (int i = 0; i < LANE_QUERIES; i++) {
            float best = scores[i][0];
#pragma unroll
            for (int j = 1; j < LANE_POINTS; j++)
                best = fmaxf(best, scores[i][j]);
            if (!(best >= thresholds[i]))
                continue;
            unsigned hits = 0;
#pragma unroll
            for (int j = 0; j < LANE_POINTS; j++)
                hits |= (scores[i][j] >= thresholds[i]) << j;
            if (!list_slots(screen, first_query + query_of_lane(i), first_slot, hits))
                thresholds[i] = NAN;
        }
    };
    scan_tiles<HELD>(sketch, screen.queries, first_query, tiles, take);
}

__device__ double exact_square(const double *x, const double *y, int64_t columns) {
    double square = 0;
    if ((columns * sizeof(double) | reinterpret_cast<uintptr_t>(y)) % sizeof(double2) != 0) {
#pragma unroll 4
        for (int64_t column = 0; column < columns; column++)
            square = add_squared_difference(square, x[column], y[column]);
        return square;
    }
#pragma unroll 4
    for (int64_t column = 0; column < columns; column += 2) {
        double2 pair = *reinterpret_cast<const double2 *>(y + column);
        square = add_squared_difference(square, x[column], pair.x);
        square = add_squared_difference(square, x[column + 1], pair.y);
    }
    return square;
}

/* A warp for each query. A candidate's rank is the number of those that precede it, so the order in
 * which they were listed leaves no trace. */
__global__ void rank_candidates(const __grid_constant__ lr_search job, Sketch sketch,
                                Screen screen) {
    extern __shared__ double2 shared[];
    int64_t query = global_thread() / WARP;
    int lane = threadIdx.x % WARP;
    if (query >= job.queries.rows)
        return;
    int count = screen.counts[query];
    if (count > screen.capacity) {
        if (lane == 0)
            screen.leftovers.queries[atomicAdd(screen.leftovers.count, 1)] =
                static_cast<int32_t>(query);
        return;
    }
    double *distances =
        reinterpret_cast<double *>(shared) + threadIdx.x / WARP * screen.capacity * 3 / 2;
    int32_t *points = reinterpret_cast<int32_t *>(distances + screen.capacity);
    int64_t columns = job.queries.columns;
    for (int place = lane; place < count; place += WARP) {
        int64_t point = sketch.point_in(screen.slots[query * screen.capacity + place]);
        double square = exact_square(job.queries.values + query * columns,
                                     job.set.points.values + point * columns, columns);
        bool is_self = job.skips_self && point == job.queries.first_row + query;
        distances[place] = is_self ? INFINITY : lr_distance_of(square, job.is_cosine, job.unit);
        points[place] = is_self ? INT32_MAX : static_cast<int32_t>(point);
    }
    __syncwarp();
    for (int place = lane; place < count; place += WARP) {
        int rank = 0;
        for (int other = 0; other < count; other++)
            rank += precedes(distances[other], points[other], distances[place], points[place]);
        if (rank < job.set.k) {
            job.indices[query * job.set.k + rank] = points[place];
            job.distances[query * job.set.k + rank] = distances[place];
        }
    }
}

template <int HELD>
void scan_twice(lr_device *device, const lr_search &job, const Sketch &sketch,
                const Screen &screen) {
    constexpr int WAVES = 8;
    constexpr int LEAST_TILES = 16;
    int64_t groups = screen.queries.rows / QUERY_TILE;
    int64_t parts = lr_min(WAVES * SCANS_PER_UNIT * device->units / groups,
                           sketch.halves.rows / POINT_TILE / LEAST_TILES);
    parts = lr_max(1, parts);
    launch(device, find_bests<HELD>, {groups * screen.segments, SCAN_THREADS}, sketch, screen);
    launch(device, set_thresholds, grid_of_threads(screen.queries.rows * WARP), job, sketch,
           screen);
    launch(device, list_candidates<HELD>, {groups * parts, SCAN_THREADS}, sketch, screen, parts);
}

void rank_lists(lr_device *device, const lr_search &job, const Sketch &sketch,
                const Screen &screen) {
    constexpr int SHARED_BYTES = 48 << 10;
    int list_bytes = screen.capacity * static_cast<int>(sizeof(double) + sizeof(int32_t));
    int warps = static_cast<int>(lr_min(4, SHARED_BYTES / list_bytes));
    launch(device, rank_candidates,
           {lr_divide_up(job.queries.rows, warps), warps * WARP, warps * list_bytes}, job, sketch,
           screen);
}

const char *screening(lr_device *, const lr_point_set *set) {
    /* The first scan needs a tile for each segment. */
    int64_t least = lr_max(LEAST_POINTS, 2 * POINT_TILE * segments_for(set->k));
    bool repays = set->points.rows >= least && set->k <= MOST_NEIGHBORS &&
                  set->points.columns <= MOST_COLUMNS;
    return repays ? "float16" : nullptr;
}

int64_t search_bytes(lr_device *device, const lr_search *job) {
    return job->set.screens ? Screen(device, *job).carver.bytes : exact_bytes(device, *job);
}

void search(lr_device *device, const lr_search *job) {
    if (!job->set.screens) {
        search_exactly(device, *job, {}, job->work);
        return;
    }
    Carver carver = {job->set.summary};
    Sketch sketch(job->set, carver);
    Screen screen(device, *job);
    launch(device, sketch_queries, grid_of_threads(screen.queries.rows * WARP), job->queries,
           sketch, screen);
    if (screen.queries.bands == 1)
        scan_twice<1>(device, *job, sketch, screen);
    else if (screen.queries.bands == 2)
        scan_twice<2>(device, *job, sketch, screen);
    else
        scan_twice<0>(device, *job, sketch, screen);
    rank_lists(device, *job, sketch, screen);
    search_exactly(device, *job, screen.leftovers, screen.exact_work);
}

const lr_knn_kernels KERNELS = {screening, sketch_bytes, make_sketch, search_bytes, search};

} // namespace

void install_knn_kernels(lr_device *device) {
    device->knn = &KERNELS;
}
