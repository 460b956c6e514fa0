#include "direct/fronts.h"

#include "base/context.h"

enum {
    NONE = -1,
    NARROW_PIVOTS = 32, /* few enough to add nothing to the critical path */
    RIVAL_SHARE = 8
};

/* A group of columns is known by its last column, at which `pivots` counts them. */
typedef struct grouping {
    const lr_elimination *tree;
    const lr_front_shape *shape;
    int32_t *pivots; /* 0 once the group has joined its parent's */
    float *waste;    /* the cost of the group's explicit zeros */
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
    groups->pivots[last] += groups->pivots[child];
    groups->pivots[child] = 0;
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

static int32_t form_groups(const grouping *groups) {
    const lr_elimination *tree = groups->tree;
    for (int32_t head = 0, last = 0; head < tree->size; head = ++last) {
        for (; continues(tree, last); last++)
            groups->pivots[last] = 0;
        groups->pivots[last] = last - head + 1;
        groups->waste[last] = 0;
        absorb_children(groups, head, last);
    }
    int32_t count = 0;
    for (int32_t column = 0; column < tree->size; column++)
        count += groups->pivots[column] > 0;
    return count;
}

/* Fronts follow their last columns, which is again a postorder. Going backward, each column finds
 * its parent's front known, and `pivots` becomes the column's front. */
static void number_fronts(const grouping *groups, lr_front_tree *tree) {
    const lr_elimination *columns = groups->tree;
    int32_t *front_of = groups->pivots;
    int32_t front = tree->front_count;
    int32_t end = tree->size;
    for (int32_t column = tree->size - 1; column >= 0; column--) {
        int32_t parent = columns->parent[column];
        int32_t owner = parent == NONE ? NONE : front_of[parent];
        int32_t pivots = groups->pivots[column];
        if (pivots > 0) {
            tree->fronts[--front] = (lr_front){.first_column = end,
                                               .pivots = pivots,
                                               .updates = columns->counts[column] - 1,
                                               .parent = owner};
            end -= pivots;
            owner = front;
        }
        front_of[column] = owner;
        int32_t step = --tree->fronts[owner].first_column;
        tree->order[step] = columns->order[column];
        tree->front_of[step] = owner;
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
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    grouping groups = {elimination, shape, tree->step, waste};
    tree->front_count = form_groups(&groups);
    lr_free(pool->context, waste);
    tree->order = LR_NEW(pool, int32_t, tree->size);
    tree->front_of = LR_NEW(pool, int32_t, tree->size);
    tree->fronts = LR_NEW(pool, lr_front, tree->front_count);
    tree->children = LR_NEW(pool, int32_t, tree->front_count);
    tree->first_descendant = LR_NEW(pool, int32_t, tree->front_count);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    number_fronts(&groups, tree);
    link_fronts(tree);
    lr_invert_order(pool->context, tree->order, tree->size, tree->step);
    return LINRAIL_OK;
}
