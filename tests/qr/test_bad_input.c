/* Values that are not finite, extreme or degenerate, and calls that are wrong. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "support/batches.h"
#include "support/sources.h"

#define assert_refused(context, call, words)                                                       \
    do {                                                                                           \
        assert_status(context, call, LINRAIL_INVALID_INPUT);                                       \
        assert_contains(linrail_context_message(context), words);                                  \
    } while (0)

static const route batch_shapes[] = {
    {.rows = 4, .columns = 3}, {.rows = 6, .columns = 35}, {.rows = 70, .columns = 34}};

/* Puts a NaN or an infinity into one part of an entry. Returns the words for its place. */
static const char *spoil(const qr_case *c, block *a, int32_t row, int32_t column) {
    enum {
        CAPACITY = 64
    };
    const double bad[] = {NAN, INFINITY, -INFINITY};
    double *parts = (double *)entry_at(a, row, column);
    parts[lr_is_complex(c->scalar) && c->variant % 5 < 2] = bad[c->variant % 3];
    char *words = SCRATCH(char, CAPACITY);
    snprintf(words, CAPACITY, "row %d, column %d", row, column);
    return words;
}

/* The plan must refuse A, leave it as it was, and then factor a sound matrix. */
static void check_spoiled(const qr_case *c, int32_t row, int32_t column, dense_form form,
                          bool is_in_place) {
    block sound = tame_matrix(c);
    block a = copy_of(&sound);
    const char *words = spoil(c, &a, row, column);
    linrail_qr *plan = plan_for(c, &a);
    linrail_dense from = dense_view(c->context, &a, form);
    linrail_dense to = blank_of(c, k_of(c), c->columns, form);
    assert_refused(c->context, linrail_qr_factor(plan, &from, is_in_place ? &from : &to), words);
    assert_holds(c->context, &from, &a);
    from = dense_view(c->context, &sound, form);
    assert_ok(c->context, linrail_qr_factor(plan, &from, &to));
    block r = block_of(c->context, &to);
    assert_is_r_of(&sound, &r);
}

/* The variant's two low bits: the layout, and whether R overwrites A. The others choose a place. */
static void check_bad_value(const qr_case *c) {
    const int32_t rows[] = {0, 7, c->rows - 1, 2};
    const int32_t columns[] = {0, 3, c->columns - 1, c->columns - 2};
    dense_form form = {c->variant & 1, c->variant % 3 ? tested_memory() : LINRAIL_MEMORY_HOST, 1};
    check_spoiled(c, rows[c->variant / 4], columns[c->variant / 4], form, c->variant & 2);
}

static void a_bad_value_is_refused_with_its_place(void **state) {
    check_each_method(*state, 16, check_bad_value);
}

static void check_late_bad_value(const qr_case *original) {
    qr_case c = *original;
    c.context = limited_context(2 << 20);
    check_spoiled(&c, c.rows - 3, c.columns - 2, (dense_form){.layout = (int)c.scalar % 2},
                  c.variant);
}

static void a_bad_value_is_found_in_a_late_chunk(void **state) {
    static const route routes[] = {
        {LINRAIL_QR_WIDE, 16, 9001}, {LINRAIL_QR_CHOLESKY, 18001, 8}, {LINRAIL_QR_TSQR, 18001, 8}};
    CHECK_ROUTES(*state, routes, 2, check_late_bad_value);
}

static void check_bad_value_in_lq(const qr_case *c) {
    block a = tame_block(c->scalar, c->columns, c->rows, 1);
    const char *words = spoil(c, &a, a.rows - 1, 4);
    linrail_qr *plan = new_qr(c->context, &a, (linrail_qr_options){.method = c->method, .lq = 1});
    linrail_dense view = dense_view(c->context, &a, (dense_form){c->variant, tested_memory(), 0});
    assert_refused(c->context, linrail_qr_factor(plan, &view, &view), words);
    assert_holds(c->context, &view, &a);
}

static void lq_numbers_a_bad_value_as_the_caller_does(void **state) {
    check_each_method(*state, 2, check_bad_value_in_lq);
}

/* The variant's bits: the layout, whether R overwrites A, and LQ. */
static void check_bad_value_in_batch(const qr_case *c) {
    enum {
        COUNT = 21
    };
    dense_form form = {c->variant & 1, tested_memory(), 1};
    block *a = tame_matrices(c, COUNT);
    const char *words = spoil(c, &a[18], c->rows - 1, c->variant % 3 ? c->columns - 1 : 1);
    batch_view from = view_batch(c, a, COUNT, form);
    batch_view to = c->variant & 2 ? from : blank_batch(c, c->rows, c->columns, COUNT, form);
    block before = block_of(c->context, &from.whole);
    linrail_qr *plan = new_qr(c->context, a, (linrail_qr_options){.lq = c->variant >> 2});
    assert_refused(c->context, linrail_qr_factor_batch(plan, COUNT, &from.first, &to.first, NULL),
                   words);
    assert_contains(linrail_context_message(c->context), "matrix 18");
    assert_holds(c->context, &from.whole, &before);
}

static void a_batch_names_the_matrix_with_the_bad_value(void **state) {
    CHECK_ROUTES(*state, batch_shapes, 8, check_bad_value_in_batch);
}

static void check_bad_value_in_append(const qr_case *c) {
    block a = tame_matrix(c);
    block r = lapack_r(&a, c->scalar);
    round_to_type(&r);
    const char *words = c->variant % 2 ? spoil(c, &r, 2, 5) : spoil(c, &a, 33, 1);
    linrail_dense a_view = dense_view(c->context, &a, usual_form());
    linrail_dense r_view = dense_view(c->context, &r, usual_form());
    assert_refused(c->context, linrail_qr_append(plan_for(c, &a), &a_view, &r_view), words);
    assert_holds(c->context, &r_view, &r);
}

static void check_bad_value_in_b(const qr_case *c) {
    block a = tame_matrix(c);
    linrail_qr *plan = new_qr(c->context, &a, (linrail_qr_options){.keep_q = true});
    r_from(c->context, plan, &a);
    block b = noise_block(c->scalar, c->rows, 3, 1);
    const char *words = spoil(c, &b, 31, 2);
    linrail_dense from = dense_view(c->context, &b, usual_form());
    linrail_dense to = blank_of(c, c->columns, 3, usual_form());
    assert_refused(c->context, linrail_qr_solve(plan, &from, &to), words);
    assert_refused(c->context, linrail_qr_apply(plan, LINRAIL_TRANSPOSE, &from, &to), words);
}

static void appended_rows_and_right_hand_sides_are_checked_too(void **state) {
    static const route routes[] = {{.rows = 40, .columns = 7}};
    CHECK_ROUTES(*state, routes, 4, check_bad_value_in_append);
    CHECK_ROUTES(*state, routes, 3, check_bad_value_in_b);
}

static void check_bad_source(const qr_case *c) {
    block a = tame_matrix(c);
    linrail_qr *plan = plan_for(c, &a);
    linrail_dense r = blank_of(c, c->columns, c->columns, usual_form());
    feed *rows = new_feed(c->context, &a, 60);
    const linrail_source *source = &rows->source;
    rows->failing_chunk = 3;
    assert_status(c->context, linrail_qr_factor_source(plan, source, &r), LINRAIL_IO_ERROR);
    rows->failing_chunk = -1;

    linrail_dense *last = &rows->chunks[rows->chunk_count - 1];
    linrail_dense sound = *last;
    last->columns--;
    assert_refused(c->context, linrail_qr_factor_source(plan, source, &r), "chunk");
    *last = blank_of(c, (int32_t)sound.rows + 1, c->columns, usual_form());
    assert_refused(c->context, linrail_qr_factor_source(plan, source, &r), "the source gave");
    last->rows = 0;
    assert_refused(c->context, linrail_qr_factor_source(plan, source, &r), "0 rows");
    *last = sound;
    assert_ok(c->context, linrail_qr_factor_source(plan, source, &r));
    block found = block_of(c->context, &r);
    assert_is_lapacks_r(&a, &found);

    const char *words = spoil(c, &a, 280, 4);
    rows = new_feed(c->context, &a, 60);
    assert_refused(c->context, linrail_qr_factor_source(plan, &rows->source, &r), words);
}

static void a_source_may_fail_or_give_wrong_chunks(void **state) {
    static const route routes[] = {{LINRAIL_QR_AUTO, 301, 9}, {LINRAIL_QR_CHOLESKY, 301, 9}};
    CHECK_ROUTES(*state, routes, 1, check_bad_source);
}

static void check_any_rank(const qr_case *c, const block *a) {
    block r = r_from(c->context, plan_for(c, a), a);
    assert_is_r_of(a, &r);
    if (c->method == LINRAIL_QR_TSQR)
        return;
    linrail_qr *plan =
        new_qr(c->context, a, (linrail_qr_options){.method = c->method, .keep_q = true});
    r = r_from(c->context, plan, a);
    block q = q_from(c->context, plan, a);
    assert_are_factors(a, &q, &r);
}

enum {
    ALL_ZERO,
    ALL_ONES,
    ZERO_FIRST_COLUMN,
    REPEATED_COLUMN,
    ZERO_LEADING_BLOCK,
    ONLY_THE_LAST_ROW,
    NEGATED_IDENTITY,
    DEFECT_COUNT
};

static double complex defective_entry(const block *tame, int defect, int32_t row, int32_t column) {
    int64_t k = lr_min(tame->rows, tame->columns);
    double complex own = *entry_at(tame, row, column);
    switch (defect) {
    case ALL_ZERO:
        return 0;
    case ALL_ONES:
        return 1;
    case ZERO_FIRST_COLUMN:
        return column == 0 ? 0 : own;
    case REPEATED_COLUMN:
        return column == 2 ? *entry_at(tame, row, 0) : own;
    case ZERO_LEADING_BLOCK:
        return row < k && column < k ? 0 : own;
    case ONLY_THE_LAST_ROW:
        return row == tame->rows - 1 ? own : 0;
    default:
        return row == column ? -1 : 0;
    }
}

static block defective_matrix(const qr_case *c, int defect) {
    block tame = tame_matrix(c);
    block a = copy_of(&tame);
    for (int32_t column = 0; column < a.columns; column++)
        for (int32_t row = 0; row < a.rows; row++)
            *entry_at(&a, row, column) = defective_entry(&tame, defect, row, column);
    return a;
}

static void check_defect(const qr_case *c) {
    block a = defective_matrix(c, c->variant);
    check_any_rank(c, &a);
}

static void check_defects_in_batch(const qr_case *c) {
    block a[DEFECT_COUNT];
    for (int defect = 0; defect < DEFECT_COUNT; defect++)
        a[defect] = defective_matrix(c, defect);
    batch_view both = view_batch(c, a, DEFECT_COUNT, usual_form());
    batch_view q_view = blank_batch(c, c->rows, k_of(c), DEFECT_COUNT, usual_form());
    assert_ok(c->context, linrail_qr_factor_batch(plan_for(c, a), DEFECT_COUNT, &both.first,
                                                  &both.first, &q_view.first));
    const block *r = matrices_in(c->context, &both);
    const block *q = matrices_in(c->context, &q_view);
    for (int defect = 0; defect < DEFECT_COUNT; defect++)
        assert_are_factors(&a[defect], &q[defect], &r[defect]);
}

static void zero_and_rank_deficient_matrices_have_factors(void **state) {
    check_each_method(*state, DEFECT_COUNT, check_defect);
    CHECK_ROUTES(*state, batch_shapes, 1, check_defects_in_batch);
}

static void check_tame(const qr_case *c) {
    block a = tame_matrix(c);
    check_any_rank(c, &a);
}

static void one_row_or_one_column_will_do(void **state) {
    static const route routes[] = {
        {LINRAIL_QR_AUTO, 1, 1},   {LINRAIL_QR_WIDE, 1, 1},   {LINRAIL_QR_CHOLESKY, 1, 1},
        {LINRAIL_QR_TSQR, 1, 1},   {LINRAIL_QR_AUTO, 1, 70},  {LINRAIL_QR_HOUSEHOLDER, 1, 70},
        {LINRAIL_QR_AUTO, 700, 1}, {LINRAIL_QR_TSQR, 700, 1}, {LINRAIL_QR_HOUSEHOLDER, 700, 1}};
    CHECK_ROUTES(*state, routes, 2, check_tame);
}

/* Q has no columns, so Q B is zero. */
static void check_empty(const qr_case *c) {
    block a = zero_block(c->scalar, c->rows, c->columns);
    linrail_qr *plan = new_qr(c->context, &a, (linrail_qr_options){.keep_q = true});
    linrail_dense from = {sizeof from, c->rows, c->columns, .scalar = c->scalar};
    linrail_dense r = {sizeof r, 0, c->columns, .scalar = c->scalar};
    linrail_dense q = {sizeof q, c->rows, 0, .scalar = c->scalar};
    linrail_dense b = {sizeof b, 0, 2, .scalar = c->scalar};
    linrail_dense y = blank_of(c, c->rows, 2, (dense_form){0});
    assert_ok(c->context, linrail_qr_factor(plan, &from, &r));
    assert_ok(c->context, linrail_qr_get_q(plan, &q));
    assert_ok(c->context, linrail_qr_apply(plan, LINRAIL_PLAIN, &b, &y));
    block found = block_of(c->context, &y);
    assert_at_most(one_norm(&found), 0);
    assert_ok(c->context, linrail_qr_factor_batch(plan_for(c, &a), 3, &from, &r, &q));
}

static void empty_matrices_have_empty_factors(void **state) {
    static const route routes[] = {{.rows = 0}, {.columns = 5}, {.rows = 5}};
    CHECK_ROUTES(*state, routes, 1, check_empty);
}

enum {
    ALL_HUGE,
    ALL_TINY,
    ALL_SUBNORMAL,
    SQUARES_OVERFLOW,
    SQUARES_ARE_SUBNORMAL,
    ONE_HUGE_COLUMN,
    ONE_SUBNORMAL_COLUMN,
    HUGE_AND_TINY_COLUMNS,
    EXTREME_COUNT
};

/* A tame block's columns are shorter than 2^5. */
static int extreme_exponent(const qr_case *c, int extreme, int32_t column) {
    int huge = (lr_is_single(c->scalar) ? FLT_MAX_EXP : DBL_MAX_EXP) - 5;
    int tiny = lr_is_single(c->scalar) ? FLT_MIN_EXP : DBL_MIN_EXP;
    const int exponents[] = {[ALL_HUGE] = huge,
                             [ALL_TINY] = tiny + 2,
                             [ALL_SUBNORMAL] = tiny - 8,
                             [SQUARES_OVERFLOW] = huge / 2 + 1,
                             [SQUARES_ARE_SUBNORMAL] = tiny / 2 - 8,
                             [ONE_HUGE_COLUMN] = column == c->columns - 1 ? huge : 0,
                             [ONE_SUBNORMAL_COLUMN] = column == 1 ? tiny - 8 : 0,
                             [HUGE_AND_TINY_COLUMNS] = column % 2 ? huge : tiny + 2};
    return exponents[extreme];
}

static const int *extreme_exponents(const qr_case *c, int extreme) {
    int *exponents = SCRATCH(int, c->columns);
    for (int32_t column = 0; column < c->columns; column++)
        exponents[column] = extreme_exponent(c, extreme, column);
    return exponents;
}

static block extreme_matrix(const qr_case *c, int extreme) {
    block tame = tame_matrix(c);
    block a = with_scaled_columns(&tame, extreme_exponents(c, extreme), 1);
    round_to_type(&a);
    return a;
}

/* Scaling a column of A scales that of R. A subnormal sum may lose a step with each term. */
static void assert_is_extreme_r(const qr_case *c, int extreme, const block *a, const block *r) {
    const int *exponents = extreme_exponents(c, extreme);
    double step = lr_is_single(c->scalar) ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    block tame = with_scaled_columns(a, exponents, -1);
    block expected = lapack_r(&tame, LINRAIL_COMPLEX128);
    block found = with_scaled_columns(r, exponents, -1);
    assert_is_triangular(r);
    for (int32_t column = 0; column < c->columns; column++) {
        double tolerance =
            RATIO_LIMIT * 0x1p5 * lr_epsilon(c->scalar) + k_of(c) * ldexp(step, -exponents[column]);
        for (int32_t row = 0; row < expected.rows; row++)
            assert_at_most(cabs(*entry_at(&found, row, column) - *entry_at(&expected, row, column)),
                           tolerance);
    }
}

static void check_extreme(const qr_case *c) {
    int extreme = c->variant / 2;
    block a = extreme_matrix(c, extreme);
    linrail_dense from = dense_view(c->context, &a, usual_form());
    linrail_dense to = c->variant % 2 ? from : blank_of(c, k_of(c), c->columns, usual_form());
    assert_ok(c->context, linrail_qr_factor(plan_for(c, &a), &from, &to));
    block r = block_of(c->context, &to);
    assert_is_extreme_r(c, extreme, &a, &r);
}

static void check_extremes_in_batch(const qr_case *c) {
    block a[EXTREME_COUNT];
    for (int extreme = 0; extreme < EXTREME_COUNT; extreme++)
        a[extreme] = extreme_matrix(c, extreme);
    batch_view both = view_batch(c, a, EXTREME_COUNT, (dense_form){c->variant, tested_memory(), 0});
    assert_ok(c->context, linrail_qr_factor_batch(plan_for(c, a), EXTREME_COUNT, &both.first,
                                                  &both.first, NULL));
    const block *r = matrices_in(c->context, &both);
    for (int extreme = 0; extreme < EXTREME_COUNT; extreme++)
        assert_is_extreme_r(c, extreme, &a[extreme], &r[extreme]);
}

static void entries_near_overflow_and_underflow_give_a_correct_r(void **state) {
    check_each_method(*state, 2 * EXTREME_COUNT, check_extreme);
    CHECK_ROUTES(*state, batch_shapes, 2, check_extremes_in_batch);
}

static double largest_number(const qr_case *c) {
    return lr_is_single(c->scalar) ? FLT_MAX : DBL_MAX;
}

/* Q is a Hadamard matrix over 2. Each entry of R's last column sums four terms, of which three
 * together would overflow. */
static void check_overflowing_sums(const qr_case *c) {
    static const int signs[5][4] = {
        {1, 1, 1, 1}, {1, -1, 1, -1}, {1, 1, -1, -1}, {1, -1, -1, 1}, {1, 1, 1, -1}};
    const int exponents[5] = {[4] = (lr_is_single(c->scalar) ? FLT_MAX_EXP : DBL_MAX_EXP) - 2};
    block tame = zero_block(c->scalar, 4, 5);
    for (int32_t column = 0; column < 5; column++)
        for (int32_t row = 0; row < 4; row++)
            *entry_at(&tame, row, column) = 3 * signs[column][row];
    block a = with_scaled_columns(&tame, exponents, 1);
    linrail_dense from = dense_view(c->context, &a, usual_form());
    linrail_dense to = c->variant & 1 ? from : blank_view(c->context, &a, usual_form());
    linrail_qr *plan = plan_for(c, &a);
    assert_ok(c->context, c->variant & 2 ? linrail_qr_factor_batch(plan, 1, &from, &to, NULL)
                                         : linrail_qr_factor(plan, &from, &to));
    block r = block_of(c->context, &to);
    r = with_scaled_columns(&r, exponents, -1);
    assert_is_lapacks_r(&tame, &r);
}

static void sums_may_overflow_where_r_does_not(void **state) {
    static const route routes[] = {{LINRAIL_QR_WIDE, 4, 5}, {LINRAIL_QR_HOUSEHOLDER, 4, 5}};
    CHECK_ROUTES(*state, routes, 4, check_overflowing_sums);
}

/* Q's first column is constant, and so is a huge one of A, whose whole length lands in row 0. */
static block overflowing_matrix(const qr_case *c, int32_t column) {
    block a = tame_matrix(c);
    for (int32_t row = 0; row < c->rows; row++) {
        *entry_at(&a, row, 0) = 1;
        *entry_at(&a, row, column) = largest_number(c);
    }
    return a;
}

static void check_overflow(const qr_case *c) {
    block a = overflowing_matrix(c, c->variant & 1 ? c->columns - 1 : 1);
    linrail_dense from = dense_view(c->context, &a, usual_form());
    linrail_dense to = c->variant & 2 ? from : blank_of(c, k_of(c), c->columns, usual_form());
    linrail_qr *plan = plan_for(c, &a);
    assert_status(c->context, linrail_qr_factor(plan, &from, &to), LINRAIL_INACCURATE);
    assert_contains(linrail_context_message(c->context), "overflows");
    assert_status(c->context, linrail_qr_factor_batch(plan, 1, &from, &to, NULL),
                  LINRAIL_INACCURATE);
    assert_holds(c->context, &from, &a);
}

static void an_r_that_overflows_is_inaccurate(void **state) {
    check_each_method(*state, 4, check_overflow);
}

static linrail_status create_only(linrail_context *context, linrail_qr_options options,
                                  int64_t rows, int64_t columns, linrail_scalar scalar) {
    linrail_qr *plan = (linrail_qr *)context;
    options.struct_size = sizeof options;
    linrail_status status = linrail_qr_create(context, &options, rows, columns, scalar, &plan);
    assert_null(plan);
    return status;
}

static void wrong_options_and_shapes_make_no_plan(void **state) {
    static const struct {
        linrail_qr_options options;
        int64_t rows;
        int64_t columns;
        const char *words;
    } wrong[] = {{{.method = -1}, 4, 4, "method"},
                 {{.method = LINRAIL_QR_BATCHED}, 4, 4, "method"},
                 {{.reserved = 1}, 4, 4, "reserved"},
                 {{.expected_calls = -1}, 4, 4, "expected_calls"},
                 {{.method = LINRAIL_QR_WIDE}, 5, 4, "columns as rows"},
                 {{.method = LINRAIL_QR_WIDE, .lq = true}, 4, 5, "rows as columns"},
                 {{.method = LINRAIL_QR_CHOLESKY}, 4, 5, "rows as columns"},
                 {{.method = LINRAIL_QR_TSQR}, 4, 5, "rows as columns"},
                 {{.method = LINRAIL_QR_TSQR, .keep_q = true}, 5, 4, "no Q"},
                 {{0}, -1, 4, "rows"},
                 {{0}, 4, INT64_C(1) << 31, "columns"}};
    for (size_t at = 0; at < LR_COUNT(wrong); at++)
        assert_refused(*state,
                       create_only(*state, wrong[at].options, wrong[at].rows, wrong[at].columns,
                                   LINRAIL_FLOAT64),
                       wrong[at].words);
    assert_refused(*state,
                   create_only(*state, (linrail_qr_options){0}, 4, 4, LINRAIL_COMPLEX64 + 1),
                   "scalar");
    assert_refused(*state, linrail_qr_create(*state, NULL, 4, 4, LINRAIL_FLOAT64, NULL), "NULL");
    assert_null(linrail_qr_method_name(LINRAIL_QR_BATCHED + 1));
}

/* A matrix of 6 x 4, with a plan that keeps Q and one that does not. */
typedef struct setting {
    qr_case c;
    linrail_dense a;
    linrail_dense r;
    linrail_dense q;
    linrail_qr *plain;
    linrail_qr *keeping;
} setting;

static setting new_setting(linrail_context *context) {
    setting s = {.c = {context, LINRAIL_FLOAT64, .rows = 6, .columns = 4}};
    block a = tame_matrix(&s.c);
    s.a = dense_view(context, &a, usual_form());
    s.r = blank_of(&s.c, 4, 4, usual_form());
    s.q = blank_of(&s.c, 6, 4, usual_form());
    s.plain = plan_for(&s.c, &a);
    s.keeping = new_qr(context, &a, (linrail_qr_options){.keep_q = true});
    return s;
}

static void wrong_views_are_refused(void **state) {
    setting s = new_setting(*state);
    linrail_dense wrong = blank_of(&s.c, 5, 4, usual_form());
    assert_refused(*state, linrail_qr_factor(s.plain, &wrong, &s.r), "must be 6 x 4");
    assert_refused(*state, linrail_qr_factor(s.plain, &s.a, &wrong), "must be 4 x 4");
    assert_refused(*state, linrail_qr_append(s.plain, &s.a, &s.q), "must be 4 x 4");
    assert_refused(*state, linrail_qr_factor_batch(s.plain, 1, &s.a, &s.r, &wrong), "q is 5 x 4");
    assert_refused(*state, linrail_qr_factor_batch(s.plain, -1, &s.a, &s.r, NULL), "count");
    assert_ok(*state, linrail_qr_factor(s.keeping, &s.a, &s.r));
    assert_refused(*state, linrail_qr_get_q(s.keeping, &wrong), "must be 6 x 4");
    assert_refused(*state, linrail_qr_solve(s.keeping, &wrong, &s.r), "b is 5 x 4");
    assert_refused(*state, linrail_qr_apply(s.keeping, LINRAIL_PLAIN, &s.r, &wrong), "y is 5 x 4");
    assert_refused(*state, linrail_qr_apply(s.keeping, 3, &s.r, &s.q), "operation");
    wrong = s.a;
    wrong.scalar = LINRAIL_FLOAT32;
    assert_refused(*state, linrail_qr_factor(s.plain, &wrong, &s.r), "float32");
    wrong = s.a;
    wrong.leading_dimension = 5;
    assert_refused(*state, linrail_qr_factor(s.plain, &wrong, &s.r), "leading");
}

static void null_arguments_are_refused(void **state) {
    setting s = new_setting(*state);
    linrail_source unreadable = {.struct_size = sizeof unreadable};
    assert_refused(*state, linrail_qr_factor(s.plain, NULL, &s.r), "NULL");
    assert_refused(*state, linrail_qr_factor(s.plain, &s.a, NULL), "NULL");
    assert_refused(*state, linrail_qr_r(*state, NULL, NULL, &s.r, NULL), "NULL");
    assert_refused(*state, linrail_qr_factor_source(s.plain, NULL, &s.r), "NULL");
    assert_refused(*state, linrail_qr_factor_source(s.plain, &unreadable, &s.r), "NULL");
    assert_int_equal(linrail_qr_factor(NULL, &s.a, &s.r), LINRAIL_INVALID_INPUT);
    assert_int_equal(linrail_qr_solve(NULL, &s.a, &s.r), LINRAIL_INVALID_INPUT);
    assert_int_equal(linrail_qr_r(NULL, NULL, &s.a, &s.r, NULL), LINRAIL_INVALID_INPUT);
    assert_int_equal(linrail_qr_get_result(s.plain, NULL), LINRAIL_INVALID_INPUT);
    assert_int_equal(linrail_qr_report(s.plain, NULL), LINRAIL_INVALID_INPUT);
    linrail_qr_destroy(NULL);
}

static void partial_overlaps_are_refused(void **state) {
    setting s = new_setting(*state);
    linrail_dense inside = s.r;
    inside.values = s.a.values;
    assert_refused(*state, linrail_qr_factor(s.plain, &s.a, &inside), "overlap");
    inside.leading_dimension = 6;
    assert_refused(*state, linrail_qr_append(s.plain, &s.a, &inside), "overlap");
    inside.layout = LINRAIL_ROW_MAJOR;
    assert_refused(*state, linrail_qr_factor(s.plain, &s.a, &inside), "overlap");
    inside.layout = LINRAIL_COLUMN_MAJOR;
    inside.values = (double *)s.a.values + 1;
    assert_refused(*state, linrail_qr_factor(s.plain, &s.a, &inside), "overlap");
    assert_refused(*state, linrail_qr_factor_batch(s.plain, 1, &s.a, &s.r, &s.a), "overlap");
    assert_refused(*state, linrail_qr_factor_batch(s.plain, 1, &s.a, &s.q, &s.q), "overlap");
}

static void q_needs_keep_q_and_a_successful_factorization(void **state) {
    setting s = new_setting(*state);
    assert_refused(*state, linrail_qr_get_q(s.keeping, &s.q), "linrail_qr_factor");
    assert_refused(*state, linrail_qr_solve(s.keeping, &s.a, &s.r), "linrail_qr_factor");
    assert_ok(*state, linrail_qr_factor(s.plain, &s.a, &s.r));
    assert_refused(*state, linrail_qr_apply(s.plain, LINRAIL_PLAIN, &s.r, &s.q), "keep_q");
    assert_ok(*state, linrail_qr_factor(s.keeping, &s.a, &s.r));
    assert_refused(*state, linrail_qr_factor(s.keeping, &s.q, &s.r), "NaN");
    assert_refused(*state, linrail_qr_get_q(s.keeping, &s.q), "linrail_qr_factor");
}

static void calls_that_do_not_suit_the_plan_are_refused(void **state) {
    setting s = new_setting(*state);
    block wide = tame_block(LINRAIL_FLOAT64, 4, 6, 1);
    const linrail_source *source = &new_feed(*state, &wide, 2)->source;
    assert_refused(*state, linrail_qr_append(s.keeping, &s.a, &s.r), "keep_q");
    assert_refused(*state, linrail_qr_factor_batch(s.keeping, 1, &s.a, &s.r, NULL), "keep_q");
    assert_refused(*state, linrail_qr_factor_source(s.keeping, source, &s.r), "keep_q");
    linrail_qr *plan = new_qr(*state, &wide, (linrail_qr_options){0});
    assert_refused(*state, linrail_qr_factor_source(plan, source, &s.r), "rows as columns");
    plan = new_qr(*state, &wide, (linrail_qr_options){.keep_q = true});
    r_from(*state, plan, &wide);
    assert_refused(*state, linrail_qr_solve(plan, &s.r, &s.q), "with lq");
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_value_is_refused_with_its_place),
        cmocka_unit_test(a_bad_value_is_found_in_a_late_chunk),
        cmocka_unit_test(lq_numbers_a_bad_value_as_the_caller_does),
        cmocka_unit_test(a_batch_names_the_matrix_with_the_bad_value),
        cmocka_unit_test(appended_rows_and_right_hand_sides_are_checked_too),
        cmocka_unit_test(a_source_may_fail_or_give_wrong_chunks),
        cmocka_unit_test(zero_and_rank_deficient_matrices_have_factors),
        cmocka_unit_test(one_row_or_one_column_will_do),
        cmocka_unit_test(empty_matrices_have_empty_factors),
        cmocka_unit_test(entries_near_overflow_and_underflow_give_a_correct_r),
        cmocka_unit_test(sums_may_overflow_where_r_does_not),
        cmocka_unit_test(an_r_that_overflows_is_inaccurate),
        cmocka_unit_test(wrong_options_and_shapes_make_no_plan),
        cmocka_unit_test(wrong_views_are_refused),
        cmocka_unit_test(null_arguments_are_refused),
        cmocka_unit_test(partial_overlaps_are_refused),
        cmocka_unit_test(q_needs_keep_q_and_a_successful_factorization),
        cmocka_unit_test(calls_that_do_not_suit_the_plan_are_refused),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
