/* Solves through linrail/mpi.h, with the rows spread in every way. */
#include <math.h>

#include "distributed/spread.h"
#include "support/indefinite.h"
#include "support/problems.h"

static const linrail_direct_options DEFAULTS = {0};

static sparse_form varied_form(int variant) {
    const sparse_form forms[] = {
        {.stored = BOTH_TRIANGLES},
        {.index_type = LINRAIL_INDEX64, .index_base = 1, .value_memory = tested_memory()},
        {.stored = UPPER_TRIANGLE,
         .offset_type = LINRAIL_INDEX64,
         .index_memory = tested_memory(),
         .is_shuffled = true,
         .has_duplicates = true},
        {.stored = BOTH_TRIANGLES,
         .index_base = 1,
         .index_memory = tested_memory(),
         .value_memory = tested_memory()},
    };
    return forms[variant % (int)LR_COUNT(forms)];
}

static void check_splits(const group *ranks) {
    for (row_split split = 0; split < ROW_SPLITS; split++) {
        for (int variant = 0; variant < 4; variant++) {
            begin_case("split %d, form %d", split, variant);
            model a = square_mesh_model((linrail_scalar)((split + variant) % 4), 9);
            mpi_solver s = new_spread(ranks, a, split, varied_form(variant), DEFAULTS);
            spread_analyze_and_factor(&s);
            /* Neighbors differ in layout and memory. */
            dense_form form = {.layout = (linrail_layout)((ranks->rank + variant) % 2),
                               .memory = ranks->rank % 3 == variant % 3 ? LINRAIL_MEMORY_HOST
                                                                        : tested_memory(),
                               .gap = variant};
            block b = random_block(&a, 1 + variant);
            spread_solve(&s, LINRAIL_PLAIN, &b, form);
            end_case();
        }
    }
}

static void rows_may_lie_anywhere_in_any_form(void **state) {
    check_groups(*state, check_splits);
}

static void check_methods(const group *ranks) {
    for (linrail_scalar scalar = 0; scalar <= LINRAIL_COMPLEX64; scalar++) {
        for (int32_t method = LINRAIL_DIRECT_CHOLESKY; method <= LINRAIL_DIRECT_LU; method++) {
            begin_case("%s, method %d", linrail_scalar_name(scalar), method);
            model a = cubic_mesh_model(scalar, 7);
            if (method != LINRAIL_DIRECT_CHOLESKY)
                a = paired_variant(&a, method == LINRAIL_DIRECT_LU ? LINRAIL_GENERAL : a.symmetry);
            mpi_solver s = new_spread(ranks, a, REVERSED_SPLIT, (sparse_form){0}, DEFAULTS);
            spread_analyze_and_factor(&s);
            assert_int_equal(spread_result(&s).method, method);
            block b = random_block(&a, 3);
            for (linrail_operation op = 0; op <= LINRAIL_CONJUGATE_TRANSPOSE; op++)
                spread_solve(&s, op, &b, (dense_form){.memory = tested_memory()});
            end_case();
        }
    }
}

static void every_method_type_and_operation_solves(void **state) {
    check_groups(*state, check_methods);
}

static void check_extreme_sizes(const group *ranks) {
    for (int32_t order = 1; order <= 3; order++) {
        model a = dense_model(LINRAIL_FLOAT64, order);
        mpi_solver s = new_spread(ranks, a, EVEN_SPLIT, (sparse_form){0}, DEFAULTS);
        spread_analyze_and_factor(&s);
        block wide = random_block(&a, 70);
        spread_solve(&s, LINRAIL_PLAIN, &wide, (dense_form){.memory = tested_memory()});
        linrail_dense none = {.struct_size = sizeof none, .rows = s.view.rows};
        assert_ok(ranks->context, linrail_mpi_direct_solve(s.plan, LINRAIL_PLAIN, &none, &none));
    }
    linrail_sparse empty = {.struct_size = sizeof empty, .offsets = (int32_t[]){0}};
    linrail_dense b = {.struct_size = sizeof b, .columns = 1};
    assert_ok(ranks->context, linrail_mpi_solve(ranks->context, ranks->communicator, NULL, &empty,
                                                0, &b, &b, NULL));
}

static void there_may_be_more_ranks_than_rows(void **state) {
    check_groups(*state, check_extreme_sizes);
}

static void check_refactoring(const group *ranks) {
    for (int variant = 0; variant < 2; variant++) {
        model a = cubic_mesh_model(LINRAIL_FLOAT64, 9);
        block b = random_block(&a, 2);
        mpi_solver s = new_spread(ranks, a, EVEN_SPLIT, varied_form(variant), DEFAULTS);
        spread_analyze_and_factor(&s);
        block first = spread_solve(&s, LINRAIL_PLAIN, &b, (dense_form){0});
        mpi_solver other = s;
        respread(&other, redrawn(&a), EVEN_SPLIT, varied_form(variant));
        int64_t requests = requests_so_far(ranks->context);
        assert_ok(ranks->context, spread_factor(&other));
        spread_solve(&other, LINRAIL_PLAIN, &b, (dense_form){0});
        assert_ok(ranks->context, spread_factor(&s));
        block again = spread_solve(&s, LINRAIL_PLAIN, &b, (dense_form){0});
        assert_int_equal(requests_so_far(ranks->context), requests);
        assert_same_bits(&first, &again);

        respread(&s, a, LOPSIDED_SPLIT, varied_form(variant));
        spread_analyze_and_factor(&s);
        block moved = spread_solve(&s, LINRAIL_PLAIN, &b, (dense_form){0});
        assert_same_bits(&first, &moved);
    }
}

static void repeats_allocate_nothing_and_give_the_same_bits(void **state) {
    check_groups(*state, check_refactoring);
}

static void check_missing_values(const group *ranks) {
    model mesh = square_mesh_model(LINRAIL_FLOAT64, 12);
    model a = with_rows_shuffled(&mesh);
    mpi_solver s = new_spread(ranks, a, EVEN_SPLIT, (sparse_form){0}, DEFAULTS);
    mpi_solver bare = s;
    if (ranks->rank == ranks->size - 1)
        bare.view.values = NULL;
    assert_ok(ranks->context, spread_analyze(&bare));
    assert_int_equal(spread_result(&s).matchings, 0);
    assert_ok(ranks->context, spread_factor(&s));
    assert_spread_solves(&s);
    assert_ok(ranks->context, spread_analyze(&s));
    assert_int_equal(spread_result(&s).matchings, 1);
}

static void the_analysis_uses_values_if_all_ranks_have_them(void **state) {
    check_groups(*state, check_missing_values);
}

static void check_given_order(const group *ranks) {
    model a = tridiagonal_model(LINRAIL_FLOAT64, 5000);
    int64_t *given = SCRATCH(int64_t, a.order);
    int64_t *found = SCRATCH(int64_t, a.order);
    for (int32_t step = 0; step < a.order; step++)
        given[step] = a.order - step;
    linrail_direct_options options = {.permutation = ranks->rank == 0 ? given : NULL};
    mpi_solver s = new_spread(ranks, a, REVERSED_SPLIT, varied_form(1), options);
    spread_analyze_and_factor(&s);
    assert_spread_solves(&s);
    assert_int_equal(spread_result(&s).ordering, LINRAIL_ORDERING_GIVEN);
    bool wants_order = ranks->rank != 1;
    assert_ok(ranks->context,
              linrail_mpi_direct_get_permutation(s.plan, wants_order ? found : NULL));
    if (wants_order)
        assert_memory_equal(found, given, (size_t)a.order * sizeof *given);
    given[7] += (int64_t)1 << 32;
    assert_all_refuse(ranks, spread_analyze(&s), "entry 8 of the permutation");
}

static void an_order_has_the_type_and_base_of_the_blocks(void **state) {
    check_groups(*state, check_given_order);
}

static void check_one_call(const group *ranks) {
    linrail_context *context = ranks->context;
    model mesh = square_mesh_model(LINRAIL_COMPLEX128, 10);
    mpi_solver s = {.ranks = *ranks};
    respread(&s, unsymmetric_variant(&mesh), ALL_ON_ROOT, (sparse_form){0});
    if (ranks->rank == 0)
        s.view = sparse_view(context, &s.a,
                             (sparse_form){.format = LINRAIL_CSC, .value_memory = tested_memory()});
    block b = random_block(&s.a, 2);
    block part = own_rows(&s, &b);
    linrail_dense in_place = dense_view(context, &part, (dense_form){0});
    linrail_direct_result result = {.struct_size = sizeof result};
    assert_ok(context, linrail_mpi_solve(context, ranks->communicator, NULL, &s.view, 0, &in_place,
                                         &in_place, &result));
    block x = whole_solution(&s, &in_place);
    assert_at_most(backward_error(&s.a, LINRAIL_PLAIN, &b, &x), 1e-14);
    assert_int_equal(result.method, LINRAIL_DIRECT_LU);
}

static void one_call_solves_a_csc_matrix_on_rank_0_in_place(void **state) {
    check_groups(*state, check_one_call);
}

/* After one call with [1 1; 1 1 + gap]. */
static int32_t warnings_of_solving(const group *ranks, double gap) {
    model a = with_constants(dense_model(LINRAIL_FLOAT64, 2), 1, 1);
    put_entry(&a, 1, 1, 1 + gap);
    mpi_solver s = {.ranks = *ranks};
    respread(&s, a, ALL_ON_ROOT, (sparse_form){0});
    block b = random_block(&a, 1);
    block part = own_rows(&s, &b);
    linrail_dense x = dense_view(ranks->context, &part, (dense_form){0});
    assert_ok(ranks->context, linrail_mpi_solve(ranks->context, ranks->communicator, NULL, &s.view,
                                                0, &x, &x, NULL));
    return report_of_context(ranks->context).warning_count;
}

static void check_latest_warnings(const group *ranks) {
    int32_t before = warnings_of_solving(ranks, 1);
    assert_int_equal(warnings_of_solving(ranks, 0x1p-49), before + 1);
    assert_int_equal(warnings_of_solving(ranks, 1), before);
}

static void one_call_drops_the_warnings_of_the_last(void **state) {
    check_groups(*state, check_latest_warnings);
}

static void check_report(const group *ranks) {
    model a = cubic_mesh_model(LINRAIL_FLOAT64, 12);
    mpi_solver s = new_spread(ranks, a, EVEN_SPLIT, (sparse_form){0}, DEFAULTS);
    spread_analyze_and_factor(&s);
    assert_ok(ranks->context, spread_factor(&s));
    assert_spread_solves(&s);
    linrail_report report = spread_report(&s);
    linrail_direct_result result = spread_result(&s);
    char json[8192] = "";
    assert_true(linrail_report_json(&report, json, sizeof json) < sizeof json);
    assert_same_on_all_ranks(ranks, json, sizeof json);
    assert_same_on_all_ranks(ranks, &result, sizeof result);
    assert_ran_as_asked(&report);
    assert_true(has_stage(&report, "factor") && has_stage(&report, "solve"));
    assert_contains(json, "\"inertia\": {\"positive\": 1728, \"negative\": 0, \"zero\": 0}");
    assert_contains(json, "\"ranks\": {\"0\": {\"device\": ");

    double flops = 0;
    linrail_mpi_rank_result part = {.struct_size = sizeof part};
    for (int rank = 0; rank < ranks->size; rank++) {
        assert_int_equal(linrail_mpi_direct_get_rank_result(s.plan, rank, &part), LINRAIL_OK);
        assert_contains(part.device, testing_gpu() ? "cuda" : "cpu");
        assert_true(part.flops > 0 && part.peak_host_bytes <= report.peak_host_bytes);
        assert_int_equal(part.bytes_sent > 0, ranks->size > 1);
        if (rank == ranks->rank)
            assert_int_equal(part.peak_host_bytes, ranks->context->host_memory.peak);
        flops += part.flops;
    }
    assert_at_most(fabs(flops / result.executed_flops - 1), 0.05);
    assert_int_equal(linrail_mpi_direct_get_rank_result(s.plan, ranks->size, &part),
                     LINRAIL_INVALID_INPUT);
}

static void all_ranks_have_one_report_that_lists_them(void **state) {
    check_groups(*state, check_report);
}

static void check_safe_path(const group *ranks) {
    linrail_direct_options options = {.ordering = LINRAIL_ORDERING_NATURAL};
    model a = trap_model(LINRAIL_FLOAT64, 40, 20);
    mpi_solver s = new_spread(ranks, a, EVEN_SPLIT, (sparse_form){0}, options);
    spread_analyze_and_factor(&s);
    assert_spread_solves(&s);
    linrail_report report = spread_report(&s);
    assert_int_equal(spread_result(&s).pivoting, LINRAIL_PIVOTING_DELAYED);
    assert_int_equal(has_warning(&report, "on rank 0 alone"), ranks->size > 1);
}

static void delayed_pivoting_says_that_it_runs_on_one_rank(void **state) {
    check_groups(*state, check_safe_path);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_may_lie_anywhere_in_any_form),
        cmocka_unit_test(every_method_type_and_operation_solves),
        cmocka_unit_test(there_may_be_more_ranks_than_rows),
        cmocka_unit_test(repeats_allocate_nothing_and_give_the_same_bits),
        cmocka_unit_test(the_analysis_uses_values_if_all_ranks_have_them),
        cmocka_unit_test(an_order_has_the_type_and_base_of_the_blocks),
        cmocka_unit_test(one_call_solves_a_csc_matrix_on_rank_0_in_place),
        cmocka_unit_test(one_call_drops_the_warnings_of_the_last),
        cmocka_unit_test(delayed_pivoting_says_that_it_runs_on_one_rank),
        cmocka_unit_test(all_ranks_have_one_report_that_lists_them),
    };
    start_ranks();
    return stop_ranks(RUN_ON_EACH_DEVICE(tests));
}
