/* A failure on one rank reaches all, and leaves the plan usable. */
#include <stdio.h>

#include "distributed/spread.h"
#include "support/indefinite.h"

static mpi_solver mesh(const group *ranks, int32_t side, linrail_direct_options options) {
    return new_spread(ranks, cubic_mesh_model(LINRAIL_FLOAT64, side), EVEN_SPLIT, (sparse_form){0},
                      options);
}

static void check_pivots(const group *ranks) {
    mpi_solver s = mesh(ranks, 8, (linrail_direct_options){.method = LINRAIL_DIRECT_CHOLESKY});
    assert_ok(ranks->context, spread_analyze(&s));
    for (int32_t row = 0; row < s.a.order; row += 73) {
        model lamed = redrawn(&s.a);
        put_entry(&lamed, row, row, 1e-3 * lamed.entries[row].value);
        mpi_solver bad = s;
        respread(&bad, lamed, EVEN_SPLIT, (sparse_form){0});
        assert_all_fail(ranks, spread_factor(&bad), LINRAIL_NOT_POSITIVE_DEFINITE, "pivot of row");
        linrail_direct_result result = spread_result(&s);
        assert_in_range(result.failed_row, 0, s.a.order - 1);
        assert_same_on_all_ranks(ranks, &result, sizeof result);
        assert_int_equal(spread_report(&s).status, LINRAIL_NOT_POSITIVE_DEFINITE);
    }
    assert_ok(ranks->context, spread_factor(&s));
    assert_spread_solves(&s);

    model ones = with_constants(dense_model(LINRAIL_FLOAT64, 30), 1, 1);
    s = new_spread(ranks, ones, EVEN_SPLIT, (sparse_form){0}, (linrail_direct_options){0});
    assert_ok(ranks->context, spread_analyze(&s));
    assert_all_fail(ranks, spread_factor(&s), LINRAIL_SINGULAR, "singular");
}

static void a_bad_pivot_reaches_all_ranks(void **state) {
    check_groups(*state, check_pivots);
}

static void check_inaccuracy(const group *ranks) {
    mpi_solver s = mesh(ranks, 6, (linrail_direct_options){.max_backward_error = 1e-30});
    spread_analyze_and_factor(&s);
    block b = random_block(&s.a, 1);
    block part = own_rows(&s, &b);
    linrail_dense view = dense_view(ranks->context, &part, (dense_form){.memory = tested_memory()});
    assert_all_fail(ranks, linrail_mpi_direct_solve(s.plan, LINRAIL_PLAIN, &view, &view),
                    LINRAIL_INACCURATE, "backward error");
    block x = whole_solution(&s, &view);
    assert_at_most(backward_error(&s.a, LINRAIL_PLAIN, &b, &x), 1e-14);
}

static void an_inaccurate_solution_is_delivered(void **state) {
    check_groups(*state, check_inaccuracy);
}

/* Factors while one rank's account is full, as if of other plans. */
static linrail_status factor_without_room(const mpi_solver *s, int rank, lr_account *account) {
    int64_t taken = s->ranks.rank == rank ? lr_account_room(account) : 0;
    account->used += taken;
    linrail_status status = spread_factor(s);
    account->used -= taken;
    return status;
}

static void check_limits(const group *ranks) {
    linrail_context *context = ranks->context;
    for (int rank = 0; rank < ranks->size; rank++) {
        char words[32];
        snprintf(words, sizeof words, rank > 0 ? "on rank %d: " : "memory", rank);
        mpi_solver s = mesh(ranks, 10, (linrail_direct_options){0});
        assert_ok(context, spread_analyze(&s));
        assert_all_fail(ranks, factor_without_room(&s, rank, tested_account(context)),
                        LINRAIL_OUT_OF_MEMORY, words);
        assert_ok(context, spread_factor(&s));
        assert_spread_solves(&s);
    }
    linrail_direct_options options = {.method = LINRAIL_DIRECT_LU,
                                      .pivoting = LINRAIL_PIVOTING_DELAYED};
    mpi_solver s = new_spread(ranks, cubic_mesh_model(LINRAIL_FLOAT64, 6), ALL_ON_ROOT,
                              (sparse_form){0}, options);
    assert_ok(context, spread_analyze(&s));
    assert_all_fail(ranks, factor_without_room(&s, 0, &context->host_memory), LINRAIL_OUT_OF_MEMORY,
                    "delayed pivoting is not distributed, so all factors must fit on rank 0");
}

static void a_memory_limit_on_one_rank_stops_all(void **state) {
    check_groups_of_several(*state, check_limits);
}

/* Makes the calls from `*step` on, and leaves it at the one that failed. */
static linrail_status run_from(mpi_solver *s, const linrail_dense *b, const linrail_dense *x,
                               int *step) {
    for (; *step < 4; ++*step) {
        if (*step == 0)
            LR_TRY(
                linrail_mpi_direct_create(s->ranks.context, s->ranks.communicator, NULL, &s->plan));
        else if (*step == 1)
            LR_TRY(spread_analyze(s));
        else if (*step == 2)
            LR_TRY(spread_factor(s));
        else
            LR_TRY(linrail_mpi_direct_solve(s->plan, LINRAIL_PLAIN, b, x));
    }
    return LINRAIL_OK;
}

/* Refuses each of one rank's requests in turn, and repeats the call that fails. */
static void sweep_requests(mpi_solver *s, int rank, lr_account *account) {
    const group *ranks = &s->ranks;
    block b = random_block(&s->a, 2);
    block part = own_rows(s, &b);
    linrail_dense b_view = dense_view(ranks->context, &part, (dense_form){0});
    int failures = 0;
    for (int request = 1, was_refused = 1; was_refused; request++) {
        begin_case("request %d of rank %d", request, rank);
        linrail_dense x_view =
            blank_view(ranks->context, &part, (dense_form){.memory = tested_memory()});
        int step = 0;
        int64_t refused = account->requests + request;
        account->first_refused = refused;
        account->last_refused = ranks->rank == rank ? refused : 0;
        linrail_status status = run_from(s, &b_view, &x_view, &step);
        was_refused = account->requests >= refused;
        account->last_refused = 0;
        MPI_Bcast(&was_refused, 1, MPI_INT, rank, ranks->communicator);
        if (status != LINRAIL_OK) {
            failures++;
            assert_all_fail(ranks, status, LINRAIL_OUT_OF_MEMORY, "memory");
            assert_ok(ranks->context, run_from(s, &b_view, &x_view, &step));
        }
        block x = whole_solution(s, &x_view);
        assert_at_most(backward_error(&s->a, LINRAIL_PLAIN, &b, &x), 1e-14);
        linrail_mpi_direct_destroy(s->plan);
        end_case();
    }
    assert_true(failures > 0);
}

static void check_refusals(const group *ranks) {
    model a = square_mesh_model(LINRAIL_FLOAT64, 12);
    mpi_solver s = {.ranks = *ranks};
    if (ranks->size == 3)
        a = paired_variant(&a, LINRAIL_GENERAL);
    respread(&s, a, EVEN_SPLIT,
             (sparse_form){.index_type = LINRAIL_INDEX64, .value_memory = tested_memory()});
    for (int rank = 0; rank < ranks->size; rank++) {
        sweep_requests(&s, rank, &ranks->context->host_memory);
        if (testing_gpu())
            sweep_requests(&s, rank, &ranks->context->device_memory);
    }
}

static void any_allocation_on_any_rank_may_fail(void **state) {
    check_groups(*state, check_refusals);
}

static void check_cancels(const group *ranks) {
    linrail_context *context = ranks->context;
    mpi_solver s = mesh(ranks, 6, (linrail_direct_options){0});
    block b = random_block(&s.a, 1);
    block part = own_rows(&s, &b);
    linrail_dense view = dense_view(context, &part, (dense_form){0});
    for (int rank = 0; rank <= ranks->size; rank++) {
        for (int first = 1; first < 4; first++) {
            int step = first;
            if (ranks->rank == rank || rank == ranks->size)
                linrail_context_cancel(context);
            assert_all_fail(ranks, run_from(&s, &view, &view, &step), LINRAIL_CANCELLED, "cancel");
            assert_int_equal(step, first);
            assert_ok(context, run_from(&s, &view, &view, &step));
            assert_spread_solves(&s);
        }
    }
}

static void a_cancel_on_any_rank_stops_one_call(void **state) {
    check_groups(*state, check_cancels);
}

static int count_down(void *calls_left, const char *stage, double fraction) {
    (void)stage;
    (void)fraction;
    return --*(int *)calls_left == 0;
}

static void check_callbacks(const group *ranks) {
    linrail_context *context = ranks->context;
    mpi_solver s = mesh(ranks, 7, (linrail_direct_options){0});
    block b = random_block(&s.a, 1);
    block part = own_rows(&s, &b);
    linrail_dense b_view = dense_view(context, &part, (dense_form){0});
    linrail_dense x_view = blank_view(context, &part, (dense_form){0});
    for (int rank = 0; rank < ranks->size; rank++) {
        int calls = 0;
        for (int has_refused = 1; has_refused;) {
            int step = 1;
            int calls_left = ++calls;
            context->options.progress = ranks->rank == rank ? count_down : NULL;
            context->options.progress_data = &calls_left;
            linrail_status status = run_from(&s, &b_view, &x_view, &step);
            context->options.progress = NULL;
            has_refused = calls_left <= 0;
            MPI_Bcast(&has_refused, 1, MPI_INT, rank, ranks->communicator);
            assert_all_fail(ranks, status, has_refused ? LINRAIL_CANCELLED : LINRAIL_OK, "");
            assert_ok(context, run_from(&s, &b_view, &x_view, &step));
            assert_spread_solves(&s);
        }
        assert_true(calls > 3);
    }
}

static void a_progress_callback_on_any_rank_may_refuse_at_any_time(void **state) {
    check_groups_of_several(*state, check_callbacks);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_pivot_reaches_all_ranks),
        cmocka_unit_test(an_inaccurate_solution_is_delivered),
        cmocka_unit_test(any_allocation_on_any_rank_may_fail),
        cmocka_unit_test(a_cancel_on_any_rank_stops_one_call),
        cmocka_unit_test(a_progress_callback_on_any_rank_may_refuse_at_any_time),
        cmocka_unit_test(a_memory_limit_on_one_rank_stops_all),
    };
    start_ranks();
    return stop_ranks(RUN_ON_EACH_DEVICE(tests));
}
