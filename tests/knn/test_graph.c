/* UMAP's connectivities. */
#include <math.h>

#include "support/connectivities.h"
#include "support/neighbors.h"

static linrail_neighbors neighbors_of(linrail_context *context, const table *x, int64_t k) {
    return nearest(context, fitted_knn(context, (linrail_knn_options){0}, x, AS_DENSE), NULL,
                   AS_DENSE, k);
}

static linrail_neighbors moved_to(linrail_context *context, linrail_neighbors view, site where) {
    view.indices = put_at(context, where, view.indices, 4 * view.rows * view.k);
    view.distances = put_at(context, where, view.distances, 8 * view.rows * view.k);
    view.memory = memory_of(where);
    return view;
}

static void check_graph(linrail_context *context, const linrail_neighbors *neighbors) {
    for (site where = IN_HOST; where <= IN_DEVICE; where++) {
        begin_case("%d x %d, site %d", (int)neighbors->rows, (int)neighbors->k, where);
        linrail_neighbors view = moved_to(context, *neighbors, where);
        linrail_sparse *graph = sparse_output(context);
        assert_ok(context, linrail_connectivities(context, &view, graph));
        assert_are_connectivities(neighbors, graph);
        end_case();
    }
}

static void check_graph_of(linrail_context *context, const table *x, int64_t k) {
    linrail_neighbors neighbors = neighbors_of(context, x, k);
    check_graph(context, &neighbors);
}

/* With k = 2 the weights are 1 and w = log2(3) - 1, whatever the two distances. */
static void two_neighbors_have_a_closed_form(void **state) {
    (void)state;
    linrail_context *context = new_context((linrail_context_options){.device = tested_device()});
    table x = {4, 1, (double[]){0, 1, 3, 7}};
    double w = log2(3) - 1;
    const int64_t offsets[] = {0, 2, 5, 8, 10};
    const int32_t indices[] = {1, 2, 0, 2, 3, 0, 1, 3, 1, 2};
    const double values[] = {1, 2 * w - w * w, 1, 1, w, 2 * w - w * w, 1, 1, w, 1};
    linrail_neighbors neighbors = neighbors_of(context, &x, 2);
    linrail_sparse *graph = sparse_output(context);
    assert_ok(context, linrail_connectivities(context, &neighbors, graph));
    assert_memory_equal(graph->offsets, offsets, sizeof offsets);
    assert_memory_equal(graph->indices, indices, sizeof indices);
    for (int at = 0; at < 10; at++)
        assert_near(((const double *)graph->values)[at], values[at], 1e-5);
    linrail_report report = report_of_context(context);
    assert_true(has_stage(&report, "graph"));
}

static void graphs_of_any_k(void **state) {
    static const int shapes[][2] = {{2, 1}, {50, 1}, {16, 15}, {1000, 15}, {200, 70}, {131, 130}};
    for (size_t at = 0; at < LR_COUNT(shapes); at++) {
        table x = bell_table(shapes[at][0], 6, at);
        check_graph_of(*state, &x, shapes[at][1]);
    }
}

/* Groups of 2, 6 and 40 leave rows with some, too many and only distances of zero. */
static void duplicates_meet_the_floor_of_sigma(void **state) {
    table x = bell_table(400, 3, 1);
    for (int64_t row = 0; row < 240; row++)
        copy_table_row(&x, row, row - row % (row < 60 ? 2 : row < 120 ? 6 : 40));
    check_graph_of(*state, &x, 15);
    table same = zero_table(30, 2);
    check_graph_of(*state, &same, 5);
}

/* At the ends, 64 steps do not reach sigma. Far from the origin, the floor decides. */
static void distances_of_any_size(void **state) {
    const double factors[] = {1e-200, 1e-9, 1e9, 1e200};
    table x = bell_table(100, 4, 2);
    for (size_t at = 0; at < LR_COUNT(factors); at++) {
        table y = affine_table(&x, factors[at], 0);
        check_graph_of(*state, &y, 8);
    }
    table_row(&x, 3)[0] = 1e4;
    check_graph_of(*state, &x, 8);
}

/* Every point has the first among its neighbors, which are not in order of distance. */
static linrail_neighbors star(linrail_context *context, int32_t rows) {
    linrail_neighbors neighbors = blank_neighbors(context, rows, 3, IN_HOST);
    uint64_t seed = 3;
    for (int32_t at = 0; at < 3 * rows; at++) {
        int32_t row = at / 3;
        neighbors.indices[at] = at % 3 == 2 && row > 0 ? 0 : 1 + (row + at % 3) % (rows - 1);
        neighbors.distances[at] = uniform_draw(&seed);
    }
    return neighbors;
}

static void a_hub_has_a_full_row(void **state) {
    linrail_neighbors neighbors = star(*state, testing_gpu() ? 9000 : 2000);
    check_graph(*state, &neighbors);
}

static void bad_lists_are_refused_with_their_row(void **state) {
    const int32_t indices[] = {-1, 300, INT32_MAX, 277, 0};
    const double distances[] = {NAN, INFINITY, -1e-9};
    for (int variant = 0; variant < 16; variant++) {
        begin_case("variant %d", variant);
        linrail_neighbors neighbors = star(*state, 300);
        int fault = variant / 2;
        if (fault < 5)
            neighbors.indices[3 * 277L] = indices[fault];
        else
            neighbors.distances[3 * 277L + 1] = distances[fault - 5];
        neighbors = moved_to(*state, neighbors, variant % 2 ? IN_DEVICE : IN_HOST);
        assert_invalid(*state, linrail_connectivities(*state, &neighbors, sparse_output(*state)),
                       "277");
        end_case();
    }
}

static void bad_views_are_refused(void **state) {
    linrail_neighbors sound = star(*state, 10);
    linrail_neighbors views[] = {sound, sound, sound, sound, sound, sound};
    views[0].indices = NULL;
    views[1].distances = NULL;
    views[2].k = 0;
    views[3].rows = -1;
    views[4].memory = 2;
    views[5].struct_size = 0;
    linrail_sparse *graph = sparse_output(*state);
    for (size_t at = 0; at < LR_COUNT(views); at++)
        assert_status(*state, linrail_connectivities(*state, &views[at], graph),
                      LINRAIL_INVALID_INPUT);
    assert_status(*state, linrail_connectivities(*state, NULL, graph), LINRAIL_INVALID_INPUT);
    assert_status(*state, linrail_connectivities(*state, &sound, NULL), LINRAIL_INVALID_INPUT);
    assert_int_equal(linrail_connectivities(NULL, &sound, graph), LINRAIL_INVALID_INPUT);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(two_neighbors_have_a_closed_form),
        cmocka_unit_test(graphs_of_any_k),
        cmocka_unit_test(duplicates_meet_the_floor_of_sigma),
        cmocka_unit_test(distances_of_any_size),
        cmocka_unit_test(a_hub_has_a_full_row),
        cmocka_unit_test(bad_lists_are_refused_with_their_row),
        cmocka_unit_test(bad_views_are_refused),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
