#include "support/pivoted.h"

#include <math.h>

linrail_direct_method pivoted_method(linrail_symmetry symmetry) {
    return symmetry == LINRAIL_GENERAL ? LINRAIL_DIRECT_LU : LINRAIL_DIRECT_LDL;
}

void assert_inertia(const solver *s, int64_t negative) {
    linrail_direct_result result = result_of(s);
    assert_int_equal(result.negative_eigenvalues, negative);
    assert_int_equal(result.positive_eigenvalues, negative < 0 ? -1 : s->a.order - negative);
    assert_int_equal(result.zero_eigenvalues, negative < 0 ? -1 : 0);
}

void assert_determinant(const solver *s, const facts *expected) {
    linrail_direct_result result = result_of(s);
    bool is_single = result.factor_precision == LINRAIL_PRECISION_SINGLE;
    double rounding = promised_error(is_single ? LINRAIL_FLOAT32 : LINRAIL_FLOAT64);
    double tolerance = rounding * (s->a.order + expected->condition) +
                       promised_error(LINRAIL_FLOAT64) * fabs(expected->log_determinant);
    assert_at_most(fabs(result.log_determinant - expected->log_determinant), tolerance);
    double complex sign = CMPLX(result.determinant_sign[0], result.determinant_sign[1]);
    assert_at_most(cabs(sign - expected->determinant_sign), fmin(tolerance, 1));
}

void assert_facts(const solver *s, const facts *expected) {
    linrail_direct_result result = result_of(s);
    assert_inertia(s, result.method == LINRAIL_DIRECT_LU ? -1 : expected->negative_eigenvalues);
    if (result.perturbed_pivots == 0)
        assert_determinant(s, expected);
}

void assert_took_the_fast_path(const solver *s) {
    linrail_direct_result result = result_of(s);
    assert_int_equal(result.pivoting, LINRAIL_PIVOTING_STATIC);
    assert_int_equal(result.perturbed_pivots, 0);
    assert_in_range(result.refinement_steps, 0, 2);
    assert_int_equal(result.gmres_iterations, 0);
    assert_in_range(result.matchings, 0, 1);
    assert_int_equal(report_of(s).warning_count, 0);
}

void assert_is_no_plain_success(const solver *s) {
    assert_ok(s->context, analyze(s));
    linrail_status status = factor(s);
    if (status == LINRAIL_OK) {
        block x = random_block(&s->a, 1);
        block b = product(&s->a, &x);
        linrail_dense view = dense_view(s->context, &b, (dense_form){0});
        status = linrail_direct_solve(s->plan, LINRAIL_PLAIN, &view, &view);
    }
    if (status == LINRAIL_OK)
        assert_true(warns_of(s, "singular"));
    else
        assert_status(s->context, status, LINRAIL_SINGULAR);
    if (result_of(s).method != LINRAIL_DIRECT_CHOLESKY)
        assert_inertia(s, -1);
}

void check_variants(linrail_context *context, const shape *shapes, size_t count,
                    void (*check)(linrail_context *context, const model *pattern,
                                  linrail_symmetry symmetry)) {
    const char *names[] = {"general", "symmetric", "Hermitian"};
    for (const shape *next = shapes; next < shapes + count; next++) {
        for (linrail_scalar scalar = 0; scalar < (linrail_scalar)LR_SCALAR_TYPES; scalar++) {
            for (linrail_symmetry symmetry = 0; symmetry < LR_COUNT(names); symmetry++) {
                if (symmetry == LINRAIL_SYMMETRIC && !lr_is_complex(scalar))
                    continue;
                begin_case("%s %d, %s, %s", next->name, next->size, linrail_scalar_name(scalar),
                           names[symmetry]);
                model pattern = next->build(scalar, next->size);
                check(context, &pattern, symmetry);
                end_case();
            }
        }
    }
}
