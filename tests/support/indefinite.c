#include "support/indefinite.h"

#include <math.h>

#include "support/cleanup.h"

/* Of magnitude 1 to 1.5, and real if `is_real`. */
static double complex random_phase(model *a, bool is_real) {
    const double complex phases[] = {1, -1, I, -I, 1 + I, -1 + I};
    return phases[random_below(&a->seed, is_real || !lr_is_complex(a->scalar) ? 2 : 6)];
}

/* Each row's neighbor in a maximal matching of the pattern's graph, or the row itself. */
static const int32_t *partners_in(const model *pattern, bool wants_pairs) {
    int32_t *partners = SCRATCH(int32_t, pattern->order);
    for (int32_t row = 0; row < pattern->order; row++)
        partners[row] = row;
    uint64_t seed = pattern->seed;
    int32_t links = wants_pairs ? (int32_t)(pattern->count - pattern->order) : 0;
    const int32_t *turns = random_permutation(&seed, links);
    for (int32_t turn = 0; turn < links; turn++) {
        triplet link = pattern->entries[pattern->order + turns[turn]];
        if (partners[link.row] == link.row && partners[link.column] == link.column) {
            partners[link.row] = link.column;
            partners[link.column] = link.row;
        }
    }
    return partners;
}

static void make_dominant(model *a, const int32_t *partners) {
    double *sums = SCRATCH(double, a->order);
    for (const triplet *e = a->entries; e < a->entries + a->count; e++) {
        double size = fabs(creal(e->value)) + fabs(cimag(e->value));
        sums[e->row] += size;
        sums[e->column] += size;
    }
    for (triplet *e = a->entries; e < a->entries + a->count; e++) {
        bool is_real = e->row == e->column && a->symmetry == LINRAIL_HERMITIAN;
        if (partners[e->row] == e->column)
            e->value = random_phase(a, is_real) * ceil(fmax(sums[e->row], sums[e->column]));
    }
}

static model variant(const model *pattern, linrail_symmetry symmetry, bool has_pairs,
                     bool is_dominant) {
    const int32_t *partners = partners_in(pattern, has_pairs);
    model a = zero_model(pattern->scalar, symmetry, pattern->order);
    a.seed = pattern->seed + 1;
    for (int32_t row = 0; row < a.order; row++) {
        double complex value = random_value(&a.seed, a.scalar);
        if (partners[row] == row)
            put_entry(&a, row, row, a.symmetry == LINRAIL_HERMITIAN ? creal(value) : value);
    }
    for (int64_t position = a.order; position < pattern->count; position++) {
        triplet link = pattern->entries[position];
        put_entry(&a, link.row, link.column, random_value(&a.seed, a.scalar));
        if (symmetry == LINRAIL_GENERAL)
            put_entry(&a, link.column, link.row, random_value(&a.seed, a.scalar));
    }
    if (is_dominant)
        make_dominant(&a, partners);
    return a;
}

model signed_variant(const model *pattern, linrail_symmetry symmetry) {
    return variant(pattern, symmetry, false, true);
}

model paired_variant(const model *pattern, linrail_symmetry symmetry) {
    return variant(pattern, symmetry, true, true);
}

model wild_variant(const model *pattern, linrail_symmetry symmetry) {
    return variant(pattern, symmetry, true, false);
}

model with_rows_shuffled(const model *a) {
    model whole = written_out(a);
    model shuffled = zero_model(a->scalar, LINRAIL_GENERAL, a->order);
    const int32_t *places = random_permutation(&shuffled.seed, a->order);
    for (const triplet *e = whole.entries; e < whole.entries + whole.count; e++)
        put_entry(&shuffled, places[e->row], e->column, e->value);
    return shuffled;
}

model scaled_model(const model *a, const double *rows, const double *columns) {
    model scaled = zero_model(a->scalar, a->symmetry, a->order);
    for (const triplet *e = a->entries; e < a->entries + a->count; e++)
        put_entry(&scaled, e->row, e->column, e->value * rows[e->row] * columns[e->column]);
    return scaled;
}

model trap_model(linrail_scalar scalar, int32_t traps, int32_t depth) {
    model a = with_constants(zero_model(scalar, LINRAIL_HERMITIAN, 3 * traps), 1, 0);
    int32_t core = 2 * traps;
    for (int32_t trap = 0; trap < traps; trap++) {
        put_entry(&a, 2 * trap + 1, 2 * trap, 1);
        put_entry(&a, core + trap, 2 * trap + 1, ldexp(1, -1 - trap % depth));
        for (int32_t earlier = 0; earlier < trap; earlier++)
            put_entry(&a, core + trap, core + earlier, random_value(&a.seed, scalar) / 256);
    }
    return a;
}

model upheaved_variant(const model *pattern, linrail_symmetry symmetry, uint64_t seed) {
    model reseeded = *pattern;
    reseeded.seed = seed;
    model a = paired_variant(&reseeded, symmetry);
    int32_t extreme = lr_is_single(a.scalar) ? 25 : 100;
    const double *scales = random_scales(&seed, a.order, -extreme, extreme);
    return scaled_model(&a, scales, scales);
}

model fragile_model(linrail_scalar scalar, int32_t order) {
    return with_constants(dense_model(scalar, order), 1 + 0x1p-30, 1);
}
