#include "distributed/spread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sparse/view.h"

void start_ranks(void) {
    int thread_level = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &thread_level);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (whole_world(NULL).rank > 0 && !freopen("/dev/null", "w", stdout))
        abort();
}

int stop_ranks(int exit_code) {
    MPI_Finalize();
    return exit_code;
}

static group group_of(linrail_context *context, MPI_Comm communicator) {
    group ranks = {.context = context, .communicator = communicator};
    MPI_Comm_rank(communicator, &ranks.rank);
    MPI_Comm_size(communicator, &ranks.size);
    return ranks;
}

group whole_world(linrail_context *context) {
    return group_of(context, MPI_COMM_WORLD);
}

/* The world is cut in two at each place up to its middle. */
static void check_cuts(linrail_context *context, int least, void (*check)(const group *ranks)) {
    group world = whole_world(context);
    for (int cut = 0; cut <= world.size / 2; cut++) {
        MPI_Comm part = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, world.rank < cut, 0, &part);
        group ranks = group_of(context, part);
        if (ranks.size >= least)
            check(&ranks);
        end_test();
        MPI_Comm_free(&part);
    }
}

void check_groups(linrail_context *context, void (*check)(const group *ranks)) {
    check_cuts(context, 1, check);
}

void check_groups_of_several(linrail_context *context, void (*check)(const group *ranks)) {
    check_cuts(context, 2, check);
}

static void destroy_plan(void *plan) {
    linrail_mpi_direct_destroy(plan);
}

linrail_mpi_direct *new_plan(const group *ranks, linrail_direct_options options) {
    options.struct_size = sizeof options;
    linrail_mpi_direct *plan = NULL;
    assert_ok(ranks->context,
              linrail_mpi_direct_create(ranks->context, ranks->communicator, &options, &plan));
    defer(destroy_plan, plan);
    return plan;
}

/* The first row of the block in a given place. */
static int64_t boundary(row_split split, int place, int size, int64_t order) {
    if (place == 0 || place == size)
        return place == 0 ? 0 : order;
    if (split == LOPSIDED_SPLIT)
        return lr_min(place - 1, order);
    if (split == ALL_ON_ROOT || split == ALL_ON_LAST)
        return split == ALL_ON_ROOT ? order : 0;
    return order * place / size;
}

static linrail_sparse rows_of(linrail_context *context, const linrail_sparse *whole, int64_t first,
                              int64_t rows, sparse_form form) {
    int64_t start = lr_line_start(whole, first);
    int64_t entries = lr_line_start(whole, first + rows) - start;
    int64_t offset_size = (int64_t)lr_index_size(whole->offset_type);
    int64_t index_size = (int64_t)lr_index_size(whole->index_type);
    int64_t value_size = (int64_t)linrail_scalar_size(whole->scalar);
    void *offsets = scratch(rows + 1, (size_t)offset_size);
    for (int64_t row = 0; row <= rows; row++)
        lr_store_index(offsets, whole->offset_type, row,
                       lr_line_start(whole, first + row) - start + whole->index_base);
    linrail_sparse view = *whole;
    view.rows = rows;
    view.index_memory = form.index_memory;
    view.value_memory = form.value_memory;
    view.offsets = place(context, form.index_memory, offsets, (rows + 1) * offset_size);
    view.indices = place(context, form.index_memory,
                         (const char *)whole->indices + start * index_size, entries * index_size);
    view.values = place(context, form.value_memory,
                        (const char *)whole->values + start * value_size, entries * value_size);
    return view;
}

void respread(mpi_solver *s, model a, row_split split, sparse_form form) {
    const group *ranks = &s->ranks;
    sparse_form on_host = form;
    on_host.index_memory = LINRAIL_MEMORY_HOST;
    on_host.value_memory = LINRAIL_MEMORY_HOST;
    linrail_sparse whole = sparse_view(ranks->context, &a, on_host);
    int position = split == REVERSED_SPLIT ? ranks->size - 1 - ranks->rank : ranks->rank;
    int64_t end = boundary(split, position + 1, ranks->size, a.order);
    s->a = a;
    s->first_row = boundary(split, position, ranks->size, a.order);
    s->view = rows_of(ranks->context, &whole, s->first_row, end - s->first_row, form);
}

mpi_solver new_spread(const group *ranks, model a, row_split split, sparse_form form,
                      linrail_direct_options options) {
    mpi_solver s = {.ranks = *ranks, .plan = new_plan(ranks, options)};
    respread(&s, a, split, form);
    return s;
}

linrail_status spread_analyze(const mpi_solver *s) {
    return linrail_mpi_direct_analyze(s->plan, s->view.rows > 0 ? &s->view : NULL, s->first_row);
}

linrail_status spread_factor(const mpi_solver *s) {
    return linrail_mpi_direct_factor(s->plan, s->view.rows > 0 ? s->view.values : NULL,
                                     s->view.value_memory);
}

block own_rows(const mpi_solver *s, const block *whole) {
    block part = zero_block(whole->scalar, (int32_t)s->view.rows, whole->columns);
    for (int32_t column = 0; column < part.columns; column++)
        memcpy(block_column(&part, column), block_column(whole, column) + s->first_row,
               (size_t)part.rows * sizeof *part.values);
    return part;
}

/* All other ranks' bits are zero in a rank's rows. */
block whole_solution(const mpi_solver *s, const linrail_dense *x) {
    block part = block_of(s->ranks.context, x);
    block whole = zero_block(part.scalar, s->a.order, part.columns);
    for (int32_t column = 0; column < part.columns; column++)
        memcpy(block_column(&whole, column) + s->first_row, block_column(&part, column),
               (size_t)part.rows * sizeof *part.values);
    MPI_Allreduce(MPI_IN_PLACE, whole.values, 2 * (int)block_size(&whole), MPI_UINT64_T, MPI_BOR,
                  s->ranks.communicator);
    return whole;
}

void spread_analyze_and_factor(const mpi_solver *s) {
    assert_ok(s->ranks.context, spread_analyze(s));
    assert_ok(s->ranks.context, spread_factor(s));
}

block spread_solve(const mpi_solver *s, linrail_operation operation, const block *b,
                   dense_form form) {
    linrail_context *context = s->ranks.context;
    block part = own_rows(s, b);
    linrail_dense b_view = dense_view(context, &part, form);
    linrail_dense x_view = blank_view(context, &part, form);
    bool has_rows = part.rows > 0;
    assert_ok(context, linrail_mpi_direct_solve(s->plan, operation, has_rows ? &b_view : NULL,
                                                has_rows ? &x_view : NULL));
    block x = whole_solution(s, &x_view);
    assert_at_most(backward_error(&s->a, operation, b, &x), promised_error(s->a.scalar));
    return x;
}

void assert_spread_solves(const mpi_solver *s) {
    block b = random_block(&s->a, 1);
    spread_solve(s, LINRAIL_PLAIN, &b, (dense_form){0});
}

linrail_direct_result spread_result(const mpi_solver *s) {
    linrail_direct_result result = {.struct_size = sizeof result};
    assert_int_equal(linrail_mpi_direct_get_result(s->plan, &result), LINRAIL_OK);
    return result;
}

linrail_report spread_report(const mpi_solver *s) {
    linrail_report report = {.struct_size = sizeof report};
    assert_int_equal(linrail_mpi_direct_report(s->plan, &report), LINRAIL_OK);
    return report;
}

void assert_same_on_all_ranks(const group *ranks, const void *bytes, size_t count) {
    void *roots = scratch_copy(bytes, (int64_t)count, 1);
    MPI_Bcast(roots, (int)count, MPI_BYTE, 0, ranks->communicator);
    assert_memory_equal(bytes, roots, count);
}

void assert_all_fail(const group *ranks, linrail_status status, linrail_status expected,
                     const char *words) {
    char message[LR_MESSAGE_CAPACITY] = "";
    snprintf(message, sizeof message, "%s", linrail_context_message(ranks->context));
    assert_status(ranks->context, status, expected);
    assert_contains(message, words);
    assert_same_on_all_ranks(ranks, message, sizeof message);
}
