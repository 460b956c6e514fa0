#include "direct/fronts.h"

#include "base/context.h"

enum {
    NONE = -1,
    NARROW_PIVOTS = 32, /* few enough to add nothing to the critical path */
    RIVAL_SHARE = 8
};

/* A group of columns is known by its last column, at which `pivots` counts them. Any other column
 * has there, as a negative number, how many steps it comes before its parent. */
typedef struct grouping {
    const lr_elimination *tree;
    const lr_front_shape *shape;
    int32_t *pivots;
    float *waste; /* the cost of the group's explicit zeros */
    lr_front_tree *fronts;
} grouping;

static double sum_of_squares(double last) {
    return last * (last + 1) * (2 * last + 1) / 6;
}

double lr_front_flops(double pivots, double updates) {
    return pivots * updates * (updates + pivots + 1) + sum_of_squares(pivots);
}

static int32_t subtree_size(const lr_elimination *tree, int32_t column) {
    return column - tree->first[column] + 1;
}

/* In postorder a column's last child is just before it, and each sibling just before a subtree. */
static int32_t previous_sibling(const lr_elimination *tree, int32_t child) {
    return tree->first[child] - 1;
}

/* Columns that join a parent must wait for its other children, instead of running beside them. */
static bool would_delay(const grouping *groups, int32_t child, int32_t head) {
    const lr_elimination *tree = groups->tree;
    int64_t rivals = subtree_size(tree, head) - 1 - subtree_size(tree, child);
    return groups->pivots[child] > NARROW_PIVOTS &&
           rivals * RIVAL_SHARE > subtree_size(tree, child);
}

/* All of a child's zeros count against the one update that merging saves. Along a chain of columns
 * that gives the width with the least cost for each. */
static void try_merging(const grouping *groups, int32_t child, int32_t head, int32_t last) {
    const lr_elimination *tree = groups->tree;
    const lr_front_shape *shape = groups->shape;
    double pivots = groups->pivots[child];
    double updates = tree->counts[child] - 1;
    double parent_rows = (double)groups->pivots[last] + tree->counts[last] - 1;
    double zeros = pivots * (parent_rows - updates);
    double waste =
        groups->waste[child] + zeros * (parent_rows + updates + pivots + shape->zero_cost);
    double saving = shape->front_cost + shape->update_cost * updates * updates / 2;
    if ((zeros > 0 && waste > saving) || would_delay(groups, child, head))
        return;
    groups->waste[last] = fmaxf(groups->waste[last], (float)waste);
    int32_t before_head = groups->pivots[last] - (last - head);
    groups->pivots[last] += groups->pivots[child];
    groups->pivots[child] = -before_head;
}

/* Offers the columns [head, last] the children of `head`, the one with the most rows first. */
static void absorb_children(const grouping *groups, int32_t head, int32_t last) {
    const lr_elimination *tree = groups->tree;
    int32_t first = tree->first[head];
    int32_t tallest = head - 1;
    if (first == head)
        return;
    for (int32_t child = head - 1; child >= first; child = previous_sibling(tree, child))
        if (tree->counts[child] > tree->counts[tallest])
            tallest = child;
    try_merging(groups, tallest, head, last);
    for (int32_t child = head - 1; child >= first; child = previous_sibling(tree, child))
        if (child != tallest)
            try_merging(groups, child, head, last);
}

/* Whether the next column has this one as its only child, and the same rows below. */
static bool continues(const lr_elimination *tree, int32_t column) {
    int32_t next = column + 1;
    return tree->parent[column] == next && tree->first[next] == tree->first[column] &&
           tree->counts[next] == tree->counts[column] - 1;
}

static void form_groups(void *data, int32_t first, int32_t end) {
    const grouping *groups = data;
    for (int32_t last = first; last < end; last++) {
        if (continues(groups->tree, last))
            continue;
        int32_t head = last;
        for (; head > 0 && continues(groups->tree, head - 1); head--)
            groups->pivots[head - 1] = -1;
        groups->pivots[last] = last - head + 1;
        groups->waste[last] = 0;
        absorb_children(groups, head, last);
    }
}

/* The fronts and steps before each chunk of columns. */
typedef struct chunk_start {
    int32_t front;
    int32_t step;
} chunk_start;

static void count_groups(const grouping *groups, chunk_start *starts) {
    const lr_forest *forest = &groups->tree->forest;
#pragma omp parallel for num_threads(forest->threads)
    for (int chunk = 0; chunk < forest->chunks; chunk++) {
        chunk_start count = {0};
        int32_t end = lr_chunk_start(forest, chunk + 1);
        for (int32_t column = lr_chunk_start(forest, chunk); column < end; column++) {
            count.front += groups->pivots[column] > 0;
            count.step += (int32_t)lr_max(groups->pivots[column], 0);
        }
        starts[chunk + 1] = count;
    }
    for (int chunk = 0; chunk < forest->chunks; chunk++) {
        starts[chunk + 1].front += starts[chunk].front;
        starts[chunk + 1].step += starts[chunk].step;
    }
}

/* Fronts follow their last columns, which is again a postorder. Those columns' `pivots` become
 * their steps. */
static void number_fronts(const grouping *groups, const chunk_start *starts) {
    const lr_forest *forest = &groups->tree->forest;
#pragma omp parallel for num_threads(forest->threads)
    for (int chunk = 0; chunk < forest->chunks; chunk++) {
        chunk_start next = starts[chunk];
        int32_t end = lr_chunk_start(forest, chunk + 1);
        for (int32_t column = lr_chunk_start(forest, chunk); column < end; column++) {
            if (groups->pivots[column] < 0)
                continue;
            groups->fronts->fronts[next.front] =
                (lr_front){.first_column = next.step,
                           .pivots = groups->pivots[column],
                           .updates = groups->tree->counts[column] - 1};
            next.step += groups->pivots[column];
            groups->pivots[column] = next.step - 1;
            groups->fronts->front_of[next.step - 1] = next.front++;
        }
    }
}

/* On the way down, every column's `pivots` becomes its step. */
static void place_columns(void *data, int32_t first, int32_t end) {
    const grouping *groups = data;
    lr_front_tree *tree = groups->fronts;
    int32_t *steps = groups->pivots;
    for (int32_t column = end - 1; column >= first; column--) {
        int32_t parent = groups->tree->parent[column];
        int32_t parent_front = parent == NONE ? NONE : tree->front_of[steps[parent]];
        if (steps[column] < 0) {
            steps[column] += steps[parent];
            tree->front_of[steps[column]] = parent_front;
        } else {
            tree->fronts[tree->front_of[steps[column]]].parent = parent_front;
        }
        tree->order[steps[column]] = groups->tree->order[column];
    }
}

/* A front's children are complete, and are the subtrees just before it, when it is reached. */
static void link_fronts(lr_front_tree *tree) {
    int32_t listed = 0;
    for (int32_t index = 0; index < tree->front_count; index++) {
        lr_front *front = &tree->fronts[index];
        int32_t first = index;
        front->first_child = listed;
        listed += front->child_count;
        for (int32_t slot = listed - 1; slot >= front->first_child; slot--) {
            tree->children[slot] = first - 1;
            first = tree->first_descendant[first - 1];
        }
        tree->first_descendant[index] = first;
        if (front->parent != NONE)
            tree->fronts[front->parent].child_count++;
        front->first_update = tree->update_row_count;
        tree->update_row_count += front->updates;
        tree->executed_flops += lr_front_flops(front->pivots, front->updates);
    }
}

linrail_status lr_group_fronts(lr_pool *pool, const lr_elimination *elimination,
                               const lr_front_shape *shape, lr_front_tree *tree) {
    *tree = (lr_front_tree){.size = elimination->size};
    tree->step = LR_NEW(pool, int32_t, tree->size);
    float *waste = LR_NEW(pool, float, tree->size);
    chunk_start *starts = LR_ZEROS(pool, chunk_start, elimination->forest.chunks + 1);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    grouping groups = {elimination, shape, tree->step, waste, tree};
    lr_ascend_forest(&elimination->forest, form_groups, &groups);
    count_groups(&groups, starts);
    tree->front_count = starts[elimination->forest.chunks].front;
    lr_free(pool->context, waste);
    tree->order = LR_NEW(pool, int32_t, tree->size);
    tree->front_of = LR_NEW(pool, int32_t, tree->size);
    tree->fronts = LR_NEW(pool, lr_front, tree->front_count);
    tree->children = LR_NEW(pool, int32_t, tree->front_count);
    tree->first_descendant = LR_NEW(pool, int32_t, tree->front_count);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    number_fronts(&groups, starts);
    lr_descend_forest(&elimination->forest, place_columns, &groups);
    link_fronts(tree);
    lr_invert_order(pool->context, tree->order, tree->size, tree->step);
    return LINRAIL_OK;
}
