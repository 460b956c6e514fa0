/* Calls at the edges of what the jobs take: rare sizes, rare refusals, and one-call forms. */
#include <float.h>

#include "support/batches.h"
#include "support/iterative.h"
#include "support/neighbors.h"
#include "support/qr_checks.h"
#include "support/triangular.h"

static void device_info_is_for_one_device(void **state) {
    linrail_device_info info = {.struct_size = sizeof info};
    assert_invalid(*state, linrail_context_device_info(*state, LINRAIL_DEVICE_AUTO, &info),
                   "LINRAIL_DEVICE_CPU or");
}

static void a_result_needs_its_size(void **state) {
    model a = square_mesh_model(LINRAIL_FLOAT64, 3);
    linrail_sparse view = sparse_view(*state, &a, (sparse_form){0});
    block b = random_block(&a, 1);
    linrail_dense x = dense_view(*state, &b, (dense_form){0});
    assert_invalid(*state, linrail_solve(*state, NULL, &view, &x, &x, &(linrail_direct_result){0}),
                   "struct_size");
    assert_invalid(*state,
                   linrail_iterate(*state, NULL, &view, &x, &x, &(linrail_krylov_result){0}),
                   "struct_size");
}

/* Solves with [1 1; 1 1 + gap], and gives the context's report. */
static linrail_report report_of_solving(linrail_context *context, double gap) {
    model a = with_constants(dense_model(LINRAIL_FLOAT64, 2), 1, 1);
    put_entry(&a, 1, 1, 1 + gap);
    linrail_sparse view = sparse_view(context, &a, (sparse_form){0});
    block b = random_block(&a, 1);
    linrail_dense x = dense_view(context, &b, (dense_form){0});
    assert_ok(context, linrail_solve(context, NULL, &view, &x, &x, NULL));
    return report_of_context(context);
}

static void a_context_has_the_warnings_of_its_latest_job(void **state) {
    (void)state;
    linrail_context *context = new_context((linrail_context_options){.device = tested_device()});
    lr_warn(&context->ledger, "of a file");
    for (int step = 0; step < 2 * LR_MAX_WARNINGS; step++) {
        linrail_report report = report_of_solving(context, (8 + step) * DBL_EPSILON);
        assert_int_equal(report.warning_count, 2);
        assert_contains(report.warnings[1], "singular or nearly so");
    }
    assert_invalid(context, linrail_solve(context, NULL, NULL, NULL, NULL, NULL), "NULL");
    assert_int_equal(report_of_context(context).warning_count, 1);
    report_of_solving(context, 8 * DBL_EPSILON);
    lr_warn(&context->ledger, "of another file");
    linrail_report report = report_of_solving(context, 1);
    assert_int_equal(report.warning_count, 2);
    assert_string_equal(report.warnings[0], "of a file");
    assert_string_equal(report.warnings[1], "of another file");
}

static void the_warnings_of_files_do_not_crowd_out_a_jobs(void **state) {
    (void)state;
    linrail_context *context = new_context((linrail_context_options){.device = tested_device()});
    for (int file = 0; file < 2 * LR_MAX_WARNINGS; file++)
        lr_warn(&context->ledger, "of file %d", file);
    linrail_report report = report_of_solving(context, 8 * DBL_EPSILON);
    assert_true(has_warning(&report, "singular or nearly so"));
}

static void triangular_values_need_an_analysis(void **state) {
    linrail_triangular *plan = new_triangular(*state, (linrail_triangular_options){0});
    assert_invalid(*state, linrail_triangular_set_values(plan, (double[]){1}, LINRAIL_MEMORY_HOST),
                   "linrail_triangular_analyze");
}

/* There is room for two columns and their copies, and no more. */
static void fewer_columns_share_a_sweep_where_memory_is_short(void **state) {
    linrail_context *context =
        new_context((linrail_context_options){.device = tested_device(), .threads = 8});
    model mesh = square_mesh_model(LINRAIL_FLOAT64, 30);
    model t = triangle_of(&mesh, true);
    linrail_sparse view = sparse_view(*state, &t, (sparse_form){0});
    linrail_triangular *plan = new_triangular(context, (linrail_triangular_options){0});
    assert_ok(context, linrail_triangular_analyze(plan, &view));
    lr_account *account = tested_account(context);
    account->limit = account->used + 5 * (int64_t)sizeof(double) * t.order;
    block b = random_block(&t, 8);
    block x = substituted(context, plan, LINRAIL_PLAIN, &b, (dense_form){0}, (dense_form){0});
    assert_at_most(backward_error(&t, LINRAIL_PLAIN, &b, &x), 10 * DBL_EPSILON);
}

static void neighbors_need_points_of_a_size_that_can_be_squared(void **state) {
    linrail_knn *plan = new_knn(*state, (linrail_knn_options){0});
    table x = bell_table(5, 2, 1);
    linrail_dense none = *stored(*state, &x, AS_DENSE)->dense;
    none.rows = 0;
    assert_invalid(*state,
                   linrail_knn_fit(plan, &(linrail_rows){sizeof(linrail_rows), .dense = &none}),
                   "no points");
    x.values[3] = 1e260;
    assert_invalid(*state, linrail_knn_fit(plan, stored(*state, &x, AS_DENSE)), "1e+260");
}

static void a_batch_of_large_matrices_goes_one_by_one(void **state) {
    qr_case c = {*state, LINRAIL_COMPLEX128, LINRAIL_QR_AUTO, .rows = 33000, .columns = 8};
    const block *a = tame_matrices(&c, 2);
    batch_view from = view_batch(&c, a, 2, usual_form());
    batch_view r = blank_batch(&c, c.columns, c.columns, 2, usual_form());
    batch_view q = blank_batch(&c, c.rows, c.columns, 2, usual_form());
    linrail_qr *plan = plan_for(&c, a);
    assert_ok(c.context, linrail_qr_factor_batch(plan, 2, &from.first, &r.first, &q.first));
    assert_int_equal(qr_result(plan).method, LINRAIL_QR_HOUSEHOLDER);
    const block *qs = matrices_in(c.context, &q);
    const block *rs = matrices_in(c.context, &r);
    for (int matrix = 0; matrix < 2; matrix++)
        assert_are_factors(&a[matrix], &qs[matrix], &rs[matrix]);
}

static void a_least_squares_solution_that_overflows_is_no_success(void **state) {
    block a = zero_block(LINRAIL_FLOAT64, 2, 1);
    a.values[0] = 1e-200;
    block b = copy_of(&a);
    b.values[0] = 1e200;
    linrail_qr *plan = new_qr(*state, &a, (linrail_qr_options){.keep_q = 1});
    block r = r_from(*state, plan, &a);
    linrail_dense from = dense_view(*state, &b, usual_form());
    linrail_dense to = blank_view(*state, &r, usual_form());
    assert_status(*state, linrail_qr_solve(plan, &from, &to), LINRAIL_INACCURATE);
    assert_contains(linrail_context_message(*state), "the result");
}

static int give_sparse_rows(void *view, int64_t first_row, linrail_chunk *chunk) {
    (void)first_row;
    chunk->sparse = view;
    return 0;
}

static void qr_takes_no_sparse_chunks(void **state) {
    model a = tridiagonal_model(LINRAIL_FLOAT64, 3);
    linrail_sparse view = sparse_view(*state, &a, (sparse_form){0});
    linrail_source source = {sizeof source, give_sparse_rows, &view};
    block square = identity_block(a.scalar, a.order);
    linrail_dense r = blank_view(*state, &square, usual_form());
    linrail_qr *plan = new_qr(*state, &square, (linrail_qr_options){0});
    assert_invalid(*state, linrail_qr_factor_source(plan, &source, &r), "dense");
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(device_info_is_for_one_device),
        cmocka_unit_test(a_result_needs_its_size),
        cmocka_unit_test(a_context_has_the_warnings_of_its_latest_job),
        cmocka_unit_test(the_warnings_of_files_do_not_crowd_out_a_jobs),
        cmocka_unit_test(triangular_values_need_an_analysis),
        cmocka_unit_test(fewer_columns_share_a_sweep_where_memory_is_short),
        cmocka_unit_test(neighbors_need_points_of_a_size_that_can_be_squared),
        cmocka_unit_test(a_batch_of_large_matrices_goes_one_by_one),
        cmocka_unit_test(a_least_squares_solution_that_overflows_is_no_success),
        cmocka_unit_test(qr_takes_no_sparse_chunks),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
