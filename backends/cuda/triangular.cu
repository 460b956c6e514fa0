/* A triangular solve in one launch. A block takes a chunk of consecutive rows, and its warps take
 * slices of them by level. Most matrices tie a row to rows nearby, so most unknowns pass through
 * shared memory, several times faster than those that pass between blocks. */
#include "patience.cuh"
#include "unknowns.cuh"

namespace {

constexpr int HELD = 4;        // terms that a lane has in registers while it waits
constexpr int LONG_SHARE = 32; // of a row for one lane, beyond which the whole warp takes it

template <class T>
constexpr int MOST_THREADS = sizeof(T) > sizeof(double) ? 512 : 1024;

struct Schedule {
    int chunk_rows;
    int slices_ahead; // of those that have ended; later ones leave the memory system in peace
    int nap;
};

/* One column of one chunk. */
template <class T>
struct Chunk {
    int32_t first;
    int32_t count;
    int32_t column;
    T *own; // its unknowns, in shared memory
    T *solved;

    __device__ const T *place_of(int32_t row) const {
        return static_cast<unsigned>(row - first) < count ? own + (row - first) : solved + row;
    }
    __device__ T *entry_of(const lr_strided &block, int64_t row) const {
        int64_t line = block.rows ? block.rows[row] : row;
        return static_cast<T *>(block.values) + line * block.row_stride +
               column * block.column_stride;
    }
};

/* A division as two products, prepared before the wait. The second is by a power of two, and keeps
 * the reciprocal of an extreme divisor in range. */
template <class T>
struct Divisor {
    T inverse;
    Real<T> scale = 1;

    __device__ explicit Divisor(T value) {
        using R = Real<T>;
        constexpr R FAR = sizeof(R) == sizeof(double) ? 0x1p500 : 0x1p60;
        R size = fabs(real_part(value));
        if constexpr (IS_COMPLEX<T>)
            size = fmax(size, fabs(value.im));
        if (size > FAR || size < 1 / FAR)
            scale = ldexp(R{1}, -max(ilogb(size), sizeof(R) == sizeof(double) ? -1022 : -126));
        inverse = reciprocal(value * scale);
    }
    __device__ T divide(T value) const {
        return value * scale * inverse;
    }
};

/* A row, or with a negative number none. */
struct RowPlace {
    int32_t place;
    int32_t row;
    int64_t first;
    int32_t length;
};

template <class T>
__device__ RowPlace row_in_turn(const lr_sweep &sweep, const Chunk<T> &chunk, int turn) {
    if (turn >= chunk.count)
        return {0, -1, 0, 0};
    int32_t place = chunk.first + (sweep.triangle.is_lower ? turn : chunk.count - 1 - turn);
    int64_t first = sweep.terms.starts[place];
    return {place, sweep.rows ? sweep.rows[place] : place, first,
            static_cast<int32_t>(sweep.terms.starts[place + 1] - first)};
}

/* One lane's share of a row: every LANES-th term, a few at a time and in order. */
template <class T, int LANES>
struct LaneTerms {
    int64_t next;
    int32_t left;
    T sum = T();
    T factors[HELD];
    T unknowns[HELD];
    const T *places[HELD];

    __device__ void fetch(const lr_csr &terms, const Chunk<T> &chunk) {
#pragma unroll
        for (int held = 0; held < HELD; held++) {
            bool exists = held * LANES < left;
            int64_t term = next + held * LANES;
            places[held] = chunk.place_of(exists ? terms.indices[term] : 0);
            factors[held] = exists ? static_cast<const T *>(terms.values)[term] : T();
            unknowns[held] = exists ? pending_value<T>() : T();
        }
        next += HELD * LANES;
        left -= HELD * LANES;
    }
    __device__ void poll_all() {
#pragma unroll
        for (int held = 0; held < HELD; held++)
            if (is_pending(unknowns[held]))
                unknowns[held] = poll(places[held]);
    }
    __device__ bool has_all() const {
        bool waits = false;
#pragma unroll
        for (int held = 0; held < HELD; held++)
            waits |= is_pending(unknowns[held]);
        return !waits;
    }
    __device__ T total() const {
        T early = multiply_add(factors[1], unknowns[1], multiply_add(factors[0], unknowns[0], sum));
        return early + multiply_add(factors[3], unknowns[3], factors[2] * unknowns[2]);
    }
};

/* The warp loops as one and no lane blocks, since its rows may need each other. */
template <class T, int LANES, class Await>
__device__ void solve_rows(const lr_sweep &sweep, const lr_substitution &job, const Chunk<T> &chunk,
                           RowPlace at, Patience &patience, Await await_turn) {
    int lane = threadIdx.x % LANES;
    unsigned team = ALL_LANES >> (WARP - LANES) << (threadIdx.x % WARP - lane);
    bool is_open = at.row >= 0;
    LaneTerms<T, LANES> terms = {at.first + lane, at.length - lane};
    T given = is_open ? *chunk.entry_of(job.b, at.row) : T();
    T diagonal = sweep.diagonal ? static_cast<const T *>(sweep.diagonal)[at.place] : convert<T>(1.0F);
    terms.fetch(sweep.terms, chunk);
    terms.poll_all();
    Divisor<T> divisor(diagonal);
    given = job.conjugates ? conjugate(given) : given; // conj(T) x = b is T conj(x) = conj(b)
    await_turn();
    do {
        terms.poll_all();
        bool is_ready = terms.has_all();
        if (is_ready && terms.left > 0) {
            terms.sum = terms.total();
            terms.fetch(sweep.terms, chunk);
            is_ready = false;
        }
        if constexpr (LANES > 1)
            is_ready = (__ballot_sync(ALL_LANES, is_ready) & team) == team;
        bool closes = is_open && is_ready;
        if (LANES > 1 && !__any_sync(ALL_LANES, closes))
            continue;
        T unknown = unreserved(divisor.divide(given - group_sum<LANES>(terms.total())));
        if (closes && lane == 0) {
            announce(chunk.own + (at.row - chunk.first), unknown);
            announce(chunk.solved + at.row, unknown);
        }
        is_open &= !closes;
    } while (__any_sync(ALL_LANES, is_open) && !patience.runs_out());
}

template <class T, int LANES>
__device__ void solve_slices(const lr_sweep &sweep, const lr_substitution &job,
                             const Chunk<T> &chunk, Schedule schedule, Patience patience,
                             int *ended_slices) {
    constexpr int ROWS = WARP / LANES;
    int warps = blockDim.x / WARP;
    int team = threadIdx.x % WARP / LANES;
    int slice = threadIdx.x / WARP;
    RowPlace next = row_in_turn(sweep, chunk, slice * ROWS + team);
    for (; slice * ROWS < chunk.count; slice += warps) {
        RowPlace at = next;
        next = row_in_turn(sweep, chunk, (slice + warps) * ROWS + team);
        auto await_turn = [&] {
            while (__any_sync(ALL_LANES, slice >= poll(ended_slices) + schedule.slices_ahead) &&
                   !patience.runs_out())
                if (schedule.nap)
                    __nanosleep(schedule.nap);
        };
        if (LANES < WARP && __any_sync(ALL_LANES, at.length > LONG_SHARE * LANES)) {
            for (int turn = slice * ROWS; turn < (slice + 1) * ROWS; turn++)
                solve_rows<T, WARP>(sweep, job, chunk, row_in_turn(sweep, chunk, turn), patience,
                                    await_turn);
        } else {
            solve_rows<T, LANES>(sweep, job, chunk, at, patience, await_turn);
        }
        if (threadIdx.x % WARP == 0)
            atomicAdd(ended_slices, 1);
    }
}

/* The ticket counter follows the unknowns, and like them starts with all bits set. */
template <class T, int LANES>
__global__ void __launch_bounds__(MOST_THREADS<T>)
    solve_chunk(const __grid_constant__ lr_sweep sweep, const __grid_constant__ lr_substitution job,
                Schedule schedule, Patience patience) {
    extern __shared__ double2 shared[];
    __shared__ int ended_slices;
    if (job.halt && *job.halt)
        return;
    T *own = reinterpret_cast<T *>(shared);
    T *solved = static_cast<T *>(job.solved);
    int64_t size = sweep.terms.rows;
    for (int row = threadIdx.x; row < schedule.chunk_rows; row += blockDim.x)
        own[row] = pending_value<T>();
    if (threadIdx.x == 0)
        ended_slices = 0;
    int ticket = static_cast<int>(take_ticket(solved + size * job.width, ~0U));
    int turn = ticket / job.width;
    int index = sweep.triangle.is_lower ? turn : gridDim.x / job.width - 1 - turn;
    int32_t first = index * schedule.chunk_rows;
    int32_t column = ticket % job.width;
    Chunk<T> chunk = {first, static_cast<int32_t>(lr_min(schedule.chunk_rows, size - first)),
                      column, own, solved + size * column};
    solve_slices<T, LANES>(sweep, job, chunk, schedule, patience, &ended_slices);
    if (!job.x.values)
        return;
    __syncthreads();
    for (int row = threadIdx.x; row < chunk.count; row += blockDim.x)
        *chunk.entry_of(job.x, first + row) = job.conjugates ? conjugate(own[row]) : own[row];
}

/* A chunk for each multiprocessor, in as few rounds as shared memory allows. */
template <class T>
int32_t chunk_rows(lr_device *device, int32_t size) {
    constexpr int64_t MOST_BYTES = 128 << 10; // the rest of it serves as cache
    int64_t FEWEST_ROWS = KNOB("FEWEST", 512);
    int64_t bytes = lr_min(MOST_BYTES, static_cast<Gpu *>(device->state)->shared_bytes - 1024);
    int64_t rounds = lr_max(1, lr_divide_up(size, device->units * (bytes / int64_t{sizeof(T)})));
    return static_cast<int32_t>(lr_max(FEWEST_ROWS, lr_divide_up(size, device->units * rounds * KNOB("SPLIT", 1))));
}

/* Rows of one color need none of each other, so they stream through in small chunks. */
template <class T>
void solve(lr_device *device, const lr_sweep *sweep, const lr_substitution *job) {
    int64_t size = sweep->terms.rows;
    {
        CurrentGpu gpu(device);
        size_t bytes = sizeof(T) * (size * job->width + 1);
        gpu->check(cudaMemsetAsync(job->solved, 0xff, bytes, gpu->stream));
    }
    int64_t average = lr_average_length(&sweep->terms);
    int chosen = lanes_for(lr_min(sweep->terms.longest, average * KNOB("OVER", 100) / 100), HELD);
    int threads = sweep->rows ? lr_min(MOST_THREADS<T>, KNOB("THREADS", 1024)) : KNOB("CTHREADS", 256);
    Schedule schedule = {sweep->chunk_rows, KNOB("AHEAD", 8), KNOB("NAP", 0)};
    if (!sweep->rows)
        schedule = {KNOB("CTURNS", 2) * threads / chosen, threads, 0};
    Grid grid = {lr_divide_up(size, schedule.chunk_rows) * job->width, threads,
                 schedule.chunk_rows * static_cast<int>(sizeof(T))};
    Patience patience = patience_for(device, size + sweep->terms.entries);
    with_lanes(chosen, [&](auto lanes) {
        launch(device, solve_chunk<T, lanes()>, grid, *sweep, *job, schedule, patience);
    });
}

template <class T>
const lr_triangular_kernels KERNELS = {chunk_rows<T>, rank_rows, solve<T>};

} // namespace

void install_triangular_kernels(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->triangular[scalar] = &KERNELS<decltype(zero)>;
    });
}
