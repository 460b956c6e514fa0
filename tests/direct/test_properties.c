/* Seeded random systems, stored in every way that the interface allows. */
#include <math.h>

#include "sparse/view.h"
#include "support/trials.h"

enum {
    TRIALS = 400,
    TRIALS_ACROSS_DEVICES = 40
};

static model random_matrix(uint64_t *seed) {
    linrail_scalar scalar = random_below(seed, LR_SCALAR_TYPES);
    int32_t order = 1 + random_below(seed, random_flag(seed) ? 12 : 160);
    int32_t degree = random_below(seed, 6);
    return random_model(scalar, order, degree, *seed);
}

static const void *given_permutation(const int32_t *permutation, int32_t order, sparse_form form) {
    void *given = scratch(order, lr_index_size(form.index_type));
    for (int32_t step = 0; step < order; step++)
        lr_store_index(given, form.index_type, step, permutation[step] + form.index_base);
    return given;
}

static void assert_same_bytes(linrail_context *context, linrail_memory memory, const void *one,
                              const void *other, int64_t bytes) {
    assert_memory_equal(retrieve(context, memory, one, bytes),
                        retrieve(context, memory, other, bytes), (size_t)bytes);
}

static void assert_matrix_is_unwritten(const solver *s, sparse_form form) {
    linrail_sparse fresh = sparse_view(s->context, &s->a, form);
    int64_t offset_bytes = (s->a.order + 1) * (int64_t)lr_index_size(form.offset_type);
    assert_same_bytes(s->context, form.index_memory, s->view.offsets, fresh.offsets, offset_bytes);
    const void *offsets = retrieve(s->context, form.index_memory, fresh.offsets, offset_bytes);
    int64_t entries = lr_load_index(offsets, form.offset_type, s->a.order) - form.index_base;
    assert_same_bytes(s->context, form.index_memory, s->view.indices, fresh.indices,
                      entries * (int64_t)lr_index_size(form.index_type));
    assert_same_bytes(s->context, form.value_memory, s->view.values, fresh.values,
                      entries * (int64_t)linrail_scalar_size(s->a.scalar));
}

static void check_random_system(linrail_context *context, uint64_t *seed) {
    model a = random_matrix(seed);
    sparse_form form = random_sparse_form(seed, &a);
    linrail_direct_options options = {.method = random_below(seed, 2)};
    options.skip_check = random_flag(seed);
    if (random_below(seed, 4) == 0)
        options.permutation = given_permutation(random_permutation(seed, a.order), a.order, form);
    else
        options.ordering = named_orderings[random_below(seed, named_ordering_count)];
    solver s = new_solver(context, a, form, options);
    analyze_and_factor(&s);
    if (!form.has_stray_zeros)
        assert_fill_is_counted(&s);
    assert_agrees_with_lapack(&s);
    check_random_solve(&s, seed);
    assert_matrix_is_unwritten(&s, form);

    form.value_memory = random_memory(seed);
    replace_matrix(&s, redrawn(&a), form);
    assert_ok(context, factor(&s));
    check_random_solve(&s, seed);
}

static void any_view_of_any_system_is_solved(void **state) {
    run_trials(*state, TRIALS, check_random_system);
}

static void data_may_lie_elsewhere_than_the_plan_runs(void **state) {
    (void)state;
    run_trials(new_context((linrail_context_options){.device = LINRAIL_DEVICE_AUTO}),
               TRIALS_ACROSS_DEVICES, check_random_system);
    run_trials(new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU}),
               TRIALS_ACROSS_DEVICES, check_random_system);
}

static void check_given_permutation(linrail_context *context, uint64_t *seed) {
    model a = random_matrix(seed);
    sparse_form form = random_sparse_form(seed, &a);
    form.has_stray_zeros = false;
    const int32_t *permutation = random_permutation(seed, a.order);
    linrail_direct_options options = {.permutation = given_permutation(permutation, a.order, form)};
    solver s = new_solver(context, a, form, options);
    assert_ok(context, analyze(&s));
    assert_int_equal(result_of(&s).ordering, LINRAIL_ORDERING_GIVEN);
    assert_int_equal(result_of(&s).factor_nonzeros, count_fill(&a, permutation).nonzeros);
    assert_memory_equal(options.permutation, given_permutation(permutation, a.order, form),
                        (size_t)a.order * lr_index_size(form.index_type));
}

static void the_callers_permutation_decides_the_fill(void **state) {
    run_trials(*state, TRIALS / 4, check_given_permutation);
}

/* Turns A X = B into (D A D) Y = D B, with D so wide that the entries span most of their type. */
static double scale_wildly(model *a, block *b, uint64_t *seed) {
    int32_t largest_exponent = lr_is_single(a->scalar) ? 24 : 200;
    double *scales = SCRATCH(double, a->order);
    double log_determinant = 0;
    for (int32_t row = 0; row < a->order; row++) {
        scales[row] = ldexp(1, random_below(seed, 2 * largest_exponent) - largest_exponent);
        b->values[row] *= scales[row];
        log_determinant += 2 * log(scales[row]);
    }
    for (triplet *e = a->entries; e < a->entries + a->count; e++)
        e->value *= scales[e->row] * scales[e->column];
    return log_determinant;
}

static void check_wild_scaling(linrail_context *context, uint64_t *seed) {
    model a = random_matrix(seed);
    block b = random_block(&a, 1);
    dense_figures unscaled = lapack_figures(&a);
    double log_determinant = unscaled.log_determinant + scale_wildly(&a, &b, seed);
    solver s = factored_solver(context, a, (linrail_direct_options){0});
    block x = solve(&s, &b);
    assert_at_most(scaled_backward_error(&a, &b, &x), promised_error(a.scalar));
    assert_at_most(spread(result_of(&s).condition_estimate, unscaled.condition), 10);
    assert_at_most(fabs(result_of(&s).log_determinant - log_determinant),
                   promised_error(a.scalar) * (a.order + fabs(log_determinant)));
    assert_int_equal(report_of(&s).warning_count, 0);
}

static void wild_diagonal_scaling_costs_no_accuracy(void **state) {
    run_trials(*state, TRIALS / 4, check_wild_scaling);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(any_view_of_any_system_is_solved),
        cmocka_unit_test(data_may_lie_elsewhere_than_the_plan_runs),
        cmocka_unit_test(the_callers_permutation_decides_the_fill),
        cmocka_unit_test(wild_diagonal_scaling_costs_no_accuracy),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
