/* One plan under values that change its matching, its inertia or its symmetry. */
#include <math.h>

#include "support/pivoted.h"

enum {
    CONSTRAINTS = 150,
    VARIABLES = 2 * CONSTRAINTS
};

static void refactor(solver *s, model a) {
    replace_matrix(s, a, (sparse_form){0});
    assert_ok(s->context, factor(s));
}

/* [H B^T; B 0]. Constraint k rests on variables 2k and 2k + 1, and touches two others lightly. */
static model saddle_point(linrail_scalar scalar) {
    model a = zero_model(scalar, LINRAIL_HERMITIAN, VARIABLES + CONSTRAINTS);
    for (int32_t k = 0; k < CONSTRAINTS; k++) {
        put_entry(&a, VARIABLES + k, 2 * k, 4);
        put_entry(&a, VARIABLES + k, 2 * k + 1, -4);
        int32_t other = 2 * k + 2 + random_below(&a.seed, VARIABLES - 3);
        for (int32_t next = other; next < other + 2; next++)
            put_entry(&a, VARIABLES + k, next % VARIABLES, random_value(&a.seed, scalar));
    }
    return a;
}

/* One variable of each constraint nears its bound, where H is 1 / mu, and the other is free, where
 * H is mu. Each negative H at a bound adds a negative eigenvalue to the constraints' own. */
static int32_t move_toward_bounds(model *a, double mu, bool is_convex) {
    int32_t negative = CONSTRAINTS;
    for (int32_t k = 0; k < CONSTRAINTS; k++) {
        int32_t bound = 2 * k + random_below(&a->seed, 2);
        bool is_flipped = !is_convex && random_below(&a->seed, 10) == 0;
        put_entry(a, bound, bound, (is_flipped ? -1 : 1) * (1 + random_below(&a->seed, 9)) / mu);
        put_entry(a, bound ^ 1, bound ^ 1, (1 + random_below(&a->seed, 9)) * mu);
        negative += is_flipped;
    }
    return negative;
}

static void check_interior_point(linrail_context *context, linrail_scalar scalar,
                                 linrail_direct_options options) {
    options.want_inertia = 1;
    model a = saddle_point(scalar);
    move_toward_bounds(&a, 1, true);
    solver s = factored_solver(context, a, options);
    for (int32_t step = 0; step < 40; step++) {
        int32_t negative = move_toward_bounds(&a, ldexp(1, -step), step < 8 || step % 2 == 0);
        refactor(&s, a);
        assert_inertia(&s, negative);
        assert_solves(&s, 1);
        assert_false(warns_of(&s, "singular"));
    }
}

static void an_interior_point_method_can_rely_on_the_inertia(void **state) {
    const linrail_direct_options options[] = {{0},
                                              {.skip_condition = 1, .method = LINRAIL_DIRECT_LDL},
                                              {.pivoting = LINRAIL_PIVOTING_DELAYED},
                                              {.factor_precision = LINRAIL_PRECISION_SINGLE}};
    for (size_t choice = 0; choice < LR_COUNT(options); choice++) {
        begin_case("options %zu", choice);
        check_interior_point(*state, LINRAIL_FLOAT64, options[choice]);
        check_interior_point(*state, LINRAIL_COMPLEX128, options[choice]);
        end_case();
    }
}

static void check_defeated_matching(linrail_context *context, const model *pattern,
                                    linrail_symmetry symmetry) {
    solver s = factored_solver(context, upheaved_variant(pattern, symmetry, 0),
                               (linrail_direct_options){0});
    assert_solves(&s, 1);
    assert_took_the_fast_path(&s);
    for (uint64_t round = 1; round <= 2; round++) {
        refactor(&s, upheaved_variant(pattern, symmetry, round));
        assert_solves(&s, 1);
        assert_int_equal(result_of(&s).matchings, 1 + round);
        assert_true(warns_of(&s, "matched again"));
        assert_false(warns_of(&s, "singular"));
        assert_int_equal(result_of(&s).pivoting, LINRAIL_PIVOTING_STATIC);
    }
    assert_ok(context, factor(&s));
    assert_solves(&s, 1);
    assert_int_equal(result_of(&s).matchings, 3);
    assert_false(warns_of(&s, "matched again"));
}

static void values_that_defeat_the_matching_are_matched_again(void **state) {
    check_variants(*state, &(shape)SHAPE(square_mesh, 30), 1, check_defeated_matching);
}

static void assert_goes_on_with(solver *s, model a, linrail_direct_method method) {
    refactor(s, written_out(&a));
    assert_int_equal(result_of(s).method, method);
    facts expected = facts_of(&a);
    assert_facts(s, &expected);
    assert_solves_every_operation(s, 2);
}

static void check_changing_symmetry(linrail_context *context, model a) {
    solver s =
        factored_solver(context, written_out(&a), (linrail_direct_options){.want_inertia = 1});
    assert_goes_on_with(&s, a, LINRAIL_DIRECT_CHOLESKY);
    assert_goes_on_with(&s, signed_variant(&a, LINRAIL_HERMITIAN), LINRAIL_DIRECT_LDL);
    assert_int_equal(result_of(&s).matchings, 0);
    assert_goes_on_with(&s, a, LINRAIL_DIRECT_LDL);
    assert_goes_on_with(&s, paired_variant(&a, LINRAIL_SYMMETRIC), LINRAIL_DIRECT_LDL);
    assert_goes_on_with(&s, paired_variant(&a, LINRAIL_HERMITIAN), LINRAIL_DIRECT_LDL);
    assert_goes_on_with(&s, paired_variant(&a, LINRAIL_GENERAL), LINRAIL_DIRECT_LU);
    assert_goes_on_with(&s, a, LINRAIL_DIRECT_LDL); /* since LU would hide the inertia */
}

static void auto_follows_the_symmetry_and_stays_where_it_can(void **state) {
    check_shapes(*state, &(shape)SHAPE(square_mesh, 10), 1, check_changing_symmetry);
}

static void check_negative_definite(linrail_context *context, model a) {
    for (triplet *e = a.entries; e < a.entries + a.count; e++)
        e->value = -e->value;
    solver s = factored_solver(context, a, (linrail_direct_options){0});
    assert_solves(&s, 1);
    assert_took_the_fast_path(&s);
    assert_int_equal(result_of(&s).matchings, 0);
    assert_fill_is_counted(&s);
    facts expected = facts_of(&a);
    assert_int_equal(expected.negative_eigenvalues, a.order);
    assert_facts(&s, &expected);
}

static void negative_definite_matrices_need_no_matching(void **state) {
    const shape shapes[] = {SHAPE(dense, 1), SHAPE(dense, 2), SHAPE(cubic_mesh, 5)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_negative_definite);
}

/* Like a Helmholtz operator: the diagonal is plausible, and only Cholesky's failure tells. */
static void check_shifted(linrail_context *context, model a) {
    solver s = factored_solver(context, with_constants(a, 3.75, -1),
                               (linrail_direct_options){.want_inertia = 1});
    assert_int_equal(result_of(&s).method, LINRAIL_DIRECT_LDL);
    assert_int_equal(result_of(&s).failed_row, -1);
    assert_solves(&s, 1);
    facts expected = facts_of(&a);
    assert_facts(&s, &expected);
}

static void auto_goes_on_where_cholesky_fails(void **state) {
    check_shapes(*state, &(shape)SHAPE(square_mesh, 14), 1, check_shifted);
}

static void check_repeats(linrail_context *context, const model *pattern,
                          linrail_symmetry symmetry) {
    for (linrail_pivoting pivoting = 0; pivoting <= LINRAIL_PIVOTING_DELAYED; pivoting++) {
        solver s = factored_solver(context, paired_variant(pattern, symmetry),
                                   (linrail_direct_options){.pivoting = pivoting});
        assert_solves_every_operation(&s, 3);
        int64_t requests = requests_so_far(context);
        assert_ok(context, factor(&s));
        assert_solves_every_operation(&s, 3);
        assert_int_equal(requests_so_far(context), requests);
    }
}

static void repeated_calls_allocate_nothing(void **state) {
    check_variants(*state, &(shape)SHAPE(cubic_mesh, 6), 1, check_repeats);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interior_point_method_can_rely_on_the_inertia),
        cmocka_unit_test(values_that_defeat_the_matching_are_matched_again),
        cmocka_unit_test(auto_follows_the_symmetry_and_stays_where_it_can),
        cmocka_unit_test(negative_definite_matrices_need_no_matching),
        cmocka_unit_test(auto_goes_on_where_cholesky_fails),
        cmocka_unit_test(repeated_calls_allocate_nothing),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
