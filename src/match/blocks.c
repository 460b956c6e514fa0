/* Tarjan's strongly connected components, where a row leads to the mates of its columns. */
#include "match/blocks.h"

enum {
    NO_BLOCK = -1
};

typedef struct visit {
    int64_t entry; /* the next to follow */
    int32_t row;
    int32_t place; /* in `open_rows` */
} visit;

typedef struct walk {
    const lr_assignment *problem;
    lr_blocks *blocks;
    visit *path;
    int32_t depth;
    int32_t *open_rows; /* visited, and not yet in a block */
    int32_t open_count;
    int32_t *lowest; /* 1 + the earliest place that a row is known to reach; 0 before its visit */
} walk;

static void enter(walk *w, int32_t row) {
    w->path[w->depth++] = (visit){w->problem->pattern.starts[row], row, w->open_count};
    w->open_rows[w->open_count++] = row;
    w->lowest[row] = w->open_count;
    w->blocks->of_row[row] = NO_BLOCK;
}

static void close_block(walk *w, int32_t first_place) {
    lr_blocks *blocks = w->blocks;
    int32_t end = blocks->starts[blocks->count];
    for (int32_t place = first_place; place < w->open_count; place++) {
        blocks->of_row[w->open_rows[place]] = blocks->count;
        blocks->rows[end++] = w->open_rows[place];
    }
    blocks->starts[++blocks->count] = end;
    w->open_count = first_place;
}

/* Enters the next new row that the path's last leads to, or else leaves that. */
static void advance(walk *w) {
    const lr_assignment *problem = w->problem;
    visit *last = &w->path[w->depth - 1];
    for (; last->entry < problem->pattern.starts[last->row + 1]; last->entry++) {
        if (problem->rows.costs[last->entry] == LR_NO_EDGE)
            continue;
        int32_t next = problem->columns.mates[problem->pattern.neighbors[last->entry]];
        if (w->lowest[next] == 0) {
            enter(w, next);
            return;
        }
        if (w->lowest[next] < w->lowest[last->row] && w->blocks->of_row[next] == NO_BLOCK)
            w->lowest[last->row] = w->lowest[next];
    }
    if (w->lowest[last->row] == last->place + 1)
        close_block(w, last->place);
    w->depth--;
}

static void walk_all_rows(walk *w) {
    w->blocks->starts[0] = 0;
    for (int32_t row = 0; row < w->problem->pattern.size; row++) {
        if (w->lowest[row] == 0)
            enter(w, row);
        while (w->depth > 0)
            advance(w);
    }
}

linrail_status lr_find_blocks(lr_pool *pool, const lr_assignment *problem, lr_blocks *blocks) {
    int32_t size = problem->pattern.size;
    blocks->count = 0;
    blocks->of_row = LR_NEW(pool, int32_t, size);
    blocks->rows = LR_NEW(pool, int32_t, size);
    blocks->starts = LR_NEW(pool, int32_t, (int64_t)size + 1);
    walk w = {.problem = problem, .blocks = blocks};
    w.path = LR_NEW(pool, visit, size);
    w.open_rows = LR_NEW(pool, int32_t, size);
    w.lowest = LR_ZEROS(pool, int32_t, size);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    walk_all_rows(&w);
    lr_free(pool->context, w.path);
    lr_free(pool->context, w.open_rows);
    lr_free(pool->context, w.lowest);
    return lr_poll_matching(problem);
}
