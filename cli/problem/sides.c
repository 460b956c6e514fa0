#include "problem/sides.h"

#include <math.h>

#include "problem/scalars.h"
#include "process/arena.h"

static linrail_dense zeros(int64_t rows, int64_t columns, linrail_scalar scalar,
                           linrail_layout layout) {
    return (linrail_dense){.struct_size = sizeof(linrail_dense),
                           .rows = rows,
                           .columns = columns,
                           .values = arena_allocate(rows * columns, linrail_scalar_size(scalar)),
                           .scalar = scalar,
                           .layout = layout};
}

linrail_dense sides_shaped(const linrail_dense *pattern, int64_t rows, int64_t columns) {
    return zeros(rows, columns, pattern->scalar, pattern->layout);
}

linrail_dense sides_like(const linrail_dense *pattern) {
    return sides_shaped(pattern, pattern->rows, pattern->columns);
}

static int64_t position_of(const linrail_dense *sides, int64_t row, int64_t column) {
    return sides->layout == LINRAIL_ROW_MAJOR ? row * sides->columns + column
                                              : column * sides->rows + row;
}

double complex sides_entry(const linrail_dense *sides, int64_t row, int64_t column) {
    return scalar_load(sides->values, sides->scalar, position_of(sides, row, column));
}

void sides_assign(const linrail_dense *to, const linrail_dense *from) {
    for (int64_t row = 0; row < from->rows; row++)
        for (int64_t column = 0; column < from->columns; column++)
            scalar_store(to->values, to->scalar, position_of(to, row, column),
                         sides_entry(from, row, column));
}

linrail_dense sides_converted(const linrail_dense *b, linrail_scalar scalar) {
    linrail_dense copy = zeros(b->rows, b->columns, scalar, LINRAIL_ROW_MAJOR);
    sides_assign(&copy, b);
    return copy;
}

linrail_dense sides_for_ones(const linrail_sparse *a, linrail_operation operation) {
    const int64_t *offsets = a->offsets;
    const int32_t *indices = a->indices;
    int base = a->index_base;
    bool is_plain = operation == LINRAIL_PLAIN;
    linrail_dense b = zeros(a->rows, 1, LINRAIL_COMPLEX128, LINRAIL_COLUMN_MAJOR);
    double complex *sums = b.values;
    for (int64_t row = 0; row < a->rows; row++) {
        for (int64_t entry = offsets[row] - base; entry < offsets[row + 1] - base; entry++) {
            int64_t column = indices[entry] - base;
            double complex value = scalar_load(a->values, a->scalar, entry);
            sums[is_plain ? row : column] += value;
            if (a->symmetry != LINRAIL_GENERAL && column != row)
                sums[is_plain ? column : row] +=
                    a->symmetry == LINRAIL_HERMITIAN ? conj(value) : value;
        }
    }
    return sides_converted(&b, a->scalar);
}

int64_t sides_first_not_finite(const linrail_dense *sides) {
    for (int64_t row = 0; row < sides->rows; row++) {
        for (int64_t column = 0; column < sides->columns; column++) {
            double complex value = sides_entry(sides, row, column);
            if (!isfinite(creal(value)) || !isfinite(cimag(value)))
                return row;
        }
    }
    return -1;
}

bool sides_are_zero(const linrail_dense *sides) {
    for (int64_t position = 0; position < sides->rows * sides->columns; position++)
        if (scalar_load(sides->values, sides->scalar, position) != 0)
            return false;
    return true;
}

double sides_least_norm(const linrail_dense *sides) {
    double least = INFINITY;
    for (int64_t column = 0; column < sides->columns; column++) {
        double norm = 0;
        for (int64_t row = 0; row < sides->rows; row++)
            norm = hypot(norm, cabs(sides_entry(sides, row, column)));
        if (norm > 0)
            least = fmin(least, norm);
    }
    return least;
}

double sides_distance_from_ones(const linrail_dense *x) {
    double largest = 0;
    for (int64_t position = 0; position < x->rows * x->columns; position++) {
        double distance = cabs(scalar_load(x->values, x->scalar, position) - 1);
        largest = isnan(distance) ? INFINITY : fmax(largest, distance);
    }
    return largest;
}

linrail_dense sides_suited_to(const linrail_dense *b, linrail_scalar scalar) {
    if ((linrail_scalar)b->scalar == scalar)
        return *b;
    bool is_complex = scalar_is_complex(b->scalar) || scalar_is_complex(scalar);
    return sides_converted(b, scalar_type(is_complex, scalar_is_single(scalar)));
}

linrail_dense sides_seen_as(const linrail_dense *suited, linrail_scalar scalar) {
    linrail_dense view = *suited;
    if ((linrail_scalar)suited->scalar != scalar) {
        view.scalar = scalar;
        view.columns *= 2; /* the layout is row-major, so the parts lie side by side */
    }
    return view;
}
