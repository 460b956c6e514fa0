/* QR by a tree. The leaves are runs of rows, and every other node factors its children's R, with
 * their rows interleaved so that the zeros form one staircase. A node's Q then holds an upper
 * triangle for each child, by which the child's Q is multiplied on the way back down. A matrix that
 * is not tall is a tree of one leaf. */
#include "blas.h"
#include "typed/householder.h"

enum {
    CHILDREN = 8, /* of a node, at most */
    LEAF_ENTRIES = (256 << 10) / sizeof(scalar),
    MOST_COPIED_ENTRIES = 4 * LEAF_ENTRIES,
    MOST_CACHED_ROWS = 2048, /* which keeps sums short */
    /* A leaf's rows for each column. The nodes above take the inverse of that as work. */
    GOOD_ASPECT = 16,
    LEAST_ASPECT = 4,
    LEAST_LEAVES = 4,
    MANY_COLUMNS = 512 /* enough to share out by themselves */
};

/* The nodes at one height. Above the leaves they stand one after another, each packed. */
typedef struct level {
    const lr_triangularization *job;
    int64_t nodes;
    int64_t children; /* of all nodes; 0 for the leaves */
    scalar *values;
    scalar *parents; /* the values of the level above */
    char *scratch;
    int64_t scratch_bytes; /* for each worker */
} level;

static int64_t count_leaves(const lr_dense *a) {
    int64_t n = a->columns;
    int64_t cached_rows = lr_min(LEAF_ENTRIES / n, MOST_CACHED_ROWS);
    int64_t leaves = a->rows / lr_max(cached_rows, GOOD_ASPECT * n);
    if (leaves >= EVEN_SHARES)
        return leaves - leaves % EVEN_SHARES;
    int64_t most = a->rows / lr_max(cached_rows, LEAST_ASPECT * n);
    int64_t least = n < MANY_COLUMNS ? LEAST_LEAVES : EVEN_SHARES;
    for (leaves = EVEN_SHARES; leaves >= least; leaves /= 2)
        if (leaves <= most)
            return leaves;
    return 1;
}

static int64_t children_of(const level *nodes, int64_t node) {
    return lr_min(CHILDREN, nodes->children - node * CHILDREN);
}

static lr_dense matrix_of(const level *nodes, int64_t node) {
    int64_t n = nodes->job->a.columns;
    if (nodes->children == 0)
        return share_of_rows(&nodes->job->a, node, nodes->nodes);
    return packed_matrix(nodes->values + node * CHILDREN * n * n, children_of(nodes, node) * n, n);
}

/* It has no parents yet. */
static level level_above(const level *below) {
    level above = *below;
    above.nodes = lr_divide_up(below->nodes, CHILDREN);
    above.children = below->nodes;
    above.values = below->parents;
    above.parents = NULL;
    return above;
}

/* A node's factorization, with its R where its parent wants it. */
static householder_job job_of(const level *nodes, int64_t node, int worker) {
    householder_job job = {.a = matrix_of(nodes, node),
                           .r = block_of(&nodes->job->r),
                           .r_step = 1,
                           .triangles = nodes->children ? children_of(nodes, node) : 0,
                           .wants_q = nodes->job->wants_q,
                           .work = nodes->scratch + worker * nodes->scratch_bytes};
    if (nodes->nodes > 1) {
        level above = level_above(nodes);
        lr_dense parent = matrix_of(&above, node / CHILDREN);
        job.r = block_at(block_of(&parent), node % CHILDREN, 0);
        job.r_step = children_of(&above, node / CHILDREN);
    }
    return job;
}

/* Such a leaf is factored in an aligned copy. */
static bool is_cached(int64_t rows, int64_t columns) {
    return rows * columns <= MOST_COPIED_ENTRIES;
}

static void factor_node(const void *nodes, int64_t node, int worker) {
    householder_job job = job_of(nodes, node, worker);
    lr_dense home = job.a;
    if (!is_cached(home.rows, home.columns) || job.triangles) {
        lr_householder_serially(&job);
        return;
    }
    char *copy = (char *)job.work + lr_householder_bytes(home.rows, home.columns, 1);
    job.a = padded_matrix(copy, home.rows, home.columns);
    lr_copy_serially(&(lr_dense_copy){.to = job.a, .from = home});
    lr_householder_serially(&job);
    if (job.wants_q)
        lr_copy_serially(&(lr_dense_copy){.to = home, .from = job.a});
}

/* The parent's Q has the node's triangle where its R was. */
static void finish_q(const void *nodes, int64_t node, int worker) {
    householder_job job = job_of(nodes, node, worker);
    const int n = (int)job.a.columns;
    block triangle = {job.work, n};
    for (int j = 0; j < n; j++)
        for (int i = 0; i <= j; i++)
            *block_at(triangle, i, j).values = *block_at(job.r, i * job.r_step, j).values;
    const scalar one = 1;
    const int rows = (int)job.a.rows;
    const int pitch = (int)job.a.pitch;
    TRMM("R", "U", "N", "N", &rows, &n, &one, triangle.values, &n, job.a.values, &pitch, 1, 1, 1,
         1);
}

static void factor_from(lr_device *device, const level *nodes) {
    if (nodes->nodes == 1) {
        householder_job root = job_of(nodes, 0, 0);
        lr_householder(device, &root);
        return;
    }
    int64_t n = nodes->job->a.columns;
    int64_t workers = workers_for(device, nodes->nodes);
    lr_run_all_tasks(device, workers, nodes->nodes, factor_node, nodes);
    level above = level_above(nodes);
    above.parents = above.values + above.children * n * n;
    factor_from(device, &above);
    if (nodes->job->wants_q)
        lr_run_all_tasks(device, workers, nodes->nodes, finish_q, nodes);
}

static int64_t node_scratch_bytes(const lr_triangularization *job) {
    int64_t n = job->a.columns;
    int64_t fewest_rows = job->a.rows / count_leaves(&job->a);
    int64_t for_copy = is_cached(fewest_rows, n) ? padded_bytes(fewest_rows + 1, n) : 0;
    return lr_max(lr_householder_bytes(n, n, 1) + for_copy,
                  job->wants_q ? bytes_of_scalars(n * n) : 0);
}

/* The root takes over the scratch of the other nodes. */
static int64_t all_scratch_bytes(lr_device *device, const lr_triangularization *job) {
    int64_t leaves = count_leaves(&job->a);
    int64_t for_root = lr_householder_bytes(job->a.rows, job->a.columns, device->units);
    if (leaves == 1)
        return for_root;
    return lr_max(for_root, workers_for(device, leaves) * node_scratch_bytes(job));
}

int64_t lr_triangularization_bytes(lr_device *device, const lr_triangularization *job) {
    int64_t triangles = 0;
    for (int64_t nodes = count_leaves(&job->a); nodes > 1; nodes = lr_divide_up(nodes, CHILDREN))
        triangles += nodes;
    int64_t n = job->a.columns;
    return all_scratch_bytes(device, job) + bytes_of_scalars(triangles * n * n);
}

void lr_triangularize(lr_device *device, const lr_triangularization *job) {
    level leaves = {.job = job, .nodes = count_leaves(&job->a), .scratch = job->work};
    if (leaves.nodes > 1) {
        leaves.parents = (scalar *)(leaves.scratch + all_scratch_bytes(device, job));
        leaves.scratch_bytes = node_scratch_bytes(job);
    }
    factor_from(device, &leaves);
}
