/* The Krylov methods' passes. Each part works from its own copy of the scalars, which no store to a
 * vector can change. */
#include "typed/parts.h"

#include "shared/passes.h"

enum {
    VALUES_PER_ROW = 3
};

#define DEFINE_SUMMING_PASS(name, count)                                                           \
    VECTORIZED static void name##_part(const void *job, int64_t first, int64_t end, wide *found) { \
        const lr_pass pass = *(const lr_pass *)job;                                                \
        const lr_standing now = pass.iteration->now;                                               \
        wide sums[count] = {0};                                                                    \
        for (int64_t i = first; i < end; i++)                                                      \
            name(&pass, &now, i, sums);                                                            \
        for (int sum = 0; sum < (count); sum++)                                                    \
            found[sum] = sums[sum];                                                                \
    }                                                                                              \
    static void run_##name(lr_device *device, const lr_pass *pass) {                               \
        wide sums[count];                                                                          \
        if (is_halted(pass->halt))                                                                 \
            return;                                                                                \
        sum_over_parts(device, pass->rows, VALUES_PER_ROW * pass->rows, name##_part, pass, count,  \
                       sums);                                                                      \
        after_##name(pass, sums);                                                                  \
    }

#define DEFINE_PLAIN_PASS(name)                                                                    \
    VECTORIZED static void name##_part(const void *job, int64_t first, int64_t end, wide *found) { \
        const lr_pass pass = *(const lr_pass *)job;                                                \
        const lr_standing now = pass.iteration->now;                                               \
        (void)found;                                                                               \
        for (int64_t i = first; i < end; i++)                                                      \
            name(&pass, &now, i);                                                                  \
    }                                                                                              \
    static void run_##name(lr_device *device, const lr_pass *pass) {                               \
        if (!is_halted(pass->halt))                                                                \
            sum_over_parts(device, pass->rows, VALUES_PER_ROW * pass->rows, name##_part, pass, 0,  \
                           NULL);                                                                  \
    }

#define LIST_PLAIN_PASS(name) .name = run_##name,
#define LIST_SUMMING_PASS(name, count) LIST_PLAIN_PASS(name)

LR_SUMMING_PASSES(DEFINE_SUMMING_PASS)
LR_PLAIN_PASSES(DEFINE_PLAIN_PASS)

const lr_krylov_kernels TYPED(lr_cpu_krylov) = {LR_SUMMING_PASSES(LIST_SUMMING_PASS)
                                                    LR_PLAIN_PASSES(LIST_PLAIN_PASS)};
