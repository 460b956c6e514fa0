#include "support/models.h"

#include <math.h>
#include <string.h>

#include "sparse/view.h"
#include "support/cleanup.h"

static void append(model *a, int32_t row, int32_t column, double complex value) {
    if (a->count == a->capacity) {
        a->capacity *= 2;
        a->entries =
            memcpy(SCRATCH(triplet, a->capacity), a->entries, (size_t)a->count * sizeof(triplet));
    }
    a->entries[a->count++] = (triplet){.row = row, .column = column, .value = value};
}

model zero_model(linrail_scalar scalar, linrail_symmetry symmetry, int32_t order) {
    bool is_hermitian = symmetry == LINRAIL_SYMMETRIC && !lr_is_complex(scalar);
    model a = {.scalar = scalar,
               .symmetry = is_hermitian ? LINRAIL_HERMITIAN : symmetry,
               .order = order,
               .capacity = order + 1,
               .seed = (uint64_t)order};
    a.entries = SCRATCH(triplet, a.capacity);
    for (int32_t row = 0; row < order; row++)
        append(&a, row, row, 0);
    return a;
}

void put_entry(model *a, int32_t row, int32_t column, double complex value) {
    if (row == column)
        a->entries[row].value = value;
    else
        append(a, row, column, value);
}

bool has_mirror_image(const model *a, triplet stored) {
    return a->symmetry != LINRAIL_GENERAL && stored.row != stored.column;
}

triplet mirror_image(const model *a, triplet stored) {
    double complex value = a->symmetry == LINRAIL_HERMITIAN ? conj(stored.value) : stored.value;
    return (triplet){.row = stored.column, .column = stored.row, .value = value};
}

model written_out(const model *a) {
    model whole = zero_model(a->scalar, LINRAIL_GENERAL, a->order);
    whole.seed = a->seed;
    for (const triplet *e = a->entries; e < a->entries + a->count; e++) {
        put_entry(&whole, e->row, e->column, e->value);
        if (has_mirror_image(a, *e))
            put_entry(&whole, e->column, e->row, mirror_image(a, *e).value);
    }
    return whole;
}

/* Adds a random entry below the diagonal, and keeps the diagonal dominant. */
static void connect(model *a, int32_t row, int32_t column) {
    double complex value = random_value(&a->seed, a->scalar);
    double size = fabs(creal(value)) + fabs(cimag(value));
    append(a, row, column, value);
    a->entries[row].value += size;
    a->entries[column].value += size;
}

/* Connects each of `count` rows to the `width` columns from `first_column` that lie left of it. */
static void connect_all(model *a, int32_t first_row, int32_t count, int32_t first_column,
                        int32_t width) {
    for (int32_t row = first_row; row < first_row + count; row++)
        for (int32_t column = first_column; column < first_column + width && column < row; column++)
            connect(a, row, column);
}

static void connect_mesh(model *a, int32_t first, int32_t side, int32_t points) {
    for (int32_t point = 0; point < points; point++)
        for (int32_t stride = 1; stride < points; stride *= side)
            if (point / stride % side > 0)
                connect(a, first + point, first + point - stride);
}

static model seeded_diagonal(linrail_scalar scalar, int32_t order, uint64_t seed) {
    model a = zero_model(scalar, LINRAIL_HERMITIAN, order);
    a.seed = seed;
    for (int32_t row = 0; row < order; row++)
        a.entries[row].value = (1 + random_below(&a.seed, 16)) / 64.0;
    return a;
}

model diagonal_model(linrail_scalar scalar, int32_t order) {
    return seeded_diagonal(scalar, order, (uint64_t)order);
}

static model mesh_model(linrail_scalar scalar, int32_t side, int32_t points) {
    model a = diagonal_model(scalar, points);
    connect_mesh(&a, 0, side, points);
    return a;
}

model tridiagonal_model(linrail_scalar scalar, int32_t order) {
    return mesh_model(scalar, order, order);
}

model square_mesh_model(linrail_scalar scalar, int32_t side) {
    return mesh_model(scalar, side, side * side);
}

model cubic_mesh_model(linrail_scalar scalar, int32_t side) {
    return mesh_model(scalar, side, side * side * side);
}

model dense_model(linrail_scalar scalar, int32_t order) {
    model a = diagonal_model(scalar, order);
    connect_all(&a, 0, order, 0, order);
    return a;
}

model arrow_model(linrail_scalar scalar, int32_t order) {
    model a = diagonal_model(scalar, order);
    connect_all(&a, order - 1, 1, 0, order);
    return a;
}

model clover_model(linrail_scalar scalar, int32_t size) {
    model a = diagonal_model(scalar, 4 * size);
    int32_t first = 0;
    for (int32_t leaf = -1; leaf <= 1; leaf++) {
        int32_t width = size + leaf * (size / 4);
        connect_all(&a, first, width, first, width);
        /* Each leaf misses other rows of the stem, so that none can merge into it for free. */
        connect_all(&a, 3 * size + (leaf + 1) * (size / 8), size - size / 4, first, width);
        first += width;
    }
    connect_all(&a, first, size, first, size);
    return a;
}

model burr_model(linrail_scalar scalar, int32_t leaves) {
    const int32_t core = 300;
    model a = diagonal_model(scalar, leaves + core);
    for (int32_t leaf = 0; leaf < leaves; leaf++) {
        /* Half of the leaves share the core's first row, to pile their updates on one entry. */
        int32_t row = leaf % 2 == 0 ? 0 : random_below(&a.seed, core);
        for (; row < core; row += 1 + random_below(&a.seed, core / 2))
            connect(&a, leaves + row, leaf);
    }
    connect_all(&a, leaves, core, leaves, core);
    return a;
}

model islands_model(linrail_scalar scalar, int32_t islands) {
    int32_t squares = islands * (islands + 1) * (2 * islands + 1) / 6;
    model a = diagonal_model(scalar, squares + islands);
    int32_t first = 0;
    for (int32_t side = 1; side <= islands; side++) {
        connect_mesh(&a, first, side, side * side);
        first += side * side + 1;
    }
    return a;
}

model random_model(linrail_scalar scalar, int32_t order, int32_t degree, uint64_t seed) {
    model a = seeded_diagonal(scalar, order, seed);
    for (int32_t row = 1; row < order; row++)
        for (int32_t column = 0; column < row; column++)
            if (random_below(&a.seed, row) < degree)
                connect(&a, row, column);
    return a;
}

model redrawn(const model *a) {
    model other = seeded_diagonal(a->scalar, a->order, a->seed + 1);
    for (int64_t position = a->order; position < a->count; position++)
        connect(&other, a->entries[position].row, a->entries[position].column);
    return other;
}

model with_constants(model a, double on, double complex off) {
    for (int64_t position = 0; position < a.count; position++)
        a.entries[position].value = position < a.order ? on : off;
    return a;
}

model model_of(const linrail_sparse *view) {
    model a = zero_model(view->scalar, view->symmetry, (int32_t)view->rows);
    for (int32_t row = 0; row < a.order; row++) {
        for (int64_t at = lr_line_start(view, row); at < lr_line_start(view, row + 1); at++) {
            int32_t column = (int32_t)lr_entry_index(view, at);
            if (column <= row || a.symmetry == LINRAIL_GENERAL)
                put_entry(&a, row, column, load_value(view->values, a.scalar, at));
        }
    }
    return a;
}

block zero_block(linrail_scalar scalar, int32_t rows, int32_t columns) {
    block b = {.scalar = scalar, .rows = rows, .columns = columns};
    b.values = SCRATCH(double complex, block_size(&b));
    return b;
}

block random_block(const model *a, int32_t columns) {
    block b = zero_block(a->scalar, a->order, columns);
    uint64_t seed = a->seed + (uint64_t)columns;
    for (int64_t position = 0; position < block_size(&b); position++)
        b.values[position] = random_value(&seed, a->scalar);
    return b;
}
