/* The Krylov methods' passes. Each thread works from its own copy of the scalars that it needs. */
#include "sums.cuh"
#include "team.cuh"

namespace {

template <class scalar>
struct Passes {
#include "words.cuh"

#include "shared/passes.h"
};

template <class W>
using SummingPass = void (*)(const lr_pass *, const lr_standing *, int64_t, W *);
template <class W>
using Step = void (*)(const lr_pass *, const W *);
using PlainPass = void (*)(const lr_pass *, const lr_standing *, int64_t);

template <class W, int COUNT, SummingPass<W> PASS, Step<W> STEP>
__global__ void __launch_bounds__(SUMMING_THREADS)
    run_summing_pass(const __grid_constant__ lr_pass pass) {
    await_earlier_kernels();
    const lr_standing now = pass.iteration->now;
    if (is_halted(pass.halt))
        return;
    W sums[COUNT] = {};
    for (int64_t i = global_thread(); i < pass.rows; i += gridDim.x * SUMMING_THREADS)
        PASS(&pass, &now, i, sums);
    if (sum_over_grid(sums, pass.partials))
        STEP(&pass, sums);
}

template <PlainPass PASS>
__global__ void __launch_bounds__(SUMMING_THREADS)
    run_plain_pass(const __grid_constant__ lr_pass pass) {
    await_earlier_kernels();
    const lr_standing now = pass.iteration->now;
    if (is_halted(pass.halt))
        return;
    for (int64_t i = global_thread(); i < pass.rows; i += gridDim.x * SUMMING_THREADS)
        PASS(&pass, &now, i);
}

template <void (*KERNEL)(lr_pass)>
void launch_pass(lr_device *device, const lr_pass *pass) {
    launch_early(device, KERNEL, summing_grid(device, pass->rows), *pass);
}

#define LIST_SUMMING_PASS(name, count)                                                             \
    launch_pass<run_summing_pass<Wide<T>, count, Passes<T>::name, Passes<T>::after_##name>>,
#define LIST_PLAIN_PASS(name) launch_pass<run_plain_pass<Passes<T>::name>>,

template <class T>
const lr_krylov_kernels KERNELS = {LR_SUMMING_PASSES(LIST_SUMMING_PASS)
                                       LR_PLAIN_PASSES(LIST_PLAIN_PASS)};

} // namespace

void install_krylov_kernels(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->krylov[scalar] = &KERNELS<decltype(zero)>;
    });
}
