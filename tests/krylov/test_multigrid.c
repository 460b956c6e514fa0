/* What makes AMG worth having, by properties that hold whatever its constants are. */
#include <math.h>

#include "support/iterative.h"

/* Single precision cannot reach its default tolerance on the larger grids. */
static linrail_krylov_options multigrid(linrail_scalar scalar, int smoother) {
    linrail_krylov_options options = pairing(LINRAIL_KRYLOV_CG, LINRAIL_PRECONDITIONER_AMG);
    options.relative_tolerance = lr_is_single(scalar) ? 1e-3 : 0;
    options.smoother = smoother;
    return options;
}

static void check_smoothers(linrail_context *context, pairing_check check) {
    for (int smoother = 0; smoother <= LINRAIL_SMOOTHER_L1_JACOBI; smoother++) {
        for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
            begin_case("%s, smoother %d", linrail_scalar_name(scalar), smoother);
            check(context, scalar, multigrid(scalar, smoother));
            end_case();
        }
    }
}

static const linrail_dense *null_space_view(linrail_context *context, const block *vectors,
                                            dense_form form) {
    linrail_dense view = dense_view(context, vectors, form);
    return scratch_copy(&view, 1, sizeof view);
}

static void check_symmetry(linrail_context *context, linrail_scalar scalar,
                           linrail_krylov_options options) {
    const model shapes[] = {laplacian_model(scalar, 48), cubic_mesh_model(scalar, 10),
                            hub_model(scalar, 30), scattered_model(scalar, 900, 4)};
    for (size_t index = 0; index < LR_COUNT(shapes); index++) {
        options.smoother_degree = (int32_t)(index + scalar) % 4;
        options.block_size = options.smoother_degree == 2 ? 2 : 0;
        iterative s = ready_iterative(context, shapes[index], options);
        assert_is_hermitian_and_positive(&s);
    }
}

static void a_cycle_is_hermitian_and_positive(void **state) {
    check_smoothers(*state, check_symmetry);
}

/* Plain CG takes six times as many iterations on the finer grid. */
static void check_refinement(linrail_context *context, linrail_scalar scalar,
                             linrail_krylov_options options) {
    int64_t coarse = iterations_with(context, laplacian_model(scalar, 24), options);
    iterative s = ready_iterative(context, laplacian_model(scalar, 144), options);
    block b = random_block(&s.a, 1);
    linrail_krylov_result fine = converge(&s, &b).result;
    assert_in_range(fine.iterations, 1, lr_min(2 * coarse, 45));
    assert_in_range(fine.levels, 3, 10);
    double complexity = krylov_figure(&s, "operator_complexity")->real;
    assert_true(complexity > 1 && complexity < 2.5);
}

static void iterations_hardly_grow_with_the_grid(void **state) {
    check_smoothers(*state, check_refinement);
}

static void check_degrees(linrail_context *context, linrail_scalar scalar,
                          linrail_krylov_options options) {
    model a = laplacian_model(scalar, 40);
    options.smoother_degree = 1;
    int64_t light = iterations_with(context, a, options);
    options.smoother_degree = 4;
    assert_in_range(iterations_with(context, a, options), 1, light - 1);
}

static void a_higher_degree_takes_fewer_iterations(void **state) {
    check_smoothers(*state, check_degrees);
}

static void rigid_body_modes_help_on_a_truss(void **state) {
    const int32_t height = 12;
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        begin_case("%s", linrail_scalar_name(scalar));
        model a = truss_model(scalar, height);
        linrail_krylov_options options = multigrid(scalar, LINRAIL_SMOOTHER_CHEBYSHEV);
        options.relative_tolerance = lr_is_single(scalar) ? 3e-2 : 0;
        int64_t by_unknown = iterations_with(*state, a, options);
        options.block_size = 2;
        int64_t by_node = iterations_with(*state, a, options);
        block modes = rigid_body_modes(&a, height);
        options.near_null_space =
            null_space_view(*state, &modes, (dense_form){scalar % 2, tested_memory(), scalar / 2});
        assert_in_range(by_node, 1, by_unknown - 1);
        assert_in_range(iterations_with(*state, a, options), 1, lr_min(by_node - 1, 40));
        end_case();
    }
}

/* D A D^H for a diagonal of random powers of i (or of -1), which is returned as a block. */
static block twist(model *a) {
    const double complex units[] = {1, -1, I, -I};
    block phases = zero_block(a->scalar, a->order, 1);
    for (int32_t row = 0; row < a->order; row++)
        phases.values[row] = units[random_below(&a->seed, lr_is_complex(a->scalar) ? 4 : 2)];
    for (triplet *e = a->entries + a->order; e < a->entries + a->count; e++)
        e->value *= phases.values[e->row] * conj(phases.values[e->column]);
    return phases;
}

static void check_twisted(linrail_context *context, linrail_scalar scalar,
                          linrail_krylov_options options) {
    model a = laplacian_model(scalar, 64);
    int64_t untwisted = iterations_with(context, a, options);
    block phases = twist(&a);
    int64_t unaided = iterations_with(context, a, options);
    block huge = magnified_block(&phases, 100);
    options.near_null_space = null_space_view(context, &huge, (dense_form){0});
    assert_in_range(iterations_with(context, a, options), 1, lr_min(untwisted + 3, unaided / 2));
}

static void a_near_null_vector_undoes_random_phases(void **state) {
    check_smoothers(*state, check_twisted);
}

/* The columns are 1, 0, 3, a ramp, and the ramp plus 1. */
static void check_dependent(linrail_context *context, linrail_scalar scalar,
                            linrail_krylov_options options) {
    model a = laplacian_model(scalar, 48);
    int64_t usual = iterations_with(context, a, options);
    block vectors = zero_block(scalar, a.order, 5);
    for (int32_t row = 0; row < a.order; row++) {
        const double values[] = {1, 0, 3, row % 48, row % 48 + 1};
        for (int32_t column = 0; column < vectors.columns; column++)
            block_column(&vectors, column)[row] = values[column];
    }
    options.near_null_space = null_space_view(context, &vectors, (dense_form){0});
    iterative s = ready_iterative(context, a, options);
    assert_is_hermitian_and_positive(&s);
    block b = random_block(&a, 1);
    assert_in_range(converge(&s, &b).result.iterations, 1, 2 * usual);
}

static void dependent_near_null_vectors_do_no_harm(void **state) {
    check_smoothers(*state, check_dependent);
}

static void assert_solves_in_range(linrail_context *context, model a,
                                   linrail_krylov_options options) {
    options.relative_tolerance = 0;
    iterative s = ready_iterative(context, a, options);
    block b = consistent_block(&a, 1);
    assert_in_range(converge(&s, &b).result.iterations, 1, 60);
    assert_at_most(krylov_figure(&s, "operator_complexity")->real, 6);
}

static void check_neumann(linrail_context *context, linrail_scalar scalar,
                          linrail_krylov_options options) {
    const model graphs[] = {square_mesh_model(scalar, 6), square_mesh_model(scalar, 60),
                            cubic_mesh_model(scalar, 13), tridiagonal_model(scalar, 2000)};
    for (size_t index = 0; index < LR_COUNT(graphs); index++)
        assert_solves_in_range(context, graph_laplacian(&graphs[index], 0), options);
}

static void singular_neumann_problems_converge(void **state) {
    check_smoothers(*state, check_neumann);
}

static void check_graphs(linrail_context *context, linrail_scalar scalar,
                         linrail_krylov_options options) {
    model mesh = square_mesh_model(scalar, 60);
    const model graphs[] = {scattered_model(scalar, 4000, 1),
                            scattered_model(scalar, 4000, 4),
                            hub_model(scalar, 60),
                            arrow_model(scalar, 3000),
                            islands_model(scalar, 15),
                            with_unknowns_shuffled(&mesh)};
    for (size_t index = 0; index < LR_COUNT(graphs); index++)
        assert_solves_in_range(context, graph_laplacian(&graphs[index], 0x1p-8), options);
}

static void graphs_without_geometry_and_hubs_stay_sparse_and_converge(void **state) {
    check_smoothers(*state, check_graphs);
}

static void check_convection(linrail_context *context, linrail_scalar scalar,
                             linrail_krylov_options options) {
    model a = convection_model(scalar, 64);
    for (options.method = LINRAIL_KRYLOV_GMRES; options.method < METHOD_COUNT; options.method++)
        assert_in_range(iterations_with(context, a, options), 1, 50);
}

static void it_serves_a_mildly_unsymmetric_matrix(void **state) {
    check_smoothers(*state, check_convection);
}

/* Stale coarse levels would miss the new matrix's smoothest modes by a factor of about 7. */
static void check_new_values(linrail_context *context, linrail_scalar scalar,
                             linrail_krylov_options options) {
    model shifted = with_constants(square_mesh_model(scalar, 64), 4 + 0x1p-5, -1);
    iterative s = ready_iterative(context, shifted, options);
    model a = laplacian_model(scalar, 64);
    assert_ok(context, renew_values(&s, a));
    assert_is_hermitian_and_positive(&s);
    iterative fresh = ready_iterative(context, a, options);
    block smooth = zero_block(scalar, a.order, 1);
    for (int32_t row = 0; row < a.order; row++)
        smooth.values[row] = 1;
    block found = preconditioned(&s, &smooth);
    block expected = preconditioned(&fresh, &smooth);
    assert_at_most(relative_distance(&found, &expected), 0.2);
}

static void new_values_reach_every_level(void **state) {
    check_smoothers(*state, check_new_values);
}

static void it_serves_strong_upwind_convection(void **state) {
    model grid = with_constants(square_mesh_model(LINRAIL_FLOAT64, 150), 5.3, -1);
    model a = written_out(&grid);
    for (triplet *entry = a.entries; entry < a.entries + a.count; entry++)
        if (entry->column < entry->row)
            entry->value -= entry->column == entry->row - 1 ? 1 : 0.3;
    linrail_krylov_options options = pairing(LINRAIL_KRYLOV_GMRES, LINRAIL_PRECONDITIONER_AMG);
    assert_in_range(iterations_with(*state, a, options), 1, 40);
}

static void a_hub_within_a_node_fills_no_level(void **state) {
    model a = with_constants(square_mesh_model(LINRAIL_FLOAT64, 60), 4.01, -1);
    int32_t hub = a.order - 1;
    for (int32_t column = 0; column < hub - 60; column++)
        put_entry(&a, hub, column, -0.01);
    put_entry(&a, hub, hub, 0.01 * a.order + 4);
    linrail_krylov_options options = usual_pairing(LINRAIL_PRECONDITIONER_AMG);
    options.block_size = 2;
    iterative s = ready_iterative(*state, a, options);
    model plain = with_constants(square_mesh_model(LINRAIL_FLOAT64, 60), 4.01, -1);
    iterative without_hub = ready_iterative(*state, plain, options);
    assert_at_most(krylov_figure(&s, "operator_complexity")->real,
                   krylov_figure(&without_hub, "operator_complexity")->real);
    block b = random_block(&a, 1);
    converge(&s, &b);
}

static void outdated_aggregates_give_a_warning(void **state) {
    model dominant = with_constants(square_mesh_model(LINRAIL_FLOAT64, 100), 4, 0);
    iterative s = ready_iterative(*state, dominant, usual_pairing(LINRAIL_PRECONDITIONER_AMG));
    block b = random_block(&dominant, 1);
    linrail_report report = {.struct_size = sizeof report};
    converge(&s, &b);
    assert_ok(*state, linrail_krylov_report(s.plan, &report));
    assert_int_equal(report.warning_count, 0);
    assert_ok(*state,
              renew_values(&s, with_constants(square_mesh_model(LINRAIL_FLOAT64, 100), 4, -1)));
    converge(&s, &b);
    assert_ok(*state, linrail_krylov_report(s.plan, &report));
    assert_int_equal(report.warning_count, 1);
    assert_contains(report.warnings[0], "set the plan up again");
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cycle_is_hermitian_and_positive),
        cmocka_unit_test(iterations_hardly_grow_with_the_grid),
        cmocka_unit_test(a_higher_degree_takes_fewer_iterations),
        cmocka_unit_test(rigid_body_modes_help_on_a_truss),
        cmocka_unit_test(a_near_null_vector_undoes_random_phases),
        cmocka_unit_test(dependent_near_null_vectors_do_no_harm),
        cmocka_unit_test(singular_neumann_problems_converge),
        cmocka_unit_test(graphs_without_geometry_and_hubs_stay_sparse_and_converge),
        cmocka_unit_test(it_serves_a_mildly_unsymmetric_matrix),
        cmocka_unit_test(new_values_reach_every_level),
        cmocka_unit_test(it_serves_strong_upwind_convection),
        cmocka_unit_test(a_hub_within_a_node_fills_no_level),
        cmocka_unit_test(outdated_aggregates_give_a_warning),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
