/* A quick tour of the static L D L^T and LU kernels, short enough for compute-sanitizer. */
#include "support/pivoted.h"

/* Refinement would hide a slightly wrong factor, so this plan goes without it. */
static void check_unrefined(linrail_context *context, model a) {
    linrail_direct_options options = {.method = pivoted_method(a.symmetry),
                                      .pivoting = LINRAIL_PIVOTING_STATIC,
                                      .skip_check = 1,
                                      .skip_condition = 1,
                                      .want_inertia = 1};
    solver s = factored_solver(context, a, options);
    assert_int_equal(result_of(&s).perturbed_pivots, 0);
    facts expected = facts_of(&a);
    assert_facts(&s, &expected);
    assert_solves_every_operation(&s, 1);
    assert_solves_every_operation(&s, 5);
}

static void check_signed(linrail_context *context, const model *pattern,
                         linrail_symmetry symmetry) {
    check_unrefined(context, signed_variant(pattern, symmetry));
}

static void check_paired(linrail_context *context, const model *pattern,
                         linrail_symmetry symmetry) {
    check_unrefined(context, paired_variant(pattern, symmetry));
}

static void single_pivots(void **state) {
    const shape shapes[] = {SHAPE(dense, 1), SHAPE(dense, 65), SHAPE(square_mesh, 12)};
    check_variants(*state, shapes, LR_COUNT(shapes), check_signed);
}

static void zero_diagonals_around_the_tile_sizes(void **state) {
    const shape shapes[] = {SHAPE(dense, 2),  SHAPE(dense, 9),   SHAPE(dense, 63), SHAPE(dense, 64),
                            SHAPE(dense, 65), SHAPE(dense, 128), SHAPE(dense, 129)};
    check_variants(*state, shapes, LR_COUNT(shapes), check_paired);
}

static void zero_diagonals_in_sparse_matrices(void **state) {
    const shape shapes[] = {SHAPE(cubic_mesh, 6), SHAPE(arrow, 70), SHAPE(clover, 70),
                            SHAPE(islands, 4)};
    check_variants(*state, shapes, LR_COUNT(shapes), check_paired);
}

/* With nothing dominant the kernels must search for pivots, and the entries grow. */
static void check_wild(linrail_context *context, const model *pattern, linrail_symmetry symmetry) {
    model a = wild_variant(pattern, symmetry);
    linrail_direct_options options = {.pivoting = LINRAIL_PIVOTING_STATIC};
    solver s = factored_solver(context, a, options);
    assert_solves_every_operation(&s, 2);
    assert_int_equal(result_of(&s).perturbed_pivots, 0);
    assert_int_equal(result_of(&s).gmres_iterations, 0);
    assert_inertia(&s, facts_of(&a).negative_eigenvalues);
}

static void exchanges_within_tiles(void **state) {
    const shape shapes[] = {SHAPE(dense, 30), SHAPE(dense, 131)};
    check_variants(*state, shapes, LR_COUNT(shapes), check_wild);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(single_pivots),
        cmocka_unit_test(zero_diagonals_around_the_tile_sizes),
        cmocka_unit_test(zero_diagonals_in_sparse_matrices),
        cmocka_unit_test(exchanges_within_tiles),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
