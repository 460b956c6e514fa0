/* The eigenpairs of Z^T Z, with a pass over the rows for each product. With D = diag(factors) and
 * the offsets m, sparse rows give D (Y^T Y - n m m^T) D x. That would cancel where a mean is large,
 * so such a column, if it has no zeros, is centered as it passes. */
#include "pca/tiles.h"

#include "slab/columns.h"

typedef struct operation {
    lr_pca *pca;
    lr_stream *stream;
    lr_store store;
    lr_store scratch;
    const double *shifts; /* optional: of the columns that are centered as they pass */
    lr_panel means;       /* one column: what is left of the offsets */
    double least_norm;    /* of the means' term, */
    double deflated_norm; /* and of what a deflation leaves of it */
    lr_panel known;       /* the deflation's vectors, if any, */
    double weight;        /* and what brings the eigenvalues that are left near 1 */
    lr_panel scaled;      /* D x */
    lr_panel out;
} operation;

static linrail_status add_tile(void *data, lr_panel tile, int64_t first_row) {
    (void)first_row;
    operation *run = data;
    lr_panel image = lr_take_panel(&run->scratch, tile.rows, run->out.columns);
    lr_panel_product forth = {.c = image, .weight = 1, .a = tile, .b = run->scaled};
    lr_panel_product back = {.c = run->out,
                             .weight = 1,
                             .a = tile,
                             .transposes_a = true,
                             .b = image,
                             .terms = {{1, run->out}}};
    LR_TRY(lr_pca_multiply(run->pca, &run->scratch, forth));
    LR_TRY(lr_pca_multiply(run->pca, &run->scratch, back));
    lr_store_drop(&run->scratch, image.values);
    return LINRAIL_OK;
}

static linrail_status add_slab(void *data, const lr_slab *slab) {
    operation *run = data;
    lr_device *device = run->pca->device;
    if (run->stream->has_dense_slabs)
        return lr_visit_tiles(run->pca, slab, true, &run->scratch, add_tile, run);
    lr_slab_product job = {.slab = *slab, .x = run->scaled, .out = run->out};
    job.work = lr_store_take(&run->scratch, device->pca->square_bytes(device, &job), 1);
    double *centered = run->shifts ? LR_STORED(&run->scratch, double, slab->entries) : NULL;
    LR_TRY(lr_store_check(&run->scratch));
    if (centered) {
        lr_clipping_job centering = {.slab = *slab, .shifts = run->shifts, .values = centered};
        device->slab_programs->clip_row(device, lr_rows_of(slab), &centering);
        job.slab.values = centered;
    }
    device->pca->add_square(device, &job);
    lr_store_drop(&run->scratch, centered);
    lr_store_drop(&run->scratch, job.work);
    return LINRAIL_OK;
}

/* out = -n m m^T D x, or zero if the tiles are centered. */
static linrail_status start_product(operation *run) {
    lr_device *device = run->pca->device;
    if (run->stream->has_dense_slabs) {
        device->pca->combine(device, &(lr_combination){.c = run->out, .a = run->scaled});
        return LINRAIL_OK;
    }
    lr_panel shares = lr_take_panel(&run->scratch, 1, run->out.columns);
    lr_panel_product forth = {
        .c = shares, .weight = 1, .a = run->means, .transposes_a = true, .b = run->scaled};
    lr_panel_product back = {
        .c = run->out, .weight = -(double)run->stream->rows, .a = run->means, .b = shares};
    LR_TRY(lr_pca_multiply(run->pca, &run->scratch, forth));
    LR_TRY(lr_pca_multiply(run->pca, &run->scratch, back));
    lr_store_drop(&run->scratch, shares.values);
    return LINRAIL_OK;
}

static void scale_rows(const lr_pca *pca, lr_panel to, lr_panel from) {
    lr_combination job = {.c = to, .weight = 1, .row_scales = pca->factors_there, .a = from};
    pca->device->pca->combine(pca->device, &job);
}

/* x = x - V V^T x, for the known vectors V. */
static linrail_status deflate(operation *run, lr_panel x) {
    lr_panel shares = lr_take_panel(&run->scratch, run->known.columns, x.columns);
    lr_panel_product forth = {
        .c = shares, .weight = 1, .a = run->known, .transposes_a = true, .b = x};
    lr_panel_product back = {.c = x, .weight = -1, .a = run->known, .b = shares, .terms = {{1, x}}};
    LR_TRY(lr_pca_multiply(run->pca, &run->scratch, forth));
    LR_TRY(lr_pca_multiply(run->pca, &run->scratch, back));
    lr_store_drop(&run->scratch, shares.values);
    return LINRAIL_OK;
}

static linrail_status apply(void *data, lr_panel x, lr_panel out) {
    operation *run = data;
    if (x.columns > run->scaled.pitch) {
        lr_store_drop(&run->store, run->scaled.values);
        run->scaled = lr_take_panel(&run->store, x.rows, x.columns);
        LR_TRY(lr_store_check(&run->store));
    }
    run->scaled.columns = x.columns;
    run->out = out;
    if (run->known.values) {
        lr_device *device = run->pca->device;
        device->pca->combine(device,
                             &(lr_combination){.c = run->scaled, .weight = run->weight, .a = x});
        LR_TRY(deflate(run, run->scaled));
        x = run->scaled;
    }
    scale_rows(run->pca, run->scaled, x);
    LR_TRY(start_product(run));
    LR_TRY(lr_stream_pass(run->stream, "pca", add_slab, run));
    scale_rows(run->pca, out, out);
    return run->known.values ? deflate(run, out) : LINRAIL_OK;
}

/* Shifts the columns that have no zeros. What is left of such a mean is its
 * rounding error, which still matters beside the other columns' means. */
static linrail_status shift_columns(operation *run, lr_pool *pool, double *means) {
    const lr_pca *pca = run->pca;
    int64_t columns = run->stream->columns;
    double *shifts = LR_ZEROS(pool, double, columns);
    if (!shifts)
        return LINRAIL_OUT_OF_MEMORY;
    lr_column_survey survey = {.stream = run->stream, .stage = "pca", .pool = pool};
    LR_TRY(lr_survey_columns(&survey, pca->offsets, NULL));
    for (int64_t column = 0; column < columns; column++) {
        if (survey.moments[column].count < run->stream->rows)
            continue;
        shifts[column] = pca->offsets[column];
        means[2 * column] = survey.moments[column].sum / (double)run->stream->rows;
    }
    run->shifts =
        lr_store_copy(&run->store, lr_cpu(pool->context), shifts, columns, sizeof *shifts);
    return lr_store_check(&run->store);
}

/* n |D m|^2, less its share in the deflation's vectors. */
static double mean_squares(const lr_pca *pca, const double *means, const lr_deflation *deflation) {
    double squares = 0;
    for (int64_t column = 0; column < pca->result.columns; column++)
        squares += pow(means[2 * column] * pca->factors[column], 2);
    for (int64_t vector = 0; deflation && vector < deflation->count; vector++) {
        double share = 0;
        for (int64_t column = 0; column < pca->result.columns; column++)
            share += means[2 * column] * pca->factors[column] *
                     deflation->vectors[column * deflation->pitch + vector];
        squares -= share * share;
    }
    return (double)pca->result.rows * fmax(squares, 0);
}

static linrail_status split_offsets(operation *run, const lr_deflation *deflation, lr_pool *pool) {
    const lr_pca *pca = run->pca;
    int64_t columns = run->stream->columns;
    double *means = LR_NEW(pool, double, 2 * columns); /* a panel of one column */
    if (!means)
        return LINRAIL_OUT_OF_MEMORY;
    for (int64_t place = 0; place < 2 * columns; place++)
        means[place] = pca->offsets[place / 2];
    if (deflation || lr_mean_is_large(sqrt(pca->cancellation), 1))
        LR_TRY(shift_columns(run, pool, means));
    run->least_norm = mean_squares(pca, means, NULL);
    run->deflated_norm = deflation ? mean_squares(pca, means, deflation) : 0;
    double *there =
        lr_store_copy(&run->store, lr_cpu(pool->context), means, 2 * columns, sizeof *means);
    run->means = (lr_panel){there, columns, 1, 2};
    return lr_store_check(&run->store);
}

/* A product then rounds at the geometric mean of the norms before and after the deflation. */
static linrail_status take_deflation(operation *run, const lr_deflation *deflation, lr_pool *pool) {
    int64_t size = run->stream->columns;
    int64_t pitch = lr_round_up(deflation->count, 2);
    double *vectors = LR_ZEROS(pool, double, size *pitch);
    if (!vectors)
        return LINRAIL_OUT_OF_MEMORY;
    for (int64_t row = 0; row < size; row++)
        memcpy(vectors + row * pitch, deflation->vectors + row * deflation->pitch,
               (size_t)deflation->count * sizeof(double));
    double *there =
        lr_store_copy(&run->store, lr_cpu(pool->context), vectors, size * pitch, sizeof *vectors);
    run->known = (lr_panel){there, size, deflation->count, pitch};
    run->weight = ldexp(1, -ilogb(deflation->next));
    run->least_norm =
        sqrt((deflation->largest + run->least_norm) * (deflation->next + run->deflated_norm));
    return lr_store_check(&run->store);
}

static linrail_status solve(operation *run, const lr_deflation *deflation, lr_pool *pool,
                            lr_eigenpairs *pairs) {
    const lr_stream *stream = run->stream;
    LR_TRY(stream->has_dense_slabs ? LINRAIL_OK : split_offsets(run, deflation, pool));
    LR_TRY(deflation ? take_deflation(run, deflation, pool) : LINRAIL_OK);
    lr_pool_release(pool);
    lr_symmetric matrix = {.device = stream->device,
                           .size = stream->columns,
                           .apply = apply,
                           .data = run,
                           .flops_per_vector = 4 * (double)stream->entries,
                           .least_norm = run->weight * run->least_norm};
    LR_TRY(lr_leading_eigenpairs(&matrix, pairs));
    for (int64_t pair = 0; pair < pairs->count; pair++)
        pairs->values[pair] /= run->weight;
    pairs->rounding /= run->weight;
    return LINRAIL_OK;
}

linrail_status lr_solve_by_operator(lr_pca *pca, lr_stream *stream, const lr_deflation *deflation,
                                    lr_eigenpairs *pairs) {
    operation run = {.pca = pca,
                     .stream = stream,
                     .store = {.device = pca->device},
                     .scratch = {.device = pca->device},
                     .weight = 1};
    lr_pool pool = {.context = pca->device->context};
    double flops = pca->flops;
    linrail_status status = solve(&run, deflation, &pool, pairs);
    pca->flops = flops; /* the pairs count the products */
    lr_pool_release(&pool);
    lr_store_release(&run.scratch);
    lr_store_release(&run.store);
    return status;
}
