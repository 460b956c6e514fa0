#include "support/problems.h"

#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "support/cleanup.h"
#include "support/reference.h"

enum {
    TRUSS_SLENDERNESS = 8
};

static model copy_of(const model *a) {
    model copy = *a;
    copy.entries = scratch_copy(a->entries, a->count, sizeof(triplet));
    copy.capacity = a->count;
    return copy;
}

model laplacian_model(linrail_scalar scalar, int32_t side) {
    return with_constants(square_mesh_model(scalar, side), 4, -1);
}

static bool is_within(int32_t place, int32_t bound) {
    return place >= 0 && place < bound;
}

model hex27_model(linrail_scalar scalar, int32_t side) {
    const int32_t earlier_neighbors = 13;
    model a = zero_model(scalar, LINRAIL_HERMITIAN, side * side * side);
    for (int32_t row = 0; row < a.order; row++) {
        for (int32_t neighbor = 0; neighbor < earlier_neighbors; neighbor++) {
            int32_t x = row % side + neighbor % 3 - 1;
            int32_t y = row / side % side + neighbor / 3 % 3 - 1;
            int32_t z = row / side / side + neighbor / 9 - 1;
            if (is_within(x, side) && is_within(y, side) && is_within(z, side))
                put_entry(&a, row, (z * side + y) * side + x, 0);
        }
    }
    return with_constants(a, 26, -1);
}

model convection_model(linrail_scalar scalar, int32_t side) {
    model diffusion = laplacian_model(scalar, side);
    model a = written_out(&diffusion);
    for (triplet *e = a.entries + a.order; e < a.entries + a.count; e++)
        e->value *= e->row > e->column ? 1.125 : 0.875;
    return a;
}

/* A spring along d has the stiffness d d^T. `other` is negative where it is tied to the wall. */
static void add_spring(model *a, int32_t node, int32_t other, const int32_t d[2]) {
    const int32_t ends[] = {node, other};
    for (int32_t end = 0; end < 2 && ends[end] >= 0; end++) {
        for (int32_t axis = 0; axis < 2; axis++)
            a->entries[2 * ends[end] + axis].value += d[axis] * d[axis];
        a->entries[a->order + ends[end]].value += d[0] * d[1];
    }
    for (int32_t axis = 0; axis < 2 && other >= 0; axis++)
        for (int32_t others = 0; others < 2; others++)
            put_entry(a, 2 * node + axis, 2 * other + others, -d[axis] * d[others]);
}

model truss_model(linrail_scalar scalar, int32_t height) {
    const int32_t directions[][2] = {{0, 1}, {1, -1}, {1, 0}, {1, 1}};
    int32_t nodes = TRUSS_SLENDERNESS * height * height;
    model a = zero_model(scalar, LINRAIL_HERMITIAN, 2 * nodes);
    for (int32_t node = 0; node < nodes; node++)
        put_entry(&a, 2 * node + 1, 2 * node, 0);
    for (int32_t node = 0; node < nodes; node++) {
        for (size_t spring = 0; spring < LR_COUNT(directions); spring++) {
            const int32_t *d = directions[spring];
            if (is_within(node % height - d[1], height))
                add_spring(&a, node, node - d[0] * height - d[1], d);
        }
    }
    return a;
}

block rigid_body_modes(const model *truss, int32_t height) {
    block modes = zero_block(truss->scalar, truss->order, 3);
    for (int32_t row = 0; row < truss->order; row++) {
        int32_t x = row / 2 / height;
        int32_t y = row / 2 % height;
        block_column(&modes, row % 2)[row] = 1;
        block_column(&modes, 2)[row] = row % 2 == 0 ? -y : x;
    }
    return modes;
}

/* One entry in each of `count` equal stretches of the columns below `end`. */
static void scatter(model *a, int32_t row, int32_t end, int32_t count) {
    int32_t stretch = end / count;
    for (int32_t entry = 0; entry < count && stretch > 0; entry++)
        put_entry(a, row, entry * stretch + random_below(&a->seed, stretch), 0);
}

model scattered_model(linrail_scalar scalar, int32_t order, int32_t degree) {
    model pattern = zero_model(scalar, LINRAIL_HERMITIAN, order);
    for (int32_t row = 1; row < order; row++)
        scatter(&pattern, row, row, (int32_t)lr_min(row, degree));
    return redrawn(&pattern);
}

model uneven_model(linrail_scalar scalar, int32_t order) {
    model pattern = tridiagonal_model(scalar, order);
    for (int32_t row = 50; row < order; row += 50)
        scatter(&pattern, row, row - 1, row % 4000 == 0 ? 1000 : 40);
    return redrawn(&pattern);
}

model hub_model(linrail_scalar scalar, int32_t side) {
    model pattern = square_mesh_model(scalar, side);
    const int32_t hubs[] = {0, pattern.order / 2, pattern.order - 1};
    for (int32_t row = 1; row < hubs[2]; row++) {
        int32_t hub = hubs[row % 3];
        if (abs(row - hub) > side && row != hubs[1])
            put_entry(&pattern, (int32_t)lr_max(row, hub), (int32_t)lr_min(row, hub), 0);
    }
    return redrawn(&pattern);
}

model graph_laplacian(const model *pattern, double shift) {
    model a = with_constants(copy_of(pattern), shift, -1);
    for (const triplet *e = a.entries + a.order; e < a.entries + a.count; e++) {
        a.entries[e->row].value += 1;
        a.entries[e->column].value += 1;
    }
    return a;
}

model unsymmetric_variant(const model *a) {
    double complex turn = lr_is_complex(a->scalar) ? 1 + 0.25 * I : 1;
    model general = zero_model(a->scalar, LINRAIL_GENERAL, a->order);
    general.seed = a->seed;
    for (int64_t entry = 0; entry < a->count; entry++) {
        triplet e = a->entries[entry];
        put_entry(&general, e.row, e.column, entry < a->order ? e.value * turn : e.value);
        if (entry >= a->order && entry % 5 != 0)
            put_entry(&general, e.column, e.row, e.value / 2);
    }
    return general;
}

model with_unknowns_shuffled(const model *a) {
    model shuffled = zero_model(a->scalar, a->symmetry, a->order);
    const int32_t *places = random_permutation(&shuffled.seed, a->order);
    for (const triplet *e = a->entries; e < a->entries + a->count; e++) {
        triplet moved = {places[e->row], places[e->column], e->value};
        if (has_mirror_image(a, moved) && moved.row < moved.column)
            moved = mirror_image(a, moved);
        put_entry(&shuffled, moved.row, moved.column, moved.value);
    }
    return shuffled;
}

model magnified_model(const model *a, int exponent) {
    model scaled = copy_of(a);
    for (triplet *e = scaled.entries; e < scaled.entries + scaled.count; e++)
        e->value *= ldexp(1, exponent);
    return scaled;
}

block magnified_block(const block *b, int exponent) {
    block scaled = zero_block(b->scalar, b->rows, b->columns);
    for (int64_t position = 0; position < block_size(b); position++)
        scaled.values[position] = b->values[position] * ldexp(1, exponent);
    return scaled;
}

block consistent_block(const model *a, int32_t columns) {
    block x = random_block(a, columns);
    block b = product(a, &x);
    void *rounded = scratch(1, linrail_scalar_size(a->scalar));
    for (int64_t position = 0; position < block_size(&b); position++) {
        store_value(rounded, a->scalar, 0, b.values[position]);
        b.values[position] = load_value(rounded, a->scalar, 0);
    }
    return b;
}
