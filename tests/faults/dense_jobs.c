/* QR, PCA, neighbors with their graph, and the single-cell workflow. */
#include "faults/jobs.h"
#include "support/plain_genes.h"
#include "support/plan_errands.h"
#include "support/sources.h"

typedef enum qr_route {
    HOUSEHOLDER = LINRAIL_QR_HOUSEHOLDER,
    WIDE = LINRAIL_QR_WIDE,
    CHOLESKY_QR = LINRAIL_QR_CHOLESKY,
    TSQR = LINRAIL_QR_TSQR,
    BATCH,
    FROM_SOURCE,
    APPENDING,
    WITH_Q,
    AS_LQ,
    IN_ONE_CALL
} qr_route;

enum {
    BATCH_COUNT = 3,
    SHORT_SIDE = 8,
    LONG_SIDE = 120
};

typedef struct qr_problem {
    qr_route way;
    linrail_qr_options options;
    linrail_dense a;
    const feed *rows;
} qr_problem;

static linrail_dense zeros(int64_t rows, int64_t columns, int64_t count) {
    return (linrail_dense){sizeof(linrail_dense), rows, columns,
                           .values = SCRATCH(double, (rows * columns * count))};
}

static linrail_status use_q(errand *work, const linrail_dense *a) {
    linrail_dense q = zeros(a->rows, a->columns, 1);
    linrail_dense b = *a;
    b.columns = 1;
    linrail_dense x = zeros(a->columns, 1, 1);
    LR_TRY(linrail_qr_get_q(work->plan, &q));
    digest_dense(work, &q);
    LR_TRY(linrail_qr_apply(work->plan, LINRAIL_TRANSPOSE, &b, &x));
    digest_dense(work, &x);
    LR_TRY(linrail_qr_solve(work->plan, &b, &x));
    digest_dense(work, &x);
    return LINRAIL_OK;
}

static linrail_status factor_dense(errand *work, linrail_context *context, const linrail_dense *r) {
    const qr_problem *own = work->options;
    if (own->way == IN_ONE_CALL)
        return linrail_qr_r(context, NULL, &own->a, r, NULL);
    linrail_qr *plan = work->plan;
    if (!plan)
        LR_TRY(linrail_qr_create(context, &own->options, own->a.rows, own->a.columns,
                                 LINRAIL_FLOAT64, &plan));
    work->plan = plan;
    switch (own->way) {
    case BATCH:
        return linrail_qr_factor_batch(plan, BATCH_COUNT, &own->a, r, NULL);
    case FROM_SOURCE:
        return linrail_qr_factor_source(plan, &own->rows->source, r);
    case APPENDING:
        return linrail_qr_append(plan, &own->a, r);
    default:
        return linrail_qr_factor(plan, &own->a, r);
    }
}

static linrail_status run_qr(errand *work, linrail_context *context) {
    const qr_problem *own = work->options;
    linrail_dense r = zeros(SHORT_SIDE, own->way == WIDE ? LONG_SIDE : SHORT_SIDE, BATCH_COUNT);
    LR_TRY(factor_dense(work, context, &r));
    r.columns *= BATCH_COUNT;
    digest_dense(work, &r);
    return own->options.keep_q ? use_q(work, &own->a) : LINRAIL_OK;
}

static void destroy_qr(void *plan) {
    linrail_qr_destroy(plan);
}

static errand qr_errand(linrail_context *context, int way) {
    qr_problem *made = SCRATCH(qr_problem, 1);
    bool is_wide = way == WIDE || way == AS_LQ;
    int32_t columns = is_wide ? LONG_SIDE : SHORT_SIDE;
    block a = tame_block(LINRAIL_FLOAT64, is_wide ? SHORT_SIDE : LONG_SIDE,
                         way == BATCH ? BATCH_COUNT * columns : columns, 1);
    made->way = way;
    made->options = (linrail_qr_options){sizeof made->options, way <= TSQR ? way : LINRAIL_QR_AUTO,
                                         way == AS_LQ, .keep_q = way == WITH_Q || way == AS_LQ};
    made->a = dense_view(context, &a, (dense_form){0});
    made->a.columns = columns;
    made->rows = way == FROM_SOURCE ? new_feed(context, &a, LONG_SIDE / 2) : NULL;
    return (errand){run_qr, destroy_qr, .options = made};
}

static errand components_errand(linrail_context *context, int method) {
    table x = factor_table(25, 12, 0.5, 1);
    linrail_pca_options options = {sizeof options, 2, 1, method, .clip = 2};
    storage form = method == LINRAIL_PCA_DENSE_GRAM ? AS_DENSE : AS_CSR;
    form.chunk_rows = method == LINRAIL_PCA_OPERATOR ? 10 : 0;
    return projection_errand(scratch_copy(&options, 1, sizeof options), stored(context, &x, form));
}

static errand neighbors_errand(linrail_context *context, int metric) {
    table x = bell_table(70, 6, 2);
    linrail_knn_options options = {sizeof options, .metric = metric,
                                   .skip_screening = metric == LINRAIL_COSINE};
    return knn_errand(scratch_copy(&options, 1, sizeof options), stored(context, &x, AS_DENSE));
}

static errand workflow_errand(linrail_context *context, int recipe) {
    table counts = count_table(30, 50, 6);
    linrail_cells_options options = {sizeof options, recipe, .genes = 20, .components = 3, .k = 4};
    return cells_errand(scratch_copy(&options, 1, sizeof options),
                        stored(context, &counts, AS_CSR));
}

static linrail_status run_single_calls(errand *work, linrail_context *context) {
    int64_t rows = work->input->dense->rows;
    linrail_dense scores = zeros(rows, 2, 1);
    linrail_neighbors found = {sizeof found, rows, 1, .indices = SCRATCH(int32_t, rows)};
    LR_TRY(linrail_principal_components(context, NULL, work->input, &scores, NULL));
    digest_dense(work, &scores);
    LR_TRY(linrail_nearest_neighbors(context, NULL, work->input, &found, NULL));
    digest_bytes(work, found.indices, rows * (int64_t)sizeof *found.indices);
    return LINRAIL_OK;
}

static linrail_status run_embedding(errand *work, linrail_context *context) {
    linrail_counts counts = {sizeof counts, .matrix = work->input};
    int64_t cells = work->input->sparse->rows;
    linrail_dense scores = zeros(cells, 2, 1);
    linrail_neighbors found = {sizeof found, cells, 3, .indices = SCRATCH(int32_t, 3 * cells)};
    linrail_sparse graph = {.struct_size = sizeof graph};
    LR_TRY(linrail_embed_cells(context, NULL, &counts, &scores, &found, &graph, NULL));
    digest_dense(work, &scores);
    digest_bytes(work, graph.offsets, (cells + 1) * (int64_t)sizeof(int64_t));
    linrail_sparse_free(context, &graph);
    return LINRAIL_OK;
}

static errand embedding_errand(linrail_context *context, int genes) {
    table counts = count_table(20, genes, 7);
    return (errand){run_embedding, destroy_nothing, .input = stored(context, &counts, AS_CSR)};
}

static errand single_calls_errand(linrail_context *context, int columns) {
    table x = bell_table(20, columns, 3);
    return (errand){run_single_calls, destroy_nothing, .input = stored(context, &x, AS_DENSE)};
}

#define SWEPT (FOR_BOTH | SWEPT_BY_ITS_AREA)

const job dense_jobs[] = {
    {"Householder QR", qr_errand, HOUSEHOLDER, SWEPT},
    {"wide QR", qr_errand, WIDE, SWEPT},
    {"CholeskyQR2", qr_errand, CHOLESKY_QR, SWEPT},
    {"TSQR", qr_errand, TSQR, SWEPT},
    {"batched QR", qr_errand, BATCH, SWEPT},
    {"QR from a source", qr_errand, FROM_SOURCE, SWEPT | HAS_DATA_ON_THE_DEVICE},
    {"appending to R", qr_errand, APPENDING, SWEPT},
    {"QR with Q", qr_errand, WITH_Q, FOR_BOTH},
    {"L Q", qr_errand, AS_LQ, FOR_BOTH},
    {"QR in one call", qr_errand, IN_ONE_CALL, FOR_BOTH},
    {"PCA by dense tiles", components_errand, LINRAIL_PCA_DENSE_GRAM, SWEPT},
    {"PCA by pairs", components_errand, LINRAIL_PCA_SPARSE_GRAM, SWEPT},
    {"PCA by products", components_errand, LINRAIL_PCA_OPERATOR, SWEPT},
    {"screened neighbors", neighbors_errand, LINRAIL_EUCLIDEAN, SWEPT},
    {"unscreened neighbors", neighbors_errand, LINRAIL_COSINE, SWEPT},
    {"PCA and neighbors in one call each", single_calls_errand, 5, FOR_BOTH},
    {"cells as in Seurat", workflow_errand, LINRAIL_RECIPE_SEURAT, SWEPT},
    {"cells as in scanpy", workflow_errand, LINRAIL_RECIPE_SCANPY, SWEPT},
    {"cells in one call", embedding_errand, 12, FOR_BOTH},
    {0}};
