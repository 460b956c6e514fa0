/* Unblocked Householder QR, as in householder.c, on vectors whose lanes belong to different
 * matrices. Real and imaginary parts are kept apart, so no operation crosses lanes. */
#include "typed/lanes.h"

#include "typed/householder.h"

typedef real lanes __attribute__((vector_size(BATCH_LANES * sizeof(real)), aligned(sizeof(real))));
typedef __typeof__((lanes){0} < (lanes){0}) lane_mask;

/* Each lane from `yes` or `no`. A function would pass vectors in a way that depends on the target.
 */
#define CHOOSE(mask, yes, no) ((lanes)(((mask) & (lane_mask)(yes)) | (~(mask) & (lane_mask)(no))))

enum {
    RE = 0,
    IM = REALS_PER_SCALAR - 1,
    REFLECTED_COLUMNS = IS_COMPLEX ? 2 : 4 /* together, to keep several sums in flight */
};

typedef struct entry {
    lanes parts[REALS_PER_SCALAR];
} entry;

/* What is known of a column. */
typedef struct column_facts {
    lanes unscale[2]; /* two factors */
    lanes beta;
    lanes sign; /* beta's */
    entry tau;
} column_facts;

typedef struct lane_group {
    int64_t rows;
    int64_t columns;
    int64_t diagonal;
    int64_t first; /* of the batch's matrices */
    int count;
    entry *a; /* column-major */
    column_facts *facts;
} lane_group;

ALWAYS_INLINE entry *entry_at(const lane_group *group, int64_t row, int64_t column) {
    return group->a + column * group->rows + row;
}

ALWAYS_INLINE bool is_any(const lane_mask *mask) {
    bool found = false;
    for (int lane = 0; lane < BATCH_LANES; lane++)
        found |= (*mask)[lane] != 0;
    return found;
}

/* sum += x y, or conj(x) y. */
ALWAYS_INLINE void add_product(entry *sum, const entry *x, bool conjugates, const entry *y) {
    entry total = *sum;
    total.parts[RE] += x->parts[RE] * y->parts[RE];
    if (IS_COMPLEX) {
        lanes imaginary = conjugates ? -x->parts[IM] : x->parts[IM];
        total.parts[RE] -= imaginary * y->parts[IM];
        total.parts[IM] += x->parts[RE] * y->parts[IM];
        total.parts[IM] += imaginary * y->parts[RE];
    }
    *sum = total;
}

ALWAYS_INLINE void scale_entries(int64_t count, const lanes *factor, entry *x) {
    lanes by = *factor;
    for (int64_t i = 0; i < count; i++)
        for (int part = 0; part < REALS_PER_SCALAR; part++)
            x[i].parts[part] *= by;
}

ALWAYS_INLINE void multiply_entries(int64_t count, const entry *factor, entry *x) {
    for (int64_t i = 0; i < count; i++) {
        entry product = {0};
        add_product(&product, factor, false, &x[i]);
        x[i] = product;
    }
}

ALWAYS_INLINE void sum_squares(int64_t count, const entry *x, lanes *square) {
    entry sums = {0};
    for (int64_t i = 0; i < count; i++)
        for (int part = 0; part < REALS_PER_SCALAR; part++)
            sums.parts[part] += x[i].parts[part] * x[i].parts[part];
    *square = IS_COMPLEX ? sums.parts[RE] + sums.parts[IM] : sums.parts[RE];
}

/* Spare lanes repeat the last matrix. */
ALWAYS_INLINE void load(const lane_group *group, const lr_dense *batch) {
    const real *members[BATCH_LANES];
    for (int lane = 0; lane < BATCH_LANES; lane++)
        members[lane] = member_of(batch, group->first + lr_min(lane, group->count - 1)).values;
    for (int64_t j = 0; j < group->columns; j++) {
        for (int64_t i = 0; i < group->rows; i++) {
            int64_t offset = REALS_PER_SCALAR * lr_offset_of(batch, i, j);
            for (int part = 0; part < REALS_PER_SCALAR; part++) {
                lanes gathered = {0};
                for (int lane = 0; lane < BATCH_LANES; lane++)
                    gathered[lane] = members[lane][offset + part];
                entry_at(group, i, j)->parts[part] = gathered;
            }
        }
    }
}

ALWAYS_INLINE void store(const lane_group *group, const entry *value, real *to, int64_t distance) {
    for (int lane = 0; lane < group->count; lane++)
        for (int part = 0; part < REALS_PER_SCALAR; part++)
            to[lane * distance + part] = value->parts[part][lane];
}

/* In reals, from one matrix to the next. */
ALWAYS_INLINE int64_t distance_in(const lr_dense *batch) {
    return REALS_PER_SCALAR * lr_lines(batch) * batch->pitch;
}

ALWAYS_INLINE void scale_column(const lane_group *group, int64_t column) {
    entry *x = entry_at(group, 0, column);
    lanes largest = {0};
    for (int64_t i = 0; i < group->rows; i++) {
        for (int part = 0; part < REALS_PER_SCALAR; part++) {
            lanes size = (lanes)((lane_mask)x[i].parts[part] & ~(lane_mask)(-(lanes){0}));
            largest = CHOOSE(size > largest, size, largest);
        }
    }
    lanes *unscale = group->facts[column].unscale;
    unscale[0] = (lanes){0} + 1;
    unscale[1] = unscale[0];
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        int exponent = lr_column_exponent(largest[lane]);
        if (exponent == 0)
            continue;
        power_of_two scale = two_to_the(exponent);
        unscale[0][lane] = 1 / scale.first;
        unscale[1][lane] = 1 / scale.second;
        for (int64_t i = 0; i < group->rows; i++)
            for (int part = 0; part < REALS_PER_SCALAR; part++)
                x[i].parts[part][lane] = x[i].parts[part][lane] * scale.first * scale.second;
    }
}

/* The norm of x, after multiplying x by `boost` in the lanes where it is tiny. */
ALWAYS_INLINE void find_norm(int64_t count, entry *x, lanes *norm, lanes *boost) {
    lanes square;
    sum_squares(count, x, &square);
    lane_mask is_tiny = square < TINY_SQUARE;
    *boost = CHOOSE(is_tiny, (lanes){0} + TINY_BOOST, (lanes){0} + 1);
    if (is_any(&is_tiny)) {
        scale_entries(count, boost, x);
        sum_squares(count, x, &square);
    }
    for (int lane = 0; lane < BATCH_LANES; lane++)
        square[lane] = IS_SINGLE ? sqrtf((float)square[lane]) : (real)sqrt(square[lane]);
    *norm = square;
}

/* A zero column is reflected as if it were e_1. */
ALWAYS_INLINE void make_reflector(const lane_group *group, int64_t column) {
    const lanes one = (lanes){0} + 1;
    int64_t count = group->rows - column;
    entry *x = entry_at(group, column, column);
    column_facts *facts = &group->facts[column];
    lanes norm;
    lanes boost;
    find_norm(count, x, &norm, &boost);
    entry alpha = *x;
    alpha.parts[RE] = CHOOSE(norm == 0, one, alpha.parts[RE]);
    facts->sign = CHOOSE(alpha.parts[RE] < 0, one, -one);
    facts->beta = facts->sign * norm / boost;
    lanes beta = facts->sign * CHOOSE(norm == 0, one, norm);
    /* tau = (beta - alpha) / beta, and 1 / (alpha - beta) = -conj(tau) / (beta |tau|^2). */
    alpha.parts[RE] -= beta;
    for (int part = 0; part < REALS_PER_SCALAR; part++)
        facts->tau.parts[part] = -alpha.parts[part] / beta;
    entry reciprocal = {{1 / alpha.parts[RE]}};
    if (IS_COMPLEX) {
        lanes square;
        sum_squares(1, &facts->tau, &square);
        reciprocal.parts[RE] = -facts->tau.parts[RE] / (beta * square);
        reciprocal.parts[IM] = facts->tau.parts[IM] / (beta * square);
    }
    multiply_entries(count - 1, &reciprocal, x + 1);
    *x = (entry){{one}};
}

/* C -= v tau (v^H C) for a constant number of columns, with tau conjugated for Q^H. */
ALWAYS_INLINE void reflect_columns(const lane_group *group, int64_t by, bool conjugates,
                                   int64_t first, int columns) {
    int64_t count = group->rows - by;
    int64_t pitch = group->rows;
    const entry *v = entry_at(group, by, by);
    entry *c = entry_at(group, by, first);
    entry sums[REFLECTED_COLUMNS] = {0};
    entry weights[REFLECTED_COLUMNS] = {0};
    for (int64_t i = 0; i < count; i++)
        for (int j = 0; j < columns; j++)
            add_product(&sums[j], &v[i], true, &c[j * pitch + i]);
    for (int j = 0; j < columns; j++) {
        add_product(&weights[j], &group->facts[by].tau, conjugates, &sums[j]);
        for (int part = 0; part < REALS_PER_SCALAR; part++)
            weights[j].parts[part] = -weights[j].parts[part];
    }
    for (int64_t i = 0; i < count; i++) {
        entry factor = v[i];
        for (int j = 0; j < columns; j++)
            add_product(&c[j * pitch + i], &factor, false, &weights[j]);
    }
}

ALWAYS_INLINE void reflect(const lane_group *group, int64_t by, bool conjugates, int64_t end) {
    int64_t column = by + 1;
    for (; column + REFLECTED_COLUMNS <= end; column += REFLECTED_COLUMNS)
        reflect_columns(group, by, conjugates, column, REFLECTED_COLUMNS);
    for (; column < end; column++)
        reflect_columns(group, by, conjugates, column, 1);
}

ALWAYS_INLINE void find_r_entry(const lane_group *group, int64_t row, int64_t column,
                                entry *value) {
    *value = row == column ? (entry){{group->facts[row].beta}} : *entry_at(group, row, column);
    scale_entries(1, &group->facts[row].sign, value);
    scale_entries(1, &group->facts[column].unscale[0], value);
    scale_entries(1, &group->facts[column].unscale[1], value);
}

/* Returns whether R is finite. Without values, `batch` is not written. */
ALWAYS_INLINE bool store_r(const lane_group *group, const lr_dense *batch) {
    lr_dense r = batch->values ? member_of(batch, group->first) : *batch;
    int64_t rows = r.values ? r.rows : group->diagonal;
    lanes zeros = {0}; /* or NaN */
    for (int64_t j = 0; j < group->columns; j++) {
        for (int64_t i = 0; i < rows; i++) {
            entry value = {0};
            if (i <= j && i < group->diagonal)
                find_r_entry(group, i, j, &value);
            zeros += 0 * value.parts[RE] + 0 * value.parts[IM];
            if (r.values)
                store(group, &value, (real *)entry_of(&r, i, j), distance_in(&r));
        }
    }
    lane_mask is_faulty = zeros != 0;
    return !is_any(&is_faulty);
}

/* From the right, each v becomes (I - tau v v^H) e_j after it has been applied to later columns. */
ALWAYS_INLINE void form_q(const lane_group *group) {
    for (int64_t j = group->diagonal - 1; j >= 0; j--) {
        reflect(group, j, false, group->diagonal);
        entry *column = entry_at(group, 0, j);
        entry factor = group->facts[j].tau;
        lanes opposite = -group->facts[j].sign;
        scale_entries(1, &opposite, &factor);
        multiply_entries(group->rows - j, &factor, column + j);
        column[j].parts[RE] -= opposite;
        for (int64_t i = 0; i < j; i++)
            column[i] = (entry){0};
    }
}

ALWAYS_INLINE void store_q(const lane_group *group, const lr_dense *batch) {
    lr_dense q = member_of(batch, group->first);
    for (int64_t j = 0; j < group->diagonal; j++)
        for (int64_t i = 0; i < group->rows; i++)
            store(group, entry_at(group, i, j), (real *)entry_of(&q, i, j), distance_in(&q));
}

VECTORIZED static void factor_group(const lr_batch_job *job, lane_group group) {
    load(&group, &job->a);
    for (int64_t j = 0; j < group.columns; j++)
        scale_column(&group, j);
    for (int64_t j = 0; j < group.diagonal; j++) {
        make_reflector(&group, j);
        reflect(&group, j, true, group.columns);
    }
    if (!store_r(&group, &job->r))
        raise_fact(job->fault, 1);
    if (job->q.values) {
        form_q(&group);
        store_q(&group, &job->q);
    }
}

int64_t lr_lane_bytes(int64_t rows, int64_t columns) {
    int64_t for_column = rows * (int64_t)sizeof(entry) + (int64_t)sizeof(column_facts);
    return lr_round_up(columns * for_column, CACHE_LINE);
}

void lr_factor_in_lanes(const lr_batch_job *job, int64_t first, void *scratch) {
    lane_group group = {.rows = job->a.rows,
                        .columns = job->a.columns,
                        .diagonal = lr_min(job->a.rows, job->a.columns),
                        .first = first,
                        .count = (int)lr_min(BATCH_LANES, job->count - first),
                        .a = scratch};
    group.facts = (column_facts *)(group.a + group.rows * group.columns);
    factor_group(job, group);
}
