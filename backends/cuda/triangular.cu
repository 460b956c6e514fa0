/* A triangular solve in one launch. A block takes a chunk of consecutive rows, and its warps take
 * slices of them by level. Most matrices tie a row to rows nearby, so most unknowns pass through
 * shared memory, several times faster than those that pass between blocks. */
#include <algorithm>

#include "patience.cuh"
#include "unknowns.cuh"

namespace {

constexpr int LONG_SHARE = 32; // of a row for one lane, beyond which the whole warp takes it

constexpr int HELD = 4; // terms that a lane has in registers while it waits

template <class T>
constexpr int MOST_THREADS = sizeof(T) > sizeof(double) ? 512 : 1024;

/* One column of one chunk. Its places count from `first` in shared memory. */
template <class T>
struct Chunk {
    int32_t first;
    int32_t count;
    int32_t column;
    T *own;   // its unknowns
    T *given; // its part of b, if rows and places differ
    T *solved;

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

/* A place within the chunk, or with a negative one none, and its terms. */
struct Place {
    int32_t own;
    int64_t first;
    int64_t end;
};

template <class T>
__device__ Place place_in_turn(const lr_sweep &sweep, const Chunk<T> &chunk, int turn) {
    if (turn >= chunk.count)
        return {-1, 0, 0};
    int32_t own = sweep.triangle.is_lower ? turn : chunk.count - 1 - turn;
    const int64_t *starts = sweep.terms.starts + chunk.first + own;
    return {own, starts[0], starts[1]};
}

/* One lane's share of a row: every LANES-th term, HELD at a time and in order. */
template <class T, int LANES>
struct LaneTerms {
    int64_t next;
    int32_t left;
    T sum = T();
    T factors[HELD]; // negated
    T unknowns[HELD];
    int32_t needs[HELD]; // places, from the chunk's first

    __device__ bool is_near(const Chunk<T> &chunk, int held) const {
        return static_cast<unsigned>(needs[held]) < chunk.count;
    }
    __device__ void fetch(const lr_csr &terms, const Chunk<T> &chunk) {
#pragma unroll
        for (int held = 0; held < HELD; held++) {
            bool exists = held * LANES < left;
            int64_t term = next + held * LANES;
            needs[held] = exists ? terms.indices[term] - chunk.first : -1;
            factors[held] = exists ? -static_cast<const T *>(terms.values)[term] : T();
            unknowns[held] = exists ? pending_value<T>() : T();
        }
        next += HELD * LANES;
        left -= HELD * LANES;
    }
    __device__ void poll_far(const Chunk<T> &chunk) {
#pragma unroll
        for (int held = 0; held < HELD; held++)
            if (!is_near(chunk, held) && is_pending(unknowns[held]))
                unknowns[held] = poll(chunk.solved + needs[held]);
    }
    __device__ void poll_near(const Chunk<T> &chunk) {
#pragma unroll
        for (int held = 0; held < HELD; held++)
            if (is_near(chunk, held))
                unknowns[held] = poll(chunk.own + needs[held]);
    }
    __device__ bool looks_far(const Chunk<T> &chunk) const {
        bool looks = left > 0;
#pragma unroll
        for (int held = 0; held < HELD; held++)
            looks |= !is_near(chunk, held) && is_pending(unknowns[held]);
        return looks;
    }
    __device__ bool has_all() const {
        bool waits = false;
#pragma unroll
        for (int held = 0; held < HELD; held++)
            waits |= is_pending(unknowns[held]);
        return !waits;
    }
    /* Two sums halve the chain of additions. */
    __device__ T total() const {
        T sums[2] = {multiply_add(factors[0], unknowns[0], sum), factors[1] * unknowns[1]};
#pragma unroll
        for (int held = 2; held < HELD; held++)
            sums[held % 2] = multiply_add(factors[held], unknowns[held], sums[held % 2]);
        return sums[0] + sums[1];
    }
};

/* A team's row. The warp works as one and no lane blocks, since its rows may need each other. */
template <class T, int LANES>
struct OpenRow {
    LaneTerms<T, LANES> terms; // their sum starts as b
    Divisor<T> divisor;
    int32_t own;
    bool is_open;

    /* Announces the unknown if every lane of the team is ready. */
    __device__ void try_to_close(const Chunk<T> &chunk, bool is_ready) {
        int lane = threadIdx.x % LANES;
        if constexpr (LANES > 1) {
            unsigned team = ALL_LANES >> (WARP - LANES) << (threadIdx.x % WARP - lane);
            is_ready = (__ballot_sync(ALL_LANES, !is_ready) & team) == 0;
            if (!__any_sync(ALL_LANES, is_open && is_ready))
                return;
        }
        T unknown = unreserved(divisor.divide(group_sum<LANES>(terms.total())));
        if (is_open && is_ready && lane == 0) {
            announce(chunk.own + own, unknown);
            announce(chunk.solved + own, unknown);
        }
        is_open &= !is_ready;
    }
    __device__ void await_far(const lr_sweep &sweep, const Chunk<T> &chunk, Patience &patience) {
        while (__any_sync(ALL_LANES, terms.looks_far(chunk)) && !patience.runs_out()) {
            terms.poll_far(chunk);
            if (__any_sync(ALL_LANES, terms.looks_far(chunk)) == 0)
                return;
            terms.poll_near(chunk);
            bool has_all = terms.has_all();
            try_to_close(chunk, has_all && terms.left <= 0);
            if (has_all && terms.left > 0) {
                terms.sum = terms.total();
                terms.fetch(sweep.terms, chunk);
            }
        }
    }
    /* This loop is the critical path of a long chain, so it counts its polls only now and then. */
    __device__ void await_near(const Chunk<T> &chunk, Patience &patience) {
        constexpr int POLLS_AT_ONCE = 4;
        do {
#pragma unroll
            for (int turn = 0; turn < POLLS_AT_ONCE; turn++) {
                terms.poll_near(chunk);
                try_to_close(chunk, terms.has_all());
                if (!__any_sync(ALL_LANES, is_open))
                    return;
            }
        } while (!patience.runs_out());
    }
};

/* conj(T) x = b is T conj(x) = conj(b). */
template <class T>
__device__ T conjugate_for(const lr_substitution &job, T value) {
    return job.conjugates ? conjugate(value) : value;
}

template <class T, int LANES>
__device__ void solve_rows(const lr_sweep &sweep, const lr_substitution &job, const Chunk<T> &chunk,
                           Place at, Patience &patience) {
    int lane = threadIdx.x % LANES;
    int32_t own = max(at.own, 0);
    LaneTerms<T, LANES> terms = {at.first + lane, static_cast<int>(at.end - at.first) - lane};
    T given = sweep.places ? chunk.given[own] : *chunk.entry_of(job.b, chunk.first + own);
    const T *diagonal = static_cast<const T *>(sweep.diagonal);
    T divisor = diagonal ? diagonal[chunk.first + own] : convert<T>(1.0F);
    terms.fetch(sweep.terms, chunk);
    terms.poll_far(chunk);
    terms.sum = lane == 0 ? conjugate_for(job, given) : T();
    OpenRow<T, LANES> row = {terms, Divisor<T>(divisor), own, at.own >= 0};
    row.await_far(sweep, chunk, patience);
    row.await_near(chunk, patience);
}

template <class T, int LANES>
__device__ void solve_slices(const lr_sweep &sweep, const lr_substitution &job,
                             const Chunk<T> &chunk, Patience patience) {
    constexpr int ROWS = WARP / LANES;
    int step = blockDim.x / LANES;
    int team = threadIdx.x % WARP / LANES;
    int first = threadIdx.x / WARP * ROWS;
    Place next = place_in_turn(sweep, chunk, first + team);
    for (; first < chunk.count; first += step) {
        Place at = next;
        next = place_in_turn(sweep, chunk, first + step + team);
        if (LANES < WARP && __any_sync(ALL_LANES, at.end - at.first > LONG_SHARE * LANES)) {
            for (int turn = first; turn < first + ROWS; turn++)
                solve_rows<T, WARP>(sweep, job, chunk, place_in_turn(sweep, chunk, turn), patience);
        } else {
            solve_rows<T, LANES>(sweep, job, chunk, at, patience);
        }
    }
}

/* Tickets go through the columns of a chunk, and then to the next. Their counter follows the
 * unknowns, and like them starts with all bits set. */
template <class T>
__device__ Chunk<T> take_chunk(const lr_sweep &sweep, const lr_substitution &job, int chunk_rows) {
    extern __shared__ double2 shared[];
    T *own = reinterpret_cast<T *>(shared);
    T *solved = static_cast<T *>(job.solved);
    int64_t size = sweep.terms.rows;
    for (int place = threadIdx.x; place < chunk_rows; place += blockDim.x)
        own[place] = pending_value<T>();
    int ticket = static_cast<int>(take_ticket(solved + size * job.width, ~0U));
    int turn = ticket / job.width;
    int32_t first =
        (sweep.triangle.is_lower ? turn : gridDim.x / job.width - 1 - turn) * chunk_rows;
    int32_t column = ticket % job.width;
    return {first,
            static_cast<int32_t>(lr_min(chunk_rows, size - first)),
            column,
            own,
            own + chunk_rows,
            solved + size * column + first};
}

/* b and x pass through shared memory, so that they are read and written in their own order. */
template <class T, int LANES>
__global__ void __launch_bounds__(MOST_THREADS<T>)
    solve_chunk(const __grid_constant__ lr_sweep sweep, const __grid_constant__ lr_substitution job,
                int chunk_rows, Patience patience) {
    if (job.halt && *job.halt)
        return;
    Chunk<T> chunk = take_chunk<T>(sweep, job, chunk_rows);
    int32_t end = chunk.first + chunk.count;
    if (sweep.places) {
#pragma unroll 4
        for (int64_t row = chunk.first + threadIdx.x; row < end; row += blockDim.x)
            chunk.given[sweep.places[row] - chunk.first] = *chunk.entry_of(job.b, row);
        __syncthreads();
    }
    solve_slices<T, LANES>(sweep, job, chunk, patience);
    if (!job.x.values)
        return;
    __syncthreads();
#pragma unroll 4
    for (int64_t row = chunk.first + threadIdx.x; row < end; row += blockDim.x) {
        int64_t place = sweep.places ? sweep.places[row] : row;
        *chunk.entry_of(job.x, row) = conjugate_for(job, chunk.own[place - chunk.first]);
    }
}

/* Where levels are this wide, the rows of a chunk hardly need each other. */
bool is_wide(const lr_device *device, int32_t size, int32_t levels) {
    constexpr int WIDE_ROWS_PER_UNIT = 64;
    return size > WIDE_ROWS_PER_UNIT * device->units * levels;
}

/* A chunk for each multiprocessor, in as few rounds as shared memory allows. Wide levels stream
 * through in small chunks, which share out uneven rows better. */
template <class T>
int32_t chunk_rows(lr_device *device, int32_t size, int32_t levels) {
    constexpr int64_t MOST_BYTES = 192 << 10; // the rest of it serves as cache
    constexpr int64_t FEWEST_ROWS = 512;
    if (is_wide(device, size, levels))
        return FEWEST_ROWS;
    int64_t bytes = lr_min(MOST_BYTES, static_cast<Gpu *>(device->state)->shared_bytes - 1024);
    int64_t rounds = lr_divide_up(size, device->units * (bytes / int64_t{2 * sizeof(T)}));
    return static_cast<int32_t>(
        lr_max(FEWEST_ROWS, lr_divide_up(size, device->units * lr_max(1, rounds))));
}

/* Enough warps to have their terms loaded in time. More would only slow the ones that work. */
int threads_for(const lr_device *device, const lr_sweep &sweep) {
    if (!sweep.rows || is_wide(device, sweep.terms.rows, sweep.levels))
        return 256;
    /* Of one level, for one multiprocessor. */
    int64_t terms = (sweep.terms.entries + sweep.terms.rows) / sweep.levels / device->units;
    return terms > 112 ? 1024 : (terms > 32 ? 512 : 256);
}

template <class T>
void solve(lr_device *device, const lr_sweep *sweep, const lr_substitution *job) {
    const lr_csr &terms = sweep->terms;
    {
        CurrentGpu gpu(device);
        size_t bytes = sizeof(T) * (int64_t{terms.rows} * job->width + 1);
        gpu->check(cudaMemsetAsync(job->solved, 0xff, bytes, gpu->stream));
    }
    int chosen = lanes_for(lr_average_length(&terms), HELD);
    int threads = std::min(MOST_THREADS<T>, threads_for(device, *sweep));
    int rows = sweep->rows ? sweep->chunk_rows : 2 * threads / chosen;
    Grid grid = {lr_divide_up(terms.rows, rows) * job->width, threads,
                 (sweep->rows ? 2 : 1) * rows * static_cast<int>(sizeof(T))};
    Patience patience = patience_for(device, terms.rows + terms.entries);
    with_lanes(chosen, [&](auto lanes) {
        launch(device, solve_chunk<T, lanes()>, grid, *sweep, *job, rows, patience);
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
