/* Many rounds of new values and a solve, after which no more memory is in use than before. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults/jobs.h"
#include "faults/mock.h"
#include "support/iterative.h"
#include "support/pivoted.h"

enum {
    ROUNDS = 10000,
    WARM_UP_SHARE = 20
};

/* The last three are measured from outside the library. */
typedef struct footprint {
    int64_t accounted;
    int64_t heap;
    int64_t resident;
    int64_t free_on_gpu;
} footprint;

static int64_t resident_bytes(void) {
    char line[256] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    char *second_field = NULL;
    strtoll(line, &second_field, 10);
    int64_t pages = strtoll(second_field, NULL, 10);
    assert_true(pages > 0);
    return pages * sysconf(_SC_PAGESIZE);
}

static footprint footprint_of(linrail_context *context) {
    linrail_device_info info = {.struct_size = sizeof info};
    if (testing_gpu())
        assert_ok(context, linrail_context_device_info(context, LINRAIL_DEVICE_CUDA, &info));
    struct mallinfo2 heap = mallinfo2();
    return (footprint){held_bytes(context), (int64_t)(heap.uordblks + heap.hblkhd),
                       resident_bytes(), info.free_bytes};
}

/* The least block of the heap, lost in each of the 10,000 rounds, would be 312 KiB. A real driver
 * grows its own tables, and takes the card's memory 2 MiB at a time. */
static void assert_no_growth(footprint before, footprint after) {
    bool has_driver = testing_gpu() && !find_mock();
    double for_driver = has_driver ? 4 << 20 : 0;
    assert_int_equal(after.accounted, before.accounted);
    assert_at_most((double)(before.free_on_gpu - after.free_on_gpu), for_driver);
#ifndef __SANITIZE_ADDRESS__ /* which holds freed memory back, and looks for leaks itself */
    assert_at_most((double)(after.heap - before.heap), (64 << 10) + for_driver);
    assert_at_most((double)(after.resident - before.resident), (2 << 20) + for_driver);
#endif
}

static void endure(linrail_context *context, int rounds, void (*play)(void *, int), void *data) {
    for (int round = 0; round < rounds / WARM_UP_SHARE; round++)
        play(data, round);
    footprint before = footprint_of(context);
    for (int round = 0; round < rounds; round++)
        play(data, round);
    assert_no_growth(before, footprint_of(context));
}

/* Two sets of values take turns, and each must always give its first solution. */
typedef struct alternation {
    linrail_context *context;
    linrail_direct *direct;
    linrail_krylov *krylov;
    model models[2];
    linrail_sparse views[2];
    block b;
    linrail_dense b_view;
    linrail_dense x_view;
    uint64_t digests[2];
} alternation;

static alternation alternate(linrail_context *context, model a) {
    alternation turns = {context, .models = {a, magnified_model(&a, 3)}, .b = random_block(&a, 1)};
    for (int turn = 0; turn < 2; turn++)
        turns.views[turn] = sparse_view(context, &turns.models[turn], (sparse_form){0});
    turns.b_view = dense_view(context, &turns.b, (dense_form){0});
    turns.x_view = blank_view(context, &turns.b, (dense_form){0});
    return turns;
}

static void check_solution(alternation *turns, int turn) {
    errand seen = {.digest = 1};
    digest_dense(&seen, &turns->x_view);
    if (!turns->digests[turn]) {
        block x = block_of(turns->context, &turns->x_view);
        assert_at_most(backward_error(&turns->models[turn], LINRAIL_PLAIN, &turns->b, &x), 1e-8);
        turns->digests[turn] = seen.digest;
    }
    assert_int_equal(seen.digest, turns->digests[turn]);
}

static void refactor_and_solve(void *data, int round) {
    alternation *turns = data;
    const void *values = turns->views[round % 2].values;
    assert_ok(turns->context, linrail_direct_factor(turns->direct, values, LINRAIL_MEMORY_HOST));
    assert_ok(turns->context,
              linrail_direct_solve(turns->direct, LINRAIL_PLAIN, &turns->b_view, &turns->x_view));
    check_solution(turns, round % 2);
}

/* For all but Cholesky. */
static int other_rounds(void) {
    return testing_at_length() ? ROUNDS : ROUNDS / 20;
}

static void endure_direct(linrail_context *context, int rounds, model a,
                          linrail_direct_options options) {
    solver s = factored_solver(context, a, options);
    alternation turns = alternate(context, a);
    turns.direct = s.plan;
    endure(context, rounds, refactor_and_solve, &turns);
}

static model small_mesh(void) {
    return square_mesh_model(LINRAIL_FLOAT64, 4);
}

static void cholesky(void **state) {
    endure_direct(*state, ROUNDS, small_mesh(), (linrail_direct_options){0});
}

static void lu_with_a_matching(void **state) {
    model mesh = small_mesh();
    endure_direct(*state, other_rounds(), with_rows_shuffled(&mesh), (linrail_direct_options){0});
}

/* Unlike the others, it allocates in each round. */
static void ldl_with_delayed_pivots(void **state) {
    endure_direct(*state, other_rounds(), trap_model(LINRAIL_FLOAT64, 4, 10),
                  (linrail_direct_options){.ordering = LINRAIL_ORDERING_NATURAL,
                                           .pivoting = LINRAIL_PIVOTING_DELAYED});
}

static void refresh_and_iterate(void *data, int round) {
    alternation *turns = data;
    const void *values = turns->views[round % 2].values;
    assert_ok(turns->context,
              linrail_krylov_set_values(turns->krylov, values, LINRAIL_MEMORY_HOST));
    assert_ok(turns->context, linrail_krylov_solve(turns->krylov, &turns->b_view, &turns->x_view));
    check_solution(turns, round % 2);
}

static void cg_with_incomplete_factors(void **state) {
    iterative s = new_iterative(*state, small_mesh(), (sparse_form){0},
                                usual_pairing(LINRAIL_PRECONDITIONER_IC0));
    assert_ok(s.context, set_up_matrix(&s));
    alternation turns = alternate(s.context, s.a);
    turns.krylov = s.plan;
    endure(s.context, other_rounds(), refresh_and_iterate, &turns);
}

static void use_a_new_context(void *work, int round) {
    begin_case("round %d", round);
    digest_of(*(errand *)work, new_context((linrail_context_options){.device = tested_device()}));
    end_case();
}

static void contexts_that_come_and_go(void **state) {
    errand work = direct_jobs->make(*state, direct_jobs->variant);
    endure(*state, 100, use_a_new_context, &work);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(cholesky),
        cmocka_unit_test(lu_with_a_matching),
        cmocka_unit_test(ldl_with_delayed_pivots),
        cmocka_unit_test(cg_with_incomplete_factors),
        cmocka_unit_test(contexts_that_come_and_go),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
