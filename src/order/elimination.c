#include "order/elimination.h"

#include <omp.h>

#include "base/context.h"
#include "base/sort.h"

enum {
    ENTRIES_PER_THREAD = 1 << 14,
    STEPS_PER_TURN = 1024,
    CHUNKS_PER_THREAD = 2,
    SUM_PARTS = 64, /* whatever the thread count, so that the flops round alike */
    NONE = -1,
    DEFERRED = -2, /* as an ancestor: this step awaits the serial pass */
    CLAIMED = -3   /* as an ancestor: this root's parent is a deferred step */
};

typedef struct ordered_graph {
    lr_graph graph;
    const int32_t *order;
    int32_t *step;
    int threads;
} ordered_graph;

void lr_invert_order(const linrail_context *context, const int32_t *order, int32_t size,
                     int32_t *step) {
#pragma omp parallel for num_threads(lr_threads_for(context, size, ENTRIES_PER_THREAD))
    for (int32_t k = 0; k < size; k++)
        step[order[k]] = k;
}

static int32_t find_root(int32_t *ancestor, int32_t step) {
    while (ancestor[step] >= 0) {
        int32_t next = ancestor[step];
        if (ancestor[next] >= 0)
            ancestor[step] = ancestor[next];
        step = ancestor[step];
    }
    return step;
}

/* Liu's step: k becomes the parent of every tree that holds an earlier neighbor. */
static void adopt_trees(const ordered_graph *ordered, int32_t k, int32_t *ancestor,
                        int32_t *parent) {
    const lr_graph *graph = &ordered->graph;
    int32_t vertex = ordered->order[k];
    ancestor[k] = NONE;
    for (int64_t edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++) {
        int32_t other = ordered->step[graph->neighbors[edge]];
        int32_t root = other < k ? find_root(ancestor, other) : k;
        if (root != k) {
            ancestor[root] = k;
            parent[root] = k;
        }
    }
}

/* Whether k's subtree reaches before `first`. With `claims`, also reserves its trees for it. */
static bool reaches_before(const ordered_graph *ordered, int32_t k, int32_t first, bool claims,
                           int32_t *ancestor) {
    const lr_graph *graph = &ordered->graph;
    int32_t vertex = ordered->order[k];
    bool reaches = false;
    for (int64_t edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++) {
        int32_t other = ordered->step[graph->neighbors[edge]];
        if (other >= k)
            continue;
        int32_t root = other < first ? NONE : find_root(ancestor, other);
        if (root == NONE || ancestor[root] != NONE)
            reaches = true;
        else if (claims)
            ancestor[root] = CLAIMED;
    }
    return reaches;
}

/* Chunks of steps build the subtrees that lie wholly within them, side by side. The steps left
 * over, in a good ordering only those of the top separators, follow in order. */
static void build_tree(const ordered_graph *ordered, int32_t *ancestor, int32_t *parent) {
    int64_t size = ordered->graph.size;
    int chunks = ordered->threads > 2 ? ordered->threads * CHUNKS_PER_THREAD : 1;
#pragma omp parallel for num_threads(ordered->threads) schedule(dynamic)
    for (int chunk = 0; chunk < chunks; chunk++) {
        int32_t first = (int32_t)(size * chunk / chunks);
        int32_t end = (int32_t)(size * (chunk + 1) / chunks);
        for (int32_t k = first; k < end; k++) {
            parent[k] = NONE;
            if (chunk > 0 && reaches_before(ordered, k, first, false, ancestor)) {
                reaches_before(ordered, k, first, true, ancestor);
                ancestor[k] = DEFERRED;
            } else {
                adopt_trees(ordered, k, ancestor, parent);
            }
        }
    }
    for (int32_t k = 0; chunks > 1 && k < size; k++)
        if (ancestor[k] == DEFERRED)
            adopt_trees(ordered, k, ancestor, parent);
}

/* Renumbers the steps in postorder, keeping siblings in their order. */
typedef struct renumbering {
    const int32_t *order;
    const int32_t *parent;
    int32_t *sizes; /* of a subtree below its root, and then the end of its unused steps */
    int32_t *renumbered;
    int32_t forest_end;
    lr_elimination *elimination;
} renumbering;

static void add_sizes(void *data, int32_t first, int32_t end) {
    const renumbering *job = data;
    for (int32_t k = first; k < end; k++)
        if (job->parent[k] != NONE)
            job->sizes[job->parent[k]] += job->sizes[k] + 1;
}

static void assign_steps(void *data, int32_t first, int32_t end) {
    renumbering *job = data;
    for (int32_t k = end - 1; k >= first; k--) {
        int32_t parent = job->parent[k];
        int32_t *unused_end = parent == NONE ? &job->forest_end : &job->sizes[parent];
        int32_t step = *unused_end - 1;
        *unused_end = step - job->sizes[k];
        job->sizes[k] = step;
        job->renumbered[k] = step;
        job->elimination->order[step] = job->order[k];
        job->elimination->parent[step] = parent == NONE ? NONE : job->renumbered[parent];
        job->elimination->first[step] = *unused_end;
    }
}

static void postorder(renumbering job) {
    const lr_forest *forest = &job.elimination->forest;
#pragma omp parallel for num_threads(forest->threads)
    for (int32_t k = 0; k < forest->size; k++)
        job.sizes[k] = 0;
    lr_split_forest(forest, job.parent);
    lr_ascend_forest(forest, add_sizes, &job);
    lr_descend_forest(forest, assign_steps, &job);
    lr_split_forest(forest, job.elimination->parent);
}

typedef struct paths {
    const lr_elimination *tree;
    int32_t *top;
} paths;

/* Splits the tree into paths that follow children with most of the subtree, so a walk to the root
 * meets at most log2(n) of them, and finds the top of each step's path. */
static void find_path_tops(void *data, int32_t first, int32_t end) {
    const lr_elimination *tree = ((paths *)data)->tree;
    int32_t *top = ((paths *)data)->top;
    for (int32_t k = end - 1; k >= first; k--) {
        int32_t parent = tree->parent[k];
        bool is_heavy =
            parent != NONE && 2 * (int64_t)(k - tree->first[k] + 1) > parent - tree->first[parent];
        top[k] = is_heavy ? top[parent] : k;
    }
}

static int32_t common_ancestor(const lr_elimination *tree, const int32_t *top, int32_t a,
                               int32_t b) {
    while (top[a] != top[b]) {
        if (top[a] < top[b])
            a = tree->parent[top[a]];
        else
            b = tree->parent[top[b]];
    }
    return a > b ? a : b;
}

static void add_to(int32_t *total, int32_t amount) {
    __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
}

/* Row k of L is the union of the paths from its earlier neighbors up to k. Adding 1 at each leaf of
 * that union, and taking 1 where two paths meet and above k, makes every subtree's sum count it
 * exactly if the subtree's root is in it (Gilbert, Ng and Peyton). */
static void mark_row(const ordered_graph *ordered, const lr_elimination *tree, const int32_t *top,
                     int32_t k, int64_t *earlier) {
    const lr_graph *graph = &ordered->graph;
    int32_t vertex = ordered->order[k];
    int64_t count = 0;
    for (int64_t edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++) {
        earlier[count] = ordered->step[graph->neighbors[edge]];
        count += earlier[count] < k;
    }
    lr_sort(earlier, count);
    add_to(&tree->counts[count > 0 ? earlier[0] : k], 1);
    for (int64_t next = 1; next < count; next++) {
        int32_t step = (int32_t)earlier[next];
        int32_t previous = (int32_t)earlier[next - 1];
        if (tree->first[step] > previous) {
            add_to(&tree->counts[step], 1);
            add_to(&tree->counts[common_ancestor(tree, top, previous, step)], -1);
        }
    }
    if (tree->parent[k] != NONE)
        add_to(&tree->counts[tree->parent[k]], -1);
}

static void add_counts(void *data, int32_t first, int32_t end) {
    const lr_elimination *tree = data;
    for (int32_t k = first; k < end; k++)
        if (tree->parent[k] != NONE)
            tree->counts[tree->parent[k]] += tree->counts[k];
}

static void sum_counts(lr_elimination *tree) {
    double flops[SUM_PARTS];
    int64_t nonzeros = 0;
#pragma omp parallel for num_threads(tree->forest.threads) reduction(+ : nonzeros)
    for (int64_t part = 0; part < SUM_PARTS; part++) {
        double sum = 0;
        for (int64_t k = tree->size * part / SUM_PARTS; k < tree->size * (part + 1) / SUM_PARTS;
             k++) {
            nonzeros += tree->counts[k];
            sum += (double)tree->counts[k] * tree->counts[k];
        }
        flops[part] = sum;
    }
    tree->nonzeros = nonzeros;
    for (int part = 0; part < SUM_PARTS; part++)
        tree->flops += flops[part];
}

static linrail_status count_columns(lr_pool *scratch, const ordered_graph *ordered,
                                    const int32_t *top, lr_elimination *tree) {
    int64_t degree = 0;
#pragma omp parallel for num_threads(ordered->threads) reduction(max : degree)
    for (int32_t k = 0; k < tree->size; k++) {
        degree = lr_max(degree, ordered->graph.starts[k + 1] - ordered->graph.starts[k]);
        tree->counts[k] = 0;
    }
    int64_t room = degree + 64; /* the slack keeps threads off each other's cache lines */
    int64_t *lists = LR_NEW(scratch, int64_t, room * ordered->threads);
    if (!lists)
        return LINRAIL_OUT_OF_MEMORY;
#pragma omp parallel for num_threads(ordered->threads) schedule(dynamic, STEPS_PER_TURN)
    for (int32_t k = 0; k < tree->size; k++)
        mark_row(ordered, tree, top, k, lists + room * omp_get_thread_num());
    lr_ascend_forest(&tree->forest, add_counts, tree);
    sum_counts(tree);
    return LINRAIL_OK;
}

static linrail_status eliminate(lr_pool *scratch, const lr_graph *graph, const int32_t *order,
                                lr_elimination *elimination) {
    linrail_context *context = scratch->context;
    int32_t size = graph->size;
    ordered_graph ordered = {*graph, order, LR_NEW(scratch, int32_t, size),
                             lr_threads_for(context, graph->starts[size], ENTRIES_PER_THREAD)};
    int32_t *parent = LR_NEW(scratch, int32_t, size);
    int32_t *work = LR_NEW(scratch, int32_t, size);
    elimination->forest.threads = ordered.threads;
    elimination->forest.chunks = ordered.threads * CHUNKS_PER_THREAD;
    if (scratch->failed)
        return LINRAIL_OUT_OF_MEMORY;
    lr_invert_order(context, order, size, ordered.step);
    build_tree(&ordered, work, parent);
    postorder((renumbering){order, parent, elimination->counts, work, size, elimination});
    ordered.order = elimination->order;
    lr_invert_order(context, ordered.order, size, ordered.step);
    lr_descend_forest(&elimination->forest, find_path_tops, &(paths){elimination, work});
    return count_columns(scratch, &ordered, work, elimination);
}

linrail_status lr_eliminate(lr_pool *pool, const lr_graph *graph, const int32_t *order,
                            lr_elimination *elimination) {
    *elimination = (lr_elimination){.size = graph->size, .forest.size = graph->size};
    elimination->forest.is_trunk = LR_NEW(pool, uint8_t, graph->size);
    elimination->order = LR_NEW(pool, int32_t, graph->size);
    elimination->parent = LR_NEW(pool, int32_t, graph->size);
    elimination->first = LR_NEW(pool, int32_t, graph->size);
    elimination->counts = LR_NEW(pool, int32_t, graph->size);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    lr_pool scratch = {.context = pool->context};
    linrail_status status = eliminate(&scratch, graph, order, elimination);
    lr_pool_release(&scratch);
    return status;
}
