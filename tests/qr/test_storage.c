/* Every way in which a caller may hold A and R, and matrices that have to be streamed. */
#include <string.h>

#include "support/batches.h"

enum {
    PAGEABLE,
    PINNED,
    ON_GPU
};

enum {
    LIMIT_BYTES = 2 << 20
};

static int memory_kinds(void) {
    return testing_gpu() ? ON_GPU + 1 : PINNED + 1;
}

typedef struct pinned_array {
    linrail_context *context;
    void *memory;
} pinned_array;

static void free_pinned(void *array) {
    pinned_array *pinned = array;
    linrail_free_pinned(pinned->context, pinned->memory);
}

/* With a gap of one value. */
static linrail_dense view_in(const qr_case *c, const block *b, linrail_layout layout, int kind) {
    linrail_memory memory = kind == ON_GPU ? LINRAIL_MEMORY_DEVICE : LINRAIL_MEMORY_HOST;
    linrail_dense view = dense_view(c->context, b, (dense_form){layout, memory, 1});
    if (kind != PINNED)
        return view;
    int64_t lines = layout == LINRAIL_ROW_MAJOR ? b->rows : b->columns;
    size_t bytes = (size_t)(block_size(b) + lines - 1) * linrail_scalar_size(b->scalar);
    pinned_array *pinned = SCRATCH(pinned_array, 1);
    pinned->context = c->context;
    assert_ok(c->context, linrail_allocate_pinned(c->context, bytes, &pinned->memory));
    defer(free_pinned, pinned);
    view.values = memcpy(pinned->memory, view.values, bytes);
    return view;
}

static void check_views(const qr_case *c, const block *a, linrail_dense from, linrail_dense to) {
    assert_ok(c->context, linrail_qr_factor(plan_for(c, a), &from, &to));
    block r = block_of(c->context, &to);
    assert_is_lapacks_r(a, &r);
    assert_holds(c->context, &from, a);
}

/* The variant's bits: A's layout, R's layout, gaps, and whether R has m rows. */
static void check_layouts(const qr_case *c) {
    bool has_gaps = c->variant & 4;
    dense_form from = {c->variant & 1, tested_memory(), has_gaps ? 3 : 0};
    dense_form to = {c->variant >> 1 & 1, tested_memory(), has_gaps ? 2 : 0};
    block a = tame_matrix(c);
    check_views(c, &a, dense_view(c->context, &a, from),
                blank_of(c, c->variant & 8 ? c->rows : k_of(c), c->columns, to));
}

static void layouts_gaps_and_the_height_of_r_are_independent(void **state) {
    check_each_method(*state, 16, check_layouts);
}

/* Each pairing meets all four pairs of layouts, one in each type. */
static void check_memories(const qr_case *c) {
    int layouts = (int)c->scalar + c->variant;
    block a = tame_matrix(c);
    block old = noise_block(c->scalar, c->variant % 2 ? c->rows : k_of(c), c->columns, 99);
    check_views(c, &a, view_in(c, &a, layouts & 1, c->variant % memory_kinds()),
                view_in(c, &old, layouts >> 1 & 1, c->variant / memory_kinds()));
}

static void every_kind_of_memory_pairs_with_every_other(void **state) {
    check_each_method(*state, memory_kinds() * memory_kinds(), check_memories);
}

/* The variant's two low bits: the layout, and whether R is only A's first k rows. */
static void check_in_place(const qr_case *c) {
    block a = tame_matrix(c);
    linrail_dense a_view = view_in(c, &a, c->variant & 1, c->variant >> 2);
    linrail_dense r_view = a_view;
    int32_t rows = c->variant & 2 ? k_of(c) : c->rows;
    r_view.rows = rows;
    assert_ok(c->context, linrail_qr_factor(plan_for(c, &a), &a_view, &r_view));
    block after = block_of(c->context, &a_view);
    block r = part_of(&after, 0, rows, 0, c->columns);
    assert_is_lapacks_r(&a, &r);
    put_part(&a, 0, 0, &r);
    assert_same_bits(&after, &a);
}

static void r_may_overwrite_a(void **state) {
    check_each_method(*state, 4 * memory_kinds(), check_in_place);
}

static void check_interleaved(const qr_case *c) {
    block a = tame_matrix(c);
    block both = zero_block(c->scalar, c->rows + k_of(c), c->columns);
    put_part(&both, 0, 0, &a);
    linrail_dense whole = dense_view(c->context, &both, usual_form());
    linrail_dense a_view = whole;
    a_view.leading_dimension = both.rows;
    a_view.rows = c->rows;
    linrail_dense r_view = a_view;
    r_view.rows = k_of(c);
    r_view.values = (char *)whole.values + (size_t)c->rows * linrail_scalar_size(c->scalar);
    assert_ok(c->context, linrail_qr_factor(plan_for(c, &a), &a_view, &r_view));
    block after = block_of(c->context, &whole);
    block r = part_of(&after, c->rows, k_of(c), 0, c->columns);
    assert_is_lapacks_r(&a, &r);
    put_part(&both, c->rows, 0, &r);
    assert_same_bits(&after, &both);
}

static void r_may_lie_in_the_gaps_of_a(void **state) {
    check_each_method(*state, 1, check_interleaved);
}

static void check_plan_with_changing_views(const qr_case *c) {
    block a = tame_matrix(c);
    linrail_qr *plan = plan_for(c, &a);
    for (int call = 0; call < 2 * memory_kinds(); call++) {
        a = tame_block(c->scalar, c->rows, c->columns, (uint64_t)call);
        linrail_dense from = view_in(c, &a, call % 2, call / 2);
        linrail_dense to = call % 3 ? blank_of(c, k_of(c), c->columns, usual_form()) : from;
        assert_ok(c->context, linrail_qr_factor(plan, &from, &to));
        block r = block_of(c->context, &to);
        assert_is_lapacks_r(&a, &r);
    }
}

static void one_plan_takes_other_values_and_views_at_each_call(void **state) {
    check_each_method(*state, 1, check_plan_with_changing_views);
}

static void check_streamed(const qr_case *c, const block *a, linrail_layout layout,
                           bool is_in_place) {
    dense_form form = {.layout = layout};
    linrail_dense from = dense_view(c->context, a, form);
    linrail_dense to = is_in_place ? from : blank_of(c, k_of(c), c->columns, form);
    linrail_qr *plan = plan_for(c, a);
    assert_ok(c->context, linrail_qr_factor(plan, &from, &to));
    block r = block_of(c->context, &to);
    assert_is_r_of(a, &r);
    assert_false(qr_result(plan).fell_back);
}

/* The route's longer side is for values of 16 bytes, and grows for smaller ones. */
static void check_beyond_the_limit(const qr_case *original) {
    qr_case c = *original;
    *(c.rows > c.columns ? &c.rows : &c.columns) *= 16 / (int32_t)linrail_scalar_size(c.scalar);
    c.context = limited_context(LIMIT_BYTES);
    block a = tame_matrix(&c);
    check_streamed(&c, &a, ((int)c.scalar + c.variant) % 2, c.variant);
}

static void matrices_of_three_times_the_memory_limit_are_streamed(void **state) {
    static const route routes[] = {{LINRAIL_QR_WIDE, 32, 12301},
                                   {LINRAIL_QR_CHOLESKY, 32771, 12},
                                   {LINRAIL_QR_TSQR, 32771, 12}};
    CHECK_ROUTES(*state, routes, 2, check_beyond_the_limit);
}

static void a_batch_of_twice_the_memory_limit_is_streamed(void **state) {
    (void)state;
    enum {
        COUNT = 2 * LIMIT_BYTES / (12 * 8 * 16) + 1
    };
    qr_case c = {limited_context(LIMIT_BYTES), LINRAIL_COMPLEX128, .rows = 12, .columns = 8};
    const block *a = tame_matrices(&c, COUNT);
    batch_view both = view_batch(&c, a, COUNT, (dense_form){0});
    batch_view q_view = blank_batch(&c, 12, 8, COUNT, (dense_form){LINRAIL_ROW_MAJOR, .gap = 1});
    assert_ok(c.context, linrail_qr_factor_batch(plan_for(&c, a), COUNT, &both.first, &both.first,
                                                 &q_view.first));
    const block *r = matrices_in(c.context, &both);
    const block *q = matrices_in(c.context, &q_view);
    for (int matrix = 0; matrix < COUNT; matrix++)
        assert_are_factors(&a[matrix], &q[matrix], &r[matrix]);
}

static void a_wide_matrix_of_100_megabytes(void **state) {
    qr_case c = {*state, LINRAIL_COMPLEX128, .rows = 24, .columns = 260003};
    block a = tame_matrix(&c);
    check_streamed(&c, &a, LINRAIL_ROW_MAJOR, false);
}

static void a_tall_matrix_of_100_megabytes(void **state) {
    qr_case c = {*state, LINRAIL_COMPLEX128, .rows = 390001, .columns = 16};
    block a = tame_matrix(&c);
    check_streamed(&c, &a, LINRAIL_COLUMN_MAJOR, false);
    c.method = LINRAIL_QR_TSQR;
    check_streamed(&c, &a, LINRAIL_ROW_MAJOR, false);
}

static void pinned_memory_counts_against_the_limit(void **state) {
    (void)state;
    const size_t bytes = 40 << 20;
    linrail_context *context =
        new_context((linrail_context_options){.device = tested_device(), .memory_limit = 64 << 20});
    int64_t used = context->host_memory.used;
    void *first = NULL;
    void *second = &first;
    assert_ok(context, linrail_allocate_pinned(context, bytes, &first));
    ((char *)first)[bytes - 1] = 1;
    assert_status(context, linrail_allocate_pinned(context, bytes, &second), LINRAIL_OUT_OF_MEMORY);
    assert_null(second);
    linrail_free_pinned(context, first);
    assert_ok(context, linrail_allocate_pinned(context, bytes, &second));
    linrail_free_pinned(context, second);
    assert_int_equal(context->host_memory.used, used);
}

static void the_pinned_allocator_checks_its_arguments(void **state) {
    void *memory = NULL;
    assert_status(*state, linrail_allocate_pinned(*state, SIZE_MAX, &memory),
                  LINRAIL_OUT_OF_MEMORY);
    assert_status(*state, linrail_allocate_pinned(*state, 8, NULL), LINRAIL_INVALID_INPUT);
    assert_int_equal(linrail_allocate_pinned(NULL, 8, &memory), LINRAIL_INVALID_INPUT);
    assert_ok(*state, linrail_allocate_pinned(*state, 0, &memory));
    linrail_free_pinned(*state, memory);
    linrail_free_pinned(*state, NULL);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_gaps_and_the_height_of_r_are_independent),
        cmocka_unit_test(every_kind_of_memory_pairs_with_every_other),
        cmocka_unit_test(r_may_overwrite_a),
        cmocka_unit_test(r_may_lie_in_the_gaps_of_a),
        cmocka_unit_test(one_plan_takes_other_values_and_views_at_each_call),
        cmocka_unit_test(matrices_of_three_times_the_memory_limit_are_streamed),
        cmocka_unit_test(a_batch_of_twice_the_memory_limit_is_streamed),
        cmocka_unit_test(a_wide_matrix_of_100_megabytes),
        cmocka_unit_test(a_tall_matrix_of_100_megabytes),
        cmocka_unit_test(pinned_memory_counts_against_the_limit),
        cmocka_unit_test(the_pinned_allocator_checks_its_arguments),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
