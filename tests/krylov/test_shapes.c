/* Shapes that take separate paths through the kernels. The types and methods take turns. */
#include "support/iterative.h"

typedef model (*builder)(linrail_scalar scalar, int32_t size);

static void check_solve(linrail_context *context, const model *shape,
                        linrail_krylov_options options) {
    iterative s = ready_iterative(context, hardest_variant(shape, options), options);
    block b = consistent_block(&s.a, 1);
    assert_in_range(converge(&s, &b).result.iterations, 1, 400);
    if (method_needs_hermitian(options.method))
        assert_is_hermitian_and_positive(&s);
}

/* Every preconditioner runs in `types` of the types; a type that it skips, the next one gets. */
static void check_shape(linrail_context *context, builder build, int32_t size, int types) {
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        model shape = build(scalar, size);
        for (int kind = LINRAIL_PRECONDITIONER_JACOBI; kind < BUILT_IN_COUNT; kind++) {
            linrail_krylov_options options =
                pairing(LINRAIL_KRYLOV_CG + (size + kind / 2 + scalar / 2) % NAMED_METHODS, kind);
            if ((size + kind + scalar) % LR_SCALAR_TYPES >= types)
                continue;
            options.method +=
                is_valid_pairing(options) ? 0 : LINRAIL_KRYLOV_GMRES - LINRAIL_KRYLOV_CG;
            begin_pairing("shape", scalar, options);
            check_solve(context, &shape, options);
            end_case();
        }
    }
}

static model easy_mesh_model(linrail_scalar scalar, int32_t side) {
    model a = square_mesh_model(scalar, side);
    for (int32_t row = 0; row < a.order; row++)
        a.entries[row].value += 1;
    return a;
}

static model shuffled_mesh_model(linrail_scalar scalar, int32_t side) {
    model a = easy_mesh_model(scalar, side);
    return with_unknowns_shuffled(&a);
}

static void many_even_rows_near_the_diagonal(void **state) {
    check_shape(*state, easy_mesh_model, 203, 2);
}

static void many_even_rows_far_from_the_diagonal(void **state) {
    check_shape(*state, shuffled_mesh_model, 205, 1);
}

static void very_uneven_rows(void **state) {
    check_shape(*state, uneven_model, 41002, 1);
}

static void a_few_rows_of_thousands_of_entries(void **state) {
    check_shape(*state, arrow_model, 5001, 4);
    check_shape(*state, hub_model, 90, 2);
}

static void dense_matrices(void **state) {
    check_shape(*state, dense_model, 301, 2);
    check_shape(*state, burr_model, 1000, 1);
}

static void a_long_chain(void **state) {
    check_shape(*state, tridiagonal_model, 6007, 2);
}

/* Offsets from the diagonal of -32,768 to 32,767 fit in 16 bits. */
static void one_entry_at_the_edge_of_a_short_offset(void **state) {
    for (int32_t distance = 32767; distance <= 32769; distance++) {
        begin_case("distance %d", distance);
        model a = with_constants(tridiagonal_model(distance % LR_SCALAR_TYPES, 40001), 8, -1);
        put_entry(&a, distance + 5, 5, 3);
        check_solve(*state, &a, pairing(LINRAIL_KRYLOV_CG, LINRAIL_PRECONDITIONER_NONE));
        end_case();
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(many_even_rows_near_the_diagonal),
        cmocka_unit_test(many_even_rows_far_from_the_diagonal),
        cmocka_unit_test(very_uneven_rows),
        cmocka_unit_test(a_few_rows_of_thousands_of_entries),
        cmocka_unit_test(dense_matrices),
        cmocka_unit_test(a_long_chain),
        cmocka_unit_test(one_entry_at_the_edge_of_a_short_offset),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
