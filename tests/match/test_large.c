/* Matrices whose matchings are proved by their duals, or whose ranks are known. */
#include <stdio.h>

#include "match/assignment.h"
#include "sparse/view.h"

#include "matrices.h"

/* By weak duality, no matching beats one that has no slack under feasible duals. The slacks here
 * come from the magnitudes, and not from the library's costs. */
static void assert_duals_are_a_certificate(const matrix *a, const lr_assignment *problem) {
    const lr_graph *pattern = &a->pattern;
    for (int32_t row = 0; row < pattern->size; row++) {
        int32_t mate = problem->rows.mates[row];
        assert_int_equal(problem->columns.mates[mate], row);
        assert_true(magnitude_at(a, row, mate) > 0);
        for (int64_t index = pattern->starts[row]; index < pattern->starts[row + 1]; index++) {
            int32_t column = pattern->neighbors[index];
            double duals = (double)(problem->rows.duals[row] + problem->columns.duals[column]);
            double log_scaled = log2(a->magnitudes[index]) + duals / LR_OCTAVE;
            assert_at_most(column == mate ? fabs(log_scaled) : log_scaled, 2e-6);
        }
    }
}

static void check_optimal(linrail_context *context, const matrix *a) {
    lr_matching m = match(context, a);
    assert_keeps_its_promises(a, &m);

    lr_pool pool = {.context = context};
    lr_assignment problem;
    assert_ok(context,
              lr_assignment_create(&pool, &a->pattern, a->magnitudes, a->is_symmetric, &problem));
    assert_ok(context, lr_start_assignment(&problem));
    assert_ok(context, lr_complete_assignment(&problem));
    assert_ok(context, lr_center_duals(&problem));
    assert_duals_are_a_certificate(a, &problem);
    lr_pool_release(&pool);
}

static void meshes_are_matched_optimally(void **state) {
    draw_function *draws[] = {draw_uniform, draw_tie, draw_wide};
    for (int kind = 0; kind < 12; kind++) {
        begin_case("kind %d", kind);
        matrix a = mesh(100, draws[kind / 4], kind & 1, kind & 2);
        check_optimal(*state, &a);
        end_case();
    }
}

static matrix read_matrix(linrail_context *context, const char *name, bool is_symmetric) {
    char relative[64];
    snprintf(relative, sizeof relative, "matrices/%s.mtx.gz", name);
    linrail_sparse view = {.struct_size = sizeof view};
    assert_ok(context, linrail_read_sparse(context, data_path(relative), NULL, &view));
    entry_list list = new_list((int32_t)view.rows, lr_line_start(&view, view.rows));
    for (int32_t row = 0; row < list.size; row++) {
        for (int64_t at = lr_line_start(&view, row); at < lr_line_start(&view, row + 1); at++) {
            double magnitude = cabs(load_value(view.values, view.scalar, at));
            double mirror = view.symmetry == LINRAIL_GENERAL ? 0 : magnitude;
            add_pair(&list, row, (int32_t)lr_entry_index(&view, at), magnitude, mirror);
        }
    }
    linrail_sparse_free(context, &view);
    return assemble(list, is_symmetric);
}

static void real_matrices_are_matched_optimally(void **state) {
    const struct {
        const char *name;
        bool is_symmetric;
    } listed[] = {{"mhd1280a", false}, {"bayer10", false}, {"west0479", false}, {"rajat19", false},
                  {"gent113", false},  {"bratu3d", true},  {"ncvxqp1", true},   {"brainpc2", true}};
    for (size_t index = 0; index < LR_COUNT(listed); index++) {
        begin_case("%s", listed[index].name);
        matrix a = read_matrix(*state, listed[index].name, listed[index].is_symmetric);
        check_optimal(*state, &a);
        end_case();
    }
}

static void stored_zeros_do_not_count_towards_the_rank(void **state) {
    matrix a = read_matrix(*state, "zenios", true);
    assert_int_equal(match(*state, &a).rank, 266);
    a.is_symmetric = false;
    assert_int_equal(match(*state, &a).rank, 266);
}

/* Each entry joins a black square to a white one, and there is one black square more. */
static void an_odd_board_lacks_one_in_rank(void **state) {
    matrix a = mesh(101, draw_uniform, false, false);
    assert_int_equal(match(*state, &a).rank, 101 * 101 - 1);
}

static void a_bordered_zero_block_has_twice_the_rank_of_its_border(void **state) {
    enum {
        SIZE = 100000,
        BORDER = 3
    };
    uint64_t seed = 1;
    entry_list list = new_list(SIZE, (int64_t)SIZE * BORDER);
    for (int32_t row = BORDER; row < SIZE; row++) {
        for (int32_t column = 0; column < BORDER; column++)
            add_pair(&list, row, column, draw_uniform(&seed), draw_uniform(&seed));
    }
    matrix a = assemble(list, false);
    assert_int_equal(match(*state, &a).rank, 2 * BORDER);
}

static void threads_do_not_change_the_result(void **state) {
    (void)state;
    linrail_context *serial = new_context((linrail_context_options){.threads = 1});
    linrail_context *parallel = new_context((linrail_context_options){.threads = 5});
    for (int is_symmetric = 0; is_symmetric < 2; is_symmetric++) {
        matrix a = mesh(150, draw_wide, true, is_symmetric);
        lr_matching first = match(serial, &a);
        lr_matching second = match(parallel, &a);
        size_t size = (size_t)a.pattern.size;
        assert_memory_equal(first.partners, second.partners, size * sizeof(int32_t));
        assert_memory_equal(first.row_scale, second.row_scale, size * sizeof(double));
        assert_memory_equal(first.column_scale, second.column_scale, size * sizeof(double));
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(meshes_are_matched_optimally),
        cmocka_unit_test(real_matrices_are_matched_optimally),
        cmocka_unit_test(stored_zeros_do_not_count_towards_the_rank),
        cmocka_unit_test(an_odd_board_lacks_one_in_rank),
        cmocka_unit_test(a_bordered_zero_block_has_twice_the_rank_of_its_border),
        cmocka_unit_test(threads_do_not_change_the_result),
    };
    return RUN_ON_CPU(tests);
}
