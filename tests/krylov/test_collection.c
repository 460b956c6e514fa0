/* The real matrices with b = A x and `auto`, and the iterations that other libraries need. Every
 * attempt is audited, so no success or residual can be claimed falsely. */
#include <string.h>

#include "support/collection.h"
#include "support/iterative.h"

static bool is_kind(const listing *listed, const char *kind) {
    return strcmp(listed->kind, kind) == 0;
}

static bool is_numerically_singular(const listing *listed) {
    return is_kind(listed, "singular") || listed->condition * lr_epsilon(LINRAIL_FLOAT64) > 1e-2;
}

static iterative plan_for(linrail_context *context, model a, int method, int64_t max_iterations) {
    linrail_krylov_options options = pairing(method, LINRAIL_PRECONDITIONER_AUTO);
    options.max_iterations = max_iterations;
    return new_iterative(context, a, (sparse_form){.omits_zero_diagonal = true}, options);
}

static bool converges(const iterative *s, block b) {
    assert_ok(s->context, set_up_matrix(s));
    outcome found = attempt(s, &b, NULL);
    if (found.status != LINRAIL_OK && found.status != LINRAIL_BREAKDOWN)
        assert_outcome(&found, LINRAIL_NOT_CONVERGED);
    assert_at_most(found.residual, 1 + 1e-9);
    return found.status == LINRAIL_OK;
}

static void assert_converges(linrail_context *context, const char *name, int method) {
    begin_case("%s", name);
    iterative s = plan_for(context, collected_model(context, name), method, 0);
    assert_ok(context, set_up_matrix(&s));
    block b = consistent_block(&s.a, 1);
    converge(&s, &b);
    end_case();
}

static void cg_solves_every_definite_matrix(void **state) {
    int solved = 0;
    for (const listing *listed = list_collection(); listed->name[0]; listed++) {
        bool is_definite = is_kind(listed, "spd") || is_kind(listed, "complex-hpd");
        if (!is_definite || is_numerically_singular(listed))
            continue;
        assert_converges(*state, listed->name, LINRAIL_KRYLOV_CG);
        solved++;
    }
    assert_true(solved > 0);
}

static void minres_solves_two_indefinite_matrices(void **state) {
    assert_converges(*state, "SiNa", LINRAIL_KRYLOV_MINRES);
    assert_converges(*state, "aug3dcqp", LINRAIL_KRYLOV_MINRES);
}

/* The limit keeps the failures short. */
static void gmres_and_bicgstab_each_solve_half_of_the_unsymmetric_matrices(void **state) {
    int tried = 0;
    int solved[METHOD_COUNT] = {0};
    for (const listing *listed = list_collection(); listed->name[0]; listed++) {
        if (!is_kind(listed, "unsym"))
            continue;
        begin_case("%s", listed->name);
        model a = collected_model(*state, listed->name);
        for (int method = LINRAIL_KRYLOV_GMRES; method < METHOD_COUNT; method++) {
            iterative s = plan_for(*state, a, method, 1500);
            solved[method] += converges(&s, consistent_block(&a, 1));
        }
        tried++;
        end_case();
    }
    assert_true(tried > 0);
    assert_in_range(2 * solved[LINRAIL_KRYLOV_GMRES], tried, 2 * tried);
    assert_in_range(2 * solved[LINRAIL_KRYLOV_BICGSTAB], tried, 2 * tried);
}

/* A random b is outside a singular matrix's range. */
static void try_every_method(linrail_context *context, const listing *listed) {
    model a = collected_model(context, listed->name);
    int first = a.symmetry == LINRAIL_HERMITIAN ? LINRAIL_KRYLOV_CG : LINRAIL_KRYLOV_GMRES;
    for (int method = first; method < METHOD_COUNT; method++) {
        iterative s = plan_for(context, a, method, 200);
        if (method == LINRAIL_KRYLOV_CG && set_up_matrix(&s) == LINRAIL_BREAKDOWN)
            continue;
        converges(&s, consistent_block(&a, 1));
        if (is_numerically_singular(listed))
            converges(&s, random_block(&a, 1));
    }
}

static void no_method_claims_too_much_on_the_other_matrices(void **state) {
    for (const listing *listed = list_collection(); listed->name[0]; listed++) {
        bool is_tested_above = is_kind(listed, "spd") || is_kind(listed, "unsym");
        if (is_tested_above && !is_numerically_singular(listed))
            continue;
        begin_case("%s", listed->name);
        try_every_method(*state, listed);
        end_case();
    }
}

/* CG on cuSPARSE takes 32 iterations with IC(0), and 88 with Jacobi. */
static void hex27_takes_the_known_iterations(void **state) {
    model a = hex27_model(LINRAIL_FLOAT64, 41);
    int64_t jacobi = iterations_with(*state, a, usual_pairing(LINRAIL_PRECONDITIONER_JACOBI));
    assert_in_range(jacobi, 85, 91);
    assert_in_range(iterations_with(*state, a, usual_pairing(LINRAIL_PRECONDITIONER_IC0)), 31, 33);
    assert_in_range(iterations_with(*state, a, usual_pairing(LINRAIL_PRECONDITIONER_FSAI)), 1,
                    jacobi - 1);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(cg_solves_every_definite_matrix),
        cmocka_unit_test(minres_solves_two_indefinite_matrices),
        cmocka_unit_test(gmres_and_bicgstab_each_solve_half_of_the_unsymmetric_matrices),
        cmocka_unit_test(no_method_claims_too_much_on_the_other_matrices),
        cmocka_unit_test(hex27_takes_the_known_iterations),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
