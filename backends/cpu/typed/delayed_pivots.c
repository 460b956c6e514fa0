/* Threshold pivoting within a front. No entry of L exceeds 1 / THRESHOLD, in the update rows
 * either, which bounds the growth at each step. A candidate is tested on a copy that has taken the
 * panel's update, so a failure leaves nothing to undo. */
#include <float.h>
#include <string.h>

#include "typed/delayed.h"
#include "typed/one_row.h"

#define THRESHOLD 0.1
/* The reciprocal of anything much smaller overflows. */
#define TINY (sizeof(real) == sizeof(float) ? FLT_MIN : DBL_MIN)

/* The inverse of a pivot of order 2, and its determinant as `scale`^2 * `scaled_determinant`. */
typedef struct pair {
    scalar first;
    scalar below;
    scalar second;
    double scale;
    wide scaled_determinant;
} pair;

/* The largest size in column[first, end), or infinity if there is a NaN. */
VECTORIZED static real largest_in(const scalar *column, int32_t first, int32_t end) {
    real largest = 0;
    real sum = 0;
#pragma omp simd reduction(max : largest) reduction(+ : sum)
    for (int32_t i = first; i < end; i++) {
        real size = rough_magnitude(column[i]);
        largest = size > largest ? size : largest;
        sum += size;
    }
    return isnan(sum) ? INFINITY : largest;
}

/* The same over the rows that are left, but for two different ones. */
static real largest_outside(const dense_front *front, const scalar *column, int32_t a, int32_t b) {
    int32_t low = a < b ? a : b;
    int32_t high = a < b ? b : a;
    real before = largest_in(column, front->done, low);
    real between = largest_in(column, low + 1, high);
    return (real)fmax(fmax(before, between), largest_in(column, high + 1, front->order));
}

/* The candidate row with the largest entry: `preferred` in a tie, and never `excluded`. */
static int32_t best_row(const dense_front *front, const scalar *column, int32_t preferred,
                        int32_t excluded) {
    int32_t best = preferred;
    real largest = preferred == excluded ? 0 : rough_magnitude(column[preferred]);
    for (int32_t i = front->done; i < front->candidates; i++) {
        if (i != excluded && rough_magnitude(column[i]) > largest) {
            largest = rough_magnitude(column[i]);
            best = i;
        }
    }
    return best;
}

/* A column that is not finite passes, since delaying it would mend nothing. */
static bool passes_alone(scalar pivot, real largest) {
    return isinf(largest) ||
           (rough_magnitude(pivot) >= THRESHOLD * largest && rough_magnitude(pivot) >= TINY);
}

static scalar *column_of(block matrix, int32_t column) {
    return block_at(matrix, 0, column).values;
}

static scalar *partner_of(const dense_front *front, int32_t pivot) {
    return column_of(front->partners, pivot - front->applied);
}

/* target -= A B(row, :)^* in the rows that are left, for A and B as wide as the panel. */
static void subtract_panel(const dense_front *front, block a, block b, int32_t row,
                           scalar *target) {
    int32_t done = front->done;
    scalar factors[PANEL];
    for (int32_t j = 0; j < done - front->applied; j++)
        factors[j] = conjugate_if(mirror_form(front->kind).conjugates, column_of(b, j)[row]);
    lr_row_subtract_mirror_product(front->order - done, done - front->applied, block_at(a, done, 0),
                                   factors, target + done, (product_form){0});
}

/* Brings a copy of a column up to date, and returns its largest size. */
static real load_column(const dense_front *front, int32_t column, scalar *trial) {
    int32_t top = front->kind == LR_LU ? front->done : column;
    for (int32_t i = front->done; i < top; i++)
        trial[i] = mirror(front->kind, column_of(front->entries, i)[column]);
    memcpy(trial + top, column_of(front->entries, column) + top,
           sizeof(scalar) * (front->order - top));
    subtract_panel(front, block_at(front->entries, 0, front->applied), front->partners, column,
                   trial);
    if (front->kind == LR_LDL_HERMITIAN)
        trial[column] = (real)trial[column];
    return largest_in(trial, front->done, front->order);
}

static void swap_values(int32_t count, scalar *a, scalar *b, int64_t stride) {
    for (int64_t i = 0; i < count; i++) {
        scalar held = a[i * stride];
        a[i * stride] = b[i * stride];
        b[i * stride] = held;
    }
}

static void swap_rows(block matrix, int32_t columns, int32_t a, int32_t b) {
    swap_values(columns, matrix.values + a, matrix.values + b, matrix.stride);
}

static void swap_steps(int32_t *steps, int32_t a, int32_t b) {
    int32_t held = steps[a];
    steps[a] = steps[b];
    steps[b] = held;
}

/* Brings row and column `from` forward to `to`, in a lower triangle. What was at `from` is in a
 * trial column, so only what was at `to` has to move. */
static void exchange_symmetric(dense_front *front, int32_t to, int32_t from, int trials) {
    if (to == from)
        return;
    const scalar *displaced = column_of(front->entries, to);
    scalar *vacated = column_of(front->entries, from);
    for (int32_t i = to + 1; i < from; i++)
        column_of(front->entries, i)[from] = mirror(front->kind, displaced[i]);
    vacated[from] = displaced[to];
    memcpy(vacated + from + 1, displaced + from + 1, sizeof(scalar) * (front->order - from - 1));
    swap_rows(front->entries, front->done, to, from);
    swap_rows(front->partners, front->done - front->applied, to, from);
    for (int trial = 0; trial < trials; trial++)
        swap_values(1, front->trial[trial] + to, front->trial[trial] + from, 1);
    swap_steps(front->row_steps, to, from);
    swap_steps(front->column_steps, to, from);
}

/* Brings entry (row, column) to the next pivot's place. Each exchange negates the determinant. */
static void exchange_unsymmetric(dense_front *front, int32_t row, int32_t column) {
    int32_t to = front->done;
    if (column != to) {
        swap_values(front->order, column_of(front->entries, to), column_of(front->entries, column),
                    1);
        swap_rows(front->partners, to - front->applied, to, column);
        swap_steps(front->column_steps, to, column);
        front->findings.half_turns++;
    }
    if (row != to) {
        swap_rows(front->entries, front->order, to, row);
        swap_values(1, front->trial[0] + to, front->trial[0] + row, 1);
        swap_steps(front->row_steps, to, row);
        front->findings.half_turns++;
    }
}

static void multiply_determinant(dense_front *front, wide factor) {
    bool is_real = !IS_COMPLEX || front->kind == LR_LDL_HERMITIAN;
    front->findings.log_determinant += log(magnitude(factor));
    front->findings.half_turns += is_real ? (double)factor < 0 : carg(factor) / M_PI;
}

/* The next pivot's row of U, whose conjugate is both its partner and its column of M. */
static void finish_row(const dense_front *front) {
    int32_t pivot = front->done;
    scalar *partner = partner_of(front, pivot);
    for (int32_t j = pivot; j < front->order; j++)
        partner[j] = conjugate(column_of(front->entries, j)[pivot]);
    subtract_panel(front, front->partners, block_at(front->entries, 0, front->applied), pivot,
                   partner);
    partner[pivot] = conjugate(front->trial[0][pivot]);
    for (int32_t j = pivot; j < front->order; j++)
        column_of(front->entries, j)[pivot] = partner[j];
}

/* For the symmetric kinds a trial column is one of L D, which is M D^*. */
static void keep_partner(const dense_front *front, int32_t pivot, const scalar *trial) {
    memcpy(partner_of(front, pivot) + pivot, trial + pivot,
           sizeof(scalar) * (front->order - pivot));
}

/* Eliminates with entry `row` of the first trial column, which is a copy of `column`. */
VECTORIZED static void take_single(dense_front *front, int32_t row, int32_t column, bool is_zero) {
    int32_t pivot = front->done;
    const scalar *trial = front->trial[0];
    scalar inverse = is_zero ? 0 : reciprocal_of(trial[row]);
    if (!is_zero)
        multiply_determinant(front, trial[row]);
    else if (front->findings.zero_pivots++ == 0)
        front->findings.first_zero_step = front->column_steps[column];
    if (front->kind == LR_LU) {
        exchange_unsymmetric(front, row, column);
        finish_row(front);
    } else {
        exchange_symmetric(front, pivot, column, 1);
        keep_partner(front, pivot, trial);
    }
    scalar *multipliers = column_of(front->entries, pivot);
    for (int32_t i = pivot + 1; i < front->order; i++)
        multipliers[i] = trial[i] * inverse;
    front->inverse[pivot] = inverse;
    front->inverse_below[pivot] = 0;
    front->done++;
}

/* Inverts [a b'; b c] after dividing it by |b|. Refuses it if the determinant suffers cancellation,
 * which would make the explicit inverse unstable and the inertia uncertain; or if a c dominates it,
 * since the pair is then little better than a and c alone, which have failed. */
static bool invert_pair(lr_factor_kind kind, scalar a, scalar b, scalar c, pair *pivot) {
    double scale = magnitude(b);
    wide first = a / scale;
    wide second = c / scale;
    scalar below = (scalar)(b / scale);
    wide determinant = first * second - (kind == LR_LDL_HERMITIAN ? 1 : below * below);
    wide factor = reciprocal_of((scalar)determinant) / scale;
    *pivot = (pair){.first = (scalar)(second * factor),
                    .below = (scalar)(-below * factor),
                    .second = (scalar)(first * factor),
                    .scale = scale,
                    .scaled_determinant = determinant};
    return magnitude(determinant) >= 0.5 && magnitude(determinant) <= 4;
}

/* Duff and Reid's test: |D^-1| times the columns' largest other entries is at most 1 / THRESHOLD.
 * An inverse that overflowed fails it. */
static bool passes_as_pair(const dense_front *front, int32_t a, int32_t b, const pair *pivot) {
    double first = largest_outside(front, front->trial[0], a, b);
    double second = largest_outside(front, front->trial[1], a, b);
    double below = rough_magnitude(pivot->below);
    return THRESHOLD * (rough_magnitude(pivot->first) * first + below * second) <= 1 &&
           THRESHOLD * (below * first + rough_magnitude(pivot->second) * second) <= 1;
}

/* Eliminates columns a and b, whose copies are the trial columns. */
VECTORIZED static void take_pair(dense_front *front, int32_t a, int32_t b, pair pivot) {
    int32_t place = front->done;
    const scalar *const trial[] = {front->trial[0], front->trial[1]};
    multiply_determinant(front, pivot.scaled_determinant);
    front->findings.log_determinant += 2 * log(pivot.scale);
    if (front->kind == LR_LDL_HERMITIAN && (double)pivot.scaled_determinant > 0)
        front->findings.half_turns += (real)trial[0][a] < 0 ? 2 : 0; /* a definite pair */
    exchange_symmetric(front, place, a, 2);
    exchange_symmetric(front, place + 1, b == place ? a : b, 2);
    keep_partner(front, place, trial[0]);
    keep_partner(front, place + 1, trial[1]);
    scalar *first = column_of(front->entries, place);
    scalar *second = column_of(front->entries, place + 1);
    scalar above = mirror(front->kind, pivot.below);
    first[place + 1] = 0;
    for (int32_t i = place + 2; i < front->order; i++) {
        first[i] = trial[0][i] * pivot.first + trial[1][i] * pivot.below;
        second[i] = trial[0][i] * above + trial[1][i] * pivot.second;
    }
    front->inverse[place] = pivot.first;
    front->inverse[place + 1] = pivot.second;
    front->inverse_below[place] = pivot.below;
    front->inverse_below[place + 1] = 0;
    front->done += 2;
}

/* For a column whose diagonal is too small: tries the candidate that it is most strongly coupled
 * to, alone and then with it. At a root this succeeds for the column with the largest entry. */
static bool try_with_mate(dense_front *front, int32_t column) {
    scalar *own = front->trial[0];
    scalar *other = front->trial[1];
    int32_t mate = best_row(front, own, column, column);
    if (mate == column)
        return false;
    real largest = load_column(front, mate, other);
    if (passes_alone(other[mate], largest)) {
        front->trial[0] = other;
        front->trial[1] = own;
        take_single(front, mate, mate, false);
        return true;
    }
    pair pivot;
    if (!invert_pair(front->kind, own[column], own[mate], other[mate], &pivot) ||
        !passes_as_pair(front, column, mate, &pivot))
        return false;
    take_pair(front, column, mate, pivot);
    return true;
}

/* Whether a pivot was taken. With `is_negligible` the column counts as zero. */
static bool try_column(dense_front *front, int32_t column, bool is_negligible) {
    const scalar *trial = front->trial[0];
    real largest = load_column(front, column, front->trial[0]);
    bool is_zero = is_negligible || largest < TINY;
    int32_t row = front->kind == LR_LU ? best_row(front, trial, column, -1) : column;
    if (!is_zero && !passes_alone(trial[row], largest))
        return front->kind != LR_LU && try_with_mate(front, column);
    take_single(front, row, column, is_zero);
    return true;
}

/* Goes round the candidates until all have failed since the last pivot. It starts with the front's
 * own, since the others have failed before. At a root they can all fail only if every entry that is
 * left is about as small as TINY. */
void lr_delayed_eliminate(dense_front *front) {
    int32_t column = front->inherited;
    int32_t failures = 0;
    while (front->done < front->candidates && !lr_should_stop(front->context)) {
        bool is_stuck = failures == front->candidates - front->done;
        if (is_stuck && !front->is_root)
            break;
        if (column < front->done || column >= front->candidates)
            column = front->done;
        failures = try_column(front, column++, is_stuck) ? 0 : failures + 1;
        if (front->done - front->applied >= PANEL)
            lr_delayed_update(front);
    }
    lr_delayed_update(front);
}
