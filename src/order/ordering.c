/* The choice of ordering, and its public form. */
#include "order/ordering.h"

#include "backend/devices.h"
#include "order/dissection/dissect.h"
#include "order/minimum_degree.h"
#include "sparse/pattern.h"
#include "sparse/view.h"

enum {
    FEW_VERTICES = 200,
    FEW_ENTRIES = 500000,    /* up to which the serial minimum degree is always affordable */
    MOST_HUB_WORK = 50,      /* for each entry, beyond which hubs make minimum degree slow */
    FLOPS_PER_HUB_WORK = 100 /* that a factorization does in the same time */
};

/* A mesh's flops, in cubes of L's longest column. One dense block has 1/3, and a rod has many. */
static const double LEAST_CUBES = 0.8;
static const double MOST_CUBES = 15;

static linrail_status order_by(lr_pool *pool, const lr_graph *graph, int32_t ordering,
                               lr_elimination *elimination) {
    int32_t *order = LR_NEW(pool, int32_t, graph->size);
    if (!order)
        return LINRAIL_OUT_OF_MEMORY;
    if (ordering == LINRAIL_ORDERING_ND)
        LR_TRY(lr_dissect(pool->context, graph, order));
    else if (ordering == LINRAIL_ORDERING_AMD)
        LR_TRY(lr_minimum_degree(pool->context, graph, order));
    else
        for (int32_t step = 0; step < graph->size; step++)
            order[step] = step;
    LR_TRY(lr_progress(pool->context, "analyze", LR_ORDERED_SHARE));
    LR_TRY(lr_eliminate(pool, graph, order, elimination));
    lr_free(pool->context, order);
    return LINRAIL_OK;
}

static double average_degree(const lr_graph *graph) {
    return (double)graph->starts[graph->size] / graph->size;
}

/* With fewer flops than eliminating each vertex among its own neighbors would take, there is next
 * to no fill for dissection to save. */
static bool could_repay_dissection(const lr_graph *graph, const lr_elimination *by_degree) {
    if (graph->size <= FEW_VERTICES)
        return false;
    double degree = average_degree(graph) + 1;
    return by_degree->flops > graph->size * degree * degree / 2;
}

/* The hubs that minimum degree does not set aside as dense. */
typedef struct census {
    double entries;
    double hub_entries;
    double hub_work; /* minimum degree reads a hub's list once for each neighbor */
} census;

static census take_census(const lr_graph *graph) {
    census found = {.entries = (double)graph->starts[graph->size]};
    int64_t hub_degree = lr_hub_degree(graph);
    int64_t dense_degree = lr_dense_degree(graph->size);
    for (int32_t vertex = 0; vertex < graph->size; vertex++) {
        int64_t degree = graph->starts[vertex + 1] - graph->starts[vertex];
        if (degree > hub_degree && degree <= dense_degree + 1) {
            found.hub_entries += (double)degree;
            found.hub_work += (double)(degree * degree);
        }
    }
    return found;
}

static bool is_slow_by_degree(const census *found) {
    return found->hub_work > MOST_HUB_WORK * found->entries;
}

static double cube_of_longest_column(const lr_elimination *elimination) {
    int32_t longest = 0;
    for (int32_t step = 0; step < elimination->size; step++)
        longest = elimination->counts[step] > longest ? elimination->counts[step] : longest;
    return (double)longest * longest * longest;
}

/* Dissection wins on meshes of two and three dimensions, whose flops grow as n^1.5 and n^2 and lie
 * mostly in the top separators. Minimum degree may win on graphs that are thinner, that have no
 * small separators, or that have hubs. */
static bool is_like_a_mesh(const lr_graph *graph, const census *found,
                           const lr_elimination *dissected) {
    double size = graph->size;
    double degree = average_degree(graph);
    double flops = dissected->flops;
    double cubes = flops / cube_of_longest_column(dissected);
    return flops >= 50 * size * degree * degree && flops <= 10 * size * size * degree &&
           cubes >= LEAST_CUBES && cubes <= MOST_CUBES && found->hub_entries < found->entries / 100;
}

static bool could_repay_minimum_degree(const lr_graph *graph, const census *found,
                                       const lr_elimination *dissected) {
    if (is_slow_by_degree(found) && dissected->flops < FLOPS_PER_HUB_WORK * found->hub_work)
        return false;
    return lr_fits_minimum_degree(graph) && !is_like_a_mesh(graph, found, dissected);
}

static void free_elimination(linrail_context *context, const lr_elimination *elimination) {
    lr_free(context, elimination->forest.is_trunk);
    lr_free(context, elimination->order);
    lr_free(context, elimination->parent);
    lr_free(context, elimination->first);
    lr_free(context, elimination->counts);
}

static linrail_status order_automatically(lr_pool *pool, const lr_graph *graph, int32_t *ordering,
                                          lr_elimination *elimination) {
    census found = take_census(graph);
    bool is_small = found.entries <= FEW_ENTRIES && !is_slow_by_degree(&found);
    *ordering = is_small ? LINRAIL_ORDERING_AMD : LINRAIL_ORDERING_ND;
    LR_TRY(order_by(pool, graph, *ordering, elimination));
    bool has_rival = is_small ? could_repay_dissection(graph, elimination)
                              : could_repay_minimum_degree(graph, &found, elimination);
    if (!has_rival)
        return LINRAIL_OK;
    int32_t rival_ordering = is_small ? LINRAIL_ORDERING_ND : LINRAIL_ORDERING_AMD;
    lr_elimination rival;
    LR_TRY(order_by(pool, graph, rival_ordering, &rival));
    bool rival_wins = rival.flops < elimination->flops;
    free_elimination(pool->context, rival_wins ? elimination : &rival);
    if (rival_wins) {
        *ordering = rival_ordering;
        *elimination = rival;
    }
    return LINRAIL_OK;
}

linrail_status lr_find_ordering(lr_pool *pool, const lr_graph *graph, int32_t *ordering,
                                lr_elimination *elimination) {
    if (*ordering == LINRAIL_ORDERING_AUTO)
        return order_automatically(pool, graph, ordering, elimination);
    return order_by(pool, graph, *ordering, elimination);
}

void lr_export_order(const linrail_sparse *view, const int32_t *order, void *permutation) {
    for (int32_t step = 0; step < view->rows; step++)
        lr_store_index(permutation, view->index_type, step,
                       (order ? order[step] : step) + view->index_base);
}

static linrail_status order_view(lr_pool *pool, const linrail_sparse *view, void *permutation,
                                 linrail_order_result *result) {
    lr_pattern pattern;
    lr_elimination elimination;
    LR_TRY(lr_pattern_create(pool, view, &pattern));
    LR_TRY(lr_find_ordering(pool, &pattern.graph, &result->ordering, &elimination));
    bool is_natural = result->ordering == LINRAIL_ORDERING_NATURAL;
    lr_export_order(view, is_natural ? NULL : elimination.order, permutation);
    result->factor_nonzeros = elimination.nonzeros;
    result->flops = elimination.flops;
    return LINRAIL_OK;
}

linrail_status linrail_order(linrail_context *context, const linrail_sparse *a,
                             linrail_ordering ordering, void *permutation,
                             linrail_order_result *result) {
    LR_TRY(lr_begin_one_call(context, result));
    linrail_sparse view;
    linrail_order_result ours = {.ordering = (int32_t)ordering};
    LR_TRY(lr_import_square(context, "a", a, &view));
    if (ordering == LINRAIL_ORDERING_GIVEN || (uint32_t)ordering > LINRAIL_ORDERING_ND)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "ordering is %d; it must be LINRAIL_ORDERING_AUTO, _NATURAL, _AMD or _ND",
                       (int)ordering);
    if (!permutation && view.rows > 0)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "permutation is NULL");
    linrail_stage stage = lr_stage_begin(context, "order", lr_cpu(context)->name);
    lr_pool pool = {.context = context};
    lr_open_spares(&context->spare_pages);
    linrail_status status = order_view(&pool, &view, permutation, &ours);
    lr_pool_release(&pool);
    lr_close_spares(&context->spare_pages);
    lr_stage_replace(context, &context->ledger, stage);
    lr_export_struct(result, &ours, sizeof ours);
    return status;
}

const char *linrail_ordering_name(linrail_ordering ordering) {
    static const char *const names[] = {"auto", "natural", "given", "amd", "nd"};
    return (size_t)ordering < LR_COUNT(names) ? names[ordering] : NULL;
}
