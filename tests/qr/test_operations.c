/* The calls beyond plain R: LQ, products with Q, least squares, appending, sources and batches. */
#include <math.h>

#include "support/batches.h"
#include "support/sources.h"

enum {
    TAME_EPSILONS = 200 /* for the answer to a problem whose condition is about 3 */
};

static const route routes_with_q[] = {{LINRAIL_QR_HOUSEHOLDER, 45, 37},
                                      {LINRAIL_QR_HOUSEHOLDER, 19, 30},
                                      {LINRAIL_QR_WIDE, 13, 101},
                                      {LINRAIL_QR_CHOLESKY, 301, 11}};

static const route solvable_routes[] = {{LINRAIL_QR_HOUSEHOLDER, 90, 70},
                                        {LINRAIL_QR_WIDE, 13, 13},
                                        {LINRAIL_QR_CHOLESKY, 301, 11},
                                        {LINRAIL_QR_AUTO, 9, 1}};

/* The two low bits choose the layout and the memory. */
static dense_form form_numbered(int number) {
    return (dense_form){number & 1, number & 2 ? LINRAIL_MEMORY_HOST : tested_memory(), number % 3};
}

/* Between a QR's matrices and an LQ's, in either direction. */
static block turned(const block *b, bool is_lq) {
    return operated(is_lq ? LINRAIL_TRANSPOSE : LINRAIL_PLAIN, b);
}

static block turned_back(const qr_case *c, const linrail_dense *view, bool is_lq) {
    block held = block_of(c->context, view);
    return turned(&held, is_lq);
}

typedef struct kept {
    linrail_qr *plan;
    block a;
    block q;
} kept;

/* Factors `upright`, or by LQ its transpose, and checks the factors. */
static kept keep_factors(const qr_case *c, const block *upright, bool is_lq) {
    kept k = {.a = turned(upright, is_lq)};
    int32_t order = k_of(c);
    k.plan = new_qr(c->context, &k.a,
                    (linrail_qr_options){.method = c->method, .lq = is_lq, .keep_q = true});
    linrail_dense a = dense_view(c->context, &k.a, form_numbered(c->variant));
    linrail_dense left = blank_of(c, k.a.rows, order, form_numbered(c->variant / 2));
    linrail_dense right = blank_of(c, order, k.a.columns, form_numbered(c->variant / 2));
    const linrail_dense *r_view = is_lq ? &left : &right;
    const linrail_dense *q_view = is_lq ? &right : &left;
    assert_ok(c->context, linrail_qr_factor(k.plan, &a, r_view));
    assert_ok(c->context, linrail_qr_get_q(k.plan, q_view));
    block r = turned_back(c, r_view, is_lq);
    block q = turned_back(c, q_view, is_lq);
    assert_are_factors(upright, &q, &r);
    k.q = turned(&q, is_lq);
    return k;
}

/* The variant's bits: the layout, the memory, and whether L overwrites A. */
static void check_lq(const qr_case *c) {
    block upright = tame_matrix(c);
    block a = turned(&upright, true);
    linrail_qr *plan = new_qr(c->context, &a, (linrail_qr_options){.method = c->method, .lq = 1});
    linrail_dense from = dense_view(c->context, &a, form_numbered(c->variant));
    linrail_dense to = c->variant & 4 ? from
                                      : blank_of(c, a.rows, (int32_t)lr_min(a.rows, a.columns),
                                                 form_numbered(c->variant / 2));
    assert_ok(c->context, linrail_qr_factor(plan, &from, &to));
    block r = turned_back(c, &to, true);
    assert_is_lapacks_r(&upright, &r);
}

static void l_is_the_transposed_r_of_the_transpose(void **state) {
    check_each_method(*state, 8, check_lq);
}

static void check_products(const qr_case *c) {
    block upright = tame_matrix(c);
    kept k = keep_factors(c, &upright, c->variant & 4);
    for (int operation = 0; operation <= LINRAIL_CONJUGATE_TRANSPOSE; operation++) {
        int32_t rows = operation == LINRAIL_PLAIN ? k.q.columns : k.q.rows;
        block b = noise_block(c->scalar, rows, 1 + 5 * (c->variant % 3), 7);
        block expected = multiplied(operation, &k.q, &b);
        linrail_dense from = dense_view(c->context, &b, form_numbered(c->variant));
        linrail_dense to = blank_view(c->context, &expected, form_numbered(c->variant + operation));
        assert_ok(c->context, linrail_qr_apply(k.plan, operation, &from, &to));
        block y = block_of(c->context, &to);
        assert_is_near(&y, &expected, TAME_EPSILONS);
        assert_holds(c->context, &from, &b);
    }
}

static void q_is_written_and_applied_with_each_operation(void **state) {
    CHECK_ROUTES(*state, routes_with_q, 8, check_products);
}

static void check_solve(const qr_case *c) {
    block upright = tame_matrix(c);
    kept k = keep_factors(c, &upright, c->variant & 4);
    block b = noise_block(c->scalar, k.a.rows, 1 + 3 * (c->variant % 3), 7);
    block expected = lapack_solution(&k.a, &b);
    linrail_dense from = dense_view(c->context, &b, form_numbered(c->variant));
    linrail_dense to = blank_view(c->context, &expected, form_numbered(c->variant / 2));
    assert_ok(c->context, linrail_qr_solve(k.plan, &from, &to));
    block x = block_of(c->context, &to);
    assert_is_near(&x, &expected, TAME_EPSILONS);
    assert_holds(c->context, &from, &b);
}

static void least_squares_and_least_norm_agree_with_lapack(void **state) {
    CHECK_ROUTES(*state, solvable_routes, 8, check_solve);
}

static void check_result_over_b(const qr_case *c) {
    block a = tame_matrix(c);
    kept k = keep_factors(c, &a, false);
    block b = noise_block(c->scalar, c->rows, 3, 7);
    linrail_dense from =
        dense_view(c->context, &b, (dense_form){c->variant & 1, tested_memory(), 1});
    linrail_dense to = from;
    to.rows = c->columns;
    bool solves = c->variant & 2;
    block expected = solves ? lapack_solution(&a, &b) : multiplied(LINRAIL_TRANSPOSE, &k.q, &b);
    assert_ok(c->context, solves ? linrail_qr_solve(k.plan, &from, &to)
                                 : linrail_qr_apply(k.plan, LINRAIL_TRANSPOSE, &from, &to));
    block after = block_of(c->context, &from);
    block top = part_of(&after, 0, c->columns, 0, b.columns);
    assert_is_near(&top, &expected, TAME_EPSILONS);
}

static void a_result_may_overwrite_b(void **state) {
    CHECK_ROUTES(*state, solvable_routes, 4, check_result_over_b);
}

/* The normal equations would lose every digit. */
static void check_ill_conditioned_solve(const qr_case *c) {
    double condition = lr_is_single(c->scalar) ? 1e4 : 1e11;
    block a = graded_block(c->scalar, c->rows, c->columns, condition, 1);
    kept k = keep_factors(c, &a, false);
    block expected = noise_block(c->scalar, c->columns, 2, 7);
    block b = multiplied(LINRAIL_PLAIN, &a, &expected);
    linrail_dense from = dense_view(c->context, &b, usual_form());
    linrail_dense to = blank_view(c->context, &expected, usual_form());
    assert_ok(c->context, linrail_qr_solve(k.plan, &from, &to));
    block x = block_of(c->context, &to);
    assert_is_near(&x, &expected, RATIO_LIMIT * condition);
}

static void least_squares_loses_no_more_than_the_condition(void **state) {
    CHECK_ROUTES(*state, solvable_routes, 1, check_ill_conditioned_solve);
}

/* The last column is zero, or repeats an earlier one. */
static void check_singular_solve(const qr_case *c) {
    block upright = tame_matrix(c);
    int32_t original = c->variant / 2 * (c->columns - 2) / 3;
    for (int32_t row = 0; row < c->rows; row++)
        *entry_at(&upright, row, c->columns - 1) =
            c->variant >= 8 || c->columns == 1 ? 0 : *entry_at(&upright, row, original);
    kept k = keep_factors(c, &upright, c->variant & 1);
    block b = noise_block(c->scalar, k.a.rows, 1, 7);
    linrail_dense from = dense_view(c->context, &b, usual_form());
    linrail_dense to = blank_of(c, k.a.columns, 1, usual_form());
    assert_status(c->context, linrail_qr_solve(k.plan, &from, &to), LINRAIL_SINGULAR);
}

static void a_deficient_rank_is_singular(void **state) {
    CHECK_ROUTES(*state, solvable_routes, 10, check_singular_solve);
}

static block zeros_over_garbage(const qr_case *c) {
    block r = zero_block(c->scalar, c->columns, c->columns);
    for (int32_t column = 0; column < c->columns; column++)
        for (int32_t row = column + 1; row < c->columns; row++)
            *entry_at(&r, row, column) = row % 2 ? NAN : 5;
    return r;
}

static void check_appending(const qr_case *c) {
    enum {
        STEPS = 4
    };
    bool is_lq = c->variant & 4;
    block all = tame_block(c->scalar, STEPS * c->rows, c->columns, 3);
    block start = zeros_over_garbage(c);
    start = turned(&start, is_lq);
    linrail_dense r_view = dense_view(c->context, &start, form_numbered(c->variant));
    block outline = {c->scalar, is_lq ? c->columns : c->rows, is_lq ? c->rows : c->columns, NULL};
    linrail_qr *plan = new_qr(c->context, &outline, (linrail_qr_options){.lq = is_lq});
    for (int32_t step = 0; step < STEPS; step++) {
        block rows = part_of(&all, step * c->rows, c->rows, 0, c->columns);
        rows = turned(&rows, is_lq);
        linrail_dense a_view = dense_view(c->context, &rows, form_numbered(step));
        assert_ok(c->context, linrail_qr_append(plan, &a_view, &r_view));
        block so_far = part_of(&all, 0, (step + 1) * c->rows, 0, c->columns);
        block r = turned_back(c, &r_view, is_lq);
        assert_is_r_of(&so_far, &r);
    }
}

static void appended_rows_give_the_r_of_all_rows_so_far(void **state) {
    static const route routes[] = {{.rows = 1, .columns = 3},
                                   {.rows = 7, .columns = 20},
                                   {.rows = 500, .columns = 9},
                                   {.rows = 50, .columns = 70}};
    CHECK_ROUTES(*state, routes, 8, check_appending);
}

static const route source_routes[] = {{LINRAIL_QR_AUTO, 1500, 14},
                                      {LINRAIL_QR_CHOLESKY, 1500, 14},
                                      {LINRAIL_QR_CHOLESKY, 400, 70},
                                      {LINRAIL_QR_TSQR, 20, 20}};

static block r_from_feed(const qr_case *c, linrail_qr *plan, const feed *rows) {
    linrail_dense r = blank_of(c, c->columns, c->columns, form_numbered(c->variant));
    assert_ok(c->context, linrail_qr_factor_source(plan, &rows->source, &r));
    return block_of(c->context, &r);
}

static void check_source(const qr_case *c) {
    block a = tame_matrix(c);
    feed *rows = new_feed(c->context, &a, c->rows / (1 + 4 * c->variant));
    block r = r_from_feed(c, plan_for(c, &a), rows);
    assert_is_lapacks_r(&a, &r);
    assert_int_equal(rows->passes, c->method == LINRAIL_QR_CHOLESKY ? 2 : 1);
}

static void a_source_may_cut_its_rows_anywhere(void **state) {
    CHECK_ROUTES(*state, source_routes, 4, check_source);
}

static void check_ill_conditioned_source(const qr_case *c) {
    block a = graded_block(c->scalar, c->rows, c->columns, 0.1 / lr_epsilon(c->scalar), 1);
    linrail_qr *plan = plan_for(c, &a);
    block r = r_from_feed(c, plan, new_feed(c->context, &a, c->rows / 3));
    assert_is_r_of(&a, &r);
    assert_int_equal(qr_result(plan).method, LINRAIL_QR_TSQR);
    assert_int_equal(qr_result(plan).fell_back, c->method == LINRAIL_QR_CHOLESKY);
}

static void a_source_is_read_again_for_the_fallback(void **state) {
    CHECK_ROUTES(*state, source_routes, 1, check_ill_conditioned_source);
}

/* The variant's bits: A's layout, A's memory, and whether R overwrites A. */
static void check_batch_of(const qr_case *c, int32_t count) {
    int32_t k = k_of(c);
    bool wants_q = c->variant % 3 != 1;
    const block *a = tame_matrices(c, count);
    batch_view from = view_batch(c, a, count, form_numbered(c->variant));
    batch_view to = c->variant & 4 ? from
                                   : blank_batch(c, c->variant == 3 ? c->rows : k, c->columns,
                                                 count, form_numbered(c->variant * 3 / 2));
    batch_view q_view = blank_batch(c, c->rows, k, count, form_numbered(c->variant / 2));
    assert_ok(c->context, linrail_qr_factor_batch(plan_for(c, a), count, &from.first, &to.first,
                                                  wants_q ? &q_view.first : NULL));
    const block *r = matrices_in(c->context, &to);
    const block *q = matrices_in(c->context, &q_view);
    for (int32_t matrix = 0; matrix < count; matrix++) {
        assert_is_lapacks_r(&a[matrix], &r[matrix]);
        if (wants_q)
            assert_are_factors(&a[matrix], &q[matrix], &r[matrix]);
    }
}

static void check_many(const qr_case *c) {
    check_batch_of(c, 37);
}

static void check_two(const qr_case *c) {
    check_batch_of(c, 2);
}

static void check_one(const qr_case *c) {
    check_batch_of(c, 1);
}

static const route small_shapes[] = {{.rows = 1, .columns = 1},  {.rows = 3, .columns = 2},
                                     {.rows = 8, .columns = 8},  {.rows = 5, .columns = 37},
                                     {.rows = 67, .columns = 6}, {.rows = 33, .columns = 31}};

static void a_batch_factors_each_of_its_matrices(void **state) {
    CHECK_ROUTES(*state, small_shapes, 8, check_many);
    CHECK_ROUTES(*state, small_shapes, 8, check_one);
}

static void a_batch_may_be_too_large_for_shared_memory(void **state) {
    static const route routes[] = {{.rows = 3100, .columns = 20}};
    CHECK_ROUTES(*state, routes, 6, check_two);
}

static void check_lq_batch(const qr_case *c) {
    enum {
        COUNT = 5
    };
    int32_t k = k_of(c);
    const block *a = tame_matrices(c, COUNT);
    batch_view from = view_batch(c, a, COUNT, form_numbered(c->variant));
    batch_view l_view = blank_batch(c, c->rows, k, COUNT, form_numbered(c->variant / 2));
    batch_view q_view = blank_batch(c, k, c->columns, COUNT, form_numbered(c->variant + 1));
    linrail_qr *plan = new_qr(c->context, a, (linrail_qr_options){.lq = true});
    assert_ok(c->context,
              linrail_qr_factor_batch(plan, COUNT, &from.first, &l_view.first, &q_view.first));
    const block *l = matrices_in(c->context, &l_view);
    const block *q = matrices_in(c->context, &q_view);
    for (int matrix = 0; matrix < COUNT; matrix++) {
        block upright[] = {turned(&a[matrix], true), turned(&q[matrix], true),
                           turned(&l[matrix], true)};
        assert_are_factors(&upright[0], &upright[1], &upright[2]);
    }
}

static void a_batch_may_be_of_lq(void **state) {
    CHECK_ROUTES(*state, small_shapes, 4, check_lq_batch);
}

static void an_empty_batch_writes_nothing(void **state) {
    block a = tame_block(LINRAIL_FLOAT64, 4, 4, 1);
    linrail_dense view = dense_view(*state, &a, usual_form());
    linrail_qr *plan = new_qr(*state, &a, (linrail_qr_options){0});
    assert_ok(*state, linrail_qr_factor_batch(plan, 0, &view, &view, NULL));
    assert_holds(*state, &view, &a);
}

static void one_call_gives_an_r_that_is_known_by_hand(void **state) {
    double a[] = {-3, 1, -4, -7, 0, 12};
    double r[4];
    linrail_dense from = {sizeof from, 3, 2, a, .layout = LINRAIL_ROW_MAJOR};
    linrail_dense to = {sizeof to, 2, 2, r, .layout = LINRAIL_COLUMN_MAJOR};
    block expected = {LINRAIL_FLOAT64, 2, 2, (double complex[]){5, 0, 5, 13}};
    linrail_qr_result result = {.struct_size = sizeof result};
    assert_ok(*state, linrail_qr_r(*state, NULL, &from, &to, &result));
    assert_int_not_equal(result.method, LINRAIL_QR_AUTO);
    block found = block_of(*state, &to);
    assert_is_near(&found, &expected, 8);
}

static void check_one_call(const qr_case *c) {
    block upright = tame_matrix(c);
    block a = turned(&upright, c->variant);
    linrail_qr_options options = {sizeof options, c->method, .lq = c->variant};
    linrail_dense view = dense_view(c->context, &a, usual_form());
    assert_ok(c->context, linrail_qr_r(c->context, &options, &view, &view, NULL));
    block r = turned_back(c, &view, c->variant);
    assert_is_lapacks_r(&upright, &r);
}

static void one_call_follows_its_options(void **state) {
    check_each_method(*state, 2, check_one_call);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(l_is_the_transposed_r_of_the_transpose),
        cmocka_unit_test(q_is_written_and_applied_with_each_operation),
        cmocka_unit_test(least_squares_and_least_norm_agree_with_lapack),
        cmocka_unit_test(a_result_may_overwrite_b),
        cmocka_unit_test(least_squares_loses_no_more_than_the_condition),
        cmocka_unit_test(a_deficient_rank_is_singular),
        cmocka_unit_test(appended_rows_give_the_r_of_all_rows_so_far),
        cmocka_unit_test(a_source_may_cut_its_rows_anywhere),
        cmocka_unit_test(a_source_is_read_again_for_the_fallback),
        cmocka_unit_test(a_batch_factors_each_of_its_matrices),
        cmocka_unit_test(a_batch_may_be_too_large_for_shared_memory),
        cmocka_unit_test(a_batch_may_be_of_lq),
        cmocka_unit_test(an_empty_batch_writes_nothing),
        cmocka_unit_test(one_call_gives_an_r_that_is_known_by_hand),
        cmocka_unit_test(one_call_follows_its_options),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
