/* A triangular solve in one launch. Rows are sorted by level, and warps take them in order by
 * ticket. Each unknown is its own ready flag: its place holds a reserved NaN until it is written.
 */
#include "runtime.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int HELD = 4; // terms that a lane has in registers while it waits

template <class R>
using Bits = std::conditional_t<sizeof(R) == 8, unsigned long long, unsigned>;

template <class R>
constexpr Bits<R> PENDING = ~Bits<R>{0};

/* Whether the unknown is there yet. The parts of a complex one arrive separately. */
template <class T>
__device__ bool try_load(const T *place, T &value) {
    if constexpr (IS_COMPLEX<T>) {
        bool has_real_part = try_load(&place->re, value.re);
        return try_load(&place->im, value.im) && has_real_part;
    } else {
        Bits<T> bits = *reinterpret_cast<const volatile Bits<T> *>(place);
        memcpy(&value, &bits, sizeof bits);
        return bits != PENDING<T>;
    }
}

/* A NaN that has the reserved bits is passed on as another NaN. */
template <class T>
__device__ void announce(T *place, T value) {
    if constexpr (IS_COMPLEX<T>) {
        announce(&place->re, value.re);
        announce(&place->im, value.im);
    } else {
        Bits<T> bits = 0;
        memcpy(&bits, &value, sizeof bits);
        *reinterpret_cast<volatile Bits<T> *>(place) = bits == PENDING<T> ? bits >> 1 : bits;
    }
}

/* Division by a diagonal entry, prepared before the wait. A complex one is brought to size 1 first,
 * since its square may not be in range. */
template <class T>
struct Divisor {
    T phase;
    Real<T> size;

    __device__ explicit Divisor(T value) : phase(value), size(real_part(value)) {
        if constexpr (IS_COMPLEX<T>) {
            size = static_cast<Real<T>>(magnitude(value));
            phase = {value.re / size, -value.im / size};
        }
    }
    __device__ T divide(T value) const {
        if constexpr (IS_COMPLEX<T>) {
            T turned = value * phase;
            return {turned.re / size, turned.im / size};
        } else {
            return value / size;
        }
    }
};

/* One lane's share of a row: every LANES-th term, a few at a time and in order. */
template <class T, int LANES>
struct LaneTerms {
    int64_t next;
    int64_t end;
    T sum = T();
    T factors[HELD] = {};
    int needs[HELD] = {};

    __device__ bool is_done() const {
        return next >= end;
    }
    __device__ void fetch(const lr_sweep &sweep) {
#pragma unroll
        for (int held = 0; held < HELD; held++) {
            int64_t term = next + held * LANES;
            needs[held] = term < end ? sweep.needs[term] : -1;
            factors[held] = term < end ? static_cast<const T *>(sweep.values)[term] : T();
        }
    }
    __device__ void try_to_advance(const lr_sweep &sweep, const T *solved) {
        T unknowns[HELD] = {};
        bool has_all = true;
#pragma unroll
        for (int held = 0; held < HELD; held++)
            has_all &= needs[held] < 0 || try_load(solved + needs[held], unknowns[held]);
        if (!has_all)
            return;
#pragma unroll
        for (int held = 0; held < HELD; held++)
            sum = multiply_add(factors[held], unknowns[held], sum);
        next += HELD * LANES;
        fetch(sweep);
    }
};

/* The warp loops as one and no lane blocks, since its rows may need each other. */
template <class T, int LANES>
__device__ void solve_rows(const lr_sweep &sweep, int64_t slot, bool conjugates, lr_strided b,
                           lr_strided x, T *solved) {
    constexpr unsigned TEAM = ALL_LANES >> (WARP - LANES);
    int lane = threadIdx.x % LANES;
    bool is_open = slot < sweep.size;
    slot = is_open ? slot : 0;
    int64_t row = sweep.rows[slot];
    LaneTerms<T, LANES> terms = {sweep.starts[slot] + lane, is_open ? sweep.starts[slot + 1] : 0};
    terms.fetch(sweep);
    Divisor<T> diagonal(static_cast<const T *>(sweep.values)[sweep.term_count + slot]);
    T given = is_open && lane == 0 ? static_cast<const T *>(b.values)[row * b.row_stride] : T();
    given = conjugates ? conjugate(given) : given; // conj(T) x = b is T conj(x) = conj(b)
    while (__any_sync(ALL_LANES, is_open)) {
        if (!terms.is_done())
            terms.try_to_advance(sweep, solved);
        unsigned done = __ballot_sync(ALL_LANES, terms.is_done()) >> (threadIdx.x % WARP - lane);
        bool closes = is_open && (done & TEAM) == TEAM;
        if (!__any_sync(ALL_LANES, closes))
            continue;
        T sum = group_sum<LANES>(terms.sum);
        if (closes && lane == 0) {
            T unknown = diagonal.divide(given - sum);
            announce(solved + slot, unknown);
            static_cast<T *>(x.values)[row * x.row_stride] =
                conjugates ? conjugate(unknown) : unknown;
        }
        is_open &= !closes;
    }
}

/* The ticket counter follows the unknowns, and like them starts with all bits set. */
template <class T, int LANES>
__global__ void __launch_bounds__(THREADS)
    solve_sweep(lr_sweep sweep, bool conjugates, lr_strided b, lr_strided x, T *solved) {
    auto *tickets = reinterpret_cast<unsigned *>(solved + sweep.size);
    for (;;) {
        unsigned ticket = threadIdx.x % WARP == 0 ? atomicAdd(tickets, 1) + 1 : 0;
        int64_t first = int64_t{__shfl_sync(ALL_LANES, ticket, 0)} * (WARP / LANES);
        if (first >= sweep.size)
            return;
        solve_rows<T, LANES>(sweep, first + threadIdx.x % WARP / LANES, conjugates, b, x, solved);
    }
}

/* Enough warps for a few levels have their terms loaded in time. More would only crowd the polling.
 */
template <class T, int LANES>
void launch_sweep(lr_device *device, const lr_sweep &sweep, bool conjugates, lr_strided b,
                  lr_strided x, T *solved) {
    constexpr int LEVELS_AHEAD = 8;
    constexpr int MOST_BLOCKS_PER_UNIT = 8;
    int64_t threads = lr_divide_up(sweep.size, sweep.levels) * LANES * LEVELS_AHEAD;
    int64_t blocks = lr_min(lr_divide_up(threads, THREADS), device->units * MOST_BLOCKS_PER_UNIT);
    launch(device, solve_sweep<T, LANES>, {blocks, THREADS}, sweep, conjugates, b, x, solved);
}

template <class T>
void solve(lr_device *device, const lr_sweep *sweep, bool conjugates, lr_strided b, lr_strided x,
           void *work) {
    {
        CurrentGpu gpu(device);
        gpu->check(cudaMemsetAsync(work, 0xff, sizeof(T) * (sweep->size + size_t{1}), gpu->stream));
    }
    int64_t average = lr_divide_up(sweep->term_count, sweep->size);
    auto *launcher = launch_sweep<T, WARP>;
    if (average <= 8 * HELD)
        launcher = average <= 4 * HELD ? launch_sweep<T, 4> : launch_sweep<T, 8>;
    if (average <= HELD)
        launcher = launch_sweep<T, 1>;
    launcher(device, *sweep, conjugates, b, x, static_cast<T *>(work));
}

template <class T>
__global__ void gather_term(lr_sweep sweep, const T *matrix_values) {
    int64_t term = global_thread();
    if (term >= sweep.term_count + sweep.size)
        return;
    int64_t source = sweep.sources[term];
    static_cast<T *>(sweep.values)[term] = source < 0 ? convert<T>(1.0F) : matrix_values[source];
}

template <class T>
void gather(lr_device *device, const lr_sweep *sweep, const void *matrix_values) {
    launch(device, gather_term<T>, grid_of_threads(sweep->term_count + sweep->size), *sweep,
           static_cast<const T *>(matrix_values));
}

template <class T>
const lr_triangular_kernels KERNELS = {true, gather<T>, solve<T>};

} // namespace

void install_triangular_kernels(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->triangular[scalar] = &KERNELS<decltype(zero)>;
    });
}
