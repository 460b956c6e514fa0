/* Neighbors from every float64 distance. A block takes a group of queries through tiles of the
 * points, and each warp keeps its own queries' lists. Where groups are few, the points are cut into
 * segments, whose lists a second kernel merges. */
#include "knn.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int WARP_QUERIES = 4;
constexpr int LANE_POINTS = 4;
constexpr int GROUP = THREADS / WARP * WARP_QUERIES;
constexpr int TILE = WARP * LANE_POINTS;
constexpr int DEPTH = 16;

/* The k best so far, in order. It holds squares until the search ends. */
struct List {
    int32_t *points;
    double *squares;

    __device__ void clear(int64_t k) const {
        for (int64_t place = threadIdx.x % WARP; place < k; place += WARP) {
            points[place] = INT32_MAX;
            squares[place] = INFINITY;
        }
        __syncwarp();
    }
};

/* A warp moves the entries that the point precedes, from the last on. */
__device__ __noinline__ void insert(const lr_search &job, List list, double square, int32_t point) {
    double distance = lr_distance_of(square, job.is_cosine, job.unit);
    int lane = threadIdx.x % WARP;
    for (int64_t end = job.set.k; end > 0; end -= WARP) {
        int64_t place = end - WARP + lane;
        double held_square = place >= 0 ? list.squares[place] : 0;
        int32_t held = place >= 0 ? list.points[place] : 0;
        bool moves =
            place >= 0 &&
            precedes(distance, point, lr_distance_of(held_square, job.is_cosine, job.unit), held);
        int moving = __popc(__ballot_sync(ALL_LANES, moves));
        if (moves && place + 1 < job.set.k) {
            list.squares[place + 1] = held_square;
            list.points[place + 1] = held;
        }
        if (moving == WARP && end > WARP)
            continue;
        if (lane == 0 && end - moving < job.set.k) {
            list.squares[end - moving] = square;
            list.points[end - moving] = point;
        }
        break;
    }
    __syncwarp();
}

/* Each lane offers a point later than all that the list has at the same distance, so only a smaller
 * square than the last one's can enter. Returns the last one's square. */
__device__ double offer(const lr_search &job, List list, double last, double square,
                        int32_t point) {
    unsigned left = __ballot_sync(ALL_LANES, square < last);
    while (left) {
        int owner = __ffs(left) - 1;
        insert(job, list, __shfl_sync(ALL_LANES, square, owner),
               __shfl_sync(ALL_LANES, point, owner));
        last = list.squares[job.set.k - 1];
        left &= (left - 1) & __ballot_sync(ALL_LANES, square < last);
    }
    return last;
}

/* How the queries and points are shared out. Only the GPU knows how many queries there are. */
struct Split {
    Leftovers leftovers;
    int64_t blocks;
    int64_t most_lists; // beyond the first segment's, which lie in the output
    List spare;

    __device__ int64_t queries(const lr_search &job) const {
        return leftovers.count ? *leftovers.count : job.queries.rows;
    }
    __device__ int64_t query(int64_t turn) const {
        return leftovers.count ? leftovers.queries[turn] : turn;
    }
    __device__ int64_t segments(const lr_search &job) const {
        constexpr int POINTS_PER_NEIGHBOR = 32;
        int64_t count = lr_max(1, queries(job));
        int64_t most = job.set.points.rows / lr_max(2 * TILE, POINTS_PER_NEIGHBOR * job.set.k);
        most = lr_min(most, 1 + most_lists / count);
        return lr_max(1, lr_min(most, blocks / lr_divide_up(count, GROUP)));
    }
    __device__ List list(const lr_search &job, int64_t turn, int64_t segment) const {
        int64_t first =
            (segment == 0 ? query(turn) : (segment - 1) * queries(job) + turn) * job.set.k;
        return segment == 0 ? List{job.indices + first, job.distances + first}
                            : List{spare.points + first, spare.squares + first};
    }
};

struct Tile {
    double points[DEPTH][TILE + 1];
    double queries[GROUP][DEPTH];
    int32_t rows[GROUP]; // of the queries; the last is repeated to fill the group
};

using Squares = double[WARP_QUERIES][LANE_POINTS];

__device__ void load_tile(const lr_search &job, int64_t first_point, int64_t first_column,
                          Tile &tile) {
    const lr_slab &points = job.set.points;
    int depth = threadIdx.x % DEPTH;
    int64_t column = lr_min(first_column + depth, points.columns - 1);
#pragma unroll
    for (int turn = 0; turn < TILE * DEPTH / THREADS; turn++) {
        int place = turn * (THREADS / DEPTH) + threadIdx.x / DEPTH;
        int64_t point = lr_min(first_point + place, points.rows - 1);
        tile.points[depth][place] = points.values[point * points.columns + column];
    }
    for (int place = threadIdx.x / DEPTH; place < GROUP; place += THREADS / DEPTH)
        tile.queries[place][depth] = job.queries.values[tile.rows[place] * points.columns + column];
}

__device__ void measure_dense(const lr_search &job, int64_t first_point, Tile &tile,
                              Squares &squares) {
    int64_t columns = job.set.points.columns;
    int first_query = threadIdx.x / WARP * WARP_QUERIES;
    for (int64_t first_column = 0; first_column < columns; first_column += DEPTH) {
        __syncthreads();
        load_tile(job, first_point, first_column, tile);
        __syncthreads();
        int end = static_cast<int>(lr_min(DEPTH, columns - first_column));
#pragma unroll 2
        for (int depth = 0; depth < end; depth++) {
#pragma unroll
            for (int i = 0; i < WARP_QUERIES; i++) {
#pragma unroll
                for (int j = 0; j < LANE_POINTS; j++)
                    squares[i][j] =
                        add_squared_difference(squares[i][j], tile.queries[first_query + i][depth],
                                               tile.points[depth][j * WARP + threadIdx.x % WARP]);
            }
        }
    }
}

/* Merges two sorted rows. A repeated index holds a zero, which adds nothing. */
__device__ __noinline__ double sparse_square(const lr_slab &queries, int64_t query,
                                             const lr_slab &points, int64_t point) {
    int64_t left = queries.starts[query];
    int64_t right = points.starts[point];
    int64_t left_end = queries.starts[query + 1];
    int64_t right_end = points.starts[point + 1];
    double square = 0;
    while (left < left_end || right < right_end) {
        int32_t left_column = left < left_end ? queries.indices[left] : INT32_MAX;
        int32_t right_column = right < right_end ? points.indices[right] : INT32_MAX;
        double x = left_column <= right_column ? queries.values[left++] : 0;
        double y = right_column <= left_column ? points.values[right++] : 0;
        square = add_squared_difference(square, x, y);
    }
    return square;
}

__device__ void measure_sparse(const lr_search &job, int64_t first_point, const Tile &tile,
                               Squares &squares) {
    const lr_slab &points = job.set.points;
#pragma unroll
    for (int j = 0; j < LANE_POINTS; j++) {
        int64_t point = lr_min(first_point + j * WARP + threadIdx.x % WARP, points.rows - 1);
#pragma unroll
        for (int i = 0; i < WARP_QUERIES; i++)
            squares[i][j] = sparse_square(
                job.queries, tile.rows[threadIdx.x / WARP * WARP_QUERIES + i], points, point);
    }
}

__device__ void search_segment(const lr_search &job, const Split &split, int64_t group,
                               int64_t segment, int64_t segments, Tile &tile) {
    int own = threadIdx.x / WARP * WARP_QUERIES;
    List lists[WARP_QUERIES];
    double lasts[WARP_QUERIES];
#pragma unroll
    for (int i = 0; i < WARP_QUERIES; i++) {
        bool exists = group * GROUP + own + i < split.queries(job);
        lasts[i] = exists ? INFINITY : -1;
        if (exists) {
            lists[i] = split.list(job, group * GROUP + own + i, segment);
            lists[i].clear(job.set.k);
        }
    }
    int64_t end = job.set.points.rows * (segment + 1) / segments;
    for (int64_t first = job.set.points.rows * segment / segments; first < end; first += TILE) {
        Squares squares = {};
        if (job.set.points.starts)
            measure_sparse(job, first, tile, squares);
        else
            measure_dense(job, first, tile, squares);
#pragma unroll
        for (int i = 0; i < WARP_QUERIES; i++) {
            int64_t self = job.skips_self ? job.queries.first_row + tile.rows[own + i] : -1;
#pragma unroll
            for (int j = 0; j < LANE_POINTS; j++) {
                int64_t point = first + j * WARP + threadIdx.x % WARP;
                double square = point < end && point != self ? squares[i][j] : INFINITY;
                lasts[i] = offer(job, lists[i], lasts[i], square, static_cast<int32_t>(point));
            }
        }
    }
}

constexpr int BLOCKS_PER_UNIT = 2;

__global__ void __launch_bounds__(THREADS, BLOCKS_PER_UNIT)
    search_segments(const __grid_constant__ lr_search job, Split split) {
    __shared__ Tile tile;
    int64_t queries = split.queries(job);
    int64_t segments = split.segments(job);
    int64_t groups = lr_divide_up(queries, GROUP);
    for (int64_t task = blockIdx.x; task < groups * segments; task += gridDim.x) {
        int64_t group = task % groups;
        __syncthreads();
        if (threadIdx.x < GROUP)
            tile.rows[threadIdx.x] =
                static_cast<int32_t>(split.query(lr_min(group * GROUP + threadIdx.x, queries - 1)));
        __syncthreads();
        search_segment(job, split, group, task / groups, segments, tile);
    }
}

/* Merges each query's lists in the order of the segments, and turns squares into distances. */
__global__ void merge_segments(const __grid_constant__ lr_search job, Split split) {
    int64_t k = job.set.k;
    int64_t segments = split.segments(job);
    int lane = threadIdx.x % WARP;
    if (split.leftovers.count && global_thread() == 0)
        *job.unscreened += *split.leftovers.count;
    for (int64_t turn = global_thread() / WARP; turn < split.queries(job);
         turn += gridDim.x * blockDim.x / WARP) {
        List list = split.list(job, turn, 0);
        double last = list.squares[k - 1];
        for (int64_t segment = 1; segment < segments; segment++) {
            List other = split.list(job, turn, segment);
            for (int64_t place = lane; place - lane < k; place += WARP)
                last = offer(job, list, last, place < k ? other.squares[place] : INFINITY,
                             place < k ? other.points[place] : 0);
        }
        __syncwarp();
        for (int64_t place = lane; place < k; place += WARP)
            list.squares[place] = lr_distance_of(list.squares[place], job.is_cosine, job.unit);
    }
}

Split split_for(const lr_device *device, const lr_search &job, Leftovers leftovers,
                Carver &carver) {
    constexpr int64_t MOST_SPARE_ENTRIES = 1 << 20;
    int64_t blocks = BLOCKS_PER_UNIT * device->units;
    int64_t lists =
        lr_min(blocks * lr_min(GROUP, job.queries.rows), MOST_SPARE_ENTRIES / job.set.k);
    return {leftovers,
            blocks,
            lists,
            {carver.take<int32_t>(lists * job.set.k), carver.take<double>(lists * job.set.k)}};
}

} // namespace

int64_t exact_bytes(lr_device *device, const lr_search &job) {
    Carver carver = {nullptr};
    split_for(device, job, {}, carver);
    return carver.bytes;
}

void search_exactly(lr_device *device, const lr_search &job, Leftovers leftovers, void *work) {
    Carver carver = {work};
    Split split = split_for(device, job, leftovers, carver);
    launch(device, search_segments, {split.blocks, THREADS}, job, split);
    launch(device, merge_segments, {split.blocks, THREADS}, job, split);
}
