/* What linrail_order takes, refuses and reports. */
#include "graphs.h"
#include "orders.h"

static void every_form_gives_the_same_counted_order(void **state) {
    model a = islands_model(LINRAIL_FLOAT64, 14);
    for (int32_t index = 0; index < named_ordering_count; index++) {
        ordered plain = order_view(*state, plain_view(*state, a), named_orderings[index]);
        assert_is_counted(&a, &plain);
        for (int bits = 0; bits < 96; bits++) {
            begin_case("ordering %d, form %d", named_orderings[index], bits);
            sparse_form form = {.index_base = bits & 1,
                                .index_type = (linrail_index_type)(bits >> 1 & 1),
                                .offset_type = (linrail_index_type)(bits >> 2 & 1),
                                .format = (linrail_sparse_format)(bits >> 3 & 1),
                                .is_shuffled = bits >> 4 & 1,
                                .has_duplicates = bits >> 4 & 1,
                                .stored = (triangles)(bits >> 5)};
            ordered found =
                order_view(*state, sparse_view(*state, &a, form), named_orderings[index]);
            assert_memory_equal(found.permutation, plain.permutation, sizeof(int32_t) * a.order);
            assert_memory_equal(&found.result, &plain.result, sizeof plain.result);
            end_case();
        }
    }
}

static void a_general_pattern_is_symmetrized(void **state) {
    model a = grid(20, 20, 1);
    linrail_sparse lower = plain_view(*state, a);
    lower.symmetry = LINRAIL_GENERAL;
    ordered found = order_view(*state, lower, LINRAIL_ORDERING_ND);
    assert_is_counted(&a, &found);
}

static void the_natural_order_is_the_identity(void **state) {
    model a = shuffled(tree(100, 2, 0));
    ordered found = order_view(*state, plain_view(*state, a), LINRAIL_ORDERING_NATURAL);
    for (int32_t step = 0; step < a.order; step++)
        assert_int_equal(found.permutation[step], step);
}

static void the_smallest_matrices_are_ordered(void **state) {
    for (int32_t size = 0; size <= 3; size++) {
        model models[] = {lone_vertices(size, 0), tree(size, 1, 0), dense_blocks(size, 1, 2)};
        for (size_t kind = 0; kind < LR_COUNT(models); kind++) {
            for (int32_t index = 0; index < named_ordering_count; index++) {
                linrail_sparse view = plain_view(*state, models[kind]);
                ordered found = order_view(*state, view, named_orderings[index]);
                assert_is_counted(&models[kind], &found);
            }
        }
    }
}

static void assert_refused(linrail_context *context, linrail_status status, const char *part) {
    assert_status(context, status, LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(context), part);
}

static void bad_arguments_are_refused(void **state) {
    linrail_context *context = *state;
    const linrail_ordering nd = LINRAIL_ORDERING_ND;
    linrail_sparse a = plain_view(context, tree(4, 1, 0));
    int32_t order[4];
    assert_int_equal(linrail_order(NULL, &a, nd, order, NULL), LINRAIL_INVALID_INPUT);
    assert_refused(context, linrail_order(context, NULL, nd, order, NULL), "NULL");
    assert_refused(context, linrail_order(context, &a, nd, NULL, NULL), "permutation");
    linrail_order_result unsized = {0};
    assert_refused(context, linrail_order(context, &a, nd, order, &unsized), "struct_size");
    const int unknown[] = {-1, LINRAIL_ORDERING_GIVEN, LINRAIL_ORDERING_ND + 1};
    for (size_t index = 0; index < LR_COUNT(unknown); index++)
        assert_refused(context,
                       linrail_order(context, &a, (linrail_ordering)unknown[index], order, NULL),
                       "ordering");
    linrail_sparse bad = a;
    bad.columns++;
    assert_refused(context, linrail_order(context, &bad, nd, order, NULL), "4 x 5");
    bad = a;
    bad.indices = (int32_t[]){0, 0, 1, 1, 2, 2, 77};
    assert_refused(context, linrail_order(context, &bad, nd, order, NULL), "77");
    assert_ok(context, linrail_order(context, &a, nd, order, NULL));
    assert_string_equal(linrail_context_message(context), "");
}

static void the_report_has_one_stage_however_many_calls(void **state) {
    (void)state;
    linrail_context *context = new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU});
    for (int call = 0; call < 2; call++)
        order_view(context, plain_view(context, grid(5, 5, 5)), LINRAIL_ORDERING_AUTO);
    linrail_report report = {.struct_size = sizeof report};
    assert_ok(context, linrail_context_report(context, &report));
    assert_int_equal(report.stage_count, 1);
    assert_string_equal(report.stages[0]->name, "order");
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same_counted_order),
        cmocka_unit_test(a_general_pattern_is_symmetrized),
        cmocka_unit_test(the_natural_order_is_the_identity),
        cmocka_unit_test(the_smallest_matrices_are_ordered),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(the_report_has_one_stage_however_many_calls),
    };
    return RUN_ON_CPU(tests);
}
