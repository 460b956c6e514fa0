#include "support/solver.h"

#include <math.h>
#include <string.h>

#include "sparse/view.h"

const linrail_ordering named_orderings[] = {LINRAIL_ORDERING_AUTO, LINRAIL_ORDERING_NATURAL,
                                            LINRAIL_ORDERING_AMD, LINRAIL_ORDERING_ND};
const int32_t named_ordering_count = LR_COUNT(named_orderings);

static void destroy_plan(void *plan) {
    linrail_direct_destroy(plan);
}

solver new_solver(linrail_context *context, model a, sparse_form form,
                  linrail_direct_options options) {
    solver s = {.context = context};
    replace_matrix(&s, a, form);
    options.struct_size = sizeof options;
    assert_ok(context, linrail_direct_create(context, &options, &s.plan));
    defer(destroy_plan, s.plan);
    return s;
}

solver factored_solver(linrail_context *context, model a, linrail_direct_options options) {
    solver s = new_solver(context, a, (sparse_form){0}, options);
    analyze_and_factor(&s);
    return s;
}

linrail_status analyze(const solver *s) {
    return linrail_direct_analyze(s->plan, &s->view);
}

linrail_status analyze_without_values(const solver *s) {
    linrail_sparse pattern = s->view;
    pattern.values = NULL;
    return linrail_direct_analyze(s->plan, &pattern);
}

linrail_status factor(const solver *s) {
    return linrail_direct_factor(s->plan, s->view.values, s->view.value_memory);
}

void replace_matrix(solver *s, model a, sparse_form form) {
    s->a = a;
    s->view = sparse_view(s->context, &a, form);
}

void analyze_and_factor(const solver *s) {
    assert_ok(s->context, analyze(s));
    assert_ok(s->context, factor(s));
}

block solve(const solver *s, const block *b) {
    return solve_with(s, LINRAIL_PLAIN, b);
}

block solve_with(const solver *s, linrail_operation operation, const block *b) {
    linrail_dense b_view = dense_view(s->context, b, (dense_form){0});
    linrail_dense x_view = blank_view(s->context, b, (dense_form){0});
    assert_ok(s->context, linrail_direct_solve(s->plan, operation, &b_view, &x_view));
    return block_of(s->context, &x_view);
}

linrail_direct_result result_of(const solver *s) {
    linrail_direct_result result = {.struct_size = sizeof result};
    assert_ok(s->context, linrail_direct_get_result(s->plan, &result));
    return result;
}

linrail_report report_of(const solver *s) {
    linrail_report report = {.struct_size = sizeof report};
    assert_ok(s->context, linrail_direct_report(s->plan, &report));
    return report;
}

const linrail_stage *stage_of(const solver *s, const char *name) {
    linrail_report report = report_of(s);
    for (int32_t stage = 0; stage < report.stage_count; stage++)
        if (strcmp(report.stages[stage]->name, name) == 0)
            return report.stages[stage];
    return NULL;
}

bool warns_of(const solver *s, const char *words) {
    linrail_report report = report_of(s);
    for (int32_t warning = 0; warning < report.warning_count; warning++)
        if (strstr(report.warnings[warning], words))
            return true;
    return false;
}

double promised_error(linrail_scalar scalar) {
    return 45 * lr_epsilon(scalar);
}

static void assert_solves_with(const solver *s, linrail_operation operation, int32_t columns) {
    block b = random_block(&s->a, columns);
    block x = solve_with(s, operation, &b);
    assert_at_most(backward_error(&s->a, operation, &b, &x), promised_error(s->a.scalar));
}

void assert_solves(const solver *s, int32_t columns) {
    assert_solves_with(s, LINRAIL_PLAIN, columns);
}

void assert_solves_every_operation(const solver *s, int32_t columns) {
    assert_solves_with(s, LINRAIL_CONJUGATE_TRANSPOSE, columns);
    assert_solves_with(s, LINRAIL_TRANSPOSE, columns);
    assert_solves(s, columns);
}

/* Counted from zero, and checked to be a permutation. */
static const int32_t *permutation_of(const solver *s) {
    void *given = scratch(s->a.order, lr_index_size(s->view.index_type));
    assert_ok(s->context, linrail_direct_get_permutation(s->plan, given));
    int32_t *permutation = SCRATCH(int32_t, s->a.order);
    bool *is_taken = SCRATCH(bool, s->a.order);
    for (int32_t step = 0; step < s->a.order; step++) {
        int64_t row = lr_load_index(given, s->view.index_type, step) - s->view.index_base;
        assert_in_range(row, 0, s->a.order - 1);
        assert_false(is_taken[row]);
        is_taken[row] = true;
        permutation[step] = (int32_t)row;
    }
    return permutation;
}

void assert_fill_is_counted(const solver *s) {
    fill counted = count_fill(&s->a, permutation_of(s));
    linrail_direct_result result = result_of(s);
    assert_int_equal(result.factor_nonzeros, counted.nonzeros);
    assert_at_most(fabs(result.flops - counted.flops), 0);
    assert_at_most(result.flops, result.executed_flops);
}

void assert_agrees_with_lapack(const solver *s) {
    dense_figures expected = lapack_figures(&s->a);
    linrail_direct_result result = result_of(s);
    double scale = s->a.order + fabs(expected.log_determinant);
    assert_at_most(fabs(result.log_determinant - expected.log_determinant),
                   promised_error(s->a.scalar) * scale);
    /* Both are estimates, and scales rounded to powers of two move the condition a little. */
    assert_at_most(spread(result.condition_estimate, expected.condition), 10);
}

void check_shapes(linrail_context *context, const shape *shapes, size_t count,
                  void (*check)(linrail_context *context, model a)) {
    for (const shape *next = shapes; next < shapes + count; next++) {
        for (linrail_scalar scalar = 0; scalar < (linrail_scalar)LR_SCALAR_TYPES; scalar++) {
            begin_case("%s %d, %s", next->name, next->size, linrail_scalar_name(scalar));
            check(context, next->build(scalar, next->size));
            end_case();
        }
    }
}
