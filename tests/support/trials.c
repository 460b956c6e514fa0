#include "support/trials.h"

bool random_flag(uint64_t *seed) {
    return random_below(seed, 2) == 1;
}

linrail_memory random_memory(uint64_t *seed) {
    return random_flag(seed) ? tested_memory() : LINRAIL_MEMORY_HOST;
}

/* One draw a statement, because C leaves the order within an initializer open. */
sparse_form random_sparse_form(uint64_t *seed, const model *a) {
    sparse_form form = {.stored = random_below(seed, 3)};
    form.symmetry = random_below(seed, 3);
    bool is_real_symmetric = a->symmetry != LINRAIL_GENERAL && !lr_is_complex(a->scalar);
    if (form.symmetry != LINRAIL_GENERAL && !is_real_symmetric)
        form.symmetry = a->symmetry;
    form.format = random_below(seed, 2);
    form.offset_type = random_below(seed, 2);
    form.index_type = random_below(seed, 2);
    form.index_base = random_below(seed, 2);
    form.index_memory = random_memory(seed);
    form.value_memory = random_memory(seed);
    form.is_shuffled = random_flag(seed);
    form.has_duplicates = random_flag(seed);
    form.has_stray_zeros = random_flag(seed);
    return form;
}

dense_form random_dense_form(uint64_t *seed) {
    dense_form form = {.layout = random_below(seed, 2)};
    form.memory = random_memory(seed);
    form.gap = random_flag(seed) ? 1 + random_below(seed, 5) : 0;
    return form;
}

void check_random_solve(const solver *s, uint64_t *seed) {
    const int32_t column_counts[] = {0, 1, 1, 2, 9, 40, 70};
    block b = random_block(&s->a, column_counts[random_below(seed, LR_COUNT(column_counts))]);
    linrail_operation operation = random_below(seed, 3);
    linrail_dense b_view = dense_view(s->context, &b, random_dense_form(seed));
    bool is_in_place = random_below(seed, 3) == 0;
    linrail_dense x_view =
        is_in_place ? b_view : blank_view(s->context, &b, random_dense_form(seed));
    assert_ok(s->context, linrail_direct_solve(s->plan, operation, &b_view, &x_view));
    block x = block_of(s->context, &x_view);
    assert_at_most(backward_error(&s->a, operation, &b, &x), promised_error(s->a.scalar));
    if (is_in_place)
        return;
    block b_afterwards = block_of(s->context, &b_view);
    assert_same_bits(&b_afterwards, &b);
}

void run_trials(linrail_context *context, int count,
                void (*check)(linrail_context *context, uint64_t *seed)) {
    for (int trial = 0; trial < count; trial++) {
        uint64_t seed = (uint64_t)trial;
        begin_case("seed %d", trial);
        check(context, &seed);
        end_case();
    }
}
