/* Bad input on one rank is refused on all, and leaves the plan usable. */
#include <math.h>

#include "distributed/spread.h"

enum {
    ORDER = 24
};

static bool is_last(const group *ranks) {
    return ranks->rank == ranks->size - 1;
}

static mpi_solver chain(const group *ranks) {
    return new_spread(ranks, tridiagonal_model(LINRAIL_FLOAT64, ORDER), EVEN_SPLIT,
                      (sparse_form){0}, (linrail_direct_options){0});
}

/* Spoils a block, and returns words of the refusal; NULL after the last fault. */
static const char *spoil_block(mpi_solver *s, int fault) {
    linrail_sparse *view = &s->view;
    int32_t *offsets = (int32_t *)view->offsets;
    switch (fault) {
    case 0:
        s->first_row--;
        return "must not overlap";
    case 1:
        view->rows--;
        return "no rank has rows 23 to 23";
    case 2:
        view->rows--;
        s->first_row++;
        return "must leave no gap";
    case 3:
        s->first_row = INT64_MAX;
        return "do not lie in a square matrix of 24 columns";
    case 4:
        s->first_row = -1;
        return "first_row counts from 0";
    case 5:
        view->columns++;
        return "a.columns is 24 on rank 0, but 25 on rank";
    case 6:
        view->scalar = LINRAIL_FLOAT32;
        return "a.scalar is 0 on rank 0, but 1 on rank";
    case 7:
        view->symmetry = LINRAIL_GENERAL;
        return "a.symmetry is";
    case 8:
        view->index_base = 1;
        return "a.index_base is 0 on rank 0";
    case 9:
        view->index_type = LINRAIL_INDEX64;
        return "a.index_type is 0 on rank 0";
    case 10:
        view->format = LINRAIL_CSC;
        return "must be CSR";
    case 11:
        view->struct_size = 0;
        return "struct_size of a";
    case 12:
        view->offsets = NULL;
        return "a.offsets is NULL";
    case 13:
        ((int32_t *)view->indices)[offsets[view->rows] - 1] = ORDER;
        return "in row 23, has index 24";
    case 14:
        offsets[view->rows] = 0;
        return "row 23 starts at offset";
    default:
        return NULL;
    }
}

static void check_blocks(const group *ranks) {
    mpi_solver s = chain(ranks);
    for (int fault = 0;; fault++) {
        mpi_solver bad = s;
        respread(&bad, s.a, EVEN_SPLIT, (sparse_form){0});
        const char *words = spoil_block(&bad, fault);
        if (!words)
            break;
        assert_all_refuse(ranks, spread_analyze(is_last(ranks) ? &bad : &s), words);
        assert_all_refuse(ranks, spread_factor(&s), "linrail_mpi_direct_analyze first");
    }
    assert_all_refuse(ranks, linrail_mpi_direct_analyze(s.plan, NULL, 0), "a is NULL");
    assert_all_refuse(ranks, linrail_mpi_direct_get_permutation(s.plan, NULL), "analyze first");
    spread_analyze_and_factor(&s);
    assert_spread_solves(&s);
}

static void bad_blocks_are_refused(void **state) {
    check_groups_of_several(*state, check_blocks);
}

static void check_values(const group *ranks) {
    mpi_solver s = chain(ranks);
    spread_analyze_and_factor(&s);
    mpi_solver bad = s;
    respread(&bad, s.a, EVEN_SPLIT, (sparse_form){0});
    if (is_last(ranks))
        overwrite_entry(&bad.view, (int32_t)bad.view.rows - 1, ORDER - 1, NAN);
    assert_all_refuse(ranks, spread_factor(&bad), "NaN or infinite in row 23, column 23");
    assert_ok(ranks->context, spread_factor(&s));
    if (is_last(ranks))
        bad.view.values = NULL;
    assert_all_refuse(ranks, spread_factor(&bad), "values is NULL");
    assert_all_refuse(ranks, linrail_mpi_direct_solve(s.plan, LINRAIL_PLAIN, NULL, NULL),
                      "linrail_mpi_direct_factor first");
    assert_ok(ranks->context, spread_factor(&s));
    assert_spread_solves(&s);
}

static void bad_values_are_refused_and_end_the_older_factors(void **state) {
    check_groups(*state, check_values);
}

typedef struct solve_call {
    linrail_operation operation;
    linrail_dense b;
    linrail_dense x;
} solve_call;

static const char *spoil_solve(solve_call *call, int fault) {
    switch (fault) {
    case 0:
        call->operation = LINRAIL_TRANSPOSE;
        return "the operation is 0 on rank 0, but 1 on rank";
    case 1:
        call->b.columns = call->x.columns = 1;
        return "b has 2 columns on rank 0, but 1 on rank";
    case 2:
        call->x.rows--;
        return "x has";
    case 3:
        call->b.scalar = LINRAIL_FLOAT32;
        return "b is float32, but the matrix is float64";
    case 4:
        call->x.values = NULL;
        return "x.values is NULL";
    case 5:
        ((double *)call->b.values)[2 * call->b.rows - 1] = INFINITY;
        return "b is NaN or infinite in row 23, column 1";
    default:
        return NULL;
    }
}

static void check_sides(const group *ranks) {
    linrail_context *context = ranks->context;
    mpi_solver s = chain(ranks);
    spread_analyze_and_factor(&s);
    block b = random_block(&s.a, 2);
    block part = own_rows(&s, &b);
    linrail_dense x = dense_view(context, &part, (dense_form){0});
    solve_call good = {LINRAIL_PLAIN, dense_view(context, &part, (dense_form){0}), x};
    for (int fault = 0;; fault++) {
        solve_call bad = {LINRAIL_PLAIN, dense_view(context, &part, (dense_form){0}), x};
        const char *words = spoil_solve(&bad, fault);
        if (!words)
            break;
        const solve_call *call = is_last(ranks) ? &bad : &good;
        assert_all_refuse(
            ranks, linrail_mpi_direct_solve(s.plan, call->operation, &call->b, &call->x), words);
        block untouched = block_of(context, &x);
        assert_same_bits(&untouched, &part);
    }
    assert_spread_solves(&s);

    respread(&s, s.a, ALL_ON_ROOT, (sparse_form){0});
    spread_analyze_and_factor(&s);
    assert_all_refuse(ranks, linrail_mpi_direct_solve(s.plan, LINRAIL_PLAIN, &x, &x),
                      "this rank has none of the matrix");
}

static void bad_right_hand_sides_are_refused_and_leave_x_alone(void **state) {
    check_groups_of_several(*state, check_sides);
}

static void check_calls(const group *ranks) {
    mpi_solver s = chain(ranks);
    spread_analyze_and_factor(&s);
    assert_all_refuse(ranks,
                      is_last(ranks) ? linrail_mpi_direct_get_permutation(s.plan, NULL)
                                     : spread_factor(&s),
                      "all ranks must make the same calls");
    assert_ok(ranks->context, spread_factor(&s));
    assert_spread_solves(&s);
}

static void differing_calls_are_refused(void **state) {
    check_groups_of_several(*state, check_calls);
}

static void check_creation(const group *ranks) {
    linrail_context *context = ranks->context;
    MPI_Comm communicator = ranks->communicator;
    bool is_odd = is_last(ranks);
    linrail_mpi_direct *plan = NULL;
    linrail_direct_options options = {.struct_size = sizeof options, .skip_check = is_odd};
    assert_all_refuse(ranks, linrail_mpi_direct_create(context, communicator, &options, &plan),
                      "options.skip_check differs from rank 0's");
    options = (linrail_direct_options){.struct_size = sizeof options, .method = 9};
    assert_all_refuse(ranks, linrail_mpi_direct_create(context, communicator, &options, &plan),
                      "options.method is 9");
    assert_all_refuse(ranks,
                      linrail_mpi_direct_create(context, communicator, NULL, is_odd ? NULL : &plan),
                      "the address for the plan is NULL");
    assert_int_equal(linrail_mpi_direct_create(is_odd ? NULL : context, communicator, NULL, &plan),
                     LINRAIL_INVALID_INPUT);
    assert_null(plan);
    linrail_direct_result result = {.struct_size = is_odd ? 0 : sizeof result};
    assert_all_refuse(ranks,
                      linrail_mpi_solve(context, communicator, NULL, NULL, 0, NULL, NULL, &result),
                      "result has no struct_size");
}

static void bad_or_differing_options_are_refused(void **state) {
    check_groups_of_several(*state, check_creation);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_blocks_are_refused),
        cmocka_unit_test(bad_values_are_refused_and_end_the_older_factors),
        cmocka_unit_test(bad_right_hand_sides_are_refused_and_leave_x_alone),
        cmocka_unit_test(differing_calls_are_refused),
        cmocka_unit_test(bad_or_differing_options_are_refused),
    };
    start_ranks();
    return stop_ranks(RUN_ON_EACH_DEVICE(tests));
}
