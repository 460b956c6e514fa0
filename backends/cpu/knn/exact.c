/* Squares from float64 differences. The build compiles this file without contraction, and no other
 * computes a square. Vectors run across pairs, so each sum keeps the order of the columns. */
#include "knn/block.h"
#include "vectorized.h"

enum {
    LANES = 4, /* the queries of a panel */
    GROUP = 8, /* the points that meet a panel at once */
    TILE_VALUES = 1 << 14,
    LISTED_AT_ONCE = 4
};

typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));
typedef int64_t lane_flags __attribute__((vector_size(LANES * sizeof(int64_t))));

static void offer_square(const lr_search *job, const lr_query *query, int64_t point,
                         double square) {
    if (point != query->self)
        lr_offer(query->nearest, lr_distance_of(square, job->is_cosine, job->unit), (int32_t)point);
}

void lr_offer_points(const lr_search *job, const lr_query *query, const int32_t *positions,
                     int64_t count) {
    const double *x = lr_dense_row(&job->queries, query->row);
    for (int64_t first = 0; first < count; first += LISTED_AT_ONCE) {
        const double *rows[LISTED_AT_ONCE];
        for (int member = 0; member < LISTED_AT_ONCE; member++)
            rows[member] =
                lr_dense_row(&job->set.points, positions[lr_min(first + member, count - 1)]);
        double squares[LISTED_AT_ONCE] = {0};
        for (int64_t column = 0; column < job->queries.columns; column++)
            for (int member = 0; member < LISTED_AT_ONCE; member++) {
                double difference = x[column] - rows[member][column];
                squares[member] += difference * difference;
            }
        for (int member = 0; member < lr_min(LISTED_AT_ONCE, count - first); member++)
            offer_square(job, query, positions[first + member], squares[member]);
    }
}

typedef struct panel {
    const lr_query *queries;
    int count;
    const lanes *columns;
    double limits[LANES]; /* negative for a lane that wants no more */
} panel;

/* The first point of the next group with a square within its limit, or at least `end`. */
VECTORIZED static int64_t next_close_group(const panel *own, const lr_slab *points, int64_t first,
                                           int64_t end, int64_t step, lanes *squares) {
    for (; first < end; first += step) {
        const double *rows[GROUP];
        lanes sums[GROUP];
        for (int member = 0; member < GROUP; member++) {
            rows[member] = lr_dense_row(points, lr_min(first + member, end - 1));
            sums[member] = (lanes){0};
        }
        for (int64_t column = 0; column < points->columns; column++)
            for (int member = 0; member < GROUP; member++) {
                lanes difference = own->columns[column] - rows[member][column];
                sums[member] += difference * difference;
            }
        lane_flags is_close = {0};
        for (int member = 0; member < GROUP; member++) {
            is_close |= sums[member] <= *(const lanes *)own->limits;
            squares[member] = sums[member];
        }
        if (is_close[0] | is_close[1] | is_close[2] | is_close[3])
            break;
    }
    return first;
}

/* False if no lane wants more. */
static bool set_limits(const lr_search *job, panel *own) {
    bool is_open = false;
    for (int lane = 0; lane < LANES; lane++) {
        own->limits[lane] =
            lane < own->count ? lr_square_limit(job, own->queries[lane].nearest) : -1;
        is_open |= own->limits[lane] >= 0;
    }
    return is_open;
}

static void scan_tile(const lr_search *job, panel *own, int64_t first, int64_t end, int64_t step) {
    for (; first < end && set_limits(job, own); first += step) {
        lanes squares[GROUP];
        first = next_close_group(own, &job->set.points, first, end, step, squares);
        for (int member = 0; member < lr_min(GROUP, end - first); member++)
            for (int lane = 0; lane < own->count; lane++)
                if (squares[member][lane] <= own->limits[lane])
                    offer_square(job, &own->queries[lane], first + member, squares[member][lane]);
    }
}

static void scan_points(const lr_query_block *block, const lanes *columns, int64_t stride) {
    int64_t width = block->job->queries.columns;
    int64_t step = stride * GROUP;
    int64_t tile = step * lr_divide_up(TILE_VALUES, GROUP * width);
    for (int64_t first = block->first_point; first < block->end_point; first += tile) {
        if (lr_should_stop(block->context))
            return;
        for (int query = 0; query < block->count; query += LANES) {
            panel own = {.queries = &block->queries[query],
                         .count = (int)lr_min(LANES, block->count - query),
                         .columns = columns + query / LANES * width};
            scan_tile(block->job, &own, first, lr_min(first + tile, block->end_point), step);
        }
    }
}

int64_t lr_dense_scan_bytes(const lr_search *job, int64_t queries) {
    return lr_divide_up(queries, LANES) * job->queries.columns * (int64_t)sizeof(lanes);
}

void lr_scan_dense(const lr_query_block *block, void *work) {
    const lr_slab *queries = &block->job->queries;
    lanes *columns = work;
    for (int64_t slot = 0; slot < lr_round_up(block->count, LANES); slot++) {
        const double *x = lr_dense_row(queries, block->queries[lr_min(slot, block->count - 1)].row);
        for (int64_t column = 0; column < queries->columns; column++)
            columns[slot / LANES * queries->columns + column][slot % LANES] = x[column];
    }
    if (lr_takes_sample(block)) {
        scan_points(block, columns, LR_SAMPLE_STRIDE);
        for (int query = 0; query < block->count; query++) {
            lr_nearest heap = block->queries[query].nearest;
            lr_clear_nearest(heap, heap.distances[0]);
        }
    }
    scan_points(block, columns, 1);
}

/* The value or zero, without a branch that a merge would mispredict. */
static inline double value_if(bool is_taken, double value) {
    int64_t bits = lr_magnitude_mark(value) & -(int64_t)is_taken;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Stops early above the limit. Both rows reach a column's first entry together, and its repeats add
 * zeros. */
static double sparse_square(const lr_slab *a, int64_t a_row, const lr_slab *b, int64_t b_row,
                            double limit) {
    int64_t i = a->starts[a_row];
    int64_t j = b->starts[b_row];
    int64_t a_end = a->starts[a_row + 1];
    int64_t b_end = b->starts[b_row + 1];
    double square = 0;
    while (i < a_end && j < b_end && square <= limit) {
        bool takes_a = a->indices[i] <= b->indices[j];
        bool takes_b = b->indices[j] <= a->indices[i];
        double difference = value_if(takes_a, a->values[i]) - value_if(takes_b, b->values[j]);
        square += difference * difference;
        i += takes_a;
        j += takes_b;
    }
    for (; i < a_end && square <= limit; i++)
        square += a->values[i] * a->values[i];
    for (; j < b_end && square <= limit; j++)
        square += b->values[j] * b->values[j];
    return square;
}

void lr_scan_sparse(const lr_query_block *block) {
    const lr_search *job = block->job;
    double limits[LR_BLOCK_QUERIES];
    for (int slot = 0; slot < block->count; slot++)
        limits[slot] = INFINITY;
    int open = block->count;
    for (int64_t point = block->first_point; point < block->end_point && open > 0; point++) {
        if (lr_should_stop(block->context))
            return;
        for (int slot = 0; slot < block->count; slot++) {
            const lr_query *query = &block->queries[slot];
            double square =
                sparse_square(&job->queries, query->row, &job->set.points, point, limits[slot]);
            if (square > limits[slot])
                continue;
            offer_square(job, query, point, square);
            limits[slot] = lr_square_limit(job, query->nearest);
            open -= limits[slot] < 0;
        }
    }
}
