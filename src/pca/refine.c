/* Components that are small beside the first. Z^T Z rounds at the size of its largest eigenvalue,
 * which would drown them, as when one column holds timestamps. With the accurate components
 * projected out on both sides, a pass over the rows rounds only at the geometric mean of the
 * largest eigenvalue and the next, so the rest are found again that way, in as many rounds as that
 * helps. */
#include "pca/model.h"

#include <inttypes.h>

/* Shares of an eigenvalue that its rounding may reach. */
static const double ACCURATE = 1e-9;
static const double TOLERABLE = 1e-7;
static const double DOUBTFUL = 1e-4;

static double *entry_of(const lr_eigenpairs *pairs, int64_t row, int64_t vector) {
    return &pairs->vectors[row * pairs->count + vector];
}

/* Takes the earlier vectors out of one, twice for accuracy, and returns the norm that is left. */
static double orthogonalize(const lr_eigenpairs *pairs, int64_t size, int64_t vector,
                            double *shares) {
    double square = 0;
    for (int pass = 0; pass < 2; pass++) {
        memset(shares, 0, (size_t)vector * sizeof *shares);
        for (int64_t row = 0; row < size; row++)
            for (int64_t earlier = 0; earlier < vector; earlier++)
                shares[earlier] += *entry_of(pairs, row, earlier) * *entry_of(pairs, row, vector);
        square = 0;
        for (int64_t row = 0; row < size; row++) {
            double *own = entry_of(pairs, row, vector);
            for (int64_t earlier = 0; earlier < vector; earlier++)
                *own -= shares[earlier] * *entry_of(pairs, row, earlier);
            square += *own * *own;
        }
    }
    return sqrt(square);
}

/* The coordinate axis that lies farthest from the earlier vectors. */
static void replace_by_axis(const lr_eigenpairs *pairs, int64_t size, int64_t vector) {
    int64_t axis = 0;
    double least = INFINITY;
    for (int64_t row = 0; row < size; row++) {
        double square = 0;
        for (int64_t earlier = 0; earlier < vector; earlier++)
            square += *entry_of(pairs, row, earlier) * *entry_of(pairs, row, earlier);
        axis = square < least ? row : axis;
        least = fmin(least, square);
        *entry_of(pairs, row, vector) = 0;
    }
    *entry_of(pairs, axis, vector) = 1;
}

/* Beyond Z's rank the projected operator is zero, and cannot tell new vectors from the old ones. */
static void mend_basis(const lr_eigenpairs *pairs, int64_t size, int64_t first, double *shares) {
    for (int64_t vector = first; vector < pairs->count; vector++) {
        double norm = orthogonalize(pairs, size, vector, shares);
        if (norm < 0.5) {
            replace_by_axis(pairs, size, vector);
            norm = orthogonalize(pairs, size, vector, shares);
        }
        for (int64_t row = 0; row < size; row++)
            *entry_of(pairs, row, vector) /= norm;
    }
}

static linrail_status solve_rest(lr_pca *pca, lr_stream *stream, lr_deflation *deflation,
                                 lr_eigenpairs *pairs, lr_pool *pool) {
    int64_t size = stream->columns;
    int64_t known = deflation->count;
    lr_eigenpairs rest = {.count = pairs->count - known,
                          .tolerance = pairs->tolerance,
                          .values = pairs->values + known,
                          .vectors = LR_NEW(pool, double, size *(pairs->count - known))};
    double *shares = LR_NEW(pool, double, pairs->count);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(lr_solve_by_operator(pca, stream, deflation, &rest));
    for (int64_t row = 0; row < size; row++)
        memcpy(entry_of(pairs, row, known), rest.vectors + row * rest.count,
               (size_t)rest.count * sizeof(double));
    for (int64_t vector = known; vector < pairs->count; vector++)
        pairs->values[vector] = fmin(pairs->values[vector], pairs->values[vector - 1]);
    mend_basis(pairs, size, known, shares);
    pairs->products += rest.products;
    pairs->flops += rest.flops;
    pairs->rounding = rest.rounding;
    return LINRAIL_OK;
}

/* An eigenvalue below the rounding is a true zero, unless a column's whole variance lies there too.
 */
static void warn_if_drowned(const lr_pca *pca, const lr_eigenpairs *pairs, lr_ledger *ledger) {
    int64_t first = 0;
    while (first < pairs->count && pairs->rounding <= DOUBTFUL * pairs->values[first])
        first++;
    if (first == pairs->count)
        return;
    bool is_drowned = pairs->values[first] > pairs->rounding;
    for (int64_t column = 0; column < pca->result.columns; column++) {
        double factor = pca->factors[column];
        double squares = (double)(pca->result.rows - 1) * pca->variances[column] * factor * factor;
        is_drowned |= factor > 0 && DOUBTFUL * squares < pairs->rounding;
    }
    if (is_drowned)
        lr_warn(ledger,
                "only the first %" PRId64 " components are reliable, since the others are lost in "
                "the rounding of the first; scale the columns",
                first);
}

/* An eigenvalue is settled if it is accurate, or resolved and so near the top of its round that
 * another round would round hardly less. */
static int64_t count_settled(const lr_eigenpairs *pairs, const lr_deflation *latest) {
    const double near_the_top = 0.01;
    int64_t count = latest->count;
    for (; count < pairs->count; count++) {
        double value = pairs->values[count];
        bool is_near = latest->count > 0 && value >= near_the_top * latest->next;
        if (pairs->rounding > (is_near ? DOUBTFUL : ACCURATE) * value)
            break;
    }
    return count;
}

linrail_status lr_refine_small_components(lr_pca *pca, lr_stream *stream, lr_eigenpairs *pairs,
                                          lr_ledger *ledger) {
    const double least_gain = 30;
    lr_deflation deflation = {.vectors = pairs->vectors, .pitch = pairs->count};
    double last_rounding = 0;
    while (pairs->rounding > TOLERABLE * pairs->values[pairs->count - 1]) {
        int64_t settled = count_settled(pairs, &deflation);
        bool gains = settled > deflation.count || least_gain * pairs->rounding < last_rounding;
        if (settled == pairs->count || !gains)
            break;
        deflation.count = settled;
        deflation.largest = pairs->values[0];
        deflation.next = pairs->values[settled] + pairs->rounding;
        last_rounding = pairs->rounding;
        lr_pool pool = {.context = pca->device->context};
        linrail_status status = solve_rest(pca, stream, &deflation, pairs, &pool);
        lr_pool_release(&pool);
        LR_TRY(status);
    }
    warn_if_drowned(pca, pairs, ledger);
    return LINRAIL_OK;
}
