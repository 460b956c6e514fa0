/* Matrices small enough to try every permutation, or to work by hand. */
#include "matrices.h"

enum {
    LARGEST_SIZE = 7
};

typedef struct best {
    int32_t rank;
    double log_product;
} best;

/* The best over all ways to give the rows from `row` on the columns not in `taken`. */
static best try_all(const matrix *a, int32_t row, unsigned taken) {
    if (row == a->pattern.size)
        return (best){0, 0};
    best found = {0, -INFINITY};
    for (int32_t column = 0; column < a->pattern.size; column++) {
        if (taken & (1U << column))
            continue;
        best rest = try_all(a, row + 1, taken | (1U << column));
        double magnitude = magnitude_at(a, row, column);
        found.rank = (int32_t)lr_max(found.rank, rest.rank + (magnitude > 0));
        found.log_product = fmax(found.log_product, rest.log_product + log2(magnitude));
    }
    return found;
}

static double draw_any_double(uint64_t *seed) {
    return ldexp(1 + draw_uniform(seed) / 2, random_below(seed, 2098) - 1074);
}

static matrix random_matrix(uint64_t *seed, draw_function *draw, bool is_symmetric) {
    int32_t size = random_below(seed, LARGEST_SIZE + 1);
    int32_t density = 2 + random_below(seed, 7);
    entry_list list = new_list(size, (int64_t)size * size);
    for (int32_t row = 0; row < size; row++) {
        for (int32_t column = 0; column <= row; column++) {
            double magnitude = random_below(seed, 8) < density ? draw(seed) : 0;
            double mirror = random_below(seed, 8) < density ? draw(seed) : 0;
            if (magnitude > 0 || mirror > 0)
                add_pair(&list, row, column, magnitude, is_symmetric ? magnitude : mirror);
        }
    }
    return assemble(list, is_symmetric);
}

static void check_against_all_permutations(linrail_context *context, const matrix *a,
                                           bool is_in_range) {
    best expected = try_all(a, 0, 0);
    lr_matching m = match(context, a);
    assert_int_equal(m.rank, expected.rank);
    if (m.rank < a->pattern.size)
        return;
    assert_scaling_bounds_entries(a, &m);
    if (is_in_range)
        assert_keeps_its_promises(a, &m);
    double log_product = 0;
    for (int32_t row = 0; row < m.rank; row++)
        log_product += log2(magnitude_at(a, row, m.partners[row]));
    if (!a->is_symmetric)
        assert_at_most(expected.log_product - log_product, 1e-4);
}

static void random_matrices_reach_the_best_product_or_rank(void **state) {
    draw_function *draws[] = {draw_uniform, draw_tie, draw_wide, draw_any_double};
    for (uint64_t round = 0; round < 6000; round++) {
        begin_case("round %d", (int)round);
        uint64_t seed = round;
        draw_function *draw = draws[round % LR_COUNT(draws)];
        matrix a = random_matrix(&seed, draw, round % 3 == 0);
        check_against_all_permutations(*state, &a, draw != draw_any_double);
        end_case();
    }
}

static void assert_partners(linrail_context *context, int32_t size, const double *rows,
                            bool is_symmetric, const int32_t *expected) {
    matrix a = from_rows(size, rows, is_symmetric);
    lr_matching m = match(context, &a);
    assert_keeps_its_promises(&a, &m);
    assert_memory_equal(m.partners, expected, (size_t)size * sizeof *expected);
}

static void ties_go_to_the_diagonal(void **state) {
    assert_partners(*state, 2, (double[]){1, 1, 1, 1}, false, (int32_t[]){0, 1});
    assert_partners(*state, 2, (double[]){3, 15, 1, 5}, false, (int32_t[]){0, 1});
    assert_partners(*state, 3, (double[]){1, 8, 0, 0, 1, 8, 1. / 64, 0, 1}, false,
                    (int32_t[]){0, 1, 2});
}

static void a_pair_stays_only_if_a_diagonal_entry_is_weak(void **state) {
    assert_partners(*state, 2, (double[]){1, 2, 2, 1}, true, (int32_t[]){0, 1});
    assert_partners(*state, 2, (double[]){1, 100, 100, 1}, true, (int32_t[]){1, 0});
    assert_partners(*state, 2, (double[]){1, 1, 1, 0}, true, (int32_t[]){1, 0});
}

static void an_odd_cycle_leaves_its_best_diagonal_single(void **state) {
    assert_partners(*state, 3, (double[]){.02, 1, 1, 1, .01, 1, 1, 1, 0}, true,
                    (int32_t[]){0, 2, 1});
    assert_partners(*state, 3, (double[]){0, 1, 1, 1, .02, 1, 1, 1, .01}, true,
                    (int32_t[]){2, 1, 0});
    assert_partners(*state, 3, (double[]){.01, 1, 1, 1, 0, 1, 1, 1, .02}, true,
                    (int32_t[]){1, 0, 2});
}

static void the_ends_of_the_range_are_scaled_to_one(void **state) {
    assert_partners(*state, 2, (double[]){DBL_TRUE_MIN, 0, 0, DBL_MAX}, true, (int32_t[]){0, 1});
    assert_partners(*state, 2, (double[]){0, DBL_TRUE_MIN, DBL_MAX, 0}, false, (int32_t[]){1, 0});
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(random_matrices_reach_the_best_product_or_rank),
        cmocka_unit_test(ties_go_to_the_diagonal),
        cmocka_unit_test(a_pair_stays_only_if_a_diagonal_entry_is_weak),
        cmocka_unit_test(an_odd_cycle_leaves_its_best_diagonal_single),
        cmocka_unit_test(the_ends_of_the_range_are_scaled_to_one),
    };
    return RUN_ON_CPU(tests);
}
