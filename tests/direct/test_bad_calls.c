/* Malformed views and options, and calls out of order. */
#include <math.h>

#include "support/solver.h"

#define assert_invalid(context, call, words)                                                       \
    do {                                                                                           \
        assert_status(context, call, LINRAIL_INVALID_INPUT);                                       \
        assert_contains(linrail_context_message(context), words);                                  \
    } while (0)

enum {
    ORDER = 5
};

static solver small_solver(linrail_context *context, linrail_direct_options options) {
    return new_solver(context, tridiagonal_model(LINRAIL_FLOAT64, ORDER), (sparse_form){0},
                      options);
}

/* A wrong value for one field of a struct, and the words that its refusal must have. */
typedef struct wrong_field {
    size_t offset;
    size_t size;
    int64_t value;
    const char *words;
} wrong_field;

#define WRONG(type, field, value, words)                                                           \
    { offsetof(type, field), sizeof(((type *)NULL)->field), value, words }

static void *with_wrong_field(const void *sound, const wrong_field *wrong) {
    char *copy = scratch_copy(sound, 1, *(const size_t *)sound);
    if (wrong->size == sizeof(int64_t))
        *(int64_t *)(copy + wrong->offset) = wrong->value;
    else
        *(int32_t *)(copy + wrong->offset) = (int32_t)wrong->value;
    return copy;
}

static void bad_fields_of_a_sparse_view(void **state) {
    const wrong_field fields[] = {WRONG(linrail_sparse, struct_size, 0, "struct_size"),
                                  WRONG(linrail_sparse, rows, -1, "rows"),
                                  WRONG(linrail_sparse, rows, INT64_C(1) << 31, "rows"),
                                  WRONG(linrail_sparse, columns, 7, "5 x 7"),
                                  WRONG(linrail_sparse, scalar, 4, "scalar"),
                                  WRONG(linrail_sparse, format, 2, "format"),
                                  WRONG(linrail_sparse, symmetry, -1, "symmetry"),
                                  WRONG(linrail_sparse, index_base, 2, "index_base"),
                                  WRONG(linrail_sparse, index_base, 1, "first offset"),
                                  WRONG(linrail_sparse, offset_type, 2, "offset_type"),
                                  WRONG(linrail_sparse, index_type, 2, "index_type"),
                                  WRONG(linrail_sparse, index_memory, 2, "index_memory"),
                                  WRONG(linrail_sparse, value_memory, 2, "value_memory")};
    solver s = small_solver(*state, (linrail_direct_options){0});
    for (const wrong_field *wrong = fields; wrong < fields + LR_COUNT(fields); wrong++)
        assert_invalid(*state, linrail_direct_analyze(s.plan, with_wrong_field(&s.view, wrong)),
                       wrong->words);
    analyze_and_factor(&s);
    assert_solves(&s, 1);
}

static void a_rectangular_matrix(void **state) {
    solver s = small_solver(*state, (linrail_direct_options){0});
    s.view.symmetry = LINRAIL_GENERAL;
    s.view.columns = 7;
    assert_invalid(*state, analyze(&s), "5 x 7");
}

static void assert_pattern_is_refused(linrail_context *context, const int32_t offsets[ORDER + 1],
                                      const int32_t indices[ORDER], const char *words) {
    solver s = small_solver(context, (linrail_direct_options){0});
    s.view.index_memory = tested_memory();
    s.view.offsets = place(context, tested_memory(), offsets, (ORDER + 1) * sizeof(int32_t));
    s.view.indices =
        indices ? place(context, tested_memory(), indices, ORDER * sizeof(int32_t)) : NULL;
    assert_invalid(context, analyze(&s), words);
}

static void bad_offsets_and_indices(void **state) {
    const int32_t counting[] = {0, 1, 2, 3, 4, 5};
    assert_pattern_is_refused(*state, counting, (int32_t[]){0, 1, 2, 5, 4}, "entry 3");
    assert_pattern_is_refused(*state, counting, (int32_t[]){0, -1, 2, 3, 4}, "entry 1");
    assert_pattern_is_refused(*state, counting, NULL, "indices");
    assert_pattern_is_refused(*state, (int32_t[]){0, 1, 3, 2, 4, 5}, counting, "row 2");
    assert_pattern_is_refused(*state, (int32_t[]){0, 1, 2, 3, 4, -5}, counting, "row 4");
}

static void a_64_bit_index_is_not_truncated_into_range(void **state) {
    solver s =
        new_solver(*state, diagonal_model(LINRAIL_FLOAT64, ORDER),
                   (sparse_form){.index_type = LINRAIL_INDEX64}, (linrail_direct_options){0});
    ((int64_t *)s.view.indices)[2] += INT64_C(1) << 32;
    assert_invalid(*state, analyze(&s), "4294967298");
}

static void bad_permutations(void **state) {
    const int32_t permutations[][ORDER] = {{0, 1, 2, 3, 5}, {0, 1, -1, 3, 4}, {0, 3, 2, 3, 4}};
    for (size_t bad = 0; bad < LR_COUNT(permutations); bad++) {
        solver s = small_solver(*state, (linrail_direct_options){.permutation = permutations[bad]});
        assert_invalid(*state, analyze(&s), "permutation");
    }
}

static void assert_options_are_refused(linrail_context *context,
                                       const linrail_direct_options *options, const char *words) {
    solver s = small_solver(context, (linrail_direct_options){0});
    block b = random_block(&s.a, 1);
    linrail_dense view = dense_view(context, &b, (dense_form){0});
    assert_invalid(context, linrail_solve(context, options, &s.view, &view, &view, NULL), words);
}

static void bad_options(void **state) {
    const wrong_field fields[] = {
        WRONG(linrail_direct_options, struct_size, 0, "struct_size"),
        WRONG(linrail_direct_options, method, 99, "method"),
        WRONG(linrail_direct_options, ordering, -1, "ordering"),
        WRONG(linrail_direct_options, ordering, LINRAIL_ORDERING_GIVEN, "permutation"),
        WRONG(linrail_direct_options, expected_columns, -1, "expected_columns"),
        WRONG(linrail_direct_options, pivoting, 3, "pivoting"),
        WRONG(linrail_direct_options, factor_precision, 3, "factor_precision")};
    linrail_direct_options options = {.struct_size = sizeof options};
    for (const wrong_field *wrong = fields; wrong < fields + LR_COUNT(fields); wrong++)
        assert_options_are_refused(*state, with_wrong_field(&options, wrong), wrong->words);
    options.max_backward_error = -1;
    assert_options_are_refused(*state, &options, "max_backward_error");
    options.max_backward_error = NAN;
    assert_options_are_refused(*state, &options, "max_backward_error");
}

static void bad_dense_views_leave_x_untouched(void **state) {
    const wrong_field fields[] = {WRONG(linrail_dense, struct_size, 0, "struct_size"),
                                  WRONG(linrail_dense, rows, ORDER - 1, "4"),
                                  WRONG(linrail_dense, columns, 1, "1"),
                                  WRONG(linrail_dense, columns, -1, "columns"),
                                  WRONG(linrail_dense, leading_dimension, 4, "leading_dimension"),
                                  WRONG(linrail_dense, scalar, LINRAIL_FLOAT32, "float32"),
                                  WRONG(linrail_dense, layout, 2, "layout"),
                                  WRONG(linrail_dense, memory, 2, "memory")};
    solver s = small_solver(*state, (linrail_direct_options){0});
    analyze_and_factor(&s);
    block given = random_block(&s.a, 2);
    linrail_dense b = dense_view(*state, &given, (dense_form){0});
    linrail_dense x = dense_view(*state, &given, (dense_form){0});
    for (const wrong_field *wrong = fields; wrong < fields + LR_COUNT(fields); wrong++) {
        assert_invalid(*state,
                       linrail_direct_solve(s.plan, LINRAIL_PLAIN, with_wrong_field(&b, wrong), &x),
                       wrong->words);
        assert_invalid(*state,
                       linrail_direct_solve(s.plan, LINRAIL_PLAIN, &b, with_wrong_field(&x, wrong)),
                       wrong->words);
    }
    assert_invalid(*state, linrail_direct_solve(s.plan, 3, &b, &x), "operation");
    assert_invalid(*state, linrail_direct_solve(s.plan, LINRAIL_PLAIN, NULL, &x), "NULL");
    block afterwards = block_of(*state, &x);
    assert_same_bits(&afterwards, &given);
    assert_solves(&s, 1);
}

static void x_may_interleave_with_b_but_not_overlap_it(void **state) {
    solver s = small_solver(*state, (linrail_direct_options){0});
    analyze_and_factor(&s);
    block given = random_block(&s.a, 4);
    linrail_dense whole =
        dense_view(*state, &given, (dense_form){LINRAIL_ROW_MAJOR, tested_memory(), 1});
    linrail_dense b = whole;
    b.columns = 2;
    linrail_dense x = b;
    x.values = (double *)b.values + 1;
    assert_invalid(*state, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &b, &x), "overlap");
    x.values = (double *)b.values + 2;
    assert_ok(*state, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &b, &x));
    block found = block_of(*state, &whole);
    found.values = block_column(&found, 2);
    given.columns = 2;
    assert_at_most(backward_error(&s.a, LINRAIL_PLAIN, &given, &found), 1e-14);
}

static void memory_of_the_wrong_kind(void **state) {
    solver s = small_solver(*state, (linrail_direct_options){0});
    assert_ok(*state, analyze(&s));
    assert_invalid(*state, linrail_direct_factor(s.plan, s.view.values, 2), "memory");
    if (!testing_gpu())
        return;
    assert_invalid(*state, linrail_direct_factor(s.plan, s.view.values, LINRAIL_MEMORY_DEVICE),
                   "marked as device memory");
    replace_matrix(&s, s.a, (sparse_form){.value_memory = LINRAIL_MEMORY_DEVICE});
    assert_invalid(*state, linrail_direct_factor(s.plan, s.view.values, LINRAIL_MEMORY_HOST),
                   "marked as host memory");
}

static void calls_out_of_order(void **state) {
    solver s = small_solver(*state, (linrail_direct_options){0});
    block b = random_block(&s.a, 1);
    linrail_dense view = dense_view(*state, &b, (dense_form){0});
    assert_invalid(*state, factor(&s), "analyze");
    assert_invalid(*state, linrail_direct_get_permutation(s.plan, SCRATCH(int32_t, ORDER)),
                   "analyze");
    assert_invalid(*state, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &view, &view), "analyze");
    analyze_and_factor(&s);
    assert_ok(*state, analyze(&s));
    assert_invalid(*state, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &view, &view), "factor");
    assert_ok(*state, factor(&s));
    assert_string_equal(linrail_context_message(*state), "");
    assert_solves(&s, 1);
}

static void null_arguments(void **state) {
    solver s = small_solver(*state, (linrail_direct_options){0});
    assert_invalid(*state, linrail_direct_analyze(s.plan, NULL), "NULL");
    assert_ok(*state, analyze(&s));
    assert_invalid(*state, linrail_direct_factor(s.plan, NULL, LINRAIL_MEMORY_HOST), "NULL");
    assert_invalid(*state, linrail_direct_get_permutation(s.plan, NULL), "NULL");
    linrail_direct *plan = NULL;
    const linrail_status statuses[] = {linrail_direct_create(NULL, NULL, &plan),
                                       linrail_direct_create(*state, NULL, NULL),
                                       linrail_direct_analyze(NULL, &s.view),
                                       linrail_direct_factor(NULL, NULL, LINRAIL_MEMORY_HOST),
                                       linrail_direct_solve(NULL, LINRAIL_PLAIN, NULL, NULL),
                                       linrail_direct_get_permutation(NULL, NULL),
                                       linrail_direct_get_result(NULL, NULL),
                                       linrail_direct_get_result(s.plan, NULL),
                                       linrail_direct_report(NULL, NULL),
                                       linrail_direct_report(s.plan, NULL),
                                       linrail_solve(NULL, NULL, NULL, NULL, NULL, NULL),
                                       linrail_solve(*state, NULL, NULL, NULL, NULL, NULL)};
    for (size_t call = 0; call < LR_COUNT(statuses); call++)
        assert_int_equal(statuses[call], LINRAIL_INVALID_INPUT);
    linrail_direct_destroy(NULL);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_fields_of_a_sparse_view),
        cmocka_unit_test(a_rectangular_matrix),
        cmocka_unit_test(bad_offsets_and_indices),
        cmocka_unit_test(a_64_bit_index_is_not_truncated_into_range),
        cmocka_unit_test(bad_permutations),
        cmocka_unit_test(bad_options),
        cmocka_unit_test(bad_dense_views_leave_x_untouched),
        cmocka_unit_test(x_may_interleave_with_b_but_not_overlap_it),
        cmocka_unit_test(memory_of_the_wrong_kind),
        cmocka_unit_test(calls_out_of_order),
        cmocka_unit_test(null_arguments),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
