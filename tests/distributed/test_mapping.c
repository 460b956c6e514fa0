/* The mapping of fronts to ranks, which needs no MPI. */
#include "direct/plan.h"
#include "distributed/mapping.h"
#include "support/solver.h"

/* With bands this narrow, a mesh that is quick to analyze has the top of a far larger one. */
enum {
    TILE = 32
};

typedef struct mapped {
    const lr_front_tree *tree;
    lr_mapping mapping;
    double *flops; /* of each rank */
    double *entries;
} mapped;

static void release_pool(void *pool) {
    lr_pool_release(pool);
}

static const linrail_direct *analyzed(linrail_context *context, model a,
                                      linrail_ordering ordering) {
    solver s =
        new_solver(context, a, (sparse_form){0}, (linrail_direct_options){.ordering = ordering});
    assert_ok(context, analyze_without_values(&s));
    return s.plan;
}

/* Column by column: pivot k of a front of m rows costs each column j >= k 2 (m - j) - 1 flops. */
static void charge(const mapped *map, int rank, const lr_front *front, int32_t first, int32_t end) {
    for (int32_t column = first; column < end; column++) {
        double length = lr_front_order(front) - column;
        map->flops[rank] += (2 * length - 1) * (double)lr_min(column + 1, front->pivots);
        map->entries[rank] += column < front->pivots ? length : 0;
    }
}

static void charge_all(const mapped *map) {
    const lr_mapping *mapping = &map->mapping;
    for (int32_t index = 0; index < mapping->sizes.pieces; index++) {
        const lr_piece *piece = &mapping->pieces[index];
        for (const lr_front *front = map->tree->fronts + piece->first_front;
             front < map->tree->fronts + piece->end_front; front++)
            charge(map, piece->owner, front, 0, lr_front_order(front));
    }
    for (int32_t index = 0; index < mapping->sizes.bands; index++) {
        lr_band band = lr_band_at(mapping, index);
        int owner = mapping->bands[index].owner;
        double before = map->flops[owner];
        charge(map, owner, &lr_node_of(mapping, index)->front, band.first,
               band.first + band.columns);
        assert_at_most(fabs(map->flops[owner] - before - lr_band_flops(mapping, index)), 0.5);
    }
}

static void assert_each_step_has_one_owner(const mapped *map) {
    const lr_mapping *mapping = &map->mapping;
    int32_t *owners = SCRATCH(int32_t, map->tree->size);
    for (int64_t range = 0; range < mapping->range_starts[mapping->sizes.ranks]; range++)
        for (int32_t step = mapping->ranges[range].first; step < mapping->ranges[range].end; step++)
            owners[step]++;
    for (int32_t step = 0; step < map->tree->size; step++)
        assert_int_equal(owners[step], 1);
}

/* Messages between two ranks keep their order only because of this. */
static void assert_pairs_meet_in_one_front(const lr_mapping *mapping, const lr_level *level) {
    int64_t ranks = mapping->sizes.ranks;
    const lr_node **meetings = SCRATCH(const lr_node *, ranks *ranks);
    for (int32_t band = level->first_band; band < level[1].first_band; band++) {
        const lr_node *node = lr_node_of(mapping, band);
        for (int32_t other = node->first_band; other < node->end_band; other++) {
            int owner = mapping->bands[band].owner;
            const lr_node **met = &meetings[owner * ranks + mapping->bands[other].owner];
            assert_true(!*met || *met == node || owner == mapping->bands[other].owner);
            *met = node;
        }
    }
}

static void assert_turns_follow_their_fronts(const lr_mapping *mapping) {
    int32_t *taken = SCRATCH(int32_t, mapping->sizes.nodes);
    for (int32_t turn = 0; turn < mapping->sizes.turns; turn++) {
        int32_t band = mapping->turns[turn];
        assert_int_equal(band, lr_node_of(mapping, band)->first_band +
                                   taken[mapping->bands[band].node]++);
    }
}

static mapped checked_mapping(const linrail_direct *plan, int32_t ranks) {
    lr_pool *pool = SCRATCH(lr_pool, 1);
    lr_front_shape layout = lr_plan_kernels(plan)->shape;
    mapped map = {&plan->tree, .flops = SCRATCH(double, ranks), .entries = SCRATCH(double, ranks)};
    pool->context = plan->context;
    defer(release_pool, pool);
    layout.tile = TILE;
    assert_ok(plan->context, lr_map_fronts(pool, map.tree, &layout, ranks, TILE, &map.mapping));
    charge_all(&map);
    double flops = 0;
    for (int32_t rank = 0; rank < ranks; rank++)
        flops += map.flops[rank];
    assert_at_most(fabs(flops - map.tree->executed_flops), 1e-12 * flops);
    assert_each_step_has_one_owner(&map);
    assert_turns_follow_their_fronts(&map.mapping);
    for (int32_t level = 0; level < map.mapping.sizes.levels; level++)
        assert_pairs_meet_in_one_front(&map.mapping, &map.mapping.levels[level]);
    return map;
}

/* The most over the mean. */
static double imbalance(const mapped *map, const double *loads) {
    double sum = 0;
    double most = 0;
    for (int32_t rank = 0; rank < map->mapping.sizes.ranks; rank++) {
        sum += loads[rank];
        most = fmax(most, loads[rank]);
    }
    return most * map->mapping.sizes.ranks / sum;
}

static void a_mesh_is_shared_evenly(void **state) {
    const linrail_direct *plan =
        analyzed(*state, cubic_mesh_model(LINRAIL_FLOAT64, 40), LINRAIL_ORDERING_ND);
    const int32_t counts[] = {2, 3, 8, 64};
    for (size_t index = 0; index < LR_COUNT(counts); index++) {
        begin_case("%d ranks", counts[index]);
        mapped map = checked_mapping(plan, counts[index]);
        assert_at_most(imbalance(&map, map.flops), counts[index] < 64 ? 1.05 : 1.35);
        assert_at_most(imbalance(&map, map.entries), counts[index] < 64 ? 1.2 : 1.6);
        assert_true(map.mapping.sizes.nodes <= 16 * counts[index]);
        end_case();
    }
}

static void one_dense_front_is_dealt_in_a_cycle(void **state) {
    const linrail_direct *plan =
        analyzed(*state, dense_model(LINRAIL_FLOAT64, 16 * TILE), LINRAIL_ORDERING_NATURAL);
    mapped map = checked_mapping(plan, 4);
    assert_int_equal(map.mapping.sizes.bands, 16);
    for (int32_t band = 0; band < 16; band++)
        assert_int_equal(map.mapping.bands[band].owner, band % 4);
}

static void thin_and_flat_trees_get_a_small_top(void **state) {
    const shape shapes[] = {SHAPE(tridiagonal, 50000), SHAPE(arrow, 50000), SHAPE(diagonal, 50000),
                            SHAPE(diagonal, 1), SHAPE(diagonal, 0)};
    for (const shape *own = shapes; own < shapes + LR_COUNT(shapes); own++) {
        begin_case("%s of %d", own->name, own->size);
        model a = own->build(LINRAIL_FLOAT64, own->size);
        mapped map = checked_mapping(analyzed(*state, a, LINRAIL_ORDERING_NATURAL), 8);
        assert_true(map.mapping.sizes.nodes <= 200 && map.mapping.sizes.pieces <= 1000);
        if (own->build == diagonal_model && own->size > 1)
            assert_at_most(imbalance(&map, map.flops), 1.03);
        end_case();
    }
}

/* Every front has the band's width, so no rank may keep the chain to itself. */
static void a_long_chain_of_large_fronts_is_spread(void **state) {
    const linrail_direct *plan =
        analyzed(*state, square_mesh_model(LINRAIL_FLOAT64, 5 * TILE), LINRAIL_ORDERING_NATURAL);
    mapped map = checked_mapping(plan, 8);
    assert_at_most(imbalance(&map, map.entries), 1.3);
}

/* A dense block, and after it a path with a leaf at each of its rows. */
static model comb_model(int32_t block_rows, int32_t teeth) {
    model a = zero_model(LINRAIL_FLOAT64, LINRAIL_HERMITIAN, block_rows + 2 * teeth);
    for (int32_t row = 1; row < block_rows; row++)
        put_entry(&a, row, 0, 1);
    for (int32_t row = block_rows + 1; row < a.order; row += 2) {
        put_entry(&a, row, row - 1, 1);
        put_entry(&a, row, row - 2, 1);
    }
    return a;
}

static void a_long_path_is_not_cut_up_for_one_front_below_it(void **state) {
    model a = comb_model(5 * TILE, 20000);
    mapped map = checked_mapping(analyzed(*state, a, LINRAIL_ORDERING_NATURAL), 3);
    assert_in_range(map.mapping.sizes.levels, 1, map.tree->front_count / 10);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mesh_is_shared_evenly),
        cmocka_unit_test(one_dense_front_is_dealt_in_a_cycle),
        cmocka_unit_test(thin_and_flat_trees_get_a_small_top),
        cmocka_unit_test(a_long_chain_of_large_fronts_is_spread),
        cmocka_unit_test(a_long_path_is_not_cut_up_for_one_front_below_it),
    };
    return RUN_ON_CPU(tests);
}
